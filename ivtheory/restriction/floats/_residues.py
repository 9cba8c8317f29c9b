"""Rationals modulo two primes, held in floats so that BLAS multiplies them exactly.

A number that is zero has zero residues, however it was rounded on the way. That is how the
careful pass tells a true tie from a near miss.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import Floats
from ivtheory.linalg import RationalArray

# Residues are under 2^19 in size, so sums of 2^15 products are exact. A longer sum can only round
# to a wrong residue, which confirms no tie, and so sends the line to the exact engine.
PRIMES = (1_048_571, 1_048_549)

_LEAST_POWER, _GREATEST_POWER = -1126, 971


def number_systems(values: RationalArray, *, careful: bool) -> list[Floats]:
    """The values as floats and, if careful, modulo each prime."""
    return [values.floats, *(_residues(values, prime) for prime in PRIMES if careful)]


def reduce_in_place(residues: Floats) -> Floats:
    """Bring whole numbers into range. The first axis runs over the primes."""
    for values, prime in zip(residues, PRIMES, strict=False):
        multiples = np.rint(values * (1 / prime))
        multiples *= prime
        values -= multiples
    return residues


def vanishes(residues: Floats) -> NDArray[np.bool_]:
    """Where whole numbers are multiples of their primes. Overwrites them."""
    return np.asarray((reduce_in_place(residues) == 0).all(axis=0))


def _residues(values: RationalArray, prime: int) -> Floats:
    if values.is_float:
        significands, exponents = np.frexp(values.floats)
        whole = (significands * 2.0**53).astype(np.int64) % prime
        residues = whole * _powers_of_two(prime)[exponents - 53 - _LEAST_POWER]
    else:
        scaled, denominator = values.integers
        if denominator % prime == 0:
            return np.full(values.shape, np.nan)
        residues = (scaled % prime).astype(np.int64) * pow(denominator, -1, prime)
    return np.asarray((residues + prime // 2) % prime - prime // 2, dtype=np.float64)


@cache
def _powers_of_two(prime: int) -> NDArray[np.int64]:
    return np.array([pow(2, power, prime) for power in range(_LEAST_POWER, _GREATEST_POWER + 1)])
