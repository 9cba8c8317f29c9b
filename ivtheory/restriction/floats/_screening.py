"""A quicker step for wide dense layers, most of whose units stay off along any one line.

A float32 product finds the units that are negative at every knot, by more than its own error.
The rest make a small matrix for each segment.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices
from ivtheory.restriction.floats._affine import AffineStep, image_scales
from ivtheory.restriction.floats._maps import StackedMap
from ivtheory.restriction.floats._stretch import TINY, Flags, Guard, Rows, Units

_LEAST_ROWS_PER_SEGMENT = 12
_SINGLE_ROUNDOFF = 2.0**-24
# The value of a column that only pads a segment to the width of the others.
_OFF = -1e300


@dataclass(frozen=True)
class NarrowStep(AffineStep):
    """A dense map of one ReLU, which may have left out units. It drops none of its own."""

    def apply(self, parents: Sequence[Units], rows: Rows, guard: Guard) -> Units:
        return AffineStep.apply(self.reading(parents[0], rows), parents, rows, guard)

    def reading(self, units: Units, rows: Rows) -> AffineStep:
        if units.columns is None:
            return self
        (linear,) = self.maps
        weights, sizes = (m.take(units.columns, axis=0) for m in (linear.systems[0], linear.sizes))
        stacked = StackedMap([weights], sizes, rows.lines[0])
        return AffineStep(self.parents, (stacked,), self.bias, self.bias_sizes)


@dataclass(frozen=True)
class ScreenedStep(NarrowStep):
    """As `NarrowStep`, where only a ReLU reads the result, and only a `NarrowStep` reads that."""

    def apply(self, parents: Sequence[Units], rows: Rows, guard: Guard) -> Units:
        (units,) = parents
        if len(rows.segments) < _LEAST_ROWS_PER_SEGMENT * len(rows.lines):
            return AffineStep.apply(self, [self._widened(units, rows)], rows, guard)
        if units.columns is None:
            units = _narrowed(units, rows)
        assert units.columns is not None
        depths = _depths(units)
        wanted = self._may_turn_on(units, units.columns, depths, rows, guard)
        columns, widths = _covering(wanted), wanted.sum(axis=1)
        (linear,) = self.maps
        places = units.columns[:, :, None] * linear.sizes.shape[1] + columns[:, None, :]
        weights, sizes = linear.systems[0].take(places), linear.sizes.take(places)
        bias = self.bias[0, 0, columns]
        table = np.empty((1, 2, len(rows.segments), columns.shape[1]))
        for segment, (start, end) in enumerate(pairwise(rows.starts.tolist())):
            depth, width, out = depths[segment], widths[segment], table[0, :, start:end]
            inputs = units.table[0, :, start:end, :depth]
            np.matmul(inputs, weights[segment, :depth, :width], out=out[..., :width])
            out[..., width:] = 0
            bias[segment, width:] = _OFF
            out[1] += bias[segment]
        stacked = StackedMap([weights], sizes, rows.lines[0])
        scales = image_scales(stacked, units.table[0], units.scales, rows, guard)
        scales[1] += np.copysign(self.bias_sizes[0, columns], scales[1])
        return Units(table, scales, columns)

    @cached_property
    def _normalised(self) -> tuple[NDArray[np.float32], Floats]:
        """Columns of absolute sum 1, which float32 holds whatever the weights' scale."""
        (linear,) = self.maps
        sums = linear.sizes.sum(axis=0) + TINY
        return (linear.systems[0] / sums).astype(np.float32), sums

    def _may_turn_on(
        self, units: Units, columns: Indices, depths: list[int], rows: Rows, guard: Guard
    ) -> Flags:
        normalised, sums = self._normalised
        weights = normalised.take(columns, axis=0)
        firsts, lasts = rows.starts[:-1], rows.starts[1:] - 1
        slopes, offsets = units.table[0]
        steepest, highest = np.abs(units.scales).max(axis=2)
        lefts, ends = rows.lefts[0].copy(), rows.ends[0].copy()

        # A unit is off along a tail if it is off at one point of it, and does not rise outwards.
        is_off = np.ones((len(lasts), len(sums)), dtype=np.bool_)
        for side, edge, knots in ((-1, firsts, lefts[0, firsts]), (1, lasts, ends[0])):
            if (is_tail := np.isinf(knots)).any():
                rise = _ceilings(side * slopes[edge], np.arange(len(edge) + 1), weights, depths)
                is_off &= ~is_tail[:, None] | (rise < -2 * guard.margin * steepest[:, None])
        following = np.append(lefts[0, 1:], 0)
        following[lasts] = ends[0]
        inner = np.clip(0, lefts[0], following)
        np.copyto(lefts[0], inner, where=np.isinf(lefts[0]))
        np.copyto(ends[0], inner[lasts], where=np.isinf(ends[0]))

        values = slopes * lefts[0, :, None]
        values += offsets
        final = slopes[lasts] * ends[0, :, None] + offsets[lasts]
        ceilings = np.maximum(
            _ceilings(values, rows.starts, weights, depths),
            _ceilings(final, np.arange(len(lasts) + 1), weights, depths),
        )
        farthest = np.maximum(np.maximum.reduceat(np.abs(lefts), firsts, axis=1), np.abs(ends))
        ceilings += 2 * guard.clearance(farthest, steepest, highest)[:, None]
        return np.asarray(~(is_off & (ceilings * sums + self.bias[0, 0] < 0)))

    def _widened(self, units: Units, rows: Rows) -> Units:
        if units.columns is None:
            return units
        width = self.maps[0].fan_in
        table, scales = (
            np.zeros((*units.table.shape[:3], width)),
            np.zeros((2, len(rows.lines), width)),
        )
        np.put_along_axis(table, units.columns[None, None, rows.segments], units.table, axis=3)
        np.put_along_axis(scales, units.columns[None], units.scales, axis=2)
        return Units(table, scales)


