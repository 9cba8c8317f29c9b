"""The loss on a batch's logits, and its gradient.

For MaxMin and min-max networks it is (1 - P^q) / q, where P is the softmax share of the right class
once the margin is taken off. That starts as cross-entropy, at q = 0. As q rises, it spends less on
samples that are far from certified.
"""

import numpy as np

from ivtheory._support import Array

_LEAST_EXPONENT = -30


def correct_count(logits: Array, labels: Array) -> int:
    return int((logits.argmax(axis=1) == labels).sum())


def cross_entropy(logits: Array, labels: Array) -> tuple[float, Array]:
    samples = np.arange(len(labels))
    logarithms = _log_softmax(logits)
    gradient = np.exp(logarithms)
    gradient[samples, labels] -= 1
    return -float(logarithms[samples, labels].mean()), gradient / len(labels)


def bounded_loss(logits: Array, labels: Array, q: float) -> tuple[float, Array]:
    """The mean of (1 - p^q) / q, where p is the label's probability, for q > 0.

    Near q = 0 it is cross-entropy. A larger q spends less on samples that are far from certified.
    """
    samples = np.arange(len(labels))
    logarithms = _log_softmax(logits)
    own = logarithms[samples, labels]
    # The floors keep subnormal numbers, on which many processors crawl, out of the gradient.
    gradient = np.exp(np.maximum(logarithms, _LEAST_EXPONENT))
    gradient[samples, labels] -= 1
    gradient *= np.exp(np.maximum(q * own, _LEAST_EXPONENT / 2))[:, None] / len(labels)
    return -float(np.expm1(q * own).mean()) / q, gradient


def _log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(axis=1, keepdims=True)
    logarithms: Array = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return logarithms
