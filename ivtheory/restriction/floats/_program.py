"""A network, or a stack of them, as the steps that the float engine knows."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats, PiecewiseLinear
from ivtheory.linalg import Indices, Matrix, RationalArray, is_identity, zeros
from ivtheory.networks import (
    Activation,
    Affine,
    Maximum,
    Network,
    NetworkStack,
    Pool,
    Sort,
    walk_to_output,
)
from ivtheory.restriction.floats._activations import in_simpler_steps
from ivtheory.restriction.floats._affine import AffineStep, SharedWeights, StackedWeights
from ivtheory.restriction.floats._groups import Groups, GroupStep
from ivtheory.restriction.floats._guard import sizes_of
from ivtheory.restriction.floats._local import LocalStep
from ivtheory.restriction.floats._relu import ReluStep
from ivtheory.restriction.floats._shortcuts import FirstStep, ScreenedStep
from ivtheory.restriction.floats._stretch import Tuning
from ivtheory.restriction.floats._systems import Systems

Step = AffineStep | ReluStep | GroupStep


_USUAL = Tuning()
_MOST_SMALL_UNITS = 5000


class _StackedAffine(NamedTuple):
    parents: tuple[int, ...]
    weights: RationalArray
    bias: RationalArray


_Draft = Affine | _StackedAffine | ReluStep | GroupStep


class Program:
    """Values are numbered as they are made, from the input at 0. These are the rules for `walk`."""

    def __init__(
        self, net: Network | NetworkStack, *, per_layer: bool = False, tuning: Tuning = _USUAL
    ) -> None:
        self.net, self.tuning, self.sizes = net, tuning, [net.input_size]
        self._drafts: dict[int, _Draft] = {}
        self._per_layer = per_layer
        self.layers: list[int] = []
        """With `per_layer`, the value of each activation and sort."""
        if isinstance(net, Network):
            self.output = walk_to_output(net.nodes, self, 0)
        else:
            self.output = self._stack(net)
        needed = {self.output, *self.layers}
        for value in reversed(self._drafts):
            if value in needed:
                needed.update(self._drafts[value].parents)
        self._drafts = {value: draft for value, draft in self._drafts.items() if value in needed}
        self._readers: dict[int, list[int]] = defaultdict(list)
        for value, draft in self._drafts.items():
            for parent in draft.parents:
                self._readers[parent].append(value)
        self.nonlinear_sizes = [
            self.sizes[value]
            for value, draft in self._drafts.items()
            if isinstance(draft, ReluStep | GroupStep)
        ]
        self.terms = {0: 0} | {value: _terms(draft) for value, draft in self._drafts.items()}
        """The length of the longest sum that makes each value."""

    def affine(self, node: Affine, operands: Sequence[int]) -> int:
        return self._add(Affine(tuple(operands), node.weights, node.bias), len(node.bias))

    def activation(self, node: Activation, operand: int) -> int:
        if node.is_relu:
            return self._layer(self._add(ReluStep((operand,)), self.sizes[operand]))
        outer, self._per_layer = self._per_layer, False
        value = walk_to_output(in_simpler_steps(node, self.sizes[operand]), self, operand)
        self._per_layer = outer
        return self._layer(value)

    def maximum(self, node: Maximum, operands: Sequence[int]) -> int:
        parents, size = tuple(dict.fromkeys(operands)), self.sizes[operands[0]]
        members = np.arange(len(parents) * size).reshape(-1, size).T
        return self._add(GroupStep(parents, (Groups(members, members[:, :1]),), size), size)

    def pool(self, node: Pool, operand: int) -> int:
        parents: tuple[int, ...] = (operand,)
        size = len(node.lengths)
        groups = list(_by_length(node))
        if isinstance(relu := self._drafts.get(operand), ReluStep) and not self._per_layer:
            # Units that are off would all tie. Zero as one more member does the ReLU's work.
            width = self.sizes[operand]
            nothing = Matrix.from_triplets((1, width), [], [], [])
            zero = self._add(Affine(relu.parents, (nothing,), zeros(1)), 1)
            parents = (*relu.parents, zero)
            groups = [Groups(np.insert(table, 0, width, axis=1), units) for table, units in groups]
        return self._add(GroupStep(parents, tuple(groups), size), size)

    def sort(self, node: Sort, operand: int) -> int:
        size = self.sizes[operand]
        step = GroupStep((operand,), (Groups(node.groups, node.groups),), size)
        return self._layer(self._add(step, size))

    @property
    def is_large(self) -> bool:
        """Whether one line takes long enough to share among threads."""
        return sum(self.nonlinear_sizes) > _MOST_SMALL_UNITS

    def work(self) -> float:
        """The time of a line, counted in cells of its tables, if half of the units switch on it."""
        cells, rows = 1000.0, 8.0
        for value, draft in self._drafts.items():
            rows += self.sizes[value] / 2 * isinstance(draft, ReluStep | GroupStep)
            is_last_relu = isinstance(draft, ReluStep) and self._readers[value] == [self.output]
            cells += self.sizes[value] * (8 if is_last_relu else rows)
        return cells

    def looseness(self) -> float:
        """About how far worst-case bounds overshoot: each long sum mostly cancels."""
        looseness = {0: 1.0}
        for value, draft in self._drafts.items():
            inherited = max(looseness[parent] for parent in draft.parents)
            looseness[value] = inherited * max(1.1, math.sqrt(self.terms[value]) / 2)
        return max(looseness.values())

    def numbers(self, lines: Indices | slice) -> Iterator[RationalArray]:
        """Every weight and bias that these lines meet."""
        for draft in self._drafts.values():
            if isinstance(draft, Affine):
                yield from (draft.bias, *(weight.coefficients for weight in draft.weights))
            elif isinstance(draft, _StackedAffine):
                yield from (draft.weights[lines], draft.bias[lines])

    def steps(self, systems: Systems, lines: Indices | slice) -> dict[int, Step]:
        """The step that makes each value, in these number systems. Only a stack needs `lines`."""
        steps: dict[int, Step] = {}
        for value, draft in self._drafts.items():
            if isinstance(draft, Affine):
                weights = tuple(SharedWeights(weight, systems) for weight in draft.weights)
                bias = _bias(draft.bias.reshape(1, -1), systems)
                steps[value] = self._kind(value, systems)(draft.parents, weights, *bias)
            elif isinstance(draft, _StackedAffine):
                own = (StackedWeights(draft.weights[lines], systems),)
                steps[value] = AffineStep(draft.parents, own, *_bias(draft.bias[lines], systems))
            elif isinstance(draft, ReluStep):
                steps[value] = ReluStep(draft.parents, self._readers[draft.parents[0]] == [value])
            else:
                steps[value] = draft
        return steps

    def _kind(self, value: int, systems: Systems) -> type[AffineStep]:
        if self._is_local(value):
            return LocalStep
        if systems.primes or not self._is_full(value) or value == self.output:
            return AffineStep
        if len(self.nonlinear_sizes) <= 1:
            return FirstStep if self._readers[0] == [value] and not systems.shadows else AffineStep
        (parent,) = self._drafts[value].parents
        relu, *others = self._readers[value] or [0]
        may_screen = (
            self.sizes[value] >= self.tuning.least_screened_width
            and isinstance(self._drafts.get(relu), ReluStep)
            and not others
            and (parent == 0 or self.sizes[parent] <= 2 * self.sizes[value])
            and relu not in (self.output, *self.layers)
            and value not in self.layers
            and all(map(self._is_full, self._readers[relu]))
        )
        return ScreenedStep if may_screen else AffineStep

    def _is_local(self, value: int) -> bool:
        draft = self._drafts[value]
        assert isinstance(draft, Affine)
        areas = [weight.pixel_areas for weight in draft.weights if not is_identity(weight)]
        return None not in areas and len({area[0] for area in areas if area}) == 1

    def _is_full(self, value: int) -> bool:
        draft = self._drafts[value]
        return isinstance(draft, Affine) and [
            w.is_full and not w.pixel_areas for w in draft.weights
        ] == [True]

    def _stack(self, stack: NetworkStack) -> int:
        value = 0
        for weights, bias in zip(stack._weights, stack._biases, strict=True):
            if value and isinstance(stack.activation, PiecewiseLinear):
                value = self.activation(Activation(0, (stack.activation,)), value)
            elif value:
                value = self.sort(Sort(0, np.arange(self.sizes[value]).reshape(-1, 2)), value)
            value = self._add(_StackedAffine((value,), weights, bias), bias.shape[1])
        return value

    def _add(self, draft: _Draft, size: int) -> int:
        self._drafts[len(self.sizes)] = draft
        self.sizes.append(size)
        return len(self.sizes) - 1

    def _layer(self, value: int) -> int:
        if self._per_layer:
            self.layers.append(value)
        return value


def _terms(draft: _Draft) -> int:
    if isinstance(draft, Affine):
        return sum(weight.fan_in for weight in draft.weights)
    return draft.weights.shape[2] if isinstance(draft, _StackedAffine) else 0


def _bias(bias: RationalArray, systems: Systems) -> tuple[Floats, Floats]:
    return systems.numbers(bias), sizes_of(bias)


def _by_length(pool: Pool) -> Iterator[Groups]:
    """Groups of about one length go together, so that little is padding."""
    classes = np.frexp(pool.lengths - 0.5)[1]
    for length_class in np.unique(classes):
        units = np.flatnonzero(classes == length_class)[:, None]
        places = pool.starts[units] + np.arange(pool.lengths[units].max())
        yield Groups(np.sort(pool.members[np.minimum(places, pool.starts[units + 1] - 1)]), units)
