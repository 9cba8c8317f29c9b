"""The range of every unit over a box, and from it a network with only the slopes that occur there.

Intervals come first. A unit whose interval holds a knot is then bounded again, by carrying linear
bounds on the activations back to the input (CROWN, Zhang et al.). An end may be infinite.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from ivtheory.algebra import Floats, PiecewiseLinear, affine, float_above, float_below, to_float
from ivtheory.bounds._box import Box
from ivtheory.bounds._cost import float_cost, is_small_job
from ivtheory.bounds._forward import TINY, Ball, EnclosedRules, ball_around, enclosed_activation
from ivtheory.bounds._unfolding import unfolded
from ivtheory.linalg import Indices, Scaled, combine, slack
from ivtheory.networks import (
    Activation,
    Affine,
    ExactRules,
    Network,
    piece_offsets,
    walk,
    walk_back,
)

_RELAXATION_COST = 5e8
_BLOCK_ENTRIES = 2**21


class _Range(NamedTuple):
    low: Any
    high: Any


def localized(net: Network, box: Box) -> Network:
    """A network that equals this one on the box, and whose units have no other knots.

    So any bound on its Lipschitz constant is a bound on this one's over the box.
    """
    if not any(isinstance(node, Activation) for node in net.nodes):
        return net
    plain, places = unfolded(net)
    found = [_float_ranges(plain, box)]
    if is_small_job(plain, 1):
        # Floats cannot show that a range ends at a knot, as it does on [0, 1].
        rules: Any = _ExactIntervals()
        found.append(list(walk(plain.nodes, rules, _Range(*box))))
    nodes = list(net.nodes)
    for index, node in enumerate(nodes):
        if isinstance(node, Activation):
            ranges = [each[places[node.parent]] for each in found]
            nodes[index] = _restricted(node, ranges)
    return Network(tuple(nodes))


def _restricted(node: Activation, ranges: Sequence[_Range]) -> Activation:
    size = len(ranges[0].low)
    functions = np.empty(size, dtype=object)
    for function, units in node.groups:
        spans = np.array([_spans(function, low[units], high[units]) for low, high in ranges])
        first, last = spans[:, 0].max(axis=0), spans[:, 1].min(axis=0)
        pairs = zip(first.tolist(), np.maximum(first, last).tolist(), strict=True)
        functions[units] = [_pieces_of(function, *pair) for pair in pairs]
    return replace(node, functions=tuple(functions))


def _spans(function: PiecewiseLinear, low: Any, high: Any) -> tuple[Indices, Indices]:
    """The first and the last piece that each range overlaps in more than a point."""
    above = below = np.array(function.knots, dtype=object)
    if low.dtype != object:
        above, below = (np.array([*map(side, above)]) for side in (float_above, float_below))
    return np.searchsorted(above, low, side="right"), np.searchsorted(below, high, side="left")


@functools.lru_cache(maxsize=1024)
def _pieces_of(function: PiecewiseLinear, first: int, last: int) -> PiecewiseLinear:
    """The function with its pieces `first` and `last` continued for ever."""
    if first == last:
        return affine(function.slopes[first], piece_offsets(function)[first])
    corners = zip(function.knots[first:last], function.values[first:last], strict=True)
    return PiecewiseLinear(
        corners, left_slope=function.slopes[first], right_slope=function.slopes[last]
    )


class _ExactIntervals:
    def affine(self, node: Affine, operands: Sequence[_Range]) -> _Range:
        middles = [Scaled.of(list((low + high) / 2)) for low, high in operands]
        halves = (Scaled.of(list((high - low) / 2)) for low, high in operands)
        spreads = [abs(w).apply_exactly(x) for w, x in zip(node.weights, halves, strict=True)]
        middle, half = (
            np.array(side.fractions(), dtype=object)
            for side in (ExactRules().affine(node, middles), combine(np.add, spreads))
        )
        return _Range(middle - half, middle + half)

    def activation(self, node: Activation, operand: _Range) -> _Range:
        images: list[list[Fraction]] = []
        for unit, (low, high) in enumerate(zip(*operand, strict=True)):
            function = node.functions[unit % len(node.functions)]
            inner = (knot for knot in function.knots if low < knot < high)
            images.append([*map(function, (low, high, *inner))])
        return _Range(*(np.array([*map(end, images)], dtype=object) for end in (min, max)))


def _float_ranges(net: Network, box: Box) -> list[_Range]:
    rules: Any = _Intervals(net)
    with np.errstate(all="ignore"):
        start = _between(*(np.array([*map(to_float, side)]) for side in box))
        for found in walk(net.nodes, rules, start):
            rules.ranges.append(found)
    return list(rules.ranges)


def _between(low: Floats, high: Floats) -> _Range:
    """From ends that were rounded to nearest. One that is not finite says nothing."""
    return _Range(
        np.where(np.isfinite(low), np.nextafter(low, -np.inf), -np.inf),
        np.where(np.isfinite(high), np.nextafter(high, np.inf), np.inf),
    )


def _sizes(found: _Range) -> Floats:
    return np.asarray(np.maximum(-found.low, found.high))


class _Line(NamedTuple):
    slopes: Floats
    offsets: Floats


class _Intervals:
    """The forward rules. They leave behind what `_Relaxation` needs."""

    def __init__(self, net: Network) -> None:
        self.net = net
        self.ranges: list[_Range] = []
        self.lines: dict[int, tuple[_Line, _Line]] = {}
        self._allowance = _RELAXATION_COST

    def affine(self, node: Affine, operands: Sequence[_Range]) -> _Range:
        balls = []
        for low, high in operands:
            middle = low / 2 + high / 2
            radius = np.nextafter(np.maximum(high - middle, middle - low), np.inf)
            balls.append(Ball(middle[np.newaxis], radius[np.newaxis]))
        (middle,), (radius,) = EnclosedRules().affine(node, balls)
        return _between(middle - radius, middle + radius)

    def activation(self, node: Activation, operand: _Range) -> _Range:
        low, high = self.ranges[node.parent] = self._narrowed(node, self.ranges[node.parent])
        ends, lines = np.empty((2, len(low))), np.empty((2, 2, len(low)))
        for function, units in node.groups:
            knots = np.array([-math.inf, *map(to_float, function.knots), math.inf])
            corners = ball_around(np.clip(knots[:, np.newaxis], low[units], high[units]))
            values, errors = enclosed_activation(function, corners)
            ends[:, units] = (values - errors).min(axis=0), (values + errors).max(axis=0)
            for side, sign in enumerate((-1, 1)):
                line = _line_above(sign * function, corners, Ball(sign * values, errors))
                lines[side][:, units] = sign * np.array(line)
        self.lines[id(node)] = _Line(*lines[0]), _Line(*lines[1])
        return _between(*ends)

    def _narrowed(self, node: Activation, known: _Range) -> _Range:
        is_bent = np.zeros(len(known.low), dtype=bool)
        for function, units in node.groups:
            is_bent[units] = np.less(*_spans(function, known.low[units], known.high[units]))
        count, bent = node.parent + 1, np.flatnonzero(is_bent)
        work = 2 * len(bent) * float_cost(self.net, count)
        if count < 3 or work > self._allowance:
            return known
        self._allowance -= work
        low, high = known.low.copy(), known.high.copy()
        for units in _blocks(bent, _BLOCK_ENTRIES // max(self.net.sizes) + 1):
            rows = np.zeros((2, len(units), len(low)))
            rows[:, np.arange(len(units)), units] = [[-1], [1]]
            tops = _Relaxation(self).greatest(count, rows.reshape(-1, len(low)))
            found = _between(-tops[: len(units)], tops[len(units) :])
            low[units], high[units] = (
                np.maximum(low[units], found.low),
                np.minimum(high[units], found.high),
            )
        return _Range(low, high)


def _blocks(units: Indices, size: int) -> Iterator[Indices]:
    return (units[start : start + size] for start in range(0, len(units), size))


def _line_above(function: PiecewiseLinear, corners: Ball, heights: Ball) -> _Line:
    """The chord or the middle's tangent, raised to clear every corner: whichever is then lower."""
    points = corners.values
    middle = points[0] / 2 + points[-1] / 2
    piece = np.searchsorted([to_float(knot) for knot in function.knots], middle)
    tangent = np.array([to_float(slope) for slope in function.slopes])[piece]
    chord = (heights.values[-1] - heights.values[0]) / (points[-1] - points[0])
    slopes = np.array([tangent, np.where(np.isfinite(chord), chord, tangent)])[:, np.newaxis]
    doubts = heights.errors + np.abs(slopes) * corners.errors
    doubts += float(slack(8)) * (np.abs(heights.values) + np.abs(slopes * points) + doubts) + TINY
    offsets = (heights.values - slopes * points + doubts).max(axis=1)
    is_chord = offsets[1] + slopes[1, 0] * middle < offsets[0] + tangent * middle
    return _Line(np.where(is_chord, slopes[1, 0], tangent), np.where(is_chord, *offsets[::-1]))


