"""What a lesson says: its numbers, and its sentences."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Rational

from ivtheory._support import show
from ivtheory.algebra import Extended
from ivtheory.lessons.model._mistakes import ScriptError, require_text
from ivtheory.scenes import number

MOST_NUMBERS = 6
MATHEMATICS = re.compile(r"`([^`]+)`")
"""In a lesson's sentences, backticks mark what a browser typesets."""


@dataclass(frozen=True)
class Report:
    """What a lesson shows now: its `numbers` by name, a `remark` on them, and whether it is solved.

    A Fraction or int is shown exactly where that is short. Anything rounded is marked "≈".
    """

    numbers: Mapping[str, Extended | int | str]
    remark: str = field(default="", kw_only=True)
    solved: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.numbers, Mapping):
            raise ScriptError(f"numbers={show(self.numbers)} must be a dict of names and numbers")
        if len(self.numbers) > MOST_NUMBERS:
            raise ScriptError(
                f"a lesson shows at most {MOST_NUMBERS} numbers, not {len(self.numbers)}"
            )
        require_text(remark=self.remark)
        for name, value in self.numbers.items():
            require_text(name=name)
            if not isinstance(value, str | float | Rational | Decimal):
                raise ScriptError(
                    f"{show(name)} is {show(value)}, but must be a Fraction, int, float or text"
                )
        # A function or a word would be true whatever the student does.
        if callable(self.solved) or isinstance(self.solved, str):
            raise ScriptError(f"solved={show(self.solved)} must be True or False")
        object.__setattr__(self, "solved", bool(self.solved))


def shown_numbers(report: Report) -> dict[str, str]:
    return {
        name: value if isinstance(value, str) else number(value)
        for name, value in report.numbers.items()
    }


def unmarked(text: str) -> str:
    return MATHEMATICS.sub(r"\1", text)
