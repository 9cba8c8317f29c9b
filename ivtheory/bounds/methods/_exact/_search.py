"""Branch and bound over the cells of a chain, a batch at a time.

The constant is the greatest norm of the Jacobian on a cell that has an interior and no open unit.
Every such cell lies in one that waits, or has a norm of at most `_top`. A cell is dropped only on a
proof that it is empty or no steeper than that. Floats, with their rounding bounded, give most of
the proofs. Near ties, and every cell that raises `_top`, are decided in integers.
"""

import math
from contextlib import suppress
from fractions import Fraction

import numpy as np

from ivtheory.algebra import Floats, float_below
from ivtheory.bounds._chord import Chord
from ivtheory.bounds._clock import Clock, OutOfTime
from ivtheory.bounds._outputs import cut
from ivtheory.bounds._problem import ALL, Problem
from ivtheory.bounds._unfolding import LINEAR, Stage
from ivtheory.bounds.methods._exact._chain import Chain, Numbers
from ivtheory.bounds.methods._exact._ellipsoids import Ellipsoids, is_worth_ellipsoids
from ivtheory.bounds.methods._exact._frontier import Frontier, Records
from ivtheory.bounds.methods._exact._interiors import Interiors
from ivtheory.linalg import (
    Indices,
    Matrix,
    Objects,
    RationalArray,
    Scaled,
    normalized_integers,
    norms_above,
    square_root,
    squared_spectral_norm,
    zeros,
)

_BATCH_ENTRIES, _MOST_CELLS = 2**18, 256
_ROUNDS_PER_DIVE = 4
_NEAR_TIE = 1 - 1e-6


