"""Tables for a smaller matrix, function or chain that is as like the given one as may be."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations

import numpy as np

from ivtheory.claims.strategies import Chains, Functions, Matrices, Table, Tables, Tabular
from ivtheory.search._steering import with_tables
from ivtheory.search._tape import Draw, replaced, walk


def smaller_tables(draw: Draw) -> Iterator[Tables]:
    """Only those that the strategy allows."""
    strategy: Tabular[object] = draw.strategy
    options: Iterator[Tables] = iter(())
    if isinstance(strategy, Chains):
        options = _smaller_chains(draw.tables, strategy.group)
    elif isinstance(strategy, Functions):
        options = _fewer_knots(*draw.tables)
    elif isinstance(strategy, Matrices):
        options = _minors(draw.tables[0])
    return filter(strategy.allows, options)


def _minors(table: Table) -> Iterator[Tables]:
    height, width = table.shape
    yield from ((np.delete(np.delete(table, i, 0), i, 1),) for i in range(min(height, width)))
    yield from ((np.delete(table, i, 0),) for i in range(height))
    yield from ((np.delete(table, j, 1),) for j in range(width))


def _fewer_knots(tails: Table, points: Table) -> Iterator[Tables]:
    last = len(points) - 1
    for index in range(len(points) if last else 0):
        rest = np.delete(points, index, 0)
        if index < last:
            rest[index, 0] = points[index, 0] + (abs(points[index + 1, 0]) or 1)
        yield tails, rest
        if index in (0, last):
            # The piece beside a tail becomes the tail.
            (_, before), (gap, after) = points[:2] if index == 0 else points[-2:]
            slopes = tails.copy()
            slopes[0, min(index, 1)] = (after - before) / (abs(gap) or 1)
            yield slopes, rest


def _smaller_chains(tables: Tables, group: int) -> Iterator[Tables]:
    for layer in range(len(tables) - 1):
        everything = range(len(tables[layer]))
        yield _without_layer(tables, layer, everything)
        yield from (
            _without_layer(tables, layer, on)
            for on in combinations(everything, len(everything) - 1)
        )
        if len(tables[layer]) == tables[layer].shape[1] - 1:
            yield (*tables[:layer], *tables[layer + 1 :])
    for column in range(1, tables[0].shape[1]):
        yield np.delete(tables[0], column, 1), *tables[1:]
    for layer in range(len(tables) - 1):
        for first in range(0, len(tables[layer]), group):
            yield from _without_units(tables, layer, first, group)


def _without_layer(tables: Tables, layer: int, passing: Sequence[int]) -> Tables:
    """The activation after a layer goes: these units pass through it, and the others are off."""
    inner, outer, on = tables[layer], tables[layer + 1], list(passing)
    merged = outer[:, 1:][:, on].dot(inner[on]) + Fraction(0)
    merged[:, 0] += outer[:, 0]
    return (*tables[:layer], merged, *tables[layer + 2 :])


def _without_units(tables: Tables, layer: int, first: int, count: int) -> Iterator[Tables]:
    """Drop a group of units; or hand its work to the next layer's biases, or to another unit."""
    units, outer = tables[layer], tables[layer + 1]
    gone = np.arange(first, first + count)
    outgoing = outer[:, 1 + gone]
    variants = [outer, outer.copy()]
    variants[1][:, 0] += outgoing.dot(np.maximum(units[gone, 0], 0))
    for other in range(len(units) if count == 1 else 0):
        row, own = units[other, 1:], units[first, 1:]
        if other != first and row.dot(own) > 0:
            variants.append(outer.copy())
            variants[-1][:, 1 + other] += outgoing[:, 0] * row.dot(own) / row.dot(row)
    for variant in variants:
        kept = np.delete(units, gone, 0), np.delete(variant, 1 + gone, 1)
        yield (*tables[:layer], *kept, *tables[layer + 2 :])


def on_its_line(draw: Draw) -> Draw:
    """A draw of `along_lines` with the line folded into the chain, whose one input is then t."""
    point, direction = (np.array(draw.value[name]) for name in ("point", "direction"))
    for path, chain in walk(draw):
        if isinstance(chain, Draw) and isinstance(chain.strategy, Chains):
            biases, weights = chain.tables[0][:, 0], chain.tables[0][:, 1:]
            if weights.shape[1] == len(point):
                first = np.column_stack([biases + weights.dot(point), weights.dot(direction)])
                net, *line = replaced(
                    draw, path, with_tables(chain, (first, *chain.tables[1:]))
                ).parts
                axis = (
                    with_tables(part, part.strategy.tables_of([x])) for x, part in enumerate(line)
                )
                return replace(draw, parts=(net, *axis))
    return draw
