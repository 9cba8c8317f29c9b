"""Total variation V and intrinsic variability I (Definitions 4.2 and 4.3 of the paper)."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

from flint import fmpq

from ivtheory._support import IVTheoryError, show
from ivtheory.algebra._function import PiecewiseLinear, clamp
from ivtheory.algebra._numbers import Extended, IntervalLike, from_fmpq, to_fmpq, to_interval
from ivtheory.algebra._pieces import ZERO
from ivtheory.algebra._step import StepFunction


def total_variation(
    function: PiecewiseLinear | StepFunction, *, interval: IntervalLike = None
) -> Extended:
    """V: the sum of the function's rises and falls, on the interval or on R.

    Of a derivative, it counts the jumps strictly inside the interval, and is a Fraction. Of a
    `PiecewiseLinear` it is `math.inf` if the interval holds a sloping tail.
    """
    levels = _levels(function, interval)
    return math.inf if levels is None else _variation(levels)


def intrinsic_variability(
    function: PiecewiseLinear | StepFunction, *, interval: IntervalLike = None
) -> Extended:
    """I: the total variation, plus the function's size at each end of the interval.

    The paper's theorems concern I of the slope, so pass `f.derivative()`. Of a `PiecewiseLinear`
    itself it is `math.inf` if the interval holds a sloping tail.
    """
    levels = _levels(function, interval)
    return math.inf if levels is None else _variation([ZERO, *levels, ZERO])


def slope_variability(function: PiecewiseLinear) -> Fraction:
    """I(f') on R, which is always finite."""
    return Fraction(intrinsic_variability(function.derivative()))


def _variation(levels: Sequence[fmpq]) -> Fraction:
    return from_fmpq(sum((abs(after - before) for before, after in pairwise(levels)), ZERO))


def _levels(function: object, interval: IntervalLike) -> Sequence[fmpq] | None:
    """The values between which the function is monotone, or None if it is unbounded."""
    if isinstance(function, StepFunction):
        low, high = to_interval(interval)
        knots = function._knots
        first = bisect_right(knots, to_fmpq(low)) if isinstance(low, Fraction) else 0
        last = bisect_left(knots, to_fmpq(high)) if isinstance(high, Fraction) else len(knots)
        return function._values[first : last + 1]
    if isinstance(function, PiecewiseLinear):
        f = function.compose(clamp(interval))._pieces
        return None if f.slopes[0] or f.slopes[-1] else f.values() or f.offsets
    raise IVTheoryError(
        f"V and I take a PiecewiseLinear or its derivative, but {show(function)} was given"
    )
