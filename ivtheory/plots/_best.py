"""Best constants: the value reached at each width and depth, beside the best net of all."""

from collections.abc import Sequence
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ivtheory.algebra import to_float
from ivtheory.plots._fitting import alone_if_narrow, fitted
from ivtheory.plots._function import draw_pair, stacked_axes
from ivtheory.plots._style import (
    MARKERS,
    SERIES,
    add_legend,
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
        shown = dict(list(best.functions.items())[:_MOST_FUNCTIONS])
        figure = plot_figure((4 * len(shown), 5), title=f"{title}: {number(best.value)}")
        columns = figure.subplots(2, len(shown), sharex="col").T
        for (top, bottom), (name, f) in zip(columns, shown.items(), strict=True):
            draw_pair(top, bottom, curve_of(f, best.interval), name=shortened(name, 24))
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
    """A line for each depth. It returns their colours."""
    heading = "Each point is proved, so is a lower bound on the supremum"
    style_axes(ax, x="width", y=shortened(found[0].expression, 50))
    set_title(ax, heading, short="Proved lower bounds")
    colors = dict(zip(sorted({best.depth or 0 for best in found}), cycle(SERIES), strict=False))
    for (depth, color), marker in zip(colors.items(), cycle(MARKERS), strict=False):
        row = [best for best in found if best.depth == depth]
        values = [to_float(best.value) for best in row]
        label = f"{depth} hidden layer{'s' * (depth > 1)}"
        ax.plot([best.width or 0 for best in row], values, marker=marker, color=color, label=label)
    ax.set_xticks(sorted({best.width or 0 for best in found}))
    ax.ticklabel_format(axis="y", useOffset=False)
    return colors


def draw_best(ax: Axes, best: Best) -> None:
    size = f"Width {best.width}, depth {best.depth}: it" if best.width else "It"
    title = f"{size} reaches {number(best.value)}"
    if not best.functions:
        ax.set_axis_off()
        set_title(ax, f"{title}, at {shortened(case_text(best.case), 80)}")
        return
    name, function = list(best.functions.items())[-1]
    top, bottom = stacked_axes(ax)
    draw_pair(top, bottom, curve_of(function, best.interval), name=shortened(name, 24))
    set_title(top, title)
