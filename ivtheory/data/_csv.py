"""The one reader of CSV and other delimited text, for data sets, lines and points."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ivtheory._support import IVTheoryError, LimitError, show
from ivtheory.data._arrays import MAX_VALUES
from ivtheory.data._cells import (
    WHITESPACE,
    decode,
    find_delimiter,
    is_missing,
    is_number,
    number_text,
    split_rows,
)
from ivtheory.data._comments import commented_header, notices_of_hidden_rows, take_comments
from ivtheory.data._layout import (
    COMMENT_ADVICE,
    HEADER_ADVICE,
    Layout,
    row_names_advice,
)
from ivtheory.data._numbering import are_row_names, without_row_names
from ivtheory.data._table import GAP, LABEL_NAMES, Row, Table, listed_lines

MAX_LINES = 2**22
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*', re.IGNORECASE)
_REMARK_NAMES = ("comment", "description", "note", "remark")
_OPENING_ROWS = 100
_COMMA_ADVICE = "Decimal commas need semicolons between the cells, or a first line 'sep=;'"
_EMPTY_CELL = '""'


def read_table(
    content: bytes,
    source: str,
    layout: Layout,
    *,
    most_values: int = MAX_VALUES,
    may_be_words: bool = False,
) -> Table:
    """The table in a text file, less its comments, titles, empty rows, row names and remarks."""
    lines, declared = _lines(content, source)
    comments = [] if layout.comments is False else take_comments(lines)
    delimiter = declared or find_delimiter(lines)
    _require_few_cells(lines, delimiter, most_values, source)
    rows = list(_joined_rows(lines, delimiter, source))
    opening, body = _opening_and_body(rows, comments, source, may_be_words=may_be_words)
    header_line, header = _header(opening, body, delimiter)
    if layout.header is False and header_line:
        opening, body = (
            [r for r in rows if r[0] < header_line],
            [r for r in rows if r[0] >= header_line],
        )
        header_line, header = 0, None
    is_quoted = _quotes_first_cell(lines[body[0][0] - 1])
    width = max(row.count(GAP) for _, row in body) + 1
    if layout.header is not False:
        if short := _header_without_row_names(opening, body, layout, is_quoted, source):
            header_line, header = opening[-1][0], short
        for _, comment in [row for row in comments if row[0] < body[0][0]][-1:]:
            header = header or commented_header(comment, delimiter, width)
    _require_even_rows(body, header, source)
    if len(header or ()) * len(body) > most_values:
        raise _too_many_cells(most_values, source)
    names = header or [""] * width
    places = _used_places(body, names)
    table = Table(
        source,
        tuple(names[place] for place in places),
        tuple(row for _, row in body),
        tuple(line for line, _ in body),
        tuple(places),
        None if declared else delimiter,
        _decimal_mark(body, delimiter, source),
        tuple(_notices_of_opening(opening, header_line, names, layout, source)),
        is_quoted,
    )
    if layout.comments is None:
        hidden = notices_of_hidden_rows(comments, delimiter, table)
        table = replace(table, notices=(*table.notices, *hidden))
    if layout.header and header is None:
        table = table.with_first_row_as_header()
    _require_no_gap(lines, header_line or (body[0][0] if opening else 0), table)
    return without_row_names(_without_remarks(table), layout.row_names)


def _lines(content: bytes, source: str) -> tuple[list[str], str | None]:
    """The lines, and the delimiter if the first one declares it."""
    text = decode(content, source)
    if text.count("\n") > MAX_LINES:
        raise LimitError(f"{source} has over {MAX_LINES:,} lines, the limit")
    lines = ["" if line.lstrip().startswith("```") else line for line in text.split("\n")]
    if declared := _SEPARATOR_LINE.fullmatch(lines[0]):
        lines[0] = ""
    return lines, declared[1] if declared and declared[1] != '"' else None


def _opening_and_body(
    rows: list[Row], comments: list[Row], source: str, *, may_be_words: bool
) -> tuple[list[Row], list[Row]]:
    """The titles and headers, and the rows of data without any repeats of those."""
    if may_be_words and rows and not any(GAP in row or is_number(row) for _, row in rows):
        start: int | None = int(rows[0][1].lower() in LABEL_NAMES and len(rows) > 1)
    else:
        start = _first_data_row(rows)
    if start is None:
        found = f"; line {rows[-1][0]} is {show(rows[-1][1].replace(GAP, ' '))}" if rows else ""
        hidden = f". Line {comments[-1][0]} starts with #. {COMMENT_ADVICE}" if comments else ""
        raise IVTheoryError(f"{source} has no rows of numbers{found}{hidden}")
    opening, body = rows[:start], rows[start:]
    headings = {row for _, row in opening}
    return opening, [(line, row) for line, row in body if row not in headings] or body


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


def _first_data_row(rows: Sequence[Row]) -> int | None:
    """Data starts after the last row of words that stands above the first typical row."""
    opening = [row.split(GAP) for _, row in rows[:_OPENING_ROWS]]
    masks = [tuple(map(is_number, cells)) for cells in opening]
    counts = Counter(mask for mask in reversed(masks) if any(mask))
    if not counts:
        return None
    typical = counts.most_common(1)[0][0]
    samples = (cells for cells, mask in zip(opening, masks, strict=True) if mask == typical)
    classes = {cell for cells in samples for cell in cells if cell and not is_number(cell)}
    start, has_header = 0, False
    for index, cells in enumerate(opening[: masks.index(typical)]):
        # A sample whose number is mistyped is all words too, but one of them is a class.
        if classes.intersection(cells) and (has_header or any(map(_is_near_number, cells))):
            break
        if _is_heading(cells, masks[index], typical):
            start = index + 1
            has_header |= len(cells) == len(typical) and not any(masks[index])
    below = {cell for cells in opening[start + 1 :] for cell in cells}
    names_the_labels = any(cell.lower() in LABEL_NAMES for cell in set(opening[start]) - below)
    corner, *names = opening[start]
    counts_columns = not corner and "" not in below and names == list(map(str, range(len(names))))
    return start + bool(below and (names_the_labels or counts_columns))


def _is_near_number(cell: str) -> bool:
    """True for "about 2" and "0.5kg", but not for a name like "x1"."""
    return re.search(r"(?<!Unnamed: )\b[0-9]", cell) is not None


def _is_heading(cells: list[str], mask: tuple[bool, ...], typical: tuple[bool, ...]) -> bool:
    words = [
        cell
        for cell, numeric, expected in zip(cells, mask, typical, strict=False)
        if expected and not numeric and not is_missing(cell) and re.search(r"[^\W\d]", cell)
    ]
    if not any(mask):
        is_units_or_rule = not any(re.search(r"[\w?]", cell) for cell in cells)
        return bool(words) or len(cells) < len(typical) or is_units_or_rule
    numbers = [cell for cell, numeric in zip(cells, mask, strict=True) if numeric]
    if numbers == [str(i) for i in range(len(numbers))] and len(cells) == len(typical):
        return not cells[0] or (len(numbers) > 1 and any(word.isidentifier() for word in words))
    return len(cells) < len(typical) and cells[0] in words


def _header(
    opening: Sequence[Row], body: Sequence[Row], delimiter: str
) -> tuple[int, list[str] | None]:
    """The fullest row above the data, and its line."""
    width = Counter(row.count(GAP) + 1 for _, row in body).most_common(1)[0][0]

    def may_be_header(line: int, cells: list[str]) -> bool:
        if len(cells) == width:
            return any(re.search(r"\w", cell) for cell in cells)
        is_set_apart = line + 1 < body[0][0] and len(cells) < width
        is_title = is_set_apart or delimiter == WHITESPACE or any(map(is_number, cells))
        return len(cells) > 1 and not is_title

    rows = ((line, row.split(GAP)) for line, row in reversed(opening))
    candidates = [row for row in rows if may_be_header(*row)]
    return max(
        candidates,
        key=lambda candidate: (len(candidate[1]) == width, len(set(candidate[1]))),
        default=(0, None),
    )


def _header_without_row_names(
    opening: Sequence[Row], body: Sequence[Row], layout: Layout, is_quoted: bool, source: str
) -> list[str] | None:
    """R's `write.table` gives its row names no heading, so its header is a cell short."""
    if not opening or layout.row_names == 0:
        return None
    (line, text), count = opening[-1], layout.row_names or 1
    header, width = text.split(GAP), body[0][1].count(GAP) + 1
    if len(header) + count != width or any(row.count(GAP) + 1 == width for _, row in opening):
        return None
    if layout.row_names is None:
        firsts = [row.partition(GAP)[0] for _, row in body]
        if line + 1 < body[0][0] or not are_row_names(firsts):
            return None
        if not is_quoted:
            if width < 3 or (
                len(firsts) < 3 and firsts[0].isdecimal() and firsts not in (["1"], ["1", "2"])
            ):
                return None
            raise IVTheoryError(
                f"{source}, line {line} has one cell fewer than the rows below, so column 1 may "
                f"be the row names that R writes. {row_names_advice()}"
            )
    return [""] * count + header


def _quotes_first_cell(line: str) -> bool:
    return line.startswith('"') and re.search("[0-9]", re.sub('"[^"]*"', "", line)) is not None


def _notices_of_opening(
    opening: Sequence[Row], header_line: int, names: list[str], layout: Layout, source: str
) -> Iterator[str]:
    if skipped := [line for line, _ in opening if line != header_line]:
        yield f"{source}: skipped the text above the numbers, on {listed_lines(skipped)}."
    numbers = [name for name in names if re.match(r"[-+.]?[0-9]", name)]
    if header_line and layout.header is None and numbers != list(map(str, range(len(numbers)))):
        yield f"{source}: line {header_line} has numbers, but is left out. {HEADER_ADVICE}."


def _require_no_gap(lines: list[str], start: int, table: Table) -> None:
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


def _without_remarks(table: Table) -> Table:
    for column in reversed(range(table.width)):
        is_remark = _is_remark(table.names[column])
        if is_remark and table.width > 2 and not any(map(is_number, table.column(column))):
            table = table.leaving_out(column, "which holds remarks")
    return table
