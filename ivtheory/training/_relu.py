"""Dense ReLU networks, whose loss weighs an estimate of their Lipschitz bound."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from ivtheory._support import Array
from ivtheory.networks import Activation, Network
from ivtheory.training._architecture import Architecture, BatchLoss, Schedule
from ivtheory.training._chain import ChainPass, chain_sizes, layers_of, named_layers
from ivtheory.training._estimates import estimate_bound, first_guesses, guess_shapes
from ivtheory.training._loss import correct_count, cross_entropy


class Relu(Architecture):
    """It carries the guesses of the bound's estimate.

    With `penalty`, the loss is cross-entropy plus `penalty` times the bound. With `margin`, it is
    the cross-entropy after adding `margin` times k_ij to each rival logit j of a sample of class i.
    """

    @property
    def _widths(self) -> list[int]:
        return [self.samples.inputs.shape[1], *self.settings.hidden, self.samples.classes]

    def sizes(self) -> dict[str, int]:
        widths = self._widths
        guesses = guess_shapes(self.settings, widths)
        return {
            **chain_sizes(widths, min(self.settings.batch_size, len(self.samples))),
            "numbers for its bound": math.comb(widths[-1], 2) * widths[-2]
            + sum(rows * rank * max(widths) for rows, rank, _ in guesses),
        }

    def start(self, random: np.random.Generator) -> tuple[list[Array], tuple[Array, ...]]:
        parameters: list[Array] = []
        for width, height in pairwise(self._widths):
            weight = random.uniform(-1, 1, (height, width)) / math.sqrt(width)
            parameters += weight.astype(np.float32), np.zeros(height, np.float32)
        return parameters, first_guesses(self.settings, parameters[::2], random)

    def loss(
        self,
        parameters: Sequence[Array],
        carried: Sequence[Array],
        inputs: Array,
        labels: Array,
        schedule: Schedule,
    ) -> BatchLoss:
        settings = self.settings
        chain = ChainPass(parameters, lambda parent, _: Activation(parent), inputs)
        logits, correct = chain.logits, correct_count(chain.logits, labels)
        if not settings.penalty and not settings.margin:
            value, outer = cross_entropy(logits, labels)
            return BatchLoss(value, correct, chain.gradients(outer))

        bound = estimate_bound(settings, parameters[::2], carried)
        if settings.margin:
            radius, classes = schedule.strength * settings.margin, logits.shape[1]
            pairs = np.triu_indices(classes, 1)
            table = np.zeros((classes, classes), logits.dtype)
            table[pairs] = bound.values
            value, outer = cross_entropy(logits + radius * (table + table.T)[labels], labels)
            by_class = np.eye(classes, dtype=logits.dtype)[labels].T @ outer
            outer_bound = radius * (by_class + by_class.T)[pairs]
        else:
            penalty = schedule.strength * settings.penalty
            value, outer = cross_entropy(logits, labels)
            value += penalty * float(bound.values.mean())
            outer_bound = np.full_like(bound.values, penalty / len(bound.values))
        gradients = chain.gradients(outer)
        for gradient, extra in zip(gradients[::2], bound.backward(outer_bound), strict=True):
            gradient += extra
        return BatchLoss(value, correct, gradients, bound.guesses)

    def finish(self, parameters: Sequence[Array], carried: Sequence[Array]) -> dict[str, Array]:
        layers = parameters[::2], parameters[1::2]
        return named_layers(*(balanced(*layers) if self.settings.method == "path" else layers))

    @staticmethod
    def assemble(arrays: Mapping[str, Array]) -> Network:
        return Network.from_weights(*layers_of(arrays))


def balanced(weights: Sequence[Array], biases: Sequence[Array]) -> tuple[list[Array], list[Array]]:
    """The same function, up to rounding, with hidden rows of 1-norm 1: atomic bound = path bound.

    ReLU commutes with a positive scale, so each unit can pass its row's norm on to the next layer.
    """
    scaled_weights, scaled_biases = [], []
    scales = np.ones(weights[0].shape[1])
    for index, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
        rows = weight * scales
        norms = np.abs(rows).sum(axis=1) if index < len(weights) - 1 else np.ones(len(rows))
        # A constant unit has no norm to pass on; a tiny scale keeps it out of the next bound.
        scales = np.maximum(norms, 1e-12)
        scaled_weights.append((rows / scales[:, None]).astype(weight.dtype))
        scaled_biases.append((bias / scales).astype(weight.dtype))
    return scaled_weights, scaled_biases
