"""The false claims: a counterexample to each, and how badly the spectral remark fails."""

import math

import numpy as np
from matplotlib.figure import Figure

from ivtheory import examples
from ivtheory.algebra import slope_variability
from ivtheory.bounds import lipschitz_bound
from ivtheory.plots._counterexample import plot_counterexample
from ivtheory.plots._function import draw_pair, stacked_axes
from ivtheory.plots._gallery._paper import function_of
from ivtheory.plots._style import COLORS, SMALL, add_legend, bare_figure, set_title, style_axes
from ivtheory.scenes import curve_of, equals
from ivtheory.search import check

_WIDTHS = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)
_WIDTH_SHOWN = 16


def counterexample(claim: str) -> Figure:
    return plot_counterexample(check(claim))


def spectral_growth() -> Figure:
    ratios: dict[float, list[float]] = {2: [], math.inf: []}
    for net in map(examples.cosine_net, _WIDTHS):
        variability = slope_variability(function_of(net))
        for p, row in ratios.items():
            row.append(float(variability / (2 * lipschitz_bound(net, "atomic", p=p).value)))
    title = "The paper's limit I ≤ 2k holds for k∞, but for spectral norms it fails by any factor"
    figure = bare_figure(size=(11, 5), title=title)
    ax, example = figure.subplots(1, 2, width_ratios=(1.25, 1))
    heading = f"At width {_WIDTHS[-1]}, I is {ratios[2][-1]:.1f} times the supposed limit"
    style_axes(ax, title=heading, x="width n of the cosine net", y="I(h′) / 2k")
    top = 1.1 * ratios[2][-1]
    ax.axhspan(1, top, color=COLORS.red, alpha=0.06, linewidth=0)
    ax.axhline(1, color=COLORS.ink, linewidth=1)
    ax.text(_WIDTHS[-1], 1.08, "the limit, I = 2k", ha="right", va="bottom", size=SMALL + 1)
    ax.plot(_WIDTHS, ratios[2], "o-", color=COLORS.red, label="k₂, from spectral norms", zorder=3)
    ax.plot(_WIDTHS, ratios[math.inf], "s-", color=COLORS.blue, ms=5, label="k∞ (Theorem 4.9)")
    smooth = np.geomspace(_WIDTHS[0], _WIDTHS[-1])
    ax.plot(smooth, np.sqrt(2 * smooth) / np.pi, ":", color=COLORS.grey, label="√(2n) / π")
    ax.set(xscale="log", ylim=(0, top))
    ax.set_xticks(_WIDTHS[::2], map(str, _WIDTHS[::2]))
    ax.minorticks_off()
    add_legend(ax, loc="upper left", fontsize=SMALL + 1)
    net = examples.cosine_net(_WIDTH_SHOWN)
    limit = float(2 * lipschitz_bound(net, "atomic", p=2).value)
    curve = curve_of(function_of(net), view=(-1, _WIDTH_SHOWN))
    top_axes, bottom_axes = stacked_axes(example)
    draw_pair(top_axes, bottom_axes, curve, name="h")
    sides = f"I(h′) {equals(curve.intrinsic)}, but 2k₂ {equals(limit)}"
    set_title(top_axes, f"At width {_WIDTH_SHOWN}: {sides}")
    return figure
