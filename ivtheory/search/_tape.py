"""The record of how a strategy drew a case: a tree of draws, whose leaves are choices and tables.

A search never edits a case. It edits the tape, and lets the strategy itself draw from that.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, TypeAlias

from ivtheory.claims.strategies import Tables
from ivtheory.search._choices import Booleans, Kind


# Treat both as frozen. To declare that would triple the cost of making one.
@dataclass(slots=True, eq=False)
class Choice:
    kind: Kind
    value: Any


@dataclass(slots=True, eq=False)
class Draw:
    """`value` is what the strategy gave before any edit. Only a `TableStrategy` has `tables`."""

    strategy: Any
    value: Any
    parts: tuple["Part", ...]
    tables: Tables = ()
    table_mark: int | None = field(default=None, init=False, repr=False)
    """A hash of the tables, kept once `fingerprint` has needed it."""


Part: TypeAlias = Choice | Draw | None
"""None leaves the part to be drawn afresh."""
Path: TypeAlias = tuple[int, ...]

BLANK = Draw(None, None, ())


def walk(part: Part, path: Path = ()) -> Iterator[tuple[Path, Choice | Draw]]:
    """Every part, each before its own parts."""
    if part is not None:
        yield path, part
    if isinstance(part, Draw):
        for index, inner in enumerate(part.parts):
            yield from walk(inner, (*path, index))


def replaced(tape: Any, path: Path, new: Part) -> Any:
    if not path:
        return new
    parts = list(tape.parts)
    parts[path[0]] = replaced(parts[path[0]], path[1:], new)
    return replace(tape, parts=tuple(parts))


def fingerprint(tape: Draw) -> int:
    marks: list[object] = []
    _add_marks(tape, marks)
    return hash(tuple(marks))


def _add_marks(draw: Draw, marks: list[object]) -> None:
    # Numbers are doubled, as -1 and -2 have the same hash.
    if draw.tables:
        if draw.table_mark is None:
            entries = [(2 * x.numerator, x.denominator) for t in draw.tables for x in t.flat]
            draw.table_mark = hash((*(table.shape for table in draw.tables), *entries))
        marks.append(draw.table_mark)
    for part in draw.parts:
        if isinstance(part, Choice):
            marks.append(repr(part.value) if isinstance(part.value, float) else 2 * part.value)
        elif part is not None:
            _add_marks(part, marks)


def size(tape: Draw) -> int:
    """How many numbers were drawn."""
    count = sum([table.size for table in tape.tables])
    for part in tape.parts:
        count += size(part) if isinstance(part, Draw) else part is not None
    return count


def elements(draw: Draw) -> list[slice]:
    """If a list was drawn, the parts of each element: a choice to go on, and what follows it."""
    gates = [
        index
        for index, part in enumerate(draw.parts)
        if isinstance(part, Choice) and isinstance(part.kind, Booleans)
    ]
    return [slice(start, stop) for start, stop in pairwise(gates)]
