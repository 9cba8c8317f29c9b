"""A lesson: panels, controls, and one function that redraws them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from ivtheory._support import (
    IVTheoryError,
    LimitError,
    PathLike,
    did_you_mean,
    require_integer,
    show,
)
from ivtheory.algebra import Number
from ivtheory.lessons._controls import Choice, Control, Grid, Points, Range, Slider, Text
from ivtheory.lessons._panel import Layout, Panel
from ivtheory.lessons._report import MOST_NUMBERS, Report, shown_numbers
from ivtheory.lessons._work import Work, read_work, write_work

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ivtheory.lessons._window import Window

_Control = TypeVar("_Control", bound=Control[Any])


class Lesson:
    """Add panels and controls, then give `on_change` a drawing function.

    `grid` is the rows and columns of panels. `name` names the files that Save writes. In the
    sentences, mathematics goes between backticks.
    """

    def __init__(
        self,
        name: str,
        *,
        title: str,
        explanation: str,
        challenge: str,
        hint: str = "",
        grid: tuple[int, int] = (1, 1),
    ) -> None:
        if not isinstance(name, str) or not re.fullmatch(r"\w[\w-]{0,63}", name):
            raise IVTheoryError(f"name={show(name)} must be one word, as it names saved files")
        self.name, self._title = name, title
        self._explanation, self._challenge, self._hint = (
            " ".join(text.split()) for text in (explanation, challenge, hint)
        )
        self._rows, self._columns = (require_integer(n, "a side of grid", least=1) for n in grid)
        self._panels: list[Panel] = []
        self._controls: dict[str, Control[Any]] = {}
        self._draw: Callable[[], Report] | None = None
        self._report = Report({})
        self._is_refused = False
        self._window: Window | None = None
        self._shares_figure = False

    @property
    def figure(self) -> "Figure":
        """The lesson as a matplotlib figure, which is made on first use."""
        self._shares_figure = True
        return self._in_window().figure

    @property
    def report(self) -> Report:
        """What the lesson shows now."""
        return self._report

    def __getitem__(self, label: str) -> Control[Any]:
        """The control with this label."""
        if label not in self._controls:
            known, hint = ", ".join(self._controls), did_you_mean(str(label), self._controls)
            raise IVTheoryError(f"no control is {show(label)}; they are {known}{hint}")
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
        cells = self._rows * self._columns
        if not 1 <= first <= last <= cells:
            raise IVTheoryError(f"place={show(place)} must be among the cells 1 to {cells}")
        corners = zip(
            divmod(first - 1, self._columns), divmod(last - 1, self._columns), strict=True
        )
        rows, columns = (range(min(ends), max(ends) + 1) for ends in corners)
        xlim, ylim = (ends and (float(ends[0]), float(ends[1])) for ends in (xlim, ylim))
        panel = Panel(Layout(rows, columns, title, x, y, xlim, ylim), self._in_window)
        self._panels.append(panel)
        if self._window is not None:
            self._window.add_panel(panel)
        return panel

    def slider(self, label: str, value: Number, *, within: Range) -> Slider:
        """Add a slider whose exact values are `within` (least, greatest, step)."""
        return self._add(Slider(label, value, self._refresh, Grid.of(within, "within")))

    def choice(self, label: str, options: Sequence[str]) -> Choice:
        """Add a choice among two or more words, which starts at the first."""
        return self._add(Choice(label, self._refresh, options))

    def text(self, label: str, value: str) -> Text:
        """Add a line to type in."""
        return self._add(Text(label, value, self._refresh))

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
        require_integer(count[0], "the least count", least=1)
        grids = Grid.of(x, "x"), Grid.of(y, "y")
        return self._add(Points(label, value, self._refresh, panel, grids, count))

    def on_change(self, draw: Callable[[], Report]) -> Callable[[], Report]:
        """Call `draw` now and after each move. What it drew on the panels before is erased."""
        self._draw = draw
        self._refresh()
        return draw

    def reset(self) -> None:
        self._set_all({label: control._start for label, control in self._controls.items()})

    def save(self, path: PathLike) -> None:
        """Write the controls' exact values as JSON, which `restore` reads."""
        write_work(path, self._work())

    def restore(self, path: PathLike) -> None:
        """Set the controls from a saved file. Its numbers are not trusted, but computed again."""
        self._resume(read_work(path), path)

    def show(self) -> None:
        """Open a window, or after `%matplotlib widget` show the lesson in the notebook."""
        from ivtheory.lessons._window import open_window

        open_window(self.figure, self.name)

    def serve(self, ready: Callable[[str], object], *, port: int = 0) -> None:
        """Serve to browsers on this machine until interrupted. `ready` is given the address."""
        from ivtheory.lessons._catalogue import Course, Opened

        Course({self.name: Opened(self, lambda: self)}, self.name).serve(ready, ports=[port])

    def _in_window(self) -> "Window":
        if self._window is None:
            from ivtheory.lessons._window import Window

            self._window = Window(self)
        return self._window

    def _add(self, control: _Control) -> _Control:
        if control._label in self._controls:
            raise IVTheoryError(
                f"two controls are labelled {show(control._label)}; each needs its own"
            )
        self._controls[control._label] = control
        if self._window is not None:
            self._window.add_control(control)
        return control

    def _work(self) -> Work:
        values = {label: control._saved() for label, control in self._controls.items()}
        return Work(self.name, values, shown_numbers(self._report), bool(self._report.solved))

    def _resume(self, work: Work, source: PathLike) -> None:
        if work.lesson != self.name:
            raise IVTheoryError(
                f"{source} is from the lesson {show(work.lesson)}, not {show(self.name)}"
            )
        if set(work.controls) != set(self._controls):
            raise IVTheoryError(
                f"{source} has the controls {show(sorted(work.controls))}, but this lesson has "
                f"{show(sorted(self._controls))}"
            )
        try:
            self._set_all(work.controls)
        except IVTheoryError as error:
            raise IVTheoryError(f"in {source}, {error}") from error

    def _set_all(self, values: Mapping[str, object]) -> None:
        """Set every control or none."""
        changes = {label: value for label, value in values.items() if value != self[label]._saved()}
        checked = {label: self[label]._read(value) for label, value in changes.items()}
        for label, value in checked.items():
            self[label]._value = value
        self._refresh()

    @contextmanager
    def _drawing_once(self) -> Iterator[None]:
        draw, self._draw = self._draw, None
        try:
            yield
        finally:
            self._draw = draw
        self._refresh()

    def _refresh(self) -> None:
        if self._draw is None:
            return
        for panel in self._panels:
            panel._moving, panel._is_redrawing = [], True
        if self._window is not None:
            self._window.erase()
        try:
            report, self._is_refused = self._draw(), False
        except IVTheoryError as refusal:
            report, self._is_refused = Report({}, remark=str(refusal)), True
        finally:
            for panel in self._panels:
                panel._is_redrawing = False
            if self._window is not None:
                self._window.finish()
        if not isinstance(report, Report):
            raise IVTheoryError(f"the drawing function returned {show(report)}, not a Report")
        if len(report.numbers) > MOST_NUMBERS:
            raise LimitError(
                f"a lesson shows at most {MOST_NUMBERS} numbers, not {len(report.numbers)}"
            )
        self._report = report
        if self._window is not None:
            self._window.write()
