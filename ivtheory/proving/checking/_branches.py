"""A formula's numbers as polynomials, in branches that together cover every case.

In a branch, each free number has a sign, and each abs, max and min of numbers has taken a side.
So every name in a polynomial stands for a number that is at least 0, except those in `signed`.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from operator import mul
from typing import NamedTuple, TypeVar

from flint import fmpz

from ivtheory._support import IVTheoryError, LimitError
from ivtheory.formulas import (
    Call,
    Compared,
    Condition,
    Fold,
    Measure,
    Parameter,
    Quantity,
    Term,
    unfolded,
    written,
)
from ivtheory.linalg import Enclosure
from ivtheory.proving.checking._polynomial import Polynomial, sum_text

_Read = TypeVar("_Read")
_MAX_BRANCHES, _MAX_EXPONENT, _MAX_FACTORED = 128, 8, 10**12
_ONE = Polynomial.number(1)


class OutsideError(IVTheoryError):
    """A formula says something that a method of proof cannot read."""


class _UndecidedError(Exception):
    def __init__(self, question: object, answers: int) -> None:
        self.question, self.answers = question, answers


class Quotient(NamedTuple):
    """`below` is positive wherever the term is defined."""

    above: Polynomial
    below: Polynomial = _ONE

    def plus(self, other: "Quotient", sign: int = 1) -> "Quotient":
        if self.below == other.below:
            return Quotient(self.above + other.above * sign, self.below)
        above = self.above * other.below + other.above * self.below * sign
        return Quotient(above, self.below * other.below)

    def times(self, other: "Quotient") -> "Quotient":
        return Quotient(self.above * other.above, self.below * other.below)

    @property
    def constant(self) -> Fraction | None:
        return self.above.constant if self.below == _ONE else None

    def __str__(self) -> str:
        return str(self.above) if self.below == _ONE else f"({self.above})/({self.below})"


class Inequality(NamedTuple):
    """The polynomial is at least 0, or above it."""

    polynomial: Polynomial
    is_strict: bool = False


class Sizes(NamedTuple):
    """What is fixed of a net's hidden layers. The rest stays a name."""

    depth: int | None = None
    widths: tuple[int, ...] | None = None


class Reading(NamedTuple):
    """With `uses_ranges`, a free number is measured from the limits that its hypotheses set."""

    hypotheses: Sequence[Condition] = ()
    sizes: Sizes = Sizes()
    keeps_tails_signed: bool = False
    uses_ranges: bool = False


