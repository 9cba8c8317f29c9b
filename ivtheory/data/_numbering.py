"""The row and the columns with which R and pandas number a table, and which may pass for data."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import takewhile

from ivtheory._support import IVTheoryError, show
from ivtheory.data._cells import is_number
from ivtheory.data._layout import HEADER_ADVICE, Layout, row_names_advice
from ivtheory.data._table import TextTable

_NAMED_INDEX = ("id", "index", "level_0", "#")
# What pandas and readr call a column that had no name in the file that they read.
_UNNAMED = re.compile(r"|Unnamed: [0-9.]+|\.\.\.[0-9]+", re.IGNORECASE)
_UNNAMED_IN_R = re.compile(r"X(\.[0-9]+)?")
_IDENTIFIER = re.compile(r"(?:.*[ _.])?(?i:id|idx|index|no\.?|nr|number|row)|.*[a-z]I[dD]")
_ENOUGH_TO_SHOW_EVERY_CLASS = 20
_TOO_MANY_TO_COUNT_BY_CHANCE = 3


def without_row_names(table: TextTable, count: int | None) -> TextTable:
    """With no `count`, the leading columns that are headed as an index and have no repeats."""
    if count is not None and count >= table.width:
        raise IVTheoryError(
            f"{table.source} has {table.width} column{'s' * (table.width > 1)}, so --row-names "
            f"{count:d} leaves no data"
        )
    while _starts_with_index(table) if count is None else len(table.row_names) < count:
        cells = tuple(table.column(0))
        role = "numbers" if all(map(str.isdecimal, cells)) else "names"
        table = table.leaving_out(0, f"which {role} the rows")
        table = replace(table, row_names=(*table.row_names, cells))
    return table


def _starts_with_index(table: TextTable) -> bool:
    name = table.names[0]
    is_named = name.lower() in _NAMED_INDEX
    if not any(table.names) or table.width < 2 + is_named:
        return False
    if not (is_named or _UNNAMED.fullmatch(name)):
        return False
    cells = table.column(0)
    return are_row_names(cells) and (not is_named or cells[0].isdecimal())


def are_row_names(cells: list[str]) -> bool:
    """True for distinct row numbers, or distinct words."""
    are_alike = all(map(str.isdecimal, cells)) or not any(map(is_number, cells))
    return are_alike and all(cells) and len(set(cells)) == len(cells)


def doubt_about_first_row(table: TextTable, layout: Layout) -> str | None:
    """The 0, 1, 2, ... that pandas writes over columns that have no names."""
    if layout.header is not None or len(table.rows) < 2 or not table.first_row_counts_columns():
        return None
    return (
        f"{table.source}, line {table.lines[0]} is {', '.join(table.cells(0)[:4])}"
        f"{', ...' * (table.width > 4)}, which may be the header that pandas writes. "
        f"{HEADER_ADVICE}"
    )


def doubt_about_first_label(table: TextTable, column: int, layout: Layout) -> str | None:
    """A header such as "2023,2024,species" passes for the only sample of a class."""
    first, *rest = table.column(column)
    if layout.header is not None or any(table.names) or is_number(first) or first in rest:
        return None
    if len(rest) < _ENOUGH_TO_SHOW_EVERY_CLASS or 1 in Counter(rest).values():
        return None
    place = f"{table.source}: only line {table.lines[0]}"
    return f"{place} has the label {show(first)}, so it may be a header. {HEADER_ADVICE}"


def require_one_header(table: TextTable, layout: Layout) -> None:
    """pandas writes a row for each level of the columns' names, and the last may number them."""
    if layout.header is not None or not all(table.names) or len(set(table.names)) == table.width:
        return
    under_name = defaultdict(list)
    for name, cell in zip(table.names, table.cells(0), strict=True):
        under_name[name].append(cell)
    if len(table.rows) > 1 and all(map(_counts_rows, under_name.values())):
        raise IVTheoryError(
            f"{table.source} repeats names in its header, so line {table.lines[0]} may be a second "
            "row of them. Delete it if so, or give --header if it is data (in Python, header=True)"
        )


def doubt_about_first_column(table: TextTable, layout: Layout) -> str | None:
    """A column that has no name of its own, and may be an index. Labels must be left out first."""
    if layout.row_names is not None or table.width < 2:
        return None
    name, cells = table.names[0], table.column(0)
    counts, is_long = _counts_rows(cells), len(cells) >= _TOO_MANY_TO_COUNT_BY_CHANCE
    is_key = all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)
    may_be_index = not name or _UNNAMED_IN_R.fullmatch(name)
    if any(table.names) and _UNNAMED.fullmatch(name):
        cause = "has no name, unlike the others"
    elif is_key and not name and table.quotes_first_cell:
        cause = "holds whole numbers in quotes"
    elif counts and is_long and (not name or _IDENTIFIER.fullmatch(name)):
        cause = "counts the rows"
    elif (
        may_be_index
        and (counts if name or not is_long else is_key)
        and (len(cells) > 1 or name)
        and (table.row_names or _stands_beside_floats(table))
    ):
        cause = "holds distinct whole numbers"
    else:
        return None
    unnamed = len(list(takewhile(_UNNAMED.fullmatch, table.names))) if any(table.names) else 0
    return (
        f"{table.source}: {table.describe_column(0)} {cause}, so may be the row names that R and "
        f"pandas write. {row_names_advice(len(table.row_names), max(unnamed, 1))}"
    )


def _counts_rows(cells: list[str]) -> bool:
    return cells[0] in ("0", "1") and all(
        cell == str(number) for number, cell in enumerate(cells, start=int(cells[0]))
    )


def _stands_beside_floats(table: TextTable) -> bool:
    """True if the other columns are written as pandas writes floats, never as a bare 3."""
    return not any(
        _is_whole(cell) for row in range(len(table.rows)) for cell in table.cells(row)[1:]
    )


def _is_whole(cell: str) -> bool:
    return cell.removeprefix("-").isdecimal()
