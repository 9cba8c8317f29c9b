"""Where a table's data starts, and which of the rows above it is the header."""

import re
from collections import Counter
from collections.abc import Sequence

from ivtheory._support import IVTheoryError, show
from ivtheory.data._cells import WHITESPACE, is_missing, is_number
from ivtheory.data._layout import COMMENT_ADVICE, HEADER_ADVICE, Layout, row_names_advice
from ivtheory.data._numbering import are_row_names
from ivtheory.data._table import GAP, LABEL_NAMES, Row

_OPENING_ROWS = 100


def opening_and_body(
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
        if has_header and _follows_named_column(opening, index) and any(masks[index]):
            break
        if _is_heading(cells, masks[index], typical):
            start = index + 1
            has_header |= len(cells) == len(typical) and not any(masks[index])
    below = {cell for cells in opening[start + 1 :] for cell in cells}
    names_the_labels = any(cell.lower() in LABEL_NAMES for cell in set(opening[start]) - below)
    corner, *names = opening[start]
    counts_columns = not corner and "" not in below and names == list(map(str, range(len(names))))
    counts_columns &= not (has_header and _follows_named_column(opening, start))
    return start + bool(below and (names_the_labels or counts_columns))


def _follows_named_column(opening: list[list[str]], index: int) -> bool:
    """True for an empty first cell under a name: a missing value, not the corner of a header."""
    return not opening[index][0] and bool(opening[index - 1][0])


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


def find_header(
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


def header_without_row_names(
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


def quotes_first_cell(line: str) -> bool:
    return line.startswith('"') and re.search("[0-9]", re.sub('"[^"]*"', "", line)) is not None


def require_words(header: Sequence[str], line: int, body: Sequence[Row], source: str) -> None:
    """Refuse a header that may be a sample: one with a slip, or of a class named like a column."""
    below = body[0][1].split(GAP)
    words = [
        (name, cell)
        for name, cell in zip(header, below, strict=False)
        if name and not re.match(r"[-+.]?[0-9]", name)
    ]
    is_sample = [(name.lower(), is_number(cell)) for name, cell in words] == [("target", False)]
    if (is_sample and len(header) > 1) or not (words or all(map(is_number, filter(None, header)))):
        raise IVTheoryError(
            f"{source}, line {line}, {show(list(header))}, may be a header or a sample. "
            f"{HEADER_ADVICE}"
        )
