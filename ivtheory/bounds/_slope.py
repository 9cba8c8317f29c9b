"""A lower bound on a Lipschitz constant: a steep slope, found in floats and confirmed exactly.

The gradient's size is flat almost everywhere, so it cannot be climbed as it is. Two searches take
turns. One softens the kinks, climbs, and hardens them again, which suits many inputs. The other
breeds a population of points, which finds thin regions among few.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

import numpy as np

from ivtheory._support import Progress, require_integer
from ivtheory.algebra import Floats, Number, to_float
from ivtheory.bounds._chord import Chord
from ivtheory.bounds._clock import Clock
from ivtheory.bounds._cost import float_cost
from ivtheory.bounds._directions import dual, norms, rescaled, steepest_directions
from ivtheory.bounds._problem import ALL, Output, Problem
from ivtheory.bounds._unfolding import unfolded
from ivtheory.linalg import RationalArray, exactly, square_root
from ivtheory.networks import (
    Activation,
    GradientRules,
    Network,
    exact_outputs,
    float_values,
    grouped,
    walk_back,
)

_ROUNDS = 4
_CLIMB_STEPS, _CLIMBERS = 200, 8
_SOFTEST, _HARDEST, _STRIDE = 1.0, 0.03, 0.25
_GENERATIONS, _POPULATION, _CULLS = 400, 256, 8
_COST_OF_A_SEARCH = 6e7
_UNFOLDED_UNITS = 2**16
_CHORD_BITS = 48
_INSIDE = 1 - 2.0**-30


def steepest_slope(
    net: Network,
    *,
    p: float = math.inf,
    output: Output | None = None,
    box: object = None,
    seed: int = 0,
    seconds: Number | None = None,
) -> Chord:
    """The steepest chord found, in the box or anywhere. No Lipschitz constant is below its slope.

    The search has a fixed length, of a few seconds at most. With `seconds` it goes on that long.
    """
    return steepest_slopes(net, [output], p=p, box=box, seed=seed, seconds=seconds)[0]


def steepest_slopes(
    net: Network,
    outputs: Iterable[Output | None],
    *,
    p: float = math.inf,
    box: object = None,
    seed: int = 0,
    seconds: Number | None = None,
    progress: Progress | None = None,
) -> tuple[Chord, ...]:
    """`steepest_slope` for each of the outputs, which share the effort."""
    problem, chords = Problem.of(net, p, outputs, box), []
    require_integer(seed, "seed", least=0)
    clock, count = (
        Clock.of(math.inf if seconds is None else seconds, progress),
        len(problem.outputs),
    )
    for index, single in enumerate(problem.singles()):
        part = clock.share(count - index)
        rounds = _ROUNDS / count if part.deadline == math.inf else math.inf
        chords.append(steepest_chord(single, seed, part, rounds=rounds))
        if seconds is None:
            clock.report(index + 1, count)
    return tuple(chords)


def steepest_chord(problem: Problem, seed: int, clock: Clock, *, rounds: float) -> Chord:
    """For a problem with one output. Less than one round is a shorter round."""
    with np.errstate(all="ignore"):
        search = _Search(problem, np.random.default_rng(seed), min(rounds, 1))
        for _ in search.steps(rounds):
            if clock.is_up():
                break
        return search.chord()


class _SoftGates(GradientRules):
    """Each kink is spread over its unit's width."""

    def __init__(self, values: Sequence[Floats], spreads: Sequence[Floats], widths: Floats) -> None:
        super().__init__(values)
        self._spreads, self._widths = spreads, widths

    def activation(self, node: Activation, pull: Floats) -> Floats:
        operand, widths = self.values[node.parent], self._widths * self._spreads[node.parent]
        slopes = np.empty_like(operand)
        for function, units in node.groups:
            slope: Floats | float = to_float(function.slopes[0] + function.slopes[-1]) / 2
            for knot, (before, after) in zip(
                function.knots, pairwise(function.slopes), strict=True
            ):
                past = (operand[:, units] - to_float(knot)) / widths[:, units]
                slope = slope + to_float(after - before) / 2 * past / np.sqrt(1 + past * past)
            slopes[:, units] = slope
        return pull * slopes


