"""Affine steps that give the same results as the plain one, sooner, where the graph allows."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import Floats
from ivtheory.restriction._rounding import TINY
from ivtheory.restriction.floats._affine import (
    AffineStep,
    SharedWeights,
    each_by_its_own,
    only_columns,
)
from ivtheory.restriction.floats._curves import Curves
from ivtheory.restriction.floats._guard import Guard
from ivtheory.restriction.floats._stretch import SLOPE_SIZE, VALUE_SIZE, Segments, Units
from ivtheory.restriction.floats._systems import Flags

_SINGLE_ROUNDOFF, _SINGLE_UNDERFLOW = 2.0**-24, 2.0**-90
_SHORT_SUM = 16


class _OneDenseMap(AffineStep):
    @property
    def dense(self) -> SharedWeights:
        (weights,) = self.weights
        assert isinstance(weights, SharedWeights)
        return weights


class FirstStep(_OneDenseMap):
    """The only reader of the input, where this product is most of the work.

    Bounds by Cauchy-Schwarz are looser than those by |W|, but need no products of their own.
    """

    def apply(self, parents: Sequence[Units], segments: Segments, guard: Guard, seed: int) -> Units:
        """The input's scales may be of its norm, as one column."""
        (units,) = parents
        made = Units(self.dense.image(units, segments.lines), units.scales * self._lengths)
        if units.sloped is not None:
            made = made._replace(sloped=self.dense.bound(units.sloped, None, segments.lines))
        terms = np.full((1, 1), self.dense.fan_in + 1.0)
        return self.with_bias(made, segments, guard, terms, seed)

    @cached_property
    def _lengths(self) -> Floats:
        return np.asarray(np.linalg.norm(self.dense.sizes.linear.by_input, axis=0))


class ScreenedStep(_OneDenseMap):
    """A wide layer before a ReLU whose readers can do without the units that stay off.

    Most units are off all along any one segment. A float32 product finds those that are negative
    at every knot, by more than its own error. The others make a small matrix for each segment.
    """

    def apply(self, parents: Sequence[Units], segments: Segments, guard: Guard, seed: int) -> Units:
        if any(segments.tails):
            return super().apply(parents, segments, guard, seed)
        (units,), terms, dense = parents, self.terms(parents), self.dense
        incoming = guard.before_map(units, segments, terms)
        is_off = self._stay_off(units._replace(scales=incoming), segments, guard)
        most = max(1, int((~is_off).sum(axis=1).max()))
        columns = np.argsort(is_off, axis=1, kind="stable")[:, :most]
        if units.columns is not None:
            places = units.columns[:, :, None] * is_off.shape[1] + columns[:, None]
            table = each_by_its_own(units.table, dense.floats.linear.by_input.take(places))
            scales = each_by_its_own(incoming, dense.sizes.linear.by_input.take(places))
        else:
            scales = only_columns(dense.sizes(incoming), columns)
            if segments.counts.any():
                table = only_columns(dense.floats(units.table), columns)
            else:
                # Later layers multiply these errors the most, and there are few rows.
                table = only_columns(_by_halves(units.table, dense.floats.linear.by_input), columns)
                terms = np.minimum(terms, _SHORT_SUM + dense.fan_in.bit_length())
        made = Units(table, scales, columns)
        self.mark_cancelled(made, parents, segments)
        return self.with_bias(made, segments, guard, terms, seed)

    def _stay_off(self, units: Units, segments: Segments, guard: Guard) -> Flags:
        curves, (weights, sums) = Curves(units, segments, guard), self._normalised
        sizes = units.scales[VALUE_SIZE] + units.scales[SLOPE_SIZE] * segments.reach
        peak = sizes.max() + TINY
        values = np.empty(curves.values.shape, dtype=np.float32)
        for rows in curves.add_up():
            np.multiply(curves.values[rows], 1 / peak, out=values[rows], casting="same_kind")
        rounding = (curves.width + 4) * _SINGLE_ROUNDOFF
        errors = (
            rounding * np.maximum(values.max(axis=0), -values.min(axis=0)) + curves.limits / peak
        )
        errors = (2 * errors + _SINGLE_UNDERFLOW).astype(np.float32)
        if units.columns is None:
            images = values.reshape(-1, len(weights)) @ weights
            highest = images.reshape(len(values), len(errors), -1).max(axis=0)
            highest += errors @ np.abs(weights)
        else:
            highest = np.empty((len(errors), len(sums)), dtype=np.float32)
            for segment, count in enumerate(segments.counts.tolist()):
                own = weights.take(units.columns[segment], axis=0)
                (values[: count + 2, segment] @ own).max(axis=0, out=highest[segment])
                highest[segment] += errors[segment] @ np.abs(own, out=own)
        ceilings = (highest.astype(np.float64) + _SINGLE_UNDERFLOW) * peak * sums
        return np.asarray(ceilings + (self.bias[0] + _SINGLE_ROUNDOFF * self.bias_sizes) < 0)

    @cached_property
    def _normalised(self) -> tuple[NDArray[np.float32], Floats]:
        """Weights whose sizes sum to 1 for each unit, which float32 holds whatever their scale."""
        sums = self.dense.sizes.linear.by_input.sum(axis=0) + TINY
        return (self.dense.floats.linear.by_input / sums).astype(np.float32), sums


def _by_halves(rows: Floats, matrix: Floats) -> Floats:
    """rows @ matrix, in which no term is rounded as often as in one long sum."""
    if (half := len(matrix) // 2) * 2 < _SHORT_SUM:
        return np.asarray(rows @ matrix)
    image: Floats = _by_halves(rows[..., :half], matrix[:half])
    image += _by_halves(rows[..., half:], matrix[half:])
    return image
