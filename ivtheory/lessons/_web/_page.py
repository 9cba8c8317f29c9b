"""The page's files. Its index holds each lesson's words and first picture, so needs no Python."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ivtheory.lessons._catalogue import LESSONS
from ivtheory.lessons._controls import Choice, Control, Points, Slider
from ivtheory.lessons._lesson import Lesson
from ivtheory.lessons._panel import Panel
from ivtheory.lessons._report import unmarked
from ivtheory.lessons._web._mathml import typeset
from ivtheory.lessons._web._picture import pictures_of
from ivtheory.lessons._web._session import frame_of
from ivtheory.lessons._work import MOST_BYTES
from ivtheory.scenes import Pair

INDEX = "index.html"

_SOURCE = Path(__file__).with_name("page")
# In points: all the panels on a laptop, and one on a phone.
_WIDE, _NARROW = (680, 340), (265, 160)


def outline_of(lesson: Lesson) -> dict[str, Any]:
    controls = [_control(lesson, control) for control in lesson._controls.values()]
    panels = [_panel(lesson, panel) for panel in lesson._panels]
    wide = [
        _part(_WIDE, len(p._layout.columns) / lesson._columns, len(p._layout.rows) / lesson._rows)
        for p in lesson._panels
    ]
    narrow = [_part(_NARROW, 0.5 if panel["small"] else 1, 1) for panel in panels]
    return {
        "name": lesson.name,
        # Work is kept under this key, so work for other controls or from another start stays out.
        "key": f"{lesson.name}-{digest_of([controls, lesson._work().controls])}",
        "plainTitle": unmarked(lesson._title),
        "title": typeset(lesson._title),
        "summary": LESSONS.get(lesson.name, unmarked(lesson._challenge)),
        "explanation": typeset(lesson._explanation),
        "challenge": typeset(lesson._challenge),
        "hint": typeset(lesson._hint),
        "grid": [lesson._rows, lesson._columns],
        "panels": panels,
        "controls": controls,
        "wide": frame_of(lesson, pictures_of(lesson, wide)),
        "narrow": frame_of(lesson, pictures_of(lesson, narrow)),
    }


def page_files(outlines: Sequence[dict[str, Any]], **settings: object) -> dict[str, bytes]:
    """The files by their paths in the site. page/types.d.ts describes the `settings`."""
    files = {
        f"page/{path.name}": path.read_bytes()
        for path in _SOURCE.iterdir()
        if path.suffix in (".js", ".css")
    }
    course = {"lessons": outlines, "mostBytes": MOST_BYTES, **settings}
    # With no "<" in it, no text can end the script element that holds it.
    data = json.dumps(course).replace("<", "\\u003c")
    index = (_SOURCE / INDEX).read_text(encoding="utf-8").replace('"THE COURSE"', data)
    return files | {INDEX: index.encode()}


def digest_of(value: object) -> str:
    return hashlib.sha256(repr(value).encode(errors="replace")).hexdigest()[:12]


def _part(size: Pair, across: float, up: float) -> Pair:
    return size[0] * across, size[1] * up


def _panel(lesson: Lesson, panel: Panel) -> dict[str, object]:
    rows, columns = panel._layout.rows, panel._layout.columns
    return {
        "area": f"{rows.start + 1} / {columns.start + 1} / {rows.stop + 1} / {columns.stop + 1}",
        "small": len(rows) == 1 and 4 * len(columns) <= lesson._columns,
        "tall": len(rows) > 1,
    }


def _control(lesson: Lesson, control: Control[Any]) -> dict[str, object]:
    outline: dict[str, object] = {"label": control._label, "kind": type(control).__name__.lower()}
    if isinstance(control, Slider):
        outline |= {"steps": len(control._options) - 1, "range": str(control._grid)}
    elif isinstance(control, Choice):
        outline |= {"options": control._options}
    elif isinstance(control, Points):
        outline |= {"panel": lesson._panels.index(control._panel)}
    return outline
