"""Sums over paths: the path bound, and the ceiling on the intrinsic variability of each unit."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

import numpy as np

from ivtheory.algebra import PiecewiseLinear, slope_variability
from ivtheory.bounds._clock import Clock
from ivtheory.bounds._memory import per_network
from ivtheory.bounds._outputs import Seminorm, cut, dual_norm_power, split_last_map
from ivtheory.bounds._problem import Problem
from ivtheory.linalg import (
    Bound,
    Matrix,
    Scaled,
    combine,
    exactly,
    integer_product,
)
from ivtheory.networks import (
    Activation,
    Affine,
    Maximum,
    Network,
    Node,
    Pool,
    Sort,
    as_vector,
    require_network,
    walk,
    walk_back,
)

_SPREAD_ENTRIES = 2**21


def path(problem: Problem, clock: Clock) -> Iterator[Bound]:
    """For each input, the sum over all paths of their absolute weight; then that row's dual norm.

    A path through an activation is weighted by the unit's steepest slope.
    """
    _, last = split_last_map(problem.varying)
    for outputs in problem.batches():
        terms = zip(last.parents, last.weights, strict=True)
        sums = [_path_sums(problem, parent, abs(cut(weight, outputs))) for parent, weight in terms]
        rows, denominator = combine(np.add, sums)
        for row in rows:
            power = exactly(dual_norm_power(row, denominator, problem.p))
            yield power.sqrt() if problem.p == 2 else power


def path_seminorm(problem: Problem) -> Seminorm | None:
    _, last = split_last_map(problem.varying)
    (parent, *others), size = last.parents, last.weights[0].shape[1]
    if others or (problem.p != math.inf and size * max(problem.net.sizes) > _SPREAD_ENTRIES):
        return None
    if problem.p == math.inf:
        spread = _totals(problem.varying)[parent]
    else:
        spread = _path_sums(problem, parent, Scaled(np.eye(size, dtype=int).astype(object), 1))
    return Seminorm(last.weights[0], spread, Fraction(1))


def _path_sums(problem: Problem, parent: int, rows: Scaled) -> Scaled:
    """Rows on this node's units, carried to the input. For p = inf, only each one's sum."""
    if problem.p == math.inf:
        totals, denominator = _totals(problem.varying)[parent]
        return Scaled(integer_product(rows.integers, totals), rows.denominator * denominator)
    net = problem.varying
    pulls = walk_back(net.nodes[: parent + 1], _PathsBack(net.sizes), rows)
    return next(pull for index, pull in pulls if index == 0)


@per_network
def _totals(net: Network) -> dict[int, Scaled]:
    """The 1-norm of a nonnegative row is its sum, so one pass forward serves every output."""
    nodes, last = split_last_map(net)
    ones = Scaled(np.ones(net.input_size, dtype=object), 1)
    sums = enumerate(walk(nodes, _Paths(PiecewiseLinear.lipschitz_constant), ones))
    return {i: Scaled(s.integers[:, None], s.denominator) for i, s in sums if i in last.parents}


def variability_ceilings(net: Network, direction: object) -> tuple[tuple[Fraction, ...], ...]:
    """For each node and unit, an exact upper bound on I(h') along every line in this direction.

    The ceiling starts from 2 abs(d), passes through abs(W), is multiplied by I(g') / 2 at an
    activation g, and is added across a maximum, a pool or a sort. The outputs' come last.
    """
    return tuple(units.fractions() for units in scaled_ceilings(net, direction))


def scaled_ceilings(net: Network, direction: object) -> Iterator[Scaled]:
    """`variability_ceilings`, a node at a time, as integers over one denominator."""
    require_network(net)
    integers, denominator = as_vector(direction, net.input_size, "direction").integers
    start = Scaled(2 * np.abs(integers), denominator)
    return walk(net.nodes, _Paths(_variability_factor), start)


def theorem_4_9_obstacle(net: Network) -> str | None:
    """Why I(h') <= 2 k_inf may fail for this network, or None if Theorem 4.9 covers it.

    It covers any graph without maxima whose activations g have I(g') / 2 equal to their steepest
    slope, as ReLU, clipping and leaky ReLU with a slope of at least 0 do. Then the ceiling of
    `variability_ceilings` is at most 2 k_inf max|d_i|.
    """
    for index, node in enumerate(require_network(net).nodes):
        if _compares_units(node):
            return f"node {index} is a maximum, which can raise I"
        if isinstance(node, Activation) and not node.is_relu:
            for function, _ in node.groups:
                if _variability_factor(function) > function.lipschitz_constant():
                    return f"the activation at node {index} can raise I by more than its slope"
    return None


def _compares_units(node: Node) -> bool:
    return (
        (isinstance(node, Maximum) and len(node.parents) > 1)
        or (isinstance(node, Pool) and node.lengths.max() > 1)
        or (isinstance(node, Sort) and node.groups.shape[1] > 1)
    )


def _variability_factor(function: PiecewiseLinear) -> Fraction:
    return slope_variability(function) / 2


class _Paths:
    """Nonnegative sizes, from the input to every node. ReLU's factor must be 1."""

    def __init__(self, factor: Callable[[PiecewiseLinear], Fraction]) -> None:
        self._factor = factor

    def affine(self, node: Affine, operands: Sequence[Scaled]) -> Scaled:
        terms = zip(node.weights, operands, strict=True)
        return combine(np.add, [abs(weight).apply_exactly(sizes) for weight, sizes in terms])

    def activation(self, node: Activation, operand: Scaled) -> Scaled:
        return operand if node.is_relu else operand.times(node.per_unit(self._factor))

    def maximum(self, node: Maximum, operands: Sequence[Scaled]) -> Scaled:
        return combine(np.add, operands)

    def pool(self, node: Pool, operand: Scaled) -> Scaled:
        return Scaled(node.reduce(np.add, operand.integers), operand.denominator)

    def sort(self, node: Sort, operand: Scaled) -> Scaled:
        return Scaled(node.spread(np.add, operand.integers), operand.denominator)


class _PathsBack:
    """The transpose of `_Paths`, for the steepest slopes."""

    def __init__(self, sizes: Sequence[int]) -> None:
        self._sizes = sizes
        forward = _Paths(PiecewiseLinear.lipschitz_constant)
        self.activation, self.sort = forward.activation, forward.sort

    def add(self, first: Scaled, second: Scaled) -> Scaled:
        return combine(np.add, [first, second])

    def affine(self, node: Affine, pull: Scaled) -> list[Scaled]:
        return [abs(weight).transpose().apply_exactly(pull) for weight in node.weights]

    def maximum(self, node: Maximum, pull: Scaled) -> list[Scaled]:
        return [pull] * len(node.parents)

    def pool(self, node: Pool, pull: Scaled) -> Scaled:
        groups = np.repeat(np.arange(len(node.lengths)), node.lengths)
        shape = self._sizes[node.parent], len(node.lengths)
        ones = np.ones(len(groups))
        return Matrix.from_triplets(shape, node.members, groups, ones).apply_exactly(pull)
