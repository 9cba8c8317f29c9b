"""Random changes to every chain in a population. None knows what claim it serves.

A layer is (nets, units, inputs + 1): for each unit, its weights and then its bias. The annealer
moves hundreds of chains at once, and the search of a Python claim moves a population of one.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from ivtheory.algebra import Floats, PiecewiseLinear, to_float
from ivtheory.linalg import Indices
from ivtheory.networks import Nonlinearity

_DECADES = 3
_WEIGHT_STEPS, _BIAS_STEPS = np.array([-2, -1, 1, 2]), np.array([-2, -1, -0.5, 0.5, 1, 2])
_AXIS = np.zeros(1), np.ones(1)


class Wiring:
    """What the moves must know of a chain besides its layers, in floats."""

    def __init__(
        self,
        activation: Nonlinearity,
        *,
        skip: bool = False,
        interval: tuple[float, float] = (-math.inf, math.inf),
    ) -> None:
        self.skip, self.interval = skip, interval
        self.is_paired = not isinstance(activation, PiecewiseLinear)
        knots = getattr(activation, "knots", ()) or (0,)
        self.knots = np.array([to_float(knot) for knot in knots])
        if isinstance(activation, PiecewiseLinear):
            slopes = activation.slopes if activation.knots else 2 * activation.slopes
            anchors = zip((knots[0], *knots), slopes, strict=True)
            self._slopes = np.array([to_float(slope) for slope in slopes])
            self._offsets = np.array([to_float(activation(x) - s * x) for x, s in anchors])

    def activated(self, values: Floats, slopes: Floats) -> tuple[Floats, Floats]:
        """The values and slopes of (nets, units) after the activation."""
        if self.is_paired:
            swapped = np.repeat(values[:, ::2] < values[:, 1::2], 2, axis=1)
            partners = np.arange(values.shape[1]) ^ 1
            first, second = (np.where(swapped, x[:, partners], x) for x in (values, slopes))
            return first, second
        # Transposed, the nets stay next to each other in memory.
        pieces = sum(knot < values.T for knot in self.knots)
        gains, offsets = self._slopes.take(pieces).T, self._offsets.take(pieces).T
        return gains * values + offsets, gains * slopes

    def switches(self, units: Floats) -> Floats:
        """What decides where each unit bends: its own input, or its lead over its partner."""
        return units - units[:, np.arange(units.shape[1]) ^ 1] if self.is_paired else units


class _Piece(NamedTuple):
    """For each net, a stretch on which a layer's inputs go straight from `start`, by `rise`."""

    start: Floats
    rise: Floats

    def at(self, shares: Floats) -> Floats:
        return self.start + self.rise * shares[:, None]


