"""The controls as matplotlib widgets. Each passes the mouse on, and shows the control's value."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib import widgets
from matplotlib.axes import Axes
from matplotlib.backend_bases import MouseButton
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from ivtheory._support import IVTheoryError
from ivtheory.lessons.model import HANDLE, Choice, Points, Slider, Text
from ivtheory.plots import figure_of, plain
from ivtheory.scenes import COLORS, NORMAL, number

Tell = Callable[[str], None]

_REACH_IN_INCHES = 0.14


@contextmanager
def _refusals_told(tell: Tell) -> Iterator[None]:
    try:
        yield
    except IVTheoryError as refusal:
        tell(str(refusal))


class Track:
    def __init__(self, ax: Axes, control: Slider | Choice, tell: Tell) -> None:
        self.ax, self._control, self._tell = ax, control, tell
        self._shown: object = None
        last = len(control.options) - 1
        self._widget = widgets.Slider(
            ax,
            plain(control.label),
            0,
            last,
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
        ax.set_xlim(-0.06 * last, 1.06 * last)
        self._widget.drawon = False
        for line in ax.lines:
            line.set_animated(True)
        self._widget.on_changed(self._moved)

    def show(self) -> None:
        self._widget.active = self.ax.get_visible()
        value = self._control.value
        if value == self._shown:
            return
        self._shown = value
        self._widget.eventson = False
        self._widget.set_val(self._control.options.index(value))
        self._widget.eventson = True
        self._widget.valtext.set_text(plain(value) if isinstance(value, str) else number(value))

    def _moved(self, index: float) -> None:
        self._shown = None  # The widget has written its own text.
        with _refusals_told(self._tell):
            self._control.value = self._control.options[int(index)]


class TextLine:
    def __init__(self, ax: Axes, control: Text, tell: Tell) -> None:
        self.ax, self._control, self._tell = ax, control, tell
        self._widget: Any = widgets.TextBox(
            ax, plain(control.label), color="white", hovercolor="white", label_pad=0.012
        )
        self._widget.label.set(size=NORMAL, color=COLORS.ink)
        self._widget.text_disp.set(size=NORMAL, color=COLORS.ink, x=0.01, animated=True)
        self._widget.text_disp.set(clip_on=True, parse_math=False)
        self._widget.cursor.set_animated(True)
        ax.spines[:].set_color(COLORS.grey)
        self._widget.on_submit(self._entered)

    def show(self) -> None:
        self._widget.active = self.ax.get_visible()
        self._widget.text_disp.set_text(self._control.value)

    def _entered(self, text: str) -> None:
        with _refusals_told(self._tell):
            self._control.value = text


class Handles:
    """A click on empty space adds a point, and a right click or a shift-click removes one."""

    def __init__(self, ax: Axes, control: Points, tell: Tell) -> None:
        self.ax, self._control, self._tell = ax, control, tell
        self._held: int | None = None
        self._markers = ax.add_line(Line2D([], [], animated=True, **HANDLE))
        canvas = figure_of(ax).canvas
        canvas.mpl_connect("button_press_event", self._press)
        canvas.mpl_connect("motion_notify_event", self._move)
        canvas.mpl_connect("button_release_event", self._release)

    def show(self) -> None:
        self._markers.set_data(*np.array(self._control.value, dtype=float).T)
        # Code may set the points in the middle of a drag.
        self._held = None

    def _press(self, event: Any) -> None:
        self._held = None
        if event.inaxes is not self.ax or event.button == MouseButton.MIDDLE:
            return
        near = self._within_reach(event)
        with _refusals_told(self._tell):
            if event.button != MouseButton.RIGHT and "shift" not in event.modifiers:
                self._held = self._control.add(self._place(event)) if near is None else near
            elif near is not None:
                self._control.remove(near)

    def _move(self, event: Any) -> None:
        if self._held is not None:
            with _refusals_told(self._tell):
                self._held = self._control.drag(self._held, self._place(event))

    def _release(self, _: object) -> None:
        self._held = None

    def _place(self, event: Any) -> tuple[float, float]:
        x, y = self.ax.transData.inverted().transform((event.x, event.y))
        return float(x), float(y)

    def _within_reach(self, event: Any) -> int | None:
        pixels = self.ax.transData.transform(np.array(self._control.value, dtype=float))
        distances = np.hypot(*(pixels - (event.x, event.y)).T)
        reach = _REACH_IN_INCHES * figure_of(self.ax).dpi
        return int(distances.argmin()) if distances.min() <= reach else None
