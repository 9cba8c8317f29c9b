"""A network made ready for one pass of the float engine."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ivtheory.linalg import Indices, RationalArray
from ivtheory.networks import Affine, Network, NetworkStack, relu_layers
from ivtheory.restriction._lowering import lower
from ivtheory.restriction.floats._affine import AffineStep
from ivtheory.restriction.floats._maps import DenseMap, LinearMap, StackedMap, sizes_of
from ivtheory.restriction.floats._residues import number_systems
from ivtheory.restriction.floats._screening import NarrowStep, ScreenedStep
from ivtheory.restriction.floats._stretch import ROUNDOFF, Guard

# Past this estimate of how far worst-case scales overshoot, measuring them pays for itself.
_MOST_LOOSENESS = 1e5
_LEAST_CHAIN_WIDTH = 40
_LEAST_CHAIN_DEPTH = 3
_LEAST_SCREENED_WIDTH = 96
_SCREENED_SHARE = 3


class ReluStep(NamedTuple):
    parents: tuple[int, ...]


Step = AffineStep | ReluStep


class Plan(NamedTuple):
    steps: list[Step]
    """Step i makes node i + 1."""
    careful: bool
    narrow_chain: list[AffineStep] | None = None
    """The affine steps, if `walk_narrow_chain` can take them, and is quicker on segments."""

    def guard(self, lines: int) -> Guard:
        terms, looseness = 8, [1.0]
        for step in self.steps:
            fan_in = 0 if isinstance(step, ReluStep) else sum(m.fan_in + 2 for m in step.maps)
            inherited = max(looseness[parent] for parent in step.parents)
            looseness.append(inherited * max(1, math.sqrt(fan_in) / 2))
            terms += fan_in
        measured = self.careful or looseness[-1] > _MOST_LOOSENESS
        doubtful, settled = np.zeros((2, lines), dtype=np.bool_)
        return Guard(self.careful, measured, ROUNDOFF * terms, doubtful, settled)

    def width_after(self, relu: int) -> int:
        """About how many units the steps between this ReLU and the next make for each row."""
        width = 0
        for step in self.steps[relu + 1 :]:
            if isinstance(step, ReluStep):
                break
            width += step.bias.shape[2] // (_SCREENED_SHARE if type(step) is ScreenedStep else 1)
        return width


def network_plan(net: Network, *, careful: bool) -> Plan:
    steps: list[Step] = []
    for node in lower(net).nodes[1:]:
        if isinstance(node, Affine):
            maps = tuple(LinearMap.of(weight, careful=careful) for weight in node.weights)
            steps.append(_affine_step(node.parents, maps, node.bias.reshape(1, -1), careful))
        else:
            steps.append(ReluStep(node.parents))
    if not careful:
        _screen_wide_layers(steps)
    plan = Plan(steps, careful)
    if not _is_narrow_chain(net, plan):
        return plan
    return Plan(steps, careful, [step for step in steps if isinstance(step, AffineStep)])


def stack_plan(stack: NetworkStack, lines: Indices | slice, *, careful: bool) -> Plan:
    steps: list[Step] = []
    for weights, bias in zip(stack._weights, stack._biases, strict=True):
        if steps:
            steps.append(ReluStep((len(steps),)))
        own = weights[lines]
        systems = [matrix.swapaxes(1, 2) for matrix in number_systems(own, careful=careful)]
        linear = StackedMap(systems, sizes_of(own).swapaxes(1, 2))
        steps.append(_affine_step((len(steps),), (linear,), bias[lines], careful))
    return Plan(steps, careful)


def _affine_step(
    parents: tuple[int, ...], maps: tuple[LinearMap, ...], bias: RationalArray, careful: bool
) -> AffineStep:
    systems = np.array(number_systems(bias, careful=careful))
    return AffineStep(parents, maps, systems, sizes_of(bias))


def _is_narrow_chain(net: Network, plan: Plan) -> bool:
    layers = relu_layers(net)
    return (
        layers is not None
        and len(layers) > _LEAST_CHAIN_DEPTH
        and all(len(layer.bias) >= _LEAST_CHAIN_WIDTH for layer in layers[:-1])
        and not any(layer.weights[0].is_sparse for layer in layers)
        and not any(isinstance(step, ScreenedStep) for step in plan.steps)
        and not plan.guard(0).measured
    )


def _screen_wide_layers(steps: list[Step]) -> None:
    readers = defaultdict(list)
    for index, step in enumerate(steps):
        for parent in step.parents:
            readers[parent].append(index)

    def is_dense_after_relu(index: int) -> bool:
        step = steps[index]
        return (
            isinstance(step, AffineStep)
            and isinstance(steps[index - 1], ReluStep)
            and step.parents == (index,)
            and isinstance(step.maps[0], DenseMap)
        )

    for index in range(1, len(steps) - 2):
        step, reader = steps[index], steps[index + 2]
        if (
            isinstance(step, AffineStep)
            and isinstance(reader, AffineStep)
            and is_dense_after_relu(index)
            and is_dense_after_relu(index + 2)
            and (readers[index + 1], readers[index + 2]) == ([index + 1], [index + 2])
            and step.bias.shape[2] >= _LEAST_SCREENED_WIDTH
        ):
            steps[index] = ScreenedStep(step.parents, step.maps, step.bias, step.bias_sizes)
            steps[index + 2] = NarrowStep(
                reader.parents, reader.maps, reader.bias, reader.bias_sizes
            )
