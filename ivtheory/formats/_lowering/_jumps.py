"""Piecewise-linear functions that may jump, which masks are made of."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from ivtheory.algebra import PiecewiseLinear


@dataclass(frozen=True)
class Jumpy:
    """A line (slope, offset) between each two knots, and a value of its own at each knot."""

    knots: tuple[Fraction, ...]
    values: tuple[Fraction, ...]
    lines: tuple[tuple[Fraction, Fraction], ...]

    @classmethod
    def of(cls, function: Callable[[Fraction], Fraction], knots: Iterable[Fraction]) -> "Jumpy":
        """The function, which must be affine between these knots."""
        ordered = sorted(set(knots))
        ends = [ordered[0] - 1, *ordered, ordered[-1] + 1] if ordered else [Fraction(), Fraction(1)]
        lines = []
        for low, high in pairwise(ends):
            first, second = (2 * low + high) / 3, (low + 2 * high) / 3
            slope = (function(second) - function(first)) / (second - first)
            lines.append((slope, function(first) - slope * first))
        return cls(tuple(ordered), tuple(map(function, ordered)), tuple(lines))

    def __call__(self, t: Fraction) -> Fraction:
        place = bisect_left(self.knots, t)
        if self.knots[place : place + 1] == (t,):
            return self.values[place]
        slope, offset = self.lines[place]
        return slope * t + offset

    @property
    def is_flat(self) -> bool:
        return not any(slope for slope, _ in self.lines)

    @property
    def breaks(self) -> tuple[Fraction, ...]:
        """The knots at which it does not go straight on."""
        places = zip(self.knots, self.values, pairwise(self.lines), strict=True)
        return tuple(
            t for t, y, (left, right) in places if left != right or left[0] * t + left[1] != y
        )

    def after(self, inner: "Jumpy") -> "Jumpy":
        crossings = ((t - c) / s for t in self.knots for s, c in inner.lines if s)
        return Jumpy.of(lambda t: self(inner(t)), (*inner.knots, *crossings))

    def continuous(self) -> PiecewiseLinear | None:
        for t, value, sides in zip(self.knots, self.values, pairwise(self.lines), strict=True):
            if any(slope * t + offset != value for slope, offset in sides):
                return None
        points = [(t, self(t)) for t in self.knots or (Fraction(),)]
        return PiecewiseLinear(points, left_slope=self.lines[0][0], right_slope=self.lines[-1][0])


def constant(value: Fraction) -> Jumpy:
    return Jumpy((), (), ((Fraction(), value),))


def pointwise(operation: Callable[..., Fraction], *functions: Jumpy) -> Jumpy:
    """The operation must keep each piece affine."""
    knots = (knot for function in functions for knot in function.knots)
    return Jumpy.of(lambda t: operation(*(function(t) for function in functions)), knots)
