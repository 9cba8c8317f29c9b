"""Where a table's data starts, and which of the rows above it is the header."""

import re
from collections import Counter
from itertools import islice

from ivtheory._support import IVTheoryError, show
from ivtheory.data._cells import is_missing, is_number, shape
from ivtheory.data._layout import COMMENT_ADVICE, HEADER_ADVICE, Layout, are_row_names, counts_from
from ivtheory.data._sheet import Rows, Sheet, usual_width
from ivtheory.data._table import GAP, names_labels

_SAMPLED_ROWS = 100
Cells = list[str]


def headings_of(sheet: Sheet, may_be_words: bool) -> Rows:
    """The titles, header and units: all down to the last row of words above the usual rows."""
    rows = [row.split(GAP) for row in islice(sheet.rows.values(), _SAMPLED_ROWS)]
    if any(any(shape(cells)) for cells in rows):
        count = _count_headings(rows)
    elif may_be_words and rows and usual_width(sheet.rows) == 1:
        count = names_labels(rows[0]) and len(rows) > 1
    else:
        found = f"; line {min(sheet.rows)} is {show(rows[0])}" if rows else ""
        hint = f". Some lines start with #. {COMMENT_ADVICE}" if sheet.comments else ""
        raise IVTheoryError(f"{sheet.source} has no rows of numbers{found}{hint}")
    return dict(islice(sheet.rows.items(), count))


def _count_headings(rows: list[Cells]) -> int:
    shapes = list(map(shape, rows))
    usual = Counter(filter(any, reversed(shapes))).most_common(1)[0][0]
    samples = [cells for cells, found in zip(rows, shapes, strict=True) if found == usual]
    classes = {cell for cells in samples for cell in cells if cell and not is_number(cell)}
    count, has_header = 0, False
    for index, cells in enumerate(rows[: shapes.index(usual)]):
        # A sample whose number is mistyped is all words too, but one of them is a class.
        has_digit = re.search(r"(?<!Unnamed: )\b[0-9]", " ".join(cells))
        if classes.intersection(cells) and (has_header or has_digit):
            break
        if _is_heading(cells, usual, has_header):
            count, has_header = index + 1, has_header or len(cells) == len(usual)
    # A header may hold numbers if it names the labels, or numbers the columns beside an index.
    first, *below = rows[count:]
    own = list(set(first).difference(*below)) if below else []
    numbers = list(filter(is_number, first))
    is_numbered = "" in own and not first[0] and bool(numbers) and counts_from(0, numbers)
    return count + (names_labels(own) or (is_numbered and not has_header))


def _is_heading(cells: Cells, usual: tuple[bool, ...], has_header: bool) -> bool:
    misfits = (cell for cell, is_numeric in zip(cells, usual, strict=False) if is_numeric)
    words = [c for c in misfits if re.search(r"[^\W\d]", c) and not (is_number(c) or is_missing(c))]
    is_title = len(cells) < len(usual) and not has_header
    if numbers := list(filter(is_number, cells)):
        is_numbered = len(numbers) > 1 and counts_from(0, numbers) and not has_header
        return cells[0] in words if is_title else is_numbered and any(map(str.isidentifier, words))
    is_rule = any(cells) and not re.search(r"[\w?]", "".join(cells))
    return bool(words) or is_title or is_rule


def find_header(sheet: Sheet, headings: Rows, body: Rows, layout: Layout) -> tuple[int, Cells]:
    """The line and cells of the fullest heading that is as wide as the data, or 0 and none."""
    width, line = usual_width(body), max(headings, default=0)
    rows = {n: row.split(GAP) for n, row in headings.items() if re.search(r"\w", row)}
    if fitting := [n for n, cells in rows.items() if len(cells) == width]:
        line = max(fitting, key=lambda n: (names_labels(rows[n]), len(set(rows[n])), n))
        return line, rows[line]
    # R's `write.table` gives its row names no heading, so its header is a cell short.
    last = rows.get(line, [])
    if last and layout.row_names == width - len(last):
        return line, [""] * (width - len(last)) + last
    is_short = last and (line + 1, len(last) + 1) == (min(body), width) and layout.row_names is None
    if is_short and are_row_names([row.partition(GAP)[0] for row in body.values()]):
        if sheet.quotes_first_cell(min(body)):
            return line, ["", *last]
        if width > 2:
            return line, last
    # A header that does not fit is refused, unless it can pass for a title.
    for line, cells in reversed(rows.items()):
        is_title = len(cells) < (2 if line + 1 == min(body) else width) or sheet.delimiter == " "
        if not is_title and not any(shape(cells)):
            return line, cells
    return 0, []


def require_no_sample(header: Cells, below: Cells, place: str) -> None:
    """Refuse a header that may be a sample: one with a slip, or of a class named like a column."""
    pairs = zip(header, shape(below), strict=False)
    words = [(name.lower(), kind) for name, kind in pairs if re.match(r"(?![-+.]?[0-9]).", name)]
    is_slip = not words and not all(map(is_number, filter(None, header)))
    if is_slip or (words == [("target", False)] and len(header) > 1 and all(header)):
        raise IVTheoryError(f"{place}, {show(header)}, may be a header. {HEADER_ADVICE}")
