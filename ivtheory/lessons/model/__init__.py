"""What a lesson is: controls, drawings and a report. It knows nothing of how they are shown."""

from ivtheory.lessons.model._controls import Choice, Control, Points, Slider, Text
from ivtheory.lessons.model._lesson import LessonModel
from ivtheory.lessons.model._mistakes import ScriptError, ScriptLine, blaming
from ivtheory.lessons.model._panel import HANDLE, HEADROOM, LEVELS, Drawing, Layout, PanelModel
from ivtheory.lessons.model._report import (
    MATHEMATICS,
    MOST_NUMBERS,
    Report,
    shown_numbers,
    unmarked,
)
from ivtheory.lessons.model._work import LATER_CONTROLS, MOST_BYTES, Work, parse_work, read_work

__all__ = [
    "HANDLE",
    "HEADROOM",
    "LATER_CONTROLS",
    "LEVELS",
    "MATHEMATICS",
    "MOST_BYTES",
    "MOST_NUMBERS",
    "Choice",
    "Control",
    "Drawing",
    "Layout",
    "LessonModel",
    "PanelModel",
    "Points",
    "Report",
    "ScriptError",
    "ScriptLine",
    "Slider",
    "Text",
    "Work",
    "blaming",
    "parse_work",
    "read_work",
    "shown_numbers",
    "unmarked",
]
