"""Certificates: what Proposition 2.2 allows, and how little of it k_inf can certify."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from ivtheory.plots._curve import draw_curve
from ivtheory.plots._style import COLORS, SMALL, add_legend, bare_figure, style_axes
from ivtheory.scenes import curve_of, equals, number
from ivtheory.separation import SeparationClassifier
from ivtheory.synthesis import Separator, best_radius

_COUNTS = range(2, 13)
_COUNTS_SHOWN = (2, 4, 8)


def proposition_2_2() -> Figure:
    turns = np.linspace(0.6 * np.pi, 3.1 * np.pi, 22)
    spiral = np.round(4 * turns / np.pi * np.array([np.cos(turns), np.sin(turns)])).T / 4
    inputs, labels = np.vstack([spiral, -spiral]), np.repeat([1, -1], len(spiral))
    title = (
        "Proposition 2.2: if the classes are c apart, some classifier keeps each label within c/2"
    )
    figure = bare_figure(size=(10.5, 5.1), title=title)
    reach = np.abs(inputs).max() + 0.7
    steps = np.linspace(-reach, reach, 420)
    grid = np.stack(np.meshgrid(steps, steps), axis=-1)
    colors = LinearSegmentedColormap.from_list("score", [COLORS.red, "white", COLORS.blue], 255)
    panels = figure.subplots(1, 2)
    for ax, p, norm in zip(panels, (math.inf, 2), ("max-norm", "2-norm"), strict=True):
        classifier = SeparationClassifier(inputs, labels, p=p)
        scores = classifier(grid.reshape(-1, 2))[:, -1].reshape(grid.shape[:2])
        radius = float(classifier.radius)
        heading = (
            f"In the {norm}, c {equals(classifier.c)}: every radius is {number(classifier.radius)}"
        )
        style_axes(ax, title=heading, x="x₁", y="x₂")
        ax.grid(visible=False)
        extent = -reach, reach, -reach, reach
        image = ax.imshow(scores, cmap=colors, vmin=-1, vmax=1, origin="lower", extent=extent)
        for x, y in inputs:
            square = Rectangle((x - radius, y - radius), 2 * radius, 2 * radius)
            ball = Circle((x, y), radius) if p == 2 else square
            ball.set(fill=False, edgecolor=COLORS.grey, linewidth=0.6, linestyle=":")
            ax.add_patch(ball)
        for label, marker in ((1, "o"), (-1, "^")):
            style: dict[str, Any] = {"mfc": "white", "mec": COLORS.ink, "ms": 5, "mew": 0.8}
            ax.plot(*inputs[labels == label].T, marker, label=f"label {number(label)}", **style)
        add_legend(ax, loc="upper left", handletextpad=0)
    bar = figure.colorbar(image, ax=panels, shrink=0.75, ticks=(-1, 0, 1))
    bar.set_label("score f(x), whose slope is at most 2/c")
    return figure


def _alternating(count: int) -> list[tuple[int, int]]:
    return [(t, (-1) ** t) for t in range(count)]


def alternating_radius() -> Figure:
    best: dict[int, Separator] = {m: best_radius(_alternating(m)) for m in _COUNTS}
    title = "The more often labels alternate, the less k∞ can certify, although the gap c stays 1"
    figure = bare_figure(size=(11, 5.4), title=title)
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
