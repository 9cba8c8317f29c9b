"""A formula's numbers and functions, spelled as Lean terms."""

from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import NamedTuple, TypeAlias

from ivtheory.formulas import (
    Absolute,
    Call,
    Composition,
    Constant,
    Function,
    Identity,
    Leaf,
    Maximum,
    Minimum,
    Scaled,
    Sum,
    Term,
    Variable,
)
from ivtheory.lean._syntax import argument

RULES = {
    "+": "add",
    "-": "subtract",
    "*": "multiply",
    "negative": "negative",
    "abs": "size",
    "min": "smaller",
    "max": "larger",
    "relu": "rectified",
    "times": "times",
    "constant": "constant",
}
"""Each operation's name in the library's `Within`, `Traces` and `Expression`."""

RELATIONS = {"<=": ("≤", "le"), "<": ("<", "lt"), "==": ("=", "eq")}

_PRECEDENCE = {"negative": 0, "+": 1, "-": 1, "*": 2, "times": 2, "/": 2, "^": 3}
_APPLICATION, _ATOM = 4, 5


class Applied(NamedTuple):
    """An operator, or a Lean function. "times" and "constant" make a function from a number."""

    operation: str
    arguments: tuple["Spelling", ...]


Spelling: TypeAlias = str | int | Applied
"""Its numbers are natural, and each min and max has two arguments."""


def numeral(value: Fraction) -> Spelling:
    if value < 0:
        return Applied("negative", (numeral(-value),))
    return int(value) if value.denominator == 1 else Applied("/", value.as_integer_ratio())


def spelled(term: Term, leaves: Callable[[Leaf], Spelling]) -> Spelling:
    if not isinstance(term, Call):
        return numeral(term) if isinstance(term, Fraction) else leaves(term)
    operation, arguments = term.operation, tuple(spelled(x, leaves) for x in term.arguments)
    if operation in ("min", "max"):
        return reduce(lambda x, y: Applied(operation, (x, y)), arguments)
    if operation == "**":
        # Lean has natural powers in any field, and the others only with `Powers`.
        operation = "^" if isinstance(arguments[1], int) else "power"
    return Applied(operation, arguments)


def spelled_function(
    function: Function,
    numbers: Callable[[Term], Spelling],
    names: Callable[[Variable], str],
    at: Spelling = "t",
) -> Spelling:
    """The function's value at a point."""

    def spell(part: Function) -> Spelling:
        match part:
            case Variable():
                return Applied(names(part), (at,))
            case Identity():
                return at
            case Constant(value):
                return Applied("constant", (numbers(value),))
            case Sum((first, *others)):
                return reduce(plus, others, spell(first))
            case Scaled(-1, inner):
                return Applied("negative", (spell(inner),))
            case Scaled(factor, inner):
                return Applied("times", (numbers(factor), spell(inner)))
            case Maximum((inner, Constant(0))):
                return Applied("relu", (spell(inner),))
            case Maximum(parts) | Minimum(parts):
                operation = "max" if isinstance(part, Maximum) else "min"
                return reduce(lambda x, y: Applied(operation, (x, y)), map(spell, parts))
            case Absolute(inner):
                return Applied("abs", (spell(inner),))
        assert isinstance(part, Composition)
        return Applied(names(part.outer), (spell(part.inner),))

    def plus(total: Spelling, part: Function) -> Spelling:
        match part:
            case Scaled(-1, inner):
                return Applied("-", (total, spell(inner)))
            case Constant(Fraction() as value) if value < 0:
                return Applied("-", (total, spell(Constant(-value))))
        return Applied("+", (total, spell(part)))

    return spell(function)


def as_function(value: Spelling) -> str:
    """The function of t that has this value, as an argument."""
    match value:
        case Applied(name, ("t",)) if name not in RULES:
            return f"({name})" if " " in name else name
    return f"(fun t => {text_of(value)})"


def takes_roots(term: Spelling) -> bool:
    if not isinstance(term, Applied):
        return False
    return term.operation in ("power", "sqrt") or any(map(takes_roots, term.arguments))


def text_of(term: Spelling, binding: int = 0) -> str:
    """The term, in brackets if it binds less tightly than this."""
    if not isinstance(term, Applied):
        return term if isinstance(term, str) else argument(term)
    operation, arguments = term
    own = _PRECEDENCE.get(operation, _APPLICATION)
    if operation == "constant":
        return text_of(arguments[0], binding)
    if operation == "negative":
        text = f"-{text_of(arguments[0], _APPLICATION)}"
    elif own == _APPLICATION:
        text = " ".join([operation, *(text_of(x, _ATOM) for x in arguments)])
    else:
        left = text_of(arguments[0], _ATOM if operation == "^" else own)
        text = f"{left} {operation.replace('times', '*')} {text_of(arguments[1], own + 1)}"
    return text if own >= binding else f"({text})"


def compared(smaller: Spelling, relation: str, larger: Spelling, field: str = "K") -> str:
    return f"({text_of(smaller)} : {field}) {RELATIONS[relation][0]} {text_of(larger)}"
