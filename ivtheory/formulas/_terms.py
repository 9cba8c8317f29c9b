"""A formula as a tree, and its value: exactly on one net, or in float64 on many."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.formulas import _enclosure as exact
from ivtheory.formulas._enclosure import Enclosure


class Call(NamedTuple):
    """One of `OPERATIONS`, on its arguments."""

    operation: str
    arguments: tuple["Term", ...]


Term: TypeAlias = Fraction | str | Call
"""A number, the name of a quantity, or an operation."""


class Operation(NamedTuple):
    exact: Callable[..., Enclosure]
    floats: Callable[..., Any]


OPERATIONS = {
    "+": Operation(exact.add, np.add),
    "-": Operation(exact.subtract, np.subtract),
    "*": Operation(exact.multiply, np.multiply),
    "/": Operation(exact.divide, np.divide),
    "**": Operation(exact.power, np.power),
    "negative": Operation(exact.negative, np.negative),
    "sqrt": Operation(exact.square_root, np.sqrt),
    "abs": Operation(exact.absolute, np.abs),
    "min": Operation(exact.minimum, lambda *terms: reduce(np.minimum, terms)),
    "max": Operation(exact.maximum, lambda *terms: reduce(np.maximum, terms)),
}


@dataclass(frozen=True)
class Expression:
    text: str
    term: Term

    @cached_property
    def names(self) -> frozenset[str]:
        return names_in(self.term)

    def floats(self, quantities: Mapping[str, Floats]) -> Floats:
        """The value on each net, which is NaN where it is undefined or overflows."""
        with np.errstate(all="ignore"):
            return _float_value(self.term, quantities)


@dataclass(frozen=True)
class Formula:
    text: str
    left: Expression
    relation: str
    right: Expression
    balanced: tuple[Term, Term] | None = None
    """If a side is 0, which gives no ratio: the sides once it has taken the subtracted terms."""

    @cached_property
    def names(self) -> frozenset[str]:
        return self.left.names | self.right.names

    @property
    def is_strict(self) -> bool:
        return self.relation in ("<", ">")

    @property
    def sides(self) -> tuple[Expression, Expression]:
        """The side that is said to be smaller, then the other."""
        return (self.right, self.left) if ">" in self.relation else (self.left, self.right)

    def strain(self, quantities: Mapping[str, Floats]) -> Floats:
        """How near each net is to breaking the formula: 1 at a tie, and more past it.

        It is the ratio of the sides once each negative term has been moved across. So it does not
        depend on how they are arranged, and `I - 3*k2 <= 0` can be climbed as `I <= 3*k2` can.
        """
        smaller, larger = self.sides
        with np.errstate(all="ignore"):
            excess = smaller.floats(quantities) - larger.floats(quantities)
            size = _size(smaller.term, quantities) + _size(larger.term, quantities)
            share = (np.abs(excess) if self.relation == "==" else excess) / size
            ratio = (1 + share) / np.maximum(1 - share, 1e-12)
        return np.where((size == 0) & (excess == 0), float(self.is_strict), ratio)


def names_in(term: Term) -> frozenset[str]:
    if isinstance(term, Call):
        return frozenset().union(*map(names_in, term.arguments))
    return frozenset([term] if isinstance(term, str) else [])


def exact_value(term: Term, quantities: Mapping[str, Enclosure]) -> Enclosure:
    """An enclosure of the term's value. It raises `Undefined` where there is none."""
    if not isinstance(term, Call):
        return quantities[term] if isinstance(term, str) else exact.point(term)
    return OPERATIONS[term.operation].exact(*[exact_value(x, quantities) for x in term.arguments])


def _float_value(term: Term, quantities: Mapping[str, Floats]) -> Floats:
    if not isinstance(term, Call):
        return quantities[term] if isinstance(term, str) else np.array(float(term))
    value = OPERATIONS[term.operation].floats(
        *[_float_value(x, quantities) for x in term.arguments]
    )
    return np.where(np.isinf(value), np.nan, value)


def _size(term: Term, quantities: Mapping[str, Floats]) -> Floats:
    """What the term's absolute value would be if nothing in it cancelled."""
    match term:
        case Call("+" | "-" | "*" as operation, (first, second)):
            combine = np.multiply if operation == "*" else np.add
            return np.asarray(combine(_size(first, quantities), _size(second, quantities)))
        case Call("/", (top, bottom)):
            return _size(top, quantities) / np.abs(_float_value(bottom, quantities))
        case Call("negative", (inner,)):
            return _size(inner, quantities)
    return np.abs(_float_value(term, quantities))
