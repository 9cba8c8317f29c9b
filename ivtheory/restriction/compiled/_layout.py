"""The arrays that the kernel reads and writes. It allocates none of its own."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices

Records: TypeAlias = Any

# A panel's sums fill 14 of the 16 registers of AVX2.
LANES, PANEL = 8, 56
# The first rows of a table. They are the first piece's value at the anchor and its slope, and, if
# the right end is infinite, the last piece's slope. Rows of kinks follow.
VALUE, FIRST, LAST, KINKS = range(4)
# What became of a line. An inaccurate one has the right knots, and all but the last have estimates.
SURE, INACCURATE, IN_DOUBT, TOO_LONG = range(4)
# For an estimate, knots that are this near, relative to their place, are one.
NEAR = 1e-9
# The walk keeps three vectors for a unit, in each of two banks.
WALKED_UNIT = 6 * LANES

PIECE = np.dtype([(name, np.float64) for name in ("low", "high", "slope", "offset", "kink")])
"""A piece of an activation, with the jump in slope at its high end."""
CROSSING = np.dtype([("slack", np.float64), ("jump", np.float64), ("unit", np.intp)])


class Layer(NamedTuple):
    """The input, or a map with the activation after it."""

    width: int
    stride: int
    """The length of a row of the table."""
    start: int
    block: int
    step: int
    """Its weights begin at `start`, as a `block` for each `PANEL` of units. A block has a row for
    each input and then one of biases, `step` apart, padded with zeros."""
    unit: int
    """How many hidden units come before it."""
    sorts: int
    """1 for MaxMin, or else 0."""


class Shape(NamedTuple):
    """What all nets of a stack share."""

    layers: Indices
    """A row for each `Layer`."""
    pieces: Records
    spans: Indices
    """(hidden units, 2): the first and last of the pieces of each unit's activation."""
    weights: int
    widest: int
    """The room that the weights take, and the longest stride."""
    knot_error: float
    """The most by which an activation's knot was rounded."""


class Span(NamedTuple):
    """The interval. Its ends are measured from the anchor, and may be infinite."""

    anchor: float
    low: float
    high: float


class Scratch(NamedTuple):
    weights: Floats
    table: Floats
    marks: NDArray[np.uint8]
    """A bit for each cell of the table. After a sweep, a cell whose bit is not set is zero."""
    times: Floats
    slack: Floats
    """Each has two halves. A layer reads one, and writes the other."""

    ends: Indices
    places: NDArray[np.uint32]
    entries: Floats
    """Row r of the table that is to be multiplied has the entries from ends[r] to ends[r + 1].
    A place is where the row of weights begins that the entry meets."""

    crossings: Records
    crossing_times: Floats
    order: Indices

    value_errors: Floats
    slope_errors: Floats
    kink_errors: Floats
    value_sizes: Floats
    kink_sizes: Floats
    """For each unit, as in `restriction/floats`. `kink_sizes` leaves out the first slope."""
    value_limits: Floats
    slope_limits: Floats
    """The errors, with those of a sweep's own sums."""
    starts: Floats
    """Each unit's input at the left end of the interval."""
    lows: Floats
    highs: Floats
    factors: Floats
    offsets: Floats
    """The ends, slope and offset of the piece of its activation that each unit is on."""
    floors: Floats
    ceilings: Floats
    """Those ends, drawn in by more than the unit's limit at any knot."""
    steepest: Floats
    turns: Floats
    jumps: Floats
    jumps_behind: Floats
    """What a sweep has met: the activation's steepest slope, the sum of the sizes of its kinks, the
    sum of the unit's new kinks, and that sum with each times its distance left of the anchor."""
    pieces: Indices
    live: Indices
    live_numbers: Floats
    """The places of the units that are not zero, and a few numbers for each."""
    line: Floats
    """For each eight units of the first layer: values at t = 0, slopes, and the sizes of the terms
    in each."""


def layers(widths: Sequence[int], sorts: Sequence[bool]) -> list[Layer]:
    made, start, unit = [], 0, -widths[0]
    for inputs, width, is_sorted in zip(
        [-1, *widths], widths, [False, *sorts, False], strict=False
    ):
        vectors = -(-width // LANES)
        step = min(LANES * vectors, PANEL)
        # With an odd number of cache lines, a column does not crowd into a few of the cache's sets.
        stride, block = LANES * (vectors | 1), (inputs + 1) * step
        made.append(Layer(width, stride, start, block, step, max(unit, 0), int(is_sorted)))
        start, unit = start + block * -(-width // PANEL), unit + width
    return made


def scratch(weights: int, widest: int, cells: int, rows: int) -> Scratch:
    """Pages that no line reaches cost nothing."""
    entries = cells + 2 * rows + LANES
    per_unit = aligned(18 * widest).reshape(18, widest)
    return Scratch(
        aligned(weights),
        aligned(cells),
        np.empty(cells // LANES + LANES, np.uint8),
        np.empty(2 * rows),
        np.empty(2 * rows),
        np.zeros(rows + KINKS + 1, np.intp),
        np.empty(entries, np.uint32),
        np.empty(entries),
        np.empty(rows, CROSSING),
        np.empty(rows),
        np.empty(rows, np.intp),
        *per_unit,
        *np.empty((2, widest), np.intp),
        *np.empty((2, 4 * widest)),
    )


def aligned(size: int) -> Floats:
    array = np.empty(size + LANES)
    skipped = -(array.ctypes.data // array.itemsize) % LANES
    return array[skipped : skipped + size]
