"""Random edits to tables of numbers. None of them knows what claim it serves."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from random import Random
from typing import Any

import numpy as np

from ivtheory.algebra import Floats, to_float
from ivtheory.claims.strategies import ChainStrategy, Table

_LARGEST, _FINEST = 1e11, 2.0**-36
_PLAIN = [Fraction(x) for x in (0, 0, 1, 1, 2, 3, "1/2")]


@dataclass
class Edit:
    """Copies of a draw's tables, for moves to change in place."""

    strategy: Any
    tables: list[Table]
    random: Random
    line: tuple[Floats, Floats] | None = None
    """The point and direction, if the tables are a network that is seen along a line."""

    def table(self) -> Table:
        return self.random.choices(self.tables, [table.size**0.5 for table in self.tables])[0]

    def matrix(self) -> Table:
        """A table, without the biases if it has any."""
        return self.table()[:, : -1 if isinstance(self.strategy, ChainStrategy) else None]

    def rows(self) -> Table:
        """A view of the rows of a table, or of the columns of a matrix."""
        return self.table() if self.random.random() < 0.5 else self.matrix().T

    def row(self) -> Table:
        rows = self.rows()
        return rows[self.index(rows)]  # type: ignore[no-any-return]

    def index(self, items: Any) -> int:
        return self.random.randrange(len(items))

    def sign(self) -> int:
        return self.random.choice((1, -1))

    def step(self) -> float:
        """A relative size, spread over two decades."""
        return math.exp(-4.6 * self.random.random())

    def noise(self, *shape: int) -> Floats:
        return np.reshape([self.random.gauss(0, 1) for _ in range(math.prod(shape))], shape)


Move = Callable[[Edit], None]


def floats(table: Table) -> Floats:
    values = [min(max(to_float(x), -_LARGEST), _LARGEST) for x in table.flat]
    return np.array(values).reshape(table.shape)


def rounded(values: Floats, error: float) -> Table:
    """Fractions within `error`, with no more digits than that takes, which keeps checks quick."""
    grain = 2.0 ** math.floor(math.log2(min(max(error, _FINEST), _LARGEST)))
    near = np.rint(np.minimum(np.maximum(values, -_LARGEST), _LARGEST) / grain) * grain
    entries = (Fraction(*x.as_integer_ratio()) for x in near.ravel().tolist())
    return np.fromiter(entries, object, near.size).reshape(near.shape)


def magnitude(table: Table) -> float:
    return math.sqrt((floats(table) ** 2).sum() / table.size) or 1.0


def _shake(edit: Edit, entries: Table, step: float) -> None:
    entries[...] = rounded(floats(entries) + step * edit.noise(*entries.shape), step / 4)


def nudge_entry(edit: Edit) -> None:
    row = edit.row()
    at = edit.index(row)
    _shake(edit, row[at : at + 1], edit.step() * magnitude(row))


def nudge_row(edit: Edit) -> None:
    row = edit.row()
    _shake(edit, row, edit.step() * magnitude(row) / 2)


def nudge_matrix(edit: Edit) -> None:
    matrix = edit.matrix()
    _shake(edit, matrix, edit.step() * magnitude(matrix) / 3)


def set_entry(edit: Edit) -> None:
    row, other = edit.row(), edit.row()
    at = edit.index(row)
    options = edit.random.choice(_PLAIN), row[edit.index(row)], other[edit.index(other)], row[at]
    row[at] = edit.sign() * edit.random.choice(options)


def scale_entry(edit: Edit) -> None:
    row = edit.row()
    at = edit.index(row)
    scale(row[at : at + 1], 2 ** edit.random.gauss(0, 2))


def scale(entries: Table, factor: float) -> None:
    error = min(1, abs(factor - 1)) * factor * magnitude(entries) / 16
    entries[...] = rounded(factor * floats(entries), error)


def scale_row(edit: Edit) -> None:
    scale(edit.row(), 4 ** (edit.sign() * edit.step()))


def negate_row(edit: Edit) -> None:
    row = edit.row()
    row *= -1


def copy_row(edit: Edit) -> None:
    rows = edit.rows()
    rows[edit.index(rows)] = edit.sign() * rows[edit.index(rows)]


def swap_rows(edit: Edit) -> None:
    rows = edit.rows()
    pair = [edit.index(rows), edit.index(rows)]
    rows[pair] = rows[pair[::-1]]


def rotate_rows(edit: Edit) -> None:
    rows = edit.rows()
    if len(rows) > 1:
        pair, angle = edit.random.sample(range(len(rows)), 2), edit.step()
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        rows[pair] = rounded(turn @ floats(rows[pair]), angle * magnitude(rows[pair]) / 16)


def _approach(edit: Edit, matrix: Table, goal: Floats) -> None:
    """Go all or part of the way to a goal, scaled to the size of the matrix."""
    share, size = edit.random.choice((1, edit.random.random())), magnitude(matrix)
    goal = goal * size / (np.sqrt(np.mean(goal**2)) or 1)
    matrix[...] = rounded((1 - share) * floats(matrix) + share * goal, size / 128)


def level_entries(edit: Edit) -> None:
    """Norms tie, and their inequalities are tight, where entries have one size."""
    entries = edit.matrix() if edit.random.random() < 0.5 else edit.row()
    _approach(edit, entries, np.sign(floats(entries)))


def level_spectrum(edit: Edit) -> None:
    """Or where the singular values that are not zero have one size."""
    matrix = edit.matrix()
    left, values, right = np.linalg.svd(floats(matrix), full_matrices=False)
    rank = edit.random.choice((len(values), 1 + edit.index(values)))
    _approach(edit, matrix, left[:, :rank] @ right[:rank])


def round_matrix(edit: Edit) -> None:
    matrix = edit.matrix()
    matrix[...] = rounded(floats(matrix), magnitude(matrix) * edit.random.choice((2, 1, 0.5)))


def add_row(edit: Edit) -> None:
    """A row or a column of the last table: zeros, a copy, or noise."""
    table, axis = edit.tables[-1], edit.random.randrange(2)
    rows = table.swapaxes(0, axis)
    new = edit.random.choice((0, 1, -1)) * rows[edit.index(rows)]
    if edit.random.random() < 0.5:
        _shake(edit, new, edit.step() * magnitude(table))
    edit.tables[-1] = np.insert(table, edit.random.randint(0, len(rows)), new, axis)


NUMBER_MOVES: tuple[Move, ...] = (nudge_entry, set_entry, scale_entry)
ROW_MOVES: tuple[Move, ...] = (
    nudge_row,
    nudge_matrix,
    scale_row,
    negate_row,
    level_entries,
    round_matrix,
)
MATRIX_MOVES: tuple[Move, ...] = (copy_row, swap_rows, rotate_rows, level_spectrum)
