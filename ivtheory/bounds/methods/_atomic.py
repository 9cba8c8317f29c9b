"""The atomic bound k_p: the product of the layers' norms, taken node by node on a graph."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from operator import add

import numpy as np

from ivtheory.algebra import PiecewiseLinear
from ivtheory.bounds._clock import Clock
from ivtheory.bounds._memory import per_network
from ivtheory.bounds._outputs import Seminorm, cut, dual_norm_power, split_last_map
from ivtheory.bounds._problem import ALL, Problem
from ivtheory.linalg import (
    Bound,
    LinearMap,
    RationalArray,
    Scaled,
    absolute_norm,
    combine,
    composed,
    diagonal,
    exactly,
    is_cheap_product,
    squared_spectral_norm,
)
from ivtheory.networks import (
    Activation,
    Affine,
    Maximum,
    Network,
    Pool,
    Sort,
    reader_counts,
    walk,
)


def atomic(problem: Problem, clock: Clock) -> Iterator[Bound]:
    rules = _Powers(problem.p)
    last, powers = _before_last_map(problem.local, problem.p, problem.box is not None)
    for outputs in problem.batches():
        blocks = [cut(weight, [i for i in outputs if i != ALL]) for weight in last.weights]
        rows = zip(*(block.integers for block in blocks), strict=True)
        for output in outputs:
            if output == ALL:
                yield rules.root(rules.affine(last, powers))
                continue
            terms = zip(next(rows), blocks, strict=True)
            norms = [exactly(dual_norm_power(row, b.denominator, problem.p)) for row, b in terms]
            yield rules.root(rules.weighted_sum(powers, norms))


def atomic_seminorm(problem: Problem) -> Seminorm | None:
    last, (power, *others) = _before_last_map(problem.local, problem.p, problem.box is not None)
    if others or power.notices:
        return None
    return Seminorm(last.weights[0], None, _Powers(problem.p).root(power).value)


def steepest(node: Activation) -> Fraction:
    if node.is_relu:
        return Fraction(1)
    return max(function.lipschitz_constant() for function, _ in node.groups)


@per_network
def _before_last_map(net: Network, p: float, is_local: bool) -> tuple[Affine, list[Bound]]:
    """The last map, and the power of each of its parents."""
    nodes, last = split_last_map(_without_constant_units(net) if is_local else net)
    powers = list(walk(nodes, _Powers(p), exactly(Fraction(1))))
    return last, [powers[parent] for parent in last.parents]


class _Powers:
    """A node's k; but for p = 2 its square, which stays rational along a chain of such squares."""

    def __init__(self, p: float) -> None:
        self._p = p

    def affine(self, node: Affine, operands: Sequence[Bound]) -> Bound:
        if self._p == 2:
            return self.weighted_sum(operands, [squared_spectral_norm(w) for w in node.weights])
        if self._p == 1:
            return self.weighted_sum(operands, [exactly(absolute_norm(w, 0)) for w in node.weights])
        terms = []
        for operand, weight in zip(operands, node.weights, strict=True):
            top, bottom = operand.value.as_integer_ratio()
            sums = weight.absolute_sums(1)
            terms.append(Scaled(sums.integers * top, sums.denominator * bottom))
        row_sums, denominator = combine(np.add, terms)
        return exactly(Fraction(max(row_sums), denominator))

    def activation(self, node: Activation, operand: Bound) -> Bound:
        return operand * steepest(node) ** (2 if self._p == 2 else 1)

    def maximum(self, node: Maximum, operands: Sequence[Bound]) -> Bound:
        if self._p == math.inf:
            return max(operands, key=lambda bound: bound.value)
        return reduce(add, operands)

    def pool(self, node: Pool, operand: Bound) -> Bound:
        return operand if self._p == math.inf else operand * node.overlap

    def sort(self, node: Sort, operand: Bound) -> Bound:
        return operand

    def weighted_sum(self, operands: Sequence[Bound], norms: Sequence[Bound]) -> Bound:
        terms = [operand * norm for operand, norm in zip(operands, norms, strict=True)]
        if self._p != 2 or len(terms) == 1:
            return reduce(add, terms)
        total: Bound = reduce(add, map(Bound.sqrt, terms))
        return total**2

    def root(self, power: Bound) -> Bound:
        return power.sqrt() if self._p == 2 else power


def _without_constant_units(net: Network) -> Network:
    """The same slopes, with zeros for the weights into and out of units that cannot change."""
    readers = reader_counts(net.nodes)
    sources: dict[int, LinearMap] = {}
    targets: dict[int, LinearMap] = {}
    for index, node in enumerate(net.nodes):
        if isinstance(node, Activation):
            is_live = node.per_unit(PiecewiseLinear.lipschitz_constant).integers != 0
            if is_live.any() and not is_live.all():
                sources[index] = diagonal(RationalArray.of(is_live))
                if readers[node.parent] == 1:
                    targets[node.parent] = sources[index]

    def masked(index: int, parent: int, weight: LinearMap) -> LinearMap:
        if parent in sources and is_cheap_product(weight, sources[parent]):
            weight = composed(weight, sources[parent])
        if index in targets and is_cheap_product(targets[index], weight):
            weight = composed(targets[index], weight)
        return weight

    nodes = list(net.nodes)
    for index, node in enumerate(nodes):
        if isinstance(node, Affine):
            terms = zip(node.parents, node.weights, strict=True)
            nodes[index] = replace(node, weights=tuple(masked(index, *term) for term in terms))
    return Network(tuple(nodes))
