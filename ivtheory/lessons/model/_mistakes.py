"""A mistake in a teacher's script, traced to its file and line."""

import inspect
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ivtheory._support import IVTheoryError, show

_OUR_MODULES = ("ivtheory.lessons.model", "ivtheory.lessons._lesson", "contextlib")


class ScriptError(IVTheoryError):
    """The script is wrong. Any other refusal while a lesson draws is a remark to the student."""


class _TracedError(ScriptError):
    """Its message already names the file and the line."""


@dataclass(frozen=True)
class ScriptLine:
    file: str
    number: int | None = None

    @classmethod
    def calling(cls) -> "ScriptLine":
        """The line that is now calling on a lesson or on one of its parts."""
        for frame, number in traceback.walk_stack(inspect.currentframe()):
            if not str(frame.f_globals.get("__name__")).startswith(_OUR_MODULES):
                return cls(frame.f_code.co_filename, number)
        return cls("the script")

    def mistake(self, message: str) -> ScriptError:
        line = f", line {self.number}" if self.number else ""
        return _TracedError(f"{self.file}{line}: {message}")

    def traced(self, error: BaseException) -> ScriptError:
        """The error at the last line of this file that led to it, or else at this line."""
        if isinstance(error, _TracedError):
            return error
        frames = traceback.walk_tb(error.__traceback__)
        lines = [self.number, *(n for frame, n in frames if frame.f_code.co_filename == self.file)]
        message = str(error)
        if isinstance(error, SyntaxError) and error.filename == self.file:
            lines, message = [error.lineno], error.msg
        kind = "" if isinstance(error, IVTheoryError) else f"{type(error).__name__}: "
        return ScriptLine(self.file, lines[-1]).mistake(kind + message)


@contextmanager
def blaming(line: ScriptLine) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise line.traced(error) from error


def require_text(**texts: object) -> None:
    for name, text in texts.items():
        if not isinstance(text, str):
            raise ScriptError(f"{name}={show(text)} must be text, in quotes")
