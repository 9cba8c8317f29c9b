"""The affine step of the float engine, with one map for all lines or a matrix for each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import Convolution, Dense, Indices, LinearMap, Pixels, RationalArray, in_blocks
from ivtheory.restriction.floats._guard import UNDERFLOW, Guard, sizes_of
from ivtheory.restriction.floats._stretch import (
    SLOPE_ERROR,
    VALUE_ERROR,
    VALUE_SIZE,
    Segments,
    Units,
)
from ivtheory.restriction.floats._systems import Systems, residues

_Pair = tuple[Floats, Floats]

_MOST_ENTRIES_WRITTEN_OUT, _MOST_ENTRIES_TRANSPOSED = 2**10, 2**14
_LEAST_COUNTED_TERMS = 16


class SharedWeights:
    def __init__(self, linear: LinearMap, systems: Systems) -> None:
        self.fan_in, self.numbers = linear.fan_in, linear.coefficients
        self.areas = pixel_areas(linear)
        if (
            linear.is_sparse
            and not self.areas
            and math.prod(linear.shape) <= _MOST_ENTRIES_WRITTEN_OUT
        ):
            linear = Dense(linear.to_array())
        self._linear, self.is_dense = linear, not linear.is_sparse
        self.floats, self.sizes = _Product(linear), _Product(linear.recoded(sizes_of))
        codes = (partial(residues, prime=prime) for prime in systems.primes)
        maps = [linear, *map(linear.recoded, codes)]
        self._residues = [*map(_Product, maps[1:])]
        self._convolutions = [each for each in maps if isinstance(each, Convolution)]

    def image(self, units: Units, lines: Indices) -> Floats:
        count = len(units.table) - len(self._residues)
        image = self.floats(units.table[:count], units.columns)
        others = (product(units.table[i, None]) for i, product in enumerate(self._residues, count))
        return np.concatenate([image, *others]) if self._residues else image

    def pixel_image(self, kinks: Pixels, scales: Floats) -> Pixels:
        """Only if it has `areas`."""
        floats, *others = self._convolutions
        if not others:
            is_live = scales.reshape(-1, kinks.channels, kinks.area).any(axis=(0, 2))
            return floats.apply_to_pixels(kinks, np.flatnonzero(is_live))
        parts = np.split(kinks.values, range(len(kinks.values) - len(others), len(kinks.values)))
        images = [
            convolution.apply_to_pixels(kinks.with_values(values))
            for convolution, values in zip(self._convolutions, parts, strict=True)
        ]
        return images[0].with_values(np.concatenate([image.values for image in images]))

    def bound(self, scales: Floats, columns: Indices | None, lines: Indices) -> Floats:
        """|W| times each row of the scales."""
        return self.sizes(scales, columns)

    def both_images(self, row: Floats, columns: Indices | None, lines: Indices) -> _Pair:
        """(segments, in) through |W|, and through W."""
        return self._absolute(row[None], columns)[0], self.floats(row[None], columns)[0]

    @cached_property
    def _absolute(self) -> "_Product":
        return _Product(abs(self._linear))


class _Product:
    """Multiplies (..., segments, in) by a map. Only a dense one takes a choice of columns."""

    def __init__(self, linear: LinearMap) -> None:
        self._linear = linear

    @cached_property
    def by_input(self) -> Floats:
        return np.ascontiguousarray(self._linear.floats.T)

    def __call__(self, rows: Floats, columns: Indices | None = None) -> Floats:
        if columns is not None:
            return each_by_its_own(rows, self.by_input.take(columns, axis=0))
        height, flat = self._linear.shape[0], rows.reshape(-1, rows.shape[-1])
        if self._linear.is_sparse or self._linear.products > _MOST_ENTRIES_TRANSPOSED:
            image = np.ascontiguousarray(self._linear.apply(flat))
        else:
            image = in_blocks(flat, self.by_input, np.empty((len(flat), height)))
        return image.reshape(*rows.shape[:-1], height)


class StackedWeights:
    """Matrices (lines, out, in)."""

    def __init__(self, numbers: RationalArray, systems: Systems) -> None:
        self.numbers, self.fan_in = numbers, numbers.shape[2]
        by_input = numbers.floats.swapaxes(1, 2)
        others = [residues(numbers, prime).swapaxes(1, 2) for prime in systems.primes]
        self._systems = np.array([by_input] * (systems.floats if others else 1) + others, order="C")
        self._sizes = np.ascontiguousarray(sizes_of(numbers).swapaxes(1, 2))

    def image(self, units: Units, lines: Indices) -> Floats:
        return each_by_its_own(units.table, self._systems.take(lines, axis=1))

    def bound(self, scales: Floats, columns: Indices | None, lines: Indices) -> Floats:
        return each_by_its_own(scales, self._sizes.take(lines, axis=0))

    def both_images(self, row: Floats, columns: Indices | None, lines: Indices) -> _Pair:
        own = self._systems[0].take(lines, axis=0)
        return np.einsum("si,sio->so", row, np.abs(own)), np.einsum("si,sio->so", row, own)


Weights = SharedWeights | StackedWeights


@dataclass(frozen=True)
class AffineStep:
    parents: tuple[int, ...]
    weights: tuple[Weights, ...]
    bias: Floats
    """(systems, 1, units), or with a row for each line."""
    bias_sizes: Floats

    @property
    def takes_columns(self) -> bool:
        return all(isinstance(each, SharedWeights) and each.is_dense for each in self.weights)

    def apply(self, parents: Sequence[Units], segments: Segments, guard: Guard, seed: int) -> Units:
        terms = self.terms(parents)
        made = None
        for weights, units in zip(self.weights, parents, strict=True):
            incoming = guard.before_map(units, segments, terms)
            table = weights.image(units, segments.lines)
            scales = weights.bound(incoming, units.columns, segments.lines)
            if made is not None:
                table += made.table
                scales += made.scales
            made = Units(table, scales)
        assert made is not None
        return self.with_bias(made, segments, guard, terms, seed)

    def terms(self, parents: Sequence[Units]) -> Floats:
        """(segments or 1, 1): the longest sum. Adding the zeros of dead units rounds nothing."""
        terms: Floats = np.full((1, 1), len(parents), dtype=np.float64)
        for weights, units in zip(self.weights, parents, strict=True):
            live: Any = weights.fan_in
            if weights.fan_in >= _LEAST_COUNTED_TERMS:
                is_live = np.logical_or(units.scales[VALUE_ERROR], units.scales[SLOPE_ERROR])
                live = np.minimum(is_live.sum(axis=1, keepdims=True), live)
            terms = terms + live
        return terms

    def with_bias(
        self, made: Units, segments: Segments, guard: Guard, terms: Floats, seed: int
    ) -> Units:
        """Add the bias, and the rounding of the sums, in place."""
        bias, sizes = self.bias, self.bias_sizes
        if made.columns is not None:
            bias, sizes = bias[:, 0].take(made.columns, axis=1), sizes[0].take(made.columns)
        elif len(sizes) > 1:
            bias, sizes = bias.take(segments.lines, axis=1), sizes.take(segments.lines, axis=0)
        made.table[:, 0] += bias
        made.scales[VALUE_SIZE] += sizes
        guard.systems.reduce(made.table)
        guard.after_map(made.scales, segments, terms)
        guard.nudge(made, segments, terms, seed)
        return made

    def gains(self) -> tuple[float, float]:
        """The least and the most by which an error can be multiplied here, with 1 between."""
        least, most = 1.0, 1.0
        for weights in self.weights:
            sizes = np.abs(weights.numbers.floats)
            most += weights.fan_in * float(sizes.max(initial=0))
            if sizes.min(initial=1) < UNDERFLOW:
                sizes = sizes[weights.numbers.nonzero()]
            least = min(least, float(sizes.min(initial=1)))
        # A weight that itself underflows is an error of any size.
        return least, most if least >= UNDERFLOW else np.inf


def pixel_areas(linear: LinearMap) -> tuple[int, ...] | None:
    """Of the output and the input, if this map can take kinks that are held by pixel."""
    return linear.areas if isinstance(linear, Convolution) and linear.groups == 1 else None


def each_by_its_own(rows: Floats, matrices: Floats) -> Floats:
    """(..., rows, segments, in) by (..., segments, in, out)."""
    image = np.empty((*rows.shape[:-1], matrices.shape[-1]))
    np.matmul(rows.swapaxes(-2, -3), matrices, out=image.swapaxes(-2, -3))
    return image
