"""A table of text cells, and their values, exact or as floats."""

import re
from collections.abc import Sequence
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
Row = tuple[int, str]
"""A line's number, and its text."""

_MOST_LINES_LISTED = 10
_ORDINARY = re.compile(rf"[-+0-9.eE{GAP}]*")
_LONG_EXPONENT = re.compile(r"[eE][+-]?[0-9]{3}")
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
    notices: tuple[str, ...]
    quotes_first_cell: bool = False
    """True if the first row has its first cell in quotes but a number bare, as R writes it."""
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

    def without_column(self, column: int) -> "TextTable":
        names, places = list(self.names), list(self.places)
        del names[column], places[column]
        return replace(self, names=tuple(names), places=tuple(places))

    def leaving_out(self, column: int, reason: str) -> "TextTable":
        notice = f"{self.source}: left out {self.describe_column(column)}, {reason}."
        return replace(self.without_column(column), notices=(*self.notices, notice))

    def only_column(self, column: int) -> "TextTable":
        return replace(self, names=(self.names[column],), places=(self.places[column],))

    def with_first_row_as_header(self) -> "TextTable":
        if len(self.rows) < 2:
            raise IVTheoryError(f"{self.source} has no rows below its header")
        notice = f"{self.source}: line {self.lines[0]} is taken as the header."
        return replace(
            self,
            names=tuple(self.cells(0)),
            rows=self.rows[1:],
            lines=self.lines[1:],
            notices=(*self.notices, notice),
        )

    def first_row_counts_columns(self) -> bool:
        """True if there is no header, and the first row is the 0, 1, 2, ... that pandas writes."""
        return not any(self.names) and self.cells(0) == [str(i) for i in range(self.width)]

    def describe_column(self, column: int) -> str:
        name = self.names[column]
        return f"column {self.places[column] + 1}" + (f" ({show(name)})" if name else "")

    def fractions(self, row: int) -> list[Fraction]:
        """The exact decimal values of one row."""
        return [self._exact(row, column, cell) for column, cell in enumerate(self.cells(row))]

    def column_values(self, column: int) -> list[Fraction]:
        return [self._exact(row, column, cell) for row, cell in enumerate(self.column(column))]

    def floats(self) -> Floats:
        """The nearest float64 of every cell."""
        values = np.empty((len(self.rows), self.width))
        for row in range(len(self.rows)):
            if not self._read_ordinary(row, values[row]):
                values[row] = [to_float(value) for value in self.fractions(row)]
            if not np.isfinite(values[row]).all():
                column = int(np.isfinite(values[row]).argmin())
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

    def _read_ordinary(self, row: int, out: Floats) -> bool:
        text = GAP.join(self.cells(row))
        if self.decimal_mark == ",":
            text = text.replace(".", "?").replace(",", ".")
        if not _ORDINARY.fullmatch(text) or _LONG_EXPONENT.search(text):
            return False
        try:
            out[:] = list(map(float, text.split(GAP)))
        except ValueError:
            return False
        return True

    def _exact(self, row: int, column: int, cell: str) -> Fraction:
        try:
            value = _value_of(cell, self.decimal_mark)
        except IVTheoryError as error:
            raise type(error)(f"{self._where(row, column)}: {error}") from error
        if value is not None:
            return value
        if not cell:
            fault = "is empty, but every row needs a number there"
        elif is_number(cell):
            fault = (
                f"is {show(cell)}, but other numbers in the file have {self.decimal_mark!r} as "
                "their decimal mark; use one mark throughout"
            )
        else:
            fault = f"is {show(cell)}, which is not a finite number like 0.1, 1e-3 or 1/3"
            if (
                not column
                and min(self.width, len(self.rows)) > 1
                and not any(map(is_number, self.column(0)))
            ):
                fault += f". If it names its row, give --row-names {len(self.row_names) + 1}"
        raise IVTheoryError(f"{self._where(row, column)} {fault}")

    def _where(self, row: int, column: int) -> str:
        return f"{self.source}, line {self.lines[row]}, {self.describe_column(column)}"


def listed_lines(lines: Sequence[int]) -> str:
    more = len(lines) - _MOST_LINES_LISTED
    listed = ", ".join(map(str, lines[:_MOST_LINES_LISTED]))
    return f"line{'s' * (len(lines) > 1)} {listed}" + f" and {more:,} more" * (more > 0)


@lru_cache(maxsize=2**12)
def _value_of(cell: str, mark: str) -> Fraction | None:
    text = number_text(cell, mark)
    return None if text is None else to_fraction(text, "it")
