"""Linear maps in floats: one matrix for all lines, or a matrix for each."""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.networks import Matrix, RationalArray
from ivtheory.restriction._floats._residues import number_systems
from ivtheory.restriction._floats._stretch import TINY, Rows, Units

# From these sizes on, a product for each line, over only the units that it turns on, is quicker.
_WIDE, _LONG = 96, 16


class LinearMap:
    """Holds matrices of shape (in, out)."""

    def __init__(self, entries: RationalArray, *, careful: bool) -> None:
        self._entries = entries
        self.systems = [self._arrange(x) for x in number_systems(entries, careful=careful)]
        self.fan_in: int = self.systems[0].shape[-2]

    def _arrange(self, entries: Floats) -> Any:
        return entries.swapaxes(-1, -2)

    def _sizes(self) -> Floats:
        sizes = np.abs(self._entries.floats)
        return np.maximum(sizes, TINY, out=sizes, where=self._entries.nonzero())

    @cached_property
    def absolute(self) -> Any:
        return self._arrange(self._sizes())

    @cached_property
    def squares(self) -> Any:
        return self._arrange(self._sizes() ** 2)

    def per_segment(self, matrix: Any, vectors: Floats, rows: Rows) -> Floats:
        """(k, segments, in) -> (k, segments, out), through one of this map's matrices."""
        product: Floats = vectors.reshape(-1, vectors.shape[-1]) @ matrix
        return product.reshape(*vectors.shape[:-1], -1)

    def first_scales(self, sizes: Floats, rows: Rows) -> Floats:
        """The scales of the image of the input, which is exact but for its rounding to float."""
        return self.per_segment(self.absolute, sizes, rows)

    def image(self, units: Units, rows: Rows, *, measured: bool) -> tuple[Floats, Floats | None]:
        """The table's image and, if measured, the greatest size of each input on each segment."""
        table = units.made()
        peaks = (
            np.maximum.reduceat(np.abs(table[0]), rows.starts[:-1], axis=1) if measured else None
        )
        return self._multiply(table, rows), peaks

    def _multiply(self, table: Floats, rows: Rows) -> Floats:
        pairs = zip(self.systems, table, strict=True)
        images = [self.per_segment(matrix, values, rows) for matrix, values in pairs]
        return np.ascontiguousarray(images[0])[None] if len(images) == 1 else np.array(images)


class SparseMap(LinearMap):
    def __init__(self, weight: Matrix, *, careful: bool) -> None:
        self._weight = weight
        super().__init__(weight.entries, careful=careful)
        self.fan_in = int(np.diff(weight.floats.indptr).max())

    def _arrange(self, entries: Floats) -> Any:
        pattern = self._weight.floats
        return type(pattern)((entries, pattern.indices, pattern.indptr), shape=pattern.shape).T


class DenseMap(LinearMap):
    def _arrange(self, entries: Floats) -> Any:
        return np.ascontiguousarray(entries.T)

    @cached_property
    def _lengths(self) -> Floats:
        return np.asarray(np.sqrt(self.squares.sum(axis=0)))

    def first_scales(self, sizes: Floats, rows: Rows) -> Floats:
        # Cauchy-Schwarz saves a product as large as the map's own.
        return np.asarray(np.sqrt(np.vecdot(sizes, sizes))[..., None] * self._lengths)

    def image(self, units: Units, rows: Rows, *, measured: bool) -> tuple[Floats, Floats | None]:
        table, scales, sources, gates = units
        is_large = self.fan_in >= _WIDE and len(rows.segments) >= _LONG * len(rows.lines)
        if sources is None or gates is None or not is_large:
            return super().image(units, rows, measured=measured)
        image = np.empty((len(table), 2, len(sources), self.systems[0].shape[1]))
        peaks = np.zeros(scales.shape)
        for segment, (start, end) in enumerate(pairwise(rows.starts.tolist())):
            live = np.flatnonzero(scales[:, segment].any(axis=0))
            first, last = sources[start], sources[end - 1]
            block = table[:, :, first : last + 1].take(live, axis=3)
            block = block.take(sources[start:end] - first, axis=2)
            block *= gates[start:end].take(live, axis=1)
            for values, matrix, out in zip(block, self.systems, image, strict=True):
                np.matmul(values, matrix.take(live, axis=0), out=out[:, start:end])
            if measured:
                peaks[:, segment, live] = np.abs(block[0], out=block[0]).max(axis=1)
        return image, peaks if measured else None


class StackedMap(LinearMap):
    """Holds matrices of shape (lines, in, out)."""

    def per_segment(self, matrix: Any, vectors: Floats, rows: Rows) -> Floats:
        own = matrix[rows.lines[0] : rows.lines[-1] + 1]
        return np.asarray(np.matmul(vectors.swapaxes(0, 1), own).swapaxes(0, 1))

    def _multiply(self, table: Floats, rows: Rows) -> Floats:
        count = len(rows.segments)
        if count == len(rows.lines):
            return super()._multiply(table, rows)
        # Each segment is cut into tiles of one height, so that one call multiplies them all.
        lengths = np.diff(rows.starts)
        height = min(int(lengths.max()), 2 * count // len(lengths) + 1)
        tiles = (lengths + height - 1) // height
        ends = np.cumsum(tiles)
        places = np.arange(count) + ((ends - tiles) * height - rows.starts[:-1])[rows.segments]
        tile = places // height
        places = np.add.outer([0, height], places + tile * height).ravel()
        sources = np.zeros(ends[-1] * 2 * height, dtype=np.intp)
        sources[places] = np.arange(2 * count)
        lines = np.repeat(rows.lines, tiles)
        image = np.empty((len(table), 2 * count, self.systems[0].shape[2]))
        for values, matrix, out in zip(table, self.systems, image, strict=True):
            padded = values.reshape(2 * count, -1).take(sources, axis=0)
            own = matrix[lines[0] : lines[-1] + 1] if len(lines) == len(tiles) else matrix[lines]
            product = np.matmul(padded.reshape(len(lines), 2 * height, -1), own)
            product.reshape(len(sources), -1).take(places, axis=0, out=out, mode="clip")
        return image.reshape(len(table), 2, count, -1)