def _ceilings(
    values: Floats, starts: Indices, weights: NDArray[np.float32], depths: list[int]
) -> Floats:
    """For each segment and column, more than any entry of its values times its weights."""
    peak = np.maximum(values.max(), -values.min()) + TINY
    scaled = np.multiply(values, 1 / peak, out=np.empty(values.shape, dtype=np.float32))
    if len(values) == len(weights):
        highest = np.matmul(scaled[:, None], weights)[:, 0]
    else:
        spans = zip(weights, depths, pairwise(starts.tolist()), strict=True)
        highest = np.array(
            [(scaled[start:end, :k] @ own[:k]).max(axis=0) for own, k, (start, end) in spans]
        )
    rounding = 2 * (weights.shape[1] + 4) * _SINGLE_ROUNDOFF
    return np.asarray((highest.astype(np.float64) + rounding) * peak)


def _depths(units: Units) -> list[int]:
    """For each segment, the number of columns after which all are off."""
    is_live = np.logical_or(*(units.scales != 0))
    depths: list[int] = (is_live * np.arange(1, is_live.shape[1] + 1)).max(axis=1).tolist()
    return depths


def _covering(wanted: Flags) -> Indices:
    """The same number of columns for each segment, among them all that it wants."""
    count = max(1, int(wanted.sum(axis=1).max()))
    return np.argsort(~wanted, axis=1, kind="stable")[:, :count]


def _narrowed(units: Units, rows: Rows) -> Units:
    columns = _covering(np.logical_or(*(units.scales != 0)))
    table = np.empty((*units.table.shape[:3], columns.shape[1]))
    for kept, (start, end) in zip(columns, pairwise(rows.starts.tolist()), strict=True):
        table[:, :, start:end] = units.table[:, :, start:end].take(kept, axis=3)
    return Units(table, np.take_along_axis(units.scales, columns[None], axis=2), columns)
