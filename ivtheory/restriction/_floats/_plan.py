"""A network made ready for one pass of the float engine, and its affine step."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.networks import Affine, Indices, Network, NetworkStack, RationalArray
from ivtheory.restriction._floats._maps import DenseMap, LinearMap, SparseMap, StackedMap
from ivtheory.restriction._floats._residues import number_systems, reduce_in_place
from ivtheory.restriction._floats._stretch import ROUNDOFF, TINY, Guard, Rows, Units
from ivtheory.restriction._lowering import lower

# Past this estimate of how far worst-case scales overshoot, measuring them pays for itself.
_MOST_LOOSENESS = 1e5


class AffineStep(NamedTuple):
    parents: tuple[int, ...]
    maps: tuple[LinearMap, ...]
    bias: Floats
    """(systems, 1 or lines, units)."""
    bias_sizes: Floats

    def apply(self, parents: Sequence[Units], rows: Rows, guard: Guard) -> Units:
        tables, scales = [], []
        for index, linear, units in zip(self.parents, self.maps, parents, strict=True):
            is_input = index == 0 and not guard.careful
            table, peaks = linear.image(units, rows, measured=guard.measured and not is_input)
            tables.append(table)
            if is_input:
                scales.append(linear.first_scales(units.scales, rows))
            else:
                scales.append(carried_scales(linear, units.scales, peaks, rows))
        table = sum(tables[1:], tables[0])
        scale = scales[0] if len(scales) == 1 else np.abs(scales).sum(axis=0)
        if self.bias.shape[1] == 1:
            table[:, 1] += self.bias
            bias_sizes = self.bias_sizes
        else:
            table[:, 1] += self.bias.take(rows.lines[rows.segments], axis=1)
            bias_sizes = self.bias_sizes[rows.lines]
        reduce_in_place(table[1:])
        scale[1] += np.copysign(bias_sizes, scale[1]) if guard.measured else bias_sizes
        return Units(table, scale)


class ReluStep(NamedTuple):
    parents: tuple[int, ...]


class Plan(NamedTuple):
    steps: list[AffineStep | ReluStep]
    """Step i makes node i + 1."""
    width: int
    careful: bool
    measured: bool

    def guard(self, lines: int) -> Guard:
        terms = sum(
            linear.fan_in + 2
            for step in self.steps
            if isinstance(step, AffineStep)
            for linear in step.maps
        )
        doubtful, settled = np.zeros((2, lines), dtype=np.bool_)
        return Guard(self.careful, self.measured, ROUNDOFF * (8 + terms), doubtful, settled)


def network_plan(net: Network, *, careful: bool) -> Plan:
    steps: list[AffineStep | ReluStep] = []
    looseness = [1.0]
    width = 1
    for node in lower(net).nodes[1:]:
        if not isinstance(node, Affine):
            steps.append(ReluStep(node.parents))
            looseness.append(looseness[node.parents[0]])
            continue
        maps = tuple(
            SparseMap(w, careful=careful) if w.is_sparse else DenseMap(w.entries, careful=careful)
            for w in node.weights
        )
        steps.append(_affine_step(node.parents, maps, node.bias.reshape(1, -1), careful))
        spread = math.sqrt(sum(linear.fan_in for linear in maps)) / 2
        looseness.append(max(looseness[parent] for parent in node.parents) * max(1, spread))
        width = max(
            width, len(node.bias), net.input_size if len(steps) > 1 and 0 in node.parents else 1
        )
    if not steps or isinstance(steps[0], ReluStep):
        width = max(width, net.input_size)
    return Plan(steps, width, careful, careful or looseness[-1] > _MOST_LOOSENESS)


def stack_plan(stack: NetworkStack, lines: Indices | slice, *, careful: bool) -> Plan:
    steps: list[AffineStep | ReluStep] = []
    for weight, bias in zip(stack._weights, stack._biases, strict=True):
        if steps:
            steps.append(ReluStep((len(steps),)))
        linear = StackedMap(weight[lines], careful=careful)
        steps.append(_affine_step((len(steps),), (linear,), bias[lines], careful))
    return Plan(steps, max(bias.shape[1] for bias in stack._biases), careful, careful)


def carried_scales(linear: LinearMap, scales: Floats, peaks: Floats | None, rows: Rows) -> Floats:
    """The scales of a map's image: the worst case or, given the inputs' peaks, an estimate.

    The estimate adds the rounding of this map's sums to the larger of two guesses at the errors
    that it inherits: independent ones, and ones that keep the signs of `scales`. The second
    catches errors that a run of layers all push the same way.
    """
    scales = scales + np.sign(scales) * TINY
    if peaks is None:
        return linear.per_segment(linear.absolute, scales, rows)
    independent = np.sqrt(linear.per_segment(linear.squares, scales**2, rows))
    aligned = linear.per_segment(linear.systems[0], scales, rows)
    fresh = linear.per_segment(linear.absolute, peaks, rows)
    return np.asarray(np.copysign(np.maximum(independent, np.abs(aligned)) + fresh, aligned))


def sizes_of(values: RationalArray) -> Floats:
    """Absolute values, with all but true zeros raised clear of underflow."""
    return np.asarray(np.abs(values.floats) + TINY * values.nonzero())


def _affine_step(
    parents: tuple[int, ...], maps: tuple[LinearMap, ...], bias: RationalArray, careful: bool
) -> AffineStep:
    systems = np.array(number_systems(bias, careful=careful))
    return AffineStep(parents, maps, systems, sizes_of(bias))
