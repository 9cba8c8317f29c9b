"""Exact arithmetic on real numbers that are known to lie between two rationals."""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from flint import arb, ctx, fmpz

from ivtheory._support import LimitError
from ivtheory.algebra import to_fmpq

_MAX_BITS = 50_000
_POWER_BITS = 96


class Enclosure(NamedTuple):
    low: Fraction
    high: Fraction


class Undefined(ArithmeticError):
    """An operation has no real value, or its enclosures are too wide to show that it has one."""


def point(value: Fraction | int) -> Enclosure:
    return Enclosure(Fraction(value), Fraction(value))


def add(x: Enclosure, y: Enclosure) -> Enclosure:
    return _hull([x.low + y.low, x.high + y.high])


def negative(x: Enclosure) -> Enclosure:
    return Enclosure(-x.high, -x.low)


def subtract(x: Enclosure, y: Enclosure) -> Enclosure:
    return add(x, negative(y))


def multiply(x: Enclosure, y: Enclosure) -> Enclosure:
    return _hull(a * b for a in set(x) for b in set(y))


def divide(x: Enclosure, y: Enclosure) -> Enclosure:
    if y.low <= 0 <= y.high:
        raise Undefined("it divides by zero")
    return multiply(x, Enclosure(1 / y.high, 1 / y.low))


def absolute(x: Enclosure) -> Enclosure:
    return maximum(x, negative(x), point(0))


def minimum(*terms: Enclosure) -> Enclosure:
    return Enclosure(min(x.low for x in terms), min(x.high for x in terms))


def maximum(*terms: Enclosure) -> Enclosure:
    return Enclosure(max(x.low for x in terms), max(x.high for x in terms))


def square_root(x: Enclosure) -> Enclosure:
    return power(x, point(Fraction(1, 2)))


def power(base: Enclosure, exponent: Enclosure) -> Enclosure:
    """Exact where the result is rational. As in Python, 0 ** 0 is 1."""
    if exponent.low < 0 and base.low <= 0 <= base.high:
        raise Undefined("it divides by zero")
    if exponent.low == exponent.high and exponent.low.denominator == 1:
        whole = int(exponent.low)
        return _hull(_whole_power(x, whole) for x in set(base if whole % 2 else absolute(base)))
    if base.low < 0:
        raise Undefined("it takes a root of a negative number")
    # A power is monotone in its base and in its exponent, so its extremes are at the corners.
    return _hull(end for x in set(base) for y in set(exponent) for end in _real_power(x, y))


def _whole_power(base: Fraction, exponent: int) -> Fraction:
    _require_few_bits((_bits(base) - 1) * abs(exponent))
    return base**exponent


def _real_power(base: Fraction, exponent: Fraction) -> Enclosure:
    if base in (0, 1):
        return point(base if exponent else 1)
    degree = exponent.denominator
    if degree < _bits(base):
        root = Fraction(*(int(fmpz(part).root(degree)) for part in base.as_integer_ratio()))
        if root**degree == base:
            return point(_whole_power(root, exponent.numerator))
    logarithm = math.log2(base.numerator) - math.log2(base.denominator)
    _require_few_bits(abs(exponent) * Fraction(max(abs(logarithm), 1e-9)))
    with ctx.workprec(_POWER_BITS):
        ball = arb(to_fmpq(base)) ** arb(to_fmpq(exponent))
        ends = ball.lower().man_exp(), ball.upper().man_exp()
    return _hull(int(mantissa) * Fraction(2) ** int(shift) for mantissa, shift in ends)


def _hull(values: Iterable[Fraction]) -> Enclosure:
    ends = sorted(values)
    _require_few_bits(max(_bits(ends[0]), _bits(ends[-1])))
    return Enclosure(ends[0], ends[-1])


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _require_few_bits(bits: Fraction | int) -> None:
    if bits > _MAX_BITS:
        raise LimitError(f"the formula makes a number of over {_MAX_BITS:,} bits, the limit")
