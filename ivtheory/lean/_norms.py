"""Bounds on the square of k_2, from both sides, with certificates that Lean can check."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ivtheory.lean._syntax import BY_KERNEL, argument, listed, matrix
from ivtheory.linalg import Matrix, Objects, squared_spectral_norm


class Proved(NamedTuple):
    value: Fraction
    proof: str


def squared_atomic_bounds(weights: Sequence[Objects], digits: int) -> tuple[Proved, Proved]:
    """The lower bound and the upper. A layer's irrational norm is rounded to this many digits."""
    below, above = [], []
    for weight in weights:
        norm = squared_spectral_norm(Matrix.of(weight))
        low, high = norm.lower, norm.value
        if low < high:
            low, high = _rounded(low, digits, ROUND_FLOOR), _rounded(high, digits, ROUND_CEILING)
        below.append(_at_least(weight, low))
        above.append(_at_most(weight, high))
    return _product(below), _product(above)


def _rounded(value: Fraction, digits: int, rounding: str) -> Fraction:
    return Fraction(Context(digits, rounding).divide(*value.as_integer_ratio()))


def _product(layers: Sequence[Proved]) -> Proved:
    *earlier, last = layers
    if not earlier:
        return last
    before = _product(earlier)
    factors = f"{argument(last.value)}, {argument(before.value)}"
    proof = f"⟨{factors}, {last.proof},\n    {before.proof}, {BY_KERNEL}⟩"
    return Proved(last.value * before.value, proof)


def _at_most(weight: Objects, square: Fraction) -> Proved:
    pivots, rows, _ = _eliminated(weight, square)
    squares = f"(vec {listed(pivots)}) ({matrix(rows)})"
    return Proved(square, f"Matrix.atMost_of_squares {squares} {BY_KERNEL}")


def _at_least(weight: Objects, square: Fraction) -> Proved:
    pivots, _, vectors = _eliminated(weight, square)
    stretched = next(x for pivot, x in zip(pivots, vectors, strict=True) if pivot <= 0)
    return Proved(square, f"⟨{BY_KERNEL}, vec {listed(stretched)}, {BY_KERNEL}⟩")


def _eliminated(weight: Objects, square: Fraction) -> tuple[Objects, Objects, Objects]:
    """Gaussian elimination on the form q(x) = square |x|^2 - |weight x|^2.

    If q is never negative, it is the sum of pivot * (row . x)^2. Up to the first pivot that is not
    positive, q(vector) is the pivot.
    """
    size = weight.shape[1]
    vectors, rows = np.eye(size, dtype=object), np.zeros((size, size), dtype=object)
    form = square * vectors - weight.T @ weight
    pivots = np.zeros(size, dtype=object)
    for i in range(size):
        pivots[i] = form[i, i]
        if pivots[i] > 0:
            rows[i] = form[i] / pivots[i]
            form = form - pivots[i] * np.outer(rows[i], rows[i])
            vectors[i + 1 :] -= np.outer(rows[i, i + 1 :], vectors[i])
    return pivots, rows, vectors