class Branch:
    def __init__(self, answers: dict[object, int], reading: Reading) -> None:
        self._answers, self._reading = answers, reading
        self.shares: dict[Parameter, tuple[str, str]] = {}
        """For a number between two limits, two names whose sum is 1."""
        self.signed: set[str] = set()
        self.measures: dict[str, Measure] = {}
        self.constants: dict[str, Enclosure] = {}
        self.squares: dict[str, Polynomial] = {}
        self.assumptions: dict[str, Inequality | None] = {}

    def premises(self) -> dict[str, Inequality]:
        """What is known in this branch. Ask last, as reading a term may add to it."""
        known = {}
        for hypothesis in self._reading.hypotheses:
            if isinstance(hypothesis, Compared):
                for side, inequality in enumerate(self.inequalities(hypothesis)):
                    known[written(hypothesis) + ", reversed" * side] = inequality
        return known | {text: x for text, x in self.assumptions.items() if x is not None}

    def heading(self, relation: str, side: int) -> tuple[str, ...]:
        """What the branch assumes, and for an equality which of its two inequalities is meant."""
        direction = (f"for the {('upper', 'lower')[side]} bound",) * (relation == "==")
        return (*self.assumptions, *direction)

    def inequalities(self, comparison: Compared) -> list[Inequality]:
        gap = self.number(comparison.right).plus(self.number(comparison.left), -1).above
        signs = (
            (1, -1)
            if comparison.relation == "=="
            else (-1,)
            if ">" in comparison.relation
            else (1,)
        )
        return [Inequality(gap * sign, comparison.relation in ("<", ">")) for sign in signs]

    def number(self, term: Term) -> Quotient:
        depth, widths = self._reading.sizes
        match term:
            case Fraction():
                return Quotient(Polynomial.number(term))
            case Call():
                return self._call(term)
            case Quantity("depth") if depth:
                return self.number(Fraction(depth))
            case Quantity("width" | "units" as name) if widths:
                return self.number(Fraction((max if name == "width" else sum)(widths)))
            case Quantity(name) if widths and name[0] == "n" and name[1:].isdigit():
                return self.number(Fraction(widths[int(name[1:]) - 1]))
            case Fold() if depth:
                return self.number(unfolded(term, depth))
            case Fold(operation, over, body):
                # A branch cannot take one side for every layer at once.
                inner = Branch({}, Reading())
                try:
                    value = inner.number(body)
                except _UndecidedError:
                    raise OutsideError(f"{written(term)} needs a depth") from None
                return self._opaque(f"{operation}[{over}]({value})", value)
            case Measure("left" | "right") if self._reading.keeps_tails_signed:
                self.signed.add(written(term))
            case Parameter() if self._reading.uses_ranges and (ranged := self._in_range(term)):
                return ranged
            case Parameter() | Measure("left" | "right" | "value"):
                sign = self._sign_of_leaf(term)
                self.assumptions[f"{written(term)} {'>=' if sign > 0 else '<='} 0"] = None
                return Quotient(Polynomial.product(f"|{written(term)}|") * sign)
        if isinstance(term, Measure):
            self.measures[written(term)] = term
        return Quotient(Polynomial.product(written(term)))

    def is_nonnegative(self, polynomial: Polynomial) -> bool:
        return all(x > 0 for _, x in polynomial.terms) and not polynomial.names & self.signed

    def _answer(self, question: object, answers: int) -> int:
        if question not in self._answers:
            raise _UndecidedError(question, answers)
        return self._answers[question]

    def _limits(self, leaf: Term) -> tuple[Fraction | None, Fraction | None]:
        lows, highs = [], []
        for hypothesis in self._reading.hypotheses:
            match hypothesis:
                case Compared(same, relation, Fraction() as end) if same == leaf:
                    lows += [end] * ("<" not in relation)
                    highs += [end] * (">" not in relation)
                case Compared(Fraction() as end, relation, same) if same == leaf:
                    lows += [end] * (">" not in relation)
                    highs += [end] * ("<" not in relation)
        return max(lows, default=None), min(highs, default=None)

    def _sign_of_leaf(self, leaf: Term) -> int:
        low, high = self._limits(leaf)
        if low is not None and low >= 0:
            return 1
        return -1 if high is not None and high <= 0 else (1, -1)[self._answer(leaf, 2)]

    def _in_range(self, number: Parameter) -> Quotient | None:
        def distance(end: Fraction, unit: Fraction | int) -> str:
            return f"({sum_text([(1 / Fraction(unit), number.name), (-end / unit, '')])})"

        low, high = self._limits(number)
        if low is None or high is None:
            end, sign = (high, -1) if low is None else (low, 1)
            if end is None:
                return None
            return Quotient(Polynomial.of([((), end), ((distance(end, sign),), sign)]))
        if low >= high:
            return self.number(low)
        self.shares[number] = up, down = distance(low, high - low), distance(high, low - high)
        return Quotient(Polynomial.of([((up,), high), ((down,), low)]))

    def _sign(self, value: Quotient, term: Term) -> int:
        for sign in (1, -1):
            if self.is_nonnegative(value.above * sign):
                return sign
        sign = (1, -1)[self._answer(("sign", term), 2)]
        text = f"{written(term)} {'>=' if sign > 0 else '<='} 0"
        self.assumptions[text] = Inequality(value.above * sign)
        return sign

    def _call(self, call: Call) -> Quotient:
        first, *others = values = [self.number(argument) for argument in call.arguments]
        match call.operation:
            case "+" | "-":
                return first.plus(others[0], 1 if call.operation == "+" else -1)
            case "*":
                return first.times(others[0])
            case "/":
                return first.times(self._reciprocal(others[0], call.arguments[1]))
            case "negative" | "abs":
                sign = self._sign(first, call.arguments[0]) if call.operation == "abs" else -1
                return Quotient(first.above * sign, first.below)
            case "sqrt":
                return self._power(first, self.number(Fraction(1, 2)), call)
            case "**":
                return self._power(first, others[0], call)
        sign = {"max": 1, "min": -1}[call.operation]
        leads = [[x.plus(y, -1).above * sign for y in values] for x in values]
        evident = [place for place, row in enumerate(leads) if all(map(self.is_nonnegative, row))]
        chosen = evident[0] if evident else self._answer(call, len(values))
        for other, lead in zip(call.arguments, leads[chosen], strict=True):
            if not self.is_nonnegative(lead):
                text = written(Compared(call.arguments[chosen], ">=" if sign > 0 else "<=", other))
                self.assumptions[text] = Inequality(lead)
        return values[chosen]

    def _reciprocal(self, value: Quotient, term: Term) -> Quotient:
        if not value.above.terms:
            raise OutsideError("it divides by zero")
        if constant := value.above.constant:
            return Quotient(value.below * (1 / constant))
        sign = self._sign(value, term)
        self.assumptions[f"{written(term)} {'>' if sign > 0 else '<'} 0"] = Inequality(
            value.above * sign, True
        )
        return Quotient(value.below * sign, value.above * sign)

    def _power(self, base: Quotient, exponent: Quotient, call: Call) -> Quotient:
        b, e = base.constant, exponent.constant
        if b is not None and e is not None:
            return self._constant_power(b, e)
        if e is not None and e.denominator == 1 and abs(e) <= _MAX_EXPONENT:
            factor = base if e >= 0 else self._reciprocal(base, call.arguments[0])
            return reduce(Quotient.times, [factor] * abs(int(e)), Quotient(_ONE))
        if b is not None and b > 0 and exponent.below == _ONE:
            powers = [self._exponential(b, x, monomial) for monomial, x in exponent.above.terms]
            return reduce(Quotient.times, powers)
        if e == Fraction(1, 2) and base.below == _ONE:
            self.squares[f"({base})**({e})"] = base.above
        return self._opaque(f"({base})**({exponent})", base)

    def _exponential(self, base: Fraction, factor: Fraction, monomial: Sequence[str]) -> Quotient:
        """base ** (factor * monomial), spelt so that 2**(2*depth) and 4**depth are one name."""
        rate = self._constant_power(base, factor)
        if not monomial or rate.constant == 1:
            return rate
        return self._opaque(f"({rate})**({'*'.join(monomial)})", rate)

    def _constant_power(self, base: Fraction, exponent: Fraction) -> Quotient:
        value = Enclosure.of(base) ** exponent
        if value.is_exact:
            return self.number(value.low)
        square = value.square
        if square is None or square.numerator * square.denominator > _MAX_FACTORED:
            self.constants[name := f"({base})**({exponent})"] = value
            return Quotient(Polynomial.product(name))
        roots = []
        for prime, power in fmpz(square.numerator * square.denominator).factor():
            self.constants[name := f"sqrt({prime})"] = Enclosure.of(int(prime)).sqrt()
            roots += [Polynomial.product(name)] * power
        return Quotient(reduce(mul, roots) * Fraction(1, square.denominator))

    def _opaque(self, name: str, inner: Quotient) -> Quotient:
        """A name for a number that is at least 0 because `inner` is."""
        if not self.is_nonnegative(inner.above):
            raise OutsideError("it has a power or a product of terms that may be negative")
        return Quotient(Polynomial.product(name))


def in_each_branch(read: Callable[[Branch], _Read], reading: Reading) -> Iterator[_Read]:
    """Reading starts again, once for each answer, whenever it meets a question."""
    waiting: list[dict[object, int]] = [{}]
    for _ in range(2 * _MAX_BRANCHES):
        answers = waiting.pop()
        try:
            yield read(Branch(answers, reading))
        except _UndecidedError as open_:
            waiting += [answers | {open_.question: i} for i in reversed(range(open_.answers))]
        if not waiting:
            return
    raise LimitError(f"its signs, maxima and minima make more than {_MAX_BRANCHES} branches")
