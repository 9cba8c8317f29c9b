"""I beside its ceiling, layer by layer."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ivtheory.algebra import to_float
from ivtheory.analysis import Spending
from ivtheory.plots._style import COLORS, add_legend, new_figure, style_axes


def plot_depth(layers: Sequence[Spending], *, title: str) -> Figure:
    figure = new_figure(size=(8, 6), title=title)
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
    style_axes(top, y="sum over the layer's units")
    add_legend(top)

    shares = np.array([1, *(layer.share for layer in layers)])
    kept = np.divide(shares[1:], shares[:-1], out=np.zeros(len(layers)), where=shares[:-1] > 0)
    bottom.bar(places, 100 * kept, color=COLORS.sky)
    style_axes(
        bottom,
        title="Each layer's share of its ceiling, against the share before it",
        x="layer of activations",
        y="kept (%)",
    )
    names = dict(enumerate(layer.name for layer in layers))
    bottom.xaxis.set_major_locator(MaxNLocator(20, integer=True, min_n_ticks=1))
    bottom.xaxis.set_major_formatter(FuncFormatter(lambda x, _: names.get(round(x), "")))
    return figure
