"""Exact arithmetic on real numbers that are known to lie between two rationals.

A number whose square is rational keeps that square through products, quotients and powers. So
sqrt(2) * sqrt(8) is exactly 4, and a tie between two such numbers is decided.
"""

import math
from fractions import Fraction
from functools import reduce
from typing import Self, TypeAlias

from flint import arb, ctx, fmpz

from ivtheory._support import IVTheoryError, LimitError
from ivtheory.algebra import brief, to_fmpq, to_fraction

_MAX_BITS = 50_000
_ROOT_BITS, _POWER_BITS = 64, 96
_SMALL_POWER = 4

_Operand: TypeAlias = "Enclosure | Fraction | int | float"
_Parts: TypeAlias = tuple[Fraction, Fraction, Fraction | None]


class Undefined(IVTheoryError, ArithmeticError):
    """An operation has no real value, or its enclosures are too wide to show that it has one."""


class Enclosure:
    """A real number in [`low`, `high`]. If `square` is given, zero must not be between the ends."""

    def __init__(self, low: Fraction, high: Fraction, square: Fraction | None = None) -> None:
        self._parts = low, high, square

    @staticmethod
    def of(value: _Operand) -> "Enclosure":
        return Enclosure(*_parts_of(value))

    @property
    def low(self) -> Fraction:
        return self._parts[0]

    @property
    def high(self) -> Fraction:
        return self._parts[1]

    @property
    def is_exact(self) -> bool:
        return self.low is self.high or self.low == self.high

    @property
    def square(self) -> Fraction | None:
        """The number's exact square, if that is known."""
        return _square(self._parts)

    def compare(self, other: _Operand) -> int | None:
        """The sign of self - other, or None if the enclosures do not decide it."""
        return _compare(self._parts, _parts_of(other))

    def sqrt(self) -> Self:
        return self ** Fraction(1, 2)

    def minimum(self, *others: _Operand) -> Self:
        negatives = (_negative(_parts_of(term)) for term in (self, *others))
        return self._result(_negative(reduce(_maximum, negatives)), *others)

    def maximum(self, *others: _Operand) -> Self:
        return self._result(reduce(_maximum, map(_parts_of, others), self._parts), *others)

    def __add__(self, other: _Operand) -> Self:
        return self._result(_sum(self._parts, _parts_of(other)), other)

    def __sub__(self, other: _Operand) -> Self:
        return self._result(_sum(self._parts, _negative(_parts_of(other))), other)

    def __rsub__(self, other: _Operand) -> Self:
        return -self + other

    def __mul__(self, other: _Operand) -> Self:
        return self._result(_product(self._parts, _parts_of(other)), other)

    def __truediv__(self, other: _Operand) -> Self:
        return self._result(_product(self._parts, _reciprocal(_parts_of(other))), other)

    def __rtruediv__(self, other: _Operand) -> Self:
        return self._result(_product(_parts_of(other), _reciprocal(self._parts)))

    def __pow__(self, other: _Operand) -> Self:
        """Exact where the result is rational. As in Python, 0 ** 0 is 1."""
        return self._result(_power(self._parts, _parts_of(other)), other)

    def __rpow__(self, other: _Operand) -> Self:
        return self._result(_power(_parts_of(other), self._parts))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Self:
        return self._result(_negative(self._parts))

    def __abs__(self) -> Self:
        return self._result(_absolute(self._parts))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Enclosure):
            return NotImplemented
        return self._parts[:2] == other._parts[:2]

    def __hash__(self) -> int:
        return hash(self._parts[:2])

    def __repr__(self) -> str:
        return f"<Enclosure: from {brief(self.low)} to {brief(self.high)}>"

    def _result(self, parts: _Parts, *operands: _Operand) -> Self:
        low, high, _ = parts
        _require_few_bits(_bits(low) if low is high else max(_bits(low), _bits(high)))
        return type(self)(*parts)


def _parts_of(value: _Operand) -> _Parts:
    if isinstance(value, Enclosure):
        return value._parts
    return _point(value if isinstance(value, Fraction) else to_fraction(value, "the operand"))


def _point(value: Fraction) -> _Parts:
    return value, value, None


def _are_points(x: _Parts, y: _Parts) -> bool:
    """A quick test for the usual case. It may miss points whose ends are two equal objects."""
    return x[0] is x[1] and y[0] is y[1]


def _square(x: _Parts) -> Fraction | None:
    return x[0] * x[0] if x[0] == x[1] else x[2]


