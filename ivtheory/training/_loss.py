"""The loss of one batch, and its gradient."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ivtheory.training._estimates import Array, estimate_bound
from ivtheory.training._settings import Settings


@dataclass(frozen=True)
class BatchLoss:
    value: float
    correct: int
    gradients: list[Array]
    guesses: tuple[Array, ...]


def batch_loss(
    settings: Settings,
    parameters: Sequence[Array],
    guesses: Sequence[Array],
    inputs: Array,
    labels: Array,
    *,
    strength: float = 1.0,
) -> BatchLoss:
    """`parameters` is W_1, b_1, W_2, ...; `strength` scales the penalty or the margin."""
    weights, biases = parameters[::2], parameters[1::2]
    layer_inputs = [inputs]
    for weight, bias in zip(weights[:-1], biases[:-1], strict=True):
        layer_inputs.append(np.maximum(layer_inputs[-1] @ weight.T + bias, 0))
    logits = layer_inputs[-1] @ weights[-1].T + biases[-1]
    correct = int((logits.argmax(axis=1) == labels).sum())
    if not settings.penalty and not settings.margin:
        value, outer = _cross_entropy(logits, labels)
        return BatchLoss(value, correct, _backward(weights, layer_inputs, outer), ())

    bound = estimate_bound(settings, weights, guesses)
    if settings.margin:
        radius, classes = strength * settings.margin, logits.shape[1]
        pairs = np.triu_indices(classes, 1)
        table = np.zeros((classes, classes), logits.dtype)
        table[pairs] = bound.values
        value, outer = _cross_entropy(logits + radius * (table + table.T)[labels], labels)
        by_class = np.eye(classes, dtype=logits.dtype)[labels].T @ outer
        outer_bound = radius * (by_class + by_class.T)[pairs]
    else:
        value, outer = _cross_entropy(logits, labels)
        value += strength * settings.penalty * float(bound.values.mean())
        outer_bound = np.full_like(bound.values, strength * settings.penalty / len(bound.values))
    gradients = _backward(weights, layer_inputs, outer)
    for gradient, extra in zip(gradients[::2], bound.backward(outer_bound), strict=True):
        gradient += extra
    return BatchLoss(value, correct, gradients, bound.guesses)


def _cross_entropy(logits: Array, labels: Array) -> tuple[float, Array]:
    samples = np.arange(len(labels))
    shifted = logits - logits.max(axis=1, keepdims=True)
    logarithms = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    gradient = np.exp(logarithms)
    gradient[samples, labels] -= 1
    return -float(logarithms[samples, labels].mean()), gradient / len(labels)


def _backward(weights: Sequence[Array], layer_inputs: Sequence[Array], outer: Array) -> list[Array]:
    gradients: list[Array] = []
    for index in reversed(range(len(weights))):
        gradients[:0] = outer.T @ layer_inputs[index], outer.sum(axis=0)
        if index:
            outer = (outer @ weights[index]) * (layer_inputs[index] > 0)
    return gradients
