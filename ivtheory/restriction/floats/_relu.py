"""The ReLU step: a unit keeps its kinks while on, and gains one at each zero."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices, Pixels
from ivtheory.restriction.floats._curves import Curves
from ivtheory.restriction.floats._guard import Guard
from ivtheory.restriction.floats._local import steady_signs
from ivtheory.restriction.floats._stretch import (
    SLOPE_ERROR,
    VALUE_ERROR,
    Activated,
    Kinks,
    Segments,
    Units,
)
from ivtheory.restriction.floats._systems import Flags

_Signs = NDArray[np.int8]
_CELLS_AT_ONCE = 2**20


class ReluStep(NamedTuple):
    parents: tuple[int, ...]
    is_only_reader: bool = False

    def apply(self, parents: Sequence[Units], segments: Segments, guard: Guard) -> Activated:
        (parent,) = parents
        if parent.kinks is not None:
            return self._by_pixel(parent, parent.kinks, segments, guard)
        curves = Curves(parent, segments, guard)
        signs = _signs(curves, parent.sloped)
        cells = np.flatnonzero(signs[:-1] * signs[1:] < 0)
        pieces, rows = cells // curves.width, cells // curves.limits.size
        columns = cells - rows * curves.limits.size
        lines = curves.pieces(cells)
        kinks = Kinks(
            rows,
            pieces - rows * curves.count,
            cells - pieces * curves.width,
            lines[:, 1] * np.sign(lines[0, 1]),
            *curves.zeros(lines, pieces, curves.errors.reshape(2, -1).take(columns, axis=1)),
        )
        switches = _counted(columns, curves)
        if guard.systems.primes:
            table, is_on = _gated_at_ties(curves, signs, switches)
        else:
            table = parent.table if self.is_only_reader else parent.table.copy()
            _gate(table, is_on := signs[:-1] > 0)
        is_live = (is_on[0] | (switches > 0)).astype(np.float64)
        scales = np.multiply(
            parent.scales, is_live, out=parent.scales if self.is_only_reader else None
        )
        sloped = None if parent.sloped is None else parent.sloped * (signs[[0, -1]] >= 0)
        return Activated(Units(table, scales, parent.columns, sloped=sloped), kinks, switches)

    def _by_pixel(
        self, parent: Units, pixels: Pixels, segments: Segments, guard: Guard
    ) -> Activated:
        """Few units come near zero in one stretch. Only those are written out, and followed."""
        is_on, is_off = steady_signs(parent, segments, guard)
        # One unit is followed in any case, so that no table is empty.
        is_on[0] = is_off[0] = False
        near, has_ties = np.flatnonzero(~(is_on | is_off)), bool(guard.systems.primes)
        # Without ties, every kink of a near unit is read and then written over.
        gates = (is_on if has_ties else ~is_off).astype(np.float64)
        head, scales = parent.table * gates, parent.scales * gates
        gated = pixels.times(gates, in_place=self.is_only_reader and not has_ties)
        switches, found = np.zeros((1, len(gates))), []
        step = max(_CELLS_AT_ONCE // len(segments.slack), 1)
        for units in np.split(near, range(step, len(near), step)):
            cells = pixels.cells(units)
            rows = parent.table.take(units, axis=3), pixels.at(cells)[:, :, None]
            own = Units(np.concatenate(rows, axis=1), parent.scales.take(units, axis=2))
            activated = ReluStep(self.parents, is_only_reader=True).apply([own], segments, guard)
            head[..., units], scales[..., units] = (
                activated.units.table[:, :2],
                activated.units.scales,
            )
            switches[:, units] = activated.switches
            found.append(activated.kinks._replace(units=units.take(activated.kinks.units))[:-1])
            kinks = activated.units.table[:, 2:, 0]
            if has_ties:
                # A unit that switches at a tie gains a kink, maybe in a pixel that had none.
                knots, columns = np.nonzero(kinks.any(axis=0))
                gated = gated.with_entries(knots, units.take(columns), kinks[:, knots, columns])
            else:
                gated.put(cells, kinks)
        joined = Kinks(*(np.concatenate(arrays, axis=-1) for arrays in zip(*found, strict=True)))
        return Activated(Units(head, scales, kinks=gated), joined, switches)


def _gate(table: Floats, is_on: Flags) -> None:
    table[:, 0] *= is_on[0]
    table[:, 1:] *= is_on.view(np.uint8)


def _counted(columns: Indices, curves: Curves) -> Floats:
    counts = np.bincount(columns, minlength=curves.limits.size)
    return counts.reshape(curves.limits.shape).astype(np.float64)


def _gated_at_ties(curves: Curves, signs: _Signs, switches: Floats) -> tuple[Floats, Flags]:
    """A unit that is zero at a knot may switch there, which adds to `switches`."""
    # A piece that is zero at one end has the sign of its other end throughout.
    at_left, at_right = 2 * signs[:-1] + signs[1:] > 0, signs[:-1] + 2 * signs[1:] > 0
    _gate(table := curves.table.copy(), at_left)
    is_knot = np.arange(1, len(at_left))[:, None] <= curves.segments.counts
    cells = np.flatnonzero((at_left[1:] != at_right[:-1]) & is_knot[..., None])
    row = curves.limits.size
    turns_on = at_left.take(cells + row)
    slopes = curves.pieces(cells + row * turns_on)[:, 1]
    table.reshape(len(table), -1)[:, cells + 2 * row] = np.where(turns_on, slopes, -slopes)
    switches += _counted(cells % row, curves)
    return table, at_left


def _signs(curves: Curves, sloped: Floats | None) -> _Signs:
    """Each unit's sign at each time or infinite end."""
    values, limits, segments = curves.values, curves.limits, curves.segments
    is_on, is_off = (np.empty(values.shape, dtype=np.bool_) for _ in range(2))
    lowest = -limits
    for rows in curves.add_up():
        np.greater(values[rows], limits, out=is_on[rows])
        np.less_equal(values[rows], lowest, out=is_off[rows])
    signs = is_on.view(np.int8)
    signs -= is_off.view(np.int8)
    left, right = (True, True) if sloped is None else sloped != 0
    if segments.tails[0]:
        outward = _tail(curves, np.zeros_like(segments.counts), left)
        np.copyto(signs[0], -outward, where=outward != 0)
    if segments.tails[1]:
        outward = _tail(curves, segments.counts, right)
        is_beyond = np.arange(len(signs))[:, None] > segments.counts
        is_beyond = is_beyond.repeat(curves.width, axis=1).reshape(signs.shape)
        signs += (outward - signs) * (is_beyond & (outward != 0))
    if np.count_nonzero(signs) < signs.size:
        _settle(curves, signs, np.flatnonzero(signs == 0))
    return signs


