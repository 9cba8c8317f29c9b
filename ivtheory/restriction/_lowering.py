"""Any network as affine maps and ReLUs alone, which is all that the two engines know."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ivtheory.linalg import Matrix, RationalArray
from ivtheory.networks import Activation, Affine, Maximum, Network, Node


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
    """g(x) = its first piece, plus kink * relu(x - knot) for each knot."""
    first_slopes, first_offsets = np.zeros((2, size), dtype=object)
    units: list[int] = []
    shifts: list[Fraction] = []
    kinks: list[Fraction] = []
    for function, group in node.groups:
        knots, slopes = function.knots, function.slopes
        anchor = knots[0] if knots else 0
        first_slopes[group] = slopes[0]
        first_offsets[group] = function(anchor) - slopes[0] * anchor
        members = np.arange(size)[group]
        units += np.repeat(members, len(knots)).tolist()
        shifts += [-knot for knot in knots] * len(members)
        kinks += [after - before for before, after in pairwise(slopes)] * len(members)
    every_unit, ramps = np.arange(size), np.arange(len(units))
    terms = {parent: Matrix.from_triplets((size, size), every_unit, every_unit, first_slopes)}
    if units:
        spread = Matrix.from_selection(units, size)
        nodes.append(Affine((parent,), (spread,), RationalArray.of(shifts)))
        nodes.append(Activation(len(nodes) - 1))
        terms[len(nodes) - 1] = Matrix.from_triplets((size, len(units)), units, ramps, kinks)
    nodes.append(Affine(tuple(terms), tuple(terms.values()), RationalArray.of(first_offsets)))
