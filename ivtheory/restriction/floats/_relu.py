"""The ReLU step: a unit keeps its kinks while on, and gains one at each zero."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices
from ivtheory.restriction.floats._curves import Curves
from ivtheory.restriction.floats._guard import TINY, Guard
from ivtheory.restriction.floats._stretch import (
    KINK_ERROR,
    SLOPE_ERROR,
    SLOPE_SIZE,
    VALUE_ERROR,
    Bent,
    Kinks,
    Segments,
    Units,
)
from ivtheory.restriction.floats._systems import Flags

_Signs = NDArray[np.int8]

_LEAST_NARROWED_PIECES = 12


class ReluStep(NamedTuple):
    parents: tuple[int, ...]
    may_narrow: bool = False
    """Whether its readers can do without the units that stay off."""

    def apply(self, parents: Sequence[Units], segments: Segments, guard: Guard) -> Bent:
        (parent,) = parents
        curves = Curves(parent, segments, guard)
        signs, unsure = _signs(curves)
        cells = np.flatnonzero(signs[:-1] * signs[1:] < 0)
        pieces = cells // curves.width
        columns = cells % curves.limits.size
        lines = curves.pieces(cells)
        errors = curves.scales[:KINK_ERROR].reshape(2, -1).take(columns, axis=1)
        jumps = lines[:, 1] * np.sign(lines[0, 1])
        kinks = Kinks(
            pieces, cells - pieces * curves.width, jumps, *curves.zeros(lines, pieces, errors)
        )
        switches = _counted(columns, curves)

        if guard.systems.primes:
            table, is_on = _gated_at_ties(curves, signs, switches)
        else:
            table, is_on = parent.table, signs[:-1] > 0
        scales = parent.scales.copy()
        if unsure is not None:
            # Its true zero may lie anywhere along the tail, but with a slope within the error.
            switches += 2 * unsure
            scales[SLOPE_ERROR] += unsure * curves.scales[SLOPE_ERROR]
        is_live = is_on[0] | (switches > 0)
        scales *= is_live
        if self.may_narrow and len(is_on) >= _LEAST_NARROWED_PIECES:
            return _narrowed(Bent(Units(table, scales), kinks, switches), is_on, is_live)
        if not guard.systems.primes:
            table = _gated(table, is_on, np.empty(table.shape))
        return Bent(Units(table, scales), kinks, switches)


def _gated(table: Floats, is_on: Flags, out: Floats) -> Floats:
    np.multiply(table[:, 0], is_on[0], out=out[:, 0])
    np.multiply(table[:, 1:], is_on.view(np.uint8), out=out[:, 1:])
    return out


def _counted(columns: Indices, curves: Curves) -> Floats:
    counts = np.bincount(columns, minlength=curves.limits.size)
    return counts.reshape(curves.limits.shape).astype(np.float64)


def _gated_at_ties(curves: Curves, signs: _Signs, switches: Floats) -> tuple[Floats, Flags]:
    """A unit that is zero at a knot may switch there, which adds to `switches`."""
    # A piece that is zero at one end has the sign of its other end throughout.
    at_left, at_right = 2 * signs[:-1] + signs[1:] > 0, signs[:-1] + 2 * signs[1:] > 0
    table = _gated(curves.table, at_left, np.empty(curves.table.shape))
    is_knot = np.arange(1, len(at_left))[:, None] <= curves.segments.counts
    cells = np.flatnonzero((at_left[1:] != at_right[:-1]) & is_knot[..., None])
    row = curves.limits.size
    turns_on = at_left.take(cells + row)
    slopes = curves.pieces(cells + row * turns_on)[:, 1]
    table.reshape(len(table), -1)[:, cells + 2 * row] = np.where(turns_on, slopes, -slopes)
    switches += _counted(cells % row, curves)
    return table, at_left


def _narrowed(bent: Bent, is_on: Flags, is_live: Flags) -> Bent:
    """Gated, with the same number of columns for each segment, among them all that are live."""
    (table, scales, _), kinks, switches = bent
    count, width = is_live.shape
    columns = np.argsort(~is_live, axis=1, kind="stable")[:, : max(1, is_live.sum(axis=1).max())]
    kept = columns + width * np.arange(count)[:, None]
    table, scales, switches, gates = (
        array.reshape(*array.shape[:-2], -1).take(kept, axis=-1)
        for array in (table, scales, switches, is_on)
    )
    places = (is_live.cumsum(axis=1) - 1)[kinks.pieces % count, kinks.units]
    units = Units(_gated(table, gates, table), scales, columns)
    return Bent(units, kinks._replace(units=places), switches)


def _signs(curves: Curves) -> tuple[_Signs, Flags | None]:
    """Each unit's sign at each time or infinite end, and which units may not be as flat as that."""
    values, limits, segments = curves.values, curves.limits, curves.segments
    signs = (values > limits).view(np.int8)
    signs -= (values < np.where(limits == 0, TINY, -limits)).view(np.int8)
    unsure = None
    if segments.tails[0]:
        outward, unsure = _tail(curves, np.zeros_like(segments.counts))
        np.copyto(signs[0], -outward, where=outward != 0)
    if segments.tails[1]:
        outward, also = _tail(curves, segments.counts)
        is_beyond = np.arange(len(signs))[:, None] > segments.counts
        is_beyond = is_beyond.repeat(curves.width, axis=1).reshape(signs.shape)
        signs += (outward - signs) * (is_beyond & (outward != 0))
        unsure = also if unsure is None else unsure | also
    if np.count_nonzero(signs) < signs.size:
        _settle(curves, signs, np.flatnonzero(signs == 0))
    return signs, unsure


