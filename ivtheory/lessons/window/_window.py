"""The figure that mirrors a lesson."""

from itertools import count
from os.path import lexists
from pathlib import Path
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from ivtheory._support import IVTheoryError
from ivtheory.lessons.model import (
    Choice,
    Control,
    LessonModel,
    PanelModel,
    Points,
    Slider,
    Text,
    unmarked,
)
from ivtheory.lessons.window._axes import PanelAxes
from ivtheory.lessons.window._figure import LiveFigure
from ivtheory.lessons.window._sidebar import Sidebar
from ivtheory.lessons.window._widgets import Handles, TextLine, Track
from ivtheory.plots import plain, save_figure, wrapped
from ivtheory.scenes import COLORS, NORMAL

_EXPLANATION_LETTERS = 146
_POINTS_HELP = "Drag a ring. Click to add one. Right-click or shift-click to remove one."
_ROW = 0.042
_MARGIN, _LEFT, _RIGHT = 0.012, 0.06, 0.695


def window_of(lesson: LessonModel) -> "Window":
    if not isinstance(lesson.mirror, Window):
        lesson.mirror = Window(lesson)
    return lesson.mirror


class Window:
    """It can be made at any time, even while the lesson draws, and then catches up."""

    def __init__(self, lesson: LessonModel) -> None:
        self._lesson = lesson
        self.figure = LiveFigure(self)
        self.figure.canvas.mpl_connect("button_press_event", self._free_the_mouse)
        self._grid = self.figure.add_gridspec(*lesson.grid)
        self.axes: dict[PanelModel, PanelAxes] = {}
        self._hidden: set[Axes] = set()
        self.widgets: dict[str, Track | TextLine | Handles] = {}
        actions = {"Reset": lesson.reset, "Save": self._save_beside_others}
        if lesson.hint:
            actions["Hint"] = lambda: self.tell(unmarked(lesson.hint))
        self.sidebar = Sidebar(self.figure, unmarked(lesson.challenge), actions)
        ink: dict[str, Any] = {"color": COLORS.ink, "va": "top"}
        self.figure.text(
            _MARGIN, 0.982, plain(unmarked(lesson.title)), size=16, weight="bold", **ink
        )
        text = wrapped(unmarked(lesson.explanation), _EXPLANATION_LETTERS, lines=3)
        self.figure.text(_MARGIN, 0.932, text, size=NORMAL + 1, linespacing=1.25, **ink)
        self._fixtures = set(self.figure.get_children())
        self._arrange()
        for panel in lesson.panels:
            self.add_panel(panel)
        for control in lesson.controls.values():
            self.add_control(control)
        self._catch_up()

    def add_panel(self, panel: PanelModel) -> None:
        rows, columns = panel.layout.rows, panel.layout.columns
        cells = self._grid[rows.start : rows.stop, columns.start : columns.stop]
        panel.mirror = self.axes[panel] = PanelAxes(
            self.figure.add_subplot(cells, navigate=False), panel
        )

    def add_control(self, control: Control[Any]) -> None:
        widget: Track | TextLine | Handles
        if isinstance(control, Points):
            widget = Handles(self.axes[control.panel].ax, control, self.tell)
        else:
            assert isinstance(control, Slider | Choice | Text)
            ax = self.figure.add_axes((0, 0, 1, 1), label=control.label)
            widget = (
                TextLine(ax, control, self.tell)
                if isinstance(control, Text)
                else Track(ax, control, self.tell)
            )
        self.widgets[control.label] = widget
        widget.show()
        self._arrange()

    def begin_redraw(self) -> None:
        for axes in self.axes.values():
            axes.erase()

    def end_redraw(self) -> None:
        for axes in self.axes.values():
            if axes.finish():
                self.figure.forget_background()
        self._hide()
        for widget in self.widgets.values():
            widget.show()
        self.sidebar.write(self._lesson.report)
        has_points = any(
            isinstance(widget, Handles) and widget.ax.get_visible()
            for widget in self.widgets.values()
        )
        self.tell(_POINTS_HELP if has_points else "")

    def tell(self, notice: str) -> None:
        self.sidebar.tell(notice)
        self.figure.canvas.draw_idle()

    def added_artists(self) -> list[Artist]:
        """What the lesson itself has put on the figure, but for axes that lie over a panel's."""
        ours = [axes.ax for axes in self.axes.values()] + [
            widget.ax for widget in self.widgets.values()
        ]
        places = {ax.get_position(original=True).bounds for ax in ours}
        return [
            artist
            for artist in self.figure.get_children()
            if artist not in self._fixtures
            and not (
                isinstance(artist, Axes) and artist.get_position(original=True).bounds in places
            )
        ]

    def _catch_up(self) -> None:
        for panel, axes in self.axes.items():
            if panel.legend:
                axes.add_key()
            for drawing in panel.kept:
                axes.add(drawing)
            axes.erase()
            for drawing in panel.moving:
                axes.add(drawing)
        if not any(panel.is_redrawing for panel in self.axes):
            self.end_redraw()

    def _hide(self) -> None:
        lesson = self._lesson
        wanted = {axes.ax: lesson.is_shown(panel) for panel, axes in self.axes.items()}
        for label, widget in self.widgets.items():
            wanted.setdefault(widget.ax, lesson.is_shown(lesson[label]))
        hidden = {ax for ax, is_shown in wanted.items() if not is_shown}
        if hidden != self._hidden:
            for ax in hidden ^ self._hidden:
                ax.set_visible(wanted[ax])
            self._hidden = hidden
            self._arrange()

    def _arrange(self) -> None:
        """Few sliders get long tracks and labels; many share four columns. A text takes a row."""
        shown = [widget for widget in self.widgets.values() if widget.ax.get_visible()]
        tracks = [w.ax for w in shown if isinstance(w, Track)]
        texts = [w.ax for w in shown if isinstance(w, TextLine)]
        sliders = len(tracks)
        columns = 1 if sliders <= 1 else 2 if sliders in (2, 4) else 3 if sliders <= 9 else 4
        rows = -(-sliders // columns)
        width = (_RIGHT - _MARGIN) / columns
        after = 0.045 if columns == 4 else 0.06
        before = min(_room_for_labels(tracks), width - after - 0.04)
        for index, ax in enumerate(tracks):
            row, column = divmod(index, columns)
            left, bottom = _MARGIN + column * width + before, 0.02 + (rows - 1 - row) * _ROW
            ax.set_position((left, bottom, width - before - after, 0.032))
        left = _MARGIN + _room_for_labels(texts)
        for row, ax in enumerate(reversed(texts), start=rows):
            ax.set_position((left, 0.02 + row * _ROW, _RIGHT - left, 0.036))
        bottom = 0.095 + (rows + len(texts)) * _ROW
        self._grid.update(left=_LEFT, right=_RIGHT, top=0.8, bottom=bottom)
        self._grid.update(hspace=0.25 * self._grid.nrows, wspace=0.24)
        for axes in self.axes.values():
            cell: Any = axes.ax.get_subplotspec()
            axes.ax.set_position(cell.get_position(self.figure))
        self.figure.forget_background()

    def _free_the_mouse(self, _: object) -> None:
        """A drag whose end was lost would keep every other widget from taking a click."""
        canvas = self.figure.canvas
        if canvas.mouse_grabber is not None:
            canvas.release_mouse(canvas.mouse_grabber)

    def _save_beside_others(self) -> None:
        stems = (f"{self._lesson.name}-{index}" for index in count(1))
        stem = next(s for s in stems if not lexists(f"{s}.json") and not lexists(f"{s}.png"))
        try:
            self._lesson.save(f"{stem}.json")
            self.sidebar.tell("")
            save_figure(self.figure, f"{stem}.png")
        except (IVTheoryError, OSError) as error:
            self.tell(f"Not saved: {error}")
        else:
            self.tell(f"Saved {stem}.json and {stem}.png in {Path.cwd()}")


def _room_for_labels(axes: list[Axes]) -> float:
    return _MARGIN + 0.006 * max((len(str(ax.get_label())) for ax in axes), default=0)
