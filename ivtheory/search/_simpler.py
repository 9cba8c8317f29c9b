"""Tapes that are a step simpler than a given one: with fewer numbers, or with plainer ones."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from ivtheory.claims.strategies import ChainStrategy, FunctionStrategy, Lines, Table, Tables
from ivtheory.search._choices import Integers, toward_zero
from ivtheory.search._shapes import cuts, on_its_line
from ivtheory.search._steering import with_tables
from ivtheory.search._tape import Choice, Draw, Part, Path, elements, size, walk

Site: TypeAlias = tuple[Path, Callable[[], Iterator[Part]]]
"""A place in a tape, and what might stand there instead, the simplest first."""

_DENOMINATORS = (2, 3, 4, 8, 16, 100, 10**4, 10**8)
# Finer steps would crawl where two large entries hold each other up.
_HALVINGS = 3


def complexity(tape: Draw) -> tuple[int, float]:
    """The count of numbers, and then about their bits."""
    bits = 0.0
    for _, part in walk(tape):
        if isinstance(part, Draw):
            # Entries from the user's numbers count twice, here and as choices, which does no harm.
            bits += sum(_bits(x) for table in part.tables for x in table.flat)
        elif isinstance(part.kind, Integers):
            bits += _bits(Fraction(part.value - part.kind.nearest(0)))
        else:
            bits += _bits(Fraction(repr(+part.value))) if math.isfinite(part.value) else 1e4
    return size(tape), bits


def _bits(number: Fraction) -> float:
    return math.log2(1 + abs(number.numerator) * number.denominator**2) + (number < 0) / 16


def smaller_sites(tape: Draw) -> list[Site]:
    return [(path, partial(_smaller, part)) for path, part in walk(tape) if isinstance(part, Draw)]


def _smaller(draw: Draw) -> Iterator[Part]:
    if isinstance(draw.strategy, Lines):
        yield on_its_line(draw)
    if draw.tables:
        allowed = filter(draw.strategy.allows, (cut() for cut in cuts(draw)))
        yield from (with_tables(draw, tables) for tables in allowed)
    elif draw.parts:
        yield replace(draw, parts=())
    for element in elements(draw):
        yield replace(draw, parts=draw.parts[: element.start] + draw.parts[element.stop :])


def plainer_sites(tape: Draw) -> list[Site]:
    sites: list[Site] = []
    for path, part in walk(tape):
        if isinstance(part, Choice):
            sites.append((path, partial(_plainer_choices, part)))
            continue
        for index in range(len(part.tables)):
            sites.append((path, partial(_rescaled, part, index)))
        for index, table in enumerate(part.tables):
            sites += [
                (path, partial(_plainer_entries, part, index, at)) for at in np.ndindex(table.shape)
            ]
    return sites


def _plainer_choices(choice: Choice) -> Iterator[Part]:
    kind: Any = choice.kind
    return (Choice(kind, value) for value in kind.simpler(choice.value))


def _plainer_entries(draw: Draw, index: int, at: tuple[int, ...]) -> Iterator[Part]:
    x = draw.tables[index][at]
    whole = [0, 1, -1, math.floor(x), math.ceil(x), -x, *islice(toward_zero(int(x)), _HALVINGS)]
    options = {*map(Fraction, whole), *map(x.limit_denominator, _DENOMINATORS)}
    if 0 < abs(x) < 1:
        options |= {1 / Fraction(int(part / x) or 1) for part in (1, Fraction(1, 2))}
    for option in sorted(options, key=lambda option: (_bits(option), option)):
        if _bits(option) < _bits(x):
            tables = _copies(draw.tables)
            tables[index][at] = option
            yield with_tables(draw, tables)


def _rescaled(draw: Draw, index: int) -> Iterator[Part]:
    """Many claims do not mind scale. So divide through by an entry, and perhaps round."""
    for group in range(len(_scaled_together(draw, draw.tables, index))):
        entries = _scaled_together(draw, draw.tables, index)[group][0]
        sizes = sorted({abs(x) for x in entries.flat} - {0})
        if not sizes:
            continue
        for unit in dict.fromkeys([sizes[-1], sizes[-1] / 2, sizes[0], sizes[-1] / 4, Fraction(1)]):
            for is_rounded in (True, False):
                tables = _copies(draw.tables)
                lead, *others = _scaled_together(draw, tables, index)[group]
                for view in (lead, *others):
                    view /= unit
                if is_rounded:
                    lead[...] = (lead + Fraction(1, 2)) // 1 * Fraction(1)
                yield with_tables(draw, tables)


def _scaled_together(draw: Draw, tables: Tables, index: int) -> list[list[Table]]:
    """Groups of views. Dividing one group by a number leaves the shape of a function as it is."""
    table = tables[index]
    if isinstance(draw.strategy, ChainStrategy):
        biases = [later[:, -1] for later in tables[index:]]
        return [[table[:, :-1], *biases], *([biases] if index == 0 else [])]
    if isinstance(draw.strategy, FunctionStrategy):
        return [[tables[1][:, 1], tables[0]], [tables[1][:, 0]]] if index else []
    return [[table]] if table.size > 1 else []


def _copies(tables: Tables) -> Tables:
    return tuple(table.copy() for table in tables)
