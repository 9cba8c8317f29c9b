"""A function over a window, and the marks that draw it and its slope."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.lines import Line2D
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
from ivtheory.plots._style import COLORS, SMALL, size_in_points
from ivtheory.plots._text import equals, label_points, number

Estimate: TypeAlias = tuple[ArrayLike, ArrayLike, ArrayLike]
"""Float64 knots (k,), slopes (k + 1,) and offsets (k + 1,)."""

_MOST_LABELLED = 14
_MOST_DOTTED = 40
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
    tails = _size(slopes[first]), _size(slopes[last])
    unseen = left - first, last - right
    return Curve(t, y, levels, slopes[left : right + 1], tails, variation, unseen)


def shared_window(
    functions: Iterable[PiecewiseLinear], interval: IntervalLike = None
) -> tuple[Fraction, Fraction]:
    """One view for all the functions."""
    return _window(sorted({knot for f in functions for knot in f.knots}), *to_interval(interval))


def draw_curve(ax: Axes, curve: Curve, *, dots: bool = True, **options: Any) -> None:
    knots = len(curve.t) - 2
    style: dict[str, Any] = {"color": COLORS.blue, "zorder": 3}
    style["linewidth"] = max(_line_width(knots), 1.1)
    if dots and 0 < knots <= _MOST_DOTTED:
        style |= {"marker": "o", "markersize": 4, "markevery": slice(1, -1)}
    ax.add_line(Line2D(curve.t, curve.y, **(style | normalize_kwargs(options, Line2D))))


def draw_slope(ax: Axes, curve: Curve, *, color: str = COLORS.blue) -> None:
    """The slope's steps, its jumps and its two tail terms. The axes' limits must be final."""
    ends = [end for end in (0, -1) if not curve.unseen[end]]
    t, levels = curve.t, curve.levels
    width = _line_width(len(t) - 2)
    left, right = map(number, curve.tails)
    ax.add_line(Line2D(t[[0, -1]], [0, 0], color=COLORS.grey, linewidth=0.8))
    _segments(ax, (t[:-1], t[1:]), (levels, levels), color=color, linewidth=width, zorder=4)
    _segments(
        ax,
        (t[1:-1], t[1:-1]),
        (levels[:-1], levels[1:]),
        color=COLORS.orange,
        linewidth=1.3 * width,
        label=f"jumps: V {equals(curve.variation)}",
    )
    _segments(
        ax,
        (t[ends], t[ends]),
        (np.zeros(len(ends)), levels[ends]),
        color=COLORS.green,
        linewidth=5,
        label=f"tail terms: {left} and {right}",
    )
    _count_unseen(ax, curve)
    if len(t) - 2 <= _MOST_LABELLED:
        low, high = ax.get_ylim()
        shortest = (SMALL + 2) * (high - low) / size_in_points(ax)[1]
        walls = np.column_stack([t, np.append(0, levels), np.append(levels, 0)])
        label_points(ax, _size_labels(curve, ends, shortest), walls)


def frame(ax: Axes, t: Floats, heights: Floats) -> None:
    """Set limits that hold these points, with a margin."""
    ax.set_xlim(*_padded(t.min(), t.max(), 0.02))
    ax.set_ylim(*_padded(heights.min(), heights.max(), 0.1))
    ax.locator_params(nbins=6, steps=[1, 2, 5, 10])


def _count_unseen(ax: Axes, curve: Curve) -> None:
    style: dict[str, Any] = {"va": "bottom", "size": SMALL, "color": COLORS.grey, "zorder": 6}
    before, after = curve.unseen
    if before:
        ax.text(0.02, 0.01, f"← {_knots(before)}", transform=ax.transAxes, **style)
    if after:
        ax.text(0.98, 0.01, f"{_knots(after)} →", transform=ax.transAxes, ha="right", **style)


def _knots(count: int) -> str:
    return f"{count:,} knot{'s' * (count > 1)}"


def _size(value: Extended) -> Extended:
    return -value if value < 0 else value + 0


def _padded(low: float, high: float, share: float) -> tuple[float, float]:
    margin = max(share * (high - low), 1e-12 * abs(high)) if high > low else max(abs(high) / 2, 1)
    return low - margin, high + margin


def _size_labels(curve: Curve, ends: list[int], shortest: float) -> list[tuple[float, float, str]]:
    t, levels = curve.t, curve.levels
    marks = [(t[end], levels[end] / 2, curve.tails[end]) for end in ends]
    sizes = [_size(after - before) for before, after in pairwise(curve.slopes)]
    jumps = zip(t[1:-1], map(_clear_of_zero, pairwise(levels)), sizes, strict=True)
    marks += sorted(jumps, key=lambda jump: -jump[2])
    # The title says that an estimate is one, so its many labels need not.
    shown = number if curve.exact else lambda size: number(size).lstrip("≈")
    return [(x, y, shown(size)) for x, y, size in marks if size >= shortest]


def _clear_of_zero(ends: tuple[float, float]) -> float:
    """The middle of a jump, or of its longer part if it crosses the axis."""
    return (max(ends, key=abs) if min(ends) < 0 < max(ends) else sum(ends)) / 2


def _segments(ax: Axes, x: tuple[Floats, Floats], y: tuple[Floats, Floats], **style: Any) -> None:
    gaps = np.full(len(x[0]), np.nan)
    xs, ys = (np.column_stack([*ends, gaps]).ravel() for ends in (x, y))
    style.setdefault("zorder", 3)
    style["solid_capstyle"] = "butt" if len(gaps) <= _MOST_DOTTED else "projecting"
    ax.add_line(Line2D(xs, ys, **style))


def _line_width(knots: int) -> float:
    return float(np.clip(2.2 * (_MOST_DOTTED / max(knots, 1)) ** 0.4, 0.6, 2.2))


def _floats(values: Iterable[Extended]) -> Floats:
    return np.array([*map(to_float, values)])


def _window(knots: Sequence[Extended], low: Extended, high: Extended) -> tuple[Fraction, Fraction]:
    """The interval, with an infinite end moved to a little past the knots."""
    if isinstance(low, Fraction) and isinstance(high, Fraction):
        return low, high
    inside = knots[bisect_right(knots, low) : bisect_left(knots, high)]
    if len(inside) > _MOST_LABELLED:
        lower, upper = Fraction(inside[len(inside) // 4]), Fraction(inside[-1 - len(inside) // 4])
        reach = _FARTHEST_IN_VIEW * (upper - lower)
        inside = inside[bisect_left(inside, lower - reach) : bisect_right(inside, upper + reach)]
    finite = [end for end in (low, high) if isinstance(end, Fraction)]
    marks = [Fraction(x) for x in (*finite, *inside[:1], *inside[-1:])] or [Fraction()]
    first, last = min(marks), max(marks)
    share = Fraction(1, 3 if len(inside) <= _MOST_LABELLED else 10)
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
