"""Functions that are affine between cuts, but may jump or have no value: the terms of a formula."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from ivtheory._support import IVTheoryError
from ivtheory.algebra._function import PiecewiseLinear
from ivtheory.algebra._numbers import brief

_Constant = Fraction | int | None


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

    def continuous(self) -> PiecewiseLinear:
        cuts = self.cuts or (Fraction(0),)
        lines = []
        for line, t in zip(self._on(cuts), _probes(cuts), strict=True):
            if line is None:
                raise IVTheoryError(f"the expression has no value at t = {brief(t)}")
            lines.append(line)
        for index, cut in enumerate(cuts):
            if len({line.at(cut) for line in lines[2 * index : 2 * index + 3]}) > 1:
                raise IVTheoryError(
                    f"the expression jumps at t = {brief(cut)}; it must be continuous"
                )
        points = [(cut, line.offset) for cut, line in zip(cuts, lines[1::2], strict=True)]
        return PiecewiseLinear(points, left_slope=lines[0].slope, right_slope=lines[-1].slope)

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
