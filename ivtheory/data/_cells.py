"""Text as people save it: its delimiter, and how its numbers are spelled."""

import csv
import re
from collections.abc import Iterable, Iterator

from ivtheory._support import IVTheoryError, decode_text

WHITESPACE = " "

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")
_DELIMITERS = (";", "\t", "|", ",", WHITESPACE)
_SAMPLED_CELLS = 5_000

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
    text = decode_text(content).rstrip("\x1a")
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
    """The delimiter that cuts the largest share of some sample lines into numbers."""
    sample = [line[:20_000] for line in lines if line.strip()][:60]
    sample = sample[len(sample) // 3 :]

    def share_of_numbers(delimiter: str) -> float:
        numbers = cells = 0
        for line in sample:
            _, row = next(split_rows([line], delimiter))
            filled = [cell for cell in row if cell]
            cells += len(filled)
            if len(row) > 1 or (delimiter != WHITESPACE and line.rstrip(" ").endswith(delimiter)):
                numbers += sum(map(is_number, filled))
            if cells > _SAMPLED_CELLS:
                break
        return numbers / max(cells, 1)

    shares = {delimiter: share_of_numbers(delimiter) for delimiter in _DELIMITERS}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] else ","
