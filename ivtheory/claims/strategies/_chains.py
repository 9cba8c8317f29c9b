"""Strategies for chains of layers."""

import math
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from hypothesis import strategies as st

from ivtheory._support import require_integer
from ivtheory.algebra import Floats, PiecewiseLinear
from ivtheory.claims.strategies._numbers import Row, draw_number
from ivtheory.claims.strategies._tabular import (
    DrawFn,
    Numbers,
    Table,
    Tables,
    Tabular,
    checked_numbers,
)
from ivtheory.networks import (
    Network,
    Nonlinearity,
    chain_network,
    parse_activation,
    require_network,
)

# A unit that is a multiple of its neighbour has the same knots. None is a unit of its own.
_TWINS = st.sampled_from([None] * 12 + [-1, -1, 2])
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
    biases: Numbers | None = None,
    activation: str | PiecewiseLinear = "relu",
) -> st.SearchStrategy[Network]:
    """Chains, whose `weights` and `biases` are by default `rationals()`.

    With those defaults there are zero weights, dead units, and units that share their knots.
    `activation` is a function, or a name such as "leaky_relu:0.1", "abs", "clip" or "maxmin".
    """
    nonlinearity = parse_activation(activation)
    group = 1 if isinstance(nonlinearity, PiecewiseLinear) else 2
    narrowest = math.ceil(require_integer(min_width, "min_width", least=1) / group) * group
    shallowest = require_integer(min_hidden_layers, "min_hidden_layers", least=0)
    deepest = require_integer(max_hidden_layers, "max_hidden_layers", least=shallowest)
    return Chains(
        nonlinearity,
        inputs=range(1, require_integer(max_inputs, "max_inputs", least=1) + 1),
        widths=range(
            narrowest, require_integer(max_width, "max_width", least=narrowest) + 1, group
        ),
        depths=range(shallowest, deepest + 1),
        outputs=require_integer(outputs, "outputs", least=1),
        weights=checked_numbers(weights, "weights"),
        biases=checked_numbers(biases, "biases"),
    )


def maxmin_networks(
    *,
    max_inputs: int = 3,
    min_width: int = 1,
    max_width: int = 4,
    min_hidden_layers: int = 1,
    max_hidden_layers: int = 3,
    outputs: int = 1,
    weights: Numbers | None = None,
    biases: Numbers | None = None,
) -> st.SearchStrategy[Network]:
    """As `networks`, with the MaxMin (GroupSort-2) activation, so hidden layers of even width."""
    return networks(**locals(), activation="maxmin")


class Chains(Tabular[Network]):
    """Each layer is a table, with a row for each unit: its bias, and then its weights."""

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
    ) -> None:
        super().__init__()
        self.activation = activation
        self.group = widths.step
        self._inputs, self._widths, self._depths, self._outputs = inputs, widths, depths, outputs
        self._weights, self._biases = weights, biases

    def sketch(self, draw: DrawFn) -> Tables:
        # Every unit draws a full row, of which it uses the start. So Hypothesis can shrink by
        # deleting a unit or a layer, and the draws of all the others still line up.
        length = 1 + max(self._inputs[-1], self._widths[-1])
        width = draw(st.integers(1, self._inputs[-1]))
        fewest, most = self._widths[0] // self.group, self._widths[-1] // self.group
        if lively := draw(_LIVELY):
            fewest = max(fewest, (most + 1) // 2)
        layer = st.lists(_units(self.group, length), min_size=fewest, max_size=most)
        hidden = draw(st.lists(layer, min_size=self._depths[0], max_size=self._depths[-1]))
        tables = []
        for groups in [*hidden, [draw(_units(self._outputs, length))]]:
            units: list[Row] = []
            for factor, row in (unit for members in groups for unit in members):
                units.append(
                    [factor * x for x in units[-1]] if factor and units else row[: width + 1]
                )
            tables.append(np.array(units))
            width = len(units)
        if lively and len(hidden) > 1:
            self._make_every_unit_bend(tables)
        return tuple(tables)

    def _make_every_unit_bend(self, tables: list[Table]) -> None:
        """Move each later unit's kink into the range of its input, which random biases miss."""
        first = tables[0][:, 1:].astype(float)
        values = self.activated(first.sum(1)[:, None] * _PROBES + tables[0][:, :1].astype(float))
        for table in tables[1:-1]:
            sums = (table[:, 1:].astype(float) @ values).clip(-_LARGEST_BIAS, _LARGEST_BIAS)
            low, high = np.quantile(sums, [0.1, 0.6], axis=1)
            levels = low + (high - low) * (0.5 + np.arctan(table[:, 0].astype(float)) / np.pi)
            # A bias of 0 stays, as it makes kinks coincide and units touch zero.
            table[:, 0] = (table[:, 0] != 0) * np.array(
                [-Fraction(round(4 * x), 4) for x in levels]
            )
            values = self.activated(sums + table[:, :1].astype(float))

    def activated(self, values: Floats) -> Floats:
        """The activation in floats, on a row for each unit."""
        if isinstance(self.activation, PiecewiseLinear):
            return self.activation.sample(values)
        return np.sort(values.reshape(len(values) // 2, 2, -1), 1)[:, ::-1].reshape(values.shape)

    def allows(self, tables: Tables) -> bool:
        return (
            len(tables) - 1 in self._depths
            and tables[0].shape[1] - 1 in self._inputs
            and len(tables[-1]) == self._outputs
            and all(
                len(a) in self._widths and b.shape[1] == len(a) + 1 for a, b in pairwise(tables)
            )
        )

    def build(self, tables: Tables) -> Network:
        weights, biases = [table[:, 1:] for table in tables], [table[:, 0] for table in tables]
        return chain_network(weights, biases, self.activation)

    def tables_of(self, value: Any) -> Tables:
        weights, biases = require_network(value).to_weights()
        return tuple(np.column_stack([b, w]) for w, b in zip(weights, biases, strict=True))

    def numbers(self, column: int) -> Numbers | None:
        return self._weights if column else self._biases

    def __repr__(self) -> str:
        return f"networks(max_width={self._widths[-1]}, max_hidden_layers={self._depths[-1]}, ...)"


@lru_cache
@st.composite
def _units(draw: st.DrawFn, count: int, length: int) -> list[tuple[int | None, Row]]:
    """Units as (the factor if it is a twin, its bias and then its weights)."""
    return [(draw(_TWINS), [draw_number(draw) for _ in range(length)]) for _ in range(count)]
