"""Any network as affine maps and activations alone, and then as a chain of layers.

Every maximum, pool and sort is built from comparisons: with r = relu(a - b), the greater of a and
b is b + r, and the less is a - r. The two share one ReLU, so no bound forgets that they are a pair.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import IDENTITY, PiecewiseLinear
from ivtheory.linalg import Indices, LinearMap, Matrix, RationalArray, identity, rearranged, zeros
from ivtheory.networks import (
    Activation,
    Affine,
    Maximum,
    Network,
    Node,
    Pool,
    Sort,
    last_readers,
    walk,
)


class Stage(NamedTuple):
    """One layer of a chain. The activation's `parent` means nothing."""

    weight: LinearMap
    bias: RationalArray
    activation: Activation


LINEAR = Activation(0, (IDENTITY,))


def unfolded(net: Network) -> tuple[Network, list[int]]:
    """The same function without maxima, and the place in it of each node."""
    if all(isinstance(node, Affine | Activation) for node in net.nodes[1:]):
        return net, list(range(len(net.nodes)))
    rules = _Unfolding(net)
    places = list(walk(net.nodes, rules, 0))
    return Network(tuple(rules.nodes)), places


class _Unfolding:
    def __init__(self, net: Network) -> None:
        self.nodes: list[Node] = [net.nodes[0]]
        self._sizes = [net.input_size]

    def affine(self, node: Affine, operands: Sequence[int]) -> int:
        return self._add(replace(node, parents=tuple(operands)), len(node.bias))

    def activation(self, node: Activation, operand: int) -> int:
        return self._add(replace(node, parent=operand), self._sizes[operand])

    def maximum(self, node: Maximum, operands: Sequence[int]) -> int:
        size, count = self._sizes[operands[0]], len(operands)
        units = np.arange(size)
        weights = [
            _entries((size * count, size), count * units + i, units, 1) for i in range(count)
        ]
        side_by_side = self._linear(operands, weights)
        return self._greatest(side_by_side, np.arange(size * count), np.full(size, count))

    def pool(self, node: Pool, operand: int) -> int:
        return self._greatest(operand, node.members, node.lengths)

    def sort(self, node: Sort, operand: int) -> int:
        size = self._sizes[operand]
        source = self._linear([operand], [identity(size)]) if node.groups.shape[1] < 2 else operand
        for earlier, later in _merge_exchange(node.groups.shape[1]):
            first, second = node.groups[:, earlier].ravel(), node.groups[:, later].ravel()
            bases, pairs = np.arange(size), np.arange(len(first))
            bases[first], bases[second] = second, first
            places = np.append(first, second), np.tile(pairs, 2), np.repeat([1, -1], len(pairs))
            source = self._compared(
                source, first, second, bases, _entries((size, len(pairs)), *places)
            )
        return source

    def _greatest(self, source: int, members: Indices, lengths: Indices) -> int:
        """A knockout within each group, which halves it in every round."""
        if lengths.max() == 1:
            return self._linear([source], [Matrix.from_selection(members, self._sizes[source])])
        while lengths.max() > 1:
            ranks = np.arange(len(members)) - np.repeat(lengths.cumsum() - lengths, lengths)
            leaders = np.flatnonzero(ranks % 2 == 0)
            has_rival = ranks[leaders] + 1 < np.repeat(lengths, lengths)[leaders]
            bases, rows = members[leaders + has_rival], np.flatnonzero(has_rival)
            gains = _entries((len(leaders), len(rows)), rows, np.arange(len(rows)), 1)
            source = self._compared(source, members[leaders[rows]], bases[rows], bases, gains)
            members, lengths = np.arange(len(leaders)), (lengths + 1) // 2
        return source

    def _compared(
        self, source: int, first: Indices, second: Indices, bases: Indices, gains: LinearMap
    ) -> int:
        """x[bases] + gains @ relu(x[first] - x[second])."""
        size, count = self._sizes[source], len(first)
        places = np.tile(np.arange(count), 2), np.append(first, second), np.repeat([1, -1], count)
        gaps = self._linear([source], [_entries((count, size), *places)])
        excess = self._add(Activation(gaps), count)
        return self._linear([source, excess], [Matrix.from_selection(bases, size), gains])

    def _linear(self, parents: Sequence[int], weights: Sequence[LinearMap]) -> int:
        size = weights[0].shape[0]
        return self._add(Affine(tuple(parents), tuple(weights), zeros(size)), size)

    def _add(self, node: Node, size: int) -> int:
        self.nodes.append(node)
        self._sizes.append(size)
        return len(self.nodes) - 1


