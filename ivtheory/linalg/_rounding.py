"""Floats that stand for exact matrices, and proved bounds on the error of float sums.

All rounding arguments rest on one fact about IEEE float64. A sum of n products, taken in any order
and with or without fused multiply-add, is off by at most (n u / (1 - n u)) times the sum of the
products' sizes, with u = 2^-53, plus n 2^-1074 for underflow (Higham, Accuracy and Stability of
Numerical Algorithms, section 3.1). proofs/written/rounding.md gives each argument in full.
"""

import math
from fractions import Fraction

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg._rational_array import Objects, RationalArray

UNDERFLOW_SLACK = Fraction(1, 2**400)
"""More than all the underflow in any array that fits in memory, once its largest entry is near 1.

Each operation loses under 2^-1022 that way, even on a processor that flushes to zero.
"""


def slack(steps: int) -> Fraction:
    """A bound on the relative error of so many roundings in a row, or of its inverse."""
    return Fraction(steps + 1, 2**52)


def sum_above(computed: float, steps: int) -> Fraction:
    """A bound on a sum of nonnegative terms, each of which was rounded at most `steps` times."""
    return Fraction(computed) * (1 + slack(steps)) + UNDERFLOW_SLACK**2


def normalized(entries: RationalArray) -> tuple[Floats, Fraction]:
    """The nearest floats to entries / scale, and a scale that puts the largest in [1/2, 1]."""
    if entries.is_float:
        exponent = math.frexp(np.abs(entries.floats).max(initial=0))[1]
        with np.errstate(under="ignore"):
            return np.ldexp(entries.floats, -exponent), Fraction(2) ** exponent
    return normalized_integers(*entries.integers)


def normalized_integers(integers: Objects, denominator: int) -> tuple[Floats, Fraction]:
    power = 1 << int(np.abs(integers).max(initial=0)).bit_length()
    # Python rounds a quotient of integers correctly, at any size.
    return (integers / power).astype(np.float64), Fraction(power, denominator)
