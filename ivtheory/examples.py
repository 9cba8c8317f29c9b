"""The paper's networks, and small ones that show a point. Each has one input and one output."""

import numpy as np

from ivtheory._support import LimitError, require_choice, require_integer, show
from ivtheory.networks import Network

__all__ = ["cosine_net", "figure_2", "figure_4", "figure_5", "sawtooth", "spectral_witness"]

_WIDEST = 10_000
_DEEPEST = 100_000


def figure_2() -> Network:
    """abs(t) as relu(t) + relu(-t): k_inf = 2, and the paired bound is 1."""
    return Network.from_weights([[[1], [-1]], [[1, 1]]])


def figure_4() -> Network:
    """relu(t - 1) - relu(-t - 1): 1-Lipschitz, but its paired bound is 2."""
    return Network.from_weights([[[1], [-1]], [[1, -1]]], [[-1, -1], [0]])


def figure_5(form: str) -> Network:
    """One of the forms of a hidden unit: "a" relu(t), "b" -relu(-t), "c" -relu(t), "d" relu(-t).

    The first two are the positive paths, and the last two the negative ones.
    """
    signs = {"a": (1, 1), "b": (-1, -1), "c": (1, -1), "d": (-1, 1)}
    return Network.from_weights([[[sign]] for sign in signs[require_choice(form, "form", signs)]])


def spectral_witness() -> Network:
    """A net with slopes -2, -1, 0, -1, 1, so I = 8, although 2 k_2 = 4 sqrt(2)."""
    return Network.from_weights([[[1], [-1]], [[1, 1], [-1, 1]], [[1, 1]]], [[-1, 0], [-1, 1], [0]])


def cosine_net(width: int) -> Network:
    """A net with two hidden layers whose I / (2 k_2) is near sqrt(2 width) / pi.

    Units relu(t - j) feed an orthogonal cosine transform, so each second-layer unit oscillates
    about zero. The weights are the float64 roundings of the cosines.
    """
    n = _size(width, "width", least=2, most=_WIDEST)
    frequencies, places = np.arange(1, n), np.arange(n)
    cosines = np.sqrt(2 / n) * np.cos(np.pi * np.outer(frequencies, places + 0.5) / n)
    centres = cosines[:, 0] / (4 * np.sin(np.pi * frequencies / (2 * n)) ** 2)
    return Network.from_weights(
        [np.ones((n, 1)), -cosines, np.ones((1, n - 1))], [-places, centres, None]
    )


def sawtooth(depth: int) -> Network:
    """The tent map composed `depth` times, which has 2^depth pieces on [0, 1]."""
    folds = _size(depth, "depth", least=1, most=_DEEPEST)
    return Network.from_weights(
        [[[1], [1]], *[[[2, -4], [2, -4]]] * (folds - 1), [[2, -4]]], [*[[0, -0.5]] * folds, [0]]
    )


def _size(value: int, name: str, *, least: int, most: int) -> int:
    if (size := require_integer(value, name, least=least)) > most:
        raise LimitError(f"{name}={show(size)} is over the limit of {most:,}")
    return size
