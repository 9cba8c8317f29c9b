"""What a bound costs: the best fits that it allows, and each family's least bound."""

import math
from fractions import Fraction

import numpy as np
from matplotlib.figure import Figure

from ivtheory.algebra import PiecewiseLinear
from ivtheory.plots._curve import draw_curve
from ivtheory.plots._style import (
    COLORS,
    DASHES,
    MARKERS,
    SERIES,
    SMALL,
    add_legend,
    bare_figure,
    legend_below,
    style_axes,
)
from ivtheory.scenes import curve_of, equals, number
from ivtheory.synthesis import best_fit, least_bound, least_fit_bound

_FAMILY_NAMES = {
    "atomic": "deep ReLU, k∞",
    "atomic-shallow": "one hidden layer, k∞",
    "paired": "one hidden layer, paired bound",
    "maxmin": "MaxMin, k∞",
}
_MOST_OSCILLATIONS = 8
_PERIODS = 3


def fit_abs() -> Figure:
    samples = [(Fraction(i, 20), abs(Fraction(i, 20))) for i in range(-20, 21)]
    budgets = [Fraction(3, 2), Fraction(1), Fraction(1, 2)]
    return _fits("|t|", "[−1, 1]", samples, budgets)


def fit_sin() -> Figure:
    places = np.linspace(0, 2 * np.pi * _PERIODS, 48 * _PERIODS + 1)
    samples = [(Fraction(t), Fraction(np.sin(t))) for t in places]
    budgets = [Fraction(4), Fraction(2), Fraction(1)]
    return _fits("sin t", f"{_PERIODS} periods", samples, budgets)


def _fits(
    name: str, domain: str, samples: list[tuple[Fraction, Fraction]], budgets: list[Fraction]
) -> Figure:
    price = least_fit_bound(samples).value
    floor = f"{math.floor(100 * price) / 100:g}"
    title = f"{name} is 1-Lipschitz, but on {domain} a ReLU net for it needs k∞ ≥ {floor}"
    figure = bare_figure(size=(11, 4.6), title=title)
    ax, errors = figure.subplots(1, 2, width_ratios=(1.7, 1))
    style_axes(ax, title="The best that any ReLU net can do, at any size", x="t", y="output")
    style_axes(
        errors,
        title="The error grows as k∞ shrinks",
        x="k∞",
        y=f"least largest error, at {len(samples)} samples",
    )
    ax.plot(*np.array(samples, dtype=float).T, color="#B8B8B8", linewidth=5, label=name)
    steps = [price * Fraction(i, 20) for i in range(29)]
    least = [float(best_fit(samples, k=k).value) for k in steps]
    errors.plot([*map(float, steps)], least, color=COLORS.ink)
    colors = COLORS.blue, COLORS.green, COLORS.red
    for k, color, dashes, marker in zip(budgets, colors, DASHES, MARKERS, strict=False):
        fit = best_fit(samples, k=k)
        curve = curve_of(fit.function, fit.interval)
        draw_curve(
            ax, curve, dots=False, color=color, linestyle=dashes, lw=2, label=f"k∞ = {number(k)}"
        )
        place = float(k), float(fit.value)
        errors.plot(*place, marker, color=color, markersize=8)
        note = f"k∞ = {number(k)}: error {equals(fit.value)}"
        errors.annotate(note, place, (8, 4), textcoords="offset points", size=SMALL)
    errors.set_xlim(0, 1.45 * float(price))
    legend_below(ax, columns=4)
    return figure


def oscillations() -> Figure:
    counts = range(1, _MOST_OSCILLATIONS + 1)
    zigzags = [
        PiecewiseLinear([(i, (i + 1) % 2) for i in range(1, 2 * m)], left_slope=-1, right_slope=1)
        for m in counts
    ]
    title = "Every oscillation raises a ReLU net's least bound, although the slope never passes 1"
    figure = bare_figure(size=(11, 4.8), title=title)
    shapes, ax = figure.subplots(1, 2, width_ratios=(1, 1.7))
    style_axes(shapes, title="Zigzags with slopes ±1", x="t", y="valleys")
    shown = counts[:4]
    for count, f in zip(shown, zigzags, strict=False):
        curve = curve_of(f, (0, 2 * count))
        shapes.plot(curve.t, 0.6 * (curve.y - 0.5) + count, color=COLORS.ink, linewidth=2)
    shapes.set_yticks(shown)
    style_axes(ax, title="The least bound that computes each", x="valleys", y="least bound")
    for (family, name), color, marker in zip(_FAMILY_NAMES.items(), SERIES, MARKERS, strict=False):
        prices = [least_bound(f, family) for f in zigzags]
        ax.plot(counts, [*map(float, prices)], marker=marker, color=color, label=name)
        end = counts[-1], float(prices[-1])
        ax.annotate(
            number(prices[-1]), end, (8, 0), textcoords="offset points", va="center", size=SMALL
        )
    ax.set(xlim=(0.7, counts[-1] + 0.6), ylim=(0, None))
    add_legend(ax, loc="upper left", fontsize=SMALL + 1)
    return figure
