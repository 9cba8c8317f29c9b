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
from ivtheory.networks import Indices
from ivtheory.restriction._floats._affine import AffineStep
from ivtheory.restriction._floats._maps import StackedMap
from ivtheory.restriction._floats._stretch import TINY, Flags, Guard, Rows, Units

_LEAST_ROWS_PER_SEGMENT = 12
_SINGLE_ROUNDOFF = 2.0**-24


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
        columns = _covering(self._may_turn_on(units, units.columns, rows, guard))
        (linear,) = self.maps
        places = units.columns[:, :, None] * linear.sizes.shape[1] + columns[:, None, :]
        stacked = StackedMap(
            [linear.systems[0].take(places)], linear.sizes.take(places), rows.lines[0]
        )
        bias, bias_sizes = self.bias[:, 0, columns], self.bias_sizes[0, columns]
        step = AffineStep(self.parents, (stacked,), bias, bias_sizes, rows.lines[0])
        return step.apply([units], rows, guard)._replace(columns=columns)

    @cached_property
    def _normalised(self) -> tuple[NDArray[np.float32], Floats]:
        """Columns of absolute sum 1, which float32 holds whatever the weights' scale."""
        (linear,) = self.maps
        sums = linear.sizes.sum(axis=0) + TINY
        return (linear.systems[0] / sums).astype(np.float32), sums

    def _may_turn_on(self, units: Units, columns: Indices, rows: Rows, guard: Guard) -> Flags:
        weights, sums = self._normalised
        steepest, highest = np.abs(units.scales).max(axis=2)
        may_turn_on = np.empty((len(rows.lines), len(sums)), dtype=np.bool_)
        for segment, (start, end) in enumerate(pairwise(rows.starts.tolist())):
            slopes, offsets = units.table[0, :, start:end]
            knots = np.append(rows.lefts[0, :, start:end], rows.ends[0, :, segment, None], axis=1)
            tails = [side for side in (0, -1) if np.isinf(knots[0, side])]
            knots[0, tails] = knots[0, [1 if side == 0 else -2 for side in tails]]
            if tails and end - start == 1:
                may_turn_on[segment] = True
                continue
            values = np.empty((end - start + 1, slopes.shape[1]))
            np.multiply(slopes, knots[0, :-1, None], out=values[:-1])
            values[:-1] += offsets
            values[-1] = slopes[-1] * knots[0, -1] + offsets[-1]
            own = weights.take(columns[segment], axis=0)
            error = guard.clearance(knots, steepest[segment], highest[segment]).max()
            is_off = _ceilings(values, own, error) * sums + self.bias[0, 0] < 0
            for side in tails:
                outward = slopes[side, None] * (1 if side else -1)
                is_off &= _ceilings(outward, own, guard.margin * steepest[segment]) < 0
            may_turn_on[segment] = ~is_off
        return may_turn_on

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


def _ceilings(values: Floats, weights: NDArray[np.float32], error: float) -> Floats:
    """For each column, more than any entry of values @ weights, given the error in the values."""
    peak = max(values.max(), -values.min()) + TINY
    scaled = np.multiply(values, 1 / peak, out=np.empty(values.shape, dtype=np.float32))
    rounding = 2 * (len(weights) + 4) * _SINGLE_ROUNDOFF
    highest = (scaled @ weights).max(axis=0).astype(np.float64)
    return np.asarray((highest + rounding) * peak + 2 * error)


def _covering(wanted: Flags) -> Indices:
    """The same number of columns for each segment, among them all that it wants."""
    count = max(1, int(wanted.sum(axis=1).max()))
    return np.argsort(~wanted, axis=1, kind="stable")[:, :count]


def _narrowed(units: Units, rows: Rows) -> Units:
    columns = _covering(units.scales.any(axis=0))
    table = np.empty((*units.table.shape[:3], columns.shape[1]))
    for kept, (start, end) in zip(columns, pairwise(rows.starts.tolist()), strict=True):
        table[:, :, start:end] = units.table[:, :, start:end].take(kept, axis=3)
    return Units(table, np.take_along_axis(units.scales, columns[None], axis=2), columns)
