"""The forward pass, in float64 for batches and exactly for one point."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import Objects, RationalArray
from ivtheory.networks._nodes import Activation, Affine, Maximum, Node

_BLOCK_ENTRIES = 2**21


def last_readers(nodes: Sequence[Node]) -> dict[int, int]:
    """For each node that is read, the index of the last node to read it."""
    return {parent: index for index, node in enumerate(nodes) for parent in node.parents}


def float_outputs(nodes: Sequence[Node], sizes: Sequence[int], inputs: Floats) -> Floats:
    outputs = np.empty((len(inputs), sizes[-1]))
    rows = max(1, _BLOCK_ENTRIES // max(sizes))
    for start in range(0, len(inputs), rows):
        outputs[start : start + rows] = _block_outputs(nodes, inputs[start : start + rows])
    return outputs


def _block_outputs(nodes: Sequence[Node], inputs: Floats) -> Floats:
    last_reader = last_readers(nodes)
    values = {0: inputs}
    for index, node in enumerate(nodes):
        operands = [values[parent] for parent in node.parents]
        if isinstance(node, Affine):
            total = node.weights[0].apply(operands[0])
            for weight, operand in zip(node.weights[1:], operands[1:], strict=True):
                total += weight.apply(operand)
            total += node.bias.floats
            values[index] = total
        elif isinstance(node, Activation) and node.is_relu:
            is_spare = node.parent > 0 and last_reader[node.parent] == index
            values[index] = np.maximum(operands[0], 0.0, out=operands[0] if is_spare else None)
        elif isinstance(node, Activation):
            values[index] = np.empty_like(operands[0])
            for function, units in node.groups:
                values[index][:, units] = function.sample(operands[0][:, units])
        elif isinstance(node, Maximum):
            values[index] = reduce(np.maximum, operands[1:], operands[0].copy())
        for parent in set(node.parents):
            if last_reader[parent] == index:
                del values[parent]
    return values[len(nodes) - 1]


def exact_values(nodes: Sequence[Node], point: RationalArray) -> list[Objects]:
    """Every node's units at the point, as object arrays of Fraction."""
    values = [point.fractions()]
    for node in nodes:
        operands = [values[parent] for parent in node.parents]
        if isinstance(node, Affine):
            pairs = zip(node.weights, operands, strict=True)
            values.append(sum((w.apply_exactly(x) for w, x in pairs), node.bias.fractions()))
        elif isinstance(node, Activation):
            values.append(np.empty_like(operands[0]))
            for function, units in node.groups:
                values[-1][units] = [function(value) for value in operands[0][units]]
        elif isinstance(node, Maximum):
            values.append(reduce(np.maximum, operands))
    return values
