"""A function and its slope on matplotlib's axes."""

from collections.abc import Collection
from functools import partial
from typing import Any

from matplotlib.axes import Axes

from ivtheory.algebra import Floats
from ivtheory.plots._paint import Repainting, sketching
from ivtheory.scenes import (
    COLORS,
    Curve,
    sketch_curve,
    sketch_slope,
)


def draw_curve(ax: Axes, curve: Curve, **options: Any) -> None:
    with sketching(ax) as sketch:
        sketch_curve(sketch, curve, **options)


def draw_slope(
    ax: Axes, curve: Curve, *, color: str = COLORS.blue, measures: Collection[str] = ("I",)
) -> None:
    """The axes' limits must be final."""
    Repainting(ax, partial(_paint_slope, ax, curve, color, measures))


def _paint_slope(ax: Axes, curve: Curve, color: str, measures: Collection[str]) -> None:
    with sketching(ax) as sketch:
        sketch_slope(sketch, curve, color=color, measures=measures)


def frame(ax: Axes, t: Floats, heights: Floats) -> None:
    """Set limits that hold these points, with a margin."""
    ax.set_xlim(*_padded(t.min(), t.max(), 0.02))
    ax.set_ylim(*_padded(heights.min(), heights.max(), 0.1))
    ax.locator_params(nbins=6, steps=[1, 2, 5, 10])


def _padded(low: float, high: float, share: float) -> tuple[float, float]:
    margin = max(share * (high - low), 1e-12 * abs(high)) if high > low else max(abs(high) / 2, 1)
    return low - margin, high + margin
