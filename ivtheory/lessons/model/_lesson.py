"""A lesson: panels, controls, and one function that redraws them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

from ivtheory._support import IVTheoryError, PathLike, did_you_mean, require_integer, show
from ivtheory.algebra import Number
from ivtheory.lessons.model._controls import Choice, Control, Grid, Points, Range, Slider, Text
from ivtheory.lessons.model._mistakes import ScriptError, ScriptLine, blaming, require_text
from ivtheory.lessons.model._panel import PanelModel
from ivtheory.lessons.model._report import Report, shown_numbers, unmarked
from ivtheory.lessons.model._work import LATER_CONTROLS, Work, read_work, write_work

_Control = TypeVar("_Control", bound=Control[Any])


class Mirror(Protocol):
    """A front end that keeps its own copy of the picture, and so is told of each change."""

    def add_panel(self, panel: PanelModel) -> None: ...
    def add_control(self, control: Control[Any]) -> None: ...
    def begin_redraw(self) -> None: ...
    def end_redraw(self) -> None: ...


@dataclass(frozen=True)
class Restored:
    """The saved file that the controls were last set from, and their values before it."""

    file: str
    work: Work
    replaced: dict[str, Any]


class LessonModel:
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
            raise ScriptError(f"name={show(name)} must be one word, as it names saved files")
        require_text(title=title, explanation=explanation, challenge=challenge, hint=hint)
        if not isinstance(grid, tuple | list) or len(grid) != 2:
            raise ScriptError(f"grid={show(grid)} must be (rows, columns)")
        self.name, self.title = name, title
        self.explanation, self.challenge, self.hint = (
            " ".join(text.split()) for text in (explanation, challenge, hint)
        )
        self.summary = unmarked(self.challenge)
        self.script_digest = ""
        rows, columns = (require_integer(side, "a side of grid", least=1) for side in grid)
        self.grid = rows, columns
        self.panels: list[PanelModel] = []
        self.controls: dict[str, Control[Any]] = {}
        self.hidden: list[PanelModel | Control[Any]] = []
        self.restored: Restored | None = None
        self.refusal: IVTheoryError | None = None
        self.mirror: Mirror | None = None
        self.is_drawn_on_directly = False
        self.script_line = ScriptLine.calling()
        self._draw: Callable[[], Report] | None = None
        self._report = Report({})

    @property
    def report(self) -> Report:
        """What the lesson shows now."""
        return self._report

    def __getitem__(self, label: str) -> Control[Any]:
        """The control with this label."""
        if label not in self.controls:
            known, hint = ", ".join(self.controls), did_you_mean(str(label), self.controls)
            raise ScriptError(f"no control is {show(label)}; they are {known}{hint}")
        return self.controls[label]

    def slider(self, label: str, value: Number, *, within: Range) -> Slider:
        """Add a slider whose exact values are `within` (least, greatest, step)."""
        return self._add(Slider(label, value, self._redraw, Grid.of(within, "within")))

    def choice(self, label: str, options: Sequence[str]) -> Choice:
        """Add a choice among two or more words, which starts at the first."""
        return self._add(Choice(label, self._redraw, options))

    def text(self, label: str, value: str) -> Text:
        """Add a line to type in."""
        return self._add(Text(label, value, self._redraw))

    def points(
        self,
        label: str,
        panel: PanelModel,
        value: Iterable[tuple[Number, Number]],
        *,
        x: Range,
        y: Range,
        count: tuple[int, int] = (1, 12),
    ) -> Points:
        """Add points to drag, add and remove. `count` is the fewest and the most there may be."""
        if panel not in self.panels:
            raise ScriptError(f"panel={show(panel)} must be one that this lesson's panel() made")
        require_integer(count[0], "the least count", least=1)
        grids = Grid.of(x, "x"), Grid.of(y, "y")
        return self._add(Points(label, value, self._redraw, panel, grids, count))

    def on_change(self, draw: Callable[[], Report]) -> Callable[[], Report]:
        """Call `draw` now and after each move. What it drew on the panels before is erased."""
        self._draw, self.script_line = draw, ScriptLine.calling()
        self._redraw()
        return draw

    def hide(self, *parts: PanelModel | Control[Any]) -> None:
        """From the drawing function: leave these panels and controls out, until the next move."""
        for part in parts:
            if isinstance(part, Points) or part not in [*self.panels, *self.controls.values()]:
                raise ScriptError(
                    f"cannot hide {show(part)}; give a panel, which hides its points too, or a "
                    "slider, choice or text"
                )
        self.hidden += parts

    def is_shown(self, part: PanelModel | Control[Any]) -> bool:
        return (part.panel if isinstance(part, Points) else part) not in self.hidden

    def reset(self) -> None:
        self.set_all({label: control.start for label, control in self.controls.items()})

    def save(self, path: PathLike) -> None:
        """Write the controls' exact values as JSON, which `restore` reads."""
        write_work(path, self.work())

    def restore(self, path: PathLike) -> None:
        """Set the controls from a saved file. Its numbers are not trusted, but computed again."""
        self.resume(read_work(path), path)

    def work(self) -> Work:
        return Work(
            self.name,
            unmarked(self.challenge),
            self.script_digest,
            {label: control.saved() for label, control in self.controls.items()},
            shown_numbers(self._report),
            self._report.solved,
        )

    def resume(self, work: Work, source: PathLike) -> None:
        if work.lesson != self.name:
            raise IVTheoryError(
                f"{source} is from the lesson {show(work.lesson)}, not {show(self.name)}"
            )
        later = LATER_CONTROLS.get(self.name, set()) & set(self.controls)
        values = {label: self[label].start for label in later if work.script is None}
        values |= work.controls
        if set(values) != set(self.controls):
            raise IVTheoryError(
                f"{source} has the controls {show(sorted(work.controls))}, but this lesson has "
                f"{show(sorted(self.controls))}"
            )
        replaced = self.work().controls
        try:
            self.set_all(values)
        except ScriptError:
            raise
        except IVTheoryError as error:
            raise IVTheoryError(f"in {source}, {error}") from error
        self.restored = Restored(Path(source).name, work, replaced)

    def other_challenge(self, work: Work) -> str:
        """Why the work answers another challenge than this lesson's, or "" if it does not."""
        if work.challenge is None or work.challenge.split() == unmarked(self.challenge).split():
            return ""
        return f"answers another challenge, “{work.challenge}”"

    def doubt_about(self, work: Work) -> str:
        """Why this lesson, now set from the work, is no fair judge of it, or "" if it is one.

        The same words may stand over another rule, so another script's verdict is not overruled.
        """
        if other := self.other_challenge(work):
            return other
        if work.script == self.script_digest or work.solved == self._report.solved:
            return ""
        said, found = ("solved", "is not") if work.solved else ("not solved", "is")
        return (
            f"says that it is {said}, and here it {found}; it may come from another version of "
            "the lesson's script"
        )

    def set_all(self, values: Mapping[str, object]) -> None:
        """Set every control or none."""
        changes = {self[label]: v for label, v in values.items() if v != self[label].saved()}
        checked = {control: control.read(value) for control, value in changes.items()}
        with self.drawing_once():
            for control, value in checked.items():
                control.value = value

    @contextmanager
    def drawing_once(self) -> Iterator[None]:
        draw, self._draw = self._draw, None
        try:
            yield
        finally:
            self._draw = draw
        self._redraw()

    def require_working(self) -> None:
        """Refuse a lesson that could show a student nothing, at the line that is to blame."""
        if self._draw is None:
            raise self.script_line.mistake(
                "this lesson never draws; put @lesson.on_change above its drawing function"
            )
        for panel in self.panels:
            panel.rehearse()
        if (refusal := self.refusal) and not self._can_draw_after_a_move():
            raise self.script_line.traced(refusal)

    def _can_draw_after_a_move(self) -> bool:
        for control in self.controls.values():
            start = control.value
            if isinstance(control, Text) and not start.strip():
                return True
            for value in control.extremes():
                control.value = value
                is_drawn = self.refusal is None
                control.value = start
                if is_drawn:
                    return True
        return False

    def _add_panel(self, panel: PanelModel) -> None:
        self.panels.append(panel)
        if self.mirror is not None:
            self.mirror.add_panel(panel)

    def _add(self, control: _Control) -> _Control:
        if control.label in self.controls:
            raise ScriptError(
                f"two controls are labelled {show(control.label)}; each needs its own"
            )
        self.controls[control.label] = control
        if self.mirror is not None:
            self.mirror.add_control(control)
        return control

    def _redraw(self) -> None:
        if self._draw is None:
            return
        self.hidden, self.refusal = [], None
        for panel in self.panels:
            panel.begin_redraw()
        if self.mirror is not None:
            self.mirror.begin_redraw()
        try:
            with blaming(self.script_line):
                self._report = self._drawn(self._draw)
        except ScriptError as mistake:
            self._report = Report({}, remark=str(mistake))
            raise
        finally:
            for panel in self.panels:
                panel.end_redraw()
            if self.mirror is not None:
                self.mirror.end_redraw()

    def _drawn(self, draw: Callable[[], Report]) -> Report:
        try:
            report = draw()
        except ScriptError:
            raise
        except IVTheoryError as refusal:
            self.refusal = refusal
            return Report({}, remark=str(refusal))
        if not isinstance(report, Report):
            raise ScriptError(f"the drawing function returned {show(report)}, not a Report")
        return report
