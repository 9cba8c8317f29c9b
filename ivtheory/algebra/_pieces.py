"""The unchecked arithmetic behind `PiecewiseLinear`, on FLINT rationals."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from flint import fmpq

ZERO = fmpq(0)


class Pieces(NamedTuple):
    """The function slopes[i] * t + offsets[i] between knots[i - 1] and knots[i].

    It is continuous, its knots increase, and neighbouring slopes differ.
    """

    knots: tuple[fmpq, ...]
    slopes: tuple[fmpq, ...]
    offsets: tuple[fmpq, ...]

    def at(self, t: fmpq) -> fmpq:
        piece = bisect_left(self.knots, t)
        return self.slopes[piece] * t + self.offsets[piece]

    def values(self) -> list[fmpq]:
        return [s * t + c for t, s, c in zip(self.knots, self.slopes, self.offsets, strict=False)]


def affine(slope: fmpq, offset: fmpq) -> Pieces:
    return Pieces((), (slope,), (offset,))


def join(knots: Sequence[fmpq], slopes: Sequence[fmpq], first_offset: fmpq) -> Pieces:
    """The continuous function with these slopes, less the knots at which the slope holds."""
    kept_knots, kept_slopes, offsets = [], [slopes[0]], [first_offset]
    for knot, slope in zip(knots, slopes[1:], strict=True):
        if slope != kept_slopes[-1]:
            offsets.append(offsets[-1] + (kept_slopes[-1] - slope) * knot)
            kept_knots.append(knot)
            kept_slopes.append(slope)
    return Pieces(tuple(kept_knots), tuple(kept_slopes), tuple(offsets))


def scale(f: Pieces, factor: fmpq) -> Pieces:
    if not factor:
        return affine(ZERO, ZERO)
    return Pieces(
        f.knots, tuple(factor * s for s in f.slopes), tuple(factor * c for c in f.offsets)
    )


def add(terms: Iterable[Pieces]) -> Pieces:
    first_slope = first_offset = ZERO
    kinks = []
    for f in terms:
        first_slope += f.slopes[0]
        first_offset += f.offsets[0]
        kinks += [(t, f.slopes[i + 1] - f.slopes[i]) for i, t in enumerate(f.knots)]
    kinks.sort(key=itemgetter(0))
    knots: list[fmpq] = []
    slopes = [first_slope]
    for knot, kink in kinks:
        if knots and knots[-1] == knot:
            slopes[-1] += kink
        else:
            knots.append(knot)
            slopes.append(slopes[-1] + kink)
    return join(knots, slopes, first_offset)


def compose(outer: Pieces, inner: Pieces) -> Pieces:
    knots: list[fmpq] = []
    slopes: list[fmpq] = []
    for index, visited in enumerate(_visits(outer.knots, inner)):
        slope, offset = inner.slopes[index], inner.offsets[index]
        if index:
            knots.append(inner.knots[index - 1])
        else:
            first_offset = outer.slopes[visited[0]] * offset + outer.offsets[visited[0]]
        slopes += [outer.slopes[piece] * slope for piece in visited]
        knots += [(outer.knots[piece - (slope > 0)] - offset) / slope for piece in visited[1:]]
    return join(knots, slopes, first_offset)


def _visits(levels: Sequence[fmpq], inner: Pieces) -> Iterator[range]:
    """For each piece of `inner`, the gaps between levels that it passes through, in order."""
    ends = [None, *inner.values(), None]
    for index, slope in enumerate(inner.slopes):
        if not slope:
            gap = bisect_left(levels, inner.offsets[index])
            yield range(gap, gap + 1)
            continue
        step = 1 if slope > 0 else -1
        low, high = ends[index : index + 2][::step]
        first = 0 if low is None else bisect_right(levels, low)
        last = len(levels) if high is None else bisect_left(levels, high)
        yield range(first, last + 1)[::step]
