"""Best constants: the value reached at each width and depth, beside the best net of all."""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ivtheory.algebra import to_float
from ivtheory.formulas import parse_expression
from ivtheory.plots._fitting import alone_if_narrow, fitted
from ivtheory.plots._function import draw_pair, stacked_axes
from ivtheory.plots._style import (
    MARKERS,
    SERIES,
    add_legend,
    fit_title,
    plot_figure,
    set_title,
    style_axes,
)
from ivtheory.plots._text import shortened
from ivtheory.scenes import curve_of, number
from ivtheory.search import Best, case_text

_MOST_FUNCTIONS = 4


@fitted
def plot_best(found: Sequence[Best]) -> Figure:
    """With one size of net, or none, it shows each function of the best case instead."""
    title = f"The largest {shortened(found[0].expression, 120)} found"
    best = max(found, key=lambda best: best.value)
    if len(found) == 1 and len(best.functions) > 1:
        shown = list(best.functions)[:_MOST_FUNCTIONS]
        figure = plot_figure(
            (4 * len(shown), 5), title=f"{title}: {number(best.value)}{_ceiling(best)}"
        )
        columns = figure.subplots(2, len(shown), sharex="col").T
        for (top, bottom), name in zip(columns, shown, strict=True):
            _draw_function(top, bottom, best, name)
        return figure
    if best.width is None:
        figure = plot_figure((7, 5), title=title)
        draw_best(figure.subplots(), best)
        return figure
    figure = plot_figure((11, 5), title=title)
    ax, example = figure.subplots(1, 2, width_ratios=(1.1, 1))
    draw_values(ax, found)
    add_legend(ax)
    alone_if_narrow(ax)
    draw_best(example, best)
    return figure


def draw_values(ax: Axes, found: Sequence[Best]) -> dict[int, str]:
    """A line for each depth, under a dashed one for its upper bounds. It returns their colours."""
    heading, short = "Each point is proved, so is a lower bound on the supremum", "Values reached"
    style_axes(ax, x="width", y=shortened(found[0].expression, 50))
    set_title(ax, heading, short=short)
    colors = dict(zip(sorted({best.depth or 0 for best in found}), cycle(SERIES), strict=False))
    for (depth, color), marker in zip(colors.items(), cycle(MARKERS), strict=False):
        row = [best for best in found if best.depth == depth]
        values = [to_float(best.value) for best in row]
        label = f"{depth} hidden layer{'s' * (depth > 1)}"
        ax.plot([best.width or 0 for best in row], values, marker=marker, color=color, label=label)
        if bounded := [best for best in row if best.upper < math.inf]:
            widths, uppers = zip(*((x.width, to_float(x.upper)) for x in bounded), strict=True)
            style: dict[str, Any] = {
                "linestyle": "--",
                "marker": "_",
                "markersize": 14,
                "linewidth": 1,
            }
            ax.plot(widths, uppers, color=color, label="its proved upper bound", **style)
    ax.set_xticks(sorted({best.width or 0 for best in found}))
    ax.ticklabel_format(axis="y", useOffset=False)
    return colors


def draw_best(ax: Axes, best: Best) -> None:
    size = f"Width {best.width}, depth {best.depth}: it" if best.width else "It"
    title = f"{size} reaches {number(best.value)}{_ceiling(best)}"
    if not best.functions:
        ax.set_axis_off()
        fit_title(ax, f"{title}. The case is {shortened(case_text(best.case), 80)}")
        return
    top, bottom = stacked_axes(ax)
    _draw_function(top, bottom, best, list(best.functions)[-1])
    fit_title(top, title)


def _ceiling(best: Best) -> str:
    if best.upper == best.value:
        return ", which is proved to be the most"
    return f", and at most {number(best.upper)} is possible" if best.upper < math.inf else ""


def _draw_function(top: Axes, bottom: Axes, best: Best, name: str) -> None:
    curve, measures = (
        curve_of(best.functions[name], best.interval),
        parse_expression(best.expression).names,
    )
    draw_pair(top, bottom, curve, name=shortened(name, 24), measures=measures)
