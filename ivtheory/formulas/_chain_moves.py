"""Random changes to one layer of every net in a population. None knows what is being climbed.

A layer is (nets, units, inputs + 1), with the biases in its last column.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats, PiecewiseLinear, to_float
from ivtheory.linalg import Indices
from ivtheory.networks import Nonlinearity


class Change:
    """Its moves alter `new`, a copy of the layer. `finest` is the scale of the least steps."""

    def __init__(
        self,
        random: np.random.Generator,
        layers: Sequence[Floats],
        index: int,
        activation: Nonlinearity,
        finest: float,
    ) -> None:
        self._random, self._layers, self._index = random, layers, index
        self._activation, self._finest = activation, finest
        self.new = layers[index].copy()
        self._weights = self.new[:, :, :-1]
        self._nets = np.arange(len(self.new))

    def rotate_units(self) -> None:
        self._rotate(self._weights)
        self._keep_kinks()

    def rotate_inputs(self) -> None:
        self._rotate(self._weights.transpose(0, 2, 1))
        self._keep_kinks()

    def flip_unit(self) -> None:
        self.new[self._pick(1)] *= -1

    def flip_input(self) -> None:
        self._weights.transpose(0, 2, 1)[self._pick(1, inputs=True)] *= -1
        self._keep_kinks()

    def nudge_bias(self) -> None:
        nets, units = self._pick(1)
        self.new[nets, units, -1] += self._steps() * self._typical_weight()

    def aim_bias(self) -> None:
        """Make one unit bend at a random t, where the first layer's units bend too."""
        nets, units = self._pick(1)
        start, end = self._first_kink(), self._first_kink()
        t = start + (end - start) * self._random.random(len(nets)) + self._steps(0.005) * 2
        rows = self._switches(self.new)[nets, units]
        self.new[nets, units, -1] -= (rows[:, :-1] * self._inputs_at(t)).sum(axis=1) + rows[:, -1]

    def nudge_weight(self) -> None:
        self._weights[self._pick(2)] += self._steps() * self._typical_weight()
        self._keep_kinks()

    def zero_weight(self) -> None:
        self._weights[self._pick(2)] = 0

    def scale_unit(self) -> None:
        self.new[self._pick(1)] *= np.exp(self._steps())[:, None]

    def scale_layer(self) -> None:
        self.new *= np.exp(3 * self._steps(0.05))[:, None, None]

    def step_weight(self) -> None:
        self._weights[self._pick(2)] += self._random.choice((-2, -1, 1, 2), len(self.new))

    def step_bias(self) -> None:
        nets, units = self._pick(1)
        self.new[nets, units, -1] += self._random.choice((-2, -1, -0.5, 0.5, 1, 2), len(nets))

    def _steps(self, least: float | None = None) -> Floats:
        """Sizes are spread over the decades up to 1, as no one size suits every net."""
        count = len(self.new)
        sizes = (least or self._finest) ** self._random.random(count)
        return sizes * self._random.standard_normal(count)

    def _typical_weight(self) -> Floats:
        largest = np.abs(self._weights).max(axis=(1, 2))
        return np.where(largest > 0, largest, 1.0)

    def _pick(self, axes: int, *, inputs: bool = False) -> tuple[Indices, ...]:
        """For each net: a unit, or an input, or with two axes a weight."""
        sizes = self._weights.shape[1 + inputs :][:axes]
        return self._nets, *(self._random.integers(size, size=len(self.new)) for size in sizes)

    def _rotate(self, rows: Floats) -> None:
        nets, size = self._nets, rows.shape[1]
        if size == 1:
            return
        first = self._random.integers(size, size=len(nets))
        second = (first + self._random.integers(1, size, size=len(nets))) % size
        angles = self._steps()[:, None]
        cosines, sines, x, y = np.cos(angles), np.sin(angles), rows[nets, first], rows[nets, second]
        rows[nets, first], rows[nets, second] = cosines * x + sines * y, cosines * y - sines * x

    def _keep_kinks(self) -> None:
        """Shift the biases after a change of weights, so that few kinks move or vanish."""
        old = self._layers[self._index]
        if self._index == len(self._layers) - 1:
            return
        inputs = self._inputs_at(self._first_kink())[:, None] if self._index else self._kinks
        self.new[:, :, -1] += ((old[:, :, :-1] - self._weights) * inputs).sum(axis=2)

    def _first_kink(self) -> Floats:
        units = self._random.integers(self._kinks.shape[1], size=len(self.new))
        return np.asarray(self._kinks[self._nets, units, 0])

    @cached_property
    def _kinks(self) -> Floats:
        """A t at which each unit of the first layer bends, or else 0, as (nets, units, 1)."""
        switches = self._switches(self._layers[0])
        slopes, offsets = switches[:, :, :1], switches[:, :, 1:]
        return np.divide(-offsets, slopes, out=np.zeros(slopes.shape), where=slopes != 0)

    def _switches(self, layer: Floats) -> Floats:
        """For each unit, an affine function of the layer's inputs that is zero where it bends."""
        if not isinstance(self._activation, PiecewiseLinear):
            return np.asarray(layer - layer[:, np.arange(layer.shape[1]) ^ 1])
        knots = [to_float(knot) for knot in self._activation.knots or (0,)]
        switches = layer.copy()
        switches[:, :, -1] -= knots[self._random.integers(len(knots))]
        return switches

    def _inputs_at(self, t: Floats) -> Floats:
        values = t[:, None]
        for layer in self._layers[: self._index]:
            values = np.einsum("nij,nj->ni", layer[:, :, :-1], values) + layer[:, :, -1]
            if isinstance(self._activation, PiecewiseLinear):
                values = self._activation.sample(values)
            else:
                values = -np.sort(-values.reshape(len(t), -1, 2)).reshape(values.shape)
        return values


Move = Callable[[Change], None]

_HIDDEN, _LATER, _LAST, _ALL = slice(-1), slice(1, None), slice(-1, None), slice(None)


class Style(NamedTuple):
    """How a run draws its nets, how hot it is, and its moves with the layers that they suit."""

    law: str
    heat: float
    moves: tuple[tuple[Move, slice], ...]
    has_ties: bool = False

    def choices(self, layers: int) -> list[tuple[Move, int]]:
        return [(move, index) for move, where in self.moves for index in range(layers)[where]]


_KEEPING_SINGULAR_VALUES = (
    *[(Change.rotate_units, _HIDDEN), (Change.rotate_inputs, _LATER)] * 2,
    (Change.flip_unit, _HIDDEN),
    (Change.flip_input, _LATER),
    (Change.nudge_bias, _HIDDEN),
    *[(Change.aim_bias, _HIDDEN)] * 3,
)

STYLES = {
    # Exact ties, coincident knots and zeros, which real weights never hit.
    "integer": Style(
        "integer",
        5,
        (
            (Change.step_weight, _ALL),
            (Change.zero_weight, _ALL),
            (Change.step_bias, _HIDDEN),
            (Change.flip_unit, _HIDDEN),
        ),
        has_ties=True,
    ),
    "rigid": Style("orthogonal", 1, (*_KEEPING_SINGULAR_VALUES, (Change.scale_layer, _LAST))),
    "free": Style(
        "gaussian",
        1,
        (
            *_KEEPING_SINGULAR_VALUES,
            *[(Change.nudge_weight, _ALL)] * 3,
            (Change.zero_weight, _ALL),
            (Change.scale_unit, _ALL),
            (Change.scale_layer, _ALL),
        ),
    ),
}
