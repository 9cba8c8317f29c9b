"""The page's files. Its index holds each lesson's words and first picture, so needs no Python."""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ivtheory.lessons.model import (
    LATER_CONTROLS,
    MOST_BYTES,
    Choice,
    Control,
    LessonModel,
    PanelModel,
    Points,
    Slider,
    unmarked,
)
from ivtheory.lessons.web._mathml import typeset
from ivtheory.lessons.web._picture import pictures_of
from ivtheory.lessons.web._session import frame_of, opened_file
from ivtheory.scenes import Pair

INDEX = "index.html"

_SOURCE = Path(__file__).with_name("page")
# In points: all the panels on a laptop, and one on a phone.
_WIDE, _NARROW = (680, 340), (265, 160)


def outline_of(lesson: LessonModel) -> dict[str, Any]:
    lesson.require_working()
    controls = [_control(lesson, control) for control in lesson.controls.values()]
    panels = [_panel(lesson, panel) for panel in lesson.panels]
    wide = [
        _part(_WIDE, len(p.layout.columns) / lesson.grid[1], len(p.layout.rows) / lesson.grid[0])
        for p in lesson.panels
    ]
    narrow = [_part(_NARROW, 0.5 if panel["small"] else 1, 1) for panel in panels]
    start = lesson.restored.replaced if lesson.restored else lesson.work().controls
    opened = lesson.restored and {**opened_file(lesson), "run": os.urandom(8).hex()}
    return {
        "name": lesson.name,
        "key": _key(lesson.name, controls, start),
        "challengeKey": digest_of([lesson.challenge, lesson.script_digest]),
        "start": start,
        **({"opened": opened} if opened else {}),
        "plainTitle": unmarked(lesson.title),
        "title": typeset(lesson.title),
        "summary": lesson.summary,
        "explanation": typeset(lesson.explanation),
        "challenge": typeset(lesson.challenge),
        "hint": typeset(lesson.hint),
        "grid": lesson.grid,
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


def _key(name: str, controls: list[dict[str, object]], start: dict[str, Any]) -> str:
    """A browser keeps work under this, so work for other controls or another start stays out."""
    later = LATER_CONTROLS.get(name, set())
    controls = [control for control in controls if control["label"] not in later]
    start = {label: value for label, value in start.items() if label not in later}
    return f"{name}-{digest_of([controls, start])}"


def _part(size: Pair, across: float, up: float) -> Pair:
    return size[0] * across, size[1] * up


def _panel(lesson: LessonModel, panel: PanelModel) -> dict[str, object]:
    rows, columns = panel.layout.rows, panel.layout.columns
    return {
        "area": f"{rows.start + 1} / {columns.start + 1} / {rows.stop + 1} / {columns.stop + 1}",
        "small": len(rows) == 1 and 4 * len(columns) <= lesson.grid[1],
        "tall": len(rows) > 1,
    }


def _control(lesson: LessonModel, control: Control[Any]) -> dict[str, object]:
    outline: dict[str, object] = {"label": control.label, "kind": type(control).__name__.lower()}
    if isinstance(control, Slider):
        outline |= {"steps": len(control.options) - 1, "range": str(control.grid)}
    elif isinstance(control, Choice):
        outline |= {"options": control.options}
    elif isinstance(control, Points):
        outline |= {"panel": lesson.panels.index(control.panel)}
    return outline
