"""Rational matrices whose rows or columns are exactly orthonormal."""

import math
from fractions import Fraction

import numpy as np

from ivtheory.linalg._rational_array import Objects, RationalArray


def orthonormal_near(matrix: object, denominator: int = 16) -> Objects:
    """Fractions near the Gram-Schmidt orthonormalization of the columns, or of a wide one's rows.

    A matrix that is exactly orthonormal comes back unchanged. The result is a product of
    reflections, and where the normal of one would be irrational, its entries are rounded to
    fractions with at most this `denominator`.
    """
    given = RationalArray.of(matrix, "the matrix").fractions()
    if len(given) < given.shape[1]:
        return orthonormal_near(given.T, denominator).T
    basis = np.eye(len(given), dtype=object) * Fraction(1)
    for index, column in enumerate(given.T):
        rest = basis[:, index:]
        first, *others = coordinates = column.dot(rest)
        if not any(coordinates):
            continue
        sign = -1 if first < 0 else 1
        length, is_exact = _length(coordinates)
        normal = [x / (first + sign * length) for x in others]
        if not is_exact:
            normal = [x.limit_denominator(denominator) for x in normal]
        vector = np.array([Fraction(1), *normal])
        rest -= np.outer(rest.dot(vector), 2 * vector / vector.dot(vector))
        rest[:, 0] *= -sign
    return np.asarray(basis[:, : given.shape[1]])


def _length(vector: Objects) -> tuple[Fraction, bool]:
    """The 2-norm to 64 bits, and whether that is exact."""
    top, bottom = vector.dot(vector).as_integer_ratio()
    square = top * bottom << 128
    root = math.isqrt(square)
    return Fraction(root, bottom << 64), root * root == square
