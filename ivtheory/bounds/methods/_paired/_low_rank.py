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
from ivtheory.linalg import (
    UNDERFLOW_SLACK,
    Bound,
    float_norm,
    norm_near,
    slack,
    square_root,
    sum_above,
)

Vectors = NDArray[np.floating[Any]]

_MOMENTUM = 0.7
_ROUNDS = (24, 24, 48, 96, 192, 384, 768)
_SCREEN_RANK, _SCREEN_STEPS = 8, 6
_SMALL_ENTRIES = 2**10
_GAP, _SMALL_GAP = 1e-3, 1e-6
_LEAST_DUAL_SHARE = 1e-8


def relaxation(game: Floats, *, enough: Fraction | None = None) -> Bound:
    """Enclose the optimum, for a matrix whose largest entry is near 1.

    The search stops early once the optimum is proved to be at most `enough`.
    """
    is_small = game.size <= _SMALL_ENTRIES
    working = game if is_small else game.astype(np.float32)
    if enough is not None and enough > 0 and (screened := _screen(game, working, enough)):
        return Bound(screened, Fraction())
    rank = min(min(game.shape) + 1, 8 * math.ceil(math.sqrt(min(game.shape)) / 8 + 0.1))
    left, right = _start(working, rank)
    magnitude = sum_above(float(np.abs(game).sum()), game.size)
    lower, upper = Fraction(), magnitude
    for steps in _ROUNDS:
        left, right = _climb(working, left, right, steps)
        primal, dual = _enclose(game, right.astype(np.float64), magnitude)
        lower, upper = max(lower, primal), min(upper, dual)
        if upper <= max(lower * (1 + (_SMALL_GAP if is_small else _GAP)), enough or 0):
            break
    return Bound(upper, lower)


def _screen(game: Floats, working: Vectors, enough: Fraction) -> Fraction | None:
    """A rough dual point, which needs no eigensolver, and shows that most rows do not matter."""
    left, right = _climb(working, *_start(working, _SCREEN_RANK), _SCREEN_STEPS)
    scaled, factor = _dual_point(game, working @ right, working.T @ left)
    norm = norm_near(scaled, 0.999 * float(min(enough / factor, Fraction(2))))
    return norm * factor if norm is not None and norm * factor <= enough else None


def _start(game: Vectors, rank: int) -> tuple[Vectors, Vectors]:
    start = np.random.default_rng(0).standard_normal((game.shape[1], rank))
    right = _unit(start.astype(game.dtype))
    return _unit(game @ right), right


def _climb(game: Vectors, left: Vectors, right: Vectors, steps: int) -> tuple[Vectors, Vectors]:
    for _ in range(steps):
        left = _overshoot(left, game @ right)
        right = _overshoot(right, game.T @ left)
    return left, right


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
    primal = (
        Fraction(float(np.vdot(left, row_pull))) - 2 * slack(steps) * magnitude - UNDERFLOW_SLACK
    )
    scaled, factor = _dual_point(game, row_pull, game.T @ left)
    return primal, float_norm(scaled).value * factor


def _dual_point(game: Floats, row_pull: Vectors, column_pull: Vectors) -> tuple[Floats, Fraction]:
    """B_ij / sqrt(a_i b_j) within two roundings, and a bound on sqrt(sum(a) sum(b))."""
    row_scales, column_scales = _dual_scales(row_pull), _dual_scales(column_pull)
    row_sum, column_sum = (
        sum_above(float((1 / (scales * scales)).sum()), len(scales) + 2)
        for scales in (row_scales, column_scales)
    )
    scaled = row_scales[:, np.newaxis] * game
    scaled *= column_scales
    return scaled, square_root(row_sum * column_sum).value


def _dual_scales(pull: Vectors) -> Floats:
    """Floats near 1 / sqrt(a). The dual point is defined by these, so their error is harmless."""
    lengths = np.linalg.norm(pull.astype(np.float64), axis=1)
    return np.asarray(1 / np.sqrt(lengths + _LEAST_DUAL_SHARE * (lengths.mean() + 1 / len(pull))))
