"""Proofs that a term lies between two fractions. Lean repeats the interval arithmetic."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from ivtheory._support import IVTheoryError
from ivtheory.formulas import Call, Parameter, exact_value
from ivtheory.lean._syntax import BY_KERNEL, argument
from ivtheory.lean._terms import RULES, Applied, Spelling, text_of
from ivtheory.linalg import Enclosure

_LONGEST_ROOT = 1000


class Within(NamedTuple):
    low: Fraction
    high: Fraction
    proof: str

    @property
    def ends(self) -> str:
        return f"{argument(self.low)} {argument(self.high)}"


def widened(low: Fraction, high: Fraction, proof: str) -> Within:
    """The proof is of an interval whose ends the kernel works out, and compares with these."""
    return Within(
        low, high, f"(Within.widen ({proof}) {argument(low)} {argument(high)} {BY_KERNEL})"
    )


def enclosed(term: Spelling, known: Mapping[str, Within]) -> Within:
    """It raises `Undefined` if the intervals are too wide to show that the term has a value."""
    if isinstance(term, str):
        return known[term]
    if isinstance(term, int):
        return Within(Fraction(term), Fraction(term), f"(Within.number {argument(term)})")
    first, *others = parts = [enclosed(x, known) for x in term.arguments]
    if term.operation in ("^", "power", "sqrt"):
        half = Within(Fraction(1, 2), Fraction(1, 2), "(Within.exactly (1 / 2))")
        return _power(term, first, others[0] if others else half)
    proof = " ".join(part.proof for part in parts)
    if term.operation == "/":
        inverse = f"(Within.inverse {others[0].proof} {BY_KERNEL})"
        proof = f"Within.quotient (Within.multiply {first.proof} {inverse})"
    else:
        proof = f"Within.{RULES[term.operation]} {proof}"
    return widened(*_ends(term.operation, *parts), proof)


def _power(term: Applied, base: Within, exponent: Within) -> Within:
    n = exponent.low
    if n < exponent.high or n.denominator > _LONGEST_ROOT:
        raise IVTheoryError(
            f"in Lean, {text_of(term)} needs an exponent that is a fraction, with a denominator "
            f"of at most {_LONGEST_ROOT:,}"
        )
    if term.operation == "^" and n % 2 == 0:
        raised = f"Within.raised (Within.size {base.proof}) {n} {BY_KERNEL}"
        return widened(*_ends("**", base, exponent), f"Within.even {n // 2} ({raised})")
    if base.low < 0:
        raise IVTheoryError(f"in Lean, {text_of(term)} needs a base that is not negative")
    low, high = _ends("**", base, exponent)
    if term.operation == "^":
        return widened(low, high, f"Within.raised {base.proof} {n} {BY_KERNEL}")
    ends = f"{argument(low)} {argument(high)}"
    return Within(low, high, f"(Within.power {base.proof} {exponent.proof} {ends} {BY_KERNEL})")


def _ends(operation: str, *parts: Within) -> tuple[Fraction, Fraction]:
    """From the operands' ends alone, as Lean does not know when a root's square is exact."""
    values = {Parameter(str(i)): Enclosure(part.low, part.high) for i, part in enumerate(parts)}
    result = exact_value(Call(operation, tuple(values)), values)
    return result.low, result.high
