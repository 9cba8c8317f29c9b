"""Interactive lessons, and the few parts from which a teacher builds another.

`__all__` is public. The other names are for the commands.
"""

from ivtheory.lessons._catalogue import (
    LESSONS,
    course_of as course_of,
    open_lesson,
    script_of as script_of,
)
from ivtheory.lessons._lesson import Lesson, Panel
from ivtheory.lessons._marking import (
    Mark as Mark,
    mark_folder as mark_folder,
    write_marks as write_marks,
)
from ivtheory.lessons.model import Report
from ivtheory.proving import BrokenStep, broken_step

__all__ = ["LESSONS", "BrokenStep", "Lesson", "Panel", "Report", "broken_step", "open_lesson"]
