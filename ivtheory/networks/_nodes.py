"""The kinds of node in a network. Each holds a vector of units; parents are indices of nodes."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from ivtheory.algebra import RELU, PiecewiseLinear
from ivtheory.linalg import Indices, Matrix, RationalArray


@dataclass(frozen=True)
class Input:
    size: int

    @property
    def parents(self) -> tuple[int, ...]:
        return ()


@dataclass(frozen=True)
class Affine:
    """The sum of weights[i] times the node parents[i], plus the bias."""

    parents: tuple[int, ...]
    weights: tuple[Matrix, ...]
    bias: RationalArray


@dataclass(frozen=True)
class Activation:
    """A function of each unit of the parent: one function for all units, or one for each."""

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


@dataclass(frozen=True)
class Maximum:
    """The entrywise maximum of the parents."""

    parents: tuple[int, ...]


Node: TypeAlias = Input | Affine | Activation | Maximum
