"""Within a box, some inputs are pinned and some units are flat. No bound should count them."""

from collections.abc import Sequence
from functools import reduce
from operator import is_not

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import Floats, PiecewiseLinear
from ivtheory.linalg import RationalArray, diagonal, with_columns, with_rows
from ivtheory.networks import Activation, Affine, Maximum, Network, Pool, Sort, reader_counts, walk

_Flags = NDArray[np.bool_]


def without_constants(net: Network, is_free: _Flags) -> Network:
    """With zeros for the weights out of units that cannot change, and into flat activations.

    Its units may have other values. So only a method that allows every slope everywhere may use it.
    """
    varies, readers = list(walk(net.nodes, _Varies(), is_free)), reader_counts(net.nodes)
    wanted = {
        node.parent: varies[index]
        for index, node in enumerate(net.nodes)
        if isinstance(node, Activation) and readers[node.parent] == 1
    }
    nodes = list(net.nodes)
    for index, node in enumerate(nodes):
        if isinstance(node, Affine):
            weights = map(with_columns, node.weights, (varies[parent] for parent in node.parents))
            rows = wanted.get(index, varies[index])
            kept = tuple(with_rows(weight, rows) for weight in weights)
            if any(map(is_not, kept, node.weights)):
                nodes[index] = Affine(node.parents, kept, _shifts(len(rows)))
    if not isinstance(nodes[-1], Affine) and not varies[-1].all():
        mask = diagonal(RationalArray.of(varies[-1]))
        nodes.append(Affine((len(nodes) - 1,), (mask,), _shifts(net.output_size)))
    return Network(tuple(nodes))


def _pattern(entries: RationalArray) -> Floats:
    return entries.nonzero().astype(float)


def _shifts(size: int) -> RationalArray:
    """A bias for a layer that has lost weights. With zeros it could pass for a part of a sort."""
    return RationalArray(np.ones(size))


class _Varies:
    """For each unit, whether it may change."""

    def affine(self, node: Affine, operands: Sequence[_Flags]) -> _Flags:
        if any(flags.all() for flags in operands):
            return np.ones(len(node.bias), bool)
        reads = (
            weight.recoded(_pattern).apply(flags[np.newaxis].astype(float))
            for weight, flags in zip(node.weights, operands, strict=True)
        )
        return np.asarray(reduce(np.add, reads)[0] > 0)

    def activation(self, node: Activation, operand: _Flags) -> _Flags:
        return np.asarray(operand & (node.per_unit(PiecewiseLinear.lipschitz_constant)[0] != 0))

    def maximum(self, node: Maximum, operands: Sequence[_Flags]) -> _Flags:
        return reduce(np.logical_or, operands)

    def pool(self, node: Pool, operand: _Flags) -> _Flags:
        return node.reduce(np.logical_or, operand)

    def sort(self, node: Sort, operand: _Flags) -> _Flags:
        return node.spread(np.logical_or, operand)
