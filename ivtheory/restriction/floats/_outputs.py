"""What a walk hands to the tally, and the last ReLU, which needs no rows of its own."""

from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices
from ivtheory.restriction.floats._affine import image_scales
from ivtheory.restriction.floats._crossings import Crossings
from ivtheory.restriction.floats._maps import LinearMap, StackedMap
from ivtheory.restriction.floats._stretch import TINY, Guard, Rows


class Outputs(NamedTuple):
    """The outputs on a stretch. Its rows may hide the knots of the last ReLU."""

    rows: Rows
    entering: Floats
    leaving: Floats
    """(systems, rows, outputs): the slopes just inside each end of a row."""
    scales: Floats
    """(segments, outputs)."""
    pieces: Indices
    """How many each segment has."""
    hidden: tuple[Floats, Floats] | None = None
    """(segments, outputs): the variation of the slope inside the rows, and its scale."""
    offsets: Floats | None = None


def fused_outputs(
    linear: LinearMap,
    slopes: Floats,
    crossings: Crossings,
    rows: Rows,
    guard: Guard,
    places: Indices | None = None,
) -> Outputs:
    """A lone crossing of the last ReLU bends each output by |slope| |weight|.

    It overwrites `slopes`. `places` says where in them each row is, if they are not in order.
    """
    scales = crossings.scales[:1]
    if guard.measured:
        slopes *= crossings.on_at_left | crossings.on_at_right
    output_scales = np.abs(image_scales(linear, slopes[None], scales, rows, guard)[0])
    ends = _end_slopes(linear, slopes, crossings, rows)
    entering, leaving = ends if places is None else ends.take(places, axis=2)
    segments = rows.segments[crossings.rows]
    segment_cells = segments * slopes.shape[1] + crossings.units
    kinks = np.bincount(segment_cells, np.abs(crossings.pieces[0, 0]), scales.size).astype(float)
    kink_scales = np.bincount(segment_cells, np.abs(scales.take(segment_cells)) + TINY, scales.size)
    hidden = (
        linear.per_segment(abs(linear.systems[0]), kinks.reshape(scales.shape), rows)[0],
        linear.per_segment(linear.sizes, kink_scales.reshape(scales.shape).astype(float), rows)[0],
    )
    pieces = np.diff(rows.starts) + np.bincount(segments, minlength=len(rows.lines))
    return Outputs(rows, entering, leaving, output_scales, pieces, hidden)


def _end_slopes(linear: LinearMap, slopes: Floats, crossings: Crossings, rows: Rows) -> Floats:
    """(2, 1, rows, outputs): the outputs' slopes just inside the left and right of each row."""
    if isinstance(linear, StackedMap):
        sides = slopes * np.array([[crossings.on_at_left, crossings.on_at_right]])
        return linear.image(sides, rows).swapaxes(0, 1)
    (matrix,) = linear.systems
    crossed = np.flatnonzero(np.bincount(crossings.cells // slopes.shape[1]))
    leaving = slopes.take(crossed, axis=0)
    leaving *= crossings.on_at_right.take(crossed, axis=0)
    slopes *= crossings.on_at_left.view(np.uint8)
    ends: Floats = np.array([[(matrix.T @ slopes.T).T]] * 2)
    ends[1, 0, crossed] = leaving @ matrix
    return ends
