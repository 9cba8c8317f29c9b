"""Piecewise-linear functions of many cases at once, in float64.

Invariants:

- All cases share one list of points, sorted by case and then by t. Every function that has been
  traced is affine between one point of a case and the next, because `_cut` adds a point wherever a
  new function would bend.
- Points are homogeneous. One at infinity has the weight 0, and holds a function's rate of growth in
  that direction as its value. So tails need no special code: a function crosses zero on a stretch
  exactly when its values at the two ends have opposite signs.
- A column is (2, 2, units, points). Its first half has the values, and the slopes just after each
  point (just before, at a case's last). Its second half has their squared sizes, which are what
  they would be if nothing had cancelled, and so the scale of their rounding errors.
- A number that is tiny beside its size is taken to be an exact 0, so that a curve may run along a
  wall or through a corner. One that is merely small puts its case in doubt, and gives NaN.

For f = t - 1, the points (-inf, 0, inf) hold the values (-1, -1, 1). Tracing relu(f) finds opposite
signs on the second stretch, and adds the sum of its ends, which is t = 1. The slopes are then 0, 0
and 1.
"""

from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats, Interval, PiecewiseLinear, to_float
from ivtheory.linalg import Indices

TIE, CLEAR = 1e-13, 1e-9
"""Shares of its size, under which a number is 0, and over which its sign is sure."""
_SURE_MEASURE = 1e-7
_MOST_ENTRIES = 2**24


class TooManyPoints(Exception):
    pass


class Ramps(NamedTuple):
    """An outer function: K knots, and K + 1 lines. The last axis is 1, or the cases."""

    knots: Floats
    slopes: Floats
    offsets: Floats

    @classmethod
    def of(cls, function: PiecewiseLinear) -> "Ramps":
        anchors = (*function.knots[:1], *function.knots) or (Fraction(),)
        offsets = [function(x) - s * x for x, s in zip(anchors, function.slopes, strict=True)]
        parts = function.knots, function.slopes, offsets
        return cls(*(np.array([to_float(x) for x in part])[:, None] for part in parts))


