"""A lesson: panels, controls, and one function that redraws them."""

import re
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import count as count_from
from os.path import lexists
from pathlib import Path
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ivtheory._support import (
    IVTheoryError,
    PathLike,
    read_document,
    require_integer,
    show,
    write_document,
)
from ivtheory.algebra import Number
from ivtheory.lessons._controls import Grid, Points, Range, Slider
from ivtheory.lessons._figure import LiveFigure
from ivtheory.lessons._panel import Panel
from ivtheory.lessons._sidebar import Report, Sidebar, shown_numbers
from ivtheory.lessons._window import open_window
from ivtheory.plots import COLORS, NORMAL, plain, save_figure, style_axes, wrapped

_VERSION = 1
_EXPLANATION_LETTERS = 146
_SLIDER_ROW = 0.042
_LEFT, _RIGHT = 0.06, 0.695


class Lesson:
    """An interactive figure. Add panels and controls, then give `on_change` a drawing function.

    `grid` is the rows and columns of panels. `name` names the files that Save writes.
    """

    def __init__(
        self,
        name: str,
        *,
        title: str,
        explanation: str,
        challenge: str,
        grid: tuple[int, int] = (1, 1),
    ) -> None:
        if not isinstance(name, str) or not re.fullmatch(r"\w[\w-]{0,63}", name):
            raise IVTheoryError(f"name={show(name)} must be one word, as it names saved files")
        self.name, self._title = name, title
        self._figure = LiveFigure(self)
        rows, columns = (require_integer(size, "a side of grid", least=1) for size in grid)
        self._grid = self._figure.add_gridspec(rows, columns)
        self._panels: list[Panel] = []
        self._slider_axes: list[Axes] = []
        self._controls: dict[str, Slider[Any] | Points] = {}
        self._start: dict[str, object] = {}
        self._drawn: list[Artist] = []
        self._draw: Callable[[], Report] | None = None
        self._report = Report({})
        actions = {"Reset": self.reset, "Save": self._save_beside_others}
        self._sidebar = Sidebar(self._figure, _one_line(challenge), actions)
        ink: dict[str, Any] = {"color": COLORS.ink, "va": "top"}
        self._figure.text(0.012, 0.982, plain(title), size=16, weight="bold", **ink)
        text = wrapped(_one_line(explanation), _EXPLANATION_LETTERS, lines=3)
        self._figure.text(0.012, 0.932, text, size=NORMAL + 1, linespacing=1.25, **ink)
        self._arrange()

    @property
    def figure(self) -> Figure:
        return self._figure

    @property
    def report(self) -> Report:
        """What the lesson shows now."""
        return self._report

    def __getitem__(self, label: str) -> Slider[Any] | Points:
        """The control with this label."""
        if label not in self._controls:
            raise IVTheoryError(
                f"no control is {show(label)}; they are {', '.join(self._controls)}"
            )
        return self._controls[label]

    def panel(
        self,
        place: int | tuple[int, int],
        *,
        title: str = "",
        x: str = "",
        y: str = "",
        xlim: tuple[float, float] | None = None,
        ylim: tuple[float, float] | None = None,
    ) -> Panel:
        """Add axes in a cell of the grid, counted from 1 along the rows, or over (first, last).

        Without `xlim` there are no axis lines, as for a network. Without `ylim`, the height
        follows what is drawn.
        """
        first, last = place if isinstance(place, tuple) else (place, place)
        cells = self._grid.nrows * self._grid.ncols
        if not 1 <= first <= last <= cells:
            raise IVTheoryError(f"place={show(place)} must be among the cells 1 to {cells}")
        ax = self._figure.add_subplot(self._grid[first - 1 : last], navigate=False)
        style_axes(ax, title=title, x=x, y=y)
        ax.set(xlim=xlim or (0, 1), ylim=ylim or (0, 1))
        if xlim is None:
            ax.set_axis_off()
        self._panels.append(Panel(ax, follows=xlim is not None and ylim is None))
        return self._panels[-1]

    def slider(self, label: str, value: Number, *, within: Range) -> Slider[Fraction]:
        """Add a slider whose exact values are `within` (least, greatest, step)."""
        grid = Grid.of(within, "within")
        return self._add_slider(label, value, grid.values, lambda new: grid.member(new, label))

    def choice(self, label: str, options: Sequence[str]) -> Slider[str]:
        """Add a slider over two or more words, which starts at the first."""
        words = tuple(options)
        if len(words) < 2 or not all(isinstance(word, str) for word in words):
            raise IVTheoryError(f"options={show(options)} must be two or more strings")

        def read(word: object) -> str:
            if word not in words:
                raise IVTheoryError(f"{label} is {show(word)}, but must be one of {show(words)}")
            return str(word)

        return self._add_slider(label, words[0], words, read)

    def points(
        self,
        label: str,
        panel: Panel,
        value: Iterable[tuple[Number, Number]],
        *,
        x: Range,
        y: Range,
        count: tuple[int, int] = (1, 12),
    ) -> Points:
        """Add points to drag, add and remove. `count` is the fewest and the most there may be."""
        self._require_unused(label)
        require_integer(count[0], "the least count", least=1)
        grids = Grid.of(x, "x"), Grid.of(y, "y")
        points = Points(panel.ax, label, value, grids, count, self._refresh, self._tell)
        self._controls[label], self._start[label] = points, points.value
        return points

    def on_change(self, draw: Callable[[], Report]) -> Callable[[], Report]:
        """Call `draw` now and after each move. What it drew on the panels before is erased."""
        self._draw = draw
        self._refresh()
        return draw

    def reset(self) -> None:
        self._set_all(self._start)

    def save(self, path: PathLike) -> None:
        """Write the controls' exact values as JSON, which `restore` reads."""
        body = {
            "lesson": self.name,
            "controls": {label: control._saved() for label, control in self._controls.items()},
            "numbers": shown_numbers(self._report),
            "solved": bool(self._report.solved),
        }
        write_document(path, body, kind="lesson", version=_VERSION)

    def restore(self, path: PathLike) -> None:
        """Set the controls from a saved file. Its numbers are not trusted, but computed again."""
        name, values = read_saved(path)
        if name != self.name:
            raise IVTheoryError(f"{path} is from the lesson {show(name)}, not {show(self.name)}")
        if set(values) != set(self._controls):
            raise IVTheoryError(
                f"{path} has the controls {show(sorted(values))}, but this lesson has "
                f"{show(sorted(self._controls))}"
            )
        try:
            self._set_all(values)
        except IVTheoryError as error:
            raise IVTheoryError(f"in {path}, {error}") from error

    def show(self) -> None:
        """Open a window, or after `%matplotlib widget` show the lesson in the notebook."""
        open_window(self._figure, self.name)

    def serve(self, ready: Callable[[str], object], *, port: int = 0) -> None:
        """Serve to browsers on this machine until interrupted. `ready` is given the address."""
        from ivtheory.lessons._browser import serve

        serve(self._figure, self._title, self._spoken, port, ready)

    def _add_slider(
        self, label: str, value: object, options: Sequence[Any], read: Callable[[object], Any]
    ) -> Slider[Any]:
        self._require_unused(label)
        start = read(value)
        ax = self._figure.add_axes((0, 0, 1, 1), label=label)
        slider = Slider(ax, label, options, read, start, self._refresh)
        self._controls[label], self._start[label] = slider, start
        self._slider_axes.append(ax)
        self._arrange()
        return slider

    def _require_unused(self, label: str) -> None:
        if label in self._controls:
            raise IVTheoryError(f"two controls are labelled {show(label)}; each needs its own")

    def _arrange(self) -> None:
        """Few sliders get long tracks and labels; many share four columns."""
        sliders = len(self._slider_axes)
        columns = 1 if sliders <= 1 else 2 if sliders in (2, 4) else 3 if sliders <= 9 else 4
        rows = -(-sliders // columns)
        width = (_RIGHT - 0.012) / columns
        before = 0.012 + 0.006 * max(
            (len(str(ax.get_label())) for ax in self._slider_axes), default=0
        )
        after = 0.045 if columns == 4 else 0.06
        before = min(before, width - after - 0.04)
        for index, ax in enumerate(self._slider_axes):
            row, column = divmod(index, columns)
            left, bottom = 0.012 + column * width + before, 0.02 + (rows - 1 - row) * _SLIDER_ROW
            ax.set_position((left, bottom, width - before - after, 0.032))
        bottom = 0.095 + rows * _SLIDER_ROW
        self._grid.update(left=_LEFT, right=_RIGHT, top=0.8, bottom=bottom)
        self._grid.update(hspace=0.25 * self._grid.nrows, wspace=0.24)
        for panel in self._panels:
            cell: Any = panel.ax.get_subplotspec()
            panel.ax.set_position(cell.get_position(self._figure))
        self._figure.forget_background()

    def _set_all(self, values: dict[str, Any]) -> None:
        """Set every control or none, and draw once."""
        checked = {label: self._controls[label]._read(value) for label, value in values.items()}
        draw, self._draw = self._draw, None
        for label, value in checked.items():
            self._controls[label].value = value
        self._draw = draw
        self._refresh()

    def _refresh(self) -> None:
        if self._draw is None:
            return
        for artist in self._drawn:
            artist.remove()
        kept = {artist for panel in self._panels for artist in panel.ax.get_children()}
        fixed = [panel._fixed_parts() for panel in self._panels]
        try:
            report = self._draw()
            for panel in self._panels:
                panel._finish()
        except IVTheoryError as refusal:
            report = Report({}, remark=str(refusal))
        finally:
            artists = (artist for panel in self._panels for artist in panel.ax.get_children())
            self._drawn = [artist for artist in artists if artist not in kept]
            for artist in self._drawn:
                artist.set_animated(True)
        if fixed != [panel._fixed_parts() for panel in self._panels]:
            self._figure.forget_background()
        if not isinstance(report, Report):
            raise IVTheoryError(f"the drawing function returned {show(report)}, not a Report")
        self._report = report
        self._sidebar.write(report)
        self._request_frame()

    def _tell(self, notice: str) -> None:
        self._sidebar.tell(notice)
        self._request_frame()

    def _request_frame(self) -> None:
        if self._figure.canvas.manager is not None:
            self._figure.canvas.draw_idle()

    def _spoken(self) -> str:
        numbers = [f"{name}: {value}" for name, value in shown_numbers(self._report).items()]
        return "; ".join([*numbers, "solved" if self._report.solved else "not yet solved"])

    def _save_beside_others(self) -> None:
        stems = (f"{self.name}-{index}" for index in count_from(1))
        stem = next(s for s in stems if not lexists(f"{s}.json") and not lexists(f"{s}.png"))
        try:
            self.save(f"{stem}.json")
            self._sidebar.tell("")
            save_figure(self._figure, f"{stem}.png")
        except (IVTheoryError, OSError) as error:
            self._tell(f"Not saved: {error}")
        else:
            self._tell(f"Saved {stem}.json and {stem}.png in {Path.cwd()}")


def read_saved(path: PathLike) -> tuple[str, dict[str, Any]]:
    """The name of the lesson that saved the file, and its controls' values."""
    document = read_document(path, kind="lesson", version=_VERSION)
    name, values = document.get("lesson"), document.get("controls")
    if not isinstance(name, str) or not isinstance(values, dict):
        raise IVTheoryError(f'{path} needs a name under "lesson" and an object under "controls"')
    return name, values


def _one_line(text: str) -> str:
    return " ".join(text.split())
