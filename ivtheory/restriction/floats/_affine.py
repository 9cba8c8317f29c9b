"""The affine step of the float engine, with one map for all lines or a matrix for each."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices, LinearMap, RationalArray
from ivtheory.restriction.floats._guard import TINY, UNDERFLOW, Guard, sizes_of
from ivtheory.restriction.floats._stretch import (
    SLOPE_ERROR,
    VALUE_ERROR,
    VALUE_SIZE,
    Segments,
    Units,
)
from ivtheory.restriction.floats._systems import Systems, residues

_Pair = tuple[Floats, Floats]


class SharedWeights:
    def __init__(self, linear: LinearMap, systems: Systems) -> None:
        self.linear, self.fan_in, self.numbers = linear, linear.fan_in, linear.coefficients
        self._sizes = linear.recoded(sizes_of)
        self._residues = [linear.recoded(partial(residues, prime=p)) for p in systems.primes]

    def image(self, units: Units, lines: Indices) -> Floats:
        if units.columns is not None:
            return _each_by_its_own(units.table, self._rows[0].take(units.columns, axis=0))
        count = len(units.table) - len(self._residues)
        image = _through(self.linear, units.table[:count])
        if not self._residues:
            return image
        others = map(_through, self._residues, units.table[count:, None])
        return np.concatenate([image, *others])

    def bound(self, scales: Floats, columns: Indices | None, lines: Indices) -> Floats:
        """|W| times each row of the scales."""
        if columns is not None:
            return _each_by_its_own(scales, self._rows[1].take(columns, axis=0))
        return _through(self._sizes, scales)

    def both_images(self, row: Floats, columns: Indices | None, lines: Indices) -> _Pair:
        """(segments, in) through |W|, and through W."""
        if columns is not None:
            return _both_images(row, self._rows[0].take(columns, axis=0))
        return abs(self.linear).apply(row), self.linear.apply(row)

    @cached_property
    def _rows(self) -> list[Floats]:
        """The weights from each input of a dense map, and their sizes."""
        return [np.ascontiguousarray(linear.floats.T) for linear in (self.linear, self._sizes)]


class FirstWeights(SharedWeights):
    """Looser bounds, which save products larger than the map's own where lines have no knots."""

    def bound(self, scales: Floats, columns: Indices | None, lines: Indices) -> Floats:
        return np.asarray(np.sqrt(np.vecdot(scales, scales))[..., None] * self._lengths)

    @cached_property
    def _lengths(self) -> Floats:
        return np.asarray(np.sqrt(np.vecdot(self._sizes.floats, self._sizes.floats)))


class StackedWeights:
    """Matrices (lines, out, in)."""

    def __init__(self, numbers: RationalArray, systems: Systems) -> None:
        self.numbers, self.fan_in = numbers, numbers.shape[2]
        others = [residues(numbers, prime) for prime in systems.primes]
        matrices = [numbers.floats] * systems.floats + others
        self._systems = np.array([matrix.swapaxes(1, 2) for matrix in matrices], order="C")
        self._sizes = np.ascontiguousarray(sizes_of(numbers).swapaxes(1, 2))

    def image(self, units: Units, lines: Indices) -> Floats:
        return _each_by_its_own(units.table, self._systems.take(lines, axis=1))

    def bound(self, scales: Floats, columns: Indices | None, lines: Indices) -> Floats:
        return _each_by_its_own(scales, self._sizes.take(lines, axis=0))

    def both_images(self, row: Floats, columns: Indices | None, lines: Indices) -> _Pair:
        return _both_images(row, self._systems[0].take(lines, axis=0))


Weights = SharedWeights | StackedWeights


class AffineStep(NamedTuple):
    parents: tuple[int, ...]
    weights: tuple[Weights, ...]
    bias: Floats
    """(systems, 1, units), or with a row for each line."""
    bias_sizes: Floats

    def apply(self, parents: Sequence[Units], segments: Segments, guard: Guard, seed: int) -> Units:
        terms: Floats = np.full((1, 1), len(parents), dtype=np.float64)
        for weights, units in zip(self.weights, parents, strict=True):
            terms = terms + _live_terms(weights.fan_in, units)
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
        own = segments.lines if len(self.bias_sizes) > 1 else slice(None)
        made.table[:, 0] += self.bias[:, own]
        made.scales[VALUE_SIZE] += self.bias_sizes[own]
        guard.systems.reduce(made.table)
        guard.after_map(made, segments, terms, seed)
        return made

    def gain(self) -> float:
        """The most that an error can grow here: without limit, if a weight itself underflows."""
        gain = 1.0
        for weights in self.weights:
            sizes = np.abs(weights.numbers.floats)
            if ((sizes < UNDERFLOW) & weights.numbers.nonzero()).any():
                return np.inf
            gain += weights.fan_in * float(sizes.max(initial=TINY))
        return gain


def _live_terms(fan_in: int, units: Units) -> Floats | int:
    """Adding zeros rounds nothing. That is worth a count only where sums are long."""
    if fan_in <= 16:
        return fan_in
    is_live = np.logical_or(units.scales[VALUE_ERROR], units.scales[SLOPE_ERROR])
    return np.asarray(np.minimum(is_live.sum(axis=1, keepdims=True), fan_in))


def _through(linear: LinearMap, rows: Floats) -> Floats:
    image = np.ascontiguousarray(linear.apply(rows.reshape(-1, rows.shape[-1])))
    return image.reshape(*rows.shape[:-1], -1)


def _each_by_its_own(rows: Floats, matrices: Floats) -> Floats:
    """(..., rows, segments, in) by (..., segments, in, out)."""
    image = np.empty((*rows.shape[:-1], matrices.shape[-1]))
    np.matmul(rows.swapaxes(-2, -3), matrices, out=image.swapaxes(-2, -3))
    return image


def _both_images(row: Floats, matrices: Floats) -> _Pair:
    return np.einsum("si,sio->so", row, np.abs(matrices)), np.einsum("si,sio->so", row, matrices)
