"""The number systems in which one pass carries every number. Arrays lead with an axis of them.

The first is float64, and gives the results. A shadow is float64 too, but holds the numbers times a
factor, so that it rounds differently. A residue is the exact number modulo a prime, which tells a
true zero from a near miss; it is held in a float, so that BLAS multiplies it exactly.
"""

import hashlib
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

import numpy as np
from flint import fmpz
from numpy.typing import NDArray

from ivtheory.algebra import Floats
from ivtheory.linalg import RationalArray

Flags = NDArray[np.bool_]

_FACTORS = np.array([1, 0.8241370615935827, 1.3719463850274191, 1.1537290846518307])
# Residues are under 2^19 in size, so sums of this many products are exact. A longer sum can only
# round to a wrong residue, which confirms no zero.
MOST_EXACT_TERMS = 2**15
_PRIME_RANGES = range(2**19, 3 * 2**18 - 200), range(3 * 2**18, 2**20 - 200)
# A longer integer could be a multiple of a fair share of all the primes.
_MOST_BITS = 4096


class Systems(NamedTuple):
    shadows: int = 0
    primes: tuple[int, ...] = ()
    are_sums_exact: bool = True
    """Whether no sum of residues is long enough to round."""

    @property
    def floats(self) -> int:
        return 1 + self.shadows

    @property
    def size(self) -> int:
        return self.floats + len(self.primes)

    @property
    def factors(self) -> Floats:
        return _FACTORS[: self.floats]

    def numbers(self, values: RationalArray, out: Floats | None = None) -> Floats:
        """Values or slopes of units, in each system."""
        out = np.empty((self.size, *values.shape)) if out is None else out
        for system, factor in enumerate(self.factors):
            np.multiply(values.floats, factor, out=out[system])
        for system, prime in enumerate(self.primes, self.floats):
            out[system] = residues(values, prime)
        return out

    def times(self, values: RationalArray) -> Floats:
        """Places along a line, which shadows do not scale."""
        return np.array([values.floats] * self.floats + [residues(values, p) for p in self.primes])

    def reduce(self, numbers: Floats) -> Floats:
        """Bring the residues back into range, in place."""
        for values, prime in zip(numbers[self.floats :], self.primes, strict=True):
            multiples = np.rint(values * (1 / prime))
            multiples *= prime
            values -= multiples
        return numbers

    def vanishes(self, numbers: Floats) -> Flags:
        """Where every residue is zero: nowhere, if there are none. It reduces them in place."""
        if not self.primes:
            return np.zeros(numbers.shape[1:], dtype=np.bool_)
        return np.asarray((self.reduce(numbers)[self.floats :] == 0).all(axis=0))

    def is_not_zero(self, numbers: Floats) -> Flags:
        """Where a residue, already reduced, proves it. NaN proves nothing."""
        return np.asarray((np.abs(numbers[self.floats :]) > 0).any(axis=0) & self.are_sums_exact)

    def divide(self, numerators: Floats, denominators: Floats) -> Floats:
        quotients = numerators / denominators
        for system, prime in enumerate(self.primes, self.floats):
            distinct, places = np.unique(denominators[system] % prime, return_inverse=True)
            inverses = [pow(int(x), -1, prime) if x > 0 else np.nan for x in distinct.tolist()]
            quotients[system] = numerators[system] * np.array(inverses)[places]
        return self.reduce(quotients)


def primes_for(numbers: Iterable[RationalArray]) -> tuple[int, ...]:
    """Two primes drawn by a hash of all the input, which so cannot be built to suit them."""
    digest = hashlib.sha256()
    for array in numbers:
        digest.update(np.ascontiguousarray(array.floats).data)
        if not array.is_float:
            scaled, denominator = array.integers
            digest.update("".join(map(hex, [denominator, *scaled.flat])).encode())
    seed = int.from_bytes(digest.digest())
    starts = (span[(seed >> 64 * index) % len(span)] for index, span in enumerate(_PRIME_RANGES))
    return tuple(next(n for n in count(start) if fmpz(n).is_prime()) for start in starts)


def residues(values: RationalArray, prime: int) -> Floats:
    """NaN where the residues would prove nothing."""
    if values.is_float:
        significands, exponents = np.frexp(values.floats)
        whole = (significands * 2.0**53).astype(np.int64) % prime
        least, most = int(exponents.min(initial=0)), int(exponents.max(initial=0))
        powers = [pow(2, exponent - 53, prime) for exponent in range(least, most + 1)]
        found = whole * np.array(powers, dtype=np.int64)[exponents - least]
    else:
        scaled, denominator = values.integers
        if denominator % prime == 0 or int(np.abs(scaled).max(initial=denominator)) >> _MOST_BITS:
            return np.where(values.nonzero(), np.nan, 0)
        found = (scaled % prime).astype(np.int64) * pow(denominator, -1, prime)
    return np.asarray((found + prime // 2) % prime - prime // 2, dtype=np.float64)
