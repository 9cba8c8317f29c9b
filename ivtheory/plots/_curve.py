"""A function over a window, and the marks that draw it and its slope."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from ivtheory._errors import IVTheoryError, LimitError, show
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


@dataclass(frozen=True)
class Curve:
    """The corners (t, y) include the window's ends. Slopes are Fractions, or floats if inexact."""

    t: Floats
    y: Floats
    levels: Floats
    slopes: Sequence[Extended]
    variation: Extended

    @property
    def exact(self) -> bool:
        return isinstance(self.variation, Fraction)

    @property
    def tails(self) -> tuple[Extended, Extended]:
        return _size(self.slopes[0]), _size(self.slopes[-1])

    @property
    def intrinsic(self) -> Extended:
        return self.variation + self.tails[0] + self.tails[1]


def curve_of(function: PiecewiseLinear | Estimate, interval: IntervalLike = None) -> Curve:
    """The function on the interval. An infinite end is drawn a little past the last knot."""
    if isinstance(function, PiecewiseLinear):
        ends, inside = _window(function.knots, interval)
        corners = [ends[0], *function.knots[inside], ends[1]]
        heights = [function(ends[0]), *function.values[inside], function(ends[1])]
        slopes = function.slopes[inside.start : inside.stop + 1]
        t, y, levels = (np.array([*map(to_float, row)]) for row in (corners, heights, slopes))
        curve = Curve(
            t, y, levels, slopes, total_variation(function.derivative(), interval=interval)
        )
    else:
        knots, levels, offsets = _checked_estimate(function)
        ends, inside = _window(knots.tolist(), interval)
        t = np.array([to_float(ends[0]), *knots[inside], to_float(ends[1])])
        levels, offsets = (row[inside.start : inside.stop + 1] for row in (levels, offsets))
        with np.errstate(over="ignore", invalid="ignore"):
            y = np.append(levels * t[:-1] + offsets, levels[-1] * t[-1] + offsets[-1])
            curve = Curve(t, y, levels, levels.tolist(), float(np.abs(np.diff(levels)).sum()))
    if not all((np.abs(row) < _LARGEST_DRAWN).all() for row in (t, y, levels)):
        raise LimitError(
            f"cannot draw a function with a knot, value or slope past {_LARGEST_DRAWN}"
        )
    if t[0] == t[-1]:
        raise LimitError("cannot draw on an interval so narrow that its ends are one float64")
    return curve


def shared_window(*functions: PiecewiseLinear) -> tuple[Fraction, Fraction]:
    """An interval that holds the knots of all the functions, and some of each tail."""
    return _window(sorted(knot for f in functions for knot in f.knots), None)[0]


def draw_curve(ax: Axes, curve: Curve, *, dots: bool = True, **options: Any) -> None:
    knots = len(curve.t) - 2
    style: dict[str, Any] = {"color": COLORS.blue, "zorder": 3}
    style["linewidth"] = max(_line_width(knots), 1.1)
    if dots and 0 < knots <= _MOST_DOTTED:
        style |= {"marker": "o", "markersize": 4, "markevery": slice(1, -1)}
    ax.add_line(Line2D(curve.t, curve.y, **(style | normalize_kwargs(options, Line2D))))


def draw_slope(
    ax: Axes, curve: Curve, *, color: str = COLORS.blue, tails: Sequence[int] = (0, -1)
) -> None:
    """The slope's steps, its jumps, and its `tails` (0 is left). The axes' limits must be final."""
    ends = list(tails)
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
    if len(t) - 2 <= _MOST_LABELLED:
        low, high = ax.get_ylim()
        shortest = (SMALL + 2) * (high - low) / size_in_points(ax)[1]
        label_points(ax, _size_labels(curve, ends, shortest))


def frame(ax: Axes, t: Floats, heights: Floats) -> None:
    """Set limits that hold these points, with a margin."""
    ax.set_xlim(*_padded(t.min(), t.max(), 0.02))
    ax.set_ylim(*_padded(heights.min(), heights.max(), 0.1))
    ax.locator_params(nbins=6, steps=[1, 2, 5, 10])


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


def _window(
    knots: Sequence[Extended], interval: IntervalLike
) -> tuple[tuple[Fraction, Fraction], slice]:
    low, high = to_interval(interval)
    inside = slice(bisect_right(knots, low), bisect_left(knots, high))
    finite = [end for end in (low, high) if isinstance(end, Fraction)]
    marks = [Fraction(x) for x in (*finite, *knots[inside][:1], *knots[inside][-1:])] or [
        Fraction()
    ]
    first, last = min(marks), max(marks)
    margin = max((last - first) / 3 or Fraction(2), abs(last) / 10**9)
    return (
        low if isinstance(low, Fraction) else first - margin,
        high if isinstance(high, Fraction) else last + margin,
    ), inside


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
