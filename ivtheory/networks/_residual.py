"""Chains in which each hidden layer after the first adds its input to its output."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ivtheory._support import IVTheoryError
from ivtheory.linalg import Matrix, zeros
from ivtheory.networks._chains import Nonlinearity, chain_network
from ivtheory.networks._network import Network
from ivtheory.networks._nodes import Activation, Affine, Node, Sort


def residual_chain(
    weights: Iterable[Any], biases: Iterable[Any] | None, activation: Nonlinearity
) -> Network:
    """As `chain_network`, with the skip connections. The hidden layers must have one width."""
    plain = chain_network(weights, biases, activation)
    widths = set(plain.sizes[1:-1])
    if len(widths) > 1:
        raise IVTheoryError(f"skip connections need hidden layers of one width, not {widths}")
    nodes: list[Node] = list(plain.nodes[:3])
    for index in range(3, len(plain.nodes), 2):
        before, width = len(nodes) - 1, plain.sizes[index]
        layer, *following = plain.nodes[index : index + 2]
        assert isinstance(layer, Affine)
        nodes.append(replace(layer, parents=(before,)))
        for nonlinearity in following:
            assert isinstance(nonlinearity, Activation | Sort)
            same = Matrix.of(np.eye(width))
            nodes.append(replace(nonlinearity, parent=before + 1))
            nodes.append(Affine((before, before + 2), (same, same), zeros(width)))
    return Network(tuple(nodes))


def own_layers(net: Network) -> list[Affine]:
    """The layers of a chain, with skip connections or without: its maps that read one node.

    To know that a net is such a chain, build it again from these, and compare.
    """
    return [node for node in net.nodes if isinstance(node, Affine) and len(node.parents) == 1]
