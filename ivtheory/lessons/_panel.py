"""One set of axes in a lesson, with quick ways to draw functions and networks on it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import offset_copy

from ivtheory.algebra import Extended, PiecewiseLinear, require_function, to_float
from ivtheory.networks import Network, require_network
from ivtheory.plots import (
    COLORS,
    SMALL,
    Curve,
    add_legend,
    curve_of,
    draw_curve,
    draw_network,
    draw_slope,
    draw_wiring,
    figure_of,
    number,
    plain,
    size_in_points,
    traced,
)

_HEADROOM = 1.12
_BOLD_DIGIT = 7
_KEY_STYLE: dict[str, Any] = {"linewidth": 2.2, "solid_capstyle": "butt"}
_GRID_LINES = (-1, -0.5, 0, 0.5, 1)


class Panel:
    """Made by `Lesson.panel`. Any matplotlib call on `ax` works too."""

    def __init__(self, ax: Axes, *, follows: bool) -> None:
        self.ax = ax
        self._follows = follows
        self._height = 0.0
        self._slopes: list[tuple[Curve, str]] = []
        self._scale = [self._grid_line(level) for level in _GRID_LINES if follows]
        if follows:
            # Matplotlib's ticks are slow to redraw, so the grid stays and only its labels change.
            ax.set_yticks([])
            ax.yaxis.labelpad = 26

    def curve(self, function: PiecewiseLinear, **style: Any) -> None:
        """Draw a function. `style` is as for a matplotlib line: color, linestyle, linewidth..."""
        curve = curve_of(require_function(function, "function"), view=self.ax.get_xlim())
        self._height = max(self._height, np.abs(curve.y).max())
        draw_curve(self.ax, curve, dots=False, **style)

    def line(self, points: Iterable[tuple[Extended, Extended]], **style: Any) -> None:
        """Draw a line through the points (x, y), or with linestyle="none" only their markers."""
        x, y = np.array([[*map(to_float, point)] for point in points]).reshape(-1, 2).T
        self._height = np.abs(y).max(initial=self._height)
        self.ax.add_line(Line2D(x, y, **style))

    def slope(self, function: PiecewiseLinear, *, color: str = COLORS.blue) -> None:
        """Draw the slope: jumps in orange, tail terms in green, and a count of unseen knots."""
        low, high = self.ax.get_xlim()
        margin = (high - low) / 60
        view = low + margin, high - margin
        curve = curve_of(require_function(function, "function"), view=view)
        self._height = max(self._height, np.abs(curve.levels).max())
        self._slopes.append((curve, color))

    def network(self, net: Network, *, names: Sequence[str] = ()) -> None:
        """Draw a net of one input, with each unit's I and ceiling, under `names` from the left."""
        draw_network(self.ax, traced(net), names=names)

    def wiring(self, net: Network) -> None:
        """Draw only a net's units and edges."""
        draw_wiring(self.ax, require_network(net))

    def bars(self, values: Mapping[str, Extended], *, colors: Sequence[str] = COLORS) -> None:
        """Draw a bar for each value, none negative, under its name. The panel needs no `xlim`."""
        longest, row = max(map(to_float, values.values()), default=0) or 1, 1 / max(len(values), 1)
        letters = max((len(number(value)) for value in values.values()), default=0)
        reach = min(max(1 - _BOLD_DIGIT * letters / size_in_points(self.ax)[0], 0.3), 0.8)
        boxes = []
        for index, (name, value) in enumerate(values.items()):
            top, end = 1 - (index + 0.45) * row, reach * to_float(value) / longest
            boxes.append([(0, top), (end, top), (end, top - 0.4 * row), (0, top - 0.4 * row)])
            ink: dict[str, Any] = {"color": COLORS.ink, "size": SMALL + 1}
            self.ax.text(0, top + 0.02 * row, plain(name), va="bottom", **ink)
            self.ax.text(
                end + 0.02, top - 0.2 * row, number(value), va="center", weight="bold", **ink
            )
        self.ax.add_collection(PolyCollection(boxes, facecolors=list(colors)), autolim=False)

    def key(self, entries: Mapping[str, Mapping[str, Any]]) -> None:
        """Put a legend above the panel, once: each name with the `style` of its line."""
        handles = [
            Line2D([], [], **(_KEY_STYLE | normalize_kwargs(dict(s), Line2D)))
            for s in entries.values()
        ]
        place = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
        spacing = {"ncols": len(handles), "columnspacing": 1, "handletextpad": 0.5}
        add_legend(self.ax, handles=handles, labels=[*map(plain, entries)], **place, **spacing)

    def _grid_line(self, level: float) -> Text:
        """Draw the line, and return its label."""
        ax, height = self.ax, (1 + level / _HEADROOM) / 2
        ax.add_line(Line2D([0, 1], [height] * 2, color=COLORS.pale, lw=0.6, transform=ax.transAxes))
        beside = offset_copy(ax.transAxes, figure_of(ax), -5, units="points")
        style: dict[str, Any] = {"ha": "right", "va": "center", "size": SMALL, "color": COLORS.ink}
        return ax.text(0, height, "", transform=beside, animated=True, **style)

    def _finish(self) -> None:
        """Draw what had to wait until the height was known."""
        if self._follows:
            reach = 2.0 ** math.ceil(math.log2(max(self._height, 1)))
            self.ax.set_ylim(-_HEADROOM * reach, _HEADROOM * reach)
            for level, label in zip(_GRID_LINES, self._scale, strict=True):
                label.set_text(f"{level * reach:g}".replace("-", "−"))
        slopes, self._slopes, self._height = self._slopes, [], 0.0
        for curve, color in slopes:
            draw_slope(self.ax, curve, color=color)

    def _fixed_parts(self) -> object:
        """What the kept background shows of this panel, and a drawing function might change."""
        ax = self.ax
        words = ax.get_title("left"), ax.get_title(), ax.get_xlabel(), ax.get_ylabel()
        return words, ax.get_xlim(), self._follows or ax.get_ylim()
