"""The paper's Figures 1, 3a and 3b, and the comparison of families, drawn from a reproduction."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ivtheory.algebra import Floats
from ivtheory.plots._fitting import alone_if_narrow, fitted, is_small
from ivtheory.plots._fonts import fonts_of
from ivtheory.plots._style import (
    COLORS,
    DASHES,
    MARKERS,
    SERIES,
    add_legend,
    legend_below,
    plot_figure,
    set_title,
    style_axes,
)
from ivtheory.reproduction import (
    ATOMIC,
    NORM_NAMES,
    PAIRED,
    Group,
    Line,
    Outcome,
    Reproduction,
    TrainedFamily,
    percent,
)

_CURVE_POINTS = 400
_UNSEEN_VARIATION = 0.02


@fitted
def plot_penalties(result: Reproduction, data: str) -> Figure:
    """Figure 1: certified accuracy under each atomic penalty, shallow and deep, in L∞ and L2."""
    title = f"Figure 1. What an atomic penalty certifies, and what it costs in accuracy\n{data}"
    figure = plot_figure((10, 8.2), title=title)
    groups = [
        Group("atomic", p, depth, "penalty") for depth in ("shallow", "deep") for p in (math.inf, 2)
    ]
    for letter, ax, group in zip("abcd", figure.subplots(2, 2).flat, groups, strict=True):
        plain, *penalised = result.members(group)
        _draw_accuracy(ax, plain, plain.strength, COLORS.grey, "-")
        for index, outcome in enumerate(penalised):
            _draw_accuracy(ax, outcome, outcome.strength, SERIES[index], DASHES[index])
        _frame_accuracy(ax, plain, f"({letter}) {group.depth}, {NORM_NAMES[group.p]}")
        add_legend(ax, loc="upper right")
    alone_if_narrow(figure.axes[0])
    return figure


@fitted
def plot_paired_against_atomic(result: Reproduction, data: str) -> Figure:
    """Figure 3a, with the margin loss beside the paper's."""
    paired, atomic = result.best(PAIRED), result.best(ATOMIC)
    title = (
        f"Figure 3a. At radius {paired.radius}, paired certifies "
        f"{percent(paired.certified())} and atomic {percent(atomic.certified())}\n{data}"
    )
    figure = plot_figure((8.6, 5.4), title=title)
    ax = figure.add_subplot()
    for outcome, color, name, margin_method in (
        (paired, COLORS.blue, "paired", "paired-sdp"),
        (atomic, COLORS.red, "atomic", "path"),
    ):
        by_margin = result.best(Group(margin_method, math.inf, "shallow", "margin"))
        loss = "path bound, margin loss" if margin_method == "path" else "margin loss"
        for each, text, dashes in ((outcome, outcome.strength, "-"), (by_margin, loss, "--")):
            _draw_accuracy(ax, each, f"{name}, {text}: {percent(each.certified())}", color, dashes)
    ax.axvline(float(paired.radius), color=COLORS.grey, linewidth=0.8)
    _frame_accuracy(ax, paired, "Solid: the paper's loss. Dashed: not in the paper.")
    legend_below(ax, columns=2)
    return figure


@fitted
def plot_line(result: Reproduction, data: str) -> Figure:
    """Figure 3b: both networks along the line, each over its own bound, and how I adds up."""
    paired = result.paired_line
    lines = {"paired network": paired, "atomic network": result.atomic_on_paired_line}
    verdict = "above" if paired.ratio > 1 else "within"
    title = (
        f"Figure 3b. The paired network has I ≈ {2 * float(paired.ratio):.3f} k, {verdict} the "
        f"atomic ceiling\n{data}"
    )
    figure = plot_figure((8.6, 8), title=title)
    values, slopes, totals = figure.subplots(3, sharex=True)
    low, high = _window(lines)
    everywhere = "R" if is_small(totals) else "the whole line"
    for (name, line), color, dashes in zip(
        lines.items(), (COLORS.blue, COLORS.red), DASHES, strict=False
    ):
        knots, levels, running = _steps(line)
        t = np.concatenate([[low], knots[(low < knots) & (knots < high)], [high]])
        pieces = np.searchsorted(knots, t, side="right")
        style = {"color": color, "linestyle": dashes, "linewidth": 1.8}
        values.plot(t, line.function.sample(t) / _scale(line), **style)
        slopes.step(t, levels[pieces], where="post", **style)
        label = f"{name}: I ≈ {2 * float(line.ratio):.3f} k on {everywhere}"
        heights = [0, *running[pieces], 2 * float(line.ratio)]
        totals.plot([low, *t, high], heights, drawstyle="steps-post", label=label, **style)
    first, second = paired.pair
    style_axes(values, title=f"h is output {first} minus output {second}", y="h(t) / k")
    style_axes(slopes, y="slope h′(t) / k")
    slopes.axhline(0, color=COLORS.grey, linewidth=0.8)
    style_axes(
        totals,
        x="t, along a direction of max-norm 1",
        y="I so far / k",
    )
    set_title(totals, "I adds the first slope, every jump and the last slope", short="")
    totals.axhline(2, color=COLORS.ink, linewidth=0.9)
    totals.annotate(
        "Theorem 4.9's ceiling",
        (low, 2),
        xytext=(8, 3),
        textcoords="offset points",
        size=fonts_of(totals).small,
        color=COLORS.ink,
    )
    totals.set_ylim(0, 1.12 * max(2, 2 * float(paired.ratio)))
    legend_below(totals, columns=2)
    alone_if_narrow(totals)
    return figure


