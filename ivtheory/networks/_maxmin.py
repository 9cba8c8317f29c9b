"""Chains with the MaxMin (GroupSort-2) activation."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ivtheory._support import IVTheoryError
from ivtheory.networks._network import Network
from ivtheory.networks._nodes import Activation, Sort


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
    nodes = (
        _pair_sort(node.parent, size, halves, ascending) if isinstance(node, Activation) else node
        for node, size in zip(chain.nodes, chain.sizes, strict=True)
    )
    return Network(tuple(nodes))


def _pair_sort(parent: int, width: int, halves: bool, ascending: bool) -> Sort:
    if width % 2:
        raise IVTheoryError(f"MaxMin sorts pairs of units, but a hidden layer has {width}")
    units = np.arange(width)
    pairs = units.reshape(2, -1).T if halves else units.reshape(-1, 2)
    return Sort(parent, pairs[:, ::-1] if ascending else pairs)
