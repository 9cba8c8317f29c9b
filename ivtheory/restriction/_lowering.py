"""Any network as affine maps and ReLUs alone, which is all that the two engines know."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ivtheory.networks import Activation, Affine, Matrix, Maximum, Network, Node, RationalArray


class Program(NamedTuple):
    nodes: list[Node]
    """The input, then affine maps and ReLU activations."""
    places: list[int]
    """Where each node of the network is among `nodes`."""


def lower(net: Network) -> Program:
    nodes: list[Node] = [net.nodes[0]]
    places = [0]
    for node, size in zip(net.nodes[1:], net.sizes[1:], strict=True):
        parents = tuple(places[parent] for parent in node.parents)
        if isinstance(node, Affine):
            nodes.append(Affine(parents, node.weights, node.bias))
        elif isinstance(node, Maximum):
            _append_maximum(nodes, parents, size)
        elif isinstance(node, Activation) and node.is_relu:
            nodes.append(Activation(parents[0]))
        elif isinstance(node, Activation):
            _append_activation(nodes, node, parents[0], size)
        places.append(len(nodes) - 1)
    return Program(nodes, places)


def _append_maximum(nodes: list[Node], parents: Sequence[int], size: int) -> None:
    """max(a, b) = a + relu(b - a)."""
    identity = Matrix.from_selection(np.arange(size), size)
    zero = RationalArray.of(np.zeros(size))
    best, *rivals = parents
    for rival in rivals or [best]:
        nodes.append(Affine((rival, best), (identity, -identity), zero))
        nodes.append(Activation(len(nodes) - 1))
        nodes.append(Affine((best, len(nodes) - 1), (identity, identity), zero))
        best = len(nodes) - 1


def _append_activation(nodes: list[Node], node: Activation, parent: int, size: int) -> None:
    """g(x) = g(t_1) - s_0 relu(t_1 - x) + the sum of (s_i - s_{i-1}) relu(x - t_i), less s_0 at 1.

    Left of the first knot a single ReLU is on, so a flat left tail stays exactly flat in floats.
    """
    units: list[int] = []
    ramps: list[tuple[int, Fraction, Fraction]] = []
    bias = np.zeros(size, dtype=object)
    for function, group in node.groups:
        knots = function.knots or (Fraction(0),)
        left, *slopes = function.slopes * (1 if function.knots else 2)
        kinks = [after - before for before, after in zip([0, *slopes], slopes, strict=False)]
        terms = [(-1, knots[0], -left), *((1, -t, k) for t, k in zip(knots, kinks, strict=True))]
        terms = [term for term in terms if term[2]] or terms[:1]
        members = np.arange(size)[group]
        units += np.repeat(members, len(terms)).tolist()
        ramps += terms * len(members)
        bias[group] = function(knots[0])
    signs, shifts, weights = zip(*ramps, strict=True)
    count, order = len(units), np.arange(len(units))
    spread = Matrix.from_triplets((count, size), order, units, signs)
    gather = Matrix.from_triplets((size, count), units, order, weights)
    nodes.append(Affine((parent,), (spread,), RationalArray.of(shifts)))
    nodes.append(Activation(len(nodes) - 1))
    nodes.append(Affine((len(nodes) - 1,), (gather,), RationalArray.of(bias)))
