"""What a potential proves: a weighted sum of measures of a curve's expressions is at least 0."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

ONE = "1"


class Maximum(NamedTuple):
    first: "Expression"
    second: "Expression"


@dataclass(frozen=True)
class Expression:
    """A sum of multiples of `ONE`, of named coordinates and of maxima."""

    summands: tuple[tuple[str | Maximum, Fraction], ...] = ()

    @classmethod
    def of(cls, summands: Iterable[tuple[str | Maximum, Fraction | int]]) -> "Expression":
        totals: dict[str | Maximum, Fraction] = {}
        for atom, factor in summands:
            totals[atom] = totals.get(atom, Fraction()) + factor
        return cls(tuple(sorted((item for item in totals.items() if item[1]), key=repr)))

    def __add__(self, other: "Expression") -> "Expression":
        return Expression.of(self.summands + other.summands)

    def __mul__(self, factor: Fraction | int) -> "Expression":
        return Expression.of((atom, own * factor) for atom, own in self.summands)

    def __sub__(self, other: "Expression") -> "Expression":
        return self + other * -1

    def names(self) -> Iterator[str]:
        """Its coordinates and `ONE`, as often as they occur."""
        for atom, _ in self.summands:
            if isinstance(atom, str):
                yield atom
            else:
                yield from (*atom.first.names(), *atom.second.names())


class Term(NamedTuple):
    """`measure` is "I", "V", "left", "right", or "lip" with a negative weight."""

    weight: Fraction
    measure: str
    expression: Expression


class Premise(NamedTuple):
    """The sum of the terms is at least 0, or above it if `is_strict`."""

    terms: tuple[Term, ...]
    is_strict: bool = False
    text: str = ""


@dataclass(frozen=True)
class Goal:
    """The sum of the terms is at least 0, or above it, for each curve that meets the hypotheses.

    A curve gives each coordinate a piecewise-linear function, on an interval whose two ends are
    infinite as `has_tails` says.
    """

    terms: tuple[Term, ...]
    is_strict: bool = False
    premises: tuple[Premise, ...] = ()
    nonnegative: tuple[Expression, ...] = ()
    increasing: tuple[Expression, ...] = ()
    convex: tuple[Expression, ...] = ()
    has_tails: tuple[bool, bool] = (True, True)

    @cached_property
    def expressions(self) -> tuple[Expression, ...]:
        terms = (*self.terms, *(term for premise in self.premises for term in premise.terms))
        measured = (term.expression for term in terms)
        return tuple(dict.fromkeys((*measured, *self.nonnegative, *self.increasing, *self.convex)))

    @cached_property
    def coordinates(self) -> tuple[str, ...]:
        return tuple(sorted({name for e in self.expressions for name in e.names()} - {ONE}))

    def less_premises(self, weights: Sequence[Fraction]) -> tuple[Term, ...]:
        taken = (
            term._replace(weight=-weight * term.weight)
            for weight, premise in zip(weights, self.premises, strict=True)
            for term in premise.terms
        )
        return collected((*self.terms, *taken))


def collected(terms: Iterable[Term]) -> tuple[Term, ...]:
    """The same sum, with like terms added up."""
    totals: dict[tuple[str, Expression], Fraction] = {}
    for weight, measure, expression in terms:
        totals[measure, expression] = totals.get((measure, expression), Fraction()) + weight
    return tuple(Term(weight, *key) for key, weight in totals.items() if weight)
