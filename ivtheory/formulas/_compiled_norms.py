"""The 2-norms of many tiny matrices, for the annealer. LAPACK would take longer than the nets.

Import it only if `can_compile()`.
"""

import math

import numpy as np

from ivtheory._support import compiled
from ivtheory.algebra import Floats

_MOST_SWEEPS, _TOLERANCE = 20, 1e-11


@compiled
def largest_eigenvalues(grams: Floats, found: Floats) -> None:
    """By Jacobi's rotations, in place, on symmetric matrices (size, size, n) with diagonals >= 0.

    The answer lies between the largest diagonal entry and the largest absolute row sum. The
    innermost loops run over matrices, so that the processor takes several at a time.
    """
    size, _, count = grams.shape
    cosines, sines, sums = np.empty(count), np.empty(count), np.empty(count)
    low = np.empty(count)
    for _ in range(_MOST_SWEEPS):
        for n in range(count):
            low[n] = found[n] = 0.0
        for i in range(size):
            for n in range(count):
                sums[n] = 0.0
            for j in range(size):
                entries = grams[min(i, j), max(i, j)]
                for n in range(count):
                    sums[n] += abs(entries[n])
            for n in range(count):
                low[n], found[n] = max(low[n], grams[i, i, n]), max(found[n], sums[n])
        apart = 0
        for n in range(count):
            apart += found[n] > low[n] * (1 + _TOLERANCE)
        if not apart:
            return
        for i in range(size):
            for j in range(i + 1, size):
                first, second, between = grams[i, i], grams[j, j], grams[i, j]
                for n in range(count):
                    cotangent = (second[n] - first[n]) / (2 * between[n])
                    root = math.copysign(math.sqrt(1 + cotangent * cotangent), cotangent)
                    tangent = 1 / (cotangent + root) if between[n] else 0.0
                    cosines[n] = 1 / math.sqrt(1 + tangent * tangent)
                    sines[n], sums[n] = tangent * cosines[n], tangent * between[n]
                for n in range(count):
                    first[n], second[n], between[n] = first[n] - sums[n], second[n] + sums[n], 0.0
                for k in range(size):
                    if k not in (i, j):
                        x, y = grams[min(i, k), max(i, k)], grams[min(j, k), max(j, k)]
                        for n in range(count):
                            c, s = cosines[n], sines[n]
                            x[n], y[n] = c * x[n] - s * y[n], c * y[n] + s * x[n]
