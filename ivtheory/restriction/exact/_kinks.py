"""A layer along a line, exactly: the integer changes of each unit's slope and offset."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpz
from numpy.typing import NDArray

from ivtheory._support import require_memory
from ivtheory.algebra import Pieces, PiecewiseLinear, to_float
from ivtheory.linalg import Indices, Objects

_BYTES_BESIDE_DIGITS = 88
START = 0
"""The knot at minus infinity, where a unit's change is its whole first piece."""


class KnotTable:
    """Every knot met along the line, once. Knots are named by index, and `ranks` orders them."""

    def __init__(self) -> None:
        self.knots = [fmpq(0)]
        self.ranks: Indices = np.zeros(1, dtype=np.intp)
        self.numerators = objects([fmpz(-1)])
        self.denominators = objects([fmpz(0)])
        self._names: dict[tuple[fmpz, fmpz], int] = {}
        # Rounding keeps order, so the slow comparison of rationals only has to break ties.
        self._ordered: list[tuple[float, fmpq, int]] = []

    def add(self, knots: Iterable[fmpq]) -> Indices:
        known = len(self.knots)
        names = []
        for knot in knots:
            name = self._names.setdefault((knot.p, knot.q), len(self.knots))
            if name == len(self.knots):
                self.knots.append(knot)
                self._ordered.append((to_float(knot), knot, name))
            names.append(name)
        if fresh := self.knots[known:]:
            self._ordered.sort()
            self.ranks = np.zeros(len(self.knots), dtype=np.intp)
            self.ranks[[name for *_, name in self._ordered]] = np.arange(1, len(self.knots))
            self.numerators = np.concatenate([self.numerators, objects([t.p for t in fresh])])
            self.denominators = np.concatenate([self.denominators, objects([t.q for t in fresh])])
        return np.array(names, dtype=np.intp)


class Changes(NamedTuple):
    """At knots[i], the slope and offset of units[i] change by steps[:, i]."""

    units: Indices
    knots: Indices
    steps: Objects

    def knot_count(self) -> int:
        return int(np.count_nonzero(np.bincount(self.knots)))

    def take(self, index: Indices | NDArray[np.bool_] | slice) -> "Changes":
        return Changes(self.units[index], self.knots[index], self.steps[:, index])


class Layer(NamedTuple):
    """Changes over a common denominator, in order of unit and then of knot.

    A unit with no change is zero. Any other has one at START, and nonzero kinks after that.
    """

    size: int
    changes: Changes
    denominator: int

    def running_totals(self) -> Objects:
        """The slope and offset of the piece that follows each change."""
        totals = np.empty_like(self.changes.steps)
        starts = np.flatnonzero(self.changes.knots == START).tolist()
        for start, end in pairwise([*starts, totals.shape[1]]):
            np.add.accumulate(self.changes.steps[:, start:end], axis=1, out=totals[:, start:end])
        return totals

    def functions(self, table: KnotTable) -> tuple[PiecewiseLinear, ...]:
        units, knots, steps = self.changes
        require_room(4 * len(units), self.denominator.bit_length())
        scale = fmpq(1, self.denominator)
        functions = []
        for start, end in pairwise(np.searchsorted(units, np.arange(self.size + 1)).tolist()):
            slopes, offsets = (
                tuple(scale * total for total in accumulate(row[start:end] if end > start else [0]))
                for row in steps
            )
            places = tuple(table.knots[name] for name in knots[start + 1 : end].tolist())
            functions.append(PiecewiseLinear._unchecked(Pieces(places, slopes, offsets)))
        return tuple(functions)


def require_room(count: int, bits: int) -> None:
    """Refuse a step that would hold this many more integers, about this long, than memory can."""
    require_memory(count * (_BYTES_BESIDE_DIGITS + bits / 7), "along this line, an exact step")


def objects(items: Sequence[object]) -> Objects:
    return np.fromiter(items, dtype=object, count=len(items))


def merged(parts: Sequence[Changes], table: KnotTable) -> Changes:
    """The changes in order, with those of one unit at one knot added up."""
    units, knots, steps = (np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True))
    keys = units * len(table.ranks) + table.ranks[knots]
    order = np.argsort(keys, kind="stable")
    keys, steps = keys[order], steps[:, order]
    is_first = np.ones(len(keys), dtype=np.bool_)
    is_first[1:] = keys[1:] != keys[:-1]
    if not is_first.all():
        steps = np.add.reduceat(steps, np.flatnonzero(is_first), axis=1)
        order = order[is_first]
    return Changes(units[order], knots[order], steps)


def without_empty_kinks(changes: Changes) -> Changes:
    return changes.take((changes.knots == START) | changes.steps[0].astype(np.bool_))


def common_denominator(denominators: Sequence[int]) -> tuple[int, list[int]]:
    """The least common multiple, and the factor that raises each denominator to it."""
    common = math.lcm(*denominators)
    return common, [common // denominator for denominator in denominators]
