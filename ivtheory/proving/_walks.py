"""Witnesses: curves on which a contest's gains are large beside its costs.

A walk goes through states, each a cell and a velocity from a finite list, by the very steps that a
potential must pay for. So it may run along a wall or through a corner, as extreme curves do. The
best walk is a shortest path from rest to rest, or a cycle that is run many times. Where no curve
can follow a walk, one of its steps is forbidden, and the search goes on.
"""

import time
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import Floats
from ivtheory.proving._curves import Curve, curve_through
from ivtheory.proving._finding import Contest, nearest_simple
from ivtheory.proving._partition import Partition
from ivtheory.proving.checking import Goal, Passage, Side, Vector, parts, passages, primitive

_LONGEST_PATH = 24
_MOST_STRETCHES = 4_000
_MOST_STEPS = 3_000_000
_REST = 0


def witnesses(
    contest: Contest, partition: Partition, hints: Floats, ratio: float, deadline: float
) -> Iterator[Curve]:
    """Curves whose ratio of gains to costs rises from `ratio`, as floats judge it.

    `hints` are velocities that are likely to be of use.
    """
    goal = contest.goal
    random, tried = np.random.default_rng(0), set()
    for velocities in _velocity_lists(goal, partition, hints):
        graph = _Graph(contest, partition, velocities)
        for is_cycle in (False, True):
            best, failures = None, 0
            while failures < 60 and time.monotonic() < deadline:
                walk = graph.cycle(ratio) if is_cycle else graph.path(ratio)
                if walk is None:
                    break
                laps = walk * 6 if graph.is_loop(walk) else walk
                curve = graph.curve(laps)
                if isinstance(curve, int):
                    failures += 1
                    graph.forbid(laps[min(curve + int(random.integers(3)), len(laps) - 1)])
                    continue
                ratio, best = graph.ratio(walk) * (1 + 1e-9), walk
                if not graph.is_loop(walk):
                    yield curve
                if ratio == np.inf:
                    break
            if best is not None and graph.is_loop(best) and tuple(best) not in tried:
                tried.add(tuple(best))
                yield from _repeated(graph, best, deadline)
            if ratio == np.inf:
                return


def _repeated(graph: "_Graph", loop: list[int], deadline: float) -> Iterator[Curve]:
    laps = 1
    while laps * len(loop) <= _MOST_STRETCHES and time.monotonic() < deadline:
        if isinstance(curve := graph.curve(loop * laps), int):
            return
        yield curve
        laps *= 2


def _velocity_lists(goal: Goal, partition: Partition, hints: Floats) -> Iterator[list[Vector]]:
    size = len(goal.coordinates)
    rays = {
        ray
        for name, cell in partition.cells.items()
        for _, cone in parts(partition.cones[name], cell.velocities)
        for ray in cone.generators
    }
    lengths = np.abs(hints).max(axis=1, initial=0)
    dual = {
        nearest_simple(v / lengths.max()) for v in hints[lengths > 1e-7 * lengths.max(initial=0)]
    }
    directions = rays | {primitive(v) for v in dual}
    for reach in (1, 2, 4, 6):
        if (2 * reach + 1) ** size > 250:
            return
        box = product(range(-reach, reach + 1), repeat=size)
        multiples = (tuple(k * x for x in ray) for ray in directions for k in range(1, reach + 1))
        small = {v for v in (*box, *multiples) if max(map(abs, v), default=0) <= 3 * reach}
        chosen = {tuple(map(Fraction, v)) for v in small}
        chosen |= {tuple(reach * x for x in v) for v in dual}
        if len(chosen) ** 2 * len(partition.cells) > _MOST_STEPS:
            return
        yield sorted(chosen, key=lambda v: (sum(map(abs, v)), v))


