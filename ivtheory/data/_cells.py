"""How a number is spelled in a table's cell."""

import re

_PLAIN = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "’": "'", "\N{ZERO WIDTH SPACE}": None}
    | dict.fromkeys("\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}", " ")
    | dict(zip("０１２３４５６７８９＋－．，", "0123456789+-.,", strict=True))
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


def shape(cells: list[str]) -> tuple[bool, ...]:
    return tuple(map(is_number, cells))


def is_missing(cell: str) -> bool:
    """True for an empty cell, and for the words that programs write in place of a number."""
    return not cell or _MISSING.fullmatch(cell) is not None
