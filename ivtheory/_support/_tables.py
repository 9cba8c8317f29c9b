"""Tables of text as CSV, LaTeX and Markdown, in which no cell can be taken for anything else."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence

from ivtheory._support._latex import latex_table
from ivtheory._support._mathematics import Notation

_Rows = Iterable[Sequence[str]]

_FORMULA_STARTS = ("=", "+", "-", "@")
_DIGITS = r"(?:[0-9]+(?:,[0-9]{3})*(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_NUMBER = re.compile(rf"[+-]?{_DIGITS}(?:/[0-9]+|%)?|-inf|-")
_MARKDOWN = {
    **{character: f"\\{character}" for character in "\\`*_[]|~$"},
    "<": "&lt;",
    ">": "&gt;",
    "&": "&amp;",
}


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that none reaches the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def csv_table(headers: Sequence[str], rows: _Rows) -> str:
    """A cell that a spreadsheet would run as a formula gets an apostrophe in front."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(_cells(headers, rows, _csv_cell))
    return text.getvalue()


def _latex_table(headers: Sequence[str], rows: _Rows) -> str:
    head, *body = _cells(headers, rows, lambda cell: cell)
    return latex_table(head, body)


def markdown_table(headers: Sequence[str], rows: _Rows) -> str:
    head, *body = _cells(headers, rows, lambda cell: cell.translate(str.maketrans(_MARKDOWN)))
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, ["---"] * len(head), *body))


TABLE_FORMATS = {"csv": csv_table, "latex": _latex_table, "markdown": markdown_table}


def _cells(headers: Sequence[str], rows: _Rows, escape: Callable[[str], str]) -> list[list[str]]:
    return [[escape(_on_one_line(cell)) for cell in row] for row in (headers, *rows)]


def _on_one_line(cell: str) -> str:
    text = printable(re.sub(r"\s", " ", cell))
    return Notation(text) if isinstance(cell, Notation) else text


def _csv_cell(cell: str) -> str:
    is_formula = cell.lstrip().startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
