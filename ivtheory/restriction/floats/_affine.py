"""The affine step of the float engine, with one map for all lines or a matrix for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices, LinearMap, Pixels, RationalArray, in_blocks, quickest
from ivtheory.restriction.floats._guard import FAINT, UNDERFLOW_LOSS, Guard, sizes_of
from ivtheory.restriction.floats._stretch import (
    SLOPE_ERROR,
    VALUE_ERROR,
    VALUE_SIZE,
    Segments,
    Units,
)
from ivtheory.restriction.floats._systems import Flags, Systems, residues

_Entry = TypeVar("_Entry", bound=np.generic)

_MOST_ENTRIES_TRANSPOSED = 2**14
_LEAST_COUNTED_TERMS = 16


class SharedWeights:
    def __init__(self, linear: LinearMap, systems: Systems) -> None:
        self.fan_in, self.numbers = linear.fan_in, linear.coefficients
        linear = quickest(linear)
        self.areas, self.is_full = linear.pixel_areas, linear.is_full and not linear.pixel_areas
        self.has_no_zeros = self.is_full and bool(linear.coefficients.nonzero().all())
        self.floats, self.sizes = _Product(linear), _Product(linear.recoded(sizes_of))
        codes = (partial(residues, prime=prime) for prime in systems.primes)
        self._residues = [_Product(linear.recoded(code)) for code in codes]

    def image(self, units: Units, lines: Indices) -> Floats:
        count = len(units.table) - len(self._residues)
        image = self.floats(units.table[:count], units.columns)
        others = [product(units.table[i, None]) for i, product in enumerate(self._residues, count)]
        return np.concatenate([image, *others]) if others else image

    def pixel_image(self, kinks: Pixels, scales: Floats) -> Pixels:
        """Only if it has `areas`."""
        floats, *others = maps = [product.linear for product in (self.floats, *self._residues)]
        if not others:
            is_live = scales.reshape(-1, kinks.channels, kinks.area).any(axis=(0, 2))
            return floats.apply_to_pixels(kinks, np.flatnonzero(is_live))
        parts = np.split(kinks.values, range(len(kinks.values) - len(others), len(kinks.values)))
        images = [
            convolution.apply_to_pixels(kinks.with_values(values))
            for convolution, values in zip(maps, parts, strict=True)
        ]
        return images[0].with_values(np.concatenate([image.values for image in images]))

    def bound(self, scales: Floats, columns: Indices | None, lines: Indices) -> Floats:
        """|W| times each row of the scales."""
        return self.sizes(scales, columns)

    def of_inputs(self, inputs: Indices, lines: Indices) -> tuple[Floats, Floats]:
        """The weights from each of these inputs, and their sizes. Only if it `is_full`."""
        floats, sizes = (product.linear.by_input for product in (self.floats, self.sizes))
        return floats.take(inputs, axis=0), sizes.take(inputs, axis=0)


class _Product:
    """Multiplies (..., segments, in) by a map. Only a full one takes a choice of columns."""

    def __init__(self, linear: LinearMap) -> None:
        self.linear = linear

    def __call__(self, rows: Floats, columns: Indices | None = None) -> Floats:
        linear = self.linear
        if columns is not None:
            return each_by_its_own(rows, linear.by_input.take(columns, axis=0))
        height, flat = linear.shape[0], rows.reshape(-1, rows.shape[-1])
        if linear.is_full and linear.products <= _MOST_ENTRIES_TRANSPOSED:
            image = in_blocks(flat, linear.by_input, np.empty((len(flat), height)))
        else:
            image = np.ascontiguousarray(linear.apply(flat))
        return image.reshape(*rows.shape[:-1], height)


class StackedWeights:
    """Matrices (lines, out, in)."""

    def __init__(self, numbers: RationalArray, systems: Systems) -> None:
        self.numbers, self.fan_in = numbers, numbers.shape[2]
        self.is_full, self.has_no_zeros = True, bool(numbers.nonzero().all())
        by_input = numbers.floats.swapaxes(1, 2)
        others = [residues(numbers, prime).swapaxes(1, 2) for prime in systems.primes]
        self._systems = np.array([by_input] * (systems.floats if others else 1) + others, order="C")
        self._sizes = np.ascontiguousarray(sizes_of(numbers).swapaxes(1, 2))

    def image(self, units: Units, lines: Indices) -> Floats:
        return each_by_its_own(units.table, self._systems.take(lines, axis=1))

    def bound(self, scales: Floats, columns: Indices | None, lines: Indices) -> Floats:
        return each_by_its_own(scales, self._sizes.take(lines, axis=0))

    def of_inputs(self, inputs: Indices, lines: Indices) -> tuple[Floats, Floats]:
        return self._systems[0, lines, inputs], self._sizes[lines, inputs]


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
        return all(isinstance(each, SharedWeights) and each.is_full for each in self.weights)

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
        if not guard.systems.primes:
            self.mark_cancelled(made, parents, segments)
        sloped = [units.sloped for units in parents if units.sloped is not None]
        if len(sloped) == len(parents):
            is_sloped = self._reached(sloped, parents, segments)
            made = made._replace(sloped=is_sloped * np.ones(made.table.shape[3]))
        return self.with_bias(made, segments, guard, terms, seed)

    def mark_cancelled(self, made: Units, parents: Sequence[Units], segments: Segments) -> None:
        """A kink may be 0.0 only if all the terms of its sum are."""
        kinks = made.table[0, 2:]
        if (is_lost := kinks == 0).any():
            is_reached = self._reached([units.table[0, 2:] for units in parents], parents, segments)
            if made.columns is not None and is_reached.shape[2] > 1:
                is_reached = only_columns(is_reached, made.columns)
            is_lost &= is_reached
            if is_lost.any():
                kinks[is_lost] = FAINT

    def _reached(self, rows: list[Floats], parents: Sequence[Units], segments: Segments) -> Flags:
        """Where the image of these rows has a term that is not zero, for each unit or for all."""
        reached = []
        for weights, own, units in zip(self.weights, rows, parents, strict=True):
            flags = np.not_equal(own, 0, out=np.empty(own.shape))
            if weights.has_no_zeros:
                counts = flags.reshape(-1, own.shape[2]) @ np.ones(own.shape[2])
                reached.append(counts.reshape(*own.shape[:2], 1) != 0)
            else:
                reached.append(weights.bound(flags, units.columns, segments.lines) != 0)
        return np.asarray(reduce(np.logical_or, reached))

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
            if sizes.min(initial=1) < UNDERFLOW_LOSS:
                sizes = sizes[weights.numbers.nonzero()]
            least = min(least, float(sizes.min(initial=1)))
        # A weight that itself underflows is an error of any size.
        return least, most if least >= UNDERFLOW_LOSS else np.inf


def only_columns(array: NDArray[_Entry], columns: Indices) -> NDArray[_Entry]:
    """(..., segments, units), with each segment's own choice of units."""
    kept = columns + array.shape[-1] * np.arange(len(columns))[:, None]
    return np.asarray(array.reshape(*array.shape[:-2], -1).take(kept, axis=-1))


def each_by_its_own(rows: Floats, matrices: Floats) -> Floats:
    """(..., rows, segments, in) by (..., segments, in, out)."""
    image = np.empty((*rows.shape[:-1], matrices.shape[-1]))
    np.matmul(rows.swapaxes(-2, -3), matrices, out=image.swapaxes(-2, -3))
    return image
