"""A lower bound on a Lipschitz constant: a steep slope, found in floats and confirmed exactly."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from ivtheory.algebra import Floats, to_float
from ivtheory.bounds._problem import Output, require_norm, require_output
from ivtheory.linalg import Objects, RationalArray, exactly, square_root
from ivtheory.networks import Activation, Affine, Network, Node, exact_outputs, require_network

_STEPS, _STEPS_PER_CULL = 80, 8
_MEMORY, _STRIDE = 0.75, 0.05
_LEAST_PAIRS, _MOST_PAIRS = 4, 64
_UNITS_PER_STEP = 2**15
_CHORD_BITS = 48
_CONFIRMED = 2


class Chord(NamedTuple):
    """Two points, as arrays of Fraction, between which the output changes at least this steeply."""

    slope: Fraction
    start: Objects
    end: Objects


def steepest_slope(
    net: Network, *, p: float = math.inf, output: Output | None = None, seed: int = 0
) -> Chord:
    """The steepest chord found, anywhere in the input space. No Lipschitz constant is below it."""
    chosen = require_output(output, require_network(net).output_size)
    norm = require_norm(p)
    row = np.zeros(net.output_size)
    for index, sign in zip(np.atleast_1d(chosen), (1, -1), strict=False):
        row[index] += sign
    with np.errstate(all="ignore"):
        points, directions = _search(net, row, norm, np.random.default_rng(seed))
    chords = (_confirm(net, row, norm, *line) for line in zip(points, directions, strict=True))
    return max(chords, key=lambda chord: chord.slope)


def _search(
    net: Network, row: Floats, p: float, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """The best few points seen, with their steepest directions.

    The gradient's size is flat almost everywhere, so it cannot be climbed. The rise along a chord
    can be: its gradient is the difference of those at the two ends. Chords of many scales shrink
    as they climb, and now and then the steeper half replaces the other, at new scales.
    """
    count = 2 * min(max(_LEAST_PAIRS, _UNITS_PER_STEP // sum(net.sizes)), _MOST_PAIRS)
    scales = np.geomspace(0.03, 300, count)[:, np.newaxis]
    centres = scales * random.standard_normal((count, net.input_size)) / 10
    directions = _steepest_directions(random.standard_normal(centres.shape), p)
    drift, pull = np.zeros((2, *centres.shape))
    best, best_sizes = np.tile([centres, directions], (1, 2, 1)), np.full(2 * count, -1.0)
    for step, shrink in enumerate(np.geomspace(1, 0.003, _STEPS), start=1):
        reach = shrink * scales * _rescaled(directions)
        ends = np.vstack([centres + reach, centres - reach])
        gradients = np.nan_to_num(_gradients(net.nodes, ends, row))
        steepest, sizes = _steepest_directions(gradients, p), _dual_norms(gradients, p)
        better = sizes > best_sizes
        best[:, better], best_sizes[better] = (ends[better], steepest[better]), sizes[better]
        ahead, behind = np.split(gradients, 2)
        drift = _MEMORY * drift + _STRIDE * _rescaled(ahead - behind)
        centres, pull = centres + shrink * scales * drift, _MEMORY * pull + ahead + behind
        if step % _STEPS_PER_CULL == 0:
            kept = np.tile(np.argsort(-_dual_norms(pull, p))[: count // 2], 2)
            centres, drift, pull, scales = centres[kept], drift[kept], pull[kept], scales[kept]
            scales[count // 2 :] *= random.lognormal(size=(count // 2, 1))
        directions = _steepest_directions(pull, p)
    top = np.argsort(-best_sizes)[:_CONFIRMED]
    return best[0, top], best[1, top]


def _dual_norms(gradients: Floats, p: float) -> Floats:
    """Each row's dual norm, times a constant. No entry is squared, as that could underflow."""
    if p == 2:
        return np.asarray((gradients * _rescaled(gradients)).sum(axis=1))
    return np.asarray((np.max if p == 1 else np.sum)(np.abs(gradients), axis=1))


def _rescaled(vectors: Floats) -> Floats:
    """Rows whose entries have a mean square of 1, or zeros."""
    bounded = vectors / np.abs(vectors).max(axis=1, keepdims=True)
    return np.asarray(np.nan_to_num(bounded / np.sqrt(np.mean(bounded**2, axis=1, keepdims=True))))


def _steepest_directions(gradients: Floats, p: float) -> Floats:
    """For each gradient, a nonzero direction with the most rise for its p-norm."""
    signs = np.where(gradients < 0, -1.0, 1.0)
    if p == 1:
        peaks = np.abs(gradients).argmax(axis=1, keepdims=True)
        return np.asarray(signs * (np.arange(gradients.shape[1]) == peaks))
    if p == 2:
        scaled = _rescaled(gradients)
        return np.where(scaled.any(axis=1, keepdims=True), scaled, signs)
    return signs


def _gradients(nodes: Sequence[Node], points: Floats, row: Floats) -> Floats:
    values = [points]
    for node in nodes[1:]:
        values.append(_value(node, [values[parent] for parent in node.parents]))
    pulls: dict[int, Any] = {len(nodes) - 1: np.tile(row, (len(points), 1))}
    for index in range(len(nodes) - 1, 0, -1):
        if index in pulls:
            node = nodes[index]
            shares = _shares(node, pulls.pop(index), [values[parent] for parent in node.parents])
            for parent, share in zip(node.parents, shares, strict=True):
                pulls[parent] = pulls.get(parent, 0) + share
    return np.asarray(pulls[0])


def _value(node: Node, operands: list[Floats]) -> Floats:
    if isinstance(node, Affine):
        images = (weight.apply(x) for weight, x in zip(node.weights, operands, strict=True))
        return sum(images, node.bias.floats)
    if not isinstance(node, Activation):
        return reduce(np.maximum, operands)
    if node.is_relu:
        return np.maximum(operands[0], 0)
    value = np.empty_like(operands[0])
    for function, units in node.groups:
        value[:, units] = function.sample(operands[0][:, units])
    return value


def _shares(node: Node, pull: Floats, operands: list[Floats]) -> list[Floats]:
    """The gradient in each parent, given that in the node."""
    if isinstance(node, Affine):
        return [(weight.floats.T @ pull.T).T for weight in node.weights]
    if not isinstance(node, Activation):
        winners = np.argmax(operands, axis=0)
        return [pull * (winners == place) for place in range(len(operands))]
    if node.is_relu:
        return [pull * (operands[0] > 0)]
    slopes = np.empty_like(pull)
    for function, units in node.groups:
        piece = np.searchsorted([to_float(t) for t in function.knots], operands[0][:, units])
        slopes[:, units] = np.array([to_float(slope) for slope in function.slopes])[piece]
    return [pull * slopes]


def _confirm(net: Network, row: Floats, p: float, point: Floats, direction: Floats) -> Chord:
    """The exact slope of a short chord. It is a true slope even if it crosses a knot."""
    start, step = RationalArray.of(point).fractions(), RationalArray.of(direction).fractions()
    step = step / 2**_CHORD_BITS
    outputs, denominator = exact_outputs(
        net.nodes, RationalArray.of(np.array([start, start + step]))
    )
    rise = Fraction((outputs[1] - outputs[0]).dot(row.astype(int).astype(object)), denominator)
    if p == 2:
        slope = square_root(exactly(rise**2 / step.dot(step))).lower
    else:
        slope = abs(rise) / (sum if p == 1 else max)(map(abs, step))
    return Chord(slope, start, start + step)
