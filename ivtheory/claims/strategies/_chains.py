"""Strategies for chains of layers."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from hypothesis import strategies as st

from ivtheory._support import IVTheoryError, require_choice, require_integer, show
from ivtheory.algebra import Floats, PiecewiseLinear
from ivtheory.claims.strategies._numbers import Row, draw_number
from ivtheory.claims.strategies._tabular import (
    DrawFn,
    Numbers,
    Table,
    Tables,
    TableStrategy,
    checked_numbers,
)
from ivtheory.formulas import Wiring
from ivtheory.linalg import orthonormal_near
from ivtheory.networks import (
    Network,
    Nonlinearity,
    chain_network,
    own_layers,
    parse_activation,
    require_network,
    residual_chain,
)

# A unit that is a multiple of its neighbour has the same knots. None is a unit of its own.
_MULTIPLES = st.sampled_from([None] * 12 + [-1, -1, 2])
_LIVELY = st.sampled_from([False, True, True, True])
_LARGEST_BIAS = 1e11
_PROBES = np.linspace(-4, 4, 17)


def networks(
    *,
    max_inputs: int = 3,
    min_width: int = 1,
    max_width: int = 4,
    min_hidden_layers: int = 1,
    max_hidden_layers: int = 3,
    outputs: int = 1,
    weights: Numbers | None = None,
    biases: Numbers | Literal["any", "zero"] | None = None,
    activation: str | PiecewiseLinear = "relu",
    shape: Sequence[int] | None = None,
    layers: Literal["any", "orthogonal"] = "any",
    skip: bool = False,
) -> st.SearchStrategy[Network]:
    """Chains, whose `weights` and `biases` are by default `rationals()`.

    With those defaults there are zero weights, dead units, and units that share their knots.
    `activation`, `shape`, `layers`, `skip` and `biases="zero"` are as for `conjecture`. They are
    met by construction, so no draw is wasted. `shape` replaces the limits on width and depth.
    """
    nonlinearity = parse_activation(activation)
    group = 1 if isinstance(nonlinearity, PiecewiseLinear) else 2
    if not isinstance(skip, bool):
        raise IVTheoryError(f"skip={show(skip)} must be True or False")
    if shape is not None:
        shape = _checked_shape(shape, group, skip)
        min_width, max_width = min(shape), max(shape)
        min_hidden_layers = max_hidden_layers = len(shape)
    require_choice(layers, "layers", ("any", "orthogonal"))
    if layers == "orthogonal" and weights is not None:
        raise IVTheoryError('layers="orthogonal" chooses the weights, so it cannot go with weights')
    if isinstance(biases, str):
        require_choice(biases, "biases", ("any", "zero"))
    narrowest = math.ceil(require_integer(min_width, "min_width", least=1) / group) * group
    shallowest = require_integer(min_hidden_layers, "min_hidden_layers", least=0)
    deepest = require_integer(max_hidden_layers, "max_hidden_layers", least=shallowest)
    return ChainStrategy(
        nonlinearity,
        inputs=range(1, require_integer(max_inputs, "max_inputs", least=1) + 1),
        widths=range(
            narrowest, require_integer(max_width, "max_width", least=narrowest) + 1, group
        ),
        depths=range(shallowest, deepest + 1),
        outputs=require_integer(outputs, "outputs", least=1),
        weights=checked_numbers(weights, "weights"),
        biases=None if isinstance(biases, str) else checked_numbers(biases, "biases"),
        shape=None if shape is None else tuple(shape),
        has_biases=not isinstance(biases, str) or biases == "any",
        is_orthogonal=layers == "orthogonal",
        skip=skip,
    )


def maxmin_networks(**options: Any) -> st.SearchStrategy[Network]:
    """As `networks`, with the MaxMin (GroupSort-2) activation, so hidden layers of even width."""
    return networks(**options, activation="maxmin")


def _checked_shape(shape: object, group: int, skip: bool) -> tuple[int, ...]:
    if not isinstance(shape, list | tuple) or not shape:
        raise IVTheoryError(f"shape={show(shape)} must list the hidden widths, such as (3, 2)")
    widths = tuple(require_integer(width, "a width", least=1) for width in shape)
    if any(width % group for width in widths):
        raise IVTheoryError(f"MaxMin sorts pairs of units, so each width must be even: {widths}")
    if skip and len(set(widths)) > 1:
        raise IVTheoryError(f"skip connections need hidden layers of one width, not {widths}")
    return widths


class ChainStrategy(TableStrategy[Network]):
    """Each layer is a table, with a row for each unit: its weights, and then its bias.

    The annealer lays a layer out in the same way, so the two searches share their moves.
    """

    def __init__(
        self,
        activation: Nonlinearity,
        *,
        inputs: range,
        widths: range,
        depths: range,
        outputs: int,
        weights: Numbers | None,
        biases: Numbers | None,
        shape: tuple[int, ...] | None,
        has_biases: bool,
        is_orthogonal: bool,
        skip: bool,
    ) -> None:
        super().__init__()
        self.activation, self.skip = activation, skip
        self.wiring = Wiring(activation, skip=skip)
        self._shape, self._has_biases, self._is_orthogonal = shape, has_biases, is_orthogonal
        self.group = widths.step
        self._inputs, self._widths, self._depths, self._outputs = inputs, widths, depths, outputs
        self._weights, self._biases = weights, biases

    def random_tables(self, draw: DrawFn) -> Tables:
        # Every unit draws a full row, of which it uses the start. So Hypothesis can shrink by
        # deleting a unit or a layer, and the draws of all the others still line up.
        length = 1 + max(self._inputs[-1], self._widths[-1])
        width = draw(st.integers(1, self._inputs[-1]))
        fewest, most = self._widths[0] // self.group, self._widths[-1] // self.group
        if lively := draw(_LIVELY):
            fewest = max(fewest, (most + 1) // 2)
        if self.skip:
            fewest = most = draw(st.integers(fewest, most))
        group = _units(self.group, length)
        if self._shape is None:
            layer = st.lists(group, min_size=fewest, max_size=most)
            hidden = draw(st.lists(layer, min_size=self._depths[0], max_size=self._depths[-1]))
        else:
            hidden = [[draw(group) for _ in range(size // self.group)] for size in self._shape]
        tables = []
        for groups in [*hidden, [draw(_units(self._outputs, length))]]:
            units: list[Row] = []
            for factor, row in (unit for members in groups for unit in members):
                units.append(
                    [factor * x for x in units[-1]]
                    if factor and units
                    else [*row[1 : width + 1], row[0]]
                )
            tables.append(np.array(units))
            width = len(units)
        if lively and len(hidden) > 1:
            self._conform(tables)
            self._make_every_unit_bend(tables)
        return tuple(tables)

    def filled(self, tables: Tables, draw: DrawFn) -> Tables:
        tables = super().filled(tables, draw)
        self._conform(tables)
        return tables

    def _conform(self, tables: Sequence[Table]) -> None:
        for table in tables:
            if not self._has_biases:
                table[:, -1] = Fraction(0)
            if self._is_orthogonal:
                table[:, :-1] = orthonormal_near(table[:, :-1])

    def _make_every_unit_bend(self, tables: list[Table]) -> None:
        """Move each later unit's kink into the range of its input, which random biases miss."""
        first = tables[0].astype(float)
        values = self._activated(first[:, :-1].sum(1)[:, None] * _PROBES + first[:, -1:])
        for table in tables[1:-1]:
            sums = (table[:, :-1].astype(float) @ values).clip(-_LARGEST_BIAS, _LARGEST_BIAS)
            low, high = np.quantile(sums, [0.1, 0.6], axis=1)
            levels = low + (high - low) * (0.5 + np.arctan(table[:, -1].astype(float)) / np.pi)
            # A bias of 0 stays, as it makes kinks coincide and units touch zero.
            table[:, -1] = (table[:, -1] != 0) * np.array(
                [-Fraction(round(4 * x), 4) for x in levels]
            )
            skipped = values if self.skip else 0
            values = self._activated(sums + table[:, -1:].astype(float)) + skipped

    def _activated(self, values: Floats) -> Floats:
        """With a row for each unit."""
        return self.wiring.activated(values.T, values.T)[0].T

    def allows(self, tables: Tables) -> bool:
        hidden = tuple(map(len, tables[:-1]))
        return (
            self._shape in (None, hidden)
            and not (self.skip and len(set(hidden)) > 1)
            and len(tables) - 1 in self._depths
            and tables[0].shape[1] - 1 in self._inputs
            and len(tables[-1]) == self._outputs
            and all(
                len(a) in self._widths and b.shape[1] == len(a) + 1 for a, b in pairwise(tables)
            )
        )

    def build(self, tables: Tables) -> Network:
        weights, biases = [table[:, :-1] for table in tables], [table[:, -1] for table in tables]
        return (residual_chain if self.skip else chain_network)(weights, biases, self.activation)

    def tables_of(self, value: Any) -> Tables:
        if not (layers := own_layers(require_network(value))):
            raise IVTheoryError("the net is no chain")
        return tuple(
            np.column_stack([layer.weights[0].fractions(), layer.bias.fractions()])
            for layer in layers
        )

    def numbers(self, *, last_column: bool) -> Numbers | None:
        return self._biases if last_column else self._weights

    def __repr__(self) -> str:
        return f"networks(max_width={self._widths[-1]}, max_hidden_layers={self._depths[-1]}, ...)"


@lru_cache
@st.composite
def _units(draw: st.DrawFn, count: int, length: int) -> list[tuple[int | None, Row]]:
    """Units as (its factor if it is a multiple of the last, its bias and then its weights)."""
    return [(draw(_MULTIPLES), [draw_number(draw) for _ in range(length)]) for _ in range(count)]
