"""Chains with the MaxMin (GroupSort-2) activation."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ivtheory._support import IVTheoryError
from ivtheory.linalg import Matrix, RationalArray
from ivtheory.networks._network import Network
from ivtheory.networks._nodes import Affine, Maximum, Node


def maxmin_network(weights: Iterable[Any], biases: Iterable[Any] | None = None) -> Network:
    """A chain in which hidden units 2i and 2i + 1 become their maximum and their minimum.

    The arguments are those of `Network.from_weights`, with hidden layers of even width. The
    atomic bound for p = inf is the product of the weights' norms, as it is for ReLU.
    """
    chain = Network.from_weights(weights, biases)
    nodes: list[Node] = [chain.nodes[0]]
    for layer in chain.nodes:
        if isinstance(layer, Affine):
            if len(nodes) > 1:
                _append_sort(nodes, layer.weights[0].shape[1])
            nodes.append(Affine((len(nodes) - 1,), layer.weights, layer.bias))
    return Network(tuple(nodes))


def _append_sort(nodes: list[Node], width: int) -> None:
    """Sort each pair of the last node's units, by min(a, b) = -max(-a, -b)."""
    if width % 2:
        raise IVTheoryError(f"MaxMin sorts pairs of units, but a hidden layer has {width}")
    units = np.arange(width)
    source = len(nodes) - 1

    def signed_selection(parent: int, columns: object) -> Affine:
        signs = 1 - 2 * (units % 2)
        matrix = Matrix.from_triplets((width, width), units, np.asarray(columns), signs)
        return Affine((parent,), (matrix,), RationalArray.of(np.zeros(width)))

    nodes += [
        signed_selection(source, units),
        signed_selection(source, units ^ 1),
        Maximum((source + 1, source + 2)),
        signed_selection(source + 3, units),
    ]
