"""I beside its ceiling, layer by layer."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from ivtheory.algebra import to_float
from ivtheory.analysis import Spending
from ivtheory.plots._fitting import fitted, is_small
from ivtheory.plots._style import (
    COLORS,
    TIGHT_LEGEND,
    add_legend,
    plot_figure,
    set_title,
    style_axes,
)


@fitted
def plot_depth(layers: Sequence[Spending], *, title: str) -> Figure:
    figure = plot_figure((8, 6), title=title)
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    places = np.arange(len(layers))
    for values, label, style in (
        ([to_float(layer.ceiling) for layer in layers], "path ceiling (exact)", "s--"),
        ([layer.intrinsic for layer in layers], "I (float64)", "o-"),
    ):
        color = COLORS.blue if style == "o-" else COLORS.red
        shown = [value if 0 < value < np.inf else np.nan for value in values]
        top.plot(places, shown, style, color=color, label=label, markersize=4)
    if any(layer.ceiling for layer in layers):
        top.set_yscale("log")
    style_axes(top, y="sum over the layer's units", short_y="sum")
    if is_small(top):
        add_legend(top, loc="lower center", bbox_to_anchor=(0.45, 1), ncols=2, **TIGHT_LEGEND)
    else:
        add_legend(top)

    bottom.bar(places, [100 * layer.share for layer in layers], color=COLORS.sky)
    style_axes(bottom, x="layer of activations", y="ceiling used (%)", short_y="% used")
    set_title(bottom, "I as a share of the layer's ceiling", short="")
    names = dict(enumerate(layer.name for layer in layers))
    bottom.locator_params("x", nbins=20, steps=None, integer=True, min_n_ticks=1)
    bottom.xaxis.set_major_formatter(FuncFormatter(lambda x, _: names.get(round(x), "")))
    return figure
