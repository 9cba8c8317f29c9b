"""What a lesson says: its numbers, and its sentences."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ivtheory.algebra import Extended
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


def shown_numbers(report: Report) -> dict[str, str]:
    return {
        name: value if isinstance(value, str) else number(value)
        for name, value in report.numbers.items()
    }


def unmarked(text: str) -> str:
    return MATHEMATICS.sub(r"\1", text)
