"""Functions that are affine between cuts, but may jump or have no value: the terms of a formula."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from ivtheory._support import IVTheoryError
from ivtheory.algebra._numbers import Interval, brief, to_fmpq
from ivtheory.algebra._pieces import Pieces, join

_Constant = Fraction | int | None

_ROUNDING = Fraction(1, 10**6)
_ROUNDING_ADVICE = (
    ". A jump so small is the rounding error of its float coefficients: build it from "
    "sympy.Rational numbers, or give its points to PiecewiseLinear"
)


class NotLinear(Exception):
    pass


class Line(NamedTuple):
    slope: Fraction
    offset: Fraction

    def at(self, t: Fraction) -> Fraction:
        return self.slope * t + self.offset


@dataclass(frozen=True)
class Partial:
    """`lines[2 i]` holds just below `cuts[i]`, and `lines[2 i + 1]`, a constant, at it.

    A line is None where the function has no value.
    """

    cuts: tuple[Fraction, ...]
    lines: tuple[Line | None, ...]

    @classmethod
    def of(cls, line: Line | None) -> "Partial":
        return cls((), (line,))

    @classmethod
    def constant(cls, value: _Constant) -> "Partial":
        return cls.of(_level(value))

    def negated(self) -> "Partial":
        return self.times(Partial.constant(-1))

    def plus(self, other: "Partial") -> "Partial":
        return _pointwise(
            lambda f, g: f and g and Line(f.slope + g.slope, f.offset + g.offset), self, other
        )

    def times(self, other: "Partial") -> "Partial":
        """Raises NotLinear if both slope in one place."""
        return _pointwise(lambda f, g: f and g and _product(f, g), self, other)

    def max(self, other: "Partial") -> "Partial":
        return self.plus(other.negated()).by_sign(0, 0, 1).choosing(self, other)

    def min(self, other: "Partial") -> "Partial":
        return self.plus(other.negated()).by_sign(1, 0, 0).choosing(self, other)

    def choosing(self, if_one: "Partial", if_zero: "Partial") -> "Partial":
        return _pointwise(
            lambda test, f, g: test and (f if test.offset else g), self, if_one, if_zero
        )

    def by_sign(self, negative: _Constant, zero: _Constant, positive: _Constant) -> "Partial":
        """The step function that takes these values where this one has these signs."""
        roots = {
            -line.offset / line.slope for line in self.lines if line is not None and line.slope
        }
        cuts = sorted(roots.union(self.cuts))
        levels = _level(zero), _level(positive), _level(negative)
        lines = (
            line and levels[_sign(line.at(t))]
            for line, t in zip(self._on(cuts), _probes(cuts), strict=True)
        )
        return _joined(cuts, lines)

    def within(self, interval: Interval) -> "Partial":
        """The same on the interval, and outside it the value at the nearer end."""
        result = self
        for end, outward in zip(interval, (-1, 1), strict=True):
            if isinstance(end, Fraction):
                cuts = sorted({end, *self.cuts})
                value = list(self._on(cuts))[2 * cuts.index(end) + 1]
                if value is None:
                    raise _no_value(end)
                beyond = Partial.of(Line(Fraction(outward), -outward * end)).by_sign(0, 0, 1)
                result = beyond.choosing(Partial.of(value), result)
        return result

    def continuous(self, *, has_floats: bool) -> Pieces:
        cuts = self.cuts or (Fraction(0),)
        lines = []
        for line, t in zip(self._on(cuts), _probes(cuts), strict=True):
            if line is None:
                raise _no_value(t)
            lines.append(line)
        for index, cut in enumerate(cuts):
            near = lines[2 * index : 2 * index + 3]
            values = [line.at(cut) for line in near]
            if jump := max(values) - min(values):
                size = max(abs(line.slope * cut) + abs(line.offset) for line in near)
                is_rounding = has_floats and jump <= _ROUNDING * size
                raise IVTheoryError(
                    f"the expression jumps at t = {brief(cut)}, by {brief(jump)}; it must be "
                    f"continuous{_ROUNDING_ADVICE * is_rounding}"
                )
        slopes = [to_fmpq(line.slope) for line in lines[::2]]
        return join([*map(to_fmpq, cuts)], slopes, to_fmpq(lines[0].offset))

    def _on(self, cuts: Iterable[Fraction]) -> Iterator[Line | None]:
        """The lines for more cuts, which include this function's own."""
        passed = 0
        for cut in cuts:
            below = self.lines[2 * passed]
            yield below
            if passed < len(self.cuts) and self.cuts[passed] == cut:
                yield self.lines[2 * passed + 1]
                passed += 1
            else:
                yield below and _level(below.at(cut))
        yield self.lines[-1]


def _no_value(t: Fraction) -> IVTheoryError:
    return IVTheoryError(
        f"the expression has no value at t = {brief(t)}; if it is defined only on an interval, "
        "give that as interval=(a, b)"
    )


def _pointwise(operation: Callable[..., Line | None], *parts: Partial) -> Partial:
    cuts = sorted({cut for part in parts for cut in part.cuts})
    return _joined(cuts, map(operation, *(part._on(cuts) for part in parts)))


def _joined(cuts: Iterable[Fraction], lines: Iterator[Line | None]) -> Partial:
    """The function without the cuts at which nothing happens."""
    kept_cuts, kept = [], [next(lines)]
    for cut, at, above in zip(cuts, lines, lines, strict=True):
        if above != kept[-1] or at != (above and _level(above.at(cut))):
            kept_cuts.append(cut)
            kept += at, above
    return Partial(tuple(kept_cuts), tuple(kept))


def _probes(cuts: Iterable[Fraction]) -> Iterator[Fraction]:
    """A point below each cut and above the one before, then the cut; and one past them all."""
    previous = None
    for cut in cuts:
        yield cut - 1 if previous is None else (previous + cut) / 2
        yield cut
        previous = cut
    yield Fraction(0) if previous is None else previous + 1


def _product(f: Line, g: Line) -> Line:
    if f.slope and g.slope:
        raise NotLinear
    return Line(f.slope * g.offset + g.slope * f.offset, f.offset * g.offset)


def _level(value: _Constant) -> Line | None:
    return None if value is None else Line(Fraction(0), Fraction(value))


def _sign(value: Fraction) -> int:
    return (value > 0) - (value < 0)
