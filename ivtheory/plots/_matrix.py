"""A matrix: its entries, and for one with two rows, where it sends the unit ball."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from ivtheory.linalg import LinearMap
from ivtheory.plots._fonts import fonts_of
from ivtheory.plots._paint import Repainting
from ivtheory.plots._style import (
    COLORS,
    fit_title,
    legend_below,
    size_in_points,
    style_axes,
)
from ivtheory.plots._text import shortened
from ivtheory.scenes import NORMAL, number

_MOST_WRITTEN = 8


def draw_entries(ax: Axes, name: str, matrix: LinearMap) -> None:
    """Write a small matrix in brackets, and shade a large one."""
    entries: Any = matrix.fractions()
    rows, columns = matrix.shape
    style_axes(ax, x="column", y="row")
    fit_title(ax, f"{shortened(name, 24)}: {rows} × {columns}")
    if max(rows, columns) > _MOST_WRITTEN:
        shades = (entries / (np.abs(entries).max() or 1)).astype(float)
        colors = LinearSegmentedColormap.from_list("sign", [COLORS.red, "white", COLORS.blue])
        ax.imshow(shades, cmap=colors, vmin=-1, vmax=1, interpolation="nearest", aspect="auto")
        ax.grid(visible=False)
        ax.set_xlabel("column (blue is positive, red negative)")
        return
    ax.set(xlim=(-0.5, 0.5), ylim=(-0.5, 0.5))
    ax.set_axis_off()
    Repainting(ax, partial(_write_entries, ax, entries))


def _write_entries(ax: Axes, entries: Any) -> None:
    rows, columns = entries.shape
    width, height = size_in_points(ax)
    letters = 2 + max(len(number(entry)) for entry in entries.flat)
    size = min(NORMAL + 8, 0.85 * width / (0.62 * letters * columns), 0.45 * height / rows)
    across, down = 0.62 * letters * size / width, 2 * size / height
    for row, column in np.ndindex(rows, columns):
        x, y = across * (column - (columns - 1) / 2), down * ((rows - 1) / 2 - row)
        ax.text(
            x,
            y,
            number(entries[row, column]),
            ha="center",
            va="center",
            size=size * fonts_of(ax).scale,
            color=COLORS.ink,
        )
    for side in (-1, 1):
        x, y = side * (across * columns / 2 + 0.02), down * rows / 2
        tip = x - side * 0.025
        ax.plot([tip, x, x, tip], [y, y, -y, -y], color=COLORS.ink, linewidth=1.5)


def has_plane_image(matrix: LinearMap) -> bool:
    sizes = np.abs(matrix.coefficients.floats)
    return matrix.shape[0] == 2 and matrix.is_full and 1e-100 < sizes.max() < 1e100


def draw_image(ax: Axes, matrix: LinearMap) -> None:
    """The image of the unit 2-norm ball, an ellipse or a segment, over the plane's unit balls."""
    angles = np.linspace(0, 2 * np.pi, 241)
    circle = np.array([np.cos(angles), np.sin(angles)])
    axes, stretches, _ = np.linalg.svd(matrix.floats, full_matrices=False)
    image = (axes * stretches) @ circle[: len(stretches)]
    style_axes(ax, x="first output", y="second output")
    fit_title(ax, "Where it sends the inputs of length ≤ 1")
    ax.plot([-1, 1, 1, -1, -1], [-1, -1, 1, 1, -1], color=COLORS.blue, label="∞-norm 1")
    ax.plot(*circle, color=COLORS.grey, linestyle="--", label="2-norm 1")
    ax.fill(*image, color=COLORS.red, alpha=0.15)
    ax.plot(*image, color=COLORS.red, linewidth=3, label="the image")
    ax.set_aspect("equal", adjustable="datalim")
    ax.margins(0.12)
    ax.locator_params(nbins=5)
    legend_below(ax, columns=3)
