"""Lemmas 4.4 and 4.7, tight and slack, and how they add up to Theorem 4.9."""

from fractions import Fraction
from itertools import accumulate, pairwise
from operator import mul

import numpy as np
from matplotlib.figure import Figure

from ivtheory.algebra import PiecewiseLinear, slope_variability
from ivtheory.networks import Affine, Network
from ivtheory.plots._curve import draw_curve, draw_slope, frame
from ivtheory.plots._function import draw_pair
from ivtheory.plots._network import plot_network, traced
from ivtheory.plots._style import COLORS, SMALL, add_legend, bare_figure, set_title, style_axes
from ivtheory.scenes import Curve, curve_of, number


def _as_sum(name: str, curve: Curve) -> str:
    """I of a function with flat tails, as the sum of its jumps."""
    jumps = "+".join(number(max(pair) - min(pair)) for pair in pairwise(curve.slopes))
    return f"I({name}′) = {jumps} = {number(curve.intrinsic)}"


def lemma_4_4() -> Figure:
    figure = bare_figure(
        size=(11, 7.6), title="Lemma 4.4: the I of a sum is at most the sum of the I"
    )
    f = PiecewiseLinear([(-2, 0), (-1, 1), (0, 0)])
    others = {
        "the kinks do not meet": PiecewiseLinear([(1, 0), (2, 1), (3, 0)]),
        "opposite kinks meet, and cancel": PiecewiseLinear([(-1, 0), (0, 1), (1, 0)]),
    }
    rows = figure.add_gridspec(2)
    for index, (reason, g) in enumerate(others.items()):
        part = figure.add_subfigure(rows[index])
        curves = {
            name: curve_of(h, (-3, 4)) for name, h in {"f": f, "g": g, "(f + g)": f + g}.items()
        }
        for (top, bottom), (name, curve) in zip(part.subplots(2, 3).T, curves.items(), strict=True):
            draw_pair(top, bottom, curve, name=name, beside=[*curves.values()])
            top.set_ylabel(name.strip("()"))
            bottom.set_ylabel("slope")
            set_title(top, _as_sum(name, curve))
        first, second, total = (curve.intrinsic for curve in curves.values())
        word, sign = ("Tight", "=") if total == first + second else ("Slack", "<")
        finding = f"{word}: {number(total)} {sign} {number(first)} + {number(second)}, as {reason}"
        part.suptitle(finding, x=0.01, ha="left", size=12, weight="bold", color=COLORS.blue)
    return figure


def lemma_4_7() -> Figure:
    title = "Lemma 4.7: ReLU never raises I, and lowers it only by erasing a drop in slope"
    figure = bare_figure(size=(10, 7), title=title)
    hills = PiecewiseLinear([(-3, -1), (-2, 0), (-1, -1), (1, 3), (3, -1)])
    cases = [hills + Fraction(1, 2), hills - 1]
    for (top, before, after), f in zip(figure.subplots(3, 2).T, cases, strict=True):
        whole, cut = curve_of(f, (-4, 4)), curve_of(f.relu(), (-4, 4))
        style_axes(top, y="value")
        frame(top, whole.t, np.array([-2.2, 3.5]))
        top.axhspan(top.get_ylim()[0], 0, color=COLORS.sky, alpha=0.15, linewidth=0)
        draw_curve(top, whole, dots=False, color=COLORS.grey, linestyle="--", lw=1.6, label="f")
        draw_curve(top, cut, dots=False, label="relu(f)")
        for t, value, (left, right) in zip(f.knots, f.values, pairwise(f.slopes), strict=True):
            if value <= 0 and right < left:
                label = f"sunken peak, drop {number(left - right)}"
                top.plot(float(t), float(value), "v", color=COLORS.red, ms=9, zorder=5, label=label)
        add_legend(top, loc="upper left")
        for ax, curve, name, color in (
            (before, whole, "f", COLORS.grey),
            (after, cut, "relu(f)", COLORS.blue),
        ):
            style_axes(ax, title=_as_sum(name, curve), y=f"slope of {name}")
            frame(ax, whole.t, whole.levels)
            draw_slope(ax, curve, color=color)
        after.set_xlabel("t")
        lost = whole.intrinsic - cut.intrinsic
        finding = f"Slack: I falls by {number(lost)}, twice the drop"
        top.set_title(
            finding if lost else "Tight: kinks move, but I stays",
            loc="left",
            size=12,
            weight="bold",
            color=COLORS.blue,
        )
    return figure


def budget() -> Figure:
    net = Network.from_weights(
        [[[1], [-1], [1]], [[1, -1, -1], [0, 1, -2]], [[1, -1]]], [[1, 0, -1], [-1, 1], [0]]
    )
    line = traced(net)
    norms = [
        max(np.abs(node.weights[0].fractions()).sum(axis=1)) if isinstance(node, Affine) else 1
        for node in net.nodes
    ]
    allowed = [2 * k for k in accumulate(norms, mul)]
    title = (
        "Theorem 4.9: I starts at 2, and only the weights can raise it, so it ends at most "
        f"2k∞ = {number(allowed[-1])}"
    )
    figure = bare_figure(size=(10.5, 7.8), title=title)
    graph, ax = figure.subplots(2, height_ratios=(1.2, 1))
    plot_network(net, ax=graph, title="")
    style_axes(ax, x="stage of the net", y="I of the slope")
    stages = np.arange(len(net.nodes))
    edges = np.append(stages, len(stages)) - 0.5
    ax.stairs([*map(float, allowed)], edges, fill=True, color=COLORS.sky, alpha=0.15)
    limit = "the budget: 2 × the layers' norms so far"
    ax.stairs([*map(float, allowed)], edges, baseline=None, color=COLORS.blue, lw=2.2, label=limit)
    for stage, units in zip(stages, line.functions, strict=True):
        spent = [*map(slope_variability, units)]
        places = stage + 0.24 * (np.arange(len(spent)) - (len(spent) - 1) / 2)
        label = "I of each unit" if stage == 0 else None
        bars = ax.bar(places, [*map(float, spent)], 0.2, color=COLORS.orange, label=label)
        ax.bar_label(bars, [*map(number, spent)], label_type="center", size=SMALL + 1)
        budget_text = number(allowed[stage])
        if norms[stage] != 1:
            budget_text = f"{number(allowed[stage - 1])} × {number(norms[stage])} = {budget_text}"
        ax.text(stage, allowed[stage] + 0.25, budget_text, ha="center", color=COLORS.blue)
    names = [
        f"layer {index // 2 + 1}\nnorm {number(norm)}" if isinstance(node, Affine) else "ReLU"
        for index, (node, norm) in enumerate(zip(net.nodes, norms, strict=True))
    ]
    ax.set_xticks(stages, ["input", *names[1:]])
    ax.grid(visible=False, axis="x")
    ax.locator_params(axis="y", integer=True)
    ax.margins(x=0, y=0.12)
    add_legend(ax, loc="upper left")
    return figure
