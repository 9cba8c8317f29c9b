"""Text as people save it: its delimiter, and how its numbers are spelled."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from ivtheory._support import IVTheoryError, decode_text

WHITESPACE = " "

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")
_DELIMITERS = ";\t| ,"
_SAMPLED_ROWS = 20

_SPACES = "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_TO_FULL_WIDTH = 0xFEE0
_PLAIN = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "’": "'", "\N{ZERO WIDTH SPACE}": None}
    | dict.fromkeys(_SPACES, " ")
    | {chr(ord(letter) + _TO_FULL_WIDTH): letter for letter in "0123456789+-.,"}
)
_RATIO = re.compile(r"[+-]?[0-9]+ ?/ ?[0-9]+")
_NUMBERS = {
    mark: re.compile(
        rf"(?P<sign>[+-]?)(?=[{mark}]?[0-9])"
        rf"(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?P<gap>[{other} '])[0-9]{{3}}(?:(?P=gap)[0-9]{{3}})*)"
        rf"(?:[{mark}](?P<places>[0-9]*))?(?P<exponent>[eE][+-]?[0-9]+)?"
    )
    for mark, other in (".,", ",.")
}
_MISSING = re.compile(
    r"[+-]?(?:nan|inf|infinity|∞)|#?n/?a|<na>|#nv|null|none|\?|-+|#[a-z/0]+[!?]|##+", re.IGNORECASE
)


def decode(content: bytes, name: str) -> str:
    text = decode_text(content, name).rstrip("\x1a")
    if control := _CONTROL.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise IVTheoryError(
            f"{name} is not an IDX, npy or npz file, nor plain text: line {line} has the control "
            f"character {control[0]!r}"
        )
    return text


def number_text(cell: str, mark: str) -> str | None:
    """The cell as `to_fraction` reads it, given its decimal mark, or None if it is no number."""
    cell = cell.translate(_PLAIN)
    match = _NUMBERS[mark].fullmatch(cell)
    if match is None:
        return cell if _RATIO.fullmatch(cell) else None
    whole = match["whole"].replace(match["gap"] or " ", "")
    return f"{match['sign']}{whole}.{match['places'] or ''}{match['exponent'] or ''}"


def is_number(cell: str) -> bool:
    return any(number_text(cell, mark) is not None for mark in ".,")


def is_missing(cell: str) -> bool:
    """True for an empty cell, and for the words that programs write in place of a number."""
    return not cell or _MISSING.fullmatch(cell) is not None


def split_rows(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's last line number and its cells, trimmed. Raises `csv.Error` at an open quote."""
    if delimiter == WHITESPACE:
        lines = (" ".join(line.split()) for line in lines)
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        trimmed = [cell.strip() for cell in cells]
        while trimmed and not trimmed[-1]:
            trimmed.pop()
        yield reader.line_num, trimmed


def find_delimiter(lines: list[str]) -> str:
    """By the later rows of a sample, as titles come first. Quotes and padding are left out."""
    rows = list(islice(filter(re.compile("[0-9]").search, lines), _SAMPLED_ROWS))
    sample = "\n".join(" ".join(filter(None, row.split(" "))) for row in rows[len(rows) // 2 :])
    sample = re.sub(r" ?([;\t|,]) ?", r"\1", re.sub('"[^"\n]*"|["\']', "0", sample))
    if "," in sample:
        # Beside commas, only a space between two numbers can be the delimiter.
        sample = re.sub(r"(?<![0-9]) | (?![-+]?[0-9]+(?:[, \n]|$))", "", sample)
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    try:
        return sniffer.sniff(sample, _DELIMITERS).delimiter
    except csv.Error:
        # The rows are uneven, which the reader reports, or there is one column.
        return next((mark for mark in ";\t|, " if mark in sample), ",")
