"""Exact matrices, dense or sparse."""

from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ivtheory._support import IVTheoryError
from ivtheory.algebra import Floats
from ivtheory.linalg._rational_array import Objects, RationalArray

Indices = NDArray[np.intp]


class Matrix:
    """An immutable rational matrix of shape (out, in). Build it with `of` or a `from_*` method.

    A dense matrix has 2-D `entries`. A sparse one has 1-D `entries`, all nonzero, in row-major
    order, and their `positions`: an array of rows and an array of columns.
    """

    def __init__(
        self,
        shape: tuple[int, int],
        entries: RationalArray,
        positions: tuple[Indices, Indices] | None = None,
    ) -> None:
        self.shape = shape
        self.entries = entries
        self.positions = positions

    @classmethod
    def of(cls, values: Any, name: str = "weight") -> "Matrix":
        """The matrix of nested lists, an array or a SciPy sparse matrix."""
        if isinstance(values, Matrix):
            return values
        if hasattr(values, "tocoo") and values.ndim == 2:
            sparse = values.tocoo()
            entries = RationalArray.of(sparse.data, name)
            return cls.from_triplets(sparse.shape, sparse.row, sparse.col, entries)
        entries = RationalArray.of(values, name)
        if len(entries.shape) != 2 or 0 in entries.shape:
            raise IVTheoryError(
                f"{name} has shape {entries.shape}, but must be a matrix (out, in) with entries"
            )
        return cls((entries.shape[0], entries.shape[1]), entries)

    @classmethod
    def from_triplets(
        cls, shape: tuple[int, int], rows: ArrayLike, columns: ArrayLike, values: object
    ) -> "Matrix":
        """A sparse matrix. Values at one position are added, exactly."""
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
        return cls((height, width), entries[kept], (row[kept], column[kept]))

    @classmethod
    def from_selection(cls, columns: ArrayLike, width: int) -> "Matrix":
        """The sparse map that takes x, of length `width`, to x[columns]."""
        count = np.size(columns)
        return cls.from_triplets((count, width), np.arange(count), columns, np.ones(count))

    @property
    def is_sparse(self) -> bool:
        return self.positions is not None

    @cached_property
    def floats(self) -> Any:
        """The nearest float64 matrix: a NumPy array, or a SciPy `csr_array` if sparse."""
        if self.positions is None:
            return self.entries.floats
        from scipy.sparse import csr_array

        return csr_array((self.entries.floats, self.positions), shape=self.shape)

    def triplets(self) -> tuple[Indices, Indices, RationalArray]:
        """The rows, columns and values of the nonzero entries, in row-major order."""
        if self.positions is not None:
            return *self.positions, self.entries
        rows, columns = np.nonzero(self.entries.nonzero())
        return rows, columns, self.entries[rows, columns]

    @cached_property
    def by_column(self) -> tuple[Indices, Indices, Objects]:
        """The nonzero entries of `entries.integers`, compressed by column: starts, rows, values."""
        rows, columns, _ = self.triplets()
        scaled = self.entries.integers[0]
        values = scaled if self.is_sparse else scaled[rows, columns]
        order = np.argsort(columns, kind="stable")
        starts = np.searchsorted(columns[order], np.arange(self.shape[1] + 1))
        return starts, rows[order], values[order]

    def fractions(self) -> Objects:
        """A dense object array of Fraction."""
        if self.positions is None:
            return self.entries.fractions()
        dense = np.full(self.shape, Fraction(0), dtype=object)
        dense[self.positions] = self.entries.fractions()
        return dense

    def apply(self, inputs: Floats) -> Floats:
        """The float64 image of each row of `inputs`: (n, in) -> (n, out)."""
        product: Floats = (self.floats @ inputs.T).T if self.is_sparse else inputs @ self.floats.T
        return product

    def apply_exactly(self, vector: object) -> Objects:
        """The exact product with one vector, as an object array of Fraction."""
        operand, operand_denominator = RationalArray.of(vector).integers
        scaled, denominator = self.entries.integers
        if self.positions is None:
            sums = scaled.dot(operand)
        else:
            rows, columns = self.positions
            sums = np.zeros(self.shape[0], dtype=object)
            np.add.at(sums, rows, scaled * operand[columns])
        denominator *= operand_denominator
        return np.array([Fraction(total, denominator) for total in sums], dtype=object)

    def transpose(self) -> "Matrix":
        shape = self.shape[::-1]
        if self.positions is None:
            return Matrix(shape, self.entries._map(np.transpose))
        return Matrix.from_triplets(shape, *self.positions[::-1], self.entries)

    def __abs__(self) -> "Matrix":
        return Matrix(self.shape, abs(self.entries), self.positions)

    def __neg__(self) -> "Matrix":
        return Matrix(self.shape, -self.entries, self.positions)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Matrix):
            return NotImplemented
        (*places, values), (*other_places, other_values) = self.triplets(), other.triplets()
        return (
            self.shape == other.shape
            and np.array_equal(places, other_places)
            and values == other_values
        )

    def __hash__(self) -> int:
        return hash((self.shape, self.triplets()[2]))

    def __repr__(self) -> str:
        kind = "sparse" if self.is_sparse else "dense"
        return f"<{kind} {self.shape[0]} x {self.shape[1]} Matrix>"
