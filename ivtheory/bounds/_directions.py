"""For gradients in floats: which way is steepest in a p-norm, and how steep it is."""

import numpy as np

from ivtheory.algebra import Floats


def rescaled(vectors: Floats) -> Floats:
    """Rows whose entries have a mean square of 1, or zeros."""
    return np.asarray(np.nan_to_num(vectors / norms(vectors, 2)[:, None] * vectors.shape[1] ** 0.5))


def norms(vectors: Floats, p: float) -> Floats:
    """Rows are scaled first, as squares could underflow."""
    peaks = np.abs(vectors).max(axis=1, keepdims=True)
    return np.asarray(peaks[:, 0] * np.linalg.norm(vectors / np.where(peaks, peaks, 1), p, axis=1))


def dual(p: float) -> float:
    return np.inf if p == 1 else 2 if p == 2 else 1


def steepest_directions(gradients: Floats, p: float) -> Floats:
    """For each gradient, the direction of p-norm 1 with the most rise, or zeros."""
    if p == 2:
        return np.asarray(rescaled(gradients) / gradients.shape[1] ** 0.5)
    signs = np.sign(gradients)
    if p == 1:
        signs *= np.arange(gradients.shape[1]) == np.abs(gradients).argmax(axis=1, keepdims=True)
    return np.asarray(signs)
