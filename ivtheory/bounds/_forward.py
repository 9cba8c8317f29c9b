"""Two forward passes for batches: in floats with a proved error, and exact."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ivtheory.algebra import Floats, PiecewiseLinear, float_above, to_float
from ivtheory.bounds._integers import Scaled, apply, combine
from ivtheory.linalg import Indices, RationalArray, slack
from ivtheory.networks import Activation, Affine, Network, Node, last_readers

_Units = TypeVar("_Units")

# Far above any underflow, and large enough that its products with weights do not underflow.
_TINY = 2.0**-500


class Ball(NamedTuple):
    """Exact values lie within `errors` of `values`. An error of NaN or inf says nothing."""

    values: Floats
    errors: Floats


def enclosed_outputs(net: Network, inputs: Floats) -> Ball:
    """The outputs at any points whose nearest floats are these."""
    with np.errstate(all="ignore"):
        errors = float(slack(1)) * np.abs(inputs) + _TINY
        return _walk(net.nodes, Ball(inputs, errors), _enclosed_node)


def exact_outputs(net: Network, inputs: RationalArray) -> Scaled:
    return _walk(net.nodes, Scaled(*inputs.integers), _exact_node)


def _walk(
    nodes: Sequence[Node], start: _Units, step: Callable[[Node, list[_Units]], _Units]
) -> _Units:
    last_reader = last_readers(nodes)
    held = {0: start}
    for index, node in enumerate(nodes[1:], start=1):
        held[index] = step(node, [held[parent] for parent in node.parents])
        for parent in set(node.parents):
            if last_reader[parent] == index:
                del held[parent]
    return held[len(nodes) - 1]


def _enclosed_node(node: Node, operands: list[Ball]) -> Ball:
    if isinstance(node, Affine):
        if (columns := _copied_columns(node)) is not None:
            return Ball(*(array[:, columns] for array in operands[0]))
        values, errors = _enclosed_affine(node, operands)
    elif isinstance(node, Activation) and node.is_relu:
        values, errors = operands[0]
        return Ball(np.maximum(values, 0), np.where(values < -errors, 0, errors))
    elif isinstance(node, Activation):
        values, errors = map(np.empty_like, operands[0])
        for function, units in node.groups:
            part = Ball(*(array[:, units] for array in operands[0]))
            values[:, units], errors[:, units] = _enclosed_activation(function, part)
    else:
        values, errors = (reduce(np.maximum, arrays) for arrays in zip(*operands, strict=True))
    return Ball(values, np.where(np.isfinite(values), errors, np.nan))


def _copied_columns(node: Affine) -> Indices | None:
    """The units that the node copies, if that is all it does, as it is before a max pool."""
    weight, *others = node.weights
    if others or weight.positions is None or node.bias.nonzero().any():
        return None
    rows, columns = weight.positions
    are_ones = weight.entries.is_float and (weight.entries.floats == 1).all()
    return columns if are_ones and np.array_equal(rows, np.arange(weight.shape[0])) else None


def _enclosed_affine(node: Affine, operands: list[Ball]) -> Ball:
    terms = sum(weight.shape[1] for weight in node.weights) + 1
    rounding = float(slack(terms + 8))
    values: Any = node.bias.floats
    errors: Any = rounding * np.abs(values) + _TINY
    for weight, operand in zip(node.weights, operands, strict=True):
        sizes = np.abs(operand.values)
        values = values + weight.apply(operand.values)
        spread = abs(weight.floats) @ (operand.errors + rounding * sizes + _TINY).T
        errors = errors + spread.T + _TINY * (sizes + operand.errors).sum(axis=1, keepdims=True)
    return Ball(values, errors * (1 + 4 * rounding))


def _enclosed_activation(function: PiecewiseLinear, operand: Ball) -> Ball:
    # A float is at least a knot exactly when it is at least the knot rounded up.
    piece = np.searchsorted([float_above(t) for t in function.knots], operand.values, side="right")
    rises = np.array([to_float(slope) for slope in function.slopes])[piece] * operand.values
    offsets = np.array([to_float(offset) for offset in _offsets(function)])[piece]
    rounding = float(slack(8))
    errors = (
        float_above(function.lipschitz_constant()) * operand.errors
        + rounding * (np.abs(rises) + np.abs(offsets))
        + _TINY * (np.abs(operand.values) + operand.errors + 1)
    )
    return Ball(rises + offsets, errors * (1 + rounding))


def _offsets(function: PiecewiseLinear) -> list[Fraction]:
    """Each piece's value at 0."""
    anchors = [*function.knots[:1], *function.knots] or [Fraction()]
    return [function(t) - slope * t for t, slope in zip(anchors, function.slopes, strict=True)]


def _exact_node(node: Node, operands: list[Scaled]) -> Scaled:
    if isinstance(node, Affine):
        images = [apply(weight, x) for weight, x in zip(node.weights, operands, strict=True)]
        return combine(np.add, [*images, Scaled(*node.bias.integers)])
    if not isinstance(node, Activation):
        return combine(np.maximum, operands)
    integers, denominator = operands[0]
    if node.is_relu:
        return Scaled(np.maximum(integers, 0), denominator)
    parts = [
        _exact_activation(g, Scaled(integers[:, units], denominator)) for g, units in node.groups
    ]
    common = math.lcm(*(part.denominator for part in parts))
    images_by_unit = np.empty_like(integers)
    for (_, units), part in zip(node.groups, parts, strict=True):
        images_by_unit[:, units] = part.over(common)
    return Scaled(images_by_unit, common)


def _exact_activation(function: PiecewiseLinear, operand: Scaled) -> Scaled:
    starts = [math.ceil(knot * operand.denominator) for knot in function.knots]
    piece = np.searchsorted(np.array(starts, dtype=object), operand.integers, side="right")
    slopes, offsets = Scaled.of(function.slopes), Scaled.of(_offsets(function))
    rises = operand.times(Scaled(slopes.integers[piece], slopes.denominator))
    return combine(np.add, [rises, Scaled(offsets.integers[piece], offsets.denominator)])
