"""A network as the Python expression that makes it again."""

from collections.abc import Sequence
from fractions import Fraction
from pprint import pformat

import numpy as np

from ivtheory.algebra import exact_text
from ivtheory.linalg import RationalArray
from ivtheory.networks._node_json import node_to_json
from ivtheory.networks._nodes import Activation, Affine, Node, Sort

_MOST_KNOTS = 16
"""A longer function's repr leaves points out."""


def source_of(nodes: Sequence[Node], layers: Sequence[Affine] | None) -> str:
    """`layers` are those of a chain, which is written as a user would write it."""
    if layers and all(layer.weights[0].is_full for layer in layers):
        weights = [_literals(layer.weights[0].to_array()) for layer in layers]
        arguments = f"{weights}, {[_literals(layer.bias) for layer in layers]}"
        between = nodes[2::2]
        if all(isinstance(node, Activation) and node.is_relu for node in between):
            return f"iv.Network.from_weights({arguments})"
        if all(map(_sorts_neighbours, between, layers)):
            return f"iv.maxmin_network({arguments})"
        first, *others = {
            node.functions if isinstance(node, Activation) else () for node in between
        }
        if not others and len(first) == 1 and len(first[0].knots) <= _MOST_KNOTS:
            return f"iv.Network.from_weights({arguments}, activation=iv.{first[0]!r})"
    document = {"nodes": [node_to_json(node) for node in nodes]}
    return f"iv.load_network({pformat(document, width=100, compact=True, sort_dicts=False)})"


def _sorts_neighbours(node: Node, before: Affine) -> bool:
    pairs = [[unit, unit + 1] for unit in range(0, len(before.bias), 2)]
    return isinstance(node, Sort) and node.groups.tolist() == pairs


def _literals(array: RationalArray) -> object:
    return np.asarray(np.frompyfunc(_literal, 1, 1)(array.fractions())).tolist()


def _literal(value: Fraction) -> int | float | str:
    """A float stands for its exact binary value, so it serves wherever it is shorter."""
    if value.denominator == 1 and abs(value) < 2**53:
        return int(value)
    text = exact_text(value)
    is_float = abs(value) < 2**1023 and float(value) == value
    return float(value) if is_float and len(repr(float(value))) <= len(text) + 2 else text
