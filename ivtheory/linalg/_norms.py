"""Induced norms of maps: exact for p = 1 and inf, and enclosed for p = 2."""

from fractions import Fraction

import numpy as np
from flint import fmpz_mat, fmpz_poly

from ivtheory.linalg._bound import Bound, exactly
from ivtheory.linalg._convolution import Convolution
from ivtheory.linalg._float_norm import MAX_GRAM_PRODUCTS, float_norm
from ivtheory.linalg._fourier import fourier_norm
from ivtheory.linalg._limits import MAX_WEIGHTS
from ivtheory.linalg._map import LinearMap
from ivtheory.linalg._matrix import Dense, is_mostly_zeros
from ivtheory.linalg._padding import squared_padded_norm
from ivtheory.linalg._products import only_picks
from ivtheory.linalg._rational_array import Objects
from ivtheory.linalg._rounding import UNDERFLOW_SLACK, normalized, normalized_integers, sum_above

_EXACT_SIDE = 12
_EXACT_ENTRIES = 20_000
_ENCLOSURE_BITS = 48
_DENSE_ENTRIES = 2**21
_TIGHT_SQUARE = Fraction(3, 2)
_EXACT_SUM_COST = 3000


def absolute_norm(matrix: LinearMap, axis: int) -> Fraction:
    """The 1-norm (axis 0) or the inf-norm (axis 1)."""
    sums, denominator = matrix.absolute_sums(axis)
    return Fraction(max(sums), denominator)


def padded_norm(matrix: LinearMap, padding: LinearMap, p: float) -> Bound | None:
    """If these are a convolution and a map that copies pixels, their product's norm as one.

    For p = 2 it is squared. For p = 1 and inf, weights that meet on one pixel do not cancel.
    """
    if not isinstance(matrix, Convolution) or not only_picks(padding) or padding.fan_out < 2:
        return None
    if p != 2:
        first, second = (matrix, padding.transpose()) if p == 1 else (padding, matrix)
        sums, denominator = abs(second).apply_exactly(first.absolute_sums(int(p != 1)))
        return exactly(Fraction(max(sums), denominator))
    whole = squared_padded_norm(matrix, padding)
    if whole is None or whole.value <= whole.lower * _TIGHT_SQUARE:
        return whole
    apart = squared_spectral_norm(matrix) * squared_spectral_norm(padding)
    return whole if whole.value <= apart.value else Bound(apart.value, whole.lower, apart.notices)


def norm_cost(matrix: LinearMap, p: float) -> float:
    """About how long its induced norm takes, in products of a dense matrix."""
    side = min(matrix.shape)
    return (
        _EXACT_SUM_COST * matrix.stored_count
        if p != 2
        else side**2 * (max(matrix.shape) + 4 * side)
    )


def rough_norm(matrix: LinearMap, p: float) -> Fraction:
    """A bound in a few passes over the entries. For p = 2 it is squared, and may be loose."""
    floats, scale = normalized(matrix.coefficients)
    sizes, squares = matrix.recoded(lambda _: np.abs(floats)), matrix.recoded(lambda _: floats**2)
    height, width = matrix.shape
    rows, columns = sizes.apply(np.ones((1, width))), sizes.apply_transposed(np.ones((1, height)))
    by_rows, by_columns, frobenius = (
        sum_above(float(found), height + width + 4) + UNDERFLOW_SLACK
        for found in (rows.max(), columns.max(), squares.apply(np.ones((1, width))).sum())
    )
    if p == 2:
        return min(by_rows * by_columns, frobenius) * scale**2
    return (by_columns if p == 1 else by_rows) * scale


def squared_spectral_norm(matrix: LinearMap) -> Bound:
    """Exact if rows or columns share no place, or if it is rational and the matrix is small."""
    height, width = matrix.shape
    if (lone := _lone_entries_norm(matrix)) is not None:
        return exactly(lone)
    if (
        isinstance(matrix, Convolution)
        and matrix.groups == 1
        and matrix.fan_in == matrix.channels[1]
    ):
        # With one tap, it is copies of one matrix, each on a pixel of its own.
        kernel = matrix.coefficients
        return squared_spectral_norm(Dense(kernel.reshape(*kernel.shape[:2])))
    if min(height, width) <= _EXACT_SIDE and height * width <= _EXACT_ENTRIES:
        integers, denominator = matrix.rows(np.arange(height))
        wide = integers if height <= width else integers.T
        lower, upper = _top_eigenvalue(wide.dot(wide.T))
        return Bound(upper / denominator**2, lower / denominator**2)
    floats, scale = normalized(matrix.coefficients)
    return (_norm_near_one(matrix.recoded(lambda _: floats)) * scale) ** 2


def _norm_near_one(matrix: LinearMap) -> Bound:
    if not isinstance(matrix, Convolution):
        # A dense matrix that is held as a sparse one keeps the tighter enclosure.
        is_dense = matrix.shape[0] * matrix.shape[1] <= _DENSE_ENTRIES and is_mostly_zeros(matrix)
        return float_norm(matrix.to_array().floats if is_dense else matrix.floats)
    gram_products = matrix.products**2 // max(matrix.shape)
    if matrix.products > MAX_WEIGHTS or gram_products > MAX_GRAM_PRODUCTS:
        return fourier_norm(matrix)
    norm = float_norm(matrix.floats)
    return Bound(min(norm.value, fourier_norm(matrix).value), norm.lower) if norm.notices else norm


def _lone_entries_norm(matrix: LinearMap) -> Fraction | None:
    """If no row, or no column, has two nonzero entries, a Gram matrix is diagonal."""
    if matrix.nonzero_count > max(matrix.shape):
        return None
    rows, columns, values = matrix.triplets()
    integers, denominator = values.integers
    for lone, shared in (rows, columns), (columns, rows):
        if np.bincount(lone).max(initial=0) <= 1:
            squares = np.zeros(max(matrix.shape), dtype=object)
            np.add.at(squares, shared, integers * integers)
            return Fraction(max(squares), denominator**2)
    return None


def _top_eigenvalue(gram: Objects) -> tuple[Fraction, Fraction]:
    """Enclose the largest eigenvalue of an integer Gram matrix, in exact arithmetic.

    All roots of the characteristic polynomial c are real, so none exceeds t exactly when
    c(x + t) has no negative coefficient. A rational root is an integer, as c is monic.
    """
    polynomial = fmpz_mat(gram.tolist()).charpoly()
    for root, _ in polynomial.roots():
        if _no_root_above(polynomial, int(root), 0):
            return (Fraction(int(root)),) * 2
    floats, scale = normalized_integers(gram, 1)
    centre = int(np.linalg.eigvalsh(floats)[-1] * 2**60) * int(scale)
    width = centre >> _ENCLOSURE_BITS
    while _no_root_above(polynomial, centre - width, 60) or not _no_root_above(
        polynomial, centre + width, 60
    ):
        width *= 16
    return Fraction(max(centre - width, 0), 2**60), Fraction(centre + width, 2**60)


def _no_root_above(polynomial: fmpz_poly, numerator: int, shift: int) -> bool:
    """Whether every root is at most numerator / 2^shift."""
    degree = polynomial.degree()
    stretched = fmpz_poly([c << shift * (degree - i) for i, c in enumerate(polynomial.coeffs())])
    return all(c >= 0 for c in stretched(fmpz_poly([numerator, 1])).coeffs())
