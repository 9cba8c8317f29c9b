"""Arrays of integers that share a denominator, and their exact product."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpz_mat

from ivtheory.linalg._rational_array import Objects

# With a side shorter than this, converting for FLINT costs more than its product saves.
_LEAST_FLINT_SIDE = 8


class Scaled(NamedTuple):
    """The rationals `integers / denominator`."""

    integers: Objects
    denominator: int

    @classmethod
    def of(cls, values: Sequence[Fraction]) -> "Scaled":
        denominator = math.lcm(*{value.denominator for value in values})
        integers = [value.numerator * (denominator // value.denominator) for value in values]
        return cls(np.array(integers, dtype=object), denominator)

    def fractions(self) -> tuple[Fraction, ...]:
        return tuple(
            Fraction(integer, self.denominator) for integer in self.integers.ravel().tolist()
        )

    def times(self, other: "Scaled") -> "Scaled":
        return Scaled(self.integers * other.integers, self.denominator * other.denominator)

    def over(self, denominator: int) -> Objects:
        """The numerators for a multiple of the denominator."""
        factor = denominator // self.denominator
        return self.integers if factor == 1 else self.integers * factor

    def __abs__(self) -> "Scaled":
        return Scaled(np.abs(self.integers), self.denominator)


def combine(operation: np.ufunc, terms: Sequence[Scaled]) -> Scaled:
    """The entrywise sum (`np.add`) or maximum (`np.maximum`) of the terms."""
    denominator = math.lcm(*(term.denominator for term in terms))
    result = terms[0].over(denominator)
    for term in terms[1:]:
        result = operation(result, term.over(denominator))
    return Scaled(result, denominator)


def integer_product(left: Objects, right: Objects, *, kind: type | None = int) -> Objects:
    """left @ right. With `kind=None`, entries may be left as FLINT's, which is quicker."""
    if min(*left.shape, *right.shape) < _LEAST_FLINT_SIDE:
        return np.asarray(left.dot(right))
    factors = [fmpz_mat(len(m), m.shape[1], m.ravel().tolist()) for m in (left, right)]
    entries = (factors[0] * factors[1]).entries()
    product = np.fromiter(map(kind, entries) if kind else entries, object, len(entries))
    return product.reshape(len(left), -1)
