"""Certificates: what Proposition 2.2 allows, and how little of it k_inf can certify."""

from fractions import Fraction

import numpy as np
from matplotlib.figure import Figure

from ivtheory.plots._curve import curve_of, draw_curve
from ivtheory.plots._style import COLORS, SMALL, add_legend, new_figure, style_axes
from ivtheory.plots._text import number
from ivtheory.synthesis import Separator, best_radius

_COUNTS = range(2, 13)
_COUNTS_SHOWN = (2, 4, 8)


def _alternating(count: int) -> list[tuple[int, int]]:
    return [(t, (-1) ** t) for t in range(count)]


def alternating_radius() -> Figure:
    best: dict[int, Separator] = {m: best_radius(_alternating(m)) for m in _COUNTS}
    title = "The more often labels alternate, the less k∞ can certify, although the gap c stays 1"
    figure = new_figure(size=(11, 5.4), title=title)
    grid = figure.add_gridspec(len(_COUNTS_SHOWN), 2, width_ratios=(1.2, 1))
    for row, count in enumerate(_COUNTS_SHOWN):
        ax = figure.add_subplot(grid[row, 0])
        found, is_last = best[count], count == _COUNTS_SHOWN[-1]
        heading = f"{count} points: the best radius is {number(found.radius)}"
        style_axes(ax, title=heading, x="t" * is_last, y="label")
        draw_curve(ax, curve_of(found.function, found.interval), dots=False, label="the best score")
        t, labels = np.array(_alternating(count)).T
        for radius, color, name in (
            (found.ceiling, COLORS.pale, "within c/2"),
            (found.radius, COLORS.green, "certified by k∞"),
        ):
            ax.barh(labels, 2 * float(radius), 0.6, t - float(radius), color=color, label=name)
        ax.plot(t, labels, "o", color=COLORS.ink, markersize=3.5, zorder=5)
        ax.set(xlim=(-0.6, _COUNTS_SHOWN[-1] - 0.4), ylim=(-1.5, 1.5), yticks=(-1, 1))
        ax.tick_params(labelbottom=is_last)
        if row == 0:
            add_legend(ax, loc="center right")
    ax = figure.add_subplot(grid[:, 1])
    heading = "The best radius of any ReLU net, at any size"
    style_axes(ax, title=heading, x="number of points m", y="certified radius")
    ceilings = [float(found.ceiling) for found in best.values()]
    radii = [Fraction(found.radius) for found in best.values()]
    ax.plot(_COUNTS, ceilings, "--", color=COLORS.grey, lw=2, label="Proposition 2.2: c/2")
    ax.plot(_COUNTS, [*map(float, radii)], "o-", color=COLORS.green, label="k∞: c / (2(m − 1))")
    for count, radius in list(zip(_COUNTS, radii, strict=True))[::2]:
        place = count, float(radius)
        ax.annotate(number(radius), place, (3, 7), textcoords="offset points", size=SMALL)
    ax.set(xlim=(1.5, _COUNTS[-1] + 1), ylim=(0, 0.56))
    add_legend(ax, loc="center right", fontsize=SMALL + 1)
    return figure
