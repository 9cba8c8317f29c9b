"""Exact numbers and intervals: in from every accepted type, out to text and floats."""

import math
import re
import sys
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from operator import truediv
from typing import Any, SupportsFloat, TypeAlias

import numpy as np
from flint import fmpq, fmpz

from ivtheory._support import IVTheoryError, LimitError, show

Number: TypeAlias = SupportsFloat | str
Extended: TypeAlias = Fraction | float
"""A Fraction, or plus or minus `math.inf`."""
Interval: TypeAlias = tuple[Extended, Extended]
IntervalLike: TypeAlias = tuple[Number, Number] | None

MAX_EXPONENT = 10_000

_RATIO = re.compile(r"([+-]?)([0-9]+)\s*/\s*([0-9]+)")
_DECIMAL = re.compile(r"([+-]?)(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?(?:[eE]([+-]?)([0-9]+))?")
_INFINITY = re.compile(r"([+-]?)(?:inf|infinity|oo|∞)", re.IGNORECASE)


def to_fraction(value: object, name: str = "value") -> Fraction:
    """The exact value of a number: a float is its binary value, and text its decimal value."""
    if type(value) is Fraction:
        return value
    if isinstance(value, bool):
        raise IVTheoryError(f"{name} is {value}, which is not a number")
    if isinstance(value, Rational | fmpq | fmpz):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, str | Decimal):
        return _parse(_plain(value), name)
    number: Any = value
    if getattr(getattr(number, "dtype", None), "name", "").startswith(("bfloat", "float8")):
        number = float(number)
    if getattr(number, "is_Float", False):
        return _from_sympy_float(number, name)
    try:
        return Fraction(*number.as_integer_ratio())
    except (OverflowError, ValueError):
        raise IVTheoryError(f"{name} is {value}, but must be finite") from None
    except AttributeError:
        raise IVTheoryError(
            f"{name} is {show(value)}, but must be a rational number: an int, float, Fraction, "
            'Decimal, or text such as "1/3"'
        ) from None


def to_interval(interval: object) -> Interval:
    """The checked ends of an interval. None is the whole line."""
    if interval is None:
        return -math.inf, math.inf
    ends: Any = () if isinstance(interval, str | set | dict) else interval
    try:
        first, last = ends
    except (TypeError, ValueError):
        raise IVTheoryError(f"interval={show(interval)} must be a pair (a, b), or None") from None
    low, high = _to_end(first, "the interval's start"), _to_end(last, "the interval's end")
    if not low < high:
        fault = "empty" if low == high else "reversed"
        raise IVTheoryError(f"interval ({brief(low)}, {brief(high)}) is {fault}: it needs a < b")
    return low, high


def to_pair(point: Any, index: int, second: str) -> tuple[object, object]:
    """The two parts of a point, not yet read as numbers. `second` names the part after t."""
    pair = () if isinstance(point, str) or not np.iterable(point) else tuple(point)
    if len(pair) != 2:
        raise IVTheoryError(f"point {index} is {show(point)}, but must be a pair (t, {second})")
    return pair


def to_fmpq(value: Fraction | int) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def from_fmpq(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def to_float(value: Extended | fmpq) -> float:
    """The nearest float64, or an infinity where `float` would overflow."""
    try:
        # Fraction's own conversion takes three times as long.
        return truediv(*value.as_integer_ratio()) if type(value) is Fraction else float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def float_above(value: Extended) -> float:
    """The least float64 that is at least `value`."""
    nearest = to_float(value)
    return nearest if nearest >= value else math.nextafter(nearest, math.inf)


def float_below(value: Extended) -> float:
    """The greatest float64 that is at most `value`."""
    return -float_above(-value) + 0.0


def exact_text(value: Fraction | int) -> str:
    """Text such as "-3/2", which `to_fraction` reads back, at any number of digits."""
    return str(to_fmpq(value))


def brief(value: Extended) -> str:
    """Text for people: exact where that is short, else six digits behind a "~"."""
    if isinstance(value, float):
        return f"{value:.6g}"
    if max(abs(value.numerator), value.denominator) < 10**6:
        return str(value)
    if sys.float_info.min < abs(value) < sys.float_info.max:
        return f"~{float(value):.6g}"
    exponent = math.floor(math.log10(abs(value.numerator)) - math.log10(value.denominator))
    return f"~{float(value / Fraction(10) ** exponent):.6g}e{exponent:+d}"


def _plain(value: object) -> str:
    return str(value).strip().replace("\N{MINUS SIGN}", "-")


def _to_end(value: Any, name: str) -> Extended:
    if isinstance(value, str | Decimal):
        if infinity := _INFINITY.fullmatch(_plain(value)):
            return -math.inf if infinity[1] == "-" else math.inf
    elif isinstance(value, SupportsFloat) and not hasattr(value, "__len__"):
        for end in (math.inf, -math.inf):
            if value == end:
                return end
    return to_fraction(value, name)


def _parse(text: str, name: str) -> Fraction:
    # FLINT reads the digits, as Python's int refuses more than 4,300 of them.
    if ratio := _RATIO.fullmatch(text):
        sign, top, bottom = ratio.groups()
        if not bottom.strip("0"):
            raise IVTheoryError(f"{name} is {show(text)}, which divides by zero")
        size = from_fmpq(fmpq(fmpz(top), fmpz(bottom)))
    elif decimal := _DECIMAL.fullmatch(text):
        sign, whole, places, exponent_sign, exponent_digits = decimal.groups(default="")
        exponent = fmpz(exponent_digits or "0")
        if exponent > MAX_EXPONENT:
            raise LimitError(
                f"{name} is {show(text)}, whose exponent is past the limit of {MAX_EXPONENT:,}"
            )
        power = int(-exponent if exponent_sign == "-" else exponent) - len(places)
        size = from_fmpq(fmpz(whole + places) * fmpq(10) ** power)
    elif _INFINITY.fullmatch(text) or text.lower().lstrip("+-") in ("nan", "snan"):
        raise IVTheoryError(f"{name} is {text}, but must be finite")
    else:
        raise IVTheoryError(f'{name} is {show(text)}, which is not a number like "0.1" or "1/3"')
    return -size if sign == "-" else size


def _from_sympy_float(value: Any, name: str) -> Fraction:
    negative, mantissa, exponent, _ = value._mpf_
    if abs(exponent) > MAX_EXPONENT * math.log2(10):
        raise LimitError(f"{name} has an exponent past the limit of {MAX_EXPONENT:,}")
    return (-1 if negative else 1) * int(mantissa) * Fraction(2) ** int(exponent)
