"""A term's value, from those of its leaves: exactly on one case, or in float64 on many."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any, Generic, TypeVar

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.formulas._terms import Call, Leaf, Term
from ivtheory.linalg import Enclosure

_Value = TypeVar("_Value", Enclosure, Floats)
_ZERO = Fraction()


@dataclass(frozen=True)
class Arithmetic(Generic[_Value]):
    number: Callable[[Fraction], _Value]
    operations: Mapping[str, Callable[..., _Value]]

    def value(self, term: Term, leaves: Callable[[Leaf], _Value]) -> _Value:
        if isinstance(term, Call):
            arguments = [self.value(x, leaves) for x in term.arguments]
            return self.operations[term.operation](*arguments)
        return self.number(term) if isinstance(term, Fraction) else leaves(term)

    def balanced(
        self, smaller: Term, larger: Term, leaves: Callable[[Leaf], _Value]
    ) -> tuple[_Value, _Value]:
        """The two sides, once each negative term has been moved across.

        Their ratio is the one measure of how near a case is to breaking a formula. It does not
        depend on how the terms are arranged: `I - 3*k2 <= 0` has that of `I <= 3*k2`.
        """
        return self._parts(Call("-", (smaller, larger)), leaves)

    def _parts(self, term: Term, leaves: Callable[[Leaf], _Value]) -> tuple[_Value, _Value]:
        """What the term adds, and what it takes away, with its products multiplied out."""
        match term:
            case Call("negative", (inner,)):
                return self._parts(inner, leaves)[::-1]
            case Call("*", (Fraction() as factor, inner)) if factor > 0:
                (plus, minus), scale = self._parts(inner, leaves), self.number(factor)
                return scale * plus, scale * minus
            case Call("+" | "-" | "*" | "/" as operation, (first, second)):
                plus, minus = self._parts(first, leaves)
                if operation == "/":
                    second = Call("**", (second, Fraction(-1)))
                other = self._parts(second, leaves)
                more, less = other[::-1] if operation == "-" else other
                if operation in ("+", "-"):
                    return plus + more, minus + less
                return plus * more + minus * less, plus * less + minus * more
        value, zero = self.value(term, leaves), self.number(_ZERO)
        return self.operations["max"](value, zero), self.operations["max"](-value, zero)


def _finite(operation: Callable[..., Any]) -> Callable[..., Floats]:
    def apply(*arguments: Floats) -> Floats:
        value = operation(*arguments)
        return np.where(np.isinf(value), np.nan, value)

    return apply


def _power(base: Floats, exponent: Floats) -> Floats:
    """NumPy has 1**NaN and NaN**0 be 1, which would give an undefined term a value."""
    return np.where(np.isnan(base + exponent), np.nan, base**exponent)


_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "negative": operator.neg,
    "abs": abs,
}
EXACT: Arithmetic[Enclosure] = Arithmetic(
    Enclosure.of,
    {**_OPERATORS, "sqrt": Enclosure.sqrt, "min": Enclosure.minimum, "max": Enclosure.maximum},
)
FLOATS: Arithmetic[Floats] = Arithmetic(
    lambda number: np.array(float(number)),
    {
        **{name: _finite(apply) for name, apply in {**_OPERATORS, "**": _power}.items()},
        "sqrt": np.sqrt,
        "min": lambda *terms: reduce(np.minimum, terms),
        "max": lambda *terms: reduce(np.maximum, terms),
    },
)


def exact_value(term: Term, values: Mapping[Any, Enclosure]) -> Enclosure:
    """An enclosure of the term's value, given its leaves'. It raises `Undefined` if it has none."""
    return EXACT.value(term, values.__getitem__)
