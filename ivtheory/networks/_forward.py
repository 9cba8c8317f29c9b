"""The forward pass for a batch: in floats, and exactly."""

import math
from collections.abc import Container, Sequence
from functools import reduce

import numpy as np

from ivtheory.algebra import Floats, PiecewiseLinear
from ivtheory.linalg import RationalArray, Scaled, combine
from ivtheory.networks._nodes import Activation, Affine, Maximum, Node, Pool, Sort
from ivtheory.networks._ramps import piece_offsets
from ivtheory.networks._walk import reader_counts, walk, walk_to_output

_BLOCK_ENTRIES = 2**21


class FloatRules:
    """Values (n, units), in the inputs' own precision."""

    def __init__(self, spare: Container[int] = ()) -> None:
        """A ReLU overwrites the values of a parent that is `spare`."""
        self._spare = spare

    def affine(self, node: Affine, operands: Sequence[Floats]) -> Floats:
        total = node.weights[0].apply(operands[0])
        for weight, operand in zip(node.weights[1:], operands[1:], strict=True):
            total += weight.apply(operand)
        total += node.bias.floats
        return total

    def activation(self, node: Activation, operand: Floats) -> Floats:
        if node.is_relu:
            return np.maximum(operand, 0.0, out=operand if node.parent in self._spare else None)
        values = np.empty_like(operand)
        for function, units in node.groups:
            values[:, units] = function.sample(operand[:, units])
        return values

    def maximum(self, node: Maximum, operands: Sequence[Floats]) -> Floats:
        return reduce(np.maximum, operands[1:], operands[0].copy())

    def pool(self, node: Pool, operand: Floats) -> Floats:
        return node.reduce(np.maximum, operand)

    def sort(self, node: Sort, operand: Floats) -> Floats:
        return node.apply(operand)


class ExactRules:
    """Values (n, units), as integers over one denominator."""

    def affine(self, node: Affine, operands: Sequence[Scaled]) -> Scaled:
        images = [w.apply_exactly(x) for w, x in zip(node.weights, operands, strict=True)]
        return combine(np.add, [*images, Scaled(*node.bias.integers)])

    def activation(self, node: Activation, operand: Scaled) -> Scaled:
        integers, denominator = operand
        if node.is_relu:
            return Scaled(np.maximum(integers, 0), denominator)
        parts = [_images(g, Scaled(integers[:, units], denominator)) for g, units in node.groups]
        common = math.lcm(*(part.denominator for part in parts))
        images = np.empty_like(integers)
        for (_, units), part in zip(node.groups, parts, strict=True):
            images[:, units] = part.over(common)
        return Scaled(images, common)

    def maximum(self, node: Maximum, operands: Sequence[Scaled]) -> Scaled:
        return combine(np.maximum, operands)

    def pool(self, node: Pool, operand: Scaled) -> Scaled:
        return Scaled(node.reduce(np.maximum, operand.integers), operand.denominator)

    def sort(self, node: Sort, operand: Scaled) -> Scaled:
        return Scaled(node.apply(operand.integers), operand.denominator)


def _images(function: PiecewiseLinear, operand: Scaled) -> Scaled:
    starts = [math.ceil(knot * operand.denominator) for knot in function.knots]
    piece = np.searchsorted(np.array(starts, dtype=object), operand.integers, side="right")
    slopes, offsets = Scaled.of(function.slopes), Scaled.of(piece_offsets(function))
    rises = operand.times(Scaled(slopes.integers[piece], slopes.denominator))
    return combine(np.add, [rises, Scaled(offsets.integers[piece], offsets.denominator)])


def float_values(nodes: Sequence[Node], inputs: Floats) -> list[Floats]:
    """Every node's units, for each row of the inputs."""
    return list(walk(nodes, FloatRules(), inputs))


def float_outputs(nodes: Sequence[Node], sizes: Sequence[int], inputs: Floats) -> Floats:
    readers = reader_counts(nodes)
    rules = FloatRules({parent for parent, count in readers.items() if parent and count == 1})
    outputs = np.empty((len(inputs), sizes[-1]))
    rows = max(1, _BLOCK_ENTRIES // max(sizes))
    for start in range(0, len(inputs), rows):
        outputs[start : start + rows] = walk_to_output(nodes, rules, inputs[start : start + rows])
    return outputs


def exact_outputs(nodes: Sequence[Node], inputs: RationalArray) -> Scaled:
    """The outputs for each row of the inputs."""
    return walk_to_output(nodes, ExactRules(), Scaled(*inputs.integers))