def _tail(curves: Curves, rows: Indices) -> tuple[_Signs, Flags]:
    """The sign of each slope on these pieces, or 0 if it is flat, and where that is not certain."""
    segments, guard, errors = curves.segments, curves.guard, curves.scales[SLOPE_ERROR]
    pieces = rows * len(rows) + np.arange(len(rows))
    slopes = curves.slopes.reshape(-1, curves.width).take(pieces, axis=0)
    signs = (slopes > errors).view(np.int8) - (slopes < -errors).view(np.int8)
    unsure = (signs == 0) & (errors != 0)
    if guard.systems.twins and unsure.any():
        # Twins would not show the error of calling such a slope flat.
        segment, unit = np.nonzero(unsure)
        is_flat = guard.systems.vanishes(curves.pieces(pieces[segment] * curves.width + unit)[:, 1])
        guard.doubt(segments, segment[~is_flat])
        unsure[:] = False
    return signs, unsure


def _settle(curves: Curves, signs: _Signs, cells: Indices) -> None:
    """Take a closer look at values near zero. One that is not zero for certain is in doubt."""
    segments, guard = curves.segments, curves.guard
    count, places = len(segments.lines), cells // curves.width
    row, segment = np.divmod(places, count)
    scales = curves.scales.reshape(len(curves.scales), -1).take(cells % curves.limits.size, axis=1)
    distances = np.abs(segments.times[0].take(places) - segments.times[0, 0, segment])
    limits = scales[VALUE_ERROR] + scales[SLOPE_ERROR] * distances
    if guard.systems.primes:
        limits += scales[SLOPE_SIZE] * segments.slack.take(places)
    values = curves.values.take(cells)
    is_clear = np.abs(values) > limits
    signs.put(cells[is_clear], np.sign(values[is_clear]).astype(np.int8))
    is_open = ~is_clear & (row <= segments.counts[segment] + 1)
    if guard.systems.primes:
        near = np.flatnonzero(is_open & np.isfinite(limits + values))
        pieces = places[near] - count * (row[near] > segments.counts[segment[near]])
        lines = curves.pieces(pieces * curves.width + cells[near] % curves.width)
        values = curves.values_at(lines, pieces, curves.starts(places[near]))
        is_open[near] = ~guard.systems.vanishes(values)
    guard.doubt(segments, segment[is_open])