class Change:
    """A move of layer `index`. `layers` has new arrays where it changed, and the old elsewhere.

    `finest` is the scale of the least steps. `line` gives the point and the direction along which
    a chain with several inputs is seen.
    """

    def __init__(
        self,
        random: np.random.Generator,
        layers: Sequence[Floats],
        index: int,
        wiring: Wiring,
        finest: float,
        line: tuple[Floats, Floats] = _AXIS,
    ) -> None:
        self._random, self._old, self._index = random, layers, index
        self._wiring, self._finest, self._line = wiring, finest, line
        self.layers = list(layers)
        self._new = self.layers[index] = layers[index].copy(order="K")
        self._weights = self._new[:, :, :-1]
        self._nets = np.arange(len(self._new))

    def rotate_units(self) -> None:
        self._rotate(self._weights)
        self._keep_kinks()

    def rotate_inputs(self) -> None:
        self._rotate(self._weights.transpose(0, 2, 1))
        self._keep_kinks()

    def flip_unit(self) -> None:
        self._new[self._pick(1)] *= -1

    def flip_input(self) -> None:
        self._weights.transpose(0, 2, 1)[self._pick(1, inputs=True)] *= -1
        self._keep_kinks()

    def nudge_bias(self) -> None:
        nets, units = self._pick(1)
        self._new[nets, units, -1] += self._steps() * self._typical_weight()

    def aim_bias(self) -> None:
        """Make one unit cross a knot inside a random piece of its input."""
        self._aim(self._pick(1)[1], self._piece().at(self._shares()))

    def aim_layer(self) -> None:
        """Make every unit cross a knot inside the same piece."""
        piece = self._piece()
        for unit in range(self._new.shape[1]):
            self._aim(np.full(len(self._nets), unit), piece.at(self._shares()))

    def nudge_weight(self) -> None:
        self._weights[self._pick(2)] += self._steps() * self._typical_weight()
        self._keep_kinks()

    def zero_weight(self) -> None:
        self._weights[self._pick(2)] = 0

    def scale_weight(self) -> None:
        self._weights[self._pick(2)] *= self._factors()
        self._keep_kinks()

    def scale_unit(self) -> None:
        self._new[self._pick(1)] *= np.exp(self._steps())[:, None]

    def scale_layer(self) -> None:
        self._new *= self._factors(4 * _DECADES)[:, None, None]

    def magnify_unit(self) -> None:
        """Scale a unit by up to some decades, and keep one of its kinks where it is."""
        nets, units = self._pick(1)
        factors = self._factors()
        self._new[nets, units] *= factors[:, None]
        self._new[nets, units, -1] += (1 - factors) * self._knots()

    def magnify_layer(self) -> None:
        """Draw a layer's kinks together, or apart, about a point of a random piece."""
        inputs, factors = self._piece().at(self._shares()), self._factors()[:, None]
        self._new[:, :, -1] += (1 - factors) * _applied(self._weights, inputs)
        self._weights *= factors[:, :, None]

    def rebalance_unit(self) -> None:
        """Scale a unit up and its outgoing weights down. A ReLU does not notice, but norms do."""
        nets, units = self._pick(1)
        factors = np.exp(self._steps())[:, None]
        following = self.layers[self._index + 1] = self._old[self._index + 1].copy(order="K")
        self._new[nets, units] *= factors
        following[nets, :, units] /= factors

    def rewire_unit(self) -> None:
        nets, units = self._pick(1)
        noise = self._random.standard_normal((len(nets), self._weights.shape[2]))
        noise = np.sign(noise) if self._random.random() < 0.5 else noise / 2
        self._weights[nets, units] = noise * self._typical_weight()[:, None]
        self._aim(units, self._piece().at(self._shares()))

    def step_weight(self) -> None:
        self._weights[self._pick(2)] += _WEIGHT_STEPS[self._below(len(_WEIGHT_STEPS))]

    def step_bias(self) -> None:
        nets, units = self._pick(1)
        self._new[nets, units, -1] += _BIAS_STEPS[self._below(len(_BIAS_STEPS))]

    def fold_output(self) -> None:
        """Scale and shift the output, until one of its pieces sweeps past every first-layer kink.

        If the net is then composed with itself, each such piece is cut as the whole line was.
        """
        piece, (low, high) = self._piece(), self._span
        rise = np.abs(_applied(self._weights, piece.rise)[:, 0]) / 30 ** self._shares()
        self._weights *= np.where(rise > 0, (high - low) / rise, 1)[:, None, None]
        middle = _applied(self._weights, piece.at(self._shares()))
        self._new[:, :, -1] = (low + high)[:, None] / 2 - middle

    def _shares(self) -> Floats:
        return self._random.random(len(self._nets))

    def _steps(self) -> Floats:
        """Sizes are spread over the decades up to 1, as no one size suits every net."""
        return self._finest ** self._shares() * self._random.standard_normal(len(self._nets))

    def _factors(self, decades: float = _DECADES) -> Floats:
        """Many are near 1, and some are decades from it."""
        spread = decades * (0.06 / decades) ** self._shares()
        return 10 ** (spread * self._random.standard_normal(len(self._nets)))

    def _knots(self) -> Floats:
        knots = self._wiring.knots
        return knots if len(knots) == 1 else knots[self._below(len(knots))]

    def _typical_weight(self) -> Floats:
        largest = np.abs(self._weights).max(axis=(1, 2))
        return np.where(largest > 0, largest, 1.0)

    def _pick(self, axes: int, *, inputs: bool = False) -> tuple[Indices, ...]:
        """For each net: a unit, or an input, or with two axes a weight."""
        sizes = self._weights.shape[1 + inputs :][:axes]
        return self._nets, *(self._below(size) for size in sizes)

    def _below(self, size: int | Indices) -> Indices:
        return (self._shares() * size).astype(np.intp)

    def _rotate(self, rows: Floats) -> None:
        nets, size = self._nets, rows.shape[1]
        if size == 1:
            return
        first = self._below(size)
        second = (first + 1 + self._below(size - 1)) % size
        angles = self._steps()[:, None]
        cosines, sines, x, y = np.cos(angles), np.sin(angles), rows[nets, first], rows[nets, second]
        rows[nets, first], rows[nets, second] = cosines * x + sines * y, cosines * y - sines * x

    def _aim(self, units: Indices, inputs: Floats) -> None:
        """Set the units' biases so that they bend at these inputs. An output gets a zero there."""
        values = _applied(self._weights, inputs) + self._new[:, :, -1]
        if self._index < len(self._old) - 1:
            values = self._wiring.switches(values) - self._knots()[:, None]
        self._new[self._nets, units, -1] -= values[self._nets, units]

    def _keep_kinks(self) -> None:
        """Shift the biases after a change of weights, so that few kinks move or vanish."""
        if self._index == len(self._old) - 1:
            return
        lost, (point, direction) = self._old[self._index][:, :, :-1] - self._weights, self._line
        kinks = self._first_kinks
        if self._index == 0:
            by_knot = kinks.reshape(len(kinks), -1, lost.shape[1])
            own = by_knot[:, self._random.integers(by_knot.shape[1])]
            self._new[:, :, -1] += (lost * (point + own[:, :, None] * direction)).sum(axis=2)
            return
        inputs = point + kinks[self._nets, self._below(kinks.shape[1]), None] * direction
        for index, layer in enumerate(self._old[: self._index]):
            values = _applied(layer[:, :, :-1], inputs) + layer[:, :, -1]
            outputs = self._wiring.activated(values, values)[0]
            inputs = inputs + outputs if index and self._wiring.skip else outputs
        self._new[:, :, -1] += _applied(lost, inputs)

    @cached_property
    def _first_kinks(self) -> Floats:
        """Each t at which a unit of the first layer bends, or 0 for a flat unit."""
        weights, biases = self._old[0][:, :, :-1], self._old[0][:, :, -1]
        point, direction = (np.einsum("nij,j->ni", weights, vector) for vector in self._line)
        kinks = self._crossings(point + biases, direction)
        return np.where(np.isfinite(kinks), kinks, 0.0)

    @cached_property
    def _span(self) -> tuple[Floats, Floats]:
        """A stretch of t, a little wider than the first layer's kinks, or else the interval."""
        kinks = self._first_kinks
        low, high = kinks.min(axis=1), kinks.max(axis=1)
        margin = np.where(high > low, (high - low) / 2, 1)
        least, most = self._wiring.interval
        low = low - margin if least == -math.inf else np.full(len(low), least)
        high = high + margin if most == math.inf else np.full(len(high), most)
        if most == math.inf:
            return low, np.maximum(high, low + margin)
        return np.minimum(low, high - margin) if least == -math.inf else low, high

    def _crossings(self, start: Floats, rise: Floats) -> Floats:
        """Where units that start so, and rise so, meet each knot."""
        start, rise = self._wiring.switches(start), self._wiring.switches(rise)
        return np.concatenate([(knot - start) / rise for knot in self._wiring.knots], axis=1)

    def _piece(self) -> _Piece:
        """At each earlier layer, go into one of the parts into which it cuts the piece so far.

        So a narrow piece is as likely as a wide one, at any scale.
        """
        (low, high), (point, direction) = self._span, self._line
        piece = _Piece(point + low[:, None] * direction, (high - low)[:, None] * direction)
        for index, layer in enumerate(self._old[: self._index]):
            weights = layer[:, :, :-1]
            units = _Piece(
                _applied(weights, piece.start) + layer[:, :, -1], _applied(weights, piece.rise)
            )
            cuts = self._crossings(*units)
            inside = (cuts > 0) & (cuts < 1)
            ends = np.zeros((len(cuts), cuts.shape[1] + 2))
            ends[:, 1:-1], ends[:, -1] = np.where(inside, cuts, 1), 1
            ends.sort(axis=1)
            part = self._below(inside.sum(axis=1) + 1)
            left, right = ends[self._nets, part], ends[self._nets, part + 1]
            middles, rise = self._wiring.activated(units.at((left + right) / 2), units.rise)
            if index and self._wiring.skip:
                middles, rise = middles + piece.at((left + right) / 2), rise + piece.rise
            rise = rise * (right - left)[:, None]
            piece = _Piece(middles - rise / 2, rise)
        return piece


def _applied(weights: Floats, inputs: Floats) -> Floats:
    return np.asarray(np.einsum("nij,nj->ni", weights, inputs))


def composed(outer: Sequence[Floats], inner: Sequence[Floats]) -> list[Floats]:
    """The layers of outer(inner(x)), for an outer chain with one input."""
    joint = outer[0][:, :, :1] * inner[-1][:, :1]
    joint[:, :, -1] += outer[0][:, :, -1]
    return [*inner[:-1], joint, *outer[1:]]


Move: TypeAlias = Callable[[Change], None]

HIDDEN, LATER, LAST, ALL = slice(-1), slice(1, None), slice(-1, None), slice(None)
