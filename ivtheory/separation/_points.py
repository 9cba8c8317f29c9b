"""Samples held twice over: as floats or bytes to search, and exactly to decide."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ivtheory._support import IVTheoryError
from ivtheory.algebra import to_fmpq
from ivtheory.data import Dataset
from ivtheory.linalg import Indices, Objects, RationalArray

Array = NDArray[Any]

_SAFE_EXPONENT = 200
_ENTRIES_AT_ONCE = 2**20


@dataclass(frozen=True)
class Points:
    """`values`, (n, d), is a multiple of the samples, less a constant, to within `slop` an entry.

    `exact(rows, columns)` gives entries exactly, in multiples of `unit`. If `is_whole`, float64
    sums of the values' differences, and of their squares, are exact.
    """

    values: Array
    slop: float
    is_whole: bool
    exact: Callable[[Indices, Indices], Objects]
    unit: Fraction


def points_of(inputs: object) -> Points:
    if isinstance(inputs, Dataset):
        floats = RationalArray.of(inputs.inputs, "inputs", copy=False).floats
        if multiple := inputs.exact_multiple():
            return _of_floats(*multiple)
        return _of_rationals(floats, _entries_of(inputs))
    if isinstance(inputs, np.ndarray) and type(inputs) is np.ndarray and inputs.dtype == np.uint8:
        return _of_floats(inputs.reshape(table_shape(inputs.shape)), Fraction(1))
    array = RationalArray.of(inputs, "inputs", copy=False)
    array = array.reshape(*table_shape(array.shape))
    if array.is_float:
        return _of_floats(array.floats, Fraction(1))
    if not np.isfinite(array.floats).all():
        raise IVTheoryError("inputs has a value that is too large for float64")
    exact = np.asarray(np.frompyfunc(to_fmpq, 1, 1)(array.fractions()))
    return _of_rationals(array.floats, lambda rows, columns: exact[rows, columns])


def table_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    if not shape or 0 in shape:
        raise IVTheoryError(f"inputs has shape {shape}, but needs a row of numbers for each sample")
    return shape[0], math.prod(shape[1:])


def row_blocks(array: Array) -> list[Array]:
    """Views that together make the array, each small enough to copy."""
    step = max(1, _ENTRIES_AT_ONCE // array.shape[1])
    return [array[start : start + step] for start in range(0, len(array), step)]


def _entries_of(data: Dataset) -> Callable[[Indices, Indices], Objects]:
    """Entries as FLINT rationals. Each row is read once, and equal values share memory."""
    entries, is_read = np.empty(data.inputs.shape, dtype=object), np.zeros(len(data.inputs), bool)
    shared = cache(lambda top, bottom: to_fmpq(Fraction(top, bottom)))

    def exact(rows: Indices, columns: Indices) -> Objects:
        for row in np.unique(rows[~is_read[rows]]).tolist():
            entries[row] = [shared(*value.as_integer_ratio()) for value in data.row_fractions(row)]
            is_read[row] = True
        return entries[rows, columns]

    return exact


def _of_floats(values: Array, divisor: Fraction) -> Points:
    low, high = float(values.min()), float(values.max())
    is_narrow = high - low < 2**24 / math.sqrt(values.shape[1]) and abs(low) < 2**52
    if is_narrow and (
        values.dtype.kind in "iu" or all((b == np.floor(b)).all() for b in row_blocks(values))
    ):
        whole = np.empty(values.shape, dtype=np.uint8 if high - low < 256 else np.float64)
        for block, source in zip(row_blocks(whole), row_blocks(values), strict=True):
            block[:] = source.astype(np.float64) - low

        def integers(rows: Indices, columns: Indices) -> Objects:
            return whole[rows, columns].astype(np.int64).astype(object)

        return Points(whole, 0, True, integers, 1 / divisor)
    floats = np.ascontiguousarray(values, dtype=np.float64)
    least = min(int(np.frexp(block)[1].min()) for block in row_blocks(floats))

    def significands(rows: Indices, columns: Indices) -> Objects:
        fractions, exponents = np.frexp(floats[rows, columns])
        digits = np.ldexp(fractions, 53).astype(np.int64).astype(object)
        return np.asarray(digits << (exponents - least).astype(object))

    scaled, exponent = _in_safe_range(floats)
    slop = math.ulp(0) if exponent > 0 else 0
    return Points(scaled, slop, False, significands, Fraction(2) ** (least - 53) / divisor)


def _of_rationals(nearest: Array, exact: Callable[[Indices, Indices], Objects]) -> Points:
    scaled, exponent = _in_safe_range(nearest)
    slop = math.ulp(max(-scaled.min(), scaled.max())) + math.ldexp(math.ulp(0), -exponent)
    return Points(scaled, slop, False, exact, Fraction(1))


def _in_safe_range(floats: Array) -> tuple[Array, int]:
    """The floats over 2^exponent, such that no square of a difference overflows."""
    exponent = math.frexp(max(-floats.min(), floats.max()))[1]
    if abs(exponent) <= _SAFE_EXPONENT:
        return floats, 0
    with np.errstate(under="ignore"):
        return np.ldexp(floats, -exponent), exponent
