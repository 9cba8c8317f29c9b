"""Linear maps in floats: one matrix for all lines, or a matrix for each."""

from itertools import pairwise
from typing import Any

import numpy as np

from ivtheory import linalg
from ivtheory.algebra import Floats
from ivtheory.linalg import RationalArray
from ivtheory.restriction.floats._residues import number_systems
from ivtheory.restriction.floats._stretch import TINY, Rows

# From this many entries a segment, a NumPy call for each costs less than one call for all.
_ENTRIES_WORTH_A_CALL = 2048


class LinearMap:
    """A matrix of shape (in, out) in each number system, and the sizes of its entries."""

    def __init__(self, systems: list[Any], sizes: Any, fan_in: int) -> None:
        self.systems, self.sizes, self.fan_in = systems, sizes, fan_in
        self._squares: Any = None

    @staticmethod
    def of(weight: linalg.LinearMap, *, careful: bool) -> "LinearMap":
        arrays = [
            *number_systems(weight.coefficients, careful=careful),
            sizes_of(weight.coefficients),
        ]
        if not weight.is_sparse:
            *systems, sizes = (np.ascontiguousarray(array.T) for array in arrays)
            return DenseMap(systems, sizes, weight.shape[1])
        pattern = weight.floats
        *systems, sizes = (
            type(pattern)((array, pattern.indices, pattern.indptr), shape=pattern.shape).T
            for array in arrays
        )
        return LinearMap(systems, sizes, int(np.diff(pattern.indptr).max()))

    @property
    def squares(self) -> Any:
        if self._squares is None:
            self._squares = self.sizes**2
        return self._squares

    def per_segment(self, matrix: Any, vectors: Floats, rows: Rows) -> Floats:
        """(k, segments, in) -> (k, segments, out), through one of this map's matrices."""
        product: Floats = vectors.reshape(-1, vectors.shape[-1]) @ matrix
        return product.reshape(*vectors.shape[:-1], -1)

    def image(self, table: Floats, rows: Rows) -> Floats:
        pairs = zip(self.systems, table, strict=True)
        images = [self.per_segment(matrix, values, rows) for matrix, values in pairs]
        return np.ascontiguousarray(images[0])[None] if len(images) == 1 else np.array(images)

    def worst_scales(self, scales: Floats, rows: Rows) -> Floats:
        return self.per_segment(self.sizes, scales + (scales != 0) * TINY, rows)

    def input_scales(self, scales: Floats, rows: Rows) -> Floats:
        """As `worst_scales`, or looser, where the map reads the network's input."""
        return self.worst_scales(scales, rows)

    def measured_scales(self, scales: Floats, peaks: Floats, rows: Rows) -> Floats:
        """An estimate for the image, given the greatest size of each input on each segment.

        It adds the rounding of this map's sums to the larger of two guesses at the errors that it
        inherits: independent ones, and ones that keep the signs of `scales`. The second catches
        errors that a run of layers all push the same way.
        """
        scales = scales + np.sign(scales) * TINY
        independent = np.sqrt(self.per_segment(self.squares, scales**2, rows))
        aligned = self.per_segment(self.systems[0], scales, rows)
        fresh = self.per_segment(self.sizes, peaks, rows)
        return np.asarray(np.copysign(np.maximum(independent, np.abs(aligned)) + fresh, aligned))


class DenseMap(LinearMap):
    def input_scales(self, scales: Floats, rows: Rows) -> Floats:
        # Cauchy-Schwarz saves a product as large as the map's own.
        lengths = np.sqrt(np.einsum("ij,ij->j", self.sizes, self.sizes))
        return np.asarray(np.sqrt(np.vecdot(scales, scales))[..., None] * lengths)


class StackedMap(LinearMap):
    """Matrices of shape (lines, in, out), for consecutive lines from `first_line` on."""

    def __init__(self, systems: list[Floats], sizes: Floats, first_line: int = 0) -> None:
        super().__init__(systems, sizes, sizes.shape[1])
        self.first_line = first_line

    def _own(self, matrix: Floats, rows: Rows) -> Floats:
        return matrix[rows.lines[0] - self.first_line :][: len(rows.lines)]

    def per_segment(self, matrix: Any, vectors: Floats, rows: Rows) -> Floats:
        product = np.empty((*vectors.shape[:2], matrix.shape[2]))
        np.matmul(vectors.swapaxes(0, 1), self._own(matrix, rows), out=product.swapaxes(0, 1))
        return product

    def image(self, table: Floats, rows: Rows) -> Floats:
        if len(rows.segments) == len(rows.lines):
            return super().image(table, rows)
        image = np.empty((*table.shape[:3], self.sizes.shape[2]))
        matrices = [self._own(matrix, rows) for matrix in self.systems]
        if not _has_long_segments(table[0], rows):
            _multiply_in_tiles(table, matrices, rows, image)
            return image
        for values, own, out in zip(table, matrices, image, strict=True):
            for matrix, (start, end) in zip(own, pairwise(rows.starts.tolist()), strict=True):
                np.matmul(values[:, start:end], matrix, out=out[:, start:end])
        return image


def sizes_of(values: RationalArray) -> Floats:
    """Absolute values, with all but true zeros raised clear of underflow."""
    sizes = np.abs(values.floats)
    if sizes.min(initial=1) < TINY:
        sizes += TINY * values.nonzero()
    return sizes


def peaks_of(values: Floats, rows: Rows, *, careful: bool) -> Floats:
    """(k, rows, units) -> (k, segments, units): each segment's greatest size, or for speed more."""
    if len(rows.segments) == len(rows.lines):
        return np.abs(values)
    if not _has_long_segments(values, rows):
        return np.asarray(np.maximum.reduceat(np.abs(values), rows.starts[:-1], axis=1))
    parts = [values[:, start:end] for start, end in pairwise(rows.starts.tolist())]
    if careful:
        return np.stack([np.abs(part).max(axis=1) for part in parts], axis=1)
    squares = np.stack([np.einsum("kij,kij->kj", part, part) for part in parts], axis=1)
    return np.asarray(np.sqrt(squares))


def _has_long_segments(values: Floats, rows: Rows) -> bool:
    return values.size >= _ENTRIES_WORTH_A_CALL * len(rows.lines)


def _multiply_in_tiles(table: Floats, matrices: list[Floats], rows: Rows, image: Floats) -> None:
    """Cut each segment into tiles of one height, so that one call multiplies them all."""
    count, lengths = len(rows.segments), np.diff(rows.starts)
    height = min(int(lengths.max()), 3 * count // (2 * len(lengths)) + 1)
    tiles = (lengths + height - 1) // height
    ends = np.cumsum(tiles)
    places = np.arange(count) + ((ends - tiles) * height - rows.starts[:-1])[rows.segments]
    places = places + places // height * height
    places = np.concatenate([places, places + height])
    sources = np.zeros(ends[-1] * 2 * height, dtype=np.intp)
    sources[places] = np.arange(2 * count)
    for values, own, out in zip(table, matrices, image, strict=True):
        padded = values.reshape(2 * count, -1).take(sources, axis=0)
        repeated = own if ends[-1] == len(own) else own.repeat(tiles, axis=0)
        product = np.matmul(padded.reshape(ends[-1], 2 * height, -1), repeated)
        flat = out.reshape(2 * count, -1)
        product.reshape(len(sources), -1).take(places, axis=0, out=flat, mode="clip")
