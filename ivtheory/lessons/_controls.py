"""What a student can move. Every control holds exact values, on a grid."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Generic, TypeVar

import numpy as np
from matplotlib import widgets
from matplotlib.axes import Axes
from matplotlib.backend_bases import MouseButton
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from ivtheory._support import IVTheoryError, LimitError, show
from ivtheory.algebra import Number, brief, exact_text, to_fraction
from ivtheory.plots import COLORS, NORMAL, figure_of, number, plain

Range = tuple[Number, Number, Number]
"""The least value, the greatest, and the step."""
Point = tuple[Fraction, Fraction]
_Value = TypeVar("_Value", Fraction, str)

_MOST_STEPS = 10_000
_REACH_IN_INCHES = 0.14


def _as_typed(value: object, name: str) -> Fraction:
    """On a grid, the float 0.1 stands for 1/10: steps of its binary value would miss 0.3."""
    return to_fraction(str(value) if isinstance(value, float) else value, name)


@dataclass(frozen=True)
class Grid:
    values: tuple[Fraction, ...]

    @classmethod
    def of(cls, span: Any, name: str) -> "Grid":
        if not isinstance(span, tuple | list) or len(span) != 3:
            raise IVTheoryError(f"{name}={show(span)} must be (least, greatest, step)")
        low, high, step = (_as_typed(end, name) for end in span)
        if not 0 < step <= high - low:
            raise IVTheoryError(f"{name}={show(span)} needs 0 < step <= greatest - least")
        count = (high - low) // step
        if count > _MOST_STEPS:
            raise LimitError(f"{name}={show(span)} has more than {_MOST_STEPS:,} steps")
        return cls(tuple(low + index * step for index in range(count + 1)))

    def nearest(self, value: float) -> Fraction:
        low, second = self.values[:2]
        index = round((value - low) / (second - low))
        return self.values[min(max(index, 0), len(self.values) - 1)]

    def member(self, value: object, name: str) -> Fraction:
        exact = _as_typed(value, name)
        if exact not in self.values:
            low, high, step = self.values[0], self.values[-1], self.values[1] - self.values[0]
            raise IVTheoryError(
                f"{name} is {brief(exact)}, but must be from {low} to {high} in steps of {step}"
            )
        return exact


class Slider(Generic[_Value]):
    """A slider, made by `Lesson.slider` or `Lesson.choice`. Read or set its `value`."""

    def __init__(
        self,
        ax: Axes,
        label: str,
        options: Sequence[_Value],
        read: Callable[[object], _Value],
        start: object,
        changed: Callable[[], None],
    ) -> None:
        self._options: Sequence[_Value] = options
        self._read: Callable[[object], _Value] = read
        self._changed = changed
        self._widget = widgets.Slider(
            ax,
            plain(label),
            0,
            len(options) - 1,
            valinit=options.index(read(start)),
            valstep=1,
            initcolor="none",
            track_color=COLORS.pale,
            handle_style={"facecolor": COLORS.blue, "edgecolor": "white", "size": 13},
        )
        self._widget.poly.set_visible(False)
        self._widget.vline.set_visible(False)
        before, after = (
            offset_copy(ax.transAxes, figure_of(ax), gap, units="points") for gap in (-5, 5)
        )
        self._widget.label.set(size=NORMAL, color=COLORS.ink, x=0, transform=before)
        self._widget.valtext.set(size=NORMAL, color=COLORS.ink, x=1, transform=after, animated=True)
        # The handle at either end overhangs the track, and must still take a click.
        overhang = 0.06 * (len(options) - 1)
        ax.set_xlim(-overhang, len(options) - 1 + overhang)
        self._widget.drawon = False
        for line in ax.lines:
            line.set_animated(True)
        self._widget.on_changed(self._moved)
        self._write_value()

    @property
    def value(self) -> _Value:
        return self._options[int(self._widget.val)]

    @value.setter
    def value(self, value: object) -> None:
        self._widget.set_val(self._options.index(self._read(value)))

    def _moved(self, _: float) -> None:
        self._write_value()
        self._changed()

    def _write_value(self) -> None:
        value = self.value
        self._widget.valtext.set_text(plain(value) if isinstance(value, str) else number(value))

    def _saved(self) -> str:
        value = self.value
        return value if isinstance(value, str) else exact_text(value)


class Points:
    """Points to drag, made by `Lesson.points`. Their `value` is a list of pairs, left to right.

    A click on empty space adds a point, and a right click or a shift-click removes one. No two
    share an x, so they always lie on a function.
    """

    def __init__(
        self,
        ax: Axes,
        label: str,
        start: object,
        grids: tuple[Grid, Grid],
        count: tuple[int, int],
        changed: Callable[[], None],
        tell: Callable[[str], None],
    ) -> None:
        self._ax, self._label, self._grids, self._count = ax, label, grids, count
        self._changed, self._tell = changed, tell
        self._heights = dict(self._read(start))
        self._held: Fraction | None = None
        self._handles = Line2D([], [], linestyle="none", marker="o", markersize=10, zorder=8)
        self._handles.set(mfc="white", mec=COLORS.ink, mew=1.8, animated=True)
        ax.add_line(self._handles)
        self._place_handles()
        canvas = figure_of(ax).canvas
        canvas.mpl_connect("button_press_event", self._press)
        canvas.mpl_connect("motion_notify_event", self._move)
        canvas.mpl_connect("button_release_event", self._release)

    @property
    def value(self) -> list[Point]:
        return sorted(self._heights.items())

    @value.setter
    def value(self, points: object) -> None:
        self._heights, self._held = dict(self._read(points)), None
        self._update()

    def _read(self, points: object) -> list[Point]:
        rows: list[Any] = list(points) if isinstance(points, Iterable) else [points]
        if not all(isinstance(row, tuple | list) and len(row) == 2 for row in rows):
            raise IVTheoryError(f"{self._label} is {show(points)}, but must be a list of pairs")
        least, most = self._count
        if not least <= len(rows) <= most:
            raise IVTheoryError(f"{self._label} needs {least} to {most} points, not {len(rows)}")
        across, up = self._grids
        exact = [
            (across.member(x, f"an x in {self._label}"), up.member(y, f"a y in {self._label}"))
            for x, y in rows
        ]
        if len(dict(exact)) < len(exact):
            raise IVTheoryError(f"two points of {self._label} share an x; each needs its own")
        return exact

    def _saved(self) -> list[list[str]]:
        return [[exact_text(x), exact_text(y)] for x, y in self.value]

    def _press(self, event: Any) -> None:
        self._held = None
        if event.inaxes is not self._ax or event.button == MouseButton.MIDDLE:
            return
        near = self._within_reach(event)
        if event.button == MouseButton.RIGHT or "shift" in event.modifiers:
            if near is not None:
                self._remove(near)
        elif near is not None:
            self._held = near
        else:
            self._add(*self._snapped(event))

    def _add(self, x: Fraction, y: Fraction) -> None:
        if x not in self._heights and len(self._heights) >= self._count[1]:
            self._tell(f"There is room for {self._count[1]} points. Right-click one to remove it.")
            return
        self._heights[x], self._held = y, x
        self._update()

    def _remove(self, x: Fraction) -> None:
        if len(self._heights) <= self._count[0]:
            self._tell(f"That point stays: this lesson needs at least {self._count[0]}.")
            return
        del self._heights[x]
        self._update()

    def _move(self, event: Any) -> None:
        if self._held is None:
            return
        x, y = self._snapped(event)
        if x in self._heights:
            x = self._held
        if (x, y) != (self._held, self._heights[self._held]):
            del self._heights[self._held]
            self._heights[x], self._held = y, x
            self._update()

    def _release(self, _: object) -> None:
        self._held = None

    def _snapped(self, event: Any) -> Point:
        x, y = self._ax.transData.inverted().transform((event.x, event.y))
        return self._grids[0].nearest(float(x)), self._grids[1].nearest(float(y))

    def _within_reach(self, event: Any) -> Fraction | None:
        points = self.value
        pixels = self._ax.transData.transform(np.array(points, dtype=float))
        distances = np.hypot(*(pixels - (event.x, event.y)).T)
        reach = _REACH_IN_INCHES * figure_of(self._ax).dpi
        return points[int(distances.argmin())][0] if distances.min() <= reach else None

    def _place_handles(self) -> None:
        self._handles.set_data(*np.array(self.value, dtype=float).T)

    def _update(self) -> None:
        self._place_handles()
        self._changed()
