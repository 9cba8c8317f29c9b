"""The lessons that come with ivtheory, and opening one by name, script or saved file."""

import os
import runpy
import traceback
from pathlib import Path
from types import MappingProxyType

from ivtheory._support import IVTheoryError, PathLike, show
from ivtheory.lessons._lesson import Lesson, read_saved

LESSONS = MappingProxyType(
    {
        "variation": "Drag, add and remove knots, and watch V and I.",
        "sums": "Move the weights, and see kinks cancel (Lemma 4.4).",
        "relu": "Slide a function through zero, and see exactly what is lost (Lemma 4.7).",
        "budget": "Edit a net's weights, and try to compute abs with k < 2 (Theorem 4.9).",
        "price": "Draw a function, and see each family's cheapest net.",
        "spectral": "Widen a net, and watch the paper's remark on spectral norms fail.",
        "certificates": "Move labelled points, and compare the certified radius with c/2.",
    }
)


def open_lesson(source: PathLike | int) -> Lesson:
    """A lesson by its name or number, from a saved .json file, or from a .py script.

    A script is run, and must define `build()`. A saved file can only name a built-in lesson.
    """
    if not isinstance(source, str | os.PathLike):
        source = str(source)
    suffix = Path(source).suffix.lower()
    if suffix == ".py":
        return _built_by(Path(source))
    if suffix != ".json":
        return _built_by(script_of(str(source)))
    name, _ = read_saved(source)
    if name not in LESSONS:
        raise IVTheoryError(
            f"{source} is from the lesson {show(name)}, which is not built in; open its script, "
            "as in `ivtheory teach SCRIPT.py --restore FILE.json`"
        )
    lesson = _built_by(script_of(name))
    lesson.restore(source)
    return lesson


def script_of(name: str) -> Path:
    numbered = {str(index): known for index, known in enumerate(LESSONS, start=1)}
    known = numbered.get(name, name.lower())
    if known not in LESSONS:
        raise IVTheoryError(
            f"there is no lesson {show(name)}; choose from {', '.join(LESSONS)}, or give a .py "
            "script or a saved .json file"
        )
    return Path(__file__).with_name("_scripts") / f"{known}.py"


def _built_by(script: Path) -> Lesson:
    if not script.is_file():
        raise IVTheoryError(f"cannot run {script}: there is no such file")
    try:
        build = runpy.run_path(str(script)).get("build")
        lesson = build() if callable(build) else None
    except Exception as error:
        raise IVTheoryError(_blame(script, error)) from error
    if not isinstance(lesson, Lesson):
        raise IVTheoryError(f"{script} must define build(), which returns a Lesson")
    return lesson


def _blame(script: Path, error: Exception) -> str:
    """The error, with the last line of the script that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(script)]
    message = str(error)
    if isinstance(error, SyntaxError) and error.filename == str(script):
        lines, message = [error.lineno], error.msg
    place = f"{script}, line {lines[-1]}" if lines else str(script)
    return f"{place}: {type(error).__name__}: {message}"