class _Graph:
    """Every step between two states, with its cost and its gain, in order of its target."""

    def __init__(
        self, contest: Contest, partition: Partition, velocities: Sequence[Vector]
    ) -> None:
        self._velocities = velocities
        self._floats = np.array(velocities, float)
        self._rays = np.array([primitive(v) for v in velocities], float)
        self._directions = np.unique(self._rays, axis=0, return_inverse=True)[1].ravel()
        self._passages = list(
            passages(contest.goal, contest.costs + contest.gains, partition.cells)
        )
        self._first_gain = len(contest.costs)
        self._sides: dict[tuple[str, int], int] = {}
        columns = map(
            np.concatenate, zip(*map(self._steps, range(len(self._passages))), strict=True)
        )
        target, *others = columns
        order = np.argsort(target, kind="stable")
        self._target = target[order]
        self._source, self._passage, self._cost, self._gain = (part[order] for part in others)
        self._states = 1 + len(self._sides) * len(velocities)
        self._entered, self._starts = np.unique(self._target, return_index=True)

    def _steps(self, index: int) -> tuple[NDArray[np.intp] | Floats, ...]:
        way: Passage = self._passages[index]
        (source, before), (target, after) = self._states_in(way.source), self._states_in(way.target)
        cost, gain = np.zeros((2, len(source), len(target)))
        for kind, weight, old, new, term in way.charges:
            x = after @ np.array(new, float) - (before @ np.array(old, float))[:, None]
            x[np.abs(x) < 1e-12] = 0
            if kind == "rise":
                cost[x < 0] = np.inf
            elif term >= self._first_gain:
                gain -= float(weight) * (np.abs(x) if kind == "size" else x)
            else:
                cost += float(weight) * (np.abs(x) if kind == "size" else x)
        rows, columns = np.nonzero(np.isfinite(cost) & (source[:, None] != target))
        passage = np.full(len(rows), index)
        return target[columns], source[rows], passage, cost[rows, columns], gain[rows, columns]

    def _states_in(self, side: Side | None) -> tuple[NDArray[np.intp], Floats]:
        if side is None:
            return np.array([_REST]), np.zeros((1, self._floats.shape[1]))
        walls = np.array(side.velocities.walls, float).reshape(-1, self._floats.shape[1])
        inside = np.flatnonzero((self._rays @ walls.T >= 0).all(axis=1))
        block = self._sides.setdefault((side.cell, side.paid), len(self._sides))
        return 1 + block * len(self._floats) + inside, self._floats[inside]

    def _lengths(self, ratio: float) -> Floats:
        """A walk beats the ratio if its length is negative. The small toll keeps walks short."""
        return np.asarray(self._cost - self._gain / ratio + 1e-11)

    def _relaxed(self, distances: Floats, lengths: Floats) -> tuple[Floats, Floats]:
        arrivals = distances[self._source] + lengths
        nearest = np.full(self._states, np.inf)
        nearest[self._entered] = np.minimum.reduceat(arrivals, self._starts)
        return nearest, arrivals

    def path(self, ratio: float) -> list[int] | None:
        """The steps of a shortest walk from rest to rest that beats the ratio."""
        lengths, layers = self._lengths(ratio), [np.full(self._states, np.inf)]
        layers[0][_REST] = 0
        while layers[-1][_REST] >= 0:
            if len(layers) > _LONGEST_PATH:
                return None
            layers.append(self._relaxed(layers[-1], lengths)[0])
            if layers[-1][_REST] >= 0:
                layers[-1][_REST] = np.inf
        walk, state = [], _REST
        for distances in reversed(layers[:-1]):
            first, last = np.searchsorted(self._target, [state, state + 1])
            arrivals = distances[self._source[first:last]] + lengths[first:last]
            walk.append(int(first + arrivals.argmin()))
            state = self._source[walk[-1]]
        return walk[::-1]

    def cycle(self, ratio: float) -> list[int] | None:
        """The steps of a cycle that beats the ratio, by Bellman and Ford's method."""
        lengths, distances = self._lengths(ratio), np.zeros(self._states)
        entries = np.full(self._states, -1)
        for _ in range(4 * _LONGEST_PATH):
            nearest, arrivals = self._relaxed(distances, lengths)
            nearer = nearest < distances - 1e-12
            if not nearer.any():
                break
            steps = np.flatnonzero(nearer[self._target] & (arrivals == nearest[self._target]))[::-1]
            entries[self._target[steps]] = steps
            distances = np.where(nearer, nearest, distances)
            state, visited = int(np.where(nearer, distances, np.inf).argmin()), []
            while entries[state] >= 0 and int(entries[state]) not in visited:
                visited.append(int(entries[state]))
                state = self._source[entries[state]]
            if entries[state] >= 0:
                loop = visited[visited.index(entries[state]) :][::-1]
                turn = int(self._source[loop].argmin())
                return loop[turn:] + loop[:turn]
        return None

    def is_loop(self, walk: list[int]) -> bool:
        return bool(self._source[walk[0]] != _REST)

    def ratio(self, walk: list[int]) -> float:
        cost = self._cost[walk].sum()
        return float(self._gain[walk].sum() / cost) if cost > 1e-10 else np.inf

    def forbid(self, step: int) -> None:
        """Forbid the step, at any speeds."""
        alike = np.flatnonzero(self._passage == self._passage[step])
        for states in (self._source, self._target):
            directions = self._directions[(states[[step, *alike]] - 1) % len(self._floats)]
            alike = alike[directions[1:] == directions[0]]
        self._cost[alike] = np.inf

    def curve(self, walk: list[int]) -> Curve | int:
        """The walk's curve, or where in the walk it fails. A loop has flat tails."""
        still = (Fraction(),) * self._floats.shape[1]
        places = [self._passages[index].points for index in self._passage[walk]]
        speeds = [self._velocities[(state - 1) % len(self._floats)] for state in self._target[walk]]
        if self.is_loop(walk):
            return curve_through([*places, places[0]], [still, *speeds, still])
        found = curve_through(places[1:-1] or places[:1], speeds[:-1])
        return found + 1 if isinstance(found, int) else found
