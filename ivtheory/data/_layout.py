"""The options that settle how a table is read, and the doubts that call for them.

A doubt is a message, which says what may be no data and which option settles it.
"""

import re
from collections import Counter
from dataclasses import dataclass

from ivtheory._support import IVTheoryError, require_integer, show
from ivtheory.data._cells import is_number
from ivtheory.data._table import TextTable

HEADER_ADVICE = "Give --header if so, or --no-header if it is data (in Python, header=)"
COMMENT_ADVICE = "Give --comments to skip such lines, or --no-comments to read them (comments=)"
UNNAMED = re.compile(r"|Unnamed: [0-9.]+|\.\.\.[0-9]+", re.IGNORECASE)
"""What pandas and readr call a column that had no name in the file that they read."""
_UNNAMED_IN_R = re.compile(r"X(\.[0-9]+)?")
_IDENTIFIER = re.compile(r"(?:.*[ _.])?(?i:id|idx|index|no\.?|nr|number|row)|.*[a-z]I[dD]")
_ENOUGH_TO_SHOW_EVERY_CLASS = 20


@dataclass(frozen=True)
class Layout:
    """The options of `load_dataset` for a text file. None leaves a matter to the reader."""

    header: bool | None = None
    row_names: int | None = None
    comments: bool | None = None

    def __post_init__(self) -> None:
        for name in ("header", "comments"):
            if not isinstance(value := getattr(self, name), bool | None):
                raise IVTheoryError(f"{name}={show(value)} must be True, False or None")
        if not isinstance(self.row_names, bool | None):
            require_integer(self.row_names, "row_names", least=0)


def refuse(doubt: str | None) -> None:
    if doubt:
        raise IVTheoryError(doubt)


def row_names_advice(known: int = 0, doubtful: int = 1) -> str:
    """`known` counts the columns that are already taken as row names."""
    return f"Give --row-names {known + doubtful} if so, or --row-names {known} if not (row_names=)"


def counts_from(start: int, cells: list[str]) -> bool:
    return all(cell == str(number) for number, cell in enumerate(cells, start))


def are_row_names(cells: list[str]) -> bool:
    """True for distinct row numbers, or distinct words."""
    are_alike = all(map(str.isdecimal, cells)) or not any(map(is_number, cells))
    return are_alike and all(cells) and len(set(cells)) == len(cells)


def doubt_about_first_row(table: TextTable, layout: Layout) -> str | None:
    """The 0, 1, 2, ... that pandas writes over columns that have no names."""
    is_open = layout.header is None and not any(table.names) and len(table.rows) > 1
    if not (is_open and counts_from(0, table.cells(0))):
        return None
    place = f"{table.source}, line {table.lines[0]}"
    return f"{place} counts from 0, so it may be the header that pandas writes. {HEADER_ADVICE}"


def doubt_about_first_label(table: TextTable, column: int, layout: Layout) -> str | None:
    """A header such as "2023,2024,species" passes for the only sample of a class."""
    first, *rest = table.column(column)
    if layout.header is not None or any(table.names) or is_number(first) or first in rest:
        return None
    is_numbered = table.width > 2 and rest and counts_from(0, table.without_column(column).cells(0))
    is_lone = len(rest) >= _ENOUGH_TO_SHOW_EVERY_CLASS and 1 not in Counter(rest).values()
    if not (is_numbered or is_lone):
        return None
    place = f"{table.source}: only line {table.lines[0]}"
    return f"{place} has the label {show(first)}, so it may be a header. {HEADER_ADVICE}"


def doubt_about_first_column(table: TextTable, layout: Layout) -> str | None:
    """A column that has no name of its own, and may be an index. Labels must be left out first."""
    if layout.row_names is not None or table.width < 2:
        return None
    name, cells = table.names[0], table.column(0)
    unnamed = next((i for i, other in enumerate(table.names) if not UNNAMED.fullmatch(other)), 0)
    is_key = all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)
    counts = counts_from(0, cells) or counts_from(1, cells)
    if any(table.names) and UNNAMED.fullmatch(name):
        cause = "has no name of its own"
    elif is_key and (_IDENTIFIER.fullmatch(name) or _passes_for_index(table, counts)):
        cause = "counts the rows" if counts else "holds distinct whole numbers"
    else:
        return None
    return (
        f"{table.source}: {table.describe_column(0)} {cause}, so may be the row names that R and "
        f"pandas write. {row_names_advice(len(table.row_names), max(unnamed, 1))}"
    )


def _passes_for_index(table: TextTable, counts: bool) -> bool:
    """Distinct whole numbers are often data, so it takes a quote, or two further signs."""
    others = (cell for row in range(len(table.rows)) for cell in table.cells(row)[1:])
    stands_out = bool(table.row_names) or not any(cell.lstrip("-").isdecimal() for cell in others)
    signs = counts + stands_out + (len(table.rows) > 2)
    if name := table.names[0]:
        return counts and stands_out and bool(_UNNAMED_IN_R.fullmatch(name))
    return table.quotes_first_cell or (len(table.rows) > 1 and signs >= 2)
