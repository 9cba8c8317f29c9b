"""The proof of the semidefinite bound: an ellipsoid that holds every difference of a layer.

A matrix P stands for the claim that (a . v)^2 <= a^T P a, for every row a and every difference v of
the layer's values at two inputs at most 1 apart. Any multipliers give a true claim, so nothing is
assumed of them. Each step also takes a stack of P. proofs/written/rounding.md has the arguments.
"""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import UNDERFLOW_SLACK, norms_above, semidefinite_slack, slack, square_root

# Between these, underflow is less than the first, and nothing overflows.
_LEAST_SQUARE, _GREATEST_SQUARE = 2.0**-500, 2.0**400
# A unit that does not matter asks for an infinite multiplier, whose rounding would swamp the rest.
_GREATEST_MULTIPLE = 2.0**20


class Layer(NamedTuple):
    """A matrix, dense or sparse, then slopes that lie within `radius` of `middle`."""

    matrix: Any
    middle: Floats
    radius: Floats


def input_ellipsoid(weights: Floats, p: float) -> Floats:
    """P's diagonal for the unit ball, as one row. For p = inf, any positive weights give one."""
    row = weights[..., np.newaxis, :]
    if p == 2:
        return np.ones(row.shape)
    total = row.sum(axis=-1, keepdims=True) * (1 + float(slack(row.shape[-1] + 4)))
    return np.asarray(total / row)


def mapped(ellipsoid: Floats, matrix: Any) -> Floats:
    """W P W^T, where P may be given by its diagonal, and W's entries were rounded once."""
    if ellipsoid.shape[-2] > 1:
        diagonal, half = _diagonal(ellipsoid), matrix @ ellipsoid
    else:
        diagonal, half = ellipsoid[..., 0, :], matrix * ellipsoid
    image = matrix @ (half.mT if half.ndim > 2 else half.T)
    if not isinstance(image, np.ndarray):
        image = image.toarray()
    sizes = (abs(matrix) @ np.sqrt(diagonal)[..., np.newaxis])[..., 0]
    error = _checked(float(slack(2 * diagonal.shape[-1] + 8)), diagonal)
    return _widened(image, sizes**2, error)


def bent(ellipsoid: Floats, layer: Layer, multipliers: Floats, margin: float) -> tuple[Floats, Any]:
    """P after the layer's slopes, and the factor by which the multipliers had to be raised."""
    bends = np.flatnonzero(np.atleast_2d(layer.radius).any(axis=0))
    rows = ellipsoid[..., bends, :]
    inner = rows[..., bends]
    least = _diagonal(inner)
    proposed = np.fmin(multipliers[..., bends] + margin * least / 8, _GREATEST_MULTIPLE * least)
    proposed = np.fmax(proposed, least)
    factored = _factored if ellipsoid.ndim == 2 else _factored_stack
    factor, link, growth = factored(inner, rows, proposed, margin)
    chosen = growth * proposed
    image = ellipsoid + link.mT @ link

    # The factor and the link prove the step if they fit, so measure by how much they miss.
    squares, own = _diagonal(image).copy(), np.arange(len(bends))
    reaches = np.maximum(chosen, np.einsum("...ij,...ij->...i", factor, factor) + least)
    misfit = factor @ factor.mT + inner
    misfit[..., own, own] -= chosen
    error = np.maximum(
        _relative(misfit, reaches, reaches), _relative(factor @ link - rows, reaches, squares)
    )
    error = _checked(error + 4 * float(slack(len(bends) + 8)), squares)
    image = _widened(image, squares, error)
    image *= layer.middle[..., :, np.newaxis] * layer.middle[..., np.newaxis, :]
    chosen += 4 * len(bends) * error * reaches
    image[..., bends, bends] += layer.radius[..., bends] ** 2 * chosen
    return _widened(image, _diagonal(image).copy(), float(slack(8))), growth


def longest_axis(ellipsoid: Floats) -> Fraction:
    """A bound on the 2-norm of every difference that the ellipsoid holds."""
    square = sum(map(Fraction, ellipsoid.diagonal().tolist()), Fraction())
    if len(ellipsoid) > 1:
        exponent = math.frexp(ellipsoid.diagonal().max())[1]
        scaled = np.ldexp(ellipsoid, -exponent)
        top = float(np.linalg.eigvalsh(scaled)[-1]) * (1 + 1e-9)
        if (excess := semidefinite_slack(top * np.eye(len(scaled)) - scaled)) is not None:
            square = (Fraction(top) * (1 + slack(2)) + excess + UNDERFLOW_SLACK) * Fraction(
                2
            ) ** exponent
    return square_root(square).value


def _factored(
    inner: Floats, rows: Floats, multipliers: Floats, margin: float
) -> tuple[Floats, Floats, Any]:
    """A Cholesky factor L of c D - K, then L^-1 rows, and c, which rises until there is an L."""
    from scipy.linalg import solve_triangular

    while 1 + margin < _GREATEST_MULTIPLE:
        try:
            factor: Any = np.linalg.cholesky(np.diag((1 + margin) * multipliers) - inner)
        except np.linalg.LinAlgError:
            margin *= 3
        else:
            return (
                factor,
                solve_triangular(factor, rows, lower=True, check_finite=False),
                1 + margin,
            )
    raise OverflowError


def _factored_stack(
    inner: Floats, rows: Floats, multipliers: Floats, margin: float
) -> tuple[Floats, Floats, Any]:
    """The same for a stack, in which one failure would stop all, so each c is found first."""
    roots, own = np.sqrt(multipliers), np.arange(inner.shape[-1])
    relative = np.nan_to_num(inner / roots[:, :, None] / roots[:, None], posinf=0, neginf=0)
    growth = np.maximum(norms_above(relative, squarings=4), 1)[:, None] * (1 + margin)
    relative[:, own, own] -= growth
    factor, link = np.linalg.cholesky(-relative) * roots[:, :, None], np.empty_like(rows)
    for row in own.tolist():
        known = (factor[:, row, None, :row] @ link[:, :row])[:, 0]
        link[:, row] = (rows[:, row] - known) / factor[:, row, row, None]
    return factor, link, growth


def _checked(error: Any, squares: Floats) -> Floats:
    """The error, or NaN for the members of a stack that have left the safe range."""
    is_safe = (error < 1) & (squares.max(axis=-1, keepdims=True, initial=0) <= _GREATEST_SQUARE)
    if not is_safe.any():
        raise OverflowError
    return np.where(is_safe, error, np.nan)


def _diagonal(matrices: Floats) -> Floats:
    return matrices.diagonal(axis1=-2, axis2=-1)


def _relative(residual: Floats, row_squares: Floats, column_squares: Floats) -> Floats:
    scaled = np.abs(residual) / np.sqrt(column_squares)[..., np.newaxis, :]
    scaled /= np.sqrt(row_squares)[..., np.newaxis]
    return np.asarray(scaled.max(axis=(-2, -1), initial=0))[..., np.newaxis]


def _widened(image: Floats, squares: Floats, error: Any) -> Floats:
    """A symmetric matrix above all whose entries are within error * s_i * s_j of these."""
    result, own = (image + image.mT) / 2, np.arange(squares.shape[-1])
    result[..., own, own] += 2 * len(own) * error * squares + _LEAST_SQUARE
    return result
