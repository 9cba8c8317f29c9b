"""The atomic bound k_p: the product of the layers' norms, taken node by node on a graph.

The input has k = 1. The last affine map is cut to row i, or row i minus row j. Then k becomes:

- at an affine node, the sum of k_i |W_i|_p; or for p = inf, the norm of [k_1 W_1 ... k_m W_m];
- at an activation, k times the steepest slope of any unit;
- at a sort, k, so that an orthonormal MaxMin network has the textbook certificate;
- at a pool whose groups share a unit at most m times, k times m^(1/p);
- at any other maximum, the p-norm of the parents' k.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from ivtheory.bounds._clock import Clock
from ivtheory.bounds._memory import per_network
from ivtheory.bounds._outputs import Seminorm, cut, dual_norm_power, split_last_map
from ivtheory.bounds._problem import ALL, Problem
from ivtheory.linalg import (
    Bound,
    LinearMap,
    Scaled,
    absolute_norm,
    combine,
    exactly,
    norm_cost,
    padded_norm,
    rough_norm,
    squared_spectral_norm,
)
from ivtheory.networks import (
    Activation,
    Affine,
    Maximum,
    Network,
    Pool,
    Sort,
    maps_of,
    walk,
)


def atomic(problem: Problem, clock: Clock, *, is_rough: bool = False) -> Iterator[Bound]:
    rules = _Powers(problem.p, is_rough=is_rough)
    last, sources = _before_last_map(problem.varying, problem.p, is_rough)
    powers = [source.power for source in sources]
    for outputs in problem.batches():
        blocks = [cut(weight, [i for i in outputs if i != ALL]) for weight in last.weights]
        rows = zip(*(block.integers for block in blocks), strict=True)
        for output in outputs:
            if output == ALL:
                yield rules.root(rules.affine(last, sources).power)
                continue
            terms = zip(next(rows), blocks, strict=True)
            norms = [exactly(dual_norm_power(row, b.denominator, problem.p)) for row, b in terms]
            yield rules.root(rules.weighted_sum(powers, norms))


def timely_atomic(problem: Problem, clock: Clock) -> Iterator[Bound]:
    """With rough norms, if the clock leaves no time for the true ones."""
    cost = sum(norm_cost(weight, problem.p) for weight in maps_of(problem.net.nodes))
    return atomic(problem, clock, is_rough=not clock.allows(cost))


def atomic_seminorm(problem: Problem) -> Seminorm | None:
    last, ((power, _), *others) = _before_last_map(problem.varying, problem.p, False)
    if others or power.notices:
        return None
    return Seminorm(last.weights[0], None, _Powers(problem.p).root(power).value)


def steepest(node: Activation) -> Fraction:
    if node.is_relu:
        return Fraction(1)
    return max(function.lipschitz_constant() for function, _ in node.groups)


class _Source(NamedTuple):
    """A node's k; but for p = 2 its square, which stays rational along a chain of such squares."""

    power: Bound
    made_by: tuple[LinearMap, Bound] | None = None
    """If it only picks from the sum of its parents, as a padding does: how, and the sum's power."""


@per_network
def _before_last_map(net: Network, p: float, is_rough: bool) -> tuple[Affine, list[_Source]]:
    """The last map, and its parents."""
    nodes, last = split_last_map(net)
    sources = list(walk(nodes, _Powers(p, is_rough=is_rough), _Source(exactly(Fraction(1)))))
    return last, [sources[parent] for parent in last.parents]


class _Powers:
    def __init__(self, p: float, *, is_rough: bool = False) -> None:
        self._p, self._is_rough = p, is_rough

    def affine(self, node: Affine, operands: Sequence[_Source]) -> _Source:
        terms = list(zip(operands, node.weights, strict=True))
        if self._p == math.inf and len(terms) > 1 and not self._is_rough:
            sums = [w.absolute_sums(1).times(Scaled.of([x.power.value])) for x, w in terms]
            row_sums, denominator = combine(np.add, sums)
            return _Source(exactly(Fraction(max(row_sums), denominator)))
        powers, norms = zip(*(self._term(*term) for term in terms), strict=True)
        made_by, (first, *others) = None, node.weights
        if first.fan_in <= 1 and all(weight == first for weight in others):
            ones = [exactly(Fraction(1))] * len(terms)
            made_by = first, self.weighted_sum([operand.power for operand in operands], ones)
        return _Source(self.weighted_sum(powers, norms), made_by)

    def _term(self, operand: _Source, weight: LinearMap) -> tuple[Bound, Bound]:
        if self._is_rough:
            return operand.power, exactly(rough_norm(weight, self._p))
        if operand.made_by and (norm := padded_norm(weight, operand.made_by[0], self._p)):
            return operand.made_by[1], norm
        if self._p == 2:
            return operand.power, squared_spectral_norm(weight)
        return operand.power, exactly(absolute_norm(weight, int(self._p != 1)))

    def activation(self, node: Activation, operand: _Source) -> _Source:
        return _Source(operand.power * steepest(node) ** (2 if self._p == 2 else 1))

    def maximum(self, node: Maximum, operands: Sequence[_Source]) -> _Source:
        powers = [operand.power for operand in operands]
        return _Source(Bound.maximum(*powers) if self._p == math.inf else reduce(add, powers))

    def pool(self, node: Pool, operand: _Source) -> _Source:
        return _Source(operand.power * (1 if self._p == math.inf else node.overlap))

    def sort(self, node: Sort, operand: _Source) -> _Source:
        return _Source(operand.power)

    def weighted_sum(self, operands: Sequence[Bound], norms: Sequence[Bound]) -> Bound:
        terms = [operand * norm for operand, norm in zip(operands, norms, strict=True)]
        if self._p != 2 or len(terms) == 1:
            return reduce(add, terms)
        total: Bound = reduce(add, map(Bound.sqrt, terms))
        return total**2

    def root(self, power: Bound) -> Bound:
        return power.sqrt() if self._p == 2 else power
