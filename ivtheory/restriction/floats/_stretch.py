"""The state of the float engine: segments of some lines, with the nodes' units on them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices, Pixels

# The rows of `Units.scales`. At t, a unit is off by at most VALUE_ERROR + SLOPE_ERROR |t - anchor|.
# KINK_ERROR limits the sum of its kinks' errors, and SLOPE_SIZE that of its first slope and kinks.
# VALUE_SIZE limits the value at the anchor of each piece that begins to the left of it.
VALUE_ERROR, SLOPE_ERROR, KINK_ERROR, VALUE_SIZE, SLOPE_SIZE = range(5)
ERRORS = slice(VALUE_SIZE)


class Tuning(NamedTuple):
    """Choices that change the speed, and no result by more than rounding."""

    cells: int = 2**20
    """In the tables of one stretch."""
    least_part_rows: int = 24
    least_screened_width: int = 96
    least_pixel_cells: int = 2**16
    """A segment whose table would be larger has its kinks held by pixel, where they may be."""
    most_pixel_rows: int = 512


@dataclass(frozen=True)
class Segments:
    """A segment of each of some lines, padded with pieces of no length to one number of pieces."""

    lines: Indices
    counts: Indices
    """The knots of each segment."""
    times: Floats
    """(systems, pieces + 1, segments): the anchor, the knots, and then copies of the right end.

    The anchor is the left end or, if that is infinite, any t. An infinite right end has the time
    before it.
    """
    slack: Floats
    """(pieces + 1, segments): limits on the errors of the times."""
    tails: tuple[bool, bool]
    """Whether the left and right ends are infinite."""
    ends: tuple[bool, bool] = (True, True)
    """Whether they are those of the lines."""

    @property
    def anchor(self) -> float:
        """All the segments share it."""
        return float(self.times[0, 0, 0])

    @cached_property
    def distances(self) -> Floats:
        """The times, less the anchor."""
        return self.times - self.times[:, :1]

    @cached_property
    def reach(self) -> Floats:
        """(segments, 1): how far the times are from the anchor, at most."""
        first, last = self.times[0, 1, :, None], self.times[0, -1, :, None]
        return np.asarray(np.maximum(self.anchor - first, last - self.anchor))

    def value_sizes(self, scales: Floats) -> Floats:
        """What the roundings of values, and of the times that they come from, are relative to."""
        sizes: Floats = scales[VALUE_SIZE]
        return sizes + scales[SLOPE_SIZE] * abs(self.anchor) if self.anchor else sizes


class Units(NamedTuple):
    """One node on some segments."""

    table: Floats
    """(systems, pieces + 1, segments, units): the first piece's value at the anchor, its slope,
    and then the kink, or jump in slope, at each knot."""
    scales: Floats
    """(5, segments, units). An error is zero only where the true number is."""
    columns: Indices | None = None
    """(segments, units): which units these are, if some that stay off have been left out."""
    kinks: Pixels | None = None
    """The kinks of a lone segment, if the table has only its first two rows."""
    sloped: Floats | None = None
    """(2, segments, units), if the line has an infinite end: 0 where a unit is flat for certain,
    on its first piece and on its last. Without it, nothing is certain."""


class Watched(NamedTuple):
    """A node that the job is about, on a stretch."""

    layer: int
    """Which of the activations and sorts it is, or -1 for the output."""
    segments: Segments
    units: Units


class Stretch(NamedTuple):
    segments: Segments
    nodes: dict[int, Units]
    """The nodes that are still to be read."""


class Kinks(NamedTuple):
    """The kinks that one step adds, each inside a piece."""

    rows: Indices
    segments: Indices
    units: Indices
    jumps: Floats
    times: Floats
    """Both are (systems, kinks)."""
    slack: Floats
    causes: Indices | None = None
    """Kinks in one piece that have the same cause are at the very same place."""


class Activated(NamedTuple):
    """What a step that adds knots makes of its parent, before the new kinks are put in."""

    units: Units
    kinks: Kinks
    switches: Floats
    """(segments, units): how many of the parent's slopes go into each unit's new kinks."""