class _Search:
    """Points are measured from the box's centre, in its half widths."""

    def __init__(self, problem: Problem, random: np.random.Generator, effort: float) -> None:
        self._problem, self._random = problem, random
        net = grouped(problem.net)
        self._net = unfolded(net)[0] if sum(net.sizes) <= _UNFOLDED_UNITS else net
        self._centre, self._halves = (np.array([*map(to_float, side)]) for side in problem.frame)
        self._limit = math.inf if problem.box is None else _INSIDE
        self._passes = effort * _COST_OF_A_SEARCH / float_cost(self._net)
        self._steepness = -1.0
        self._point = self._gradient = np.zeros(net.input_size)

    def steps(self, rounds: float) -> Iterator[None]:
        bends = sum(self._net.sizes[1:]) // 2
        for done in itertools.count():
            # A small network has few regions, and one short round finds the steepest.
            if done >= rounds or (done and bends < 100 and rounds < math.inf):
                return
            yield from self._climb(
                int(np.clip(self._passes / _CLIMBERS / 3, 8, min(8 + 3 * bends, _CLIMB_STEPS)))
            )
            generations = min(16 + 2 * bends, _GENERATIONS, int(self._passes) // 32)
            if generations >= _CULLS:
                yield from self._breed(
                    generations, min(_POPULATION, int(self._passes) // generations // 2 * 2)
                )

    def _climb(self, steps: int) -> Iterator[None]:
        """Adam, on the softened slope. Its gradient is the change in gradient along the chord."""
        size, p = self._net.input_size, self._problem.p
        scales = self._scales(_CLIMBERS, 10)
        points = self._inside(scales * self._random.standard_normal((_CLIMBERS, size)))
        spreads = [
            value.std(axis=0) + 1e-300
            for value in self._values(self._inside(self._random.standard_normal((16, size))))
        ]
        rows, gradients = self._rows(_CLIMBERS), self._random.standard_normal(points.shape)
        drift, squares = np.zeros((2, *points.shape))
        for step, softness in enumerate(np.geomspace(_SOFTEST, _HARDEST, steps), start=1):
            reach = 1e-4 * softness * scales * rescaled(self._offsets(gradients))
            values = self._values(np.vstack([points + reach, points - reach]))
            rules = _SoftGates(values, spreads, np.tile(softness * scales, (2, 1)))
            ahead, behind = np.split(self._gradients(rules, np.tile(rows, (2, 1))), 2)
            gradients, rise = ahead + behind, rescaled((ahead - behind) * self._halves)
            drift, squares = 0.9 * drift + 0.1 * rise, 0.99 * squares + 0.01 * rise**2
            stride = drift / np.sqrt(squares / (1 - 0.99**step) + 1e-12)
            points = self._inside(points + _STRIDE * softness**0.5 * scales * stride)
            if self._problem.outputs == (ALL,):
                rows = steepest_directions(np.subtract(*np.split(values[-1], 2)), dual(p))
            if step % 4 == 0:
                self._score(points, rows)
                yield

    def _breed(self, generations: int, count: int) -> Iterator[None]:
        """A child replaces its parent unless it is much less steep. Culls take the worse half."""
        shape = count, self._net.input_size
        points = self._inside(self._scales(count, 300) * self._random.standard_normal(shape))
        rows = self._rows(count)
        if self._limit < math.inf or shape[1] > count:
            points[0] = self._point
        scores = self._score(points, rows)
        for generation in range(1, generations + 1):
            sizes = (
                np.abs(points)
                if generation % 4 == 0
                else norms(points, 2)[:, None] / shape[1] ** 0.5
            )
            jumps = 10 ** self._random.uniform(-3, 0.3, (count, 1)) * self._random.standard_normal(
                shape
            )
            children = self._inside(points + sizes * jumps)
            found = self._score(children, rows)
            is_kept = found >= 0.9 * scores
            points[is_kept], scores[is_kept] = children[is_kept], found[is_kept]
            if generation % (generations // _CULLS) == 0:
                kept = np.tile(np.argsort(-scores)[: count // 2], 2)
                points, rows, scores = points[kept], rows[kept], scores[kept]
            yield

    def _scales(self, count: int, greatest: float) -> Floats:
        least, most = (0.01, greatest) if self._limit == math.inf else (0.2, 2.0)
        return np.geomspace(least, most, count)[:, np.newaxis]

    def _inside(self, points: Floats) -> Floats:
        limit = min(self._limit, 1e100)
        return np.clip(points, -limit, limit)

    def _offsets(self, gradients: Floats) -> Floats:
        """The steepest directions, in half widths."""
        directions = steepest_directions(gradients, self._problem.p)
        return np.asarray(np.nan_to_num(directions / self._halves, posinf=0, neginf=0))

    def _rows(self, count: int) -> Floats:
        """How each point weighs the outputs."""
        (output,), shape = self._problem.outputs, (count, self._net.output_size)
        if output == ALL:
            return steepest_directions(self._random.standard_normal(shape), dual(self._problem.p))
        rows = np.zeros(shape)
        for index, sign in zip(np.atleast_1d(output), (1, -1), strict=False):
            rows[:, index] += sign
        return rows

    def _values(self, points: Floats) -> list[Floats]:
        return float_values(self._net.nodes, self._centre + self._halves * points)

    def _gradients(self, rules: GradientRules, rows: Floats) -> Floats:
        *_, (_, gradients) = walk_back(self._net.nodes, rules, rows)
        return np.asarray(np.nan_to_num(gradients) * (self._halves > 0))

    def _score(self, points: Floats, rows: Floats) -> Floats:
        """The size of the true gradient at each point. The greatest so far is kept."""
        gradients = self._gradients(GradientRules(self._values(points)), rows)
        scores = norms(gradients, dual(self._problem.p))
        if scores[best := int(scores.argmax())] > self._steepness:
            self._steepness = scores[best]
            self._point, self._gradient = points[best].copy(), gradients[best]
        return scores

    def chord(self) -> Chord:
        """The exact slope of a short chord. It is a true slope even if it crosses a knot."""
        (output,), p = self._problem.outputs, self._problem.p
        centre, halves = self._problem.frame
        (direction,) = steepest_directions(self._gradient[np.newaxis], p)
        direction = direction if direction.any() else (halves > 0).astype(float)
        start = centre + halves * RationalArray.of(self._point).fractions()
        length = min(halves[halves > 0], default=Fraction()) / 2**_CHORD_BITS
        step = RationalArray.of(direction).fractions() * length
        ends = RationalArray.of(np.array([start, start + step]))
        (before, after), denominator = exact_outputs(self._problem.net.nodes, ends)
        rises = after - before
        if output != ALL:
            rises = rises.dot(self._rows(1).astype(int).astype(object).T)
        if p == 2:
            square = Fraction(rises.dot(rises), denominator**2) / (step.dot(step) or 1)
            return Chord(square_root(exactly(square)).lower, start, start + step)
        norm = sum if p == 1 else max
        slope = Fraction(norm(map(abs, rises)), denominator) / (norm(map(abs, step)) or 1)
        return Chord(slope, start, start + step)