class Search:
    """For a problem with one output, which may be all of them, and an input that can vary."""

    def __init__(self, problem: Problem) -> None:
        (stages, last), (centre, halves), self._p = problem.chain, problem.frame, problem.p
        if problem.outputs != (ALL,):
            last = Matrix.of([cut(last, problem.outputs).fractions()])
        free = np.flatnonzero(halves)
        self._chain = chain = Chain(
            [*stages, Stage(last, zeros(last.shape[0]), LINEAR)], centre, free
        )
        with np.errstate(all="ignore"):
            self._interiors = Interiors(chain, None if problem.box is None else halves[free])
        self._ellipsoids = Ellipsoids(chain, self._p) if is_worth_ellipsoids(chain) else None
        vectors = self._ellipsoids.start if self._ellipsoids else np.empty(0)
        self._lines = self._ellipsoids.lines if self._ellipsoids else 1
        fields = [
            ("bound", float),
            ("line", np.int32),
            ("split", np.int32),
            ("spans", np.min_scalar_type(len(chain.spans)), chain.root.shape),
            ("basis", np.int32, (len(free) + 1,)),
            ("vectors", np.float16, vectors.shape),
        ]
        self._roots: Records | None = np.zeros(self._lines, fields)
        self._roots["bound"], self._roots["line"] = math.inf, np.arange(self._lines)
        self._roots["spans"], self._roots["vectors"] = chain.root, vectors
        self._roots["basis"] = np.arange(len(free) + 1)
        self._frontier = Frontier(self._roots.dtype)
        entries = self._interiors.entries + len(chain.root) * (len(free) + last.shape[0])
        self._batch = int(np.clip(_BATCH_ENTRIES // entries, 1, _MOST_CELLS))
        self._depth = len(chain.bending) + 1
        self._rounds = self.cells = 0
        self._top = Fraction()
        self.chord = Chord(Fraction(), centre.copy(), centre.copy())

    @property
    def is_settled(self) -> bool:
        return self._roots is None and self._frontier.ceiling < 0

    @property
    def ceiling(self) -> Fraction | None:
        """What is proved of the constant so far."""
        if self._roots is not None or (waiting := self._frontier.ceiling) == math.inf:
            return None
        top = square_root(self._top).value if self._p == 2 else self._top
        return max(top, Fraction(max(waiting, 0)))

    def offer(self, chord: Chord) -> None:
        if chord.slope >= self.chord.slope:
            self.chord = chord
            self._top = max(self._top, chord.slope ** (2 if self._p == 2 else 1))

    def run(self, clock: Clock, enough: Fraction | float, cells: float = math.inf) -> None:
        """Until it is settled, has a chord that is steep enough, or has made so many cells.

        Dives for a steep chord take turns with the cells that hold the ceiling up.
        """
        with suppress(OutOfTime), np.errstate(all="ignore"):
            while not self.is_settled and self.chord.slope < enough and self.cells < cells:
                clock.check()
                if self._roots is not None:
                    centre = np.eye(len(self._chain.free) + 1)[[-1] * self._lines]
                    forms = self._chain.floats.forms(self._roots["spans"])
                    self._frontier.add(self._bounded(self._roots, forms, centre, clock))
                    self._roots = None
                    continue
                is_diving = self._rounds // self._depth % _ROUNDS_PER_DIVE == 0
                count = min(1 + 2 * self.cells // self._depth, self._batch)
                places, parents = self._frontier.first(count, latest=is_diving)
                children = self._children(parents, clock)
                self._frontier.drop(places, self._floor)
                self._frontier.add(children)
                self._rounds, self.cells = self._rounds + 1, self.cells + 2 * len(parents)

    @property
    def _floor(self) -> float:
        return float_below(square_root(self._top).lower if self._p == 2 else self._top)

    def _children(self, parents: Records, clock: Clock) -> Records:
        records = np.repeat(parents, 2)
        cells, places = records["spans"], (np.arange(len(records)), records["split"])
        cells[places] = self._chain.halves[cells[places], places[0] % 2]
        forms = self._chain.floats.forms(cells)
        kept, points = self._interiors.kept(cells, forms, records["basis"], records["split"], clock)
        return self._bounded(records[kept], [form[kept] for form in forms], points[kept], clock)

    def _bounded(
        self, records: Records, forms: list[Floats], points: Floats, clock: Clock
    ) -> Records:
        """Those that must wait, each with its bound and the unit to split."""
        chain, cells, floor = self._chain, records["spans"], self._floor
        if not len(records):
            return records
        middle, radius, shares = chain.floats.jacobians(cells, forms)
        sizes, error = np.abs(middle) + radius, chain.floats.jacobian_error
        if self._p == 2:
            norms = np.fmin(norms_above(sizes), norms_above(middle) + norms_above(radius))
        else:
            norms = self._line_sums(sizes, records["line"])
        bounds, is_open = np.fmin(records["bound"], norms + error), chain.is_open[cells]
        waits = is_open.any(axis=1)
        for index in np.argsort(-bounds).tolist():
            if bounds[index] <= floor:
                break
            if not waits[index]:
                clock.require(chain.exact_cost)
                self._settle(cells[index], points[index], clock)
                floor = self._floor
            elif not norms[index] * _NEAR_TIE - error > floor:
                clock.require(chain.exact_cost)
                waits[index] = (
                    self._exact_bound(cells[index], records["line"][[index]])[0] > self._top
                )
        waits &= bounds > floor
        records["bound"] = bounds
        records, shares, is_open = records[waits], shares[waits], is_open[waits]
        if self._ellipsoids and len(records):
            tighter, shares, vectors = self._ellipsoids.bounds(
                records["spans"], records["line"], records["vectors"].astype(float)
            )
            records["bound"], records["vectors"] = np.fmin(records["bound"], tighter), vectors
        is_next = is_open & (chain.layer_of == chain.layer_of[is_open.argmax(axis=1), np.newaxis])
        records["split"] = np.where(is_next, np.nan_to_num(shares), -1).argmax(axis=1)
        return np.asarray(records[records["bound"] > floor])

    def _line_sums(self, sizes: Numbers, lines: Indices | None) -> Numbers:
        sums = sizes.sum(axis=1 if self._p == 1 else 2)
        is_all = lines is None or self._lines == 1
        return np.asarray(sums.max(axis=1) if is_all else sums[np.arange(len(sums)), lines])

    def _exact_bound(self, cell: Indices, line: Indices | None) -> tuple[Fraction, Objects]:
        """By intervals, and squared for p = 2; and a multiple of the middle Jacobian."""
        integers, cells = self._chain.integers, cell[np.newaxis]
        middle, radius, _ = integers.jacobians(cells, integers.forms(cells))
        sizes = np.abs(middle) + radius if radius.any() or self._p != 2 else middle
        if self._p != 2:
            return Fraction(self._line_sums(sizes, line)[0], integers.scale), middle[0]
        if 1 in sizes.shape[1:]:
            return Fraction((sizes * sizes).sum(), integers.scale**2), middle[0]
        return squared_spectral_norm(Matrix.of(sizes[0])).value / integers.scale**2, middle[0]

    def _settle(self, cell: Indices, guess: Floats, clock: Clock) -> None:
        power, jacobian = self._exact_bound(cell, None)
        if power <= self._top or (walls := self._interiors.exact_walls(cell)) is None:
            return
        if (point := self._interiors.point(walls, guess, clock)) is None:
            return
        direction, slope = _steepest_direction(jacobian, self._p)
        rates = zip(walls.dot(point), walls[:, :-1].dot(direction), strict=True)
        room = (Fraction(height, -2 * rate * point[-1]) for height, rate in rates if rate < 0)
        start, end = self._chain.centre.copy(), self._chain.centre.copy()
        start[self._chain.free] += Scaled(point[:-1], point[-1]).fractions()
        step = min(room, default=Fraction(1, max(abs(direction))))
        end[self._chain.free] = start[self._chain.free] + step * direction
        scale = self._chain.integers.scale
        slope = square_root(slope / scale**2).lower if self._p == 2 else slope / scale
        self._top = power
        self.offer(Chord(slope, start, end))


def _steepest_direction(jacobian: Objects, p: float) -> tuple[Objects, Fraction]:
    """In integers, with the stretch along it, which is squared for p = 2."""
    if p != 2:
        sums = np.abs(jacobian).sum(axis=0 if p == 1 else 1)
        line = int(np.argmax(sums))
        column = (np.arange(jacobian.shape[1]) == line).astype(int).astype(object)
        return column if p == 1 else np.sign(jacobian[line]), Fraction(sums[line])
    direction = jacobian[0]
    if len(jacobian) > 1:
        floats, _ = normalized_integers(jacobian, 1)
        direction = RationalArray.of(np.linalg.svd(floats, full_matrices=False)[2][0]).integers[0]
    rises = jacobian.dot(direction)
    return direction, Fraction(rises.dot(rises), direction.dot(direction))
