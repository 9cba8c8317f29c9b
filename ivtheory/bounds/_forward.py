"""A forward pass for batches, in floats with a proved error."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ivtheory.algebra import Floats, PiecewiseLinear, float_above, to_float
from ivtheory.linalg import Indices, slack
from ivtheory.networks import Activation, Affine, Network, Node, last_readers, piece_offsets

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
    if others or node.bias.nonzero().any() or (picks := weight.picks()) is None:
        return None
    columns, factors = picks
    return columns if factors.is_float and (factors.floats == 1).all() else None


def _enclosed_affine(node: Affine, operands: list[Ball]) -> Ball:
    terms = sum(weight.shape[1] for weight in node.weights) + 1
    rounding = float(slack(terms + 8))
    values: Any = node.bias.floats
    errors: Any = rounding * np.abs(values) + _TINY
    for weight, operand in zip(node.weights, operands, strict=True):
        sizes = np.abs(operand.values)
        values = values + weight.apply(operand.values)
        spread = abs(weight).apply(operand.errors + rounding * sizes + _TINY)
        errors = errors + spread + _TINY * (sizes + operand.errors).sum(axis=1, keepdims=True)
    return Ball(values, errors * (1 + 4 * rounding))


def _enclosed_activation(function: PiecewiseLinear, operand: Ball) -> Ball:
    # A float is at least a knot exactly when it is at least the knot rounded up.
    piece = np.searchsorted([float_above(t) for t in function.knots], operand.values, side="right")
    rises = np.array([to_float(slope) for slope in function.slopes])[piece] * operand.values
    offsets = np.array([to_float(offset) for offset in piece_offsets(function)])[piece]
    rounding = float(slack(8))
    errors = (
        float_above(function.lipschitz_constant()) * operand.errors
        + rounding * (np.abs(rises) + np.abs(offsets))
        + _TINY * (np.abs(operand.values) + operand.errors + 1)
    )
    return Ball(rises + offsets, errors * (1 + rounding))
