"""The atomic bound k_p: the product of the layers' norms, taken node by node on a graph."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce

import numpy as np

from ivtheory._support import Progress
from ivtheory.bounds._integers import cut, dual_norm_power, split_last_map, steepest
from ivtheory.bounds._problem import Output
from ivtheory.linalg import (
    Bound,
    Scaled,
    absolute_norm,
    combine,
    exactly,
    product,
    square_root,
    squared_spectral_norm,
    total,
)
from ivtheory.networks import Activation, Affine, Maximum, Network, Node


class Atomic:
    """Holds k for each node before the last map.

    For p = 2 it holds k squared, which stays rational along a chain of rational squared norms.
    """

    def __init__(self, net: Network, p: float) -> None:
        nodes, self._last = split_last_map(net)
        self._p = p
        self._powers: list[Bound] = []
        for node in nodes:
            self._powers.append(self._power(node))

    def bounds(self, outputs: Sequence[Output], progress: Progress) -> Iterator[Bound]:
        blocks = [cut(weight, outputs) for weight in self._last.weights]
        for index in range(len(outputs)):
            norms = [dual_norm_power(rows[index], bottom, self._p) for rows, bottom in blocks]
            power = self._weighted_sum(self._last, [exactly(norm) for norm in norms])
            yield square_root(power) if self._p == 2 else power

    def _power(self, node: Node) -> Bound:
        incoming = [self._powers[parent] for parent in node.parents]
        if isinstance(node, Affine):
            return self._affine_power(node)
        if isinstance(node, Activation):
            if node.is_relu:
                return incoming[0]
            return product(incoming[0], exactly(steepest(node) ** (2 if self._p == 2 else 1)))
        if isinstance(node, Maximum):
            if self._p == math.inf:
                return max(incoming, key=lambda bound: bound.value)
            return reduce(total, incoming)
        return exactly(Fraction(1))

    def _affine_power(self, node: Affine) -> Bound:
        if self._p == 2:
            return self._weighted_sum(node, [squared_spectral_norm(w) for w in node.weights])
        if self._p == 1:
            return self._weighted_sum(node, [exactly(absolute_norm(w, 0)) for w in node.weights])
        terms = []
        for parent, weight in zip(node.parents, node.weights, strict=True):
            top, bottom = self._powers[parent].value.as_integer_ratio()
            sums = weight.absolute_sums(1)
            terms.append(Scaled(sums.integers * top, sums.denominator * bottom))
        row_sums, denominator = combine(np.add, terms)
        return exactly(Fraction(max(row_sums), denominator))

    def _weighted_sum(self, node: Affine, norms: Sequence[Bound]) -> Bound:
        terms = [product(self._powers[i], n) for i, n in zip(node.parents, norms, strict=True)]
        if self._p != 2 or len(terms) == 1:
            return reduce(total, terms)
        root = reduce(total, map(square_root, terms))
        return product(root, root)
