"""Paired bounds: how a chain splits into pairs of layers, whichever way a pair is bounded.

A pair's bound is the largest 1-norm of a row of W_2 diag(s) W_1, where each s ranges from its
unit's least slope to its greatest. Layers are paired from the output end. A leftover layer gives
its inf-norm, and an activation between pairs its steepest slope.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from ivtheory._support import IVTheoryError, Progress
from ivtheory.bounds._clock import Clock
from ivtheory.bounds._memory import per_network
from ivtheory.bounds._outputs import cut, dual_norm_power, split_last_map
from ivtheory.bounds._problem import Output, Problem
from ivtheory.bounds.methods._atomic import steepest
from ivtheory.linalg import Bound, LinearMap, Objects, Scaled, absolute_norm, exactly
from ivtheory.networks import Activation, Affine, Network, Node

_WIDE_GAP = Fraction(101, 100)
_WIDE_GAP_NOTICE = "paired-sdp is proved, but may be over 1% above the best that it could give"


class Slopes(NamedTuple):
    """The least and the greatest slope of each hidden unit, over one denominator."""

    least: Objects
    greatest: Objects
    denominator: int


class PairSolver(Protocol):
    """Bounds the 1-norm of w diag(s) W, over slopes s, for a fixed first layer W."""

    def check_row(self, weights: Objects) -> None:
        """Refuse a row that would take too long."""

    def check_size(self, second: LinearMap) -> None:
        """Refuse an inner pair whose rows would take too long."""

    def row(self, weights: Scaled) -> Bound: ...

    def inner_rows(self, second: LinearMap) -> Iterator[Bound]:
        """A bound for each row, in any order. Only the largest need be tight."""


_Solver: TypeAlias = Callable[[LinearMap, Slopes], PairSolver]


def paired(problem: Problem, clock: Clock, *, solver: _Solver) -> Iterator[Bound]:
    if problem.p != math.inf:
        raise IVTheoryError(f"the paired bounds are defined for p = inf only, but p={problem.p}")
    pairs = _split_into_pairs(problem.varying, solver)
    for outputs in problem.batches():
        yield from pairs.bounds(outputs, clock.report)


@per_network
def _split_into_pairs(net: Network, solver: _Solver) -> "_Pairs":
    return _Pairs(net, solver)


class _Pairs:
    """The product, from the output end, of each pair's bound and each leftover layer's norm."""

    def __init__(self, net: Network, solver: _Solver) -> None:
        nodes, self._last = split_last_map(net)
        chain = _chain(nodes, self._last)
        self._outer = _take_pair(chain, solver)
        self._inner: list[tuple[PairSolver, LinearMap]] = []
        self._leftovers = Fraction(1)
        self._shared: Bound | None = None
        while chain:
            node = chain.pop()
            if isinstance(node, Activation):
                self._leftovers *= steepest(node)
            elif pair := _take_pair(chain, solver):
                pair.check_size(node.weights[0])
                self._inner.append((pair, node.weights[0]))
            else:
                self._leftovers *= absolute_norm(node.weights[0], 1)

    def bounds(self, outputs: Sequence[Output], progress: Progress) -> Iterator[Bound]:
        rows, denominator = cut(self._last.weights[0], outputs)
        outer = [Scaled(row, denominator) for row in rows]
        if self._outer is not None:
            # Before the inner pairs, so that a pair that is too large is refused at once.
            for row in outer:
                self._outer.check_row(row.integers)
        shared = self._inner_bound(progress)
        for row in outer:
            if self._outer is None:
                bound = shared * dual_norm_power(*row, math.inf)
            else:
                bound = shared * self._outer.row(row)
            if not bound.is_exact and bound.value > bound.lower * _WIDE_GAP:
                bound = Bound(bound.value, bound.lower, (_WIDE_GAP_NOTICE,))
            yield bound

    def _inner_bound(self, progress: Progress) -> Bound:
        """The product for all but the last pair."""
        if self._shared is None:
            bound, done = exactly(self._leftovers), 0
            count = sum(second.shape[0] for _, second in self._inner)
            for pair, second in self._inner:
                value = lower = Fraction()
                for row in pair.inner_rows(second):
                    value, lower, done = max(value, row.value), max(lower, row.lower), done + 1
                    progress(done, count)
                bound *= Bound(value, lower)
            self._shared = bound
        return self._shared


def _chain(nodes: Sequence[Node], last: Affine) -> list[Affine | Activation]:
    """The nodes from the input to the last map, without either."""
    chain: list[Affine | Activation] = []
    index = len(nodes)
    node: Node = last
    while node.parents:
        if not isinstance(node, Affine | Activation) or len(node.parents) > 1:
            kind = "adds several branches" if isinstance(node, Affine) else f"is a {node.kind}"
            raise IVTheoryError(
                f"the paired bounds need a chain of layers, but node {index} {kind}"
            )
        chain.append(node)
        index = node.parents[0]
        node = nodes[index]
    return chain[:0:-1]


def _take_pair(chain: list[Affine | Activation], solver: _Solver) -> PairSolver | None:
    """If the chain ends in a layer and then activations, remove them and return their solver."""
    place = len(chain) - 1
    while place >= 0 and isinstance(chain[place], Activation):
        place -= 1
    if place < 0 or place == len(chain) - 1:
        return None
    first, *activations = chain[place:]
    del chain[place:]
    assert isinstance(first, Affine)
    ones = np.ones(len(first.bias), dtype=object)
    slopes = Slopes(ones, ones, 1)
    for node in activations:
        assert isinstance(node, Activation)
        slopes = _composed(slopes, node)
    return solver(first.weights[0], slopes)


def _composed(slopes: Slopes, node: Activation) -> Slopes:
    if node.is_relu:
        return Slopes(np.minimum(slopes.least, 0), np.maximum(slopes.greatest, 0), slopes[2])
    ends = node.per_unit(lambda g: min(g.slopes)), node.per_unit(lambda g: max(g.slopes))
    denominator = math.lcm(*(end.denominator for end in ends))
    corners = np.array([old * end.over(denominator) for old in slopes[:2] for end in ends])
    return Slopes(corners.min(axis=0), corners.max(axis=0), slopes.denominator * denominator)
