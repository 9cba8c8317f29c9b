"""The true Lipschitz constant: branch and bound over activation regions, in integers.

A cell is an open polyhedron on which the layers before one are affine. Intervals of slopes bound
the gradient over it. The cell with the greatest bound is split, at a knot of one unit, until its
gradient is a single vector. A part with no interior is dropped.
"""

import heapq
import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ivtheory._support import LimitError
from ivtheory.bounds._chord import Bracket, Chord
from ivtheory.bounds._clock import Clock, OutOfTime
from ivtheory.bounds._outputs import cut, dual_norm_power
from ivtheory.bounds._problem import Problem
from ivtheory.bounds._slope import steepest_chord
from ivtheory.bounds._unfolding import LINEAR, Stage
from ivtheory.bounds.methods._atomic import atomic
from ivtheory.bounds.methods._exact._region import Region
from ivtheory.linalg import Indices, Matrix, Objects, Scaled, combine, exactly, square_root, zeros
from ivtheory.networks import piece_offsets

MAX_INPUTS = 1024

_CELLS_BEFORE_A_SEARCH = 1000
_BEST_FIRST_BYTES, _MOST_BYTES = 2**28, 2**30


class _Layer:
    """A stage's pieces over one denominator, and intervals for the gradient in its units."""

    def __init__(self, stage: Stage, least: Scaled, greatest: Objects) -> None:
        self.stage = stage
        functions = stage.activation.functions
        self.functions = functions * (len(greatest) // len(functions))
        pieces = {g: (g.slopes, piece_offsets(g)) for g, _ in stage.activation.groups}
        self.denominator = math.lcm(
            *(value.denominator for both in pieces.values() for value in itertools.chain(*both))
        )
        tables = {
            g: [[int(value * self.denominator) for value in values] for values in both]
            for g, both in pieces.items()
        }
        self.slopes, self.offsets = zip(*(tables[g] for g in self.functions), strict=True)
        self._pulls = list(zip(least.integers, greatest, strict=True))
        self.pull_denominator = 2 * self.denominator * least.denominator
        self.spans = np.array([(0, len(g.knots)) for g in self.functions], dtype=np.intp)
        ranges = [self.pull(unit, *span) for unit, span in enumerate(self.spans.tolist())]
        self.pulls = np.array(ranges, dtype=object)

    def pull(self, unit: int, first: int, last: int) -> tuple[int, int]:
        """The middle and the radius of the gradient before the activation, on these pieces."""
        slopes = self.slopes[unit][first : last + 1]
        corners = [pull * slope for pull in self._pulls[unit] for slope in slopes]
        return max(corners) + min(corners), max(corners) - min(corners)


class _Map(NamedTuple):
    """A layer's inputs on a cell: a row for each free coordinate, and then the constants."""

    depth: int
    rows: Scaled
    sizes: Objects
    totals: Objects


class _Cell(NamedTuple):
    """The part of `region` beyond `wall`, which is looked for only when the cell's turn comes."""

    region: Region
    wall: Objects | None
    affine: _Map
    spans: Indices
    pulls: Objects
    middle: Objects
    radius: Objects


def exact(problem: Problem, clock: Clock) -> Iterator[Bracket]:
    if problem.net.input_size > MAX_INPUTS:
        raise LimitError(
            f"the network has {problem.net.input_size:,} inputs, but exact takes at most "
            f"{MAX_INPUTS:,}"
        )
    stages, last = problem.chain
    for index, (single, ceiling) in enumerate(
        zip(problem.singles(), atomic(problem, clock), strict=True)
    ):
        part = clock.share(len(problem.outputs) - index)
        search = _Search(single, _layers(stages, cut(last, single.outputs)))
        search.run(part.share(4), _CELLS_BEFORE_A_SEARCH)
        if search.is_open:
            search.offer(steepest_chord(single, 0, part.share(4), effort=1 / 4))
            search.run(part, math.inf)
        yield search.bracket(ceiling.value)


def _layers(stages: Sequence[Stage], row: Scaled) -> list[_Layer]:
    middle, radius = Scaled(np.ones(1, dtype=object), 1), np.zeros(1, dtype=object)
    layers = []
    for stage in reversed([*stages, Stage(Matrix.of([row.fractions()]), zeros(1), LINEAR)]):
        least = Scaled(middle.integers - radius, middle.denominator)
        layers.append(layer := _Layer(stage, least, middle.integers + radius))
        middles, radii = (Scaled(column, layer.pull_denominator) for column in layer.pulls.T)
        middle = stage.weight.transpose().apply_exactly(middles)
        radius = abs(stage.weight).transpose().apply_exactly(radii).integers
    return layers[::-1]


class _Search:
    """Bounds are held as powers: squares for p = 2."""

    def __init__(self, problem: Problem, layers: list[_Layer]) -> None:
        self._problem, self._layers = problem, layers
        self._centre, halves = problem.frame
        self._free = np.flatnonzero(halves)
        self._best = Fraction()
        self._chord = Chord(Fraction(), self._centre.copy(), self._centre.copy())
        self._order = itertools.count(0, -1)
        self._heap: list[tuple[Fraction, int, _Cell]] = []
        self._stack: list[tuple[Fraction, int, _Cell]] = []
        self._is_full = False
        size = len(self._free)
        if not size:
            return
        walls = np.zeros((0 if problem.box is None else 2 * size, size + 1), dtype=object)
        for wall, (place, sign) in zip(
            walls, itertools.product(range(size), (1, -1)), strict=False
        ):
            half = halves[self._free[place]]
            wall[place], wall[-1] = sign * half.denominator, half.numerator
        constants = Scaled.of(self._centre.tolist())
        rows = np.zeros((size + 1, len(halves)), dtype=object)
        rows[np.arange(size), self._free], rows[-1] = constants.denominator, constants.integers
        root = self._entered(
            Region.around_origin(size, walls), 0, Scaled(rows, constants.denominator)
        )
        self._heap.append(self._entry(root))

    @property
    def is_open(self) -> bool:
        return self._ceiling() > self._best

    def offer(self, chord: Chord) -> None:
        power = chord.slope ** (2 if self._problem.p == 2 else 1)
        if power > self._best:
            self._best, self._chord = power, chord

    def run(self, clock: Clock, cells: float) -> None:
        """Best first; but when that holds too many cells, each in turn is searched to its end."""
        with suppress(OutOfTime):
            while cells > 0 and (self._stack or (self._heap and -self._heap[0][0] > self._best)):
                clock.check()
                key, _, cell = self._stack[-1] if self._stack else self._heap[0]
                children = self._children(cell, clock) if -key > self._best else []
                self._stack.pop() if self._stack else heapq.heappop(self._heap)
                entries = [entry for entry in map(self._entry, children) if -entry[0] > self._best]
                size = _bytes(cell)
                if self._stack or len(self._heap) * size > _BEST_FIRST_BYTES:
                    self._stack += sorted(entries, reverse=True)
                else:
                    for entry in entries:
                        heapq.heappush(self._heap, entry)
                self._is_full = len(self._stack) * size > _MOST_BYTES
                cells = 0 if self._is_full else cells - 1

    def bracket(self, ceiling: Fraction) -> Bracket:
        value = min(self._root(max(self._ceiling(), self._best))[1], ceiling)
        cause = "reached its memory limit" if self._is_full else "ran out of time"
        is_open = self.is_open and value > self._chord.slope
        notices = (f"exact {cause}, so it gives a bracket around the constant",) * is_open
        return Bracket(value, self._chord.slope, notices, chord=self._chord)

    def _ceiling(self) -> Fraction:
        return -min((entry[0] for entry in self._heap[:1] + self._stack), default=Fraction())

    def _root(self, power: Fraction) -> tuple[Fraction, Fraction]:
        root = square_root(power) if self._problem.p == 2 else exactly(power)
        return root.lower, root.value

    def _power(self, cell: _Cell) -> Fraction:
        denominator = (
            cell.affine.rows.denominator * self._layers[cell.affine.depth].pull_denominator
        )
        return dual_norm_power(np.abs(cell.middle) + cell.radius, denominator, self._problem.p)

    def _entry(self, cell: _Cell) -> tuple[Fraction, int, _Cell]:
        return -self._power(cell), next(self._order), cell

    def _entered(self, region: Region, depth: int, inputs: Scaled) -> _Cell:
        layer = self._layers[depth]
        images = layer.stage.weight.apply_exactly(inputs)
        bias, denominator = layer.stage.bias.integers
        constants = np.zeros_like(images.integers)
        constants[-1] = bias
        rows = combine(np.add, [images, Scaled(constants, denominator)])
        sizes = np.abs(rows.integers[:-1])
        middle, radius = rows.integers[:-1].dot(layer.pulls[:, 0]), sizes.dot(layer.pulls[:, 1])
        affine = _Map(depth, rows, sizes, sizes.sum(axis=0))
        return _Cell(region, None, affine, layer.spans, layer.pulls, middle, radius)

    def _children(self, cell: _Cell, clock: Clock) -> list[_Cell]:
        region = cell.region if cell.wall is None else cell.region.cut(cell.wall, clock.check)
        if region is None:
            return []
        if not cell.radius.any():
            self._settle(cell, region)
            return []
        depth, (rows, denominator), _, totals = cell.affine
        layer = self._layers[depth]
        undecided = np.flatnonzero(cell.spans[:, 0] < cell.spans[:, 1])
        if not len(undecided):
            pieces = cell.spans[:, 0].tolist()
            slopes, offsets = (
                np.array(list(map(list.__getitem__, table, pieces)), dtype=object)
                for table in (layer.slopes, layer.offsets)
            )
            outputs = rows * slopes
            outputs[-1] += offsets * denominator
            return [
                self._entered(region, depth + 1, Scaled(outputs, denominator * layer.denominator))
            ]
        unit = int(undecided[np.argmax(cell.pulls[undecided, 1] * totals[undecided])])
        first, last = cell.spans[unit].tolist()
        piece = (first + last) // 2
        knot = layer.functions[unit].knots[piece]
        wall = rows[:, unit] * knot.denominator
        wall[-1] -= knot.numerator * denominator
        below, above = (first, piece), (piece + 1, last)
        if not totals[unit]:
            return [self._narrowed(cell, region, None, unit, above if wall[-1] > 0 else below)]
        sides = (-wall, below), (wall, above)
        return [self._narrowed(cell, region, side, unit, span) for side, span in sides]

    def _narrowed(
        self, cell: _Cell, region: Region, wall: Objects | None, unit: int, span: tuple[int, int]
    ) -> _Cell:
        depth, rows, sizes, _ = cell.affine
        spans, pulls = cell.spans.copy(), cell.pulls.copy()
        spans[unit], pulls[unit] = span, self._layers[depth].pull(unit, *span)
        moved, shrunk = pulls[unit] - cell.pulls[unit]
        middle = cell.middle + rows.integers[:-1, unit] * moved
        return _Cell(
            region, wall, cell.affine, spans, pulls, middle, cell.radius + sizes[:, unit] * shrunk
        )

    def _settle(self, cell: _Cell, region: Region) -> None:
        direction = cell.middle
        if self._problem.p != 2:
            direction = np.sign(direction)
        if self._problem.p == 1:
            direction[np.arange(len(direction)) != np.argmax(np.abs(cell.middle))] = 0
        start, end = self._centre.copy(), self._centre.copy()
        for point, offset in zip((start, end), region.segment(direction), strict=True):
            point[self._free] += offset
        self._best = self._power(cell)
        self._chord = Chord(self._root(self._best)[0], start, end)


def _bytes(cell: _Cell) -> int:
    """About what a cell holds that no other does."""
    region = cell.region
    return 1000 + region.table.size * (40 + region.divisor.bit_length() // 8) + 32 * len(cell.spans)
