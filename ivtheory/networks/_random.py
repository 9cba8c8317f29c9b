"""Random ReLU chains, many at once, by the law of their weights."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from ivtheory.algebra import Floats

_Shape = tuple[int, int, int]
_Layer = tuple[Floats, Floats]


def _gaussian(random: np.random.Generator, shape: _Shape) -> _Layer:
    return random.standard_normal(shape) / np.sqrt(shape[2]), random.standard_normal(shape[:2])


def _he(random: np.random.Generator, shape: _Shape) -> _Layer:
    weights, biases = _gaussian(random, shape)
    return weights * np.sqrt(2), biases * np.sqrt(2 / shape[2])


def _integer(random: np.random.Generator, shape: _Shape) -> _Layer:
    weights, biases = random.integers(-1, 2, shape), random.integers(-2, 3, shape[:2])
    return weights.astype(np.float64), biases.astype(np.float64)


def _sparse(random: np.random.Generator, shape: _Shape) -> _Layer:
    weights, biases = _gaussian(random, shape)
    return np.where(random.random(shape) < 0.5, weights, 0.0), biases


def _orthogonal(random: np.random.Generator, shape: _Shape) -> _Layer:
    count, height, width = shape
    q, r = np.linalg.qr(random.standard_normal((count, max(height, width), min(height, width))))
    # Without the signs of R's diagonal, Q is not uniformly distributed.
    tall = q * np.copysign(1.0, np.diagonal(r, axis1=1, axis2=2))[:, np.newaxis]
    return tall if height >= width else tall.transpose(0, 2, 1), random.standard_normal(shape[:2])


_LAWS: dict[str, Callable[[np.random.Generator, _Shape], _Layer]] = {
    "gaussian": _gaussian,
    "integer": _integer,
    "sparse": _sparse,
    "orthogonal": _orthogonal,
    "he": _he,
}
WEIGHT_LAWS = tuple(_LAWS)


def random_layers(
    random: np.random.Generator, law: str, widths: Sequence[int], count: int
) -> tuple[list[Floats], list[Floats]]:
    """The weights (count, out, in) and biases (count, out) of `count` chains, layer by layer.

    `law` is one of `WEIGHT_LAWS`, which docs/sweeps.md defines.
    """
    layers = [_LAWS[law](random, (count, height, width)) for width, height in pairwise(widths)]
    return [weights for weights, _ in layers], [biases for _, biases in layers]
