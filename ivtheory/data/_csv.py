"""The one reader of CSV and other delimited text, for data sets, lines and points."""

import re
from dataclasses import replace

from ivtheory._support import MAX_VALUES, IVTheoryError, LimitError, show
from ivtheory.data._cells import is_number, number_text, shape
from ivtheory.data._headings import find_header, headings_of, require_no_sample
from ivtheory.data._layout import COMMENT_ADVICE, UNNAMED, Layout, are_row_names
from ivtheory.data._sheet import Rows, Sheet, usual_width
from ivtheory.data._table import GAP, TextTable, names_labels

_REMARK = re.compile("(comment|description|note|remark)s?", re.IGNORECASE)
_COMMA_ADVICE = "Decimal commas need semicolons between the cells, or a first line 'sep=;'"


def read_table(
    content: bytes, source: str, layout: Layout, limit: int = MAX_VALUES, may_be_words: bool = False
) -> TextTable:
    """The table in a text file, less its comments, titles, empty rows, row names and remarks."""
    sheet = Sheet(content, source, layout.comments is not False, limit)
    headings = headings_of(sheet, may_be_words)
    repeats = set(headings.values())
    body = {line: row for line, row in sheet.rows.items() if row not in repeats} or sheet.rows
    start, header = find_header(sheet, headings, body, layout)
    if header and layout.header is False:
        body, header = {line: row for line, row in sheet.rows.items() if line >= start}, []
    elif header and layout.header is None:
        require_no_sample(header, body[min(body)].split(GAP), f"{source}, line {start}")
    elif not header and layout.header is not False:
        header = _commented_header(sheet, body)
    names = header or [""] * usual_width(body)
    if len(names) * len(body) > limit:
        raise LimitError(f"{source} has over {limit:,} cells, the limit")
    _require_even_rows(body, header, source)
    places = _used_places(body, names)
    table = TextTable(
        source,
        tuple(names[place] for place in places),
        tuple(body.values()),
        tuple(body),
        tuple(places),
        None if sheet.declared else sheet.delimiter,
        _decimal_mark(body, sheet.delimiter, source),
        sheet.quotes_first_cell(min(body)),
    )
    if titles := [line for line in headings if line != start and line not in body]:
        table = table.noting(f"skipped the text above the numbers, on {_listed(titles)}")
    if layout.comments is None and (hidden := _hidden_rows(sheet, table)):
        table = table.noting(f"left out {_listed(hidden)}, behind #")
    if layout.header and not header:
        table = table.with_first_row_as_header()
    table = _without_row_names(_without_remarks(table), layout.row_names)
    if layout.header is None:
        _require_one_header(table)
    return table


def _commented_header(sheet: Sheet, body: Rows) -> list[str]:
    """The header that `numpy.savetxt` writes behind a "#"."""
    line = max(filter(min(body).__gt__, sheet.comments), default=0)
    cells = sheet.cells_of_comment(line) if line else []
    return cells if len(cells) == usual_width(body) and all(cells) and not any(shape(cells)) else []


def _hidden_rows(sheet: Sheet, table: TextTable) -> list[int]:
    """The comments that are shaped like rows. They are refused if "#" may be part of a word."""
    shapes = {shape(row.split(GAP)) for row in table.rows[:100] if sheet.comments}
    hidden = []
    for line, text in sheet.comments.items():
        cells = sheet.cells_of_comment(line)
        rest, is_name = shape(cells[1:]), len(cells) == 1 and names_labels(cells)
        if (False, *rest) in shapes and re.match(r"#+[^#\s]", text) and not is_name:
            raise IVTheoryError(
                f"{sheet.source}, line {line}, {show(text)}, may be a comment, or a row whose "
                f"first cell starts with #. {COMMENT_ADVICE}"
            )
        if any(shape(cells)) and shapes & {(False, *rest), (True, *rest)}:
            hidden.append(line)
    return hidden