@fitted
def plot_families(families: Sequence[TrainedFamily], data: str) -> Figure:
    """I / 2k of each family on segments between classes, against Theorem 4.9's ceiling."""
    top = max(families, key=lambda family: family.segments.best.ratio)
    title = (
        f"Between classes, the {top.label} network spends up to "
        f"{float(top.segments.best.ratio):.2f} times the ReLU ceiling\n{data}"
    )
    figure = plot_figure((10.5, 5.2), title=title)
    ceilings = {math.inf: "any ReLU net", 2: "a shallow ReLU net"}
    labels = list(dict.fromkeys(family.label for family in families))
    for ax, (p, ceiling) in zip(figure.subplots(1, 2, sharey=True), ceilings.items(), strict=True):
        members = [family for family in families if family.settings.p == p]
        for family in members:
            ratios, index = np.sort(family.segments.ratios), labels.index(family.label)
            label = f"{family.label}: {percent(family.certified)} certified"
            ranks = np.arange(1, len(ratios) + 1)
            ax.plot(ranks, ratios, MARKERS[index], color=SERIES[index], markersize=3, label=label)
        ax.axhline(1, color=COLORS.ink, linewidth=0.9, label=f"the ceiling of {ceiling}")
        style_axes(
            ax,
            title=f"{NORM_NAMES[p]}, radius {members[0].settings.margin:g}",
            x="segments, in order of I / 2k",
            y="I / 2k, for a direction of norm 1",
            short_y="I / 2k",
        )
        ax.set_ylim(0, 1.1 * max(1, float(top.segments.best.ratio)))
        legend_below(ax, columns=2)
        if p == top.settings.p:
            alone_if_narrow(ax)
    return figure


def _draw_accuracy(ax: Axes, outcome: Outcome, label: str, color: str, dashes: str) -> None:
    radii = np.linspace(0, outcome.reach, _CURVE_POINTS)
    shares = [outcome.certificates["test"].accuracy(radius) for radius in radii]
    ax.plot(radii, shares, label=label, color=color, linestyle=dashes, linewidth=1.8)


def _frame_accuracy(ax: Axes, outcome: Outcome, title: str) -> None:
    style_axes(
        ax,
        title=title,
        x=f"{NORM_NAMES[outcome.p]} radius",
        y="test samples certified",
        short_y="certified",
    )
    ax.set(xlim=(-0.01 * outcome.reach, outcome.reach), ylim=(-0.02, 1.02))
    ax.yaxis.set_major_formatter(PercentFormatter(1))


def _scale(line: Line) -> float:
    return float(line.bound) or 1.0


def _steps(line: Line) -> tuple[Floats, Floats, Floats]:
    """The knots; and for each piece, its slope and the variation from 0 up to it, over k."""
    levels = np.array(line.function.slopes, dtype=float) / _scale(line)
    knots = np.array(line.function.knots, dtype=float)
    return knots, levels, np.cumsum(np.abs(np.diff(levels, prepend=0)))


def _window(lines: Mapping[str, Line]) -> tuple[float, float]:
    """Wide enough for nearly all of each variation. Faint units put knots very far away."""
    ends = [0.0]
    for line in lines.values():
        knots, _, running = _steps(line)
        if len(knots):
            shares = (running[1:] - running[0]) / (running[-1] - running[0] or 1)
            inner = np.searchsorted(shares, [_UNSEEN_VARIATION, 1 - _UNSEEN_VARIATION])
            ends += knots[np.minimum(inner, len(knots) - 1)].tolist()
    padding = 0.15 * (max(ends) - min(ends)) or 1.0
    return min(ends) - padding, max(ends) + padding
