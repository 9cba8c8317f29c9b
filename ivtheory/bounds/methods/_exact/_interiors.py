"""Whether a cell has an interior. Floats decide most cells, and integers decide the rest.

A point x is held as (t x, t), for any t > 0, so that every wall passes through the origin.
"""

from fractions import Fraction
from functools import cached_property

import numpy as np
from flint import fmpz_mat
from numpy.typing import NDArray

from ivtheory.algebra import Floats, to_float
from ivtheory.bounds._clock import Clock
from ivtheory.bounds.methods._exact._chain import TINY, Chain, Numbers
from ivtheory.bounds.methods._exact._region import Region
from ivtheory.bounds.methods._exact._simplex import Findings, examined, examined_in_box
from ivtheory.linalg import Indices, Objects, RationalArray, slack

_CLEAR_ERROR = 1e-6
_MOST_PIVOTED_INPUTS = 48


class Interiors:
    def __init__(self, chain: Chain, halves: Objects | None) -> None:
        """`halves` are the box's half widths, for the free inputs."""
        self._chain, self._halves, self._size = chain, halves, len(chain.free) + 1
        self._scales, self._fixed = np.ones(self._size), np.eye(self._size)
        self._wide_box: Floats | None = None
        if halves is not None:
            widths = np.array([*map(to_float, halves)])
            self._scales[:-1] = np.ldexp(1.0, np.clip(np.frexp(widths)[1], -100, 100))
            widths /= self._scales[:-1]
            if len(widths) > _MOST_PIVOTED_INPUTS and ((widths >= 0.5) & (widths <= 1)).all():
                self._wide_box, self._fixed = widths, self._fixed[:0]
            else:
                box = _box_walls(np.ones(len(widths)), widths)
                self._fixed = np.vstack([self._fixed, box / np.abs(box).sum(axis=1, keepdims=True)])
        errors = chain.floats.form_errors[chain.bending] @ self._scales + TINY
        self._errors = np.repeat(errors, chain.signs.shape[1])
        self.entries = (len(self._fixed) + len(self._errors)) * self._size

    def kept(
        self, cells: Indices, forms: list[Floats], bases: Indices, split: Indices, clock: Clock
    ) -> tuple[NDArray[np.bool_], Floats]:
        """The cells that are not proved empty, and a likely point of each. It updates `bases`.

        `split` is the unit of each cell that has just got a wall.
        """
        chain, count = self._chain, len(cells)
        walls = chain.floats.walls(cells, forms) * self._scales
        lengths = np.abs(walls).sum(axis=2)
        errors = self._errors / lengths + float(slack(4))
        is_used = np.isfinite(lengths) & (errors < _CLEAR_ERROR)
        walls = np.where(is_used[..., None], walls / lengths[..., None], 0)
        found = self._examined(walls, errors, is_used, bases, clock)

        every, places = np.arange(count), np.searchsorted(chain.bending, split)
        was_used = is_used.reshape(count, len(chain.bending), -1)[every, places]
        is_unclear = (was_used != (chain.signs[cells[every, split]] != 0)).any(axis=1)
        is_kept, points = ~found.is_empty, found.points * self._scales
        bases[:] = np.where(found.has_point[:, None], found.bases, np.arange(self._size))
        for index in np.flatnonzero(is_kept & (is_unclear | ~found.has_point)).tolist():
            clock.require(chain.exact_cost)
            exact = self.exact_walls(cells[index])
            is_kept[index] = (
                exact is not None
                and not self._clash(exact, found.clashing[index])
                and self.point(exact, points[index], clock) is not None
            )
        return is_kept, points

    def _examined(
        self,
        walls: Floats,
        errors: Floats,
        is_used: NDArray[np.bool_],
        bases: Indices,
        clock: Clock,
    ) -> Findings:
        """With the box's walls, from the units' own."""
        count = len(walls)
        if self._wide_box is not None:
            is_empty, points = np.zeros(count, bool), np.full((count, self._size), np.nan)
            for index, cone in enumerate(zip(walls, errors, is_used, strict=True)):
                clock.check()
                is_empty[index], points[index] = examined_in_box(*cone, self._wide_box)
            return Findings(is_empty, points[:, -1] > 0, points, bases, np.zeros((count, 0), bool))
        is_true = np.asarray(np.isfinite(self._fixed).all(axis=1))
        is_true[: self._size - 1] = False
        fixed = np.nan_to_num(self._fixed), np.full(len(is_true), float(slack(4))), is_true
        walls, errors, is_used = (
            np.concatenate([np.broadcast_to(first, (count, *first.shape)), own], axis=1)
            for first, own in zip(fixed, (walls, errors, is_used), strict=True)
        )
        return examined(walls, errors, is_used, bases, clock.check)

    def exact_walls(self, cell: Indices) -> Objects | None:
        """The box's, then the units'. A unit that never leaves a knot counts as below it."""
        chain, cells = self._chain, cell[np.newaxis]
        (walls,) = chain.integers.walls(cells, chain.integers.forms(cells))
        if ((chain.signs[cell[chain.bending]].ravel() > 0) & ~(walls != 0).any(axis=1)).any():
            return None
        return np.vstack([self._exact_box, walls])

    def point(self, walls: Objects, guess: Floats, clock: Clock) -> Objects | None:
        """Integers (t x, t) for an x inside, if there is one."""
        walls = walls[(walls != 0).any(axis=1)]
        if np.isfinite(guess).all() and guess[-1] > 0:
            point = RationalArray(guess.copy()).integers[0]
            if (walls.dot(point) > 0).all():
                return point
        sides = len(self._exact_box)
        region: Region | None = Region.around_origin(self._size - 1, walls[:sides])
        for wall in walls[sides:]:
            region = region and region.cut(wall, clock.check)
        return None if region is None else region.point

    @cached_property
    def _exact_box(self) -> Objects:
        if self._halves is None:
            return np.zeros((0, self._size), dtype=object)
        tops, bottoms = np.array([*map(Fraction.as_integer_ratio, self._halves)], dtype=object).T
        return _box_walls(bottoms, tops)

    def _clash(self, walls: Objects, chosen: NDArray[np.bool_]) -> bool:
        """Whether these walls, as the floats numbered them, sum to zero with positive factors."""
        if not 0 < chosen.sum() <= _MOST_PIVOTED_INPUTS:
            return False
        rows = walls[chosen[self._size :]].tolist()
        rows += [[0] * (self._size - 1) + [1]] * bool(chosen[self._size - 1])
        if not rows or not all(map(any, rows)):
            return False
        kernel, count = fmpz_mat(rows).transpose().nullspace()
        factors = [kernel[row, 0] for row in range(len(rows))]
        return bool(count and (min(factors) >= 0 or max(factors) <= 0))


def _box_walls(units: Numbers, halves: Numbers) -> Numbers:
    sides = np.diag(units)
    return np.column_stack([np.vstack([sides, -sides]), np.tile(halves, 2)])
