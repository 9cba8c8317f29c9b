"""MaxMin networks with orthonormal hidden layers (Anil, Lucas and Grosse), for the 2-norm.

Each step follows the gradient's part along the orthonormal matrices, and a Newton-Schulz step
returns to them. The first layer reads only the data's leading principal axes, as many as it has
units, and later ones start as the identity. The last layer is free, so the bound on f_i - f_j is
the distance between two of its rows.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from ivtheory._support import Array, IVTheoryError
from ivtheory.networks import Network, Sort, maxmin_network
from ivtheory.training._architecture import Architecture, BatchLoss, Schedule, small_batch
from ivtheory.training._chain import ChainPass, chain_sizes, layers_of, named_layers
from ivtheory.training._labelled import Labelled
from ivtheory.training._loss import bounded_loss, correct_count
from ivtheory.training._settings import Settings

_SAMPLES_FOR_AXES = 4096
_LOGITS_PER_MARGIN = 6.0
_LAST_Q = 0.5


class MaxMin(Architecture):
    """The hidden layers are 1-Lipschitz, so k_ij is the distance between two rows of the last.

    The first layer reads the data's leading principal axes, which suits Adam's steps far better
    than raw inputs do. It carries those axes, the data's centre, and its scale.
    """

    fixed: ClassVar = {"method": "atomic", "p": 2, "penalty": 0}

    def __init__(self, settings: Settings, samples: Labelled) -> None:
        super().__init__(settings, samples)
        if odd := [width for width in settings.hidden if width % 2]:
            raise IVTheoryError(f"MaxMin sorts pairs of units, but a hidden layer has {odd[0]}")
        self._seen = min(len(samples), _SAMPLES_FOR_AXES)
        axes = min(self._seen, samples.inputs.shape[1], settings.hidden[0])
        self._widths = [axes, *settings.hidden, samples.classes]

    @staticmethod
    def defaults(samples: int) -> dict[str, Any]:
        batch_size = small_batch(samples)
        return {"hidden": (256,) * 6, "epochs": 30, "batch_size": batch_size, "ramp": 0.2}

    def sizes(self) -> dict[str, int]:
        widths = [self.samples.inputs.shape[1], *self._widths[1:]]
        return {
            **chain_sizes(widths, min(self.settings.batch_size, len(self.samples))),
            "numbers for its bound": widths[-1] ** 2 * widths[-2],
        }

    def start(self, random: np.random.Generator) -> tuple[list[Array], tuple[Array, ...]]:
        seen = self.samples.inputs[random.choice(len(self.samples), self._seen, replace=False)]
        centre = seen.mean(axis=0)
        _, lengths, axes = np.linalg.svd(seen - centre, full_matrices=False)
        scale = np.array([np.linalg.norm(lengths) / math.sqrt(self._seen) or 1])
        # Later layers start as the identity, which is what lets a deep network train.
        weights = [np.eye(height, width) for width, height in pairwise(self._widths)]
        weights[0] = _nearest_orthonormal(random.standard_normal(weights[0].shape))
        weights[-1] = random.standard_normal(weights[-1].shape) / math.sqrt(self._widths[-2])
        parameters = [array for weight in weights for array in (weight, np.zeros(len(weight)))]
        carried = axes[: self._widths[0]], centre, scale
        return _single(parameters), tuple(_single(carried))

    def loss(
        self,
        parameters: Sequence[Array],
        carried: Sequence[Array],
        inputs: Array,
        labels: Array,
        schedule: Schedule,
    ) -> BatchLoss:
        axes, centre, scale = carried
        chain = ChainPass(parameters, _sort_halves, (inputs - centre) @ axes.T / scale)
        rows, samples = parameters[-2], np.arange(len(labels))
        same = np.eye(len(rows), dtype=rows.dtype)
        differences = rows[:, None] - rows
        bounds = np.linalg.norm(differences, axis=2) + same
        # Minus the radius that is certified against each rival, over the margin.
        factors = (1 - same) / bounds * (scale / self.settings.margin)
        shortfalls = (chain.logits - chain.logits[samples, labels, None]) * factors[labels]
        value, pull = bounded_loss(
            _LOGITS_PER_MARGIN * (shortfalls + schedule.strength * (1 - same[labels])),
            labels,
            _LAST_Q * schedule.progress,
        )
        pull *= _LOGITS_PER_MARGIN
        outer = pull * factors[labels]
        outer[samples, labels] = -outer.sum(axis=1)
        gradients = chain.gradients(outer)
        by_pair = same[labels].T @ (pull * shortfalls)
        gradients[-2] -= np.einsum("ij,ijk->ik", (by_pair + by_pair.T) / bounds**2, differences)
        return BatchLoss(value, correct_count(chain.logits, labels), gradients, tuple(carried))

    def before_step(self, parameters: Sequence[Array], gradients: Sequence[Array]) -> None:
        """Keep the part of each gradient that is tangent to the orthonormal matrices."""
        for weight, gradient in zip(_hidden(parameters), _hidden(gradients), strict=True):
            overlap = gradient @ weight.T
            gradient -= (overlap + overlap.T) / 2 @ weight

    def after_step(self, parameters: Sequence[Array]) -> None:
        """A Newton-Schulz step, damped so that it cannot overshoot after a long step of Adam."""
        for weight in _hidden(parameters):
            excess = weight @ weight.T
            excess[np.diag_indices(len(excess))] -= 1
            excess /= max(2, float(np.linalg.norm(excess, np.inf)) / 2)
            weight -= excess @ weight

    def finish(self, parameters: Sequence[Array], carried: Sequence[Array]) -> dict[str, Array]:
        axes, centre, scale = (array.astype(np.float64) for array in carried)
        weights = [*map(_nearest_orthonormal, parameters[:-2:2]), parameters[-2]]
        biases = [bias * scale for bias in parameters[1::2]]
        weights[0] = (weights[0] @ axes).astype(np.float32)
        biases[0] -= weights[0] @ centre
        # Training pairs the halves of a layer, which is quicker; a Network pairs neighbours.
        for layer, width in enumerate(self.settings.hidden):
            order = _sort_halves(0, width).groups.ravel()
            weights[layer], biases[layer] = weights[layer][order], biases[layer][order]
            weights[layer + 1] = weights[layer + 1][:, order]
        return named_layers(_single(weights), biases)

    @staticmethod
    def assemble(arrays: Mapping[str, Array]) -> Network:
        return maxmin_network(*layers_of(arrays))


@cache
def _sort_halves(parent: int, width: int) -> Sort:
    return Sort(parent, np.arange(width).reshape(2, -1).T)


def _hidden(arrays: Sequence[Array]) -> list[Array]:
    """Views of the hidden layers' matrices, each turned to have no more rows than columns."""
    return [matrix if len(matrix) <= matrix.shape[1] else matrix.T for matrix in arrays[:-2:2]]


def _nearest_orthonormal(matrix: Array) -> Array:
    left, _, right = np.linalg.svd(matrix.astype(np.float64), full_matrices=False)
    nearest: Array = left @ right
    return nearest


def _single(arrays: Sequence[Array]) -> list[Array]:
    return [array.astype(np.float32) for array in arrays]
