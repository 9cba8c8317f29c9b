"""The lessons that come with ivtheory, opening one by name, script or saved file, and a course."""

import hashlib
import os
import runpy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType

from ivtheory._support import IVTheoryError, PathLike, did_you_mean, show
from ivtheory.lessons._lesson import Lesson
from ivtheory.lessons.model import ScriptError, ScriptLine, blaming, read_work

LESSONS = MappingProxyType(
    {
        "variation": "Drag, add and remove knots, and watch V and I.",
        "sums": "Move the weights, and see kinks cancel (Lemma 4.4).",
        "relu": "Slide a function through zero, and see exactly what is lost (Lemma 4.7).",
        "budget": "Edit a net's weights, and try to compute abs with k < 2 (Theorem 4.9).",
        "price": "Draw a function, and see each family's cheapest net.",
        "spectral": "Widen a net, and watch the paper's remark on spectral norms fail.",
        "certificates": "Move labelled points, and compare the certified radius with c/2.",
        "sorting": "Place cones, and see a net that sorts escape the limit.",
        "playground": "Type an inequality, and try to break it by hand.",
        "proof": "Find a potential, and prove Lemma 4.7 for every function.",
    }
)


@dataclass(frozen=True)
class Opened:
    """A lesson as it was opened, and the way to build another for each student."""

    lesson: Lesson
    build: Callable[[], Lesson]
    script: Path


@dataclass(frozen=True)
class Course:
    """The lessons by name, in order. `first` is the first of those that were asked for."""

    lessons: dict[str, Opened]
    first: str | None

    def build(self, name: str) -> Lesson:
        if name not in self.lessons:
            raise IVTheoryError(f"the course has no lesson {show(name)}; give its script too")
        return self.lessons[name].build()

    def serve(self, ready: Callable[[str], object], *, ports: Sequence[int]) -> None:
        from ivtheory.lessons.web import serve

        lessons = [opened.lesson for opened in self.lessons.values()]
        serve(lessons, self.build, ready, first=self.first, ports=ports)

    def export(self, folder: PathLike, notify: Callable[[str], object]) -> int:
        from ivtheory.lessons.web import export

        return export({name: o.script for name, o in self.lessons.items()}, folder, notify)


def open_lesson(source: PathLike | int) -> Lesson:
    """A lesson by its name or number, from a saved .json file, or from a .py script.

    A script is run, and must define `build()`. A saved file can only name a built-in lesson.
    """
    return _open(source).lesson


def course_of(sources: Sequence[PathLike], *, only: bool = False) -> Course:
    """The built-in lessons and then these, or `only` these. One of the same name replaces ours."""
    named: dict[str, Opened] = {}
    for source in sources:
        opened = _open(source)
        if named.setdefault(opened.lesson.name, opened) is not opened:
            raise IVTheoryError(
                f"{source} is a second lesson named {show(opened.lesson.name)}; each needs its own "
                "name, which is the first argument of Lesson"
            )
    ours = {name: named.get(name) or _open(name) for name in (() if only else LESSONS)}
    return Course(ours | named, next(iter(named), None))


def script_of(name: str) -> Path:
    numbered = {str(index): known for index, known in enumerate(LESSONS, start=1)}
    known = numbered.get(name, name.lower())
    if known not in LESSONS:
        raise IVTheoryError(
            f"there is no lesson {show(name)}; choose from {', '.join(LESSONS)}, or give a .py "
            f"script or a saved .json file{did_you_mean(name, LESSONS)}"
        )
    return Path(__file__).with_name("_scripts") / f"{known}.py"


def _open(source: PathLike | int) -> Opened:
    if not isinstance(source, str | os.PathLike):
        source = str(source)
    suffix = Path(source).suffix.lower()
    if suffix == ".py":
        return _run(Path(source))
    if suffix != ".json":
        return _run(script_of(str(source)))
    work = read_work(source)
    advice = "open its script, as in `ivtheory teach SCRIPT.py --restore FILE.json`"
    if work.lesson not in LESSONS:
        raise IVTheoryError(
            f"{source} is from the lesson {show(work.lesson)}, which is not built in; {advice}"
        )
    opened = _run(script_of(work.lesson))
    if other := opened.lesson.other_challenge(work):
        raise IVTheoryError(f"{source} {other}; {advice}")
    opened.lesson.resume(work, source)
    return opened


def _run(script: Path) -> Opened:
    if not script.is_file():
        raise IVTheoryError(f"cannot run {script}: there is no such file")
    with blaming(ScriptLine(str(script))):
        defined = runpy.run_path(str(script)).get("build")
    if not callable(defined):
        raise ScriptError(f"{script} must define build(), which returns a Lesson")
    code = getattr(defined, "__code__", None)
    line = ScriptLine(str(script), code and code.co_firstlineno)
    digest = _digest(script)

    def build() -> Lesson:
        with blaming(line):
            lesson = defined()
        if not isinstance(lesson, Lesson):
            raise line.mistake(f"build() must return a Lesson, but returns {show(lesson)}")
        lesson.script_digest = digest
        if lesson.name in LESSONS and digest == _digest(script_of(lesson.name)):
            lesson.summary = LESSONS[lesson.name]
        return lesson

    lesson = build()
    lesson.require_working()
    return Opened(lesson, build, script)


def _digest(script: Path) -> str:
    return hashlib.sha256(b"\n".join(script.read_bytes().splitlines())).hexdigest()[:16]
