"""A network on matplotlib's axes, with each unit's I beside its ceiling."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ivtheory._support import LimitError
from ivtheory.algebra import IntervalLike
from ivtheory.networks import Network
from ivtheory.plots._fitting import fitted, is_small
from ivtheory.plots._paint import Repainting, sketching
from ivtheory.plots._style import (
    axes_or_new,
    figure_of,
    fit_title,
    headline,
    legend_below,
)
from ivtheory.plots._text import as_label
from ivtheory.scenes import (
    COLORS,
    Traced as Traced,
    equals,
    number,
    sketch_network,
    sketch_wiring,
    traced as traced,
)

_MOST_COLUMNS = 64


@fitted
def plot_network(
    net: Network,
    point: object = None,
    direction: object = None,
    *,
    ax: Axes | None = None,
    interval: IntervalLike = None,
    title: str | None = None,
    math: bool = False,
) -> Figure:
    """Draw the network along the line point + t direction, each unit with its I and its ceiling.

    The point is 0 by default, and with one input the direction is 1. Units too small to write in
    are dots, filled by the share of the ceiling that they use. With `math`, the parts of `title`
    between dollar signs are typeset. The figure is returned.
    """
    line = traced(net, point, direction, interval)
    columns = len(line.wiring.columns)
    if columns > _MOST_COLUMNS:
        raise LimitError(f"cannot draw {columns:,} layers; the limit is {_MOST_COLUMNS}")
    size = np.clip((2.1 * columns, 1.6 + 1.1 * line.wiring.tallest), (7, 3.6), (14, 8))
    axes = axes_or_new(ax, tuple(size))
    draw_keyed_network(axes, line)
    output = max(((len(net.nodes) - 1, i) for i in range(net.output_size)), key=line.share)
    name = "The output" if net.output_size == 1 else f"Output {output[1]}"
    finding = (
        f"{name} has I {equals(line.used(output))}; its ceiling is {number(line.ceiling(output))}"
    )
    heading = finding if title is None else as_label(title, math=math)
    if ax is None:
        headline(figure_of(axes), heading)
    else:
        fit_title(axes, heading)
    return figure_of(axes)


def draw_keyed_network(ax: Axes, line: Traced) -> None:
    handles = [
        Line2D([], [], color=COLORS.blue),
        Line2D([], [], color=COLORS.red, linestyle="--"),
        Line2D([], [], color=COLORS.orange, linewidth=4, solid_capstyle="butt"),
    ][: 2 + line.has_gauges]
    Repainting(ax, partial(_draw_and_name, ax, line, handles))
    legend_below(ax, columns=3, handles=handles)


def _draw_and_name(ax: Axes, line: Traced, handles: list[Line2D]) -> None:
    cards = draw_network(ax, line)
    used = "in each unit: I ≤ its ceiling" if cards else "I / ceiling; on top, the largest I"
    labels = ["positive weight", "negative", used]
    if is_small(ax):
        labels = ["positive", "negative", "I ≤ ceiling" if cards else "I / ceiling"]
    for handle, label in zip(handles, labels, strict=False):
        handle.set_label(label)


def draw_network(ax: Axes, line: Traced) -> bool:
    """Draw each unit as a card if there is room, and say whether there was."""
    with sketching(ax, bare=True) as sketch:
        return sketch_network(sketch, line)


def draw_wiring(ax: Axes, net: Network) -> None:
    with sketching(ax, bare=True) as sketch:
        sketch_wiring(sketch, net)