def _tail(curves: Curves, rows: Indices, may_slope: Flags | bool) -> _Signs:
    """The sign of each slope on these pieces. One that may or may not be flat is in doubt."""
    segments, guard, errors = curves.segments, curves.guard, curves.errors[SLOPE_ERROR]
    pieces = rows * len(rows) + np.arange(len(rows))
    slopes = curves.slopes.reshape(-1, curves.width).take(pieces, axis=0)
    signs: _Signs = (slopes > errors).view(np.int8) - (slopes < -errors).view(np.int8)
    signs *= may_slope
    if (unsure := (signs == 0) & (errors != 0) & may_slope).any():
        segment, unit = np.nonzero(unsure)
        is_flat = guard.systems.vanishes(curves.pieces(pieces[segment] * curves.width + unit)[:, 1])
        guard.doubt(segments, segment[~is_flat])
    return signs


def _settle(curves: Curves, signs: _Signs, cells: Indices) -> None:
    """Take a closer look at values near zero. One that is not zero for certain is in doubt."""
    segments, guard = curves.segments, curves.guard
    count, places = len(segments.lines), cells // curves.width
    row, segment = np.divmod(places, count)
    columns = cells % curves.limits.size
    errors = curves.errors.reshape(2, -1).take(columns, axis=1)
    distances = np.abs(segments.distances[0].take(places))
    limits = errors[VALUE_ERROR] + errors[SLOPE_ERROR] * distances
    if guard.systems.primes:
        limits += curves.slope_sizes.take(columns) * segments.slack.take(places)
    values = curves.values.take(cells)
    is_clear = np.abs(values) > limits
    signs.put(cells[is_clear], np.sign(values[is_clear]).astype(np.int8))
    is_open = ~is_clear & (row <= segments.counts[segment] + 1)
    if guard.systems.primes:
        near = np.flatnonzero(is_open & np.isfinite(limits + values))
        pieces = places[near] - count * (row[near] > segments.counts[segment[near]])
        lines = curves.pieces(pieces * curves.width + cells[near] % curves.width)
        values = curves.values_at(lines, pieces, curves.times(places[near]))
        is_open[near] = ~guard.systems.vanishes(values)
    guard.doubt(segments, segment[is_open])
