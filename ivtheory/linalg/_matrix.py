"""Maps that hold each entry: dense, sparse, and selections."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ivtheory._support import IVTheoryError
from ivtheory.algebra import Floats
from ivtheory.linalg._map import LinearMap
from ivtheory.linalg._rational_array import Indices, Objects, RationalArray
from ivtheory.linalg._scaled import Scaled

# BLAS multiplies about this many entries in the time that a sparse product takes for one.
_SPARSE_COST = 24
_LEAST_SPARSE_ENTRIES = 2**14
_MOST_ENTRIES_WRITTEN_OUT = 2**10


class Matrix(LinearMap):
    """A map that holds each of its entries. These methods choose how to store them."""

    @staticmethod
    def of(values: Any, name: str = "weight") -> LinearMap:
        """The map of nested lists, an array or a SciPy sparse matrix."""
        if isinstance(values, LinearMap):
            return values
        if hasattr(values, "tocoo") and values.ndim == 2:
            stored = values.tocoo()
            entries = RationalArray.of(stored.data, name)
            return Matrix.from_triplets(stored.shape, stored.row, stored.col, entries)
        entries = RationalArray.of(values, name)
        if len(entries.shape) != 2 or 0 in entries.shape:
            raise IVTheoryError(
                f"{name} has shape {entries.shape}, but must be a matrix (out, in) with entries"
            )
        dense = Dense(entries)
        return sparse(dense.shape, *dense.triplets()) if is_mostly_zeros(dense) else dense

    @staticmethod
    def from_triplets(
        shape: tuple[int, int], rows: ArrayLike, columns: ArrayLike, values: object
    ) -> "Sparse":
        """Values at one position are added, exactly."""
        height, width = int(shape[0]), int(shape[1])
        row, column = np.asarray(rows, dtype=np.intp), np.asarray(columns, dtype=np.intp)
        entries = RationalArray.of(values, "the sparse values")
        if not (row.ndim == 1 and row.shape == column.shape == entries.shape):
            raise IVTheoryError("a sparse matrix needs as many rows and columns as values")
        if ((row < 0) | (row >= height) | (column < 0) | (column >= width)).any():
            raise IVTheoryError(f"a sparse entry lies outside the shape {(height, width)}")
        order = np.lexsort((column, row))
        row, column, entries = row[order], column[order], entries[order]
        starts = np.flatnonzero(np.diff(row, prepend=-1) | np.diff(column, prepend=-1))
        if len(starts) < len(row):
            row, column = row[starts], column[starts]
            entries = RationalArray.of(np.add.reduceat(entries.fractions(), starts))
        kept = entries.nonzero()
        return sparse((height, width), row[kept], column[kept], entries[kept])

    @staticmethod
    def from_selection(columns: ArrayLike, width: int, factors: object = None) -> "Sparse":
        """The map that takes x, of length `width`, to x[columns], or to factors * x[columns]."""
        count = np.size(columns)
        values = np.ones(count) if factors is None else factors
        return Matrix.from_triplets((count, width), np.arange(count), columns, values)


class Dense(Matrix):
    is_sparse = False

    def __init__(self, entries: RationalArray) -> None:
        self.shape = entries.shape[0], entries.shape[1]
        self.coefficients = entries

    @property
    def products(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def fan_in(self) -> int:
        return self.shape[1]

    @property
    def fan_out(self) -> int:
        return self.shape[0]

    @property
    def floats(self) -> Any:
        return self.coefficients.floats

    def apply(self, inputs: Floats) -> Floats:
        return inputs @ self.coefficients.floats.T

    def _apply_integers(self, inputs: Objects) -> Objects:
        return np.asarray(inputs.dot(self.coefficients.integers[0].T))

    def absolute_sums(self, axis: int) -> Scaled:
        if self.products > _MOST_ENTRIES_WRITTEN_OUT:
            return super().absolute_sums(axis)
        integers, denominator = self.coefficients.integers
        return Scaled(abs(integers).sum(axis), denominator)

    def _row_entries(self, rows: Indices) -> tuple[Indices, Indices, Indices]:
        owners, columns = np.nonzero(self.coefficients.nonzero()[rows])
        return owners, columns, rows[owners] * self.shape[1] + columns

    def rows(self, rows: ArrayLike) -> Scaled:
        chosen = np.asarray(rows, dtype=np.intp)
        return Scaled(self.coefficients.integers[0][chosen], self.denominator)

    def columns(self, columns: Indices) -> Scaled:
        return Scaled(self.coefficients.integers[0].T[columns], self.denominator)

    def column_entries(self, columns: Indices) -> tuple[Indices, Indices, Objects]:
        numerators = self.columns(columns).integers
        owners, rows = np.nonzero(numerators)
        return owners, rows, numerators[owners, rows]

    def to_array(self) -> RationalArray:
        return self.coefficients

    def fractions(self) -> Objects:
        return self.coefficients.fractions().copy()

    def _with(self, coefficients: RationalArray) -> Self:
        return type(self)(coefficients)

    @cached_property
    def _transposed(self) -> LinearMap:
        return Dense(self.coefficients._map(np.transpose))


class Sparse(Matrix):
    """Entries in row-major order, at distinct places. Build it with `sparse`."""

    def __init__(
        self, shape: tuple[int, int], rows: Indices, columns: Indices, values: RationalArray
    ) -> None:
        self.shape, self.coefficients = shape, values
        self._rows, self._columns = rows, columns

    @cached_property
    def _starts(self) -> Indices:
        return np.searchsorted(self._rows, np.arange(self.shape[0] + 1))

    @property
    def products(self) -> int:
        return len(self._rows)

    @cached_property
    def fan_in(self) -> int:
        return int(np.diff(self._starts).max())

    @cached_property
    def floats(self) -> Any:
        from scipy.sparse import csr_array

        return csr_array((self.coefficients.floats, self._columns, self._starts), shape=self.shape)

    def apply(self, inputs: Floats) -> Floats:
        return np.asarray((self.floats @ inputs.T).T)

    def _row_entries(self, rows: Indices) -> tuple[Indices, Indices, Indices]:
        owners, places = runs(self._starts, rows)
        return owners, self._columns[places], places

    def triplets(self) -> tuple[Indices, Indices, RationalArray]:
        return self._rows, self._columns, self.coefficients

    def _with(self, coefficients: RationalArray) -> Self:
        return type(self)(self.shape, self._rows, self._columns, coefficients)

    @cached_property
    def _transposed(self) -> LinearMap:
        order = np.argsort(self._columns, kind="stable")
        rows, columns = self._columns[order], self._rows[order]
        return sparse(self.shape[::-1], rows, columns, self.coefficients[order])


class Selection(Sparse):
    """One entry in each row: it picks inputs, and may scale them."""

    @cached_property
    def _only_picks(self) -> bool:
        return bool((self.coefficients.floats == 1).all())

    def apply(self, inputs: Floats) -> Floats:
        picked = inputs.take(self._columns, axis=1)
        if not self._only_picks:
            picked *= self.coefficients.floats
        return picked


def sparse(
    shape: tuple[int, int], rows: Indices, columns: Indices, values: RationalArray
) -> Sparse:
    """The map of nonzero values at distinct places, in row-major order. That is not checked."""
    is_selection = len(rows) == shape[0] and np.diff(rows).all()
    return (Selection if is_selection else Sparse)(shape, rows, columns, values)


def quickest(matrix: LinearMap) -> LinearMap:
    """The same map, written out in full if it is so small that this is quicker to apply."""
    is_small = matrix.shape[0] * matrix.shape[1] <= _MOST_ENTRIES_WRITTEN_OUT
    is_slow = matrix.is_sparse and not matrix.pixel_areas and (is_small or matrix.is_full)
    return Dense(matrix.to_array()) if is_slow else matrix


def is_mostly_zeros(matrix: LinearMap) -> bool:
    """Whether it is quicker to apply as a sparse matrix than as a dense one."""
    size = matrix.shape[0] * matrix.shape[1]
    return size >= _LEAST_SPARSE_ENTRIES and size >= _SPARSE_COST * matrix.nonzero_count


def runs(starts: Indices, chosen: Indices) -> tuple[Indices, Indices]:
    """The ranges starts[i]:starts[i + 1] for each chosen i, joined; first, whose each place is."""
    counts = starts[chosen + 1] - starts[chosen]
    owners = np.repeat(np.arange(len(chosen)), counts)
    return owners, np.arange(len(owners)) + (starts[chosen + 1] - counts.cumsum())[owners]
