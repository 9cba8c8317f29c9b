"""One set of axes in a lesson: a list of drawings, which can be sketched at any size."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, Protocol

import numpy as np

from ivtheory._support import show
from ivtheory.algebra import Extended, PiecewiseLinear, require_function, to_float
from ivtheory.lessons.model._mistakes import ScriptError, ScriptLine, blaming, require_text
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
_Arguments = ParamSpec("_Arguments")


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

    @classmethod
    def of(
        cls, place: Any, grid: tuple[int, int], title: str, x: str, y: str, xlim: Any, ylim: Any
    ) -> "Layout":
        require_text(title=title, x=x, y=y)
        first, last = place if isinstance(place, tuple) else (place, place)
        cells = grid[0] * grid[1]
        if not 1 <= first <= last <= cells:
            raise ScriptError(f"place={show(place)} must be among the cells 1 to {cells}")
        corners = zip(divmod(first - 1, grid[1]), divmod(last - 1, grid[1]), strict=True)
        rows, columns = (range(min(ends), max(ends) + 1) for ends in corners)
        return cls(rows, columns, title, x, y, _limits(xlim, "xlim"), _limits(ylim, "ylim"))

    @property
    def follows(self) -> bool:
        return self.xlim is not None and self.ylim is None


class PanelMirror(Protocol):
    """A front end's own copy of a panel, which is told of each change."""

    def add(self, drawing: Drawing) -> None: ...
    def add_key(self) -> None: ...
    def xlim(self) -> Pair: ...


def _by_the_script(method: Callable[_Arguments, None]) -> Callable[_Arguments, None]:
    """What cannot be drawn is the script's mistake, never the student's."""

    @wraps(method)
    def traced_method(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> None:
        with blaming(ScriptLine.calling()):
            method(*arguments, **options)

    return traced_method


class PanelModel(ABC):
    """What is drawn during a redraw is `moving`, and is erased by the next. The rest is `kept`."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.kept: list[Drawing] = []
        self.moving: list[Drawing] = []
        self.legend: dict[str, dict[str, Any]] = {}
        self.is_redrawing = False
        self.is_drawn_on_directly = False
        self.mirror: PanelMirror | None = None

    @_by_the_script
    def curve(self, function: PiecewiseLinear, **style: Any) -> None:
        """Draw a function. `style` is as for a matplotlib line: color, linestyle, linewidth..."""
        self._require_style(style)
        curve = curve_of(require_function(function, "function"), view=self._xlim)
        self._add(
            lambda sketch: sketch_curve(sketch, curve, dots=False, **style),
            words=f"A function with {_slopes(curve)}",
            height=np.abs(curve.y).max(),
        )

    @_by_the_script
    def line(self, points: Iterable[tuple[Extended, Extended]], **style: Any) -> None:
        """Draw a line through the points (x, y), or with linestyle="none" only their markers."""
        self._require_style(style)
        x, y = np.array([[*map(to_float, point)] for point in points]).reshape(-1, 2).T
        self._add(lambda sketch: sketch.line(x, y, **style), height=np.abs(y).max(initial=0))

    @_by_the_script
    def slope(self, function: PiecewiseLinear, *, color: str = COLORS.blue) -> None:
        """Draw the slope: jumps in orange, tail terms in green, and a count of unseen knots."""
        self._require_style({"color": color})
        low, high = self._xlim
        margin = (high - low) / 60
        curve = curve_of(require_function(function, "function"), view=(low + margin, high - margin))
        self._add(
            lambda sketch: sketch_slope(sketch, curve, color=color),
            words=f"Steps for {_slopes(curve)}",
            height=np.abs(curve.levels).max(),
            needs_limits=True,
        )

    @_by_the_script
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

    @_by_the_script
    def network(self, net: Network, *, names: Sequence[str] = ()) -> None:
        """Draw a net of one input, with each unit's I and ceiling, under `names` from the left."""
        line = traced(net)
        words = f"A net whose units have these I and ceilings: {_listed([*line.labels.values()])}"
        self._add(lambda sketch: sketch_network(sketch, line, names=names), words, is_bare=True)

    @_by_the_script
    def wiring(self, net: Network) -> None:
        """Draw only a net's units and edges."""
        words = f"A net of up to {max(require_network(net).sizes)} units a layer"
        self._add(lambda sketch: sketch_wiring(sketch, net), words, is_bare=True)

    @_by_the_script
    def bars(self, values: Mapping[str, Extended], *, colors: Sequence[str] = COLORS) -> None:
        """Draw a bar for each value, none negative, under its name. The panel needs no `xlim`."""
        bars = dict(values)
        for name in bars:
            require_text(name=name)
        for color in colors:
            self._require_style({"color": color})
        words = _listed([f"{name}: {number(value)}" for name, value in bars.items()])
        self._add(lambda sketch: sketch_bars(sketch, bars, colors), f"Bars for {words}")

    @_by_the_script
    def key(self, entries: Mapping[str, Mapping[str, Any]]) -> None:
        """Put a legend above the panel, once: each name with the `style` of its line."""
        for name, style in entries.items():
            require_text(name=name)
            self._require_style(style)
        self.legend = {name: _KEY_STYLE | spelt_out(style) for name, style in entries.items()}
        if self.mirror is not None:
            self.mirror.add_key()

    def begin_redraw(self) -> None:
        self.moving, self.is_redrawing = [], True

    def end_redraw(self) -> None:
        self.is_redrawing = False

    def rehearse(self) -> None:
        """Lay out every drawing once, so that one that cannot be is found before it is needed."""
        for drawing in self.drawings:
            drawing.sketch(Sketch((300, 200), (0, 1) if drawing.is_bare else self._xlim))

    @abstractmethod
    def _require_style(self, style: Mapping[str, Any]) -> None:
        """Refuse a style of line that nothing here can draw."""

    @property
    def drawings(self) -> list[Drawing]:
        return self.kept + self.moving

    @property
    def _xlim(self) -> Pair:
        return self.mirror.xlim() if self.mirror else self.layout.xlim or (0, 1)

    @property
    def reach(self) -> float:
        """The least power of 2 that holds all that is drawn."""
        return 2.0 ** math.ceil(math.log2(max([1, *(d.height for d in self.drawings)])))

    def _add(self, sketch: Callable[[Sketch], object], words: str = "", **traits: Any) -> None:
        line = ScriptLine.calling()

        def traced_sketch(target: Sketch) -> None:
            with blaming(line):
                sketch(target)

        drawing = Drawing(traced_sketch, words, **traits)
        (self.moving if self.is_redrawing else self.kept).append(drawing)
        if self.mirror is not None:
            self.mirror.add(drawing)


def _limits(ends: Any, name: str) -> Pair | None:
    if ends is None:
        return None
    limits = [*map(float, ends)] if isinstance(ends, Iterable) else []
    if len(limits) != 2 or not 0 < abs(limits[1] - limits[0]) < math.inf:
        raise ScriptError(f"{name}={show(ends)} must be two different finite numbers")
    return limits[0], limits[1]


def _slopes(curve: Curve) -> str:
    return f"the slopes {_listed([*map(number, curve.slopes[: _MOST_SPOKEN + 1])])}"


def _listed(items: Sequence[str]) -> str:
    return ", ".join(items[:_MOST_SPOKEN]) + " and more" * (len(items) > _MOST_SPOKEN)
