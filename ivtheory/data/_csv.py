"""The one reader of CSV and other delimited text, for data sets, lines and points."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ivtheory._support import MAX_VALUES, IVTheoryError, LimitError, show
from ivtheory.data._cells import (
    WHITESPACE,
    decode,
    find_delimiter,
    is_number,
    number_text,
    split_rows,
)
from ivtheory.data._comments import commented_header, notices_of_hidden_rows, take_comments
from ivtheory.data._headings import (
    find_header,
    header_without_row_names,
    opening_and_body,
    quotes_first_cell,
    require_words,
)
from ivtheory.data._layout import Layout
from ivtheory.data._numbering import require_one_header, without_row_names
from ivtheory.data._table import GAP, Row, TextTable, listed_lines

MAX_LINES = 2**22
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*', re.IGNORECASE)
_REMARK_NAMES = ("comment", "description", "note", "remark")
_COMMA_ADVICE = "Decimal commas need semicolons between the cells, or a first line 'sep=;'"
_EMPTY_CELL = '""'


def read_table(
    content: bytes,
    source: str,
    layout: Layout,
    *,
    most_values: int = MAX_VALUES,
    may_be_words: bool = False,
) -> TextTable:
    """The table in a text file, less its comments, titles, empty rows, row names and remarks."""
    lines, declared = _lines(content, source)
    comments = [] if layout.comments is False else take_comments(lines)
    delimiter = declared or find_delimiter(lines)
    _require_few_cells(lines, delimiter, most_values, source)
    rows = list(_joined_rows(lines, delimiter, source))
    opening, body = opening_and_body(rows, comments, source, may_be_words=may_be_words)
    header_line, header = find_header(opening, body, delimiter)
    if layout.header is False and header_line:
        opening = [row for row in opening if row[0] < header_line]
        body = rows[len(opening) :]
        header_line, header = 0, None
    is_quoted = quotes_first_cell(lines[body[0][0] - 1])
    width = max(row.count(GAP) for _, row in body) + 1
    if layout.header is not False:
        if short := header_without_row_names(opening, body, layout, is_quoted, source):
            header_line, header = opening[-1][0], short
        for _, comment in [row for row in comments if row[0] < body[0][0]][-1:]:
            header = header or commented_header(comment, delimiter, width)
    _require_even_rows(body, header, source)
    if len(header or ()) * len(body) > most_values:
        raise _too_many_cells(most_values, source)
    if header and header_line and layout.header is None:
        require_words(header, header_line, body, source)
    titles = [line for line, _ in opening if line != header_line]
    notice = f"{source}: skipped the text above the numbers, on {listed_lines(titles)}."
    names = header or [""] * width
    places = _used_places(body, names)
    table = TextTable(
        source,
        tuple(names[place] for place in places),
        tuple(row for _, row in body),
        tuple(line for line, _ in body),
        tuple(places),
        None if declared else delimiter,
        _decimal_mark(body, delimiter, source),
        (notice,) if titles else (),
        is_quoted,
    )
    if layout.comments is None:
        hidden = notices_of_hidden_rows(comments, delimiter, table)
        table = replace(table, notices=(*table.notices, *hidden))
    if layout.header and header is None:
        table = table.with_first_row_as_header()
    _require_no_gap(lines, header_line or (body[0][0] if opening else 0), table)
    table = without_row_names(_without_remarks(table), layout.row_names)
    require_one_header(table, layout)
    return table


def _lines(content: bytes, source: str) -> tuple[list[str], str | None]:
    """The lines, and the delimiter if the first one declares it."""
    text = decode(content, source)
    if text.count("\n") > MAX_LINES:
        raise LimitError(f"{source} has over {MAX_LINES:,} lines, the limit")
    lines = ["" if line.lstrip().startswith("```") else line for line in text.split("\n")]
    if declared := _SEPARATOR_LINE.fullmatch(lines[0]):
        lines[0] = ""
    return lines, declared[1] if declared and declared[1] != '"' else None


def _require_few_cells(lines: list[str], delimiter: str, most: int, source: str) -> None:
    count = 0
    for line in filter(None, lines):
        count += (
            len(line.split(None, most)) if delimiter == WHITESPACE else line.count(delimiter) + 1
        )
        if count > most:
            raise _too_many_cells(most, source)


def _too_many_cells(most: int, source: str) -> LimitError:
    return LimitError(f"{source} has over {most:,} cells, the limit")


def _joined_rows(lines: list[str], delimiter: str, source: str) -> Iterator[Row]:
    line = 0
    try:
        for line, cells in split_rows(lines, delimiter):
            if cells:
                yield line, GAP.join(cells)
    except csv.Error as error:
        raise IVTheoryError(
            f"{source}, line {line + 1} cannot be split into cells; is a quote left open? {error}"
        ) from error


def _require_no_gap(lines: list[str], start: int, table: TextTable) -> None:
    """A value that is missing from a lone row or column would pass for an empty column or row."""
    if table.width == 1 and _EMPTY_CELL in lines[start:]:
        place = f"line {lines.index(_EMPTY_CELL, start) + 1}"
    elif len(table.rows) == 1 and not any(table.names) and GAP * 2 in table.rows[0].strip(GAP):
        cells = table.rows[0].strip(GAP).split(GAP)
        place = f"line {table.lines[0]}, column {table.places[0] + cells.index('') + 1}"
    else:
        return
    raise IVTheoryError(f"{table.source}, {place} is empty, but needs a value")


def _require_even_rows(body: Sequence[Row], header: list[str] | None, source: str) -> None:
    width = Counter(row.count(GAP) + 1 for _, row in body).most_common(1)[0][0]
    widest = max(row.count(GAP) for _, row in body) + 1
    if header and (len(header) < width or not all(map(_is_remark, header[widest:]))):
        raise IVTheoryError(
            f"{source} has {width} cell{'s' * (width > 1)} in a row, but its header {show(header)} "
            f"has {len(header)}. Give each column a name and values, or put # before a title. "
            f"{_COMMA_ADVICE}. If column 1 holds R's row names, give --row-names 1"
        )
    expected = len(header) if header else width
    for line, row in body:
        count = row.count(GAP) + 1
        if breaks := row.count("\n"):
            raise IVTheoryError(
                f"{source}, line {line - breaks} has a cell that runs over several lines; is a "
                "quote left open?"
            )
        if count > expected or (count < expected and not header):
            raise IVTheoryError(
                f"{source}, line {line} has {count} cell{'s' * (count > 1)}, "
                f"{show(row.split(GAP))}, but other rows have {expected}"
                + (f". {_COMMA_ADVICE}" if count + expected == 3 else "")
            )


def _used_places(body: Sequence[Row], names: list[str]) -> list[int]:
    """The columns that have a name or a value."""
    unused = {place for place, name in enumerate(names) if not name}
    for _, row in body:
        if not unused:
            break
        unused -= {place for place, cell in enumerate(row.split(GAP)) if cell}
    return [place for place in range(len(names)) if place not in unused]


def _decimal_mark(body: Sequence[Row], delimiter: str, source: str) -> str:
    """The mark of the first number that has one reading. 1,234 and 1.234 have two."""
    if delimiter != ";" and not any("," in row for _, row in body):
        return "."
    doubtful: tuple[int, str] | None = None
    for line, row in body:
        for cell in row.split(GAP) if "," in row or "." in row else ():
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


def _is_remark(name: str) -> bool:
    return name.lower().removesuffix("s") in _REMARK_NAMES


def _without_remarks(table: TextTable) -> TextTable:
    for column in reversed(range(table.width)):
        is_remark = _is_remark(table.names[column])
        if is_remark and table.width > 2 and not any(map(is_number, table.column(column))):
            table = table.leaving_out(column, "which holds remarks")
    return table
