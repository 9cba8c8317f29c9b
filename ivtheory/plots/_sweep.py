"""A sweep: how each claim's ratio is distributed, above the net on which it is largest."""

from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ivtheory.networks import WEIGHT_LAWS
from ivtheory.plots._fitting import alone_if_narrow, fitted
from ivtheory.plots._function import draw_pair, key_below
from ivtheory.plots._style import (
    COLORS,
    DASHES,
    MARKERS,
    SERIES,
    fit_title,
    legend_below,
    plot_figure,
    style_axes,
)
from ivtheory.plots._text import shortened, typeset
from ivtheory.scenes import curve_of, equals
from ivtheory.search.sweeps import BINS_PER_UNIT, Averages, Sweep, range_text


@fitted
def plot_sweep(sweep: Sweep | Averages) -> Figure:
    """Draw what `sweep` returns."""
    plan, chains = sweep.plan, sweep.plan.family.chains
    kind = "cases" if chains is None else f"{chains.activation} networks"
    kind = "ReLU networks" if kind == "relu networks" else shortened(kind, 60)
    title = f"{shortened(typeset(plan.formula or 'I(h′)'), 80)} in {plan.nets:,} random {kind}"
    if isinstance(sweep, Averages):
        return _plot_averages(sweep, title)
    figure = plot_figure((13 if plan.formula is None else 7, 8.5), title=title)
    columns = figure.subplots(3, len(plan.claims), height_ratios=(3, 2, 2), squeeze=False).T
    for name, (spread, top, bottom) in zip(plan.claims, columns, strict=True):
        _draw_distribution(spread, sweep, name)
        _draw_tightest(top, bottom, sweep, name)
    middle = columns[len(columns) // 2][0]
    legend_below(middle, columns=len(WEIGHT_LAWS))
    alone_if_narrow(middle)
    if plan.formula is None:
        key_below(figure)
    return figure


def _plot_averages(averages: Averages, title: str) -> Figure:
    """A panel for each law, with a line for each depth."""
    plan = averages.plan
    figure = plot_figure((max(7, 3.2 * len(plan.laws)), 4.6), title=title)
    axes = figure.subplots(1, len(plan.laws), sharey=True, squeeze=False)[0]
    x = "knots" if plan.family.chains is None else "hidden units in all"
    for ax, law in zip(axes, plan.laws, strict=True):
        y = f"{shortened(plan.formula or '', 40)}, in float64" if ax is axes[0] else ""
        style_axes(ax, title=law, x=x, y=y)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        found = {s: m for s, m in averages.families.items() if s.law == law and m.met}
        depths = sorted({len(stratum.shape) for stratum in found})
        for depth, color, marker in zip(depths, cycle(SERIES), cycle(MARKERS)):
            sizes = [sum(stratum.shape) for stratum in found if len(stratum.shape) == depth]
            row = [moments for stratum, moments in found.items() if len(stratum.shape) == depth]
            low, high = ([moments.quantile(share) for moments in row] for share in (0.05, 0.95))
            ax.vlines(sizes, low, high, color=color, alpha=0.25, linewidth=7)
            margins = [m.confidence_interval[1] - m.mean if m.met > 1 else 0 for m in row]
            label = f"{depth} hidden layer{'s' * (depth > 1)}" if plan.family.chains else "mean"
            means = [moments.mean for moments in row]
            ax.errorbar(sizes, means, margins, color=color, marker=marker, capsize=3, label=label)
    handles, labels = axes[0].get_legend_handles_labels()
    figure.legend(
        handles,
        labels,
        title="Means with 95% confidence intervals. A pale bar holds the middle 90% of the values.",
        loc="outside lower center",
        ncols=4,
        frameon=False,
    )
    return figure


def _ratio_name(sweep: Sweep, name: str) -> str:
    return typeset(sweep.plan.claims[name].ratio_name)


def _draw_distribution(ax: Axes, sweep: Sweep, name: str) -> None:
    total = sweep.total(name)
    count = (
        f"{range_text(*sweep.violations(name))} violation{'s' * (sweep.violations(name)[1] != 1)}"
    )
    title, x = count if sweep.plan.formula else f"{name}: {count}", _ratio_name(sweep, name)
    style_axes(
        ax, title=title, x=f"{x}, in float64", y="nets with a larger ratio", short_y="nets above"
    )
    for law, color, dashes in zip(WEIGHT_LAWS, cycle(SERIES), cycle(DASHES)):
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
    """Of several functions, the first that is measured and is no variable."""
    found = sweep.tightest[name][0]
    shown = sorted(found.comparison.functions.items(), key=lambda item: item[0] in found.case)
    if shown:
        curve = curve_of(shown[0][1], sweep.plan.family.interval)
        measures = sweep.plan.claims[name].formula.names
        draw_pair(top, bottom, curve, name=shortened(shown[0][0], 24), measures=measures)
        if sweep.plan.formula:
            legend_below(bottom, columns=3)
    else:
        top.set_axis_off()
        bottom.set_axis_off()
    ratio = f"{_ratio_name(sweep, name)} {equals(found.comparison.ratio or 0)}"
    sides = typeset(str(found.comparison))
    fit_title(top, f"Tightest: {found.stratum}\n{sides if sweep.plan.formula else ratio}")
