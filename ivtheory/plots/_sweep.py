"""A sweep: how each claim's ratio is distributed, above the net on which it is largest."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ivtheory.networks import WEIGHT_LAWS
from ivtheory.plots._fitting import alone_if_narrow, fitted
from ivtheory.plots._function import draw_pair, key_below
from ivtheory.plots._style import (
    COLORS,
    DASHES,
    SERIES,
    fit_title,
    legend_below,
    plot_figure,
    style_axes,
)
from ivtheory.scenes import curve_of, equals
from ivtheory.search.sweeps import BINS_PER_UNIT, Sweep


@fitted
def plot_sweep(sweep: Sweep) -> Figure:
    plan = sweep.plan
    kind = "ReLU" if plan.activation == "relu" else plan.activation
    title = f"{plan.formula or 'I(h′)'} in {plan.nets:,} random {kind} networks"
    figure = plot_figure((13 if plan.formula is None else 7, 8.5), title=title)
    columns = figure.subplots(3, len(plan.claims), height_ratios=(3, 2, 2), squeeze=False).T
    for name, (spread, top, bottom) in zip(plan.claims, columns, strict=True):
        _draw_distribution(spread, sweep, name)
        _draw_tightest(top, bottom, sweep, name)
    middle = columns[len(columns) // 2][0]
    legend_below(middle, columns=len(WEIGHT_LAWS))
    alone_if_narrow(middle)
    key_below(figure)
    return figure


def _ratio_name(sweep: Sweep, name: str) -> str:
    return sweep.plan.claims[name].ratio_name.replace("k_inf", "k∞").replace("k_2", "k₂")


def _draw_distribution(ax: Axes, sweep: Sweep, name: str) -> None:
    total = sweep.total(name)
    count = f"{total.violations:,} violation{'s' * (total.violations != 1)}"
    title, x = count if sweep.plan.formula else f"{name}: {count}", _ratio_name(sweep, name)
    style_axes(
        ax, title=title, x=f"{x}, in float64", y="nets with a larger ratio", short_y="nets above"
    )
    for law, color, dashes in zip(WEIGHT_LAWS, SERIES, DASHES, strict=False):
        if law in sweep.plan.laws:
            tally = sweep.total(name, law=law)
            above = tally.nets - np.cumsum(tally.histogram)
            ratios = np.arange(len(above)) / BINS_PER_UNIT
            ax.step(ratios, above, where="post", color=color, linestyle=dashes, label=law)
    right = max(1.2, len(total.histogram) / BINS_PER_UNIT + 0.1)
    ax.axvspan(1, right, color=COLORS.red, alpha=0.08, linewidth=0)
    ax.set(xlim=(0, right), ylim=(0.7, max(total.nets, 10)))
    ax.set_yscale("log")


def _draw_tightest(top: Axes, bottom: Axes, sweep: Sweep, name: str) -> None:
    found = sweep.tightest[name][0]
    draw_pair(top, bottom, curve_of(found.comparison.functions["h"], None), name="h")
    ratio = f"{_ratio_name(sweep, name)} {equals(found.comparison.ratio or 0)}"
    fit_title(top, f"Tightest: {found.family}\n{found.comparison if sweep.plan.formula else ratio}")
