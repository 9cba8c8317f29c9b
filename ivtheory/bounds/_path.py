"""Sums over paths: the path bound, and the ceiling on the intrinsic variability of each unit."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

from ivtheory._support import Progress
from ivtheory.algebra import PiecewiseLinear, slope_variability
from ivtheory.bounds._integers import cut, dual_norm_power, split_last_map
from ivtheory.bounds._problem import Output
from ivtheory.linalg import Bound, Scaled, combine, exactly, square_root
from ivtheory.networks import Activation, Affine, Maximum, Network, Node, as_vector, require_network


class Path:
    """For each input, the sum over all paths of their absolute weight; then that row's dual norm.

    A path through an activation is weighted by the unit's steepest slope.
    """

    def __init__(self, net: Network, p: float) -> None:
        self._nodes, self._last = split_last_map(net)
        self._p, self._input_size = p, net.input_size

    def bounds(self, outputs: Sequence[Output], progress: Progress) -> Iterator[Bound]:
        blocks = [abs(cut(weight, outputs)) for weight in self._last.weights]
        if self._p == math.inf:
            pairs = zip(self._last.parents, blocks, strict=True)
            sums, denominator = combine(
                np.add, [_weighted_sums(b, self._totals[i]) for i, b in pairs]
            )
            yield from (exactly(Fraction(value, denominator)) for value in sums)
            return
        rows, denominator = self._rows_at_input(blocks)
        for row in rows:
            power = exactly(dual_norm_power(row, denominator, self._p))
            yield square_root(power) if self._p == 2 else power

    @cached_property
    def _totals(self) -> list[Scaled]:
        """The 1-norm of a nonnegative row is its sum, so one pass forward serves every output."""
        ones = Scaled(np.ones((1, self._input_size), dtype=object), 1)
        return _spread(self._nodes, ones, PiecewiseLinear.lipschitz_constant)

    def _rows_at_input(self, blocks: Sequence[Scaled]) -> Scaled:
        arriving: list[list[Scaled]] = [[] for _ in self._nodes]
        for parent, block in zip(self._last.parents, blocks, strict=True):
            arriving[parent].append(block)
        for node in self._nodes[:0:-1]:
            if not (terms := arriving.pop()):
                continue
            rows = combine(np.add, terms)
            if isinstance(node, Activation) and not node.is_relu:
                rows = rows.times(node.per_unit(PiecewiseLinear.lipschitz_constant))
            for place, parent in enumerate(node.parents):
                arriving[parent].append(
                    abs(node.weights[place]).transpose().apply_exactly(rows)
                    if isinstance(node, Affine)
                    else rows
                )
        return combine(np.add, arriving[0])


def _weighted_sums(rows: Scaled, vector: Scaled) -> Scaled:
    return Scaled(rows.integers.dot(vector.integers[0]), rows.denominator * vector.denominator)


def variability_ceilings(net: Network, direction: object) -> tuple[tuple[Fraction, ...], ...]:
    """For each node and unit, an exact upper bound on I(h') along every line in this direction.

    The ceiling starts from 2 abs(d), passes through abs(W), is multiplied by I(g') / 2 at an
    activation g, and is added across a maximum. The last entry holds the outputs' ceilings.
    """
    require_network(net)
    integers, denominator = as_vector(direction, net.input_size, "direction").integers
    start = Scaled(2 * np.abs(integers)[np.newaxis], denominator)
    return tuple(units.fractions() for units in _spread(net.nodes, start, _variability_factor))


def theorem_4_9_obstacle(net: Network) -> str | None:
    """Why I(h') <= 2 k_inf may fail for this network, or None if Theorem 4.9 covers it.

    It covers any graph without maxima whose activations g have I(g') / 2 equal to their steepest
    slope, as ReLU, clipping and leaky ReLU with a slope of at least 0 do. Then the ceiling of
    `variability_ceilings` is at most 2 k_inf max|d_i|.
    """
    for index, node in enumerate(require_network(net).nodes):
        if isinstance(node, Maximum) and len(node.parents) > 1:
            return f"node {index} is a maximum, which can raise I"
        if isinstance(node, Activation) and not node.is_relu:
            for function, _ in node.groups:
                if _variability_factor(function) > function.lipschitz_constant():
                    return f"the activation at node {index} can raise I by more than its slope"
    return None


def _variability_factor(function: PiecewiseLinear) -> Fraction:
    return slope_variability(function) / 2


def _spread(
    nodes: Sequence[Node], start: Scaled, factor: Callable[[PiecewiseLinear], Fraction]
) -> list[Scaled]:
    """Carry nonnegative sizes from the input to every node. ReLU's factor must be 1."""
    sizes = [start]
    for node in nodes[1:]:
        terms = [sizes[parent] for parent in node.parents]
        if isinstance(node, Affine):
            terms = [abs(w).apply_exactly(x) for w, x in zip(node.weights, terms, strict=True)]
        elif isinstance(node, Activation) and not node.is_relu:
            terms = [terms[0].times(node.per_unit(factor))]
        sizes.append(combine(np.add, terms))
    return sizes
