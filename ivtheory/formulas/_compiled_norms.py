"""The 2-norms of many tiny matrices, for the annealer. LAPACK would take longer than the nets.

Import it only if `can_compile()`.
"""

import numpy as np

from ivtheory._support import compiled
from ivtheory.algebra import Floats

_HALVINGS = 36
_AT_ONCE = 64


def spectral_norms(weights: Floats) -> Floats:
    """Of (n, out, in), to about 1e-10."""
    rows = weights.T if weights.shape[2] <= weights.shape[1] else weights.transpose(1, 2, 0)
    grams = np.ascontiguousarray(np.einsum("ikn,jkn->ijn", rows, rows))
    low, high = np.einsum("iin->in", grams).max(axis=0), np.abs(grams).sum(axis=0).max(axis=0)
    if (high > low * (1 + 1e-12)).any():
        _bisect(grams, low, high)
    return np.asarray(np.sqrt(high))


@compiled
def _bisect(grams: Floats, low: Floats, high: Floats) -> None:
    """x is over the top eigenvalue of G if every pivot of x - G is positive.

    The innermost loops run over matrices, so that the processor takes several at a time.
    """
    size, _, count = grams.shape
    block, rest = np.zeros((size, size, _AT_ONCE)), np.empty((size, size, _AT_ONCE))
    ends, least = np.ones((2, _AT_ONCE)), np.empty(_AT_ONCE)
    factors = np.empty(_AT_ONCE)
    for start in range(0, count, _AT_ONCE):
        used = min(_AT_ONCE, count - start)
        for n in range(used):
            ends[0, n], ends[1, n] = low[start + n], high[start + n]
            for i in range(size):
                for j in range(i + 1):
                    block[i, j, n] = -grams[i, j, start + n]
        for _ in range(_HALVINGS):
            for i in range(size):
                for j in range(i):
                    for n in range(_AT_ONCE):
                        rest[i, j, n] = block[i, j, n]
                for n in range(_AT_ONCE):
                    rest[i, i, n] = block[i, i, n] + (ends[0, n] + ends[1, n]) / 2
            for n in range(_AT_ONCE):
                least[n] = 1
            for k in range(size):
                for n in range(_AT_ONCE):
                    least[n] = least[n] if rest[k, k, n] > 0 else 0.0
                    rest[k, k, n] = 1 / rest[k, k, n]
                for i in range(k + 1, size):
                    for n in range(_AT_ONCE):
                        factors[n] = rest[i, k, n] * rest[k, k, n]
                    for j in range(k + 1, i + 1):
                        target, source = rest[i, j], rest[j, k]
                        for n in range(_AT_ONCE):
                            target[n] -= factors[n] * source[n]
            for n in range(_AT_ONCE):
                middle = (ends[0, n] + ends[1, n]) / 2
                ends[0, n] = ends[0, n] if least[n] else middle
                ends[1, n] = middle if least[n] else ends[1, n]
        for n in range(used):
            high[start + n] = ends[1, n]
