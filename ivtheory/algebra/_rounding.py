"""Numbers rounded in a known direction: as text, and as the columns of a result."""

import math
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction

from ivtheory._support import Rounded
from ivtheory.algebra._numbers import brief, float_above, float_below, to_float

_DIGITS = 6


def upper_column(values: object) -> Rounded:
    return Rounded(values, float_above, rounded_up, "rounded up")


def lower_column(values: object) -> Rounded:
    return Rounded(values, float_below, rounded_down, "rounded down")


def nearest_column(values: object) -> Rounded:
    return Rounded(values, to_float, brief)


def rounded_up(value: Fraction | float, digits: int = _DIGITS) -> str:
    return _rounded(value, digits, ROUND_CEILING)


def rounded_down(value: Fraction | float, digits: int = _DIGITS) -> str:
    return _rounded(value, digits, ROUND_FLOOR)


def _rounded(value: Fraction | float, digits: int, rounding: str) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    context = Context(prec=digits, rounding=rounding, Emax=MAX_EMAX, Emin=MIN_EMIN)
    number = context.normalize(context.divide(*map(Decimal, value.as_integer_ratio())))
    return format(number, "f" if -5 < number.adjusted() < _DIGITS else "e")