def _require_even_rows(body: Rows, header: list[str], source: str) -> None:
    width, widest = usual_width(body), max(row.count(GAP) for row in body.values()) + 1
    if header and (len(header) < width or not all(map(_REMARK.fullmatch, header[widest:]))):
        raise IVTheoryError(
            f"{source} has {width} cell{'s' * (width > 1)} in a row, but its header {show(header)} "
            f"has {len(header)}. Give each column a name and values, or put # before a title. "
            f"{_COMMA_ADVICE}. If column 1 holds R's row names, give --row-names 1"
        )
    expected = len(header) or width
    for line, row in body.items():
        if "\n" in row:
            raise IVTheoryError(f"{source}, line {line} runs on; is a quote left open?")
        if (count := row.count(GAP) + 1) > expected or (count < expected and not header):
            raise IVTheoryError(
                f"{source}, line {line} has {count} cell{'s' * (count > 1)}, {show(row.split(GAP))}"
                f", but other rows have {expected}" + f". {_COMMA_ADVICE}" * (count + expected == 3)
            )


def _used_places(body: Rows, names: list[str]) -> list[int]:
    """The columns that have a name or a value. A gap in a lone row is a missing value."""
    unused = {place for place, name in enumerate(names) if not name}
    for row in body.values():
        unused -= {place for place, cell in enumerate(row.split(GAP)) if cell} if unused else set()
    used = [place for place in range(len(names)) if place not in unused] or [0]
    return used if len(body) > 1 or any(names) else list(range(used[0], len(names)))


def _decimal_mark(body: Rows, delimiter: str, source: str) -> str:
    """The mark of the first number that has one reading. 1,234 and 1.234 have two."""
    if delimiter != ";" and not any("," in row for row in body.values()):
        return "."
    doubts: list[tuple[int, str]] = []
    for line, row in body.items():
        for cell in row.split(GAP) if "," in row or "." in row else ():
            as_point, as_comma = number_text(cell, "."), number_text(cell, ",")
            if (as_point is None) != (as_comma is None):
                return "," if as_point is None else "."
            if as_point != as_comma and (delimiter == ";") == ("." in cell) and not doubts:
                doubts.append((line, cell))
    for line, cell in doubts:
        raise IVTheoryError(
            f"{source}, line {line}: {show(cell)} is ambiguous, as its mark may set off decimals "
            f"or thousands. Write {cell}0 for the one, or {re.sub('[.,]', '', cell)} for the other"
        )
    return "," if delimiter == ";" else "."


def _without_remarks(table: TextTable) -> TextTable:
    for column in reversed(range(table.width)):
        is_remark = _REMARK.fullmatch(table.names[column])
        if is_remark and table.width > 2 and not any(map(is_number, table.column(column))):
            table = table.leaving_out(column, "holds remarks")
    return table


def _without_row_names(table: TextTable, count: int | None) -> TextTable:
    """With no `count`, the leading columns that are headed as an index and have no repeats."""
    if count is not None and count >= table.width:
        raise IVTheoryError(f"--row-names {count:d} leaves no data in {table.source}")
    while _starts_with_index(table) if count is None else len(table.row_names) < count:
        names = (*table.row_names, tuple(table.column(0)))
        table = replace(table.leaving_out(0, "names the rows"), row_names=names)
    return table


def _starts_with_index(table: TextTable) -> bool:
    if table.names[0].lower() in ("id", "index", "level_0", "#"):
        is_headed = table.width > 2 and table.cells(0)[0].isdecimal()
    else:
        is_headed = any(table.names) and table.width > 1 and bool(UNNAMED.fullmatch(table.names[0]))
    return is_headed and are_row_names(table.column(0))


def _require_one_header(table: TextTable) -> None:
    """pandas writes a row for each level of the columns' names, and the last may number them."""
    cells, repeats = table.cells(0), all(table.names) and len(set(table.names)) < table.width
    tells_apart = len(set(zip(table.names, cells, strict=True))) == table.width
    if repeats and tells_apart and all(map(str.isdecimal, cells)):
        raise IVTheoryError(
            f"{table.source} repeats names in its header, so line {table.lines[0]} may be a second "
            "row of them. Delete it if so, or give --header if it is data (in Python, header=True)"
        )


def _listed(lines: list[int]) -> str:
    listed = ", ".join(map(str, lines[:10])) + ", ..." * (len(lines) > 10)
    return f"line{'s' * (len(lines) > 1)} {listed}"