class _Relaxation:
    """The backward rules. Each row's value is at most `total` plus what its pulls still carry.

    `size` adds up the sizes of all that was rounded on the way, so it bounds the error.
    """

    def __init__(self, known: _Intervals) -> None:
        self._known = known
        self._total: Any = 0.0
        self._size: Any = 0.0

    def greatest(self, count: int, rows: Floats) -> Floats:
        """For each row, a bound on its product with the last of the first `count` nodes."""
        net = self._known.net
        rules: Any = self
        for index, pull in walk_back(net.nodes[:count], rules, rows):
            if index == 0:
                low, high = box = self._known.ranges[0]
                self._add(np.maximum(pull, 0) @ high + np.minimum(pull, 0) @ low, pull, _sizes(box))
        steps = max(net.sizes) + 3 * sum(len(node.parents) for node in net.nodes) + 16
        return np.asarray(self._total + 2 * float(slack(steps)) * self._size)

    def add(self, first: Floats, second: Floats) -> Floats:
        return first + second

    def affine(self, node: Affine, pull: Floats) -> list[Floats]:
        sizes = [_sizes(self._known.ranges[parent]) for parent in node.parents]
        terms = (abs(w).apply(x[np.newaxis])[0] for w, x in zip(node.weights, sizes, strict=True))
        self._add(pull @ node.bias.floats, pull, sum(terms, np.abs(node.bias.floats)), *sizes)
        return [weight.apply_transposed(pull) for weight in node.weights]

    def activation(self, node: Activation, pull: Floats) -> Floats:
        below, above = self._known.lines[id(node)]
        sizes = _sizes(self._known.ranges[node.parent])
        reach = sum(np.abs(line.slopes) * sizes + np.abs(line.offsets) for line in (below, above))
        rising, falling = np.maximum(pull, 0), np.minimum(pull, 0)
        self._add(rising @ above.offsets + falling @ below.offsets, pull, reach, sizes)
        return np.asarray(rising * above.slopes + falling * below.slopes)

    def _add(self, term: Floats, pull: Floats, reach: Any, *operands: Floats) -> None:
        underflow = TINY * (1 + sum(sizes.sum() for sizes in operands))
        self._total = self._total + term
        self._size = self._size + np.abs(pull) @ (reach + underflow) + underflow
