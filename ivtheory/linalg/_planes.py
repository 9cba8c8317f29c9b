"""Exact products at the speed of BLAS: long integers are cut into digits that floats hold.

A product of two digits is under 2^32, so a sum of `MOST_TERMS` of them never rounds.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import Floats
from ivtheory.linalg._rational_array import Objects, RationalArray

_BITS = 16
MOST_TERMS = 2**21


def product_by_planes(
    coefficients: RationalArray, inputs: Objects, apply: Callable[[Floats, Floats], Floats]
) -> Objects:
    """The images of rows of integers under the numerators of the coefficients.

    `apply(plane, rows)` is the float map with that plane in place of the coefficients.
    """
    digits = _digits(inputs)
    rows = digits.reshape(-1, inputs.shape[1]).astype(np.float64)
    total = None
    for place, plane in _planes(coefficients):
        images = apply(plane, rows).astype(np.int64).reshape(*digits.shape[:2], -1)
        if total is None:
            total = np.zeros((place + len(digits) + 4, *images.shape[1:]), np.int64)
        # Each image is split at once, so that any number of planes add up within 64 bits.
        total[place : place + len(digits)] += images & (2**_BITS - 1)
        total[place + 1 : place + len(digits) + 1] += images >> _BITS
    assert total is not None
    return _integers(total)


def _planes(values: RationalArray) -> Iterator[tuple[int, Floats]]:
    """Each digit of the numerators, with its place, from the highest down."""
    if not values.is_float:
        digits = _digits(values.integers[0])
        for place in reversed(range(len(digits))):
            yield place, digits[place].astype(np.float64)
        return
    rest, shift = values.floats.copy(), values.denominator.bit_length() - 1
    top = int(np.frexp(np.abs(rest).max())[1]) + shift
    for place in range(max(top, 0) // _BITS, -1, -1):
        with np.errstate(under="ignore"):
            plane = np.trunc(np.ldexp(rest, shift - _BITS * place))
            rest -= np.ldexp(plane, _BITS * place - shift)
        yield place, plane


def _digits(integers: Objects) -> NDArray[np.int32]:
    """Lowest first, along a new first axis. Only the highest can be negative."""
    entries = list(map(int, integers.flat))
    count = max(map(int.bit_length, entries)) // _BITS + 1
    packed = b"".join(entry.to_bytes(2 * count, "little", signed=True) for entry in entries)
    digits = np.frombuffer(packed, "<u2").reshape(-1, count).T.astype(np.int32, order="C")
    digits[-1] = digits[-1].astype(np.int16)
    return digits.reshape(count, *integers.shape)


def _integers(digits: NDArray[np.int64]) -> Objects:
    for place in range(len(digits) - 1):
        digits[place + 1] += digits[place] >> _BITS
    packed, size = np.moveaxis(digits, 0, -1).astype("<u2", order="C").tobytes(), 2 * len(digits)
    starts = range(0, len(packed), size)
    entries = (int.from_bytes(packed[i : i + size], "little", signed=True) for i in starts)
    return np.fromiter(entries, object, len(starts)).reshape(digits.shape[1:])
