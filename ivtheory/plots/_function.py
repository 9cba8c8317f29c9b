"""A function above its slope."""

from collections.abc import Collection, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ivtheory._support import IVTheoryError, show
from ivtheory.algebra import IntervalLike, PiecewiseLinear
from ivtheory.plots._curve import draw_curve, draw_slope, frame
from ivtheory.plots._fitting import fitted
from ivtheory.plots._fonts import fonts_of
from ivtheory.plots._style import (
    COLORS,
    figure_of,
    fit_title,
    headline,
    legend_below,
    plot_figure,
    style_axes,
)
from ivtheory.plots._text import Math, as_label
from ivtheory.scenes import Curve, Estimate, curve_of, equals, number


@fitted
def plot_function(
    function: PiecewiseLinear | Estimate,
    *,
    ax: Axes | Sequence[Axes] | None = None,
    interval: IntervalLike = None,
    name: str = "f",
    title: str | None = None,
    math: bool = False,
) -> Figure:
    """Draw f above f', with the jumps and the two tail terms that add up to I(f').

    `function` is exact, or a float64 estimate (knots, slopes, offsets), which is labelled as one.
    On an interval, only the slopes strictly inside it count. `ax` is a pair of axes, or one to
    split in two; by default the figure is new. With `math`, the parts of `name` and `title`
    between dollar signs are typeset. The figure is returned.
    """
    curve = curve_of(function, interval)
    name = as_label(name, math=math)
    finding = sum_of_terms(curve, name)
    finding = as_label(f"{title}\n{finding}" if title else finding, math=math)
    top, bottom = stacked_axes(ax)
    draw_pair(top, bottom, curve, name=name)
    legend_below(bottom, columns=2)
    if ax is None:
        headline(figure_of(top), finding)
    else:
        fit_title(top, finding)
    return figure_of(top)


def draw_pair(
    top: Axes,
    bottom: Axes,
    curve: Curve,
    *,
    name: str,
    beside: Sequence[Curve] = (),
    measures: Collection[str] = ("I",),
) -> None:
    """Draw the curve and its slope, on scales that would also hold the curves `beside` it."""
    label = Math if isinstance(name, Math) else str
    style_axes(top, y=label(f"{name}(t)"))
    style_axes(bottom, x="t", y=label(f"slope {name}′(t)"), short_y=label(f"{name}′(t)"))
    top.tick_params(labelbottom=False)
    frame(top, curve.t, np.concatenate([other.y for other in (curve, *beside)]))
    frame(bottom, curve.t, np.concatenate([[0], *(other.levels for other in (curve, *beside))]))
    draw_curve(top, curve)
    draw_slope(bottom, curve, measures=measures)


def sum_of_terms(curve: Curve, name: str) -> str:
    terms = [number(term) for term in (curve.tails[0], curve.variation, curve.tails[1])]
    relation = "≈" if any("≈" in term for term in terms) else "="
    total = " + ".join(term.lstrip("≈") for term in terms)
    finding = f"I({name}′) {relation} {total} {equals(curve.intrinsic)}"
    return finding if curve.exact else f"{finding} (float64 estimate)"


def stacked_axes(ax: object) -> tuple[Axes, Axes]:
    if ax is None:
        top, bottom = plot_figure((7, 5)).subplots(2, sharex=True)
        return top, bottom
    if isinstance(ax, Axes):
        ax.set_axis_off()
        top = ax.inset_axes((0, 0.53, 1, 0.47))
        return top, ax.inset_axes((0, 0, 1, 0.47), sharex=top)
    pair = list(ax) if isinstance(ax, Sequence | np.ndarray) else []
    if len(pair) != 2 or not all(isinstance(item, Axes) for item in pair):
        raise IVTheoryError(f"ax is {show(ax)}, but must be a matplotlib Axes, or a pair of them")
    return pair[0], pair[1]


def key_below(figure: Figure) -> None:
    """One legend for all the slopes in a figure."""
    handles = [
        Line2D([], [], color=COLORS.orange, linewidth=3, label="jumps, which add up to V"),
        Line2D([], [], color=COLORS.green, linewidth=5, label="tail terms; with them, I"),
    ]
    size = fonts_of(figure).legend
    figure.legend(
        handles=handles, loc="outside lower center", ncols=2, frameon=False, fontsize=size
    )
