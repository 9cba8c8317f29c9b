"""Exact sums and products of matrices, which keep dense ones dense and sparse ones sparse."""

from collections.abc import Sequence

import numpy as np
from flint import fmpz_mat

from ivtheory.formats._lowering._exact import (
    multiply,
    quotients,
    rearranged,
    require_small_integers,
    run_sums,
    scattered,
    zeros,
)
from ivtheory.linalg import Indices, Matrix, RationalArray

_SMALL_PRODUCT = 2**20
_SMALL_DENSE_WORK = 2**29


def selection(rows: Indices, columns: Indices, shape: tuple[int, int]) -> Matrix:
    """Ones at these places. The rows must increase."""
    return Matrix(shape, RationalArray(np.ones(len(rows))), (rows, columns))


def identity(size: int) -> Matrix:
    return selection(np.arange(size), np.arange(size), (size, size))


def diagonal(factors: RationalArray) -> Matrix:
    kept = np.flatnonzero(factors.nonzero())
    return Matrix((len(factors), len(factors)), factors[kept], (kept, kept))


def stored(matrix: Matrix) -> int:
    return matrix.entries.floats.size


def is_light(matrix: Matrix) -> bool:
    """Whether it only picks and scales: no row has two entries."""
    return matrix.positions is not None and bool(np.diff(matrix.positions[0]).all())


def is_identity(matrix: Matrix) -> bool:
    return (
        matrix.positions is not None
        and matrix.shape[0] == matrix.shape[1] == stored(matrix)
        and np.array_equal(*matrix.positions)
        and matrix.entries.is_float
        and bool((matrix.entries.floats == 1).all())
    )


def densified(matrix: Matrix) -> Matrix:
    if matrix.positions is None:
        return matrix
    return Matrix(matrix.shape, scattered(matrix.entries, matrix.positions, matrix.shape))


def repeated(matrix: Matrix, count: int) -> Matrix:
    """The block-diagonal matrix of `count` copies."""
    if count == 1:
        return matrix
    rows, columns, values = matrix.triplets()
    (height, width), block = matrix.shape, np.arange(count)[:, None]
    positions = (block * height + rows).ravel(), (block * width + columns).ravel()
    entries = rearranged(lambda array: np.tile(array, count), values)
    return Matrix((count * height, count * width), entries, positions)


def total(matrices: Sequence[Matrix]) -> Matrix:
    if len(matrices) == 1:
        return matrices[0]
    rows, columns, values = zip(*(matrix.triplets() for matrix in matrices), strict=True)
    entries = rearranged(lambda *arrays: np.concatenate(arrays), *values)
    result = _summed(matrices[0].shape, np.concatenate(rows), np.concatenate(columns), entries)
    return result if all(matrix.is_sparse for matrix in matrices) else densified(result)


def is_cheap_product(left: Matrix, right: Matrix) -> bool:
    """Whether the product is small, or no larger than its factors."""
    if is_light(right):
        return True
    if not left.is_sparse and not right.is_sparse:
        size = left.shape[0] * right.shape[1]
        return size <= _SMALL_PRODUCT and size * left.shape[1] <= _SMALL_DENSE_WORK
    terms = int(_counts(left, axis=1) @ _counts(right, axis=0))
    return terms <= max(_SMALL_PRODUCT, stored(left) + stored(right))


def product(left: Matrix, right: Matrix) -> Matrix:
    if is_identity(left):
        return right
    if is_identity(right):
        return left
    shape = left.shape[0], right.shape[1]
    if not left.is_sparse and not right.is_sparse:
        return _dense_product(left, right)
    dense_size = max(0 if factor.is_sparse else stored(factor) for factor in (left, right))
    stays_dense = dense_size > 0 and shape[0] * shape[1] <= max(4 * dense_size, _SMALL_PRODUCT)
    if stays_dense and is_light(left):
        rows, columns, values = left.triplets()
        entries = multiply(values.reshape(-1, 1), right.entries[columns])
        return Matrix(shape, scattered(entries, rows, shape))
    if stays_dense and is_light(right) and _counts(right, axis=1).max() <= 1:
        rows, columns, values = right.triplets()
        entries = multiply(left.entries[:, rows], values)
        return Matrix(shape, scattered(entries, (slice(None), columns), shape))
    result = _sparse_product(left, right)
    return densified(result) if stays_dense else result


def image(matrix: Matrix, vector: RationalArray) -> RationalArray:
    if not vector.nonzero().any():
        return zeros(matrix.shape[0])
    if is_light(matrix):
        rows, columns, values = matrix.triplets()
        return scattered(multiply(values, vector[columns]), rows, matrix.shape[:1])
    for factor in matrix.entries, vector:
        require_small_integers(factor, uses=stored(matrix))
    # The copy keeps the matrix from holding on to its entries as Python integers.
    copy = Matrix(matrix.shape, matrix.entries[...], matrix.positions)
    return RationalArray.of(copy.apply_exactly(vector))


def _counts(matrix: Matrix, *, axis: int) -> Indices:
    """The stored entries in each row (axis 0) or column (axis 1)."""
    if matrix.positions is None:
        return np.full(matrix.shape[axis], matrix.shape[1 - axis])
    return np.bincount(matrix.positions[axis], minlength=matrix.shape[axis])


def _dense_product(left: Matrix, right: Matrix) -> Matrix:
    for factor in left, right:
        require_small_integers(factor.entries, uses=stored(left) * right.shape[1])
    (a, a_denominator), (b, b_denominator) = left.entries.integers, right.entries.integers
    numerators = [int(top) for top in (fmpz_mat(a.tolist()) * fmpz_mat(b.tolist())).entries()]
    shape = left.shape[0], right.shape[1]
    return Matrix(shape, quotients(numerators, a_denominator * b_denominator).reshape(*shape))


def _sparse_product(left: Matrix, right: Matrix) -> Matrix:
    rows, inner, left_values = left.triplets()
    right_rows, columns, right_values = right.triplets()
    starts = np.searchsorted(right_rows, np.arange(right.shape[0] + 1))
    counts = np.diff(starts)[inner]
    firsts = np.repeat(np.arange(len(rows)), counts)
    seconds = np.arange(len(firsts)) + (starts[inner] - (np.cumsum(counts) - counts))[firsts]
    values = multiply(left_values[firsts], right_values[seconds])
    return _summed((left.shape[0], right.shape[1]), rows[firsts], columns[seconds], values)


def _summed(
    shape: tuple[int, int], rows: Indices, columns: Indices, values: RationalArray
) -> Matrix:
    """The sparse matrix of nonzero values, added where they share a place."""
    keys = rows * shape[1] + columns
    if (np.diff(keys) > 0).all():
        return Matrix(shape, values, (rows, columns))
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    sums = run_sums(values[order], starts)
    kept = sums.nonzero()
    places = order[starts[kept]]
    return Matrix(shape, sums[kept], (rows[places], columns[places]))
