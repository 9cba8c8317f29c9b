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
from ivtheory.restriction import restrict
from ivtheory.scenes import curve_of, number
from ivtheory.search import Best


@fitted
def plot_best(found: Sequence[Best]) -> Figure:
    title = f"The largest {shortened(found[0].expression, 120)} found"
    figure = plot_figure((11, 5), title=title)
    ax, example = figure.subplots(1, 2, width_ratios=(1.1, 1))
    draw_values(ax, found)
    add_legend(ax)
    alone_if_narrow(ax)
    draw_best(example, max(found, key=lambda best: best.value))
    return figure


def draw_values(ax: Axes, found: Sequence[Best]) -> dict[int, str]:
    """A line for each depth. It returns their colours."""
    heading = "Each point is proved, so is a lower bound on the supremum"
    style_axes(ax, x="width", y=shortened(found[0].expression, 50))
    set_title(ax, heading, short="Proved lower bounds")
    colors = dict(zip(sorted({best.depth for best in found}), cycle(SERIES), strict=False))
    for (depth, color), marker in zip(colors.items(), cycle(MARKERS), strict=False):
        row = [best for best in found if best.depth == depth]
        values = [to_float(best.value) for best in row]
        label = f"{depth} hidden layer{'s' * (depth > 1)}"
        ax.plot([best.width for best in row], values, marker=marker, color=color, label=label)
    ax.set_xticks(sorted({best.width for best in found}))
    ax.ticklabel_format(axis="y", useOffset=False)
    return colors


def draw_best(ax: Axes, best: Best) -> None:
    top, bottom = stacked_axes(ax)
    draw_pair(top, bottom, curve_of(restrict(best.net, [0], [1])[0], None), name="h")
    set_title(top, f"Width {best.width}, depth {best.depth}: it reaches {number(best.value)}")
