"""Each kind of node along a line, exactly. Every kink comes from max(a, b) = a + relu(b - a)."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from ivtheory.linalg import Indices, LinearMap, Matrix, identity, selection, zeros
from ivtheory.networks import Activation, Affine, Maximum, Pool, Sort, as_ramps, walk_to_output
from ivtheory.restriction.exact._engine import Declined
from ivtheory.restriction.exact._kinks import KnotTable, Layer
from ivtheory.restriction.exact._layers import affine_layer, affine_work, relu_layer

_LEAST_TYPICAL_PRODUCTS = 2**15
_WORK_OF_A_KINK = 1 / 3


class LineRules:
    def __init__(
        self, table: KnotTable, max_pieces: int, max_work: float = math.inf, products: int = 0
    ) -> None:
        """`products` are those of the maps to come, by which too much work is foreseen early."""
        self._table, self._max_pieces = table, max_pieces
        self._work_left, self._products_left = max_work, products

    def affine(self, node: Affine, operands: Sequence[Layer]) -> Layer:
        if self._work_left < math.inf:
            work, products = affine_work(node, operands), sum(w.products for w in node.weights)
            self._work_left -= work
            self._products_left -= products
            # Later maps seldom meet fewer kinks, so seldom cost under half as much for their size.
            # And a kink soon spreads over much of a layer, however little it touches here.
            knots = max(layer.changes.knot_count() for layer in operands)
            is_typical = products >= _LEAST_TYPICAL_PRODUCTS and self._products_left > 0
            rate = max(work / products / 2, knots * _WORK_OF_A_KINK) if is_typical else 0
            if self._work_left < rate * self._products_left:
                raise Declined
        return affine_layer(node, operands, self._table, self._max_pieces)

    def activation(self, node: Activation, operand: Layer) -> Layer:
        if node.is_relu:
            return self._relu(operand)
        return walk_to_output(as_ramps(node, operand.size), self, operand)

    def maximum(self, node: Maximum, operands: Sequence[Layer]) -> Layer:
        same = identity(operands[0].size)

        def larger(best: Layer, rival: Layer) -> Layer:
            excess = self._relu(self._sum((same, rival), (-same, best)))
            return self._sum((same, best), (same, excess))

        return reduce(larger, operands)

    def pool(self, node: Pool, operand: Layer) -> Layer:
        """A knockout: in each round, every group's members meet in pairs."""
        members, lengths = node.members, node.lengths
        while True:
            left_in_group = np.repeat(lengths.cumsum(), lengths) - np.arange(len(members))
            seeds = np.flatnonzero(left_in_group % 2)
            has_rival = np.flatnonzero(left_in_group[seeds] < lengths.repeat(lengths)[seeds])
            terms = [(Matrix.from_selection(members[seeds], operand.size), operand)]
            if count := len(has_rival):
                meeting = seeds[has_rival]
                excess = self._excess(operand, members[meeting], members[meeting - 1])
                terms.append((selection(has_rival, np.arange(count), (len(seeds), count)), excess))
            operand, members, lengths = self._sum(*terms), np.arange(len(seeds)), -(-lengths // 2)
            if len(members) == len(lengths):
                return operand

    def sort(self, node: Sort, operand: Layer) -> Layer:
        """An odd-even transposition sort, of all groups at once."""
        length = node.groups.shape[1]
        for turn in range(length):
            highs = node.groups[:, turn % 2 : length - 1 : 2].ravel()
            lows = node.groups[:, turn % 2 + 1 :: 2].ravel()
            if len(highs):
                moves = _differences(highs, lows, operand.size).transpose()
                excess = self._excess(operand, highs, lows)
                operand = self._sum((identity(operand.size), operand), (moves, excess))
        return operand

    def _excess(self, layer: Layer, units: Indices, rivals: Indices) -> Layer:
        """By how much each rival is above its unit, or 0."""
        return self._relu(self._sum((_differences(rivals, units, layer.size), layer)))

    def _relu(self, layer: Layer) -> Layer:
        return relu_layer(layer, self._table, self._max_pieces)

    def _sum(self, *terms: tuple[LinearMap, Layer]) -> Layer:
        weights, layers = zip(*terms, strict=True)
        return self.affine(Affine((), weights, zeros(weights[0].shape[0])), layers)


def _differences(firsts: Indices, seconds: Indices, size: int) -> LinearMap:
    """The map that takes x to x[firsts] - x[seconds]."""
    count = len(firsts)
    rows, signs = np.tile(np.arange(count), 2), np.repeat([1.0, -1.0], count)
    return Matrix.from_triplets((count, size), rows, np.append(firsts, seconds), signs)
