"""A wide layer with one weight in each row, cut into blocks so that it is never held at once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ivtheory.linalg import Matrix, composed, identity, zeros
from ivtheory.networks import Activation, Affine, Maximum, Node, Pool, Sort

_BLOCK = 1024
_LEAST_WIDENING = 8


def in_blocks(nodes: Sequence[Node]) -> list[Node]:
    """The same function. Each block of such a layer is bent and added to the next layer in turn."""
    readers = Counter(parent for node in nodes for parent in node.parents)
    result, places, index = [nodes[0]], {0: 0}, 1
    while index < len(nodes):
        match nodes[index : index + 3]:
            case [Affine((source,), (spread,)) as wide, Activation() as bend, Affine() as last] if (
                spread.shape[0] > max(4 * _BLOCK, _LEAST_WIDENING * spread.shape[1])
                and spread.fan_in == 1
                and (bend.parents, last.parents) == ((index,), (index + 1,))
                and readers[index] == readers[index + 1] == 1
            ):
                _append_blocks(result, places[source], wide, bend, last)
                index += 2
            case [Affine() | Maximum() as node, *_]:
                result.append(replace(node, parents=tuple(places[i] for i in node.parents)))
            case [Activation() | Pool() | Sort() as other, *_]:
                result.append(replace(other, parent=places[other.parent]))
        places[index] = len(result) - 1
        index += 1
    return result


def _append_blocks(
    nodes: list[Node], source: int, wide: Affine, bend: Activation, last: Affine
) -> None:
    width, height = len(wide.bias), len(last.bias)
    for start in range(0, width, _BLOCK):
        units = slice(start, min(start + _BLOCK, width))
        block, so_far = Matrix.from_selection(np.arange(width)[units], width), len(nodes) - 1
        nodes.append(Affine((source,), (composed(block, wide.weights[0]),), wide.bias[units]))
        functions = bend.functions[units] if len(bend.functions) > 1 else bend.functions
        nodes.append(Activation(so_far + 1, functions))
        weight = composed(last.weights[0], block.transpose())
        if start:
            nodes.append(Affine((so_far + 2, so_far), (weight, identity(height)), zeros(height)))
        else:
            nodes.append(Affine((so_far + 2,), (weight,), last.bias))
