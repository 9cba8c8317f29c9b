"""A table of text cells, and their values, exact or as floats."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache

import numpy as np

from ivtheory._support import IVTheoryError, show
from ivtheory.algebra import Floats, to_float, to_fraction
from ivtheory.data._cells import is_number, number_text

LABEL_NAMES = ("label", "labels", "class", "classes", "target", "targets", "category", "digit")

# A row is kept as one string, which takes a tenth of the memory of a list of cells.
GAP = "\x1f"
_NOT_ORDINARY = {mark: re.compile(rf"[^-+0-9{mark}eE{GAP}]|[eE][+-]?[0-9]{{3}}") for mark in ".,"}
_NOT_SHORT = {mark: re.compile(rf"[^-+0-9{mark}{GAP}]|[0-9]{{8}}") for mark in ".,"}


@dataclass(frozen=True)
class TextTable:
    """Rows of text cells. `names` are the header's cells, which are "" if there is no header."""

    source: str
    names: tuple[str, ...]
    rows: tuple[str, ...]
    lines: tuple[int, ...]
    places: tuple[int, ...]
    """Where each column stands in the file's rows, as empty and index columns are left out."""
    guessed_delimiter: str | None
    decimal_mark: str
    quotes_first_cell: bool
    """True if the first row has its first cell in quotes but a number bare, as R writes it."""
    notices: tuple[str, ...] = ()
    row_names: tuple[tuple[str, ...], ...] = ()
    """The columns that were left out as row names."""

    @property
    def width(self) -> int:
        return len(self.places)

    def cells(self, row: int) -> list[str]:
        cells = self.rows[row].split(GAP)
        cells += [""] * (self.places[-1] + 1 - len(cells))
        return cells if len(cells) == self.width else [cells[place] for place in self.places]

    def column(self, column: int) -> list[str]:
        return [self.cells(row)[column] for row in range(len(self.rows))]

    def describe_column(self, column: int) -> str:
        name = self.names[column]
        return f"column {self.places[column] + 1}" + (f" ({show(name)})" if name else "")

    def noting(self, notice: str) -> "TextTable":
        return replace(self, notices=(*self.notices, f"{self.source}: {notice}."))

    def without_column(self, column: int) -> "TextTable":
        names, places = list(self.names), list(self.places)
        del names[column], places[column]
        return replace(self, names=tuple(names), places=tuple(places))

    def leaving_out(self, column: int, role: str) -> "TextTable":
        notice = f"left out {self.describe_column(column)}, which {role}"
        return self.noting(notice).without_column(column)

    def only_column(self, column: int) -> "TextTable":
        return replace(self, names=(self.names[column],), places=(self.places[column],))

    def with_first_row_as_header(self) -> "TextTable":
        if len(self.rows) < 2:
            raise IVTheoryError(f"{self.source} has no rows below its header")
        table = self.noting(f"line {self.lines[0]} is taken as the header")
        return replace(table, names=tuple(self.cells(0)), rows=self.rows[1:], lines=self.lines[1:])

    def fractions(self, row: int) -> list[Fraction]:
        """The exact decimal values of one row."""
        return [self._exact(row, column, cell) for column, cell in enumerate(self.cells(row))]

    def floats(self) -> Floats:
        """The nearest float64 of every cell."""
        values = np.empty((len(self.rows), self.width))
        for row in range(len(self.rows)):
            values[row] = self._floats(row)
        for row, column in np.argwhere(np.isinf(values)):
            raise IVTheoryError(f"{self._where(row, column)} is too large for float64")
        return values

    def decimal_places(self) -> int | None:
        """The most decimal places in a cell, if all are plain, and short enough for floats."""
        places = 0
        for row in range(len(self.rows)):
            text = GAP.join(self.cells(row))
            if _NOT_SHORT[self.decimal_mark].search(text):
                return None
            while re.search(rf"[.,][0-9]{{{places}}}0*[1-9]", text):
                places += 1
        return places

    def _floats(self, row: int) -> list[float]:
        text = GAP.join(self.cells(row))
        if not _NOT_ORDINARY[self.decimal_mark].search(text):
            with suppress(ValueError):
                return list(map(float, text.replace(",", ".").split(GAP)))
        return list(map(to_float, self.fractions(row)))

    def _exact(self, row: int, column: int, cell: str) -> Fraction:
        try:
            if (value := _value_of(cell, self.decimal_mark)) is not None:
                return value
        except IVTheoryError as error:
            raise type(error)(f"{self._where(row, column)}: {error}") from error
        fault = f"{show(cell)}, which is not a finite number like 0.1, 1e-3 or 1/3"
        if not cell:
            fault = "empty, but every row needs a number there"
        elif is_number(cell):
            fault = f"{show(cell)}, but others have {self.decimal_mark!r}; use one mark throughout"
        elif not column and self.width > 1 and not any(map(is_number, self.column(0))):
            fault += f". If it names its row, give --row-names {len(self.row_names) + 1}"
        raise IVTheoryError(f"{self._where(row, column)} is {fault}")

    def _where(self, row: int, column: int) -> str:
        return f"{self.source}, line {self.lines[row]}, {self.describe_column(column)}"


def names_labels(cells: list[str]) -> bool:
    return any(cell.lower() in LABEL_NAMES for cell in cells)


@lru_cache(maxsize=2**12)
def _value_of(cell: str, mark: str) -> Fraction | None:
    text = number_text(cell, mark)
    return None if text is None else to_fraction(text, "it")
