"""Lines that start with "#": comments, unless they are rows whose first cell does."""

import re

from ivtheory._support import IVTheoryError, show
from ivtheory.data._cells import is_number, split_rows
from ivtheory.data._layout import COMMENT_ADVICE
from ivtheory.data._table import GAP, LABEL_NAMES, Row, TextTable, listed_lines

_LONGEST_COMMENT = 100_000
_ROWS_COMPARED = 100


def take_comments(lines: list[str]) -> list[Row]:
    """Blank the lines that start with "#", unless that begins a spreadsheet's error or a name."""
    comments = []
    for index, line in enumerate(lines):
        text = line.lstrip()
        if text.startswith("#") and not re.match(r"#(?:N/A|[A-Z/0]+[!?]|#*[,;\t])", text):
            comments.append((index + 1, text))
            lines[index] = ""
    return comments


def commented_header(comment: str, delimiter: str, width: int) -> list[str] | None:
    """The header that `numpy.savetxt` writes behind a "#"."""
    cells = _cells(comment, delimiter)
    is_header = len(cells) == width and all(cells) and not any(map(is_number, cells))
    return cells if is_header else None


def notices_of_hidden_rows(comments: list[Row], delimiter: str, table: TextTable) -> list[str]:
    """Name the comments that are shaped like rows, or refuse them if "#" may be part of a word."""
    if not comments:
        return []
    shapes = {_shape(row.split(GAP)) for row in table.rows[:_ROWS_COMPARED]}
    hidden = []
    for line, text in comments:
        cells = _cells(text, delimiter)
        shape = _shape(cells)
        is_column_name = len(cells) == 1 and cells[0].lower() in LABEL_NAMES
        if (False, *shape[1:]) in shapes and re.match(r"#+[^#\s]", text) and not is_column_name:
            raise IVTheoryError(
                f"{table.source}, line {line}, {show(text)}, may be a comment, or a row whose "
                f"first cell starts with #. {COMMENT_ADVICE}"
            )
        if any(shape) and shapes & {(False, *shape[1:]), (True, *shape[1:])}:
            hidden.append(line)
    if not hidden:
        return []
    return [f"{table.source}: left out {listed_lines(hidden)}, behind #."]


def _shape(cells: list[str]) -> tuple[bool, ...]:
    return tuple(map(is_number, cells))


def _cells(comment: str, delimiter: str) -> list[str]:
    return next(split_rows([comment.lstrip("# ")[:_LONGEST_COMMENT]], delimiter))[1]
