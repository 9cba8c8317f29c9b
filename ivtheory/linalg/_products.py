"""Exact sums and products of maps, which keep their kind where they can."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ivtheory.linalg._arithmetic import (
    multiply,
    quotients,
    rearranged,
    require_small_integers,
    run_sums,
    scattered,
    zeros,
)
from ivtheory.linalg._convolution import Convolution
from ivtheory.linalg._limits import require_at_most
from ivtheory.linalg._map import LinearMap
from ivtheory.linalg._matrix import Dense, Sparse, runs, sparse
from ivtheory.linalg._rational_array import Indices, RationalArray
from ivtheory.linalg._scaled import Scaled, integer_product

_SMALL_PRODUCT = 2**20
_SMALL_DENSE_WORK = 2**29
_MOST_UNROLLED, _MOST_PADDED = 2**23, 2**19
_MOST_EXACT_PRODUCTS = 2**28


def selection(rows: Indices, columns: Indices, shape: tuple[int, int]) -> Sparse:
    """Ones at these places. The rows must increase."""
    return sparse(shape, rows, columns, RationalArray(np.ones(len(rows))))


def identity(size: int) -> Sparse:
    return selection(np.arange(size), np.arange(size), (size, size))


def diagonal(factors: RationalArray) -> Sparse:
    kept = np.flatnonzero(factors.nonzero())
    return sparse((len(factors), len(factors)), kept, kept, factors[kept])


def only_picks(matrix: LinearMap) -> bool:
    """Whether it only picks and scales its inputs, so that a product with it costs nothing."""
    return isinstance(matrix, Sparse) and matrix.fan_in <= 1


def is_identity(matrix: LinearMap) -> bool:
    factors = _diagonal_of(matrix)
    return factors is not None and factors.is_float and bool((factors.floats == 1).all())


def repeated(matrix: LinearMap, count: int) -> LinearMap:
    """The block-diagonal map of `count` copies."""
    if count == 1:
        return matrix
    if isinstance(matrix, Convolution):
        kernel = rearranged(lambda array: np.concatenate([array] * count), matrix.coefficients)
        groups = matrix.groups * count
        return Convolution(kernel, matrix.axes, groups, transposed=matrix.is_transposed)
    rows, columns, values = matrix.triplets()
    (height, width), block = matrix.shape, np.arange(count)[:, None]
    positions = (block * height + rows).ravel(), (block * width + columns).ravel()
    entries = rearranged(lambda array: np.tile(array, count), values)
    return sparse((count * height, count * width), *positions, entries)


def summed(matrices: Sequence[LinearMap]) -> LinearMap:
    if len(matrices) == 1:
        return matrices[0]
    rows, columns, values = zip(*(matrix.triplets() for matrix in matrices), strict=True)
    entries = rearranged(lambda *arrays: np.concatenate(arrays), *values)
    result = _summed(matrices[0].shape, np.concatenate(rows), np.concatenate(columns), entries)
    return result if all(matrix.is_sparse for matrix in matrices) else Dense(result.to_array())


def is_cheap_product(left: LinearMap, right: LinearMap) -> bool:
    """Whether the product is small, or no larger than its factors."""
    for kernel, other, side in (right, left, 0), (left, right, 1):
        if is_costly_to_write_out(kernel):
            return _channel_factors(kernel, other, side) is not None
    if isinstance(left, Convolution) and left.products > _MOST_PADDED and only_picks(right):
        # Apart from its padding it keeps its kernel, from which its norm is found.
        return right.fan_out <= 1
    if only_picks(right) or is_identity(left):
        return True
    if not left.is_sparse and not right.is_sparse:
        size = left.shape[0] * right.shape[1]
        return size <= _SMALL_PRODUCT and size * left.shape[1] <= _SMALL_DENSE_WORK
    terms = int(_counts(left, axis=1) @ _counts(right, axis=0))
    return terms <= max(_SMALL_PRODUCT, left.products + right.products)


def composed(left: LinearMap, right: LinearMap) -> LinearMap:
    if is_identity(left):
        return right
    if is_identity(right):
        return left
    for kernel, other, side in (right, left, 0), (left, right, 1):
        if (factors := _channel_factors(kernel, other, side)) is not None:
            assert isinstance(kernel, Convolution)
            return kernel.scaled(factors, side=side)
    shape = left.shape[0], right.shape[1]
    if not left.is_sparse and not right.is_sparse:
        return _dense_product(left, right)
    dense_size = max(0 if factor.is_sparse else factor.products for factor in (left, right))
    stays_dense = dense_size > 0 and shape[0] * shape[1] <= max(4 * dense_size, _SMALL_PRODUCT)
    if stays_dense and only_picks(left):
        rows, columns, values = left.triplets()
        entries = multiply(values.reshape(-1, 1), right.to_array()[columns])
        return Dense(scattered(entries, rows, shape))
    if stays_dense and only_picks(right) and right.fan_out <= 1:
        rows, columns, values = right.triplets()
        entries = multiply(left.to_array()[:, rows], values)
        return Dense(scattered(entries, (slice(None), columns), shape))
    result = _sparse_product(left, right)
    return Dense(result.to_array()) if stays_dense else result


def with_columns(matrix: LinearMap, is_kept: NDArray[np.bool_]) -> LinearMap:
    """With zeros in the other columns; or as it is, if that would write out a large kernel."""
    if is_kept.all():
        return matrix
    if is_cheap_product(matrix, mask := diagonal(RationalArray.of(is_kept))):
        return composed(matrix, mask)
    kept, flipped = np.flatnonzero(is_kept), matrix.transpose()
    if len(kept) * matrix.fan_out > _SMALL_PRODUCT:
        return matrix
    owners, rows, values = flipped.entries_in(kept)
    return sparse(flipped.shape, kept[owners], rows, values).transpose()


def with_rows(matrix: LinearMap, is_kept: NDArray[np.bool_]) -> LinearMap:
    """With zeros in the other rows, if that is cheap."""
    if is_kept.all():
        return matrix
    mask = diagonal(RationalArray.of(is_kept))
    return composed(mask, matrix) if is_cheap_product(mask, matrix) else matrix


def image(matrix: LinearMap, vector: RationalArray) -> RationalArray:
    if not vector.nonzero().any():
        return zeros(matrix.shape[0])
    if only_picks(matrix):
        rows, columns, values = matrix.triplets()
        return scattered(multiply(values, vector[columns]), rows, matrix.shape[:1])
    require_at_most(matrix.products, _MOST_EXACT_PRODUCTS, "exact products")
    for factor in matrix.coefficients, vector:
        require_small_integers(factor, uses=matrix.products)
    # The copy keeps the map from holding on to its entries as Python integers.
    numerators, denominator = matrix._with(matrix.coefficients[...]).apply_exactly(
        Scaled(*vector.integers)
    )
    return quotients(numerators.tolist(), denominator)


def is_costly_to_write_out(matrix: LinearMap) -> bool:
    """Whether it should stay apart from any sum or product that would unroll it."""
    return isinstance(matrix, Convolution) and matrix.products > _MOST_UNROLLED


def _diagonal_of(matrix: LinearMap) -> RationalArray | None:
    if not isinstance(matrix, Sparse) or matrix.shape[0] != matrix.shape[1]:
        return None
    rows, columns, values = matrix.triplets()
    return scattered(values, rows, matrix.shape[:1]) if np.array_equal(rows, columns) else None


def _channel_factors(kernel: LinearMap, other: LinearMap, side: int) -> RationalArray | None:
    """If `other` only scales each channel on this side of a convolution, those factors."""
    if not isinstance(kernel, Convolution) or (factors := _diagonal_of(other)) is None:
        return None
    by_channel = factors.reshape(kernel.channels[side], -1)
    is_uniform = by_channel == by_channel[:, np.zeros(by_channel.shape[1], np.intp)]
    return by_channel[:, 0] if is_uniform else None


def _counts(matrix: LinearMap, *, axis: int) -> Indices:
    """The stored entries in each row (axis 0) or column (axis 1)."""
    if not matrix.is_sparse:
        return np.full(matrix.shape[axis], matrix.shape[1 - axis])
    return np.bincount(matrix.triplets()[:2][axis], minlength=matrix.shape[axis])


def _dense_product(left: LinearMap, right: LinearMap) -> Dense:
    for factor in left, right:
        require_small_integers(factor.coefficients, uses=left.products * right.shape[1])
    numerators = integer_product(left.to_array().integers[0], right.to_array().integers[0])
    entries = quotients(numerators.ravel().tolist(), left.denominator * right.denominator)
    return Dense(entries.reshape(*numerators.shape))


def _sparse_product(left: LinearMap, right: LinearMap) -> Sparse:
    rows, inner, left_values = left.triplets()
    right_rows, columns, right_values = right.triplets()
    firsts, seconds = runs(np.searchsorted(right_rows, np.arange(right.shape[0] + 1)), inner)
    values = multiply(left_values[firsts], right_values[seconds])
    return _summed((left.shape[0], right.shape[1]), rows[firsts], columns[seconds], values)


def _summed(
    shape: tuple[int, int], rows: Indices, columns: Indices, values: RationalArray
) -> Sparse:
    """The sparse matrix of nonzero values, added where they share a place."""
    keys = rows.astype(np.int64) * shape[1] + columns
    if (np.diff(keys) > 0).all():
        return sparse(shape, rows, columns, values)
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    sums = run_sums(values[order], starts)
    kept = sums.nonzero()
    places = order[starts[kept]]
    return sparse(shape, rows[places], columns[places], sums[kept])
