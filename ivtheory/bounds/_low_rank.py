"""The semidefinite relaxation of max y^T B t over signs, by a low-rank primal iteration.

The primal is the largest sum of B_ij <u_i, v_j> over vectors of length at most 1. For any positive
a and b it is at most sqrt(sum(a) sum(b)) times the 2-norm of B_ij / sqrt(a_i b_j), by
Cauchy-Schwarz. That is the dual, and at the primal optimum a_i = |sum_j B_ij v_j| and
b_j = |sum_i B_ij u_i| attain it.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import Floats
from ivtheory.bounds._bound import Bound, exactly, square_root
from ivtheory.bounds._float_norm import float_norm
from ivtheory.bounds._rounding import UNDERFLOW, slack, sum_above

Vectors = NDArray[np.floating[Any]]

_MOMENTUM = 0.7
_ROUNDS = (24, 24, 48, 96, 192, 384, 768)
_SMALL_ENTRIES = 2**10
_GAP, _SMALL_GAP = 1e-3, 1e-6
_LEAST_DUAL_SHARE = 1e-8


def relaxation(game: Floats, *, enough: Fraction | None = None) -> Bound:
    """Enclose the optimum, for a matrix whose largest entry is near 1.

    The search stops early once the optimum is proved to be at most `enough`.
    """
    is_small = game.size <= _SMALL_ENTRIES
    working = game if is_small else game.astype(np.float32)
    rank = min(min(game.shape) + 1, 8 * math.ceil(math.sqrt(min(game.shape)) / 8 + 0.1))
    start = np.random.default_rng(0).standard_normal((game.shape[1], rank))
    right = _unit(start.astype(working.dtype))
    left = _unit(working @ right)
    magnitude = sum_above(float(np.abs(game).sum()), game.size)
    lower, upper = Fraction(), magnitude
    for steps in _ROUNDS:
        for _ in range(steps):
            left = _overshoot(left, working @ right)
            right = _overshoot(right, working.T @ left)
        primal, dual = _enclose(game, right.astype(np.float64), magnitude)
        lower, upper = max(lower, primal), min(upper, dual)
        if upper <= max(lower * (1 + (_SMALL_GAP if is_small else _GAP)), enough or 0):
            break
    return Bound(upper, lower)


def _unit(vectors: Vectors) -> Vectors:
    """Rows of length 1, or less where they all but vanish."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + 1e-30)
    return np.asarray(vectors / lengths[:, np.newaxis])


def _overshoot(current: Vectors, pull: Vectors) -> Vectors:
    """Step past the best reply to the other side, which takes about a fifth as many steps."""
    return _unit((1 + _MOMENTUM) * _unit(pull) - _MOMENTUM * current)


def _enclose(game: Floats, right: Vectors, magnitude: Fraction) -> tuple[Fraction, Fraction]:
    """The proved values of a primal and a dual point that these vectors suggest."""
    right = _unit(right)
    row_pull = game @ right
    left = _unit(row_pull)
    steps = game.shape[1] + left.size + 2 * (left.shape[1] + 4)
    primal = Fraction(float(np.vdot(left, row_pull))) - 2 * slack(steps) * magnitude - UNDERFLOW

    row_scales, column_scales = _dual_scales(row_pull), _dual_scales(game.T @ left)
    norm = float_norm(row_scales[:, np.newaxis] * game * column_scales)
    sums = math.prod(
        sum_above(float((1 / (scales * scales)).sum()), len(scales) + 2)
        for scales in (row_scales, column_scales)
    )
    return primal, norm.value * square_root(exactly(Fraction(sums))).value


def _dual_scales(pull: Vectors) -> Floats:
    """Floats near 1 / sqrt(a). The dual point is defined by these, so their error is harmless."""
    lengths = np.linalg.norm(pull, axis=1)
    return np.asarray(1 / np.sqrt(lengths + _LEAST_DUAL_SHARE * (lengths.mean() + 1 / len(pull))))
