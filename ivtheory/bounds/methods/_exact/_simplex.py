"""Which of many cones have a point: a dual simplex method in floats, with a proof for "none".

A cone is the points z with walls @ z > 0. It has one exactly when walls @ z >= 1 has. A *basis*
names as many walls as z has entries, and its corner is the z at which each of them is 1. If some
wall is a sum of the basis's with negative factors, the cone is empty (Farkas).

The first walls of every cone must be the rows of the identity. The last of them is a true wall.
The others only fill up a basis, until true walls have taken their places.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices, slack

_INSIDE, _NEGLIGIBLE = 0.01, 1e-9
_PIVOTS_PER_COORDINATE = 12


class Findings(NamedTuple):
    """For each cone. Only `is_empty` is proved."""

    is_empty: NDArray[np.bool_]
    has_point: NDArray[np.bool_]
    points: Floats
    bases: Indices
    clashing: NDArray[np.bool_]
    """Walls that seem to leave no point between them."""


def examined(
    walls: Floats,
    errors: Floats,
    is_used: NDArray[np.bool_],
    bases: Indices,
    on_pivot: Callable[[], None],
) -> Findings:
    """In the 1-norm, each wall that is used has length 1, and is within its error of the truth."""
    count, _, size = walls.shape
    every, bases = np.arange(count), bases.copy()
    try:
        inverses = np.linalg.inv(walls[every[:, None], bases])
    except np.linalg.LinAlgError:
        bases[:], inverses = np.arange(size), np.tile(np.eye(size), (count, 1, 1))
    is_empty, has_point = np.zeros((2, count), bool)
    points, clashing = np.zeros((count, size)), np.zeros(is_used.shape, bool)
    live, costs = every, np.ones((count, size))
    for _ in range(_PIVOTS_PER_COORDINATE * size):
        on_pivot()
        is_true = bases[live] >= size - 1
        points[live] = corners = (inverses @ is_true[..., None].astype(float))[..., 0]
        heights = np.where(is_used[live], (walls[live] @ corners[..., None])[..., 0], np.inf)
        worst = heights.argmin(axis=1)
        has_point[live] = is_inside = heights.min(axis=1) > _INSIDE
        factors = (walls[live, worst][:, None] @ inverses)[:, 0]
        matters = np.abs(factors) > _NEGLIGIBLE * np.abs(factors).max(axis=1, keepdims=True)
        helps = matters & ((factors > 0) | ~is_true)
        if (is_stuck := ~is_inside & ~helps.any(axis=1)).any():
            stuck = live[is_stuck]
            clashing[stuck[:, None], bases[stuck]] = matters[is_stuck]
            clashing[stuck, worst[is_stuck]] = True
            named = stuck[:, None], np.column_stack([bases[stuck], worst[is_stuck]])
            is_empty[stuck] = is_true[is_stuck].all(axis=1) & _is_negative_sum(
                walls[named], errors[named], factors[is_stuck], inverses[is_stuck]
            )
        if not (goes_on := ~is_inside & ~is_stuck).any():
            break
        live, inverses, costs, worst, factors, helps, is_true = (
            array[goes_on] for array in (live, inverses, costs, worst, factors, helps, is_true)
        )
        ratios = np.where(is_true, costs / factors, -np.abs(factors))
        own = np.arange(len(live))
        leaving = np.where(helps, ratios, np.inf).argmin(axis=1)
        column = inverses[own, :, leaving] / factors[own, leaving, None]
        inverses -= column[:, :, None] * factors[:, None]
        inverses[own, :, leaving], bases[live, leaving] = column, worst
        step = np.maximum(ratios[own, leaving], 0)
        costs -= step[:, None] * factors
        costs[own, leaving] = np.where(step > 0, step, 1)
    return Findings(is_empty, has_point, points, bases, clashing)


def examined_in_box(
    walls: Floats, errors: Floats, is_used: NDArray[np.bool_], halves: Floats
) -> tuple[bool, Floats | float]:
    """For one cone, and points (x, 1) with x in a box: if it is proved empty, and a point or NaN.

    HiGHS takes a box with many sides as bounds, where `examined` would pivot on each. The cone is
    empty if a sum of its walls with positive factors is negative on the whole box.
    """
    from scipy.optimize import linprog

    walls, errors = walls[is_used], errors[is_used]
    limits = np.append(halves * (1 - _NEGLIGIBLE), 1)
    rows, gains = np.column_stack([-walls[:, :-1], np.ones(len(walls))]), np.zeros(len(limits))
    gains[-1] = -1
    found = linprog(gains, rows, walls[:, -1], bounds=[(-x, x) for x in limits.tolist()])
    if found.x is None:
        return False, np.nan
    if found.x[-1] > _NEGLIGIBLE:
        return False, np.append(found.x[:-1], 1)
    factors = np.maximum(-found.ineqlin.marginals, 0)
    total, rounding = factors @ walls, float(slack(sum(walls.shape) + 8))
    doubt = 2 * (factors @ (errors + rounding)) * max(halves.max(), 1)
    return bool(total[-1] + np.abs(total[:-1]) @ halves < -doubt), np.nan


def _is_negative_sum(
    walls: Floats, errors: Floats, factors: Floats, inverses: Floats
) -> NDArray[np.bool_]:
    """Whether the true last wall w is a sum of the true others, B, with negative factors.

    Those differ from the proposed c by (w - c B) B^-1. And if the proposed inverse T has
    |I - T B| < 1/2, then |B^-1| < 2 |T|. Each norm is the largest sum along a row.
    """
    size = factors.shape[1]
    errors, basis = errors + 2 * float(slack(size + 8)), walls[:, :-1]
    misfit = np.abs(inverses @ basis - np.eye(size)).sum(axis=2)
    misfit += (np.abs(inverses) @ errors[:, :-1, None])[..., 0]
    rest = np.abs(walls[:, -1] - (factors[:, None] @ basis)[:, 0]).sum(axis=1)
    rest += errors[:, -1] + (np.abs(factors) * errors[:, :-1]).sum(axis=1)
    doubt = 4 * np.abs(inverses).sum(axis=2).max(axis=1) * rest
    return np.asarray((misfit.max(axis=1) < 0.25) & (factors.max(axis=1) < -doubt))
