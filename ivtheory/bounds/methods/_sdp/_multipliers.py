"""Multipliers for the semidefinite bound, from a low-rank ascent on its primal.

In the primal each unit carries a vector. A unit whose slopes lie in m +- r turns y into
m y + r |y| e, for any e of length at most 1, and the outputs' length is to be greatest. Given the
rest, the best e points along the gradient g that reaches the unit, so passes forward and back climb
in turn. At the top, where the length is k, the multiplier of the unit is k |y| / (r |g|).
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.bounds.methods._sdp._ellipsoid import Layer
from ivtheory.linalg import slack

_MOMENTUM = 0.5
_GREATEST_RANK = 32
_TINY = 2.0**-400


class Ascent:
    def __init__(self, layers: Sequence[Layer], last: Any, p: float) -> None:
        self._layers, self._last, self._p = layers, last, p
        size = (layers[0].matrix if layers else last).shape[1]
        constraints = sum(np.count_nonzero(layer.radius) for layer in layers) + size
        rank = min(math.isqrt(2 * constraints) + 2, _GREATEST_RANK)
        noise = np.random.default_rng(0).standard_normal
        self._inputs = self._in_ball(noise((size, rank)))
        self._turns = [_unit(noise((len(layer.radius), rank))) for layer in layers]
        self._headings = [np.zeros_like(turn) for turn in self._turns]
        self._lengths = [np.ones(len(turn)) for turn in self._turns]
        self._pulls = self._lengths.copy()
        self._input_pulls, self.value = np.ones(size), 1.0

    def step(self) -> None:
        vectors = self._inputs
        for index, layer in enumerate(self._layers):
            vectors = layer.matrix @ vectors
            self._lengths[index] = lengths = _lengths(vectors)
            self._headings[index] = _overshoot(self._headings[index], vectors / lengths[:, None])
            vectors = _bend(layer, vectors, lengths, self._turns[index])
        outputs = self._last @ vectors
        self.value = float(_lengths(outputs.reshape(1, -1))[0])
        vectors = self._last.T @ (outputs / self.value)
        for index, layer in reversed(list(enumerate(self._layers))):
            self._pulls[index] = lengths = _lengths(vectors)
            self._turns[index] = _overshoot(self._turns[index], vectors / lengths[:, None])
            vectors = layer.matrix.T @ _bend(layer, vectors, lengths, self._headings[index])
        self._input_pulls = _lengths(vectors)
        ahead = (1 + _MOMENTUM) * self._in_ball(vectors) - _MOMENTUM * self._inputs
        self._inputs = self._in_ball(ahead)

    def input_weights(self, margin: float) -> Floats:
        pulls = np.fmax(self._input_pulls / self._input_pulls.max(), _TINY)
        return np.asarray(pulls + margin * pulls.mean() / 8)

    def multipliers(self, index: int) -> Floats:
        radius = self._layers[index].radius
        return np.asarray(self.value * self._lengths[index] / (radius * self._pulls[index]))

    def proved_value(self) -> float:
        """No multipliers give a bound below this: the primal's value, less its rounding."""
        vectors = self._inputs
        errors = float(slack(vectors.size + 8)) * _lengths(vectors)
        rounding = float(slack(2 * vectors.shape[1] + 16))
        for layer, turns in zip(self._layers, self._turns, strict=True):
            vectors, errors = _enclosed_image(layer.matrix, vectors, errors)
            lengths = _lengths(vectors)
            errors = (np.abs(layer.middle) + layer.radius) * (errors + rounding * lengths) + _TINY
            vectors = _bend(layer, vectors, lengths, turns)
        vectors, errors = _enclosed_image(self._last, vectors, errors)
        length = np.linalg.norm(vectors) * (1 - float(slack(vectors.size + 8)))
        return float(np.fmax(length - 2 * errors.sum(), 0))

    def _in_ball(self, vectors: Floats) -> Floats:
        return _unit(vectors.reshape(1, -1) if self._p == 2 else vectors).reshape(vectors.shape)


def _enclosed_image(matrix: Any, vectors: Floats, errors: Floats) -> tuple[Floats, Floats]:
    sizes = _lengths(vectors)
    spread = abs(matrix) @ (errors + float(slack(len(vectors) + 8)) * sizes)
    return matrix @ vectors, spread + _TINY * (1 + (sizes + errors).sum())


def _bend(layer: Layer, vectors: Floats, lengths: Floats, towards: Floats) -> Floats:
    return layer.middle[:, None] * vectors + (layer.radius * lengths)[:, None] * towards


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + _TINY**2))


def _unit(vectors: Floats) -> Floats:
    return vectors / _lengths(vectors)[:, None]


def _overshoot(old: Floats, best: Floats) -> Floats:
    return _unit((1 + _MOMENTUM) * best - _MOMENTUM * old)