class Traces:
    """`columns` are kept in step with the points. Any other column is stale after a cut."""

    def __init__(self, knots: Floats, interval: Interval | None) -> None:
        """`knots` are (cases, K), with K >= 1. Add the curves on them, and then call `narrow`."""
        count, size = knots.shape
        self._interval = interval
        self.columns: dict[Hashable, Floats] = {}
        self.doubtful = np.zeros(count, dtype=np.bool_)
        weights = np.ones((count, size + 2))
        weights[:, [0, -1]] = 0
        self._place(np.repeat(np.arange(count), size + 2), weights.ravel())

    def curve(self, values: Floats, slopes: Floats) -> Floats:
        """The column of a function with these values at the K knots, and K + 1 slopes."""
        rises, heights = np.abs(np.diff(values)), np.abs(values[:, 1:]) + np.abs(values[:, :-1])
        sizes = np.abs(slopes)
        sizes[:, 1:-1] *= np.where(rises > 0, heights / rises, 1)
        points = np.column_stack([-slopes[:, 0], values, slopes[:, -1]])
        after, size = (np.column_stack([x, x[:, -1]]) for x in (slopes, sizes))
        return np.array([points, after, points * points, size * size]).reshape(2, 2, 1, -1)

    def narrow(self, t: Hashable) -> None:
        """Drop what lies outside the interval. `t` is the key of the identity's column."""
        if self._interval is None:
            return
        for end, side in zip(self._interval, (1, -1), strict=True):
            if np.isfinite(end := to_float(end)):
                self._cut((self.columns[t] + self.constant(np.array(-end)))[:, 0])
                inside = side * (self._middles(self.columns[t])[0] - end) > 0
                inside[self._lasts] = False
                kept = np.flatnonzero(inside | np.roll(inside, 1))
                self.columns = {key: x.take(kept, axis=-1) for key, x in self.columns.items()}
                self._place(self.owners[kept], self._weights[kept])
                for column in self.columns.values():
                    column[:, 1, :, self._lasts] = column[:, 1, :, self._lasts - 1]

    def constant(self, numbers: Floats) -> Floats:
        column = np.zeros((2, 2, 1, len(self.owners)))
        column[0, 0] = self._spread(numbers) * self._weights
        column[1, 0] = column[0, 0] ** 2
        return column

    def scaled(self, numbers: Floats, column: Floats) -> Floats:
        factors = self._spread(numbers)
        return np.stack([column[0] * factors, column[1] * (factors * factors)])

    def mapped(self, weights: Floats, biases: Floats, column: Floats) -> Floats:
        """An affine map of the units: `weights` are (cases, out, in), and `biases` (cases, out)."""
        self._require_room(weights.shape[1])
        both = np.stack([weights, weights * weights])
        if weights[0].size <= 64:
            spread = np.ascontiguousarray(both.transpose(0, 2, 3, 1)).take(self.owners, axis=-1)
            found: Floats = np.einsum("hoip,hcip->hcop", spread, column)
        else:
            parts = np.split(column, self._firsts[1:], axis=-1)
            found = np.concatenate([both[:, i, None] @ x for i, x in enumerate(parts)], axis=-1)
        shifts = self._spread(biases.T) * self._weights
        found[0, 0] += shifts
        found[1, 0] += shifts * shifts
        return found

    def composed(self, outer: Ramps, column: Floats, *others: Floats) -> list[Floats]:
        """The outer function of each unit, and then the other columns, on the new points."""
        self._require_room(len(outer.knots) * column.shape[2])
        levels = (self._spread(outer.knots) * self._weights)[:, None]
        gaps = np.stack([column[0, 0] - levels, column[1, 0] + levels * levels])
        column, *kept = self._cut(gaps.reshape(2, -1, len(self.owners)), column, *others)
        pieces = (self._middles(column) > self._spread(outer.knots)[:, None]).sum(axis=0)
        if outer.slopes.shape[1] > 1:
            pieces = pieces * outer.slopes.shape[1] + self.owners
        slopes, offsets = outer.slopes.take(pieces), outer.offsets.take(pieces) * self._weights
        found = np.stack([column[0] * slopes, column[1] * (slopes * slopes)])
        found[0, 0] += offsets
        found[1, 0] += offsets * offsets
        return [found, *kept]

    def ordered(self, first: Floats, second: Floats, *others: Floats) -> list[Floats]:
        """The larger and the smaller at each t, and then the other columns, on the new points."""
        gaps = np.stack([first[0, 0] - second[0, 0], first[1, 0] + second[1, 0]])
        first, second, *kept = self._cut(gaps, first, second, *others)
        leads = self._middles(first) > self._middles(second)
        return [np.where(leads, first, second), np.where(leads, second, first), *kept]

    def measure(self, name: str, column: Floats) -> Floats:
        (values, slopes), (value_sizes, slope_sizes) = column[:, :, 0]
        if name == "value":
            finite = self._firsts + 1 - self._weights[self._firsts].astype(np.intp)
            return self._settled(values[finite], np.sqrt(value_sizes[finite]))
        if name in ("left", "right"):
            ends = self._firsts if name == "left" else self._lasts
            return self._settled(slopes[ends], np.sqrt(slope_sizes[ends]))
        if name == "pieces":
            return 1.0 + np.add.reduceat(self._jumps(column) != 0, self._firsts, dtype=np.float64)
        size = np.sqrt(np.maximum.reduceat(slope_sizes, self._firsts))
        if name == "lip":
            return self._settled(np.maximum.reduceat(np.abs(slopes), self._firsts), size)
        found = np.add.reduceat(np.abs(slopes.take(self._next) - slopes), self._firsts)
        if name == "I":
            found += np.abs(slopes[self._firsts]) + np.abs(slopes[self._lasts])
        return self._settled(found, size)

    def excess(self, column: Floats, order: int, *, strict: bool = False) -> Floats:
        """The share of a function's values, slopes or jumps (order 0, 1 or 2) that is over 0.

        With `strict`, touching 0 counts as a little.
        """
        found = self._jumps(column) if order == 2 else self._cleaned(column[:, order])[0]
        over, total = (np.add.reduceat(x, self._firsts) for x in (found.clip(0), np.abs(found)))
        share = np.where(total == 0, 0, over / total)
        if strict:
            share += CLEAR * np.add.reduceat(self._weights * (found == 0), self._firsts)
        return share

    def _jumps(self, column: Floats) -> Floats:
        slopes = column[:, 1]
        after = slopes.take(self._next, axis=-1)
        return np.asarray(self._cleaned(np.stack([after[0] - slopes[0], after[1] + slopes[1]]))[0])

    def _settled(self, found: Floats, size: Floats) -> Floats:
        """A measure is only as good as its share of its size, and ratios of them are climbed."""
        share = np.abs(found) / size
        return np.where(
            share > _SURE_MEASURE, found, np.where((share <= TIE) | (size == 0), 0, np.nan)
        )

    def _cleaned(self, gaps: Floats) -> Floats:
        """Numbers from a pair (numbers, squared sizes), with ties made 0 and doubts noted."""
        numbers, sizes = gaps
        squares = numbers * numbers
        is_tie = squares <= TIE**2 * sizes
        unsure = ~(is_tie | (squares > CLEAR**2 * sizes)) | np.isinf(sizes)
        self.doubtful[self.owners[unsure.any(axis=0)]] = True
        return np.where(is_tie, 0, numbers)

    def _cut(self, gaps: Floats, *carried: Floats) -> Sequence[Floats]:
        """Add a point wherever one of the gaps changes sign. Those that coincide add one."""
        numbers = self._cleaned(gaps)
        crosses = numbers[:, :-1] * numbers[:, 1:] < 0
        crosses[:, self._lasts[:-1]] = False
        units, rows = np.nonzero(crosses)
        if not len(rows):
            return carried
        odds = -numbers[units, rows] / numbers[units, rows + 1]
        if len(numbers) > 1:
            order = np.lexsort((odds, rows))
            rows, odds = rows[order], odds[order]
            apart = np.where(rows[1:] == rows[:-1], 1 - odds[:-1] / odds[1:], 1)
            self.doubtful[self.owners[rows[1:][(apart > 10 * TIE) & (apart < CLEAR)]]] = True
            distinct = np.append(True, apart > 10 * TIE)
            rows, odds = rows[distinct], odds[distinct]
        near = 1 / (self._weights[rows] + odds * self._weights[rows + 1])
        shares = np.array([[near, near * odds], [near * near, (near * odds) ** 2]])[:, :, None]
        sources = np.repeat(
            np.arange(len(self.owners)), 1 + np.bincount(rows, minlength=len(self.owners))
        )
        places = rows + np.arange(1, len(rows) + 1)

        def refined(column: Floats) -> Floats:
            found, values = column.take(sources, axis=-1), column[:, 0]
            found[:, 0][..., places] = (
                values.take(rows, axis=-1) * shares[:, 0]
                + values.take(rows + 1, axis=-1) * shares[:, 1]
            )
            return found

        weights = self._weights.take(sources)
        weights[places] = 1
        self._place(self.owners.take(sources), weights)
        self._require_room(len(self.columns) + sum(column.shape[2] for column in carried))
        self.columns = {key: refined(column) for key, column in self.columns.items()}
        return [refined(column) for column in carried]

    def _place(self, owners: Indices, weights: Floats) -> None:
        self.owners, self._weights = owners, weights
        self._firsts = np.searchsorted(owners, np.arange(len(self.doubtful)))
        self._lasts = np.append(self._firsts[1:], len(owners)) - 1
        self._next = np.arange(1, len(owners) + 1)
        self._next[self._lasts] -= 2

    def _middles(self, column: Floats) -> Floats:
        """Each unit's value somewhere inside the stretch that each point's slope belongs to."""
        values, weights = column[0, 0], self._weights
        return np.asarray(
            (values + values.take(self._next, axis=-1)) / (weights + weights.take(self._next))
        )

    def _spread(self, numbers: Floats) -> Floats:
        """From an entry for each case, or one for all, to one for each point."""
        return numbers if numbers.shape[-1:] in ((), (1,)) else numbers.take(self.owners, axis=-1)

    def _require_room(self, units: int) -> None:
        if 4 * units * len(self.owners) > _MOST_ENTRIES:
            raise TooManyPoints
