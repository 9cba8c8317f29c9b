"""The state of the float engine: consecutive pieces of some lines, with the nodes' units on them.

Arrays lead with an axis of number systems: float64 first and, in the careful pass, the residues.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import Extended, Floats, Interval, to_float
from ivtheory.linalg import Indices, RationalArray
from ivtheory.restriction.floats._residues import number_systems

Flags = NDArray[np.bool_]

ROUNDOFF = 2.0**-53
# Scales and weights are raised to this, so that no product of squares of them underflows.
TINY = 2.0**-250


class Rows(NamedTuple):
    """Pieces in order along lines. A segment is the run of rows that belongs to one line."""

    lines: Indices
    """The line of each segment."""
    starts: Indices
    """The first row of each segment, and then the number of rows."""
    segments: Indices
    """The segment of each row."""
    lefts: Floats
    """(systems, 2, rows): each row's left knot. In floats it is t and a limit on its error; in
    residues it is a numerator and a denominator."""
    ends: Floats
    """(systems, 2, segments): each segment's last knot."""


class Units(NamedTuple):
    """One node on some rows."""

    table: Floats
    """(systems, 2, rows, units): slopes and offsets."""
    scales: Floats
    """(2, segments, units): their rounding errors are about ROUNDOFF times the size of these."""
    columns: Indices | None = None
    """(segments, units): which units these are, if some that stay off have been left out."""


@dataclass
class Guard:
    """The settings of one pass, and what it has found about each line."""

    careful: bool
    measured: bool
    margin: float
    """Times a scale, the distance from zero within which floats do not decide a sign."""
    doubtful: Flags
    settled: Flags
    """Lines with a tie that the residues confirmed."""

    def judge(self, lines: Indices, is_tie: Flags | None) -> None:
        """Record calls that are too close for floats, and which of them are known ties."""
        if is_tie is None:
            self.doubtful[lines] = True
        else:
            self.doubtful[lines[~is_tie]] = True
            self.settled[lines] = True

    def clearance(self, knots: Floats, slope_scales: Floats, offset_scales: Floats) -> Floats:
        """A limit on the error in the value, at each knot, of any unit within these scales."""
        t, slack = knots
        reach: Floats = slack + self.margin * np.abs(t)
        return slope_scales * reach + self.margin * offset_scales


def whole_lines(count: int, interval: Interval, guard: Guard) -> Rows:
    """One row for each line."""
    left, right = (_end_knot(end, guard).repeat(count, axis=2) for end in interval)
    lines = np.arange(count)
    return Rows(lines, np.arange(count + 1), lines, left, right)


def _end_knot(end: Extended, guard: Guard) -> Floats:
    exact = RationalArray.of([end if isinstance(end, Fraction) else 0, 1])
    knot = np.array(number_systems(exact, careful=guard.careful))
    t = to_float(end)
    knot[0] = t, 0 if t == end else guard.margin * abs(t) + TINY
    if not np.isfinite(knot[0, 1]):
        guard.doubtful[:] = True
    return knot[..., None]
