"""Multipliers for the semidefinite bound, from a low-rank ascent on its primal.

In the primal each unit carries a vector. A unit whose slopes lie in m +- r turns y into
m y + r |y| e, for any e of length at most 1, and the outputs' length is to be greatest. Given the
rest, the best e points along the gradient g that reaches the unit, so passes forward and back climb
in turn. At the top, where the length is k, the multiplier of the unit is k |y| / (r |g|).
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.bounds.methods._sdp._ellipsoid import Layer, bent, input_ellipsoid, mapped
from ivtheory.linalg import slack

_MOMENTUM = 0.5
_GREATEST_RANK = 32
_TINY = 2.0**-400
_BEND_COST = 4


class Ascent:
    """For one program, or for a stack of them, whose slopes and `vectors` have a leading axis."""

    def __init__(
        self, layers: Sequence[Layer], last: Any, p: float, vectors: Floats | None = None
    ) -> None:
        self.layers, self.last, self.p = layers, last, p
        sizes = [matrix.shape[-1] for matrix in (*(layer.matrix for layer in layers), last)]
        if vectors is None:
            constraints = sum(np.count_nonzero(layer.radius) for layer in layers) + sizes[0]
            rank = min(math.isqrt(2 * constraints) + 2, _GREATEST_RANK)
            vectors = np.random.default_rng(0).standard_normal((sum(sizes), rank))
        inputs, *turns = np.split(vectors, np.cumsum(sizes[:-1]), axis=-2)
        self._inputs, self._turns = self._in_ball(inputs), [*map(_unit, turns)]
        self._headings = [np.zeros_like(turn) for turn in self._turns]
        self._lengths = [np.ones(turn.shape[:-1]) for turn in self._turns]
        self._pulls = self._lengths.copy()
        self._input_pulls = np.ones(inputs.shape[:-1])
        self.value: Any = 1.0

    @property
    def vectors(self) -> Floats:
        """From which another ascent can go on."""
        return np.concatenate([self._inputs, *self._turns], axis=-2)

    def step(self) -> None:
        vectors = self._inputs
        for index, layer in enumerate(self.layers):
            vectors = layer.matrix @ vectors
            self._lengths[index] = lengths = _lengths(vectors)
            self._headings[index] = _overshoot(self._headings[index], vectors, lengths)
            vectors = _bend(layer, vectors, lengths, self._turns[index])
        outputs = self.last @ vectors
        self.value = _whole_length(outputs)
        back = self.last.mT if self.last.ndim > 2 else self.last.T
        vectors = back @ (outputs / self.value[..., None, None])
        for index, layer in reversed(list(enumerate(self.layers))):
            self._pulls[index] = lengths = _lengths(vectors)
            self._turns[index] = _overshoot(self._turns[index], vectors, lengths)
            vectors = layer.matrix.T @ _bend(layer, vectors, lengths, self._headings[index])
        self._input_pulls = _lengths(vectors)
        ahead = (1 + _MOMENTUM) * self._in_ball(vectors) - _MOMENTUM * self._inputs
        self._inputs = self._in_ball(ahead)

    def input_weights(self, margin: float) -> Floats:
        pulls = np.fmax(self._input_pulls / self._input_pulls.max(axis=-1, keepdims=True), _TINY)
        return np.asarray(pulls + margin * pulls.mean(axis=-1, keepdims=True) / 8)

    def multipliers(self, index: int) -> Floats:
        lengths = np.asarray(self.value)[..., None] * self._lengths[index]
        return np.asarray(lengths / (self.layers[index].radius * self._pulls[index]))

    def shares(self, index: int) -> Floats:
        """About how much of the value each unit owes to the freedom of its slope."""
        return self.layers[index].radius * self._lengths[index] * self._pulls[index]

    def proved_value(self, bound: float) -> float:
        """No multipliers give a bound below this: the primal's value, less its rounding.

        The rounding is bounded twice: through absolute values, which fails with depth; and by the
        `bound` that `carried` gave. Each step there adds n e s_i^2 to the ellipsoid's diagonal,
        beyond what it needs, so an error of at most d s_i in each unit lies within the ellipsoid
        times d / sqrt(e). The steps that follow then carry it to at most that much of the bound.
        """
        vectors = self._inputs
        share = float(slack(vectors.size + 8))
        errors = share * _lengths(vectors)
        rounding = float(slack(2 * vectors.shape[1] + 16))
        for layer, turns in zip(self.layers, self._turns, strict=True):
            share += float(slack(len(vectors) + 8)) ** 0.5 + 2 * rounding / float(slack(8)) ** 0.5
            vectors, errors = _enclosed_image(layer.matrix, vectors, errors)
            lengths = _lengths(vectors)
            errors = (np.abs(layer.middle) + layer.radius) * (errors + rounding * lengths) + _TINY
            vectors = _bend(layer, vectors, lengths, turns)
        share += float(slack(len(vectors) + 8)) ** 0.5
        vectors, errors = _enclosed_image(self.last, vectors, errors)
        length = np.linalg.norm(vectors) * (1 - float(slack(vectors.size + 8)))
        return float(np.fmax(length - 2 * np.fmin(errors.sum(), 2 * share * bound), 0))

    def _in_ball(self, vectors: Floats) -> Floats:
        if self.p == 2:
            return np.asarray(vectors / _whole_length(vectors)[..., None, None])
        return _unit(vectors)


def carried(ascent: Ascent, margin: float, on_step: Callable[[float], None]) -> Floats:
    """The ellipsoid of the outputs, by the ascent's multipliers, each raised by the margin.

    `on_step` is first told about how many products each layer takes.
    """
    ellipsoid = input_ellipsoid(ascent.input_weights(margin), ascent.p)
    growth: Any = 1.0
    for index, layer in enumerate(ascent.layers):
        height, width = layer.matrix.shape
        on_step(height * (width * (height + ellipsoid.shape[-2]) + _BEND_COST * height**2))
        ellipsoid = mapped(ellipsoid, layer.matrix)
        ellipsoid, factor = bent(ellipsoid, layer, growth * ascent.multipliers(index), margin)
        growth = growth * factor
    height, width = ascent.last.shape[-2:]
    if height > 1:
        on_step(height * width * (height + ellipsoid.shape[-2]))
    return mapped(ellipsoid, ascent.last)


def _enclosed_image(matrix: Any, vectors: Floats, errors: Floats) -> tuple[Floats, Floats]:
    sizes = _lengths(vectors)
    spread = abs(matrix) @ (errors + float(slack(len(vectors) + 8)) * sizes)
    return matrix @ vectors, spread + _TINY * (1 + (sizes + errors).sum())


def _bend(layer: Layer, vectors: Floats, lengths: Floats, towards: Floats) -> Floats:
    return layer.middle[..., None] * vectors + (layer.radius * lengths)[..., None] * towards


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...j,...j->...", vectors, vectors) + _TINY**2))


def _whole_length(vectors: Floats) -> Floats:
    return _lengths(vectors.reshape(*vectors.shape[:-2], -1))


def _unit(vectors: Floats) -> Floats:
    return vectors / _lengths(vectors)[..., None]


def _overshoot(old: Floats, best: Floats, lengths: Floats) -> Floats:
    return _unit(best * ((1 + _MOMENTUM) / lengths)[..., None] - _MOMENTUM * old)
