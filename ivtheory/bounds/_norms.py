"""Induced norms of exact matrices: exact for p = 1 and inf, and enclosed for p = 2."""

from fractions import Fraction

import numpy as np
from flint import fmpz_mat, fmpz_poly

from ivtheory.bounds._integers import absolute_sums, dense_rows, line_sums
from ivtheory.linalg import (
    Bound,
    Matrix,
    Objects,
    exactly,
    normalized,
    normalized_integers,
    product,
)

_EXACT_SIDE = 12
_EXACT_ENTRIES = 20_000
_ENCLOSURE_BITS = 48


def absolute_norm(matrix: Matrix, axis: int) -> Fraction:
    """The 1-norm (axis 0) or the inf-norm (axis 1)."""
    sums, denominator = absolute_sums(matrix, axis)
    return Fraction(max(sums), denominator)


def squared_spectral_norm(matrix: Matrix) -> Bound:
    """Exact if rows or columns share no place, or if it is rational and the matrix is small."""
    for axis in (0, 1):
        if _has_lone_entries(matrix, 1 - axis):
            integers, denominator = matrix.entries.integers
            squares = line_sums(matrix, integers * integers, axis)
            return exactly(Fraction(max(squares), denominator**2))
    height, width = matrix.shape
    if min(height, width) <= _EXACT_SIDE and height * width <= _EXACT_ENTRIES:
        integers, denominator = dense_rows(matrix, range(height))
        wide = integers if height <= width else integers.T
        lower, upper = _top_eigenvalue(wide.dot(wide.T))
        return Bound(upper / denominator**2, lower / denominator**2)

    from scipy.sparse import csr_array

    from ivtheory.linalg import float_norm

    floats, scale = normalized(matrix.entries)
    if matrix.positions is None:
        norm = float_norm(floats)
    else:
        norm = float_norm(csr_array((floats, matrix.positions), shape=matrix.shape))
    norm = product(norm, exactly(scale))
    return product(norm, norm)


def _has_lone_entries(matrix: Matrix, axis: int) -> bool:
    """Whether no line along the axis has two nonzero entries, so the Gram matrix is diagonal."""
    if matrix.positions is None:
        return bool(matrix.entries.nonzero().sum(axis=axis).max() <= 1)
    return bool(np.bincount(matrix.positions[1 - axis]).max(initial=0) <= 1)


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
