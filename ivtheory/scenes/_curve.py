"""The part of a function that is in view."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ivtheory._support import IVTheoryError, LimitError, show
from ivtheory.algebra import (
    Extended,
    Floats,
    IntervalLike,
    PiecewiseLinear,
    to_float,
    to_interval,
    total_variation,
)

Estimate: TypeAlias = tuple[ArrayLike, ArrayLike, ArrayLike]
"""Float64 knots (k,), slopes (k + 1,) and offsets (k + 1,)."""

MOST_LABELLED = 14
_LARGEST_DRAWN = 1e300
# In multiples of the span of the middle half of the knots.
_FARTHEST_IN_VIEW = 8


@dataclass(frozen=True)
class Curve:
    """The part of a function in view, and the terms of I for the whole of it.

    The corners (t, y) include the view's two ends. `slopes`, `tails` and `variation` are Fractions,
    or floats for an estimate. `unseen` counts the knots to the left and to the right of the view.
    """

    t: Floats
    y: Floats
    levels: Floats
    slopes: Sequence[Extended]
    tails: tuple[Extended, Extended]
    variation: Extended
    unseen: tuple[int, int]

    @property
    def exact(self) -> bool:
        return isinstance(self.variation, Fraction)

    @property
    def intrinsic(self) -> Extended:
        return self.variation + self.tails[0] + self.tails[1]


def curve_of(
    function: PiecewiseLinear | Estimate,
    interval: IntervalLike = None,
    *,
    view: IntervalLike = None,
) -> Curve:
    """The function on the interval, all of it in view unless a few far knots would squash it."""
    knots: Sequence[Extended]
    slopes: Sequence[Extended]
    if isinstance(function, PiecewiseLinear):
        knots, slopes = function.knots, function.slopes
    else:
        places, rates, offsets = _checked_estimate(function)
        knots, slopes = places.tolist(), rates.tolist()
    low, high = to_interval(interval)
    start, end = _window(knots, *(to_interval(view) if view else (low, high)))
    first, last = bisect_right(knots, low), bisect_left(knots, high)
    left, right = bisect_right(knots, start), bisect_left(knots, end)
    t, levels = _floats([start, *knots[left:right], end]), _floats(slopes[left : right + 1])
    if isinstance(function, PiecewiseLinear):
        y = _floats([function(start), *function.values[left:right], function(end)])
        variation = total_variation(function.derivative(), interval=interval)
    else:
        with np.errstate(over="ignore", invalid="ignore"):
            y = np.append(levels, levels[-1]) * t + offsets[[*range(left, right + 1), right]]
            variation = float(np.abs(np.diff(rates[first : last + 1])).sum())
    if not all((np.abs(row) < _LARGEST_DRAWN).all() for row in (t, y, levels)):
        raise LimitError(f"cannot draw a knot, value or slope past {_LARGEST_DRAWN}")
    if t[0] == t[-1]:
        raise LimitError("cannot draw on an interval so narrow that its ends are one float64")
    tails = size_of(slopes[first]), size_of(slopes[last])
    unseen = left - first, last - right
    return Curve(t, y, levels, slopes[left : right + 1], tails, variation, unseen)


def shared_window(
    functions: Iterable[PiecewiseLinear], interval: IntervalLike = None
) -> tuple[Fraction, Fraction]:
    """One view for all the functions."""
    return _window(sorted({knot for f in functions for knot in f.knots}), *to_interval(interval))


def size_of(value: Extended) -> Extended:
    return -value if value < 0 else value + 0


def _floats(values: Iterable[Extended]) -> Floats:
    return np.array([*map(to_float, values)])


def _window(knots: Sequence[Extended], low: Extended, high: Extended) -> tuple[Fraction, Fraction]:
    """The interval, with an infinite end moved to a little past the knots."""
    if isinstance(low, Fraction) and isinstance(high, Fraction):
        return low, high
    inside = knots[bisect_right(knots, low) : bisect_left(knots, high)]
    if len(inside) > MOST_LABELLED:
        lower, upper = Fraction(inside[len(inside) // 4]), Fraction(inside[-1 - len(inside) // 4])
        reach = _FARTHEST_IN_VIEW * (upper - lower)
        inside = inside[bisect_left(inside, lower - reach) : bisect_right(inside, upper + reach)]
    finite = [end for end in (low, high) if isinstance(end, Fraction)]
    marks = [Fraction(x) for x in (*finite, *inside[:1], *inside[-1:])] or [Fraction()]
    first, last = min(marks), max(marks)
    share = Fraction(1, 3 if len(inside) <= MOST_LABELLED else 10)
    margin = max(share * (last - first) or Fraction(2), abs(last) / 10**9)
    return (
        low if isinstance(low, Fraction) else first - margin,
        high if isinstance(high, Fraction) else last + margin,
    )


def _checked_estimate(function: Any) -> tuple[Floats, Floats, Floats]:
    try:
        knots, slopes, offsets = (np.asarray(row, dtype=np.float64) for row in function)
    except (TypeError, ValueError, OverflowError):
        raise IVTheoryError(
            f"function is {show(function)}, but must be a PiecewiseLinear, or three float arrays: "
            "knots, slopes and offsets"
        ) from None
    if knots.ndim != 1 or not slopes.shape == offsets.shape == (len(knots) + 1,):
        raise IVTheoryError(
            f"knots, slopes and offsets have shapes {knots.shape}, {slopes.shape} and "
            f"{offsets.shape}, but must be (k,), (k + 1,) and (k + 1,)"
        )
    if not all(np.isfinite(row).all() for row in (knots, slopes, offsets)):
        raise IVTheoryError("knots, slopes and offsets must be finite")
    if (np.diff(knots) < 0).any():
        raise IVTheoryError("knots must be in increasing order")
    return knots, slopes, offsets
