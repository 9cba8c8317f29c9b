"""A float product in the sizes that BLAS does quickest."""

import numpy as np

from ivtheory.algebra import Floats

# BLAS has a quicker kernel for products of up to so many terms, and they stay in the cache.
_SMALL_PRODUCT, _LEAST_ROWS, _MOST_ROWS = 10**6, 64, 256


def in_blocks(rows: Floats, matrix: Floats, out: Floats) -> Floats:
    """rows @ matrix, into a contiguous `out`."""
    block = min(_SMALL_PRODUCT // max(matrix.size, 1), _MOST_ROWS)
    whole = len(rows) - len(rows) % block if block >= _LEAST_ROWS else 0
    if whole:
        shape = whole // block, block, -1
        np.matmul(rows[:whole].reshape(shape), matrix, out=out[:whole].reshape(shape))
    if whole < len(rows):
        np.matmul(rows[whole:], matrix, out=out[whole:])
    return out
