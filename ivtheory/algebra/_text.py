"""Functions as Python literals and as LaTeX, cut short where they are long."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from flint import fmpq

from ivtheory.algebra._numbers import brief, from_fmpq
from ivtheory.algebra._pieces import ZERO, Pieces

_Item = TypeVar("_Item")
_MOST_SHOWN = 24
_SHOWN_AT_EACH_END = 4


def literal(value: fmpq) -> str:
    return str(value) if value.q == 1 else f"'{value}'"


def listed(items: Sequence[_Item], render: Callable[[_Item], str]) -> str:
    gap = f"... {len(items) - 2 * _SHOWN_AT_EACH_END:,} more ..."
    return f"[{', '.join(_abridged(items, render, gap))}]"


def pieces_latex(f: Pieces) -> str:
    return _cases(f.knots, lambda piece: _line(f.slopes[piece], f.offsets[piece]), r"\le")


def step_latex(knots: Sequence[fmpq], values: Sequence[fmpq]) -> str:
    return _cases(knots, lambda piece: _line(ZERO, values[piece]), "<")


def _abridged(items: Sequence[_Item], render: Callable[[_Item], str], gap: str) -> list[str]:
    if len(items) <= _MOST_SHOWN:
        return [*map(render, items)]
    head, tail = items[:_SHOWN_AT_EACH_END], items[-_SHOWN_AT_EACH_END:]
    return [*map(render, head), gap, *map(render, tail)]


def _cases(knots: Sequence[fmpq], formula: Callable[[int], str], relation: str) -> str:
    if not knots:
        return rf"$t \mapsto {formula(0)}$"

    def row(piece: int) -> str:
        lower = f"{_number(knots[piece - 1])} {relation} " if piece else ""
        upper = f" {relation} {_number(knots[piece])}" if piece < len(knots) else ""
        return f"{formula(piece)} & {lower}t{upper}"

    rows = r" \\ ".join(_abridged(range(len(knots) + 1), row, r"\vdots"))
    return rf"$t \mapsto \begin{{cases}} {rows} \end{{cases}}$"


def _line(slope: fmpq, offset: fmpq) -> str:
    if not slope:
        return _number(offset)
    factor = _number(slope)
    term = {"1": "t", "-1": "-t"}.get(factor, f"{factor} t")
    return f"{term} {'+' if offset > 0 else '-'} {_number(abs(offset))}" if offset else term


def _number(value: fmpq) -> str:
    text = brief(from_fmpq(value))
    if text.startswith("~"):
        return rf"{{\sim}}\text{{{text[1:]}}}"
    if value.q == 1:
        return text
    return rf"{'-' if value < 0 else ''}\frac{{{abs(value.p)}}}{{{value.q}}}"
