"""A nonnegative number between two rationals, and arithmetic that keeps it there."""

import math
from dataclasses import dataclass
from fractions import Fraction

from ivtheory._support import Tabular
from ivtheory.algebra import brief, float_above, lower_column, upper_column

_ROOT_BITS = 64


@dataclass(frozen=True, repr=False)
class Bound(Tabular):
    """A proved upper bound, `value`, on a Lipschitz constant.

    The number that the method defines lies in [`lower`, `value`]. The two differ only where that
    number is irrational or the optimum of a semidefinite program. `lower` is no bound on the
    network's own Lipschitz constant. `notices` says why an enclosure is unusually wide.
    """

    value: Fraction
    lower: Fraction
    notices: tuple[str, ...] = ()

    @property
    def is_exact(self) -> bool:
        return self.lower == self.value

    def __repr__(self) -> str:
        return f"<Bound: {brief(self.value)}, {'exact' if self.is_exact else 'rounded up'}>"

    def __float__(self) -> float:
        return float_above(self.value)

    def _columns(self) -> dict[str, object]:
        return {
            "value": upper_column([self.value]),
            "lower": lower_column([self.lower]),
            "is_exact": [self.is_exact],
        }


def exactly(value: Fraction) -> Bound:
    return Bound(value, value)


def product(first: Bound, second: Bound) -> Bound:
    return Bound(first.value * second.value, first.lower * second.lower, _notices(first, second))


def total(first: Bound, second: Bound) -> Bound:
    return Bound(first.value + second.value, first.lower + second.lower, _notices(first, second))


def square_root(square: Bound) -> Bound:
    """An enclosure of the root, to 64 bits, and exact if the root is rational."""
    below, above = _roots(square.value)
    return Bound(above, below if square.is_exact else _roots(square.lower)[0], square.notices)


def _roots(value: Fraction) -> tuple[Fraction, Fraction]:
    top, bottom = value.as_integer_ratio()
    top_root, bottom_root = math.isqrt(top), math.isqrt(bottom)
    if top_root**2 == top and bottom_root**2 == bottom:
        return (Fraction(top_root, bottom_root),) * 2
    shift = _ROOT_BITS - (top.bit_length() - bottom.bit_length()) // 2
    if shift < 0:
        root = math.isqrt(top // (bottom << -2 * shift))
        return Fraction(root << -shift), Fraction((root + 1) << -shift)
    root = math.isqrt((top << 2 * shift) // bottom)
    return Fraction(root, 1 << shift), Fraction(root + 1, 1 << shift)


def _notices(first: Bound, second: Bound) -> tuple[str, ...]:
    return first.notices + tuple(text for text in second.notices if text not in first.notices)
