"""The result of every method, and the arguments that the methods share."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral, Real
from typing import TypeAlias

from ivtheory._errors import IVTheoryError, show
from ivtheory.algebra import brief

Output: TypeAlias = int | tuple[int, int]
Progress: TypeAlias = Callable[[int, int], None]

_ROOT_BITS = 64


@dataclass(frozen=True, repr=False)
class Bound:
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


def require_norm(p: object) -> float:
    for known in (math.inf, 1, 2):
        if isinstance(p, Real) and not isinstance(p, bool) and p == known:
            return known
    raise IVTheoryError(f"p={show(p)} must be 1, 2 or math.inf")


def require_output(output: object, count: int) -> Output:
    if output is None:
        if count == 1:
            return 0
        raise IVTheoryError(
            f"the network has {count:,} outputs, so choose one: output=i, or output=(i, j) for "
            "f_i - f_j"
        )
    is_pair = isinstance(output, tuple | list) and len(output) == 2
    indices = []
    for index in output if isinstance(output, tuple | list) and is_pair else [output]:
        if isinstance(index, bool) or not isinstance(index, Integral):
            raise IVTheoryError(
                f"output={show(output)} must be an index i, or a pair (i, j) for f_i - f_j"
            )
        if not 0 <= int(index) < count:
            raise IVTheoryError(
                f"output={show(output)}, but the network's outputs are 0 to {count - 1}"
            )
        indices.append(int(index))
    return (indices[0], indices[1]) if is_pair else indices[0]