def _root(square: Fraction, *, negative: bool = False) -> _Parts:
    """To 64 bits, and exact if the root is rational."""
    top, bottom = square.as_integer_ratio()
    top_root, bottom_root = math.isqrt(top), math.isqrt(bottom)
    if top_root**2 == top and bottom_root**2 == bottom:
        return _point(Fraction(-top_root if negative else top_root, bottom_root))
    shift = _ROOT_BITS - (top.bit_length() - bottom.bit_length()) // 2
    root = math.isqrt((top << max(2 * shift, 0)) // (bottom << max(-2 * shift, 0)))
    unit = Fraction(2) ** -shift
    parts = root * unit, (root + 1) * unit, square
    return _negative(parts) if negative else parts


def _squares(x: _Parts, y: _Parts) -> tuple[Fraction, Fraction] | None:
    """If both are known, and one of the numbers is irrational."""
    if x[2] is None and y[2] is None:
        return None
    first, second = _square(x), _square(y)
    return None if first is None or second is None else (first, second)


def _compare(x: _Parts, y: _Parts) -> int | None:
    if _are_points(x, y):
        return 0 if x[0] == y[0] else 1 if x[0] > y[0] else -1
    if x[1] < y[0] or x[0] > y[1]:
        return 1 if x[0] > y[1] else -1
    if squares := _squares(x, y):
        # The two overlap, so they have the same sign.
        gap = (squares[0] - squares[1]) * x[0]
        return (gap > 0) - (gap < 0)
    return 0 if x[0] == x[1] and y[0] == y[1] else None


def _negative(x: _Parts) -> _Parts:
    return _point(-x[0]) if x[0] is x[1] else (-x[1], -x[0], x[2])


def _absolute(x: _Parts) -> _Parts:
    if x[0] < 0 < x[1]:
        return Fraction(), max(-x[0], x[1]), None
    return x if x[0] >= 0 else _negative(x)


def _maximum(x: _Parts, y: _Parts) -> _Parts:
    if (sign := _compare(x, y)) is None:
        return max(x[0], y[0]), max(x[1], y[1]), None
    return x if sign >= 0 else y


def _sum(x: _Parts, y: _Parts) -> _Parts:
    if _are_points(x, y):
        return _point(x[0] + y[0])
    if squares := _squares(x, y):
        cross, above, _ = _product(x, y)
        if cross == above:
            return _root(sum(squares, 2 * cross), negative=_compare(x, _negative(y)) == -1)
    return x[0] + y[0], x[1] + y[1], None


def _product(x: _Parts, y: _Parts) -> _Parts:
    if squares := _squares(x, y):
        return _root(squares[0] * squares[1], negative=(x[0] < 0) != (y[0] < 0))
    if _are_points(x, y) or (x[0] == x[1] and y[0] == y[1]):
        return _point(x[0] * y[0])
    if x[0] >= 0 and y[0] >= 0:
        return x[0] * y[0], x[1] * y[1], None
    return _hull([a * b for a in x[:2] for b in y[:2]])


def _reciprocal(x: _Parts) -> _Parts:
    if x[0] <= 0 <= x[1]:
        raise Undefined("it divides by zero")
    return 1 / x[1], 1 / x[0], x[2] and 1 / x[2]


def _power(base: _Parts, exponent: _Parts) -> _Parts:
    low, high, square = base
    if exponent[0] < 0 and low <= 0 <= high:
        raise Undefined("it divides by zero")
    if exponent[0] == exponent[1] and exponent[0].denominator == 1:
        whole = int(exponent[0])
        if square is not None:
            return _root(_whole_power(square, whole), negative=low < 0 and whole % 2 == 1)
        ends = (base if whole % 2 else _absolute(base))[:2]
        return _hull([_whole_power(end, whole) for end in ends])
    if low < 0:
        raise Undefined("it takes a root of a negative number")
    if square is not None:
        return _power(_point(square), _product(exponent, _point(Fraction(1, 2))))
    if low == high and exponent[0] == exponent[1]:
        return _real_power(low, exponent[0])
    # A power is monotone in its base and in its exponent, so its extremes are at the corners.
    corners = (_real_power(x, y) for x in {low, high} for y in set(exponent[:2]))
    return _hull([end for corner in corners for end in corner[:2]])


def _whole_power(base: Fraction, exponent: int) -> Fraction:
    if abs(exponent) > _SMALL_POWER:
        _require_few_bits((_bits(base) - 1) * abs(exponent))
    return base**exponent


def _real_power(base: Fraction, exponent: Fraction) -> _Parts:
    if base in (0, 1):
        return _point(base if exponent else Fraction(1))
    numerator, degree = (2 * exponent).as_integer_ratio()
    if degree == 1 and abs(numerator) <= _SMALL_POWER:
        return _root(base**numerator)
    if degree < _bits(base):
        root = Fraction(*(int(fmpz(part).root(degree)) for part in base.as_integer_ratio()))
        if root**degree == base:
            return _root(_whole_power(root, numerator))
    logarithm = math.log2(base.numerator) - math.log2(base.denominator)
    _require_few_bits(abs(exponent) * Fraction(max(abs(logarithm), 1e-9)))
    with ctx.workprec(_POWER_BITS):
        ball = arb(to_fmpq(base)) ** arb(to_fmpq(exponent))
        ends = ball.lower().man_exp(), ball.upper().man_exp()
    return _hull([int(mantissa) * Fraction(2) ** int(shift) for mantissa, shift in ends])


def _hull(values: list[Fraction]) -> _Parts:
    return min(values), max(values), None


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _require_few_bits(bits: Fraction | int) -> None:
    if bits > _MAX_BITS:
        raise LimitError(f"the formula makes a number of over {_MAX_BITS:,} bits, the limit")
