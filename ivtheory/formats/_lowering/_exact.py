"""Exact arithmetic on arrays: in float64 where nothing rounds, else once per distinct value."""

import math
import operator
import sys
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from ivtheory._errors import IVTheoryError
from ivtheory.algebra import Floats, to_float
from ivtheory.formats._limits import (
    MAX_ARRAY_BITS,
    MAX_FRACTIONS,
    MAX_NUMBER_BITS,
    require_at_most,
)
from ivtheory.networks import Indices, Objects, RationalArray


def zeros(*shape: int) -> RationalArray:
    return RationalArray(np.zeros(shape))


def distinct(array: RationalArray) -> tuple[Objects, Indices]:
    """A short table of Fractions, and the place in it of each entry."""
    if array.is_float:
        values, codes = np.unique(array.floats.ravel(), return_inverse=True)
        require_at_most(len(values), MAX_FRACTIONS, "distinct fractions")
        return RationalArray(values).fractions(), codes.reshape(array.shape)
    # Copies of an entry are one object, and comparing addresses is far quicker than hashing.
    entries = array.fractions().ravel()
    addresses = np.fromiter(map(id, entries), np.uintp, len(entries))
    _, firsts, codes = np.unique(addresses, return_index=True, return_inverse=True)
    return entries[firsts], codes.reshape(array.shape)


def rearranged(function: Callable[..., Any], *arrays: RationalArray) -> RationalArray:
    """The result of a NumPy function that only moves, copies and drops entries."""
    floats = np.asarray(function(*(array.floats for array in arrays)))
    if all(array.is_float for array in arrays):
        return RationalArray(floats)
    return RationalArray(floats, np.asarray(function(*map(_fractions, arrays)), dtype=object))


def scattered(values: RationalArray, places: Any, shape: tuple[int, ...]) -> RationalArray:
    """An array of zeros, with the values at these places."""

    def scatter(entries: Any, zero: Any) -> Any:
        result = np.full(shape, zero[0], dtype=entries.dtype)
        result[places] = entries
        return result

    return rearranged(scatter, values, zeros(1))


def add(first: RationalArray, second: RationalArray) -> RationalArray:
    for term, other in (first, second), (second, first):
        if _is_neutral(term, 0, other):
            return other
    if first.is_float and second.is_float:
        a, b = first.floats, second.floats
        with np.errstate(all="ignore"):
            total = np.asarray(a + b)
            # Taking the larger term from a rounded sum is exact, so this exposes any rounding.
            if ((total - a == b) & (total - b == a)).all():
                return RationalArray(total)
    return _pairwise(operator.add, first, second)


def multiply(first: RationalArray, second: RationalArray) -> RationalArray:
    for factor, other in (first, second), (second, first):
        if _is_neutral(factor, 1, other):
            return other
    if first.is_float and second.is_float:
        a, b = first.floats, second.floats
        with np.errstate(all="ignore"):
            result = np.asarray(a * b)
            if (_is_single(a) and _is_single(b)) or _is_exact_product(a, b, result):
                return RationalArray(result)
    return _pairwise(operator.mul, first, second)


def reciprocal(array: RationalArray) -> RationalArray:
    if not array.nonzero().all():
        raise IVTheoryError("it divides by zero")
    table, codes = distinct(array)
    return RationalArray.of(1 / table)[codes]


def scaled_root(scale: RationalArray, radicand: RationalArray) -> tuple[RationalArray, bool]:
    """scale * sqrt(radicand), exact where rational and else the nearest float64; and if it was."""
    rounded = False

    def root(factor: Fraction, square: Fraction) -> Fraction:
        nonlocal rounded
        if square < 0:
            raise IVTheoryError("it takes the square root of a negative number")
        top, bottom = (factor * factor * square).as_integer_ratio()
        # The root is sqrt(top * bottom) / bottom. A half stands in for the digits that are cut.
        shift = 128
        whole = math.isqrt(top * bottom << 2 * shift)
        size = Fraction(whole, bottom << shift)
        if whole * whole != top * bottom << 2 * shift:
            rounded = True
            nearest = to_float(Fraction(2 * whole + 1, 2 * bottom << shift))
            if math.isinf(nearest):
                raise IVTheoryError("a square root in it overflows float64")
            size = Fraction(nearest)
        return -size if factor < 0 else size

    return _pairwise(root, scale, radicand), rounded


def run_sums(values: RationalArray, starts: Indices) -> RationalArray:
    """The sum of each run of the values. A run lasts until the next one starts."""
    if len(starts) == len(values):
        return values
    scaled, denominator = values.integers
    return quotients(np.add.reduceat(scaled, starts).tolist(), denominator)


def quotients(numerators: list[int], denominator: int) -> RationalArray:
    places: dict[int, int] = {}
    codes = np.array([places.setdefault(top, len(places)) for top in numerators], dtype=np.intp)
    _require_room(len(places), max(map(int.bit_length, [denominator, *places])))
    table = np.array([Fraction(top, denominator) for top in places], dtype=object)
    return RationalArray.of(table)[codes]


def _pairwise(
    function: Callable[[Fraction, Fraction], Fraction], first: RationalArray, second: RationalArray
) -> RationalArray:
    (left, left_codes), (right, right_codes) = distinct(first), distinct(second)
    keys = np.asarray(left_codes * len(right) + right_codes)
    pairs, codes = np.unique(keys.ravel(), return_inverse=True)
    _require_room(len(pairs), _most_bits(left) + _most_bits(right))
    results = np.frompyfunc(function, 2, 1)(left[pairs // len(right)], right[pairs % len(right)])
    return RationalArray.of(results)[codes].reshape(*keys.shape)


def _require_room(count: int, bits: int) -> None:
    require_at_most(count, MAX_FRACTIONS, "distinct fractions")
    require_at_most(bits, MAX_NUMBER_BITS, "bits in one exact number")
    require_at_most(count * bits, MAX_ARRAY_BITS, "bits in one array of exact numbers")


def _most_bits(table: Objects) -> int:
    return max(((abs(x.numerator) | x.denominator).bit_length() for x in table), default=0)


def _fractions(array: RationalArray) -> Objects:
    if not array.is_float:
        return array.fractions()
    table, codes = distinct(array)
    return table[codes.ravel()].reshape(array.shape)


def _is_neutral(array: RationalArray, value: int, other: RationalArray) -> bool:
    return (
        array.is_float
        and np.broadcast_shapes(array.shape, other.shape) == other.shape
        and bool((array.floats == value).all())
    )


def _is_single(values: Floats) -> bool:
    return bool((values.astype(np.float32) == values).all())


def _is_exact_product(a: Floats, b: Floats, result: Floats) -> bool:
    """Dekker's error term is zero. It is found on the significands, which cannot overflow."""
    is_normal = np.isfinite(result) & (np.abs(result) > sys.float_info.min)
    if not (is_normal | (a == 0) | (b == 0)).all():
        return False
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    rounded = (a_high + a_low) * (b_high + b_low)
    error = a_low * b_low - (((rounded - a_high * b_high) - a_low * b_high) - a_high * b_low)
    return not error.any()


def _halves(values: Floats) -> tuple[Floats, Floats]:
    significands = np.frexp(values)[0]
    spread = significands * (2**27 + 1)
    high = spread - (spread - significands)
    return high, significands - high