def _entries(
    shape: tuple[int, int], rows: Indices, columns: Indices, values: Indices | int
) -> LinearMap:
    return Matrix.from_triplets(shape, rows, columns, np.broadcast_to(values, rows.shape))


def _merge_exchange(size: int) -> Iterator[tuple[Indices, Indices]]:
    """Batcher's rounds of separate comparisons, which sort any list of this size."""
    places, top = np.arange(size), 1 << (size - 1).bit_length() >> 1
    bit = top
    while bit:
        reach, wanted, distance = top, 0, bit
        while distance:
            earlier = places[(places & bit == wanted) & (places + distance < size)]
            if len(earlier):
                yield earlier, earlier + distance
            reach, wanted, distance = reach >> 1, bit, reach - bit
        bit >>= 1


def live_nodes(net: Network) -> Iterator[list[int]]:
    """For each node after the input, those up to it that are yet to be read. It comes last."""
    last_reader, live = last_readers(net.nodes), [0]
    for index in range(1, len(net.nodes)):
        live = [*(node for node in live if last_reader.get(node, 0) > index), index]
        yield live


def as_chain(net: Network) -> tuple[list[Stage], LinearMap]:
    """Layers for an unfolded network, and a last map, which is the output but for its bias.

    A node that is read later rides along through the layers between, as linear units.
    """
    stages: list[Stage] = []
    before = [0]
    for node, live in zip(net.nodes[1:], live_nodes(net), strict=True):
        riders = sum(net.sizes[index] for index in live[:-1])
        if isinstance(node, Affine):
            stages.append(_stage(net.sizes, before, live, node))
        else:
            assert isinstance(node, Activation)
            size = net.sizes[node.parent]
            if (
                not stages
                or stages[-1].activation is not LINEAR
                or before != [*live[:-1], node.parent]
            ):
                copy = Affine(node.parents, (identity(size),), zeros(size))
                stages.append(_stage(net.sizes, before, live, copy))
            functions: tuple[PiecewiseLinear, ...] = node.functions
            if riders:
                functions = (IDENTITY,) * riders + functions * (size // len(functions))
            stages[-1] = stages[-1]._replace(activation=Activation(0, functions))
        before = live
    if stages and stages[-1].activation is LINEAR:
        return stages[:-1], stages[-1].weight
    return stages, identity(net.output_size)


def _stage(sizes: Sequence[int], before: list[int], live: list[int], node: Affine) -> Stage:
    if len(before) == len(live) == len(node.parents) == 1:
        return Stage(node.weights[0], node.bias, LINEAR)
    lefts, tops = (np.cumsum([0, *(sizes[index] for index in side)]) for side in (before, live))
    blocks: list[tuple[int, int, LinearMap]] = [
        (top, index, identity(sizes[index])) for top, index in zip(tops, live[:-1], strict=False)
    ]
    blocks += [(tops[-2], *term) for term in zip(node.parents, node.weights, strict=True)]
    rows, columns, values = [], [], []
    for top, parent, weight in blocks:
        row, column, value = weight.triplets()
        rows.append(row + top)
        columns.append(column + lefts[before.index(parent)])
        values.append(value)
    shape = int(tops[-1]), int(lefts[-1])
    matrix = Matrix.from_triplets(shape, np.hstack(rows), np.hstack(columns), _joined(*values))
    return Stage(matrix, _joined(zeros(int(tops[-2])), node.bias), LINEAR)


def _joined(*arrays: RationalArray) -> RationalArray:
    return rearranged(lambda *parts: np.concatenate(parts), *arrays)
