"""A formula's terms in Lean: how each is written, and the proof that it lies in its enclosure."""

from collections.abc import Mapping
from fractions import Fraction
from functools import reduce

from ivtheory._support import IVTheoryError
from ivtheory.formulas import Call, Measure, Quantity, Term, exact_value
from ivtheory.lean._syntax import BY_KERNEL, argument
from ivtheory.linalg import Enclosure

_LEMMAS = {
    "+": "add",
    "-": "subtract",
    "*": "multiply",
    "negative": "negative",
    "abs": "size",
    "min": "smaller",
    "max": "larger",
}
_PRECEDENCE = {"negative": 0, "+": 1, "-": 1, "*": 2, "/": 2, "^": 3}
_APPLICATION, _ATOM = 4, 5
_LONGEST_ROOT = 1000


def for_lean(term: Term) -> Term:
    """The same term with only natural numbers, and two arguments to each min and max."""
    match term:
        case Measure(name):
            return Quantity(name)
        case Fraction() if term < 0:
            return Call("negative", (for_lean(-term),))
        case Fraction() if term.denominator > 1:
            return Call("/", tuple(map(Fraction, term.as_integer_ratio())))
        case Call("min" | "max" as operation, arguments):
            return reduce(lambda x, y: Call(operation, (x, y)), map(for_lean, arguments))
        case Call(operation, arguments):
            return Call(operation, tuple(map(for_lean, arguments)))
    return term


def _operation(call: Call) -> str:
    """Lean has natural powers in any field, and the others only with `Powers`."""
    if call.operation != "**":
        return call.operation
    return "^" if isinstance(call.arguments[1], Fraction) else "power"


def takes_roots(term: Term) -> bool:
    if not isinstance(term, Call):
        return False
    return _operation(term) in ("power", "sqrt") or any(map(takes_roots, term.arguments))


def written(term: Term, binding: int = 0) -> str:
    """The term, in brackets if it binds less tightly than this."""
    if not isinstance(term, Call):
        assert isinstance(term, Quantity | Fraction)
        return term.name if isinstance(term, Quantity) else argument(term)
    operation, arguments = _operation(term), term.arguments
    own = _PRECEDENCE.get(operation, _APPLICATION)
    if operation == "negative":
        text = f"-{written(arguments[0], _ATOM)}"
    elif own == _APPLICATION:
        text = " ".join([operation, *(written(x, _ATOM) for x in arguments)])
    else:
        left = written(arguments[0], _ATOM if operation == "^" else own)
        text = f"{left} {operation} {written(arguments[1], own + 1)}"
    return text if own >= binding else f"({text})"


def enclosed(term: Term, values: Mapping[Quantity, Enclosure]) -> str:
    """A proof that the term is `Within` its `exact_value`, from one called `within_NAME` for each
    name. Lean repeats the interval arithmetic, and checks the roots that it is given."""
    if not isinstance(term, Call):
        assert isinstance(term, Quantity | Fraction)
        return (
            f"within_{term.name}"
            if isinstance(term, Quantity)
            else f"(Within.number {argument(term)})"
        )
    operation = _operation(term)
    first, *others = parts = [enclosed(x, values) for x in term.arguments]
    if operation in _LEMMAS:
        proof = f"Within.{_LEMMAS[operation]} {' '.join(parts)}"
    elif operation == "/":
        proof = (
            f"Within.quotient (Within.multiply {first} (Within.inverse {others[0]} {BY_KERNEL}))"
        )
    elif operation == "^" and (exponent := _exponent(term, values)) % 2 == 0:
        raised = f"Within.raised (Within.size {first}) {exponent} {BY_KERNEL}"
        proof = f"Within.even {exponent // 2} ({raised})"
    else:
        exponent = _exponent(term, values)
        if exact_value(term.arguments[0], values).low < 0:
            raise IVTheoryError(f"in Lean, {written(term)} needs a base that is not negative")
        if operation != "^":
            second = others[0] if others else "(Within.exactly (1 / 2))"
            return f"(Within.power {first} {second} {ends(exact_value(term, values))} {BY_KERNEL})"
        proof = f"Within.raised {first} {exponent} {BY_KERNEL}"
    return widened(proof, exact_value(term, values))


def _exponent(power: Call, values: Mapping[Quantity, Enclosure]) -> Fraction:
    if power.operation == "sqrt":
        return Fraction(1, 2)
    exponent = exact_value(power.arguments[1], values)
    low, high = exponent.low, exponent.high
    if low < high or low.denominator > _LONGEST_ROOT:
        raise IVTheoryError(
            f"in Lean, {written(power)} needs an exponent that is a fraction, with a denominator "
            f"of at most {_LONGEST_ROOT:,}"
        )
    return low


def ends(enclosure: Enclosure) -> str:
    return " ".join(map(argument, (enclosure.low, enclosure.high)))


def widened(proof: str, enclosure: Enclosure) -> str:
    return f"(Within.widen ({proof}) {ends(enclosure)} {BY_KERNEL})"
