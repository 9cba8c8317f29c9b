"""The proof of the semidefinite bound: an ellipsoid that holds every difference of a layer.

A matrix P stands for the claim that (a . v)^2 <= a^T P a, for every row a and every difference v of
the layer's values at two inputs at most 1 apart. Any multipliers give a true claim, so nothing is
assumed of them. docs/rounding.md has the argument for each step.
"""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import UNDERFLOW_SLACK, semidefinite_slack, slack, square_root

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
    """The diagonal of P for the unit ball. For p = inf, any positive weights give one."""
    if p == 2:
        return np.ones(len(weights))
    return np.asarray(weights.sum() * (1 + float(slack(len(weights) + 4))) / weights)


def mapped(ellipsoid: Floats, matrix: Any) -> Floats:
    """W P W^T, where P may be given by its diagonal, and W's entries were rounded once."""
    if ellipsoid.ndim == 2:
        diagonal, image = ellipsoid.diagonal(), matrix @ (matrix @ ellipsoid).T
    else:
        diagonal, image = ellipsoid, (matrix * ellipsoid) @ matrix.T
    if not isinstance(image, np.ndarray):
        image = image.toarray()
    if not diagonal.max(initial=0) <= _GREATEST_SQUARE:
        raise OverflowError
    sizes = abs(matrix) @ np.sqrt(diagonal)
    return _widened(image, sizes**2, float(slack(2 * len(diagonal) + 8)))


def bent(
    ellipsoid: Floats, layer: Layer, multipliers: Floats, margin: float
) -> tuple[Floats, float]:
    """P after the layer's slopes, and the factor by which the multipliers had to be raised."""
    from scipy.linalg import solve_triangular

    bends = np.flatnonzero(layer.radius)
    rows = ellipsoid[bends]
    inner = rows[:, bends]
    least = inner.diagonal()
    proposed = np.fmin(multipliers[bends] + margin * least / 8, _GREATEST_MULTIPLE * least)
    factor, growth = _factor(inner, np.fmax(proposed, least), margin)
    chosen = growth * np.fmax(proposed, least)
    link = solve_triangular(factor, rows, lower=True, check_finite=False)
    image = ellipsoid + link.T @ link

    # The factor and the link prove the step if they fit, so measure by how much they miss.
    squares = image.diagonal().copy()
    reaches = np.maximum(chosen, np.einsum("ij,ij->i", factor, factor) + least)
    misfit = factor @ factor.T + inner
    misfit[np.diag_indices_from(misfit)] -= chosen
    error = float(
        np.maximum(
            _relative(misfit, reaches, reaches), _relative(factor @ link - rows, reaches, squares)
        )
        + 4 * float(slack(len(bends) + 8))
    )
    if not (error < 1 and squares.max(initial=0) <= _GREATEST_SQUARE):
        raise OverflowError
    image = _widened(image, squares, error)
    image *= np.multiply.outer(layer.middle, layer.middle)
    image[bends, bends] += layer.radius[bends] ** 2 * (chosen + 4 * len(bends) * error * reaches)
    return _widened(image, image.diagonal().copy(), float(slack(8))), growth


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


def _factor(inner: Floats, multipliers: Floats, margin: float) -> tuple[Floats, float]:
    """A Cholesky factor of c D - K, and c, which is raised from 1 + margin until there is one."""
    while 1 + margin < _GREATEST_MULTIPLE:
        try:
            gap = np.diag((1 + margin) * multipliers) - inner
            return np.linalg.cholesky(gap).astype(float, copy=False), 1 + margin
        except np.linalg.LinAlgError:
            margin *= 3
    raise OverflowError


def _relative(residual: Floats, row_squares: Floats, column_squares: Floats) -> float:
    scaled = np.abs(residual) / np.sqrt(column_squares)
    return float((scaled.max(axis=1, initial=0) / np.sqrt(row_squares)).max(initial=0))


def _widened(image: Floats, squares: Floats, error: float) -> Floats:
    """A symmetric matrix above all whose entries are within error * s_i * s_j of these."""
    result = (image + image.T) / 2
    result[np.diag_indices_from(result)] += 2 * len(squares) * error * squares + _LEAST_SQUARE
    return result
