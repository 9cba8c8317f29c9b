"""The linear program, in floats, whose unknowns are a potential and its multipliers."""

import math
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ivtheory._support import LimitError
from ivtheory.algebra import Floats
from ivtheory.proving._partition import Partition
from ivtheory.proving.checking import (
    Cone,
    Goal,
    Passage,
    State,
    Step,
    Term,
    parts,
    passages,
    phases,
    seams,
    sign_choices,
    states_of,
    steps_of,
)


class Solution(NamedTuple):
    """`velocities` are those that the dual program's flow takes from one cell to another."""

    scales: Floats
    slopes: dict[State, Floats]
    multipliers: dict[Step, list[Floats]]
    velocities: Floats


class _Block(NamedTuple):
    """One step under one choice of signs. Its m is `factors` times the unknowns in `columns`."""

    step: Step
    columns: list[int]
    factors: Floats
    first_row: int
    rays: tuple[Floats, Floats]


class Program:
    """Seeks a potential for the sum of `sums[0]` and of an unknown scale times each other sum."""

    def __init__(
        self, goal: Goal, sums: Sequence[Sequence[Term]], partition: Partition, deadline: float
    ) -> None:
        self._deadline = deadline
        terms = [term for part in sums for term in part]
        self._size, self._scales = len(goal.coordinates), len(sums)
        self._owners = [owner for owner, part in enumerate(sums) for _ in part]
        if len(phases(terms)) > 8:
            raise LimitError("it has more than three lips on its smaller side")
        ways = list(passages(goal, terms, partition.cells))
        if (count := sum(self._count(way, partition) for way in ways)) > partition.most_conditions:
            raise LimitError(
                f"its program would have about {count:,} conditions, "
                f"and the limit is {partition.most_conditions:,}"
            )
        self._bounds = [(1.0, 1.0)] + [(0.0, math.inf)] * (len(sums) - 1)
        self._slopes = {
            state: [self._unknown(-math.inf, math.inf) for _ in range(self._size)]
            for state in states_of(partition.cells, partition.cones, phases(terms))
        }
        self._rows, self._equations = _Rows(), _Rows()
        for one, other, ray in seams(partition.cells, partition.cones, phases(terms)):
            row = np.array([[*ray, *(-entry for entry in ray)]], float)
            self._equations.add(row, self._slopes[one] + self._slopes[other])
        self._blocks: list[_Block] = []
        for way in ways:
            self._seconds_left()
            self._add(way, partition)

    def _seconds_left(self) -> float:
        if (seconds := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return seconds

    def _count(self, way: Passage, partition: Partition) -> int:
        sides = {side.cell: side for side in way[:2] if side}.values()
        cones = [len(list(parts(partition.cones[side.cell], side.velocities))) for side in sides]
        signs: int = 2 ** sum(c.kind == "size" and c.weight < 0 for c in way.charges)
        return math.prod(cones) * signs * 2 * (self._size + 1)

    def _unknown(self, low: float, high: float) -> int:
        self._bounds.append((low, high))
        return len(self._bounds) - 1

    def _add(self, way: Passage, partition: Partition) -> None:
        shape = (len(way.charges), self._size)
        before = np.array([c.before for c in way.charges], float).reshape(shape)
        after = np.array([c.after for c in way.charges], float).reshape(shape)
        choices = sign_choices(way.charges)
        factors = [np.array([1 if m is None else m for m in fixed], float) for fixed in choices]
        for step, *ends in steps_of(way, partition.cones):
            old, new = (self._generators(end) for end in ends)
            costs = np.vstack([old @ before.T, -new @ after.T])
            rise = np.block([[-old, 0 * old], [0 * new, new]])
            slopes = [
                c for state in step for c in (self._slopes[state] if state else [0] * shape[1])
            ]
            for fixed, factor in zip(choices, factors, strict=True):
                columns = [
                    self._multiplier(c.kind, float(c.weight), c.term)
                    if m is None
                    else self._owners[c.term]
                    for c, m in zip(way.charges, fixed, strict=True)
                ]
                self._blocks.append(_Block(step, columns, factor, self._rows.count, (old, new)))
                self._rows.add(np.hstack([costs * factor, rise]), columns + slopes)

    def _generators(self, cone: Cone) -> Floats:
        return np.array(cone.generators, float).reshape(len(cone.generators), self._size)

    def _multiplier(self, kind: str, weight: float, term: int) -> int:
        if kind == "rise":
            return self._unknown(-math.inf, 0)
        if not self._owners[term]:
            return self._unknown(-weight, weight)
        column = self._unknown(-math.inf, math.inf)
        self._rows.add(np.array([[1, -weight], [-1, -weight]]), [column, self._owners[term]])
        return column

    def prefer_small_slopes(self) -> list[int]:
        """Unknowns that bound the sizes of the slopes, to be minimised."""
        sizes = []
        for column in (c for columns in self._slopes.values() for c in columns):
            sizes.append(self._unknown(0, math.inf))
            self._rows.add(np.array([[1.0, -1], [-1, -1]]), [column, sizes[-1]])
        return sizes

    def solve(
        self,
        *,
        grow: Sequence[int] = (),
        shrink: Sequence[int] = (),
    ) -> Solution | None:
        """A solution, if any, in which the unknowns `grow` are large, up to 1."""
        from scipy.optimize import linprog

        bounds, costs = np.array(self._bounds), np.zeros(len(self._bounds))
        bounds[list(grow), 1], costs[list(grow)], costs[list(shrink)] = 1, -1, 1
        rows, equations = (part.matrix(len(costs)) for part in (self._rows, self._equations))
        result = linprog(
            costs,
            A_ub=rows,
            b_ub=np.zeros(self._rows.count),
            A_eq=equations,
            b_eq=np.zeros(self._equations.count),
            bounds=bounds.tolist(),
            options={"time_limit": self._seconds_left()},
        )
        if result.status == 1:
            raise TimeoutError
        if not result.success or result.x is None:
            return None
        return self._read(result.x, -np.asarray(result.ineqlin.marginals))

    def _read(self, x: Floats, flows: Floats) -> Solution:
        multipliers: dict[Step, list[Floats]] = {}
        velocities = [np.zeros(self._size)]
        for step, columns, factors, row, (old, new) in self._blocks:
            multipliers.setdefault(step, []).append(factors * x[columns])
            flow = flows[row : row + len(old) + len(new)]
            if step[0] != step[1] and flow.any():
                velocities += [flow[: len(old)] @ old, flow[len(old) :] @ new]
        slopes = {state: x[columns] for state, columns in self._slopes.items()}
        return Solution(x[1 : self._scales], slopes, multipliers, np.array(velocities))


class _Rows:
    def __init__(self) -> None:
        self.count = 0
        self._entries = [np.zeros(0)]
        self._columns: list[int] = []
        self._starts = [0]

    def add(self, rows: Floats, columns: list[int]) -> None:
        self.count += len(rows)
        self._entries.append(rows.ravel())
        for _ in rows:
            self._columns += columns
            self._starts.append(len(self._columns))

    def matrix(self, width: int) -> Any:
        from scipy.sparse import csr_array

        entries = (np.concatenate(self._entries), np.array(self._columns, int), self._starts)
        matrix = csr_array(entries, shape=(self.count, width))
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return matrix
