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
from ivtheory.data._table import GAP, LABEL_NAMES, Table

MAX_LINES = 2**22
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*', re.IGNORECASE)
_INDEX_NAMES = ("", "unnamed: 0", "id", "index", "#")
_REMARK_NAMES = ("comment", "description", "note", "remark")
_OPENING_ROWS = 100

_Row = tuple[int, str]


def read_table(
    content: bytes, source: str, *, most_values: int = MAX_VALUES, may_be_words: bool = False
) -> Table:
    """The table in a text file, less its comments, titles, empty rows, index and remarks."""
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
    _require_few_cells(lines, delimiter, most_values, source)
    rows = list(_joined_rows(lines, delimiter, source))
    if may_be_words and rows and not any(GAP in row or is_number(row) for _, row in rows):
        start = int(rows[0][1].lower() in LABEL_NAMES and len(rows) > 1)
    else:
        start = _first_data_row(rows, source)
    opening, body = rows[:start], rows[start:]
    headings = {row for _, row in opening}
    body = [(line, row) for line, row in body if row not in headings] or body
    width = max(row.count(GAP) for _, row in body) + 1
    header, notices = _header(opening, body, delimiter, source)
    if header is None:
        above = [comment for line, comment in comments if line < body[0][0]][-1:]
        header = _commented_header(above, delimiter, width)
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
        _decimal_mark(body, delimiter, source),
        tuple(notices),
    )
    return _without_index(_without_remarks(table)) if header else table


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


def _take_comments(lines: list[str]) -> list[_Row]:
    """Blank the lines that start with "#", unless that begins a spreadsheet's error or a name."""
    comments = []
    for index, line in enumerate(lines):
        text = line.lstrip()
        if text.startswith("#") and not re.match(r"#(?:N/A|[A-Z/0]+[!?]|#*[,;\t])", text):
            comments.append((index + 1, text.lstrip("# ")))
            lines[index] = ""
        elif text.startswith("```"):
            lines[index] = ""
    return comments


def _joined_rows(lines: list[str], delimiter: str, source: str) -> Iterator[_Row]:
    line = 0
    try:
        for line, cells in split_rows(lines, delimiter):
            if cells:
                yield line, GAP.join(cells)
    except csv.Error as error:
        raise IVTheoryError(
            f"{source}, line {line + 1} cannot be split into cells; is a quote left open? {error}"
        ) from error


def _first_data_row(rows: Sequence[_Row], source: str) -> int:
    """Data starts after the last row of words that stands above the first typical row."""
    opening = [row.split(GAP) for _, row in rows[:_OPENING_ROWS]]
    masks = [tuple(map(is_number, cells)) for cells in opening]
    counts = Counter(mask for mask in reversed(masks) if any(mask))
    if not counts:
        found = f"; line {rows[-1][0]} is {show(rows[-1][1].replace(GAP, ' '))}" if rows else ""
        raise IVTheoryError(f"{source} has no rows of numbers{found}")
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
    return start + bool(below and names_the_labels)


def _is_near_number(cell: str) -> bool:
    """True for "about 2" and "0.5kg", but not for a name like "x1"."""
    return re.search(r"\b[0-9]", cell) is not None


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
    counts_columns = numbers == [str(i) for i in range(len(numbers))] and len(numbers) > 1
    if counts_columns and len(cells) == len(typical):
        return not cells[0] or any(word.isidentifier() for word in words)
    return len(cells) < len(typical) and cells[0] in words


def _header(
    opening: Sequence[_Row], body: Sequence[_Row], delimiter: str, source: str
) -> tuple[list[str] | None, list[str]]:
    """The fullest row above the data, and a notice of the other rows there."""
    width = Counter(row.count(GAP) + 1 for _, row in body).most_common(1)[0][0]

    def may_be_header(line: int, cells: list[str]) -> bool:
        if len(cells) == width:
            return any(re.search(r"\w", cell) for cell in cells)
        is_set_apart = line + 1 < body[0][0] and len(cells) < width
        is_title = is_set_apart or delimiter == WHITESPACE or any(map(is_number, cells))
        return len(cells) > 1 and not is_title

    rows = ((line, row.split(GAP)) for line, row in reversed(opening))
    candidates = [row for row in rows if may_be_header(*row)]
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
    width = Counter(row.count(GAP) + 1 for _, row in body).most_common(1)[0][0]
    widest = max(row.count(GAP) for _, row in body) + 1
    if header and (len(header) < width or not all(map(_is_remark, header[widest:]))):
        raise IVTheoryError(
            f"{source} has {width} cell{'s' * (width > 1)} in a row, but its header {show(header)} "
            f"has {len(header)}. Give each column a name and values, or put # before a title. "
            "Decimal commas need semicolons between the cells"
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
            )


def _used_places(body: Sequence[_Row], names: list[str]) -> list[int]:
    """The columns that have a name or a value."""
    unused = {place for place, name in enumerate(names) if not name}
    for _, row in body:
        if not unused:
            break
        unused -= {place for place, cell in enumerate(row.split(GAP)) if cell}
    return [place for place in range(len(names)) if place not in unused]


def _decimal_mark(body: Sequence[_Row], delimiter: str, source: str) -> str:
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
            table = _leaving_out(table, column, "which holds remarks")
    return table


def _without_index(table: Table) -> Table:
    if table.width < 2 + bool(table.names[0]) or table.names[0].lower() not in _INDEX_NAMES:
        return table
    cells = table.column(0)
    is_key = len(set(cells)) == len(cells) and all(cell.isdecimal() for cell in cells)
    return _leaving_out(table, 0, "which numbers the rows") if is_key else table


def _leaving_out(table: Table, column: int, reason: str) -> Table:
    notice = f"{table.source}: left out {table.describe_column(column)}, {reason}."
    return replace(table.without_column(column), notices=(*table.notices, notice))
