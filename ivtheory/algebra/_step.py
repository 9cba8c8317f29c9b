"""Step functions: the derivatives of piecewise-linear functions."""

from bisect import bisect_left
from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise

from flint import fmpq

from ivtheory._support import IVTheoryError
from ivtheory.algebra._numbers import Number, brief, from_fmpq, to_fmpq, to_fraction
from ivtheory.algebra._pieces import ZERO, join
from ivtheory.algebra._text import listed, literal, step_latex


class StepFunction:
    """A function that is constant between its knots, and has no value at them.

    `values` has one more entry than `knots`. Knots between equal values are dropped, so `==` is
    equality of functions.
    """

    __slots__ = ("_knots", "_values")

    def __init__(self, knots: Iterable[Number], values: Iterable[Number]) -> None:
        places = [to_fmpq(to_fraction(knot, "a knot")) for knot in knots]
        levels = [to_fmpq(to_fraction(value, "a value")) for value in values]
        if len(levels) != len(places) + 1:
            raise IVTheoryError(
                f"{len(places)} knots need {len(places) + 1} values, but {len(levels)} were given"
            )
        if any(left >= right for left, right in pairwise(places)):
            raise IVTheoryError("the knots of a step function must be strictly increasing")
        self._knots, self._values, _ = join(places, levels, ZERO)

    @classmethod
    def _unchecked(cls, knots: tuple[fmpq, ...], values: tuple[fmpq, ...]) -> "StepFunction":
        step = object.__new__(cls)
        step._knots, step._values = knots, values
        return step

    @property
    def knots(self) -> tuple[Fraction, ...]:
        return tuple(map(from_fmpq, self._knots))

    @property
    def values(self) -> tuple[Fraction, ...]:
        return tuple(map(from_fmpq, self._values))

    def __call__(self, t: Number) -> Fraction:
        place = to_fmpq(to_fraction(t, "t"))
        piece = bisect_left(self._knots, place)
        if self._knots[piece : piece + 1] == (place,):
            before, after = (brief(from_fmpq(v)) for v in self._values[piece : piece + 2])
            raise IVTheoryError(
                f"there is no value at the knot t = {brief(from_fmpq(place))}: "
                f"the function jumps from {before} to {after}"
            )
        return from_fmpq(self._values[piece])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, StepFunction):
            return NotImplemented
        return (self._knots, self._values) == (other._knots, other._values)

    def __hash__(self) -> int:
        return hash((self._knots, self._values))

    def __repr__(self) -> str:
        return f"StepFunction({listed(self._knots, literal)}, {listed(self._values, literal)})"

    def _repr_latex_(self) -> str:
        return step_latex(self._knots, self._values)
