"""The record of how a strategy drew a case: a tree of draws, whose leaves are choices and tables.

A search never edits a case. It edits the tape, and lets the strategy itself draw from that.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, TypeAlias

from ivtheory.claims.strategies import Tables
from ivtheory.search._choices import Booleans, Kind


@dataclass(frozen=True, slots=True, eq=False)
class Choice:
    kind: Kind
    value: Any


@dataclass(frozen=True, slots=True, eq=False)
class Draw:
    """`value` is what the strategy gave before any edit. Only a `Tabular` one has `tables`."""

    strategy: Any
    value: Any
    parts: tuple["Part", ...]
    tables: Tables = ()


Part: TypeAlias = Choice | Draw | None
"""None leaves the part to be drawn afresh."""
Path: TypeAlias = tuple[int, ...]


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
    for _, part in walk(tape):
        # Numbers are doubled, as -1 and -2 have the same hash.
        if isinstance(part, Choice):
            marks.append(repr(part.value) if isinstance(part.value, float) else 2 * part.value)
            continue
        for table in part.tables:
            marks += [table.shape, *((2 * x.numerator, x.denominator) for x in table.flat)]
    return hash(tuple(marks))


def size(tape: Draw) -> int:
    """How many numbers were drawn."""
    return sum(
        1 if isinstance(part, Choice) else sum(table.size for table in part.tables)
        for _, part in walk(tape)
    )


def elements(draw: Draw) -> list[slice]:
    """If a list was drawn, the parts of each element: a choice to go on, and what follows it."""
    gates = [
        index
        for index, part in enumerate(draw.parts)
        if isinstance(part, Choice) and isinstance(part.kind, Booleans)
    ]
    return [slice(start, stop) for start, stop in pairwise(gates)]
