"""Chains with the MaxMin (GroupSort-2) activation."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from ivtheory._support import IVTheoryError
from ivtheory.linalg import LinearMap, Matrix, zeros
from ivtheory.networks._network import Network
from ivtheory.networks._nodes import Affine, Maximum, Node


def maxmin_network(weights: Iterable[Any], biases: Iterable[Any] | None = None) -> Network:
    """A chain in which hidden units 2i and 2i + 1 become their maximum and their minimum.

    The arguments are those of `Network.from_weights`, with hidden layers of even width. The
    atomic bound is the product of the weights' norms, as it is for ReLU.
    """
    return sorting_chain(weights, biases, halves=False, ascending=False)


def sorting_chain(
    weights: Iterable[Any], biases: Iterable[Any] | None, *, halves: bool, ascending: bool
) -> Network:
    """A MaxMin chain that pairs neighbours, or unit i of each half, and in either order."""
    chain = Network.from_weights(weights, biases)
    nodes: list[Node] = [chain.nodes[0]]
    for layer in chain.nodes:
        if isinstance(layer, Affine):
            if len(nodes) > 1:
                _append_sort(nodes, layer.weights[0].shape[1], halves, ascending)
            nodes.append(Affine((len(nodes) - 1,), layer.weights, layer.bias))
    return Network(tuple(nodes))


def _append_sort(nodes: list[Node], width: int, halves: bool, ascending: bool) -> None:
    """Sort each pair of the last node's units, by min(a, b) = -max(-a, -b).

    These four nodes are what `sizes`, `trace` and saved files show. `grouped` makes them one.
    """
    if width % 2:
        raise IVTheoryError(f"MaxMin sorts pairs of units, but a hidden layer has {width}")
    source, zero = len(nodes) - 1, zeros(width)
    own, partners = _signed_selections(width, halves, ascending)
    nodes += [
        Affine((source,), (own,), zero),
        Affine((source,), (partners,), zero),
        Maximum((source + 1, source + 2)),
        Affine((source + 3,), (own,), zero),
    ]


@lru_cache(maxsize=16)
def _signed_selections(width: int, halves: bool, ascending: bool) -> list[LinearMap]:
    units = np.arange(width)
    partners = (units + width // 2) % width if halves else units ^ 1
    signs = np.where((units < partners) != ascending, 1, -1)
    return [Matrix.from_selection(columns, width, signs) for columns in (units, partners)]
