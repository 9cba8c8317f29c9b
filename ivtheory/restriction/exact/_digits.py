"""Arrays of long integers as digits in float64, so that BLAS multiplies them exactly.

The first axis runs over the digits, lowest first. Each lies in [-BASE / 2, BASE / 2), so an
integer has one spelling. Every float here is a whole number, and no operation on one rounds.
"""

from itertools import pairwise

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import Objects, RationalArray

DIGIT_BITS = 20
BASE = 1 << DIGIT_BITS
MOST_TERMS = 2**52 // (BASE // 2) ** 2 - 1
"""A sum of this many products of digits, and one digit more, stays under 2^52."""


def from_integers(integers: Objects) -> Floats:
    digits: list[Floats] = []
    while not digits or integers.any():
        carry = (integers + BASE // 2) >> DIGIT_BITS
        digits.append((integers - (carry << DIGIT_BITS)).astype(np.float64))
        integers = carry
    return np.array(digits)


def from_numerators(values: RationalArray) -> Floats:
    """The digits of `values.integers`, which must be under 2^1000."""
    integers, denominator = values.integers
    if not values.is_float:
        return from_integers(integers)
    rest = np.ldexp(values.floats, denominator.bit_length() - 1)
    digits: list[Floats] = []
    while not digits or rest.any():
        carry = np.rint(rest / BASE)
        digits.append(rest - carry * BASE)
        rest = carry
    return carried(np.array([*digits, rest]))


def to_integers(digits: Floats) -> Objects:
    """Three digits fit an int64, which saves two thirds of the slow steps."""
    total = np.zeros(digits.shape[1:], dtype=object)
    for start in range(0, len(digits), 3)[::-1]:
        group = digits[start : start + 3].astype(np.int64)
        word = sum(digit << (DIGIT_BITS * place) for place, digit in enumerate(group))
        total = (total << 3 * DIGIT_BITS) + np.asarray(word).astype(object)
    return total


def to_floats(digits: Floats) -> Floats:
    """Each integer within 2^-45 of its own size, as the digits below the first cannot cancel it."""
    return np.tensordot(2.0 ** (DIGIT_BITS * np.arange(len(digits))), digits, axes=1)


def product(digits: Floats, weights: Floats, spare: int) -> Floats:
    """digits @ weights, with `spare` or more zero digits on top, and not yet carried."""
    count, rows = len(digits), digits.reshape(-1, digits.shape[-1])
    total = np.zeros((count + len(weights) + spare, *digits.shape[1:-1], weights.shape[-1]))
    for place, weight in enumerate(weights):
        total[place : place + count] += (rows @ weight).reshape(count, *total.shape[1:])
    return total


def carried(digits: Floats) -> Floats:
    """Bring each digit into range, in place. The top ones must have room for the carry."""
    for digit, above in pairwise(digits):
        carry = digit * (1 / BASE)
        carry += 0.5
        np.floor(carry, out=carry)
        above += carry
        carry *= BASE
        digit -= carry
    count = len(digits)
    while count > 1 and not digits[count - 1].any():
        count -= 1
    return digits[:count]
