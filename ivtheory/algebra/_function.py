"""Continuous piecewise-linear functions on the whole real line."""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from operator import itemgetter
from typing import Any, NoReturn

import numpy as np
from flint import fmpq
from numpy.typing import ArrayLike, NDArray

from ivtheory._support import IVTheoryError, show
from ivtheory.algebra import _pieces
from ivtheory.algebra._numbers import (
    Extended,
    Interval,
    IntervalLike,
    Number,
    brief,
    from_fmpq,
    to_float,
    to_fmpq,
    to_fraction,
    to_interval,
    to_pair,
)
from ivtheory.algebra._pieces import ZERO, Pieces
from ivtheory.algebra._step import StepFunction
from ivtheory.algebra._text import listed, literal, pieces_latex
from ivtheory.algebra._tournament import tournament

Floats = NDArray[np.float64]


class PiecewiseLinear:
    """The continuous function through `points`, straight between them and along its two tails.

    Points are pairs (t, value) in any order, and one is enough. The function is exact, immutable
    and canonical: a point at which the slope does not change is no knot, so `==` is equality of
    functions. With n knots there are n `values` and n + 1 `slopes`.
    """

    _summands: tuple[Pieces, ...]

    # Makes NumPy scalars defer to our reflected operators.
    __array_ufunc__ = None

    def __init__(
        self, points: Iterable[Iterable[Number]], *, left_slope: Number = 0, right_slope: Number = 0
    ) -> None:
        corners = _distinct_points(points)
        chords = [(y1 - y0) / (t1 - t0) for (t0, y0), (t1, y1) in pairwise(corners)]
        slopes = [_exact(left_slope, "left_slope"), *chords, _exact(right_slope, "right_slope")]
        t, y = corners[0]
        pieces = _pieces.join([t for t, _ in corners], slopes, y - slopes[0] * t)
        vars(self)["_summands"] = (pieces,)

    @classmethod
    def _unchecked(cls, *summands: Pieces) -> "PiecewiseLinear":
        function = object.__new__(cls)
        vars(function)["_summands"] = summands
        return function

    @classmethod
    def from_sympy(
        cls, expression: Any, *, interval: IntervalLike | None = None
    ) -> "PiecewiseLinear":
        """The function of a SymPy expression in one symbol, with Piecewise, Abs, Max or Min.

        With an interval, only the values on it are read, and the function is constant outside.
        """
        from ivtheory.algebra._sympy import from_sympy

        ends = (-math.inf, math.inf) if interval is None else to_interval(interval)
        return cls._unchecked(from_sympy(expression, ends))

    def to_sympy(self, symbol: Any = None) -> Any:
        """A SymPy `Piecewise` in `symbol`, by default the real symbol t."""
        from ivtheory.algebra._sympy import to_sympy

        return to_sympy(self._pieces, symbol)

    @property
    def _pieces(self) -> Pieces:
        if len(self._summands) > 1:
            vars(self)["_summands"] = (_pieces.add(self._summands),)
        return self._summands[0]

    @cached_property
    def knots(self) -> tuple[Fraction, ...]:
        return tuple(map(from_fmpq, self._pieces.knots))

    @cached_property
    def values(self) -> tuple[Fraction, ...]:
        return tuple(map(from_fmpq, self._pieces.values()))

    @cached_property
    def slopes(self) -> tuple[Fraction, ...]:
        return tuple(map(from_fmpq, self._pieces.slopes))

    def __call__(self, t: Number) -> Fraction:
        return from_fmpq(self._pieces.at(_exact(t, "t")))

    def sample(self, array: ArrayLike) -> Floats:
        """Float64 values at every entry of `array`, for plots."""
        try:
            t = np.asarray(array, dtype=np.float64)
        except (TypeError, ValueError, OverflowError) as error:
            raise IVTheoryError(f"sample needs an array of floats: {error}") from error
        knots, anchors, heights, slopes = self._float_pieces
        piece = np.searchsorted(knots, t)
        slope, run = slopes[piece], t - anchors[piece]
        with np.errstate(over="ignore", invalid="ignore"):
            rise = np.where(((slope == 0) | (run == 0)) & ~np.isnan(t), 0, slope * run)
            return np.asarray(heights[piece] + rise)

    @cached_property
    def _float_pieces(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Each piece hangs from its point nearest to 0, so that far knots cost no accuracy."""
        f = self._pieces
        knots = np.array([to_float(knot) for knot in f.knots])
        anchors = np.nan_to_num(np.clip(0, np.append(-np.inf, knots), np.append(knots, np.inf)))
        heights = [
            to_float(slope * _exact(anchor, "a knot") + offset)
            for anchor, slope, offset in zip(anchors.tolist(), f.slopes, f.offsets, strict=True)
        ]
        return knots, anchors, np.array(heights), np.array([to_float(s) for s in f.slopes])

    def derivative(self) -> StepFunction:
        return StepFunction._unchecked(self._pieces.knots, self._pieces.slopes)

    def lipschitz_constant(self) -> Fraction:
        return from_fmpq(max(map(abs, self._pieces.slopes)))

    def zeros(self) -> tuple[Interval, ...]:
        """The zero set, as disjoint closed intervals in order. A lone zero t is (t, t)."""
        found: list[Interval] = []
        ends: list[Extended] = [-math.inf, *self.knots, math.inf]
        for (low, high), slope, offset in zip(pairwise(ends), *self._pieces[1:], strict=True):
            if slope and low <= (root := from_fmpq(-offset / slope)) <= high:
                low = high = root
            elif slope or offset:
                continue
            if found and found[-1][1] == low:
                low = found.pop()[0]
            found.append((low, high))
        return tuple(found)

    def compose(self, inner: "PiecewiseLinear") -> "PiecewiseLinear":
        """The function t -> self(inner(t))."""
        inner = require_function(inner, "inner")
        return self._unchecked(_pieces.compose(self._pieces, inner._pieces))

    def relu(self) -> "PiecewiseLinear":
        return RELU.compose(self)

    def __abs__(self) -> "PiecewiseLinear":
        return ABS.compose(self)

    def __add__(self, other: "PiecewiseLinear | Number") -> "PiecewiseLinear":
        # Summands merge only with others of like size, as in a binary counter, until the result
        # is read. That makes sum(functions) cost n log n, where merging at once would cost n^2.
        summands: list[Pieces] = []
        for summand in (*self._summands, *_as_function(other)._summands):
            while summands and len(summands[-1].slopes) < 2 * len(summand.slopes):
                summand = _pieces.add((summands.pop(), summand))
            summands.append(summand)
        return self._unchecked(*summands)

    __radd__ = __add__

    def __sub__(self, other: "PiecewiseLinear | Number") -> "PiecewiseLinear":
        return self + -_as_function(other)

    def __rsub__(self, other: Number) -> "PiecewiseLinear":
        return -self + other

    def __neg__(self) -> "PiecewiseLinear":
        return self * -1

    def __mul__(self, factor: Number) -> "PiecewiseLinear":
        if isinstance(factor, PiecewiseLinear):
            raise IVTheoryError("a product of two functions is not piecewise linear")
        return self._unchecked(_pieces.scale(self._pieces, _exact(factor, "the factor")))

    __rmul__ = __mul__

    def __truediv__(self, divisor: Number) -> "PiecewiseLinear":
        exact = to_fraction(divisor, "the divisor")
        if not exact:
            raise IVTheoryError("cannot divide a function by zero")
        return self * (1 / exact)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, PiecewiseLinear):
            return NotImplemented
        return self._pieces == other._pieces

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.knots, self.slopes, self(0)))

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError(f"cannot change {name}: a PiecewiseLinear is immutable")

    __delattr__ = __setattr__

    def __repr__(self) -> str:
        f = self._pieces
        points = listed(f.knots or (ZERO,), lambda t: f"({literal(t)}, {literal(f.at(t))})")
        tails = {"left_slope": f.slopes[0], "right_slope": f.slopes[-1]}
        options = "".join(f", {name}={literal(slope)}" for name, slope in tails.items() if slope)
        return f"PiecewiseLinear({points}{options})"

    def _repr_latex_(self) -> str:
        return pieces_latex(self._pieces)


def maximum(*functions: PiecewiseLinear | Number) -> PiecewiseLinear:
    """The pointwise maximum of one or more functions. A number stands for a constant."""
    return tournament(map(_as_function, functions), lambda f, g: f + (g - f).relu())


def minimum(*functions: PiecewiseLinear | Number) -> PiecewiseLinear:
    """The pointwise minimum of one or more functions. A number stands for a constant."""
    return tournament(map(_as_function, functions), lambda f, g: f - (f - g).relu())


def affine(slope: Number, offset: Number) -> PiecewiseLinear:
    """The function t -> slope * t + offset."""
    line = _pieces.affine(_exact(slope, "the slope"), _exact(offset, "the constant"))
    return PiecewiseLinear._unchecked(line)


def weighted_sum(
    terms: Iterable[tuple[int, PiecewiseLinear]], denominator: int, constant: Fraction
) -> PiecewiseLinear:
    """The constant, plus each function times its weight over the denominator, merged at once."""
    scaled = [_pieces.scale(f._pieces, fmpq(weight, denominator)) for weight, f in terms if weight]
    flat = _pieces.affine(ZERO, to_fmpq(constant))
    return PiecewiseLinear._unchecked(_pieces.add([flat, *scaled]))


def clamp(interval: IntervalLike) -> PiecewiseLinear:
    """The identity on the interval, continued by constants."""
    low, high = to_interval(interval)
    ends = [(end, end) for end in (low, high) if isinstance(end, Fraction)] or [(Fraction(),) * 2]
    return PiecewiseLinear(
        ends, left_slope=int(low == -math.inf), right_slope=int(high == math.inf)
    )


def leaky_relu(slope: Number) -> PiecewiseLinear:
    return PiecewiseLinear([(0, 0)], left_slope=slope, right_slope=1)


def require_function(value: object, name: str) -> PiecewiseLinear:
    if not isinstance(value, PiecewiseLinear):
        raise IVTheoryError(f"{name} is {show(value)}, but must be a PiecewiseLinear")
    return value


def _as_function(value: PiecewiseLinear | Number) -> PiecewiseLinear:
    return value if isinstance(value, PiecewiseLinear) else affine(0, value)


def _exact(value: object, name: str) -> fmpq:
    return fmpq(value) if type(value) is int else to_fmpq(to_fraction(value, name))


def _distinct_points(points: Iterable[Iterable[Number]]) -> list[tuple[fmpq, fmpq]]:
    if not np.iterable(points):
        raise IVTheoryError(f"points={show(points)} must be a list of pairs (t, value)")
    pairs = []
    for index, point in enumerate(points):
        t, value = to_pair(point, index, "value")
        pairs.append((_exact(t, f"t of point {index}"), _exact(value, f"value of point {index}")))
    if not pairs:
        raise IVTheoryError("a PiecewiseLinear needs at least one point")
    pairs.sort(key=itemgetter(0))
    distinct = pairs[:1]
    for before, after in pairwise(pairs):
        if before[0] != after[0]:
            distinct.append(after)
        elif before[1] != after[1]:
            place, first, second = (brief(from_fmpq(x)) for x in (*before, after[1]))
            raise IVTheoryError(
                f"two values, {first} and {second}, are given at t = {place}; a function has one"
            )
    return distinct


IDENTITY = affine(1, 0)
RELU = leaky_relu(0)
ABS = leaky_relu(-1)
