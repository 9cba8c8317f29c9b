"""Interactive lessons, and the few parts from which a teacher builds another."""

from ivtheory.lessons._catalogue import LESSONS, open_lesson, script_of
from ivtheory.lessons._lesson import Lesson
from ivtheory.lessons._sidebar import Report

__all__ = [
    "LESSONS",
    "Lesson",
    "Report",
    "open_lesson",
    "script_of",
]
