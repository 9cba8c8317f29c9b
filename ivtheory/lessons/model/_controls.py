"""What a student can move. Every control holds exact values, and knows nothing of how it looks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any, Generic, TypeVar

from ivtheory._support import IVTheoryError, LimitError, show
from ivtheory.algebra import Number, brief, exact_text, to_fraction
from ivtheory.lessons.model._mistakes import require_text
from ivtheory.lessons.model._panel import PanelModel
from ivtheory.scenes import Pair, number

Range = tuple[Number, Number, Number]
"""The least value, the greatest, and the step."""
Point = tuple[Fraction, Fraction]
_Value = TypeVar("_Value")

_MOST_STEPS = 10_000
_MOST_LETTERS = 200


def _as_typed(value: object, name: str) -> Fraction:
    """On a grid, the float 0.1 stands for 1/10: steps of its binary value would miss 0.3."""
    return to_fraction(str(value) if isinstance(value, float) else value, name)


@dataclass(frozen=True)
class Grid:
    values: tuple[Fraction, ...]

    @classmethod
    def of(cls, span: Any, name: str) -> "Grid":
        if not isinstance(span, tuple | list) or len(span) != 3:
            raise IVTheoryError(f"{name}={show(span)} must be (least, greatest, step)")
        low, high, step = (_as_typed(end, name) for end in span)
        if not 0 < step <= high - low:
            raise IVTheoryError(f"{name}={show(span)} needs 0 < step <= greatest - least")
        count = (high - low) // step
        if count > _MOST_STEPS:
            raise LimitError(f"{name}={show(span)} has more than {_MOST_STEPS:,} steps")
        return cls(tuple(low + index * step for index in range(count + 1)))

    @cached_property
    def step(self) -> Fraction:
        return self.values[1] - self.values[0]

    def index(self, value: float | Fraction) -> int:
        """The place of the nearest value."""
        return min(max(round((value - self.values[0]) / self.step), 0), len(self.values) - 1)

    def nearest(self, value: float | Fraction) -> Fraction:
        return self.values[self.index(value)]

    def member(self, value: object, name: str) -> Fraction:
        exact = _as_typed(value, name)
        if exact != self.nearest(exact):
            raise IVTheoryError(f"{name} is {brief(exact)}, but must be {self}")
        return exact

    def __str__(self) -> str:
        return f"from {self.values[0]} to {self.values[-1]} in steps of {self.step}"


class Control(ABC, Generic[_Value]):
    """Read or set its `value`."""

    def __init__(self, label: str, start: object, changed: Callable[[], None]) -> None:
        require_text(label=label)
        self.label, self._changed = label, changed
        self.start = self._value = self.read(start)

    @property
    def value(self) -> _Value:
        return copy(self._value)

    @value.setter
    def value(self, value: object) -> None:
        self._value = self.read(value)
        self._changed()

    @abstractmethod
    def read(self, value: object) -> _Value:
        """The value as this control holds it, or a refusal."""

    def saved(self) -> object:
        return self._value

    def extremes(self) -> Sequence[object]:
        """A few values far from the start, to try a lesson on."""
        return ()


class Slider(Control[Fraction]):
    """Made by `Lesson.slider`."""

    def __init__(self, label: str, start: object, changed: Callable[[], None], grid: Grid) -> None:
        self.grid, self.options = grid, grid.values
        super().__init__(label, start, changed)

    def read(self, value: object) -> Fraction:
        return self.grid.member(value, self.label)

    def saved(self) -> str:
        return exact_text(self._value)

    def extremes(self) -> Sequence[object]:
        return self.options[0], self.options[-1]


class Choice(Control[str]):
    """Made by `Lesson.choice`."""

    def __init__(self, label: str, changed: Callable[[], None], options: Sequence[str]) -> None:
        self.options = tuple(options)
        if len(self.options) < 2 or not all(isinstance(word, str) for word in self.options):
            raise IVTheoryError(f"options={show(options)} must be two or more strings")
        super().__init__(label, self.options[0], changed)

    def read(self, value: object) -> str:
        if value not in self.options:
            raise IVTheoryError(
                f"{self.label} is {show(value)}, but must be one of {show(self.options)}"
            )
        return str(value)

    def extremes(self) -> Sequence[object]:
        return self.options


class Text(Control[str]):
    """Made by `Lesson.text`."""

    def read(self, value: object) -> str:
        if not isinstance(value, str) or len(value) > _MOST_LETTERS or not _is_one_line(value):
            raise IVTheoryError(
                f"{self.label} is {show(value)}, but must be one line of text, of at most "
                f"{_MOST_LETTERS} characters"
            )
        return value


def _is_one_line(text: str) -> bool:
    return "".join(text.split()).isprintable() and len(text.splitlines()) <= 1


class Points(Control[list[Point]]):
    """Made by `Lesson.points`. Their `value` is a list of pairs, left to right.

    No two share an x, so they always lie on a function. Each edit returns the index that the
    edited point then has, and one that cannot be made is refused in words for the student.
    """

    def __init__(
        self,
        label: str,
        start: object,
        changed: Callable[[], None],
        panel: PanelModel,
        grids: tuple[Grid, Grid],
        count: tuple[int, int],
    ) -> None:
        self.panel, self._count = panel, count
        self._across, self._up = grids
        super().__init__(label, start, changed)

    def read(self, value: object) -> list[Point]:
        rows: list[Any] = list(value) if isinstance(value, Iterable) else [value]
        if not all(isinstance(row, tuple | list) and len(row) == 2 for row in rows):
            raise IVTheoryError(f"{self.label} is {show(value)}, but must be a list of pairs")
        least, most = self._count
        if not least <= len(rows) <= most:
            raise IVTheoryError(f"{self.label} needs {least} to {most} points, not {len(rows)}")
        exact = [self._point(x, y) for x, y in rows]
        if len(dict(exact)) < len(exact):
            raise IVTheoryError(f"two points of {self.label} share an x; each needs its own")
        return sorted(exact)

    def saved(self) -> list[list[str]]:
        return [[exact_text(x), exact_text(y)] for x, y in self._value]

    def extremes(self) -> Sequence[object]:
        (x, _), *others = self._value
        return [[(x, self._up.values[end]), *others] for end in (0, -1)]

    def _point(self, x: object, y: object) -> Point:
        across = self._across.member(x, f"an x in {self.label}")
        return across, self._up.member(y, f"a y in {self.label}")

    def _snapped(self, place: Pair | Point) -> Point:
        return self._across.nearest(place[0]), self._up.nearest(place[1])

    def add(self, place: Pair | Point) -> int:
        if len(self._value) >= self._count[1]:
            raise IVTheoryError(f"There is room for {self._count[1]} points. Remove one first.")
        return self._put(self._snapped(place), self._value)

    def add_anywhere(self) -> int:
        """Add a point in the middle of the widest gap."""
        grid, heights = self._across, [y for _, y in self._value]
        walls = [grid.values[0] - grid.step, *dict(self._value), grid.values[-1] + grid.step]
        ends = zip(walls, [heights[0], *heights, heights[-1]], strict=True)
        left, right = max(pairwise(ends), key=lambda gap: gap[1][0] - gap[0][0])
        return self.add(((left[0] + right[0]) / 2, (left[1] + right[1]) / 2))

    def remove(self, index: int) -> int:
        if len(self._value) <= self._count[0]:
            raise IVTheoryError(f"That point stays: this lesson needs at least {self._count[0]}.")
        self.value = self._without(index)
        return max(index - 1, 0)

    def drag(self, index: int, place: Pair | Point) -> int:
        """A point dropped on another's x keeps its own, and takes the height."""
        (x, y), others = self._snapped(place), self._without(index)
        point = self._value[index][0] if x in dict(others) else x, y
        return index if point == self._value[index] else self._put(point, others)

    def nudge(self, index: int, right: int, up: int) -> int:
        """Move by steps of the grid, and on past any point that is in the way."""
        (x, y), others = self._value[index], dict(self._without(index))
        x += right * self._across.step
        while x in others:
            x += right * self._across.step
        return self.drag(index, (x, y + up * self._up.step))

    def type(self, index: int, x: object, y: object) -> int:
        return self._put(self._point(x, y), self._without(index))

    def _put(self, point: Point, others: list[Point]) -> int:
        if point[0] in dict(others):
            raise IVTheoryError(f"There is a point at {number(point[0])} already. Move that one.")
        self.value = [*others, point]
        return sum(x < point[0] for x, _ in others)

    def _without(self, index: int) -> list[Point]:
        return self._value[:index] + self._value[index + 1 :]
