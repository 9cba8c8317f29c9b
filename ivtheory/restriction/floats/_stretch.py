"""The state of the float engine: segments of some lines, with the nodes' units on them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices

# The rows of `Units.scales`. At t, a unit is off by at most VALUE_ERROR + SLOPE_ERROR |t - anchor|.
# KINK_ERROR limits the sum of its kinks' errors, and SLOPE_SIZE that of its first slope and kinks.
VALUE_ERROR, SLOPE_ERROR, KINK_ERROR, VALUE_SIZE, SLOPE_SIZE = range(5)
ERRORS, SIZES = slice(VALUE_SIZE), slice(VALUE_SIZE, None)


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

    @cached_property
    def back(self) -> Floats:
        """How far the first knot is to the left of the anchor, if it is."""
        return np.asarray(np.maximum(self.times[0, 0] - self.times[0, 1], 0))

    @cached_property
    def lever(self) -> Floats:
        """(segments, 1): what turns a rounding of slopes into one of the value at the anchor."""
        return np.asarray(np.abs(self.times[0, 0]) + 2 * self.back)[:, None]

    @cached_property
    def reach(self) -> Floats:
        """(segments, 1): how far the times are from the anchor, at most."""
        return np.asarray(np.maximum(self.back, self.times[0, -1] - self.times[0, 0]))[:, None]


class Units(NamedTuple):
    """One node on some segments."""

    table: Floats
    """(systems, pieces + 1, segments, units): the first piece's value at the anchor, its slope,
    and then the kink, or jump in slope, at each knot."""
    scales: Floats
    """(5, segments, units). An error is zero only where the true number is."""
    columns: Indices | None = None
    """(segments, units): which units these are, if some that stay off have been left out."""


class Stretch(NamedTuple):
    segments: Segments
    nodes: dict[int, Units]
    """The nodes that are still to be read."""


class Kinks(NamedTuple):
    """The kinks that one step adds, each inside a piece."""

    pieces: Indices
    """Flat indices into (pieces, segments)."""
    units: Indices
    jumps: Floats
    times: Floats
    """Both are (systems, kinks)."""
    slack: Floats
    causes: Indices | None = None
    """Kinks in one piece that have the same cause are at the very same place."""


class Bent(NamedTuple):
    """What a step that adds knots makes of its parent, before the new kinks are put in."""

    units: Units
    kinks: Kinks
    switches: Floats
    """(segments, units): how many of the parent's slopes go into each unit's new kinks."""
