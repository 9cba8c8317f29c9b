"""The arrays that the kernel reads and writes. It allocates none of its own."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices

Records: TypeAlias = Any

LANES = 8
# The first rows of a table. They are the first piece's value at the anchor and its slope, and, if
# the right end is infinite, the last piece's slope. Rows of kinks follow.
VALUE, FIRST, LAST, KINKS = range(4)
# What became of a line. One in doubt still has its estimates.
SURE, IN_DOUBT, TOO_LONG = range(3)

PIECE = np.dtype([(name, np.float64) for name in ("low", "high", "slope", "offset", "kink")])
"""A piece of an activation, with the jump in slope at its high end."""
LAYER = np.dtype([(name, np.intp) for name in ("width", "stride", "start", "unit", "sorts")])
"""The input comes first. `stride` is the length of a row of the table or of the weights, `start`
is where the weights begin in `Scratch.weights`, `unit` counts the hidden units before this layer,
and `sorts` is 1 for MaxMin."""
UNIT = np.dtype(
    [(name, np.float64) for name in ("steepest", "turns", "jumps", "jumps_behind")]
    + [("piece", np.intp)]
)
"""What a sweep has met: the activation's steepest slope, the sum of the sizes of its kinks, the
sum of the unit's new kinks, and that sum with each times its distance left of the anchor."""
CROSSING = np.dtype([("slack", np.float64), ("jump", np.float64), ("unit", np.intp)])


class Shape(NamedTuple):
    """What all nets of a stack share."""

    layers: Records
    pieces: Records
    spans: Indices
    """(hidden units, 2): the first and last of the pieces of each unit's activation."""
    knot_error: float
    """The most by which an activation's knot was rounded."""


class Span(NamedTuple):
    """The interval. Its ends are measured from the anchor, and may be infinite."""

    anchor: float
    low: float
    high: float


class Scratch(NamedTuple):
    weights: Floats
    """For each layer, a row for each input and then the biases, padded with zeros."""
    table: Floats
    times: Floats
    slack: Floats
    """Both are (2, rows): each layer reads one half and writes the other."""

    ends: Indices
    places: NDArray[np.uint32]
    entries: Floats
    """Row r of the table that is to be multiplied has the entries from ends[r] to ends[r + 1].
    A place is where the row of weights begins that the entry meets."""

    crossings: Records
    crossing_times: Floats
    order: Indices

    units: Records
    value_errors: Floats
    slope_errors: Floats
    kink_errors: Floats
    value_sizes: Floats
    kink_sizes: Floats
    """For each unit, as in `restriction/floats`. `kink_sizes` leaves out the first slope."""
    value_limits: Floats
    slope_limits: Floats
    """The errors, with those of a sweep's own sums."""
    lows: Floats
    highs: Floats
    factors: Floats
    """The ends and the slope of the piece of its activation that each unit is on."""
    live: Indices
    live_errors: Floats
    """The places of the units that are not zero, and (units, 3) their errors."""


def stride(width: int) -> int:
    """An odd number of cache lines, so that a column does not crowd into a few of its sets."""
    return LANES * (-(-width // LANES) | 1)


def scratch(weights: int, widest: int, cells: int, rows: int) -> Scratch:
    """Pages that no line reaches cost nothing."""
    entries = cells + 2 * rows
    per_unit = _aligned(10 * widest).reshape(10, widest)
    return Scratch(
        _aligned(weights),
        _aligned(cells),
        np.empty((2, rows)),
        np.empty((2, rows)),
        np.zeros(rows + KINKS + 1, np.intp),
        np.empty(entries, np.uint32),
        np.empty(entries),
        np.empty(rows, CROSSING),
        np.empty(rows),
        np.empty(rows, np.intp),
        np.zeros(widest, UNIT),
        *per_unit,
        np.empty(widest, np.intp),  # type: ignore[call-arg]
        np.empty((widest, 3)),
    )


def _aligned(size: int) -> Floats:
    array = np.empty(size + LANES)
    skipped = -(array.ctypes.data // array.itemsize) % LANES
    return array[skipped : skipped + size]
