"""A lower bound on a Lipschitz constant: a steep slope, found in floats and confirmed exactly.

The gradient's size is flat almost everywhere, so it cannot be climbed as it is. Two searches take
turns. One softens the kinks, climbs, and hardens them again, which suits many inputs. The other
breeds a population of points, which finds thin regions among few.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from ivtheory.algebra import Floats, to_float
from ivtheory.bounds._chord import Chord
from ivtheory.bounds._clock import Clock
from ivtheory.bounds._cost import float_cost
from ivtheory.bounds._directions import dual, norms, rescaled, steepest_directions
from ivtheory.bounds._problem import ALL, Problem
from ivtheory.bounds._unfolding import unfolded
from ivtheory.linalg import RationalArray, square_root
from ivtheory.networks import (
    Activation,
    Affine,
    GradientRules,
    Pool,
    exact_outputs,
    float_values,
    walk_back,
    walk_to_output,
)

_ROUNDS = 4
_CLIMB_STEPS, _LEAST_CLIMB_STEPS, _CLIMBERS = 240, 40, 8
_PASSES_PER_STEP = 3 * _CLIMBERS
_SOFTEST, _HARDEST, _STRIDE = 1.0, 0.03, 0.3
_GENERATIONS, _POPULATION, _CULLS = 400, 256, 8
_TOLERANCE = 0.75
_FEW_INPUTS, _SMALL_UNITS = 16, 200
_SAMPLES_PER_UNIT, _SAMPLES_AT_ONCE = 4000, 2048
_FULL_COST = 2.4e8
_UNFOLDED_MEMBERS = 2**15
_CHORD_BITS = 48
_INSIDE = 1 - 2.0**-30


def steepest_chord(problem: Problem, seed: int, clock: Clock, *, effort: float) -> Chord:
    """For a problem with one output. An effort of 1 is the default; inf lasts until time is up."""
    with np.errstate(all="ignore"):
        search = _Search(problem, np.random.default_rng(seed))
        for _ in search.steps(effort):
            if clock.is_up():
                break
        return search.chord()


class _SoftGates:
    """Rules for an unfolded network in which each kink is spread over its unit's width.

    Forwards they carry a direction. Backwards they carry the softened gradient, above the gradient
    of the softened slope in that direction.
    """

    def __init__(self, values: Sequence[Floats], spreads: Sequence[Floats], widths: Floats) -> None:
        self._values, self._spreads, self._widths = values, spreads, widths
        self.gates: dict[int, tuple[Floats, Floats]] = {}

    def affine(self, node: Affine, operands: Sequence[Floats]) -> Floats:
        return reduce(np.add, (w.apply(x) for w, x in zip(node.weights, operands, strict=True)))

    def activation(self, node: Activation, operand: Floats) -> Floats:
        values, widths = self._values[node.parent], self._widths * self._spreads[node.parent]
        slopes, bends = np.zeros((2, *values.shape))
        for function, units in node.groups:
            slopes[:, units] = to_float(function.slopes[0] + function.slopes[-1]) / 2
            for knot, (left, right) in zip(function.knots, pairwise(function.slopes), strict=True):
                past = (values[:, units] - to_float(knot)) / widths[:, units]
                fall = 1 / np.sqrt(1 + past * past)
                slopes[:, units] += to_float(right - left) / 2 * past * fall
                bends[:, units] += to_float(right - left) / 2 * fall * fall * fall
        self.gates[id(node)] = slopes, operand * bends / widths
        return np.asarray(operand * slopes)


class _SoftGradients(GradientRules):
    def __init__(self, values: Sequence[Floats], forward: _SoftGates) -> None:
        super().__init__(values)
        self._gates = forward.gates

    def activation(self, node: Activation, pull: Floats) -> Floats:
        (slopes, bends), count = self._gates[id(node)], len(pull) // 2
        rises = super().activation(node, pull[count:]) + pull[:count] * bends
        return np.vstack([pull[:count] * slopes, rises])


class _Search:
    """Points are measured from the box's centre, in its half widths."""

    def __init__(self, problem: Problem, random: np.random.Generator) -> None:
        self._problem, self._random = problem, random
        net = problem.net
        # The pool of a min-max network is too large to unfold, and has no slope to find but 1.
        compared = sum(len(node.members) for node in net.nodes if isinstance(node, Pool))
        bent = sum(net.sizes[node.parent] for node in net.nodes if isinstance(node, Activation))
        self._is_unfolded = compared <= max(_UNFOLDED_MEMBERS, 4 * bent)
        self._net = unfolded(net)[0] if self._is_unfolded else net
        self._centre, self._halves = (np.array([*map(to_float, side)]) for side in problem.frame)
        self._steepness = -1.0
        self._point = self._gradient = np.zeros(net.input_size)

    def steps(self, effort: float) -> Iterator[None]:
        """Rounds of both searches, which pause often, so that the caller may stop."""
        units, size = sum(self._net.sizes[1:]), self._net.input_size
        budget = min(effort, 1) * _FULL_COST / float_cost(self._net)
        rounds = int(np.clip(budget / _PASSES_PER_STEP / _CLIMB_STEPS, 1, _ROUNDS))
        shares: Iterable[float] = [1 / rounds] * (1 if units < _SMALL_UNITS else rounds)
        if effort == math.inf:
            shares = (2 ** min(done, 20) / _ROUNDS for done in itertools.count())
        if units < _SMALL_UNITS:
            yield from self._sample(int(min(budget, _SAMPLES_PER_UNIT * units)))
        for share in shares:
            children = int(share * budget * min(_FEW_INPUTS / size, 1))
            generations = min(_CULLS + units, _GENERATIONS, children // 16) // _CULLS * _CULLS
            count = min(_POPULATION, children // (generations or 1) // 2 * 2 + 2)
            yield from self._breed(generations, count)
            if self._is_unfolded:
                steps = max(int(share * budget / _PASSES_PER_STEP), _LEAST_CLIMB_STEPS)
                yield from self._climb(min(steps, 12 + units, _CLIMB_STEPS))

    def _sample(self, count: int) -> Iterator[None]:
        """A small network has few regions, so random points visit nearly all."""
        for _start in range(0, count, _SAMPLES_AT_ONCE):
            points, _ = self._starts(_SAMPLES_AT_ONCE, 0.3, 100)
            self._score(points, self._values(points), self._rows(len(points)))
            yield

    def _climb(self, steps: int) -> Iterator[None]:
        """Adam, on the softened slope."""
        nodes, p, noise = self._net.nodes, self._problem.p, self._random.standard_normal
        probes = self._values(self._inside(noise((16, self._net.input_size))))
        spreads = [values.std(axis=0) + 1e-300 for values in probes]
        points, scales = self._starts(_CLIMBERS, 0.01, 10)
        rows, gradients = self._rows(_CLIMBERS), noise(points.shape) * (self._halves > 0)
        drift, squares = np.zeros((2, *points.shape))
        for step, softness in enumerate(np.geomspace(_SOFTEST, _HARDEST, steps), start=1):
            values = self._values(points)
            gates: Any = _SoftGates(values, spreads, softness * scales)
            outputs = walk_to_output(nodes, gates, steepest_directions(gradients, p))
            if self._problem.outputs == (ALL,):
                rows = steepest_directions(np.nan_to_num(outputs), dual(p))
            pulls = self._gradients(_SoftGradients(values, gates), np.vstack([rows, 0 * rows]))
            gradients, rise = pulls[:_CLIMBERS], rescaled(pulls[_CLIMBERS:] * self._halves)
            drift, squares = 0.9 * drift + 0.1 * rise, 0.99 * squares + 0.01 * rise**2
            stride = drift / np.sqrt(squares / (1 - 0.99**step) + 1e-12)
            if step % 4 == 0:
                self._score(points, values, rows)
            points = self._inside(points + _STRIDE * softness**0.5 * scales * stride)
            yield

    def _breed(self, generations: int, count: int) -> Iterator[None]:
        """A child replaces its parent unless it is much less steep. Culls take the worse half.

        Steep regions are thin along their gradient, so most children are born across it.
        """
        (points, _), rows = self._starts(count, 0.01, 300), self._rows(count)
        scores, gradients = self._score(points, self._values(points), rows)
        yield
        for generation in range(1, generations + 1):
            jumps = self._random.standard_normal(points.shape)
            if generation % 4 and points.shape[1] > 1:
                normals = rescaled(gradients * self._halves)
                jumps -= normals * (normals * jumps).mean(axis=1, keepdims=True)
            sizes = np.sqrt(np.mean(points**2, axis=1, keepdims=True))
            jumps *= sizes * 10 ** self._random.uniform(-3, 0.3, (count, 1))
            children = self._inside(points + jumps)
            found, slopes = self._score(children, self._values(children), rows)
            kept = found >= _TOLERANCE * scores
            points[kept], scores[kept], gradients[kept] = children[kept], found[kept], slopes[kept]
            if generation % (generations // _CULLS) == 0:
                best = np.tile(np.argsort(-scores)[: count // 2], 2)
                points, rows, scores, gradients = (
                    a[best] for a in (points, rows, scores, gradients)
                )
            yield

    def _starts(self, count: int, least: float, most: float) -> tuple[Floats, Floats]:
        """Random points of many scales, and their scales. A box has scales of its own."""
        if self._problem.box is not None:
            least, most = 0.2, 2.0
        scales = np.geomspace(least, most, count)[:, np.newaxis]
        noise = self._random.standard_normal((count, self._net.input_size))
        return self._inside(scales * noise), scales

    def _inside(self, points: Floats) -> Floats:
        limit = 1e100 if self._problem.box is None else _INSIDE
        return np.clip(points, -limit, limit)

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
        gradients = next(pull for i, pull in walk_back(self._net.nodes, rules, rows) if i == 0)
        return np.asarray(np.nan_to_num(gradients) * (self._halves > 0))

    def _score(self, points: Floats, values: list[Floats], rows: Floats) -> tuple[Floats, Floats]:
        """The size of the true gradient at each point, and the gradient. The steepest is kept."""
        gradients = self._gradients(GradientRules(values), rows)
        scores = norms(gradients, dual(self._problem.p))
        if scores[best := int(scores.argmax())] > self._steepness:
            self._steepness = scores[best]
            self._point, self._gradient = points[best].copy(), gradients[best].copy()
        return scores, gradients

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
            return Chord(square_root(square).lower, start, start + step)
        norm = sum if p == 1 else max
        slope = Fraction(norm(map(abs, rises)), denominator) / (norm(map(abs, step)) or 1)
        return Chord(slope, start, start + step)
