"""The one reader of CSV and other delimited text, for data sets, lines and points."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache

import numpy as np

from ivtheory._errors import IVTheoryError, LimitError, show
from ivtheory.algebra import Floats, to_float, to_fraction
from ivtheory.formats._data_arrays import require_values_within_limit
from ivtheory.formats._data_cells import (
    decode,
    find_delimiter,
    is_missing,
    is_number,
    number_text,
    split_rows,
)

MAX_LINES = 2**22

# A row is kept as one string, which takes a tenth of the memory of a list of cells.
_GAP = "\x1f"
_ORDINARY = re.compile(rf"[-+0-9.eE{_GAP}]*")
_LONG_EXPONENT = re.compile(r"[eE][+-]?[0-9]{3}")
_NOT_SHORT = {mark: re.compile(rf"[^-+0-9{mark}{_GAP}]|[0-9]{{8}}") for mark in ".,"}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*', re.IGNORECASE)
_INDEX_NAMES = ("", "unnamed: 0", "id", "index")
_OPENING_ROWS = 100

_Row = tuple[int, str]


@dataclass(frozen=True)
class Table:
    """Rows of text cells. `names` are the header's cells, which are "" if there is no header."""

    source: str
    names: tuple[str, ...]
    rows: tuple[str, ...]
    lines: tuple[int, ...]
    places: tuple[int, ...]
    """Where each column stands in the file's rows, as empty and index columns are left out."""
    decimal_mark: str
    notices: tuple[str, ...]

    @property
    def width(self) -> int:
        return len(self.places)

    def cells(self, row: int) -> list[str]:
        cells = self.rows[row].split(_GAP)
        cells += [""] * (self.places[-1] + 1 - len(cells))
        return cells if len(cells) == self.width else [cells[place] for place in self.places]

    def column(self, column: int) -> list[str]:
        return [self.cells(row)[column] for row in range(len(self.rows))]

    def without_column(self, column: int) -> "Table":
        names, places = list(self.names), list(self.places)
        del names[column], places[column]
        return replace(self, names=tuple(names), places=tuple(places))

    def only_column(self, column: int) -> "Table":
        return replace(self, names=(self.names[column],), places=(self.places[column],))

    def with_first_row_as_header(self) -> "Table":
        notice = f"{self.source}: line {self.lines[0]} numbers the columns, so it is the header."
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
            text = _GAP.join(self.cells(row))
            if _NOT_SHORT[self.decimal_mark].search(text):
                return None
            while re.search(rf"[.,][0-9]{{{places}}}0*[1-9]", text):
                places += 1
        return places

    def _read_ordinary(self, row: int, out: Floats) -> bool:
        text = _GAP.join(self.cells(row))
        if self.decimal_mark == ",":
            text = text.replace(".", "?").replace(",", ".")
        if not _ORDINARY.fullmatch(text) or _LONG_EXPONENT.search(text):
            return False
        try:
            out[:] = list(map(float, text.split(_GAP)))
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
        raise IVTheoryError(f"{self._where(row, column)} {fault}")

    def _where(self, row: int, column: int) -> str:
        return f"{self.source}, line {self.lines[row]}, {self.describe_column(column)}"


@lru_cache(maxsize=2**12)
def _value_of(cell: str, mark: str) -> Fraction | None:
    text = number_text(cell, mark)
    return None if text is None else to_fraction(text, "it")


def read_table(content: bytes, source: str) -> Table:
    """The table in a text file, less its comments, titles, empty rows and index column."""
    text = decode(content, source)
    if text.count("\n") > MAX_LINES:
        raise LimitError(f"{source} has over {MAX_LINES:,} lines, the limit")
    lines = text.split("\n")
    del text
    delimiter = None
    if declared := _SEPARATOR_LINE.fullmatch(lines[0]):
        delimiter, lines[0] = declared[1] if declared[1] != '"' else None, ""
    comments = _take_comments(lines)
    delimiter = delimiter or find_delimiter(lines)
    rows = list(_joined_rows(lines, delimiter, source))
    start = _first_data_row(rows, source)
    opening, body = rows[:start], rows[start:]
    headings = {row for _, row in opening}
    body = [(line, row) for line, row in body if row not in headings]
    width = max(row.count(_GAP) for _, row in body) + 1
    require_values_within_limit(width * len(body), source)
    header, notices = _header(opening, body, source)
    if header is None:
        above = [comment for line, comment in comments if line < body[0][0]][-1:]
        header = _commented_header(above, delimiter, width)
    _require_even_rows(body, header, source)
    names = header or [""] * width
    places = _used_places(body, names)
    table = Table(
        source,
        tuple(names[place] for place in places),
        tuple(row for _, row in body),
        tuple(line for line, _ in body),
        tuple(places),
        _decimal_mark(body, delimiter, source),
        tuple(notices),
    )
    return _without_index(table) if header else table


def _take_comments(lines: list[str]) -> list[_Row]:
    """Blank the lines that start with "#", unless that begins a spreadsheet's error or a name."""
    comments = []
    for index, line in enumerate(lines):
        text = line.lstrip()
        if text.startswith("#") and not re.match(r"#(?:N/A|[A-Z/0]+[!?]|#*[,;\t])", text):
            comments.append((index + 1, text.lstrip("# ")))
            lines[index] = ""
    return comments


def _joined_rows(lines: list[str], delimiter: str, source: str) -> Iterator[_Row]:
    line = 0
    try:
        for line, cells in split_rows(lines, delimiter):
            if cells:
                yield line, _GAP.join(cells)
    except csv.Error as error:
        raise IVTheoryError(
            f"{source}, line {line + 1} cannot be split into cells; is a quote left open? {error}"
        ) from error


