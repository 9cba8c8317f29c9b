"""One tab's side of Python. The messages are described in page/types.d.ts."""

import json
import logging
from collections.abc import Callable, Mapping
from functools import cache
from html import escape
from typing import Any

from ivtheory._support import IVTheoryError, printable
from ivtheory.algebra import exact_text, to_float
from ivtheory.lessons.model import (
    Control,
    LessonModel,
    PanelModel,
    Points,
    ScriptError,
    Slider,
    blaming,
    parse_work,
    shown_numbers,
)
from ivtheory.lessons.web._mathml import mathml, typeset
from ivtheory.lessons.web._picture import framed, pictures_of
from ivtheory.lessons.web._svg import Picture


class Session:
    def __init__(self, build: Callable[[str], LessonModel]) -> None:
        self._lesson = cache(build)
        # A place that the student points at is read off the picture that they see.
        self._shown: dict[PanelModel, Picture] = {}

    def answer(self, message: str | bytes) -> str:
        """Set the tab's values, make its move, and give the frame to show."""
        try:
            request = json.loads(message)
            lesson = self._lesson(request["lesson"])
            with lesson.drawing_once():
                outcome = self._set_and_move(lesson, request)
            if "opened" in outcome:  # Only now has the lesson judged the file.
                outcome["opened"] = opened_file(lesson)
            pictures = pictures_of(lesson, request["sizes"])
            self._shown |= pictures
            if lesson.refusal:  # On a phone, the remark is out of sight of the controls.
                outcome.setdefault("notice", lesson.report.remark.partition("\n")[0])
            return json.dumps(frame_of(lesson, pictures) | outcome)
        except ScriptError as mistake:
            logging.getLogger("ivtheory").error("%s", printable(str(mistake)))
            return json.dumps({"failure": str(mistake)})
        except Exception as error:  # Whatever else fails, the page must get its answer.
            logging.getLogger("ivtheory").exception("A lesson failed")
            return json.dumps({"failure": f"{type(error).__name__}: {error}"})

    def _set_and_move(self, lesson: LessonModel, request: Mapping[str, Any]) -> dict[str, object]:
        try:
            lesson.set_all(request["values"])
        except IVTheoryError as refusal:
            lesson.reset()
            return {"notice": f"Your kept work no longer fits this lesson: {refusal}"}
        try:
            return _move(lesson, request["move"], self._shown) if request["move"] else {}
        except IVTheoryError as refusal:
            return {"notice": str(refusal)}


def frame_of(lesson: LessonModel, pictures: Mapping[PanelModel, Picture]) -> dict[str, Any]:
    report, numbers = lesson.report, shown_numbers(lesson.report)
    spoken = [f"{name}: {value}" for name, value in numbers.items()]
    return {
        "work": lesson.work().document(),
        "controls": [
            _points(control, pictures[control.panel])
            if isinstance(control, Points)
            else _shown(control)
            for control in lesson.controls.values()
        ],
        "pictures": [
            {"svg": framed(picture, panel), "caption": picture.caption}
            for panel, picture in pictures.items()
        ],
        "hidden": {
            "panels": [not lesson.is_shown(panel) for panel in lesson.panels],
            "controls": [not lesson.is_shown(control) for control in lesson.controls.values()],
        },
        "rest": _rest_of_figure(lesson),
        "numbers": "".join(
            f"<dt>{escape(name)}</dt>"
            f"<dd>{(escape if isinstance(report.numbers[name], str) else mathml)(value)}</dd>"
            for name, value in numbers.items()
        ),
        "remark": f"<samp>{escape(report.remark)}</samp>"
        if lesson.refusal
        else typeset(report.remark),
        "spoken": "; ".join(spoken),
    }


def opened_file(lesson: LessonModel) -> dict[str, object]:
    """What the page says of the file that the lesson has just been set from."""
    assert lesson.restored is not None
    work = lesson.restored.work
    return {
        "file": lesson.restored.file,
        "student": work.student,
        "values": lesson.work().controls,
        "doubt": lesson.doubt_about(work),
    }


def _move(
    lesson: LessonModel, move: Mapping[str, Any], shown: Mapping[PanelModel, Picture]
) -> dict[str, object]:
    """Make the move, and return what the frame must add: an opened file, or the point now held."""
    control = lesson[move["control"]] if "control" in move else None
    match move:
        case {"kind": "reset"}:
            lesson.reset()
        case {"kind": "open", "name": name, "content": content}:
            lesson.resume(parse_work(bytes(content), name), name)
            return {"opened": None}
        case {"kind": "type", "text": text} if control is not None:
            control.value = text
        case {"kind": "slide", "step": step} if isinstance(control, Slider):
            control.value = control.options[step]
        case _ if isinstance(control, Points):
            return {"held": _move_point(control, move, shown[control.panel])}
        case _:
            raise ValueError(f"no move is {move}")
    return {}


def _move_point(points: Points, move: Mapping[str, Any], picture: Picture) -> int:
    held = min(move["point"], len(points.value) - 1)
    match move:
        case {"kind": "add", "at": at}:
            return points.add(picture.data(at))
        case {"kind": "add"}:
            return points.add_anywhere()
        case {"kind": "drag", "at": at}:
            return points.drag(held, picture.data(at))
        case {"kind": "nudge", "by": [right, up]}:
            return points.nudge(held, right, up)
        case {"kind": "place", "axis": axis, "text": text}:
            x, y = points.value[held]
            return points.type(held, *((x, text) if axis else (text, y)))
        case {"kind": "remove"}:
            return points.remove(held)
    raise ValueError(f"no move is {move}")


def _shown(control: Control[Any]) -> dict[str, object]:
    step = control.grid.index(control.value) if isinstance(control, Slider) else 0
    return {"text": control.saved(), "step": step}


def _points(control: Points, picture: Picture) -> list[dict[str, object]]:
    return [
        {"exact": [exact_text(x), exact_text(y)], "at": picture.share((to_float(x), to_float(y)))}
        for x, y in control.value
    ]


def _rest_of_figure(lesson: LessonModel) -> str:
    if lesson.mirror is None:
        return ""
    from ivtheory.lessons.web._matplotlib import rest_of_figure

    with blaming(lesson.script_line):
        return rest_of_figure(lesson)
