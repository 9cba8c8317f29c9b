"""One set of axes in a lesson: a list of drawings, which can be sketched at any size."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ivtheory.algebra import Extended, PiecewiseLinear, require_function, to_float
from ivtheory.networks import Network, require_network
from ivtheory.scenes import (
    COLORS,
    Boxes,
    Curve,
    Pair,
    Sketch,
    curve_of,
    number,
    sketch_bars,
    sketch_curve,
    sketch_network,
    sketch_slope,
    sketch_wiring,
    spelt_out,
    traced,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ivtheory.lessons._window import PanelAxes

HEADROOM = 1.12
LEVELS = (-1, -0.5, 0, 0.5, 1)
"""Where the height follows the drawing, the grid lies at these shares of its reach."""
HANDLE: dict[str, Any] = {
    **{"linestyle": "none", "marker": "o", "markersize": 10, "zorder": 8},
    **{"mfc": "white", "mec": COLORS.ink, "mew": 1.8},
}
"""The style of a point that can be dragged."""

_KEY_STYLE: dict[str, Any] = {"linewidth": 2.2, "solid_capstyle": "butt"}
_MOST_SPOKEN = 15


@dataclass(frozen=True)
class Drawing:
    """`words` are for a screen reader. A bare drawing fills the unit square, and hides the axes."""

    sketch: Callable[[Sketch], object]
    words: str = ""
    height: float = 0
    is_bare: bool = False
    needs_limits: bool = False


@dataclass(frozen=True)
class Layout:
    """The rows and columns of the lesson's grid that a panel covers, and its fixed parts."""

    rows: range
    columns: range
    title: str
    x: str
    y: str
    xlim: Pair | None
    ylim: Pair | None

    @property
    def follows(self) -> bool:
        return self.xlim is not None and self.ylim is None


class Panel:
    """Made by `Lesson.panel`."""

    def __init__(self, layout: Layout, make_figure: Callable[[], object]) -> None:
        self._layout, self._make_figure = layout, make_figure
        self._kept: list[Drawing] = []
        self._moving: list[Drawing] = []
        self._is_redrawing = False
        self._key: dict[str, dict[str, Any]] = {}
        self._axes: PanelAxes | None = None
        self._shares_axes = False

    @property
    def ax(self) -> "Axes":
        """The matplotlib axes, for any other call. A lesson that uses them cannot be exported."""
        self._make_figure()
        assert self._axes is not None
        self._shares_axes = True
        return self._axes.ax

    def curve(self, function: PiecewiseLinear, **style: Any) -> None:
        """Draw a function. `style` is as for a matplotlib line: color, linestyle, linewidth..."""
        curve = curve_of(require_function(function, "function"), view=self._xlim)
        self._add(
            lambda sketch: sketch_curve(sketch, curve, dots=False, **style),
            words=f"A function with {_slopes(curve)}",
            height=np.abs(curve.y).max(),
        )

    def line(self, points: Iterable[tuple[Extended, Extended]], **style: Any) -> None:
        """Draw a line through the points (x, y), or with linestyle="none" only their markers."""
        x, y = np.array([[*map(to_float, point)] for point in points]).reshape(-1, 2).T
        self._add(lambda sketch: sketch.line(x, y, **style), height=np.abs(y).max(initial=0))

    def slope(self, function: PiecewiseLinear, *, color: str = COLORS.blue) -> None:
        """Draw the slope: jumps in orange, tail terms in green, and a count of unseen knots."""
        low, high = self._xlim
        margin = (high - low) / 60
        curve = curve_of(require_function(function, "function"), view=(low + margin, high - margin))
        self._add(
            lambda sketch: sketch_slope(sketch, curve, color=color),
            words=f"Steps for {_slopes(curve)}",
            height=np.abs(curve.levels).max(),
            needs_limits=True,
        )

    def shade(
        self,
        *,
        x: tuple[Extended, Extended] | None = None,
        y: tuple[Extended, Extended] | None = None,
    ) -> None:
        """Tint the part of the panel within the range `x` and the range `y`."""

        def tint(sketch: Sketch) -> None:
            left, right = map(to_float, x or sketch.xlim)
            bottom, top = map(to_float, y or sketch.ylim)
            box = left, bottom, right - left, top - bottom
            sketch.marks.append(Boxes([box], [COLORS.sky], alpha=0.15))

        self._add(tint, needs_limits=True)

    def network(self, net: Network, *, names: Sequence[str] = ()) -> None:
        """Draw a net of one input, with each unit's I and ceiling, under `names` from the left."""
        line = traced(net)
        words = f"A net whose units have these I and ceilings: {_listed([*line.labels.values()])}"
        self._add(lambda sketch: sketch_network(sketch, line, names=names), words, is_bare=True)

    def wiring(self, net: Network) -> None:
        """Draw only a net's units and edges."""
        words = f"A net of up to {max(require_network(net).sizes)} units a layer"
        self._add(lambda sketch: sketch_wiring(sketch, net), words, is_bare=True)

    def bars(self, values: Mapping[str, Extended], *, colors: Sequence[str] = COLORS) -> None:
        """Draw a bar for each value, none negative, under its name. The panel needs no `xlim`."""
        bars = dict(values)
        words = _listed([f"{name}: {number(value)}" for name, value in bars.items()])
        self._add(lambda sketch: sketch_bars(sketch, bars, colors), f"Bars for {words}")

    def key(self, entries: Mapping[str, Mapping[str, Any]]) -> None:
        """Put a legend above the panel, once: each name with the `style` of its line."""
        self._key = {name: _KEY_STYLE | spelt_out(style) for name, style in entries.items()}
        if self._axes is not None:
            self._axes.add_key()

    @property
    def _drawings(self) -> list[Drawing]:
        return self._kept + self._moving

    @property
    def _xlim(self) -> Pair:
        return self._axes.ax.get_xlim() if self._axes else self._layout.xlim or (0, 1)

    @property
    def _reach(self) -> float:
        """The least power of 2 that holds all that is drawn."""
        return 2.0 ** math.ceil(math.log2(max([1, *(d.height for d in self._drawings)])))

    def _add(self, sketch: Callable[[Sketch], object], words: str = "", **traits: Any) -> None:
        drawing = Drawing(sketch, words, **traits)
        (self._moving if self._is_redrawing else self._kept).append(drawing)
        if self._axes is not None:
            self._axes.add(drawing)


def _slopes(curve: Curve) -> str:
    return f"the slopes {_listed([*map(number, curve.slopes[: _MOST_SPOKEN + 1])])}"


def _listed(items: Sequence[str]) -> str:
    return ", ".join(items[:_MOST_SPOKEN]) + " and more" * (len(items) > _MOST_SPOKEN)
