"""What a model computes, as steps on numbered units, before any matrix is built.

A tensor is an array of unit numbers, so reshapes, slices and the like are NumPy's own and leave
no step behind. Sizes are known from the tape alone, so a model past the limits is refused early.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ivtheory.algebra import PiecewiseLinear
from ivtheory.formats._limits import MAX_CONNECTIONS, MAX_NODES, MAX_UNITS
from ivtheory.linalg import (
    MAX_WEIGHTS,
    Dense,
    Indices,
    LinearMap,
    RationalArray,
    rearranged,
    require_at_most,
    sparse,
)

Units: TypeAlias = Indices


@dataclass(frozen=True)
class Source:
    """The model's input."""


@dataclass(frozen=True)
class Fixed:
    values: RationalArray


@dataclass(frozen=True)
class Scale:
    values: RationalArray


@dataclass(frozen=True)
class Total:
    """The sum of the operands."""


@dataclass(frozen=True)
class Largest:
    """The maximum of the operands."""


@dataclass(frozen=True)
class Sorted:
    """The operands, largest first."""


@dataclass(frozen=True)
class Linear:
    matrix: LinearMap


@dataclass(frozen=True)
class Bend:
    functions: Sequence[PiecewiseLinear]
    choices: Indices


Rule: TypeAlias = Source | Fixed | Scale | Total | Largest | Sorted | Linear | Bend


@dataclass(frozen=True)
class Step:
    """Each row of `operands` is a block, from which the rule makes `width` units."""

    rule: Rule
    operands: Units
    width: int

    @property
    def size(self) -> int:
        return len(self.operands) * self.width


class Tape:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.starts = [0]
        self._connections = 0
        self._weights = 0

    def source(self, size: int) -> Units:
        """The input's units. It must be the first step."""
        self.require_room((size,))
        return self._add(Source(), np.empty((size, 0), np.intp), (size,))

    def fixed(self, values: RationalArray) -> Units:
        self.require_room(values.shape)
        operands = np.empty((values.floats.size, 0), np.intp)
        return self._add(Fixed(values.reshape(-1)), operands, values.shape)

    def scale(self, units: Units, factors: RationalArray) -> Units:
        shape = self.broadcast(units.shape, factors.shape)
        spread = rearranged(lambda array: np.broadcast_to(array, shape).ravel(), factors)
        return self._add(Scale(spread), np.broadcast_to(units, shape).reshape(-1, 1), shape)

    def negate(self, units: Units) -> Units:
        return self.scale(units, RationalArray.of(-1))

    def total(self, *terms: Units) -> Units:
        operands = self.stack(terms)
        return self._add(Total(), operands.reshape(-1, len(terms)), operands.shape[:-1])

    def shift(self, units: Units, offsets: RationalArray) -> Units:
        return self.total(units, self.fixed(offsets))

    def linear(self, units: Units, matrix: LinearMap) -> Units:
        """A map of the last axis."""
        height, width = matrix.shape
        self.require_room(shape := (*units.shape[:-1], height))
        self._weights += matrix.stored_count
        require_at_most(self._weights, MAX_WEIGHTS, "weights or more, once lowered")
        if not units.size:
            return np.broadcast_to(self.fixed(RationalArray.of(0)), shape)
        return self._add(Linear(matrix), units.reshape(-1, width), shape, height)

    def dense(self, units: Units, weight: RationalArray) -> Units:
        """A map of the last axis, by a weight of shape (out, in)."""
        return self.linear(units, Dense(weight))

    def add_up(self, units: Units) -> Units:
        """The sum over the last axis."""
        count = units.shape[-1]
        places = np.zeros(count, np.intp), np.arange(count)
        return self.linear(units, sparse((1, count), *places, RationalArray(np.ones(count))))[
            ..., 0
        ]

    def bend(
        self, units: Units, functions: Sequence[PiecewiseLinear], choices: Indices | int = 0
    ) -> Units:
        """Each unit through the function that `choices` names for it."""
        shape = self.broadcast(units.shape, np.shape(choices))
        rule = Bend(functions, np.broadcast_to(choices, shape).reshape(-1))
        return self._add(rule, np.broadcast_to(units, shape).reshape(-1, 1), shape)

    def largest(self, units: Units) -> Units:
        """The maximum over the last axis."""
        count = units.shape[-1]
        if count == 1:
            return units[..., 0]
        return self._add(Largest(), units.reshape(-1, count), units.shape[:-1])

    def smallest(self, units: Units) -> Units:
        return self.negate(self.largest(self.negate(units)))

    def sorted(self, units: Units) -> Units:
        """The last axis in descending order."""
        count = units.shape[-1]
        return self._add(Sorted(), units.reshape(-1, count), units.shape, count)

    def stack(self, tensors: Sequence[Units]) -> Units:
        """The tensors, broadcast together, along a new last axis."""
        shape = self.broadcast(*(tensor.shape for tensor in tensors))
        self.require_room(shape, reads=len(tensors))
        return np.stack([np.broadcast_to(tensor, shape) for tensor in tensors], axis=-1)

    def broadcast(self, *shapes: tuple[int, ...]) -> tuple[int, ...]:
        shape = np.broadcast_shapes(*shapes)
        self.require_room(shape)
        return shape

    def require_room(self, shape: Sequence[int], *, reads: int = 0) -> None:
        """Refuse a tensor before it is made. Each of its units will read `reads` others."""
        size = math.prod(max(length, 1) for length in shape)
        require_at_most(size, MAX_UNITS, "units in one tensor")
        require_at_most(self._connections + size * reads, MAX_CONNECTIONS, "connections")

    def count_connections(self, count: int) -> None:
        self._connections += count
        require_at_most(self._connections, MAX_CONNECTIONS, "connections")

    def _add(self, rule: Rule, operands: Units, shape: tuple[int, ...], width: int = 1) -> Units:
        step = Step(rule, operands, width)
        self.count_connections(max(operands.size, step.size))
        require_at_most(len(self.steps), 4 * MAX_NODES, "steps")
        self.steps.append(step)
        self.starts.append(self.starts[-1] + step.size)
        return np.arange(*self.starts[-2:]).reshape(shape)


def by_step(starts: Indices, units: Units) -> Iterator[tuple[int, Indices]]:
    """Each step that made some of these units, with their places in the flat array `units`."""
    first, last = np.searchsorted(starts, [units.min(), units.max()], side="right") - 1
    if first == last:
        yield int(first), np.arange(len(units))
        return
    makers = np.searchsorted(starts, units, side="right") - 1
    order = np.argsort(makers, kind="stable")
    for places in np.split(order, np.flatnonzero(np.diff(makers[order])) + 1):
        yield int(makers[places[0]]), places