def _first_data_row(rows: Sequence[_Row], source: str) -> int:
    """Data starts after the last row of words that stands above the first typical row."""
    opening = [row.split(_GAP) for _, row in rows[:_OPENING_ROWS]]
    masks = [tuple(map(is_number, cells)) for cells in opening]
    counts = Counter(mask for mask in reversed(masks) if any(mask))
    if not counts:
        found = f"; line {rows[-1][0]} is {show(rows[-1][1].replace(_GAP, ' '))}" if rows else ""
        raise IVTheoryError(f"{source} has no rows of numbers{found}")
    typical = counts.most_common(1)[0][0]
    start = 0
    for index, cells in enumerate(opening[: masks.index(typical)]):
        if _is_heading(cells, masks[index], typical):
            start = index + 1
    return start


def _is_heading(cells: list[str], mask: tuple[bool, ...], typical: tuple[bool, ...]) -> bool:
    words = [
        cell
        for cell, numeric, expected in zip(cells, mask, typical, strict=False)
        if expected and not numeric and not is_missing(cell) and re.search(r"[^\W\d]", cell)
    ]
    if not any(mask):
        return bool(words) or len(cells) < len(typical) or all("--" in cell for cell in cells)
    numbers = [cell for cell, numeric in zip(cells, mask, strict=True) if numeric]
    counts_columns = numbers == [str(i) for i in range(len(numbers))] and len(numbers) > 1
    if counts_columns and len(cells) == len(typical):
        return not cells[0] or any(word.isidentifier() for word in words)
    return len(cells) < len(typical) and cells[0] in words


def _header(
    opening: Sequence[_Row], body: Sequence[_Row], source: str
) -> tuple[list[str] | None, list[str]]:
    """The fullest row above the data, and a notice of the other rows there."""
    width = Counter(row.count(_GAP) + 1 for _, row in body).most_common(1)[0][0]
    candidates = [
        (line, row.split(_GAP))
        for line, row in reversed(opening)
        if (_GAP in row or width == 1) and re.search(r"\w", row)
    ]
    header_line, header = max(
        candidates,
        key=lambda candidate: (len(candidate[1]) == width, len(set(candidate[1]))),
        default=(0, None),
    )
    skipped = [str(line) for line, _ in opening if line != header_line]
    plural = "s" * (len(skipped) > 1)
    notice = f"{source}: skipped the text above the numbers, on line{plural} {', '.join(skipped)}."
    return header, [notice] if skipped else []


def _commented_header(comments: list[str], delimiter: str, width: int) -> list[str] | None:
    """The header that `numpy.savetxt` writes behind a "#"."""
    for _, cells in split_rows((comment[:100_000] for comment in comments), delimiter):
        if len(cells) == width and all(cells) and not any(map(is_number, cells)):
            return cells
    return None


def _require_even_rows(body: Sequence[_Row], header: list[str] | None, source: str) -> None:
    width = Counter(row.count(_GAP) + 1 for _, row in body).most_common(1)[0][0]
    if header is not None and len(header) < width:
        raise IVTheoryError(
            f"{source} has {width} cells in a row, but its header {show(header)} has "
            f"{len(header)}. Name every column, or put # before a title. Decimal commas need "
            "semicolons between the cells"
        )
    expected = len(header) if header else width
    for line, row in body:
        count = row.count(_GAP) + 1
        if count > expected or (count < expected and not header):
            raise IVTheoryError(
                f"{source}, line {line} has {count} cell{'s' * (count > 1)}, "
                f"{show(row.split(_GAP))}, but other rows have {expected}"
            )


def _used_places(body: Sequence[_Row], names: list[str]) -> list[int]:
    """The columns that have a name or a value."""
    unused = {place for place, name in enumerate(names) if not name}
    for _, row in body:
        if not unused:
            break
        unused -= {place for place, cell in enumerate(row.split(_GAP)) if cell}
    return [place for place in range(len(names)) if place not in unused]


def _decimal_mark(body: Sequence[_Row], delimiter: str, source: str) -> str:
    """The mark of the first number that has one reading. 1,234 and 1.234 have two."""
    if delimiter != ";" and not any("," in row for _, row in body):
        return "."
    doubtful: tuple[int, str] | None = None
    for line, row in body:
        for cell in row.split(_GAP) if "," in row or "." in row else ():
            as_point, as_comma = number_text(cell, "."), number_text(cell, ",")
            if (as_point is None) != (as_comma is None):
                return "," if as_point is None else "."
            if as_point != as_comma and (delimiter == ";") == ("." in cell):
                doubtful = doubtful or (line, cell)
    if doubtful:
        line, cell = doubtful
        raise IVTheoryError(
            f"{source}, line {line}: {show(cell)} is ambiguous, as its mark may set off decimals "
            f"or thousands. Write {cell}0 for the one, or {re.sub('[.,]', '', cell)} for the other"
        )
    return "," if delimiter == ";" else "."


def _without_index(table: Table) -> Table:
    if table.width < 2 or table.names[0].lower() not in (*_INDEX_NAMES, "#"):
        return table
    cells = table.column(0)
    is_key = len(set(cells)) == len(cells) and all(cell.isdecimal() for cell in cells)
    if not is_key:
        return table
    notice = f"{table.source}: left out {table.describe_column(0)}, which numbers the rows."
    return replace(table.without_column(0), notices=(*table.notices, notice))
