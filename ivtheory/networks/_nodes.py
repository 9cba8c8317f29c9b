"""The kinds of node in a network. Each holds a vector of units; parents are indices of nodes."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cached_property
from typing import ClassVar, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import RELU, Floats, PiecewiseLinear
from ivtheory.linalg import Dense, Indices, LinearMap, RationalArray, Scaled

_Entry = TypeVar("_Entry", bound=np.generic)


@dataclass(frozen=True)
class Input:
    kind: ClassVar = "input"
    size: int

    @property
    def parents(self) -> tuple[int, ...]:
        return ()


@dataclass(frozen=True)
class Affine:
    """The sum of weights[i] times the node parents[i], plus the bias."""

    kind: ClassVar = "affine"
    parents: tuple[int, ...]
    weights: tuple[LinearMap, ...]
    bias: RationalArray

    @classmethod
    def of_floats(cls, parent: int, weight: Floats, bias: Floats) -> "Affine":
        """A view of arrays that training goes on changing, unchecked. Not for a Network."""
        return cls((parent,), (Dense(RationalArray(weight.view())),), RationalArray(bias.view()))


@dataclass(frozen=True)
class Activation:
    """A function of each unit of the parent: one function for all units, or one for each."""

    kind: ClassVar = "activation"
    parent: int
    functions: tuple[PiecewiseLinear, ...] = (RELU,)

    @property
    def parents(self) -> tuple[int, ...]:
        return (self.parent,)

    @cached_property
    def groups(self) -> tuple[tuple[PiecewiseLinear, Indices | slice], ...]:
        """Each distinct function, with the units that it acts on."""
        units: dict[PiecewiseLinear, list[int]] = {}
        for unit, function in enumerate(self.functions):
            units.setdefault(function, []).append(unit)
        if len(units) == 1:
            return ((self.functions[0], slice(None)),)
        return tuple((function, np.array(group)) for function, group in units.items())

    @cached_property
    def is_relu(self) -> bool:
        return all(function == RELU for function, _ in self.groups)

    def per_unit(self, measure: Callable[[PiecewiseLinear], Fraction]) -> Scaled:
        """The measure of each unit's function, or one entry if the units share a function."""
        values, denominator = Scaled.of([measure(function) for function, _ in self.groups])
        if len(values) == 1:
            return Scaled(values, denominator)
        spread = np.empty(len(self.functions), dtype=object)
        for value, (_, units) in zip(values, self.groups, strict=True):
            spread[units] = value
        return Scaled(spread, denominator)


@dataclass(frozen=True)
class Maximum:
    """The entrywise maximum of the parents."""

    kind: ClassVar = "maximum"
    parents: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class _OnGroups:
    """A node that acts on groups of its parent's units, which arrays of indices give."""

    parent: int

    @property
    def parents(self) -> tuple[int, ...]:
        return (self.parent,)

    def __post_init__(self) -> None:
        for field in fields(self)[1:]:
            indices = np.array(getattr(self, field.name), dtype=np.intp)
            indices.flags.writeable = False
            object.__setattr__(self, field.name, indices)

    def _key(self) -> tuple[object, ...]:
        arrays = (getattr(self, field.name) for field in fields(self)[1:])
        return type(self), self.parent, *((array.shape, array.tobytes()) for array in arrays)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _OnGroups) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())


@dataclass(frozen=True, eq=False)
class Pool(_OnGroups):
    """Unit i is the maximum of the parent's units members[starts[i]:starts[i + 1]]."""

    kind: ClassVar = "pool"
    members: Indices
    starts: Indices

    @classmethod
    def of_table(cls, parent: int, table: Indices) -> "Pool":
        """A unit for each row of members. A member that repeats within its row counts once."""
        ordered = np.sort(table, axis=1)
        is_first = np.diff(ordered, axis=1, prepend=-1) > 0
        return cls(parent, ordered[is_first], np.append(0, is_first.sum(axis=1).cumsum()))

    @cached_property
    def lengths(self) -> Indices:
        return np.diff(self.starts)

    @cached_property
    def overlap(self) -> int:
        """The most times that one unit of the parent is a member."""
        return int(np.bincount(self.members).max())

    def table(self) -> Indices:
        """The members as (units, longest group). A shorter group repeats its last member."""
        places = self.starts[:-1, None] + np.arange(self.lengths.max())
        return self.members[np.minimum(places, self.starts[1:, None] - 1)]

    @cached_property
    def _is_in_order(self) -> bool:
        return np.array_equal(self.members, np.arange(len(self.members)))

    def members_of(self, values: NDArray[_Entry]) -> NDArray[_Entry]:
        """The members' values, from the parent's along the last axis."""
        if self._is_in_order:
            return values[..., : len(self.members)]
        return values.take(self.members, axis=-1)

    def reduce(self, operation: np.ufunc, values: NDArray[_Entry]) -> NDArray[_Entry]:
        """The maximum or sum of each group, of the parent's values along the last axis."""
        return operation.reduceat(self.members_of(values), self.starts[:-1], axis=-1)


@dataclass(frozen=True, eq=False)
class Sort(_OnGroups):
    """Unit groups[i, r] is the r-th largest of the parent's units groups[i], counting from 0.

    The groups share no unit. A unit that is in none passes unchanged.
    """

    kind: ClassVar = "sort"
    groups: Indices

    @cached_property
    def ranks(self) -> tuple[Indices | slice, ...]:
        """The units of each rank: as slices, which index quicker, where they are evenly spaced."""
        ranks: list[Indices | slice] = []
        for units in self.groups.T:
            step = int(units[1] - units[0]) if len(units) > 1 else 1
            is_even = step > 0 and (np.diff(units) == step).all()
            ranks.append(slice(int(units[0]), int(units[-1]) + 1, step) if is_even else units)
        return tuple(ranks)

    def apply(self, values: NDArray[_Entry]) -> NDArray[_Entry]:
        """Sort floats or integers along the last axis."""
        result = values.copy() if self.groups.size < values.shape[-1] else np.empty_like(values)
        if len(self.ranks) == 2:
            pair = [values[..., units] for units in self.ranks]
            result[..., self.ranks[0]] = np.maximum(*pair)
            result[..., self.ranks[1]] = np.minimum(*pair)
        else:
            result[..., self.groups[:, ::-1]] = np.sort(values[..., self.groups])
        return result

    def spread(self, operation: np.ufunc, values: NDArray[_Entry]) -> NDArray[_Entry]:
        """Give every unit of a group the group's maximum or sum, along the last axis."""
        result = values.copy()
        result[..., self.groups] = operation.reduce(values[..., self.groups], -1, keepdims=True)
        return result


Node: TypeAlias = Input | Affine | Activation | Maximum | Pool | Sort
