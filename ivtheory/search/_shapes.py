"""Tables for a smaller matrix, function or chain that is as like the given one as may be."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import combinations
from typing import TypeAlias

import numpy as np

from ivtheory.claims.strategies import ChainStrategy, FunctionStrategy, Matrices, Table, Tables
from ivtheory.search._steering import with_tables
from ivtheory.search._tape import Draw, replaced, walk

Cut: TypeAlias = Callable[[], Tables]
"""Made on demand, as a wide chain has many, and most are never used."""


def cuts(draw: Draw) -> Iterator[Cut]:
    """The ways to make a draw's tables smaller. Its strategy may not allow them all."""
    tables = draw.tables
    if isinstance(draw.strategy, ChainStrategy):
        yield from _chain_cuts(tables, draw.strategy.group)
    elif isinstance(draw.strategy, FunctionStrategy):
        tails, points = tables
        last = len(points) - 1
        yield from (
            partial(_without_knot, tails, points, index) for index in range(last + 1) if last
        )
        yield from (partial(_without_tail, tails, points, index) for index in (0, last) if last)
    elif isinstance(draw.strategy, Matrices):
        height, width = tables[0].shape
        yield from (partial(_minor, tables, [i], [i]) for i in range(min(height, width)))
        yield from (partial(_minor, tables, [i], []) for i in range(height))
        yield from (partial(_minor, tables, [], [j]) for j in range(width))


def _minor(tables: Tables, rows: list[int], columns: list[int]) -> Tables:
    """The first table loses these."""
    return np.delete(np.delete(tables[0], rows, 0), columns, 1), *tables[1:]


def _without_knot(tails: Table, points: Table, index: int) -> Tables:
    rest = np.delete(points, index, 0)
    if index < len(rest):
        rest[index, 0] = points[index, 0] + (abs(points[index + 1, 0]) or 1)
    return tails, rest


def _without_tail(tails: Table, points: Table, index: int) -> Tables:
    """The first or last knot goes, and the piece beside it becomes the tail."""
    (_, before), (gap, after) = points[:2] if index == 0 else points[-2:]
    slopes = tails.copy()
    slopes[0, min(index, 1)] = (after - before) / (abs(gap) or 1)
    return _without_knot(slopes, points, index)


def _chain_cuts(tables: Tables, group: int) -> Iterator[Cut]:
    hidden = [(layer, range(len(table))) for layer, table in enumerate(tables[:-1])]
    for layer, units in hidden:
        for passing in (units, *combinations(units, len(units) - 1)):
            yield partial(_without_activation, tables, layer, passing)
        if len(units) == tables[layer].shape[1] - 1:
            yield partial(tuple, tables[:layer] + tables[layer + 1 :])
    yield from (partial(_minor, tables, [], [j]) for j in range(tables[0].shape[1] - 1))
    for layer, units in hidden:
        for first in units[::group]:
            gone = list(units[first : first + group])
            yield partial(_without_units, tables, layer, gone, tables[layer + 1])
            yield partial(_as_constants, tables, layer, gone)
            if group == 1 and len(units) > 1:
                yield partial(_merged_with_its_like, tables, layer, first)


def _without_activation(tables: Tables, layer: int, passing: Sequence[int]) -> Tables:
    """A layer joins the next: these units pass through unchanged, and the others are off."""
    inner, outer, on = tables[layer], tables[layer + 1], list(passing)
    merged = outer[:, on].dot(inner[on]) + Fraction(0)
    merged[:, -1] += outer[:, -1]
    return (*tables[:layer], merged, *tables[layer + 2 :])


def _without_units(tables: Tables, layer: int, gone: list[int], outer: Table) -> Tables:
    kept = np.delete(tables[layer], gone, 0), np.delete(outer, gone, 1)
    return (*tables[:layer], *kept, *tables[layer + 2 :])


def _as_constants(tables: Tables, layer: int, gone: list[int]) -> Tables:
    """The next layer's biases take over what the units give at 0."""
    outer = tables[layer + 1].copy()
    outer[:, -1] += outer[:, gone].dot(np.maximum(tables[layer][gone, -1], 0))
    return _without_units(tables, layer, gone, outer)


def _merged_with_its_like(tables: Tables, layer: int, unit: int) -> Tables:
    """The unit that points most nearly the same way takes over its outgoing weights."""
    rows, outer = tables[layer], tables[layer + 1].copy()
    overlaps, squares = rows.dot(rows[unit]), (rows * rows).sum(1)
    shares = [overlap / (square or 1) for overlap, square in zip(overlaps, squares, strict=True)]
    heir = max(set(range(len(rows))) - {unit}, key=lambda i: shares[i] * abs(overlaps[i]))
    outer[:, heir] += outer[:, unit] * shares[heir]
    return _without_units(tables, layer, [unit], outer)


def on_its_line(draw: Draw) -> Draw:
    """A draw of `along_lines` with the line folded into the chain, whose one input is then t."""
    point, direction = (np.array(draw.value[name]) for name in ("point", "direction"))
    for path, chain in walk(draw):
        if isinstance(chain, Draw) and isinstance(chain.strategy, ChainStrategy):
            biases, weights = chain.tables[0][:, -1], chain.tables[0][:, :-1]
            if weights.shape[1] == len(point):
                first = np.column_stack([weights.dot(direction), biases + weights.dot(point)])
                net, *line = replaced(
                    draw, path, with_tables(chain, (first, *chain.tables[1:]))
                ).parts
                axis = (
                    with_tables(part, part.strategy.tables_of([x])) for x, part in enumerate(line)
                )
                return replace(draw, parts=(net, *axis))
    return draw
