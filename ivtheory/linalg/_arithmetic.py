"""Exact arithmetic on arrays: in float64 where nothing rounds, else once per distinct value."""

import math
import operator
import sys
from collections.abc import Callable
from fractions import Fraction
from itertools import chain
from typing import Any

import numpy as np

from ivtheory._support import IVTheoryError
from ivtheory.algebra import Floats, to_float
from ivtheory.linalg._limits import MAX_ARRAY_BITS, MAX_FRACTIONS, MAX_NUMBER_BITS, require_at_most
from ivtheory.linalg._rational_array import Indices, Objects, RationalArray

_ROOT_BITS = 128
_CHUNK = 2**16
_MOST_BIT_STEPS = 2**36


def zeros(*shape: int) -> RationalArray:
    return RationalArray(np.zeros(shape))


def distinct(array: RationalArray) -> tuple[Objects, Indices]:
    """A short table of Fractions, and the place in it of each entry."""
    table, codes = _table(array)
    return (RationalArray(table).fractions() if array.is_float else table), codes


def _table(array: RationalArray) -> tuple[Any, Indices]:
    """As `distinct`, but a table of floats is left as floats."""
    if array.is_float:
        values, codes = np.unique(array.floats.ravel(), return_inverse=True)
        require_at_most(len(values), MAX_FRACTIONS, "distinct fractions")
        return values, codes.reshape(array.shape)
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
    return _pairwise(lambda a, b, c, d: (a * d + c * b, b * d), first, second)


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
    return _pairwise(lambda a, b, c, d: (a * c, b * d), first, second)


def reciprocal(array: RationalArray) -> RationalArray:
    if not array.nonzero().all():
        raise IVTheoryError("it divides by zero")
    table, codes = distinct(array)
    return RationalArray.of(1 / table)[codes]


def scaled_root(scale: RationalArray, radicand: RationalArray) -> tuple[RationalArray, bool]:
    """scale * sqrt(radicand), exact where rational and else the nearest float64; and if it was."""
    rounded = False

    def root(a: int, b: int, c: int, d: int) -> tuple[int, int]:
        nonlocal rounded
        if c < 0:
            raise IVTheoryError("it takes the square root of a negative number")
        square, bottom = a * a * c * d << 2 * _ROOT_BITS, b * d << _ROOT_BITS
        top = math.isqrt(square)
        if top * top != square:
            rounded = True
            # A half stands in for the digits that were cut, and so breaks no tie wrongly.
            top, bottom = ((2 * top + 1) / (2 * bottom)).as_integer_ratio()
        return (-top if a < 0 else top), bottom

    return _pairwise(np.frompyfunc(root, 4, 2), scale, radicand), rounded


def run_sums(values: RationalArray, starts: Indices) -> RationalArray:
    """The sum of each run of the values. A run lasts until the next one starts."""
    if len(starts) == len(values):
        return values
    require_small_integers(values, uses=len(values))
    scaled, denominator = values.integers
    return quotients(np.add.reduceat(scaled, starts).tolist(), denominator)


def require_small_integers(array: RationalArray, *, uses: int) -> None:
    """Refuse to bring the entries to one denominator, if using them this often would be slow."""
    if array.is_float:
        return
    denominators = {entry.denominator for entry in _table(array)[0]}
    odd_parts = {bottom // (bottom & -bottom) for bottom in denominators}
    bits = max(denominators, default=1).bit_length() + sum(map(int.bit_length, odd_parts))
    require_at_most(bits, MAX_NUMBER_BITS, "bits in one exact number")
    require_at_most(bits * array.floats.size, MAX_ARRAY_BITS, "bits in one array of exact numbers")
    require_at_most(bits * uses, _MOST_BIT_STEPS, "steps of exact arithmetic")


def quotients(numerators: list[int], denominator: int) -> RationalArray:
    places: dict[int, int] = {}
    codes = np.array([places.setdefault(top, len(places)) for top in numerators], dtype=np.intp)
    _require_room(len(places), max(map(int.bit_length, [denominator, *places])))
    return _from_fractions([Fraction(top, denominator) for top in places])[codes]


def _pairwise(
    function: Callable[[Objects, Objects, Objects, Objects], Any],
    first: RationalArray,
    second: RationalArray,
) -> RationalArray:
    """`function` takes integers a, b, c, d for a/b and c/d, to a numerator and a denominator."""
    (left, left_codes), (right, right_codes) = _ratios(first), _ratios(second)
    keys = np.asarray(left_codes * len(right) + right_codes)
    pairs, codes = np.unique(keys.ravel(), return_inverse=True)
    _require_room(len(pairs), _most_bits(left) + _most_bits(right))
    results: list[Fraction] = []
    for start in range(0, len(pairs), _CHUNK):
        i, j = np.divmod(pairs[start : start + _CHUNK], len(right))
        results += map(Fraction, *function(left[i, 0], left[i, 1], right[j, 0], right[j, 1]))
    return _from_fractions(results)[codes].reshape(*keys.shape)


def _ratios(array: RationalArray) -> tuple[Objects, Indices]:
    """Rows of a numerator and a denominator, and the row of each entry."""
    table, codes = _table(array)
    terms = chain.from_iterable(entry.as_integer_ratio() for entry in table.tolist())
    return np.fromiter(terms, object, 2 * len(table)).reshape(-1, 2), codes


def _from_fractions(entries: list[Fraction]) -> RationalArray:
    nearest = list(map(to_float, entries))
    if all(map(operator.eq, entries, nearest)):
        return RationalArray(np.array(nearest))
    return RationalArray(np.array(nearest), np.fromiter(entries, object, len(entries)))


def _require_room(count: int, bits: int) -> None:
    require_at_most(count, MAX_FRACTIONS, "distinct fractions")
    require_at_most(bits, MAX_NUMBER_BITS, "bits in one exact number")
    require_at_most(count * bits, MAX_ARRAY_BITS, "bits in one array of exact numbers")
    # Reducing a fraction takes time quadratic in its length.
    require_at_most(count * bits * (bits // 64), _MOST_BIT_STEPS, "steps of exact arithmetic")


def _most_bits(table: Objects) -> int:
    return max(map(int.bit_length, table.ravel()), default=0)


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
