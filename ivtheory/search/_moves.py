"""Random edits to a tape, chosen by how well each kind has served so far."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial
from random import Random
from typing import TypeAlias

import numpy as np

from ivtheory.claims.strategies import (
    ChainStrategy,
    FunctionStrategy,
    Lines,
    Matrices,
    Tables,
    Vectors,
)
from ivtheory.search._shape_moves import CHAIN_MOVES, FUNCTION_MOVES
from ivtheory.search._shapes import cuts, on_its_line
from ivtheory.search._steering import with_tables
from ivtheory.search._table_moves import (
    MATRIX_MOVES,
    NUMBER_MOVES,
    ROW_MOVES,
    Edit,
    Move,
    add_row,
    floats,
    magnitude,
    rounded,
)
from ivtheory.search._tape import Choice, Draw, Part, Path, elements, replaced, walk

_Option: TypeAlias = tuple[Hashable, float, Path, Callable[[], Part]]
"""The kind of move, the weight of its place, the place, and what makes the new part."""

_TABLE_MOVES: dict[type, tuple[Move, ...]] = {
    ChainStrategy: (*NUMBER_MOVES, *ROW_MOVES, *MATRIX_MOVES, *CHAIN_MOVES),
    Matrices: (*NUMBER_MOVES, *ROW_MOVES, *MATRIX_MOVES, add_row),
    FunctionStrategy: (*NUMBER_MOVES, *ROW_MOVES, *FUNCTION_MOVES),
    Vectors: (*NUMBER_MOVES, *ROW_MOVES),
}
_LEARNING_RATE = 0.03
_FLOOR = 0.1


class Mover:
    def __init__(self, random: Random) -> None:
        self.random = random
        self._gains: defaultdict[Hashable, float] = defaultdict(lambda: 0.1)

    def move(self, tape: Draw, earlier: Draw) -> tuple[Draw, Hashable]:
        """An edited tape, and the kind of edit. `earlier` is a tape from the way here."""
        options = list(self._options(tape, earlier))
        if not options:
            return tape, None
        gains = [self._gains[kind] for kind, *_ in options]
        floor = _FLOOR * max(gains) + 1e-9
        weights = [option[1] * (gain + floor) for option, gain in zip(options, gains, strict=True)]
        ((kind, _, path, make),) = self.random.choices(options, weights)
        return replaced(tape, path, make()), kind

    def reward(self, kind: Hashable, gain: float) -> None:
        self._gains[kind] += _LEARNING_RATE * (gain - self._gains[kind])

    def _options(self, tape: Draw, earlier: Draw) -> Iterator[_Option]:
        places = dict(walk(tape))
        before = dict(walk(earlier))
        line = None
        for path, part in places.items():
            if isinstance(part, Choice):
                yield type(part.kind).__name__, 1, path, partial(self._nearby, part)
                continue
            if isinstance(part.strategy, Lines):
                line = part.value
                yield "fold", 3, path, partial(on_its_line, part)
            if elements(part):
                yield "list", 1, path, partial(self._resized, part)
            if len(path) > 0 and (part.tables or len(part.parts) > 1):
                yield "afresh", 0.3, path, lambda: None
                yield "copy", 0.3, path, partial(self._like, part, places)
            if part.tables:
                yield from self._table_options(path, part, line, before.get(path))

    def _table_options(self, path: Path, draw: Draw, line: object, old: Part) -> Iterator[_Option]:
        family = next((kind for kind in _TABLE_MOVES if isinstance(draw.strategy, kind)), None)
        moves = _TABLE_MOVES[family] if family else NUMBER_MOVES
        weight = sum(table.size for table in draw.tables) / (len(moves) + 2)
        for move in moves:
            yield (family, move), weight, path, partial(self._edited, draw, move, line)
        if family in (ChainStrategy, Matrices, FunctionStrategy):
            yield (family, "smaller"), weight, path, partial(self._smaller, draw)
        if (
            isinstance(old, Draw)
            and old is not draw
            and _shapes(old.tables) == _shapes(draw.tables)
        ):
            yield (family, "onward"), 2 * weight, path, partial(self._onward, draw, old)

    def _nearby(self, choice: Choice) -> Choice:
        return Choice(choice.kind, choice.kind.nearby(choice.value, self.random))

    def _resized(self, draw: Draw) -> Draw:
        """Drop an element of a list, repeat one, or move one."""
        parts, random = list(draw.parts), self.random
        element, other = (random.choice(elements(draw)) for _ in range(2))
        taken, action = parts[element], random.choice(("drop", "repeat", "move"))
        if action != "repeat":
            del parts[element]
        if action != "drop":
            parts[other.start : other.start] = taken
        return replace(draw, parts=tuple(parts))

    def _like(self, draw: Draw, places: dict[Path, Choice | Draw]) -> Part:
        """Another draw of the same kind, as cases are often tight where two things are equal."""
        kind = type(draw.strategy)
        alike = [
            part
            for part in places.values()
            if isinstance(part, Draw) and type(part.strategy) is kind
        ]
        return self.random.choice(alike)

    def _edited(self, draw: Draw, move: Move, line: object) -> Draw:
        edit = Edit(draw.strategy, [table.copy() for table in draw.tables], self.random)
        if isinstance(line, dict):
            edit.line = floats(np.array(line["point"])), floats(np.array(line["direction"]))
        move(edit)
        return self._if_allowed(draw, tuple(edit.tables))

    def _smaller(self, draw: Draw) -> Draw:
        options = list(cuts(draw))
        return self._if_allowed(draw, self.random.choice(options)()) if options else draw

    def _if_allowed(self, draw: Draw, tables: Tables) -> Draw:
        return with_tables(draw, tables, self.random) if draw.strategy.allows(tables) else draw

    def _onward(self, draw: Draw, old: Draw) -> Draw:
        """Go on in the direction of the last few steps, which follows a ridge."""
        share, tables = self.random.gauss(0.3, 0.6), []
        for now, then in zip(draw.tables, old.tables, strict=True):
            moved, new = now != then, now.copy()
            if moved.any():
                step = share * floats(now[moved] - then[moved])
                new[moved] = rounded(
                    floats(now[moved]) + step, min(np.abs(step).max(), magnitude(now)) / 32
                )
            tables.append(new)
        return with_tables(draw, tuple(tables), self.random)


def _shapes(tables: Tables) -> list[tuple[int, ...]]:
    return [table.shape for table in tables]
