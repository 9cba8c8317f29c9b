"""Finding the sorts and pools that a network spells out with selections and maxima.

Each node becomes a view: a choice of the units of a rewritten node, with signs. A maximum whose
operands are views of one node is a pool of it or, over separate pairs, a view of its sort. A pool
of pairs stays a pool where nothing else reads its units, since no minimum then goes with it.
"""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import (
    Indices,
    LinearMap,
    RationalArray,
    composed,
    is_cheap_product,
    is_costly_to_write_out,
    is_identity,
    sparse,
    summed,
    zeros,
)
from ivtheory.networks._nodes import Activation, Affine, Maximum, Node, Pool, Sort
from ivtheory.networks._walk import reader_counts, walk_to_output


class _View(NamedTuple):
    """Unit i is signs[i] times unit units[i] of the rewritten node `base`."""

    base: int
    units: Indices
    signs: Floats


def regrouped(nodes: Sequence[Node], input_size: int) -> tuple[Node, ...] | None:
    """Nodes for the same function, or None if there is no sort or pool to be found."""
    if not any(isinstance(node, Maximum | Pool) for node in nodes):
        return None
    halves = _possible_halves_of_sorts(nodes)
    if not halves and not any(isinstance(node, Maximum) for node in nodes):
        return None
    other_parents = {
        i for node in nodes if not isinstance(node, Maximum | Pool) for i in node.parents
    }
    feeders = {id(node) for index, node in enumerate(nodes[:-1]) if index not in other_parents}
    rules = _Regrouping(nodes[0], input_size, feeders, halves)
    output = rules.node_of(walk_to_output(nodes, rules, _whole(0, input_size)))
    return tuple(rules.nodes[: output + 1]) if rules.has_found_group else None


def _possible_halves_of_sorts(nodes: Sequence[Node]) -> set[int]:
    """The `id` of each pool of pairs whose units, before any selection, have another reader."""
    readers = reader_counts(nodes)

    def is_shared(index: int) -> bool:
        while readers[index] == 1 and isinstance(node := nodes[index], Affine):
            if len(node.parents) > 1 or node.weights[0].picks() is None:
                break
            index = node.parents[0]
        return readers[index] > 1

    return {
        id(node)
        for node in nodes
        if isinstance(node, Pool) and (node.lengths == 2).all() and is_shared(node.parent)
    }


class _Regrouping:
    def __init__(
        self, source: Node, size: int, feeders: Container[int], halves: Container[int]
    ) -> None:
        """`feeders` has the `id` of each node that only maxima read. Other layers stay layers."""
        self.nodes, self._sizes, self._feeders = [source], [size], feeders
        self._halves = halves
        self.has_found_group = False
        self._sorts: dict[Sort, int] = {}

    def affine(self, node: Affine, operands: Sequence[_View]) -> _View:
        terms: dict[int, list[LinearMap]] = {}
        for weight, view in zip(node.weights, operands, strict=True):
            if (folded := self._folded(weight, view)) is None:
                terms.setdefault(self.node_of(view), []).append(weight)
            else:
                terms.setdefault(view.base, []).append(folded)
        for base in sorted(terms):
            if (heir := self._heir(base, terms, partial(_columns_read, terms[base]))) != base:
                terms[heir] += terms.pop(base)
        pairs = [
            (base, weight)
            for base, weights in terms.items()
            for weight in (
                weights if any(map(is_costly_to_write_out, weights)) else [summed(weights)]
            )
        ]
        parents, weights = zip(*pairs, strict=True)
        if len(pairs) == 1 and not node.bias.nonzero().any():
            if is_identity(weights[0]) and not is_identity(node.weights[0]):
                return _whole(parents[0], len(node.bias))
            picks = weights[0].picks() if id(node) in self._feeders else None
            if picks is not None and picks[1].is_float and (np.abs(picks[1].floats) == 1).all():
                return _View(parents[0], picks[0], picks[1].floats)
        return self._add(Affine(parents, weights, node.bias), len(node.bias))

    def activation(self, node: Activation, operand: _View) -> _View:
        return self._add(replace(node, parent=self.node_of(operand)), len(operand.units))

    def sort(self, node: Sort, operand: _View) -> _View:
        return self._add(replace(node, parent=self.node_of(operand)), len(operand.units))

    def pool(self, node: Pool, operand: _View) -> _View:
        if id(node) in self._halves:
            pairs = node.table()
            if view := self._of_sort(operand.base, operand.units[pairs], operand.signs[pairs]):
                return view
        return self._add(replace(node, parent=self.node_of(operand)), len(node.lengths))

    def maximum(self, node: Maximum, operands: Sequence[_View]) -> _View:
        bases = {view.base for view in operands}
        heirs = {self._heir(view.base, bases, view.units.copy) for view in operands}
        units = np.stack([view.units for view in operands], axis=1)
        signs = np.stack([view.signs for view in operands], axis=1)
        if len(heirs) == 1 and len(operands) > 1:
            (base,) = heirs
            if len(operands) == 2 and (view := self._of_sort(base, units, signs)):
                return view
            if (signs == signs.flat[0]).all():
                self.has_found_group = True
                whole = _whole(base, self._sizes[base])
                parent = self.node_of(whole._replace(signs=whole.signs * signs.flat[0]))
                return self._add(Pool.of_table(parent, units), len(units))
        return self._add(Maximum(tuple(map(self.node_of, operands))), len(units))

    def node_of(self, view: _View) -> int:
        if is_identity(matrix := self._matrix(view)):
            return view.base
        size = len(view.units)
        return self._add(Affine((view.base,), (matrix,), zeros(size)), size).base

    def _of_sort(self, base: int, pairs: Indices, signs: Floats) -> _View | None:
        """max(a, b) is the first of a sorted pair, and max(-a, -b) is minus the second."""
        ordered = np.sort(pairs, axis=1)
        groups = np.unique(ordered, axis=0)
        if (signs[:, 0] != signs[:, 1]).any() or len(np.unique(groups)) < groups.size:
            return None
        self.has_found_group = True
        if (sort := Sort(base, groups)) not in self._sorts:
            self._sorts[sort] = self._add(sort, self._sizes[base]).base
        units = np.where(signs[:, 0] > 0, ordered[:, 0], ordered[:, 1])
        return _View(self._sorts[sort], units, signs[:, 0])

    def _heir(self, base: int, rivals: Iterable[int], read: Callable[[], Indices]) -> int:
        """The latest rival that is `base` after sorts which leave the units that are read alone."""
        for rival in sorted(rivals, reverse=True):
            ancestor, moved = rival, np.empty(0, np.intp)
            while ancestor > base and isinstance(sort := self.nodes[ancestor], Sort):
                ancestor, moved = sort.parent, np.append(moved, sort.groups)
            if ancestor == base != rival and not np.isin(read(), moved).any():
                return rival
        return base

    def _folded(self, weight: LinearMap, view: _View) -> LinearMap | None:
        matrix = self._matrix(view)
        return composed(weight, matrix) if is_cheap_product(weight, matrix) else None

    def _matrix(self, view: _View) -> LinearMap:
        shape = len(view.units), self._sizes[view.base]
        return sparse(shape, np.arange(shape[0]), view.units, RationalArray(view.signs))

    def _add(self, node: Node, size: int) -> _View:
        self.nodes.append(node)
        self._sizes.append(size)
        return _whole(len(self.nodes) - 1, size)


def _whole(base: int, size: int) -> _View:
    return _View(base, np.arange(size), np.ones(size))


def _columns_read(weights: Iterable[LinearMap]) -> Indices:
    return np.concatenate([weight.triplets()[1] for weight in weights])
