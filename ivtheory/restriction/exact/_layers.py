"""The two steps of the exact engine: an affine map of layers, and ReLU."""

from collections.abc import Iterator, Sequence

import numpy as np
from flint import fmpq, fmpz
from numpy.typing import NDArray

from ivtheory.linalg import Indices, LinearMap, Objects, integer_product
from ivtheory.networks import Affine
from ivtheory.restriction._limits import check_size
from ivtheory.restriction.exact._kinks import (
    START,
    Changes,
    KnotTable,
    Layer,
    common_denominator,
    merged,
    require_room,
    without_empty_kinks,
)

_PRODUCTS_PER_BLOCK = 2**21
# One multiplication of Python objects costs about this many inside a FLINT matrix product.
_OBJECT_COST = 20


def affine_layer(
    node: Affine, parents: Sequence[Layer], table: KnotTable, max_pieces: int
) -> Layer:
    size = len(node.bias)
    bias, bias_denominator = node.bias.integers
    pairs = list(zip(node.weights, parents, strict=True))
    denominator, factors = common_denominator(
        [bias_denominator, *(w.denominator * layer.denominator for w, layer in pairs)]
    )
    constants = np.zeros((2, size), dtype=object)
    constants[1] = bias * factors[0]
    parts = [Changes(np.arange(size), np.full(size, START), constants)]
    count, bits = 0, denominator.bit_length()
    for (weight, layer), factor in zip(pairs, factors[1:], strict=True):
        for part in _images(weight, factor, layer.changes, table, bits):
            parts.append(part)
            count += len(part.units)
            check_size(0, count, max_pieces)
    require_room(2 * count, bits)
    return Layer(size, without_empty_kinks(merged(parts, table)), denominator)


def affine_work(node: Affine, parents: Sequence[Layer]) -> float:
    """About how many operations on integers it takes to make the layer, and to use it."""
    work = 0.0
    for weight, layer in zip(node.weights, parents, strict=True):
        changes = layer.changes
        products = len(changes.units) * weight.products / weight.shape[1]
        cells = min(products, changes.knot_count() * weight.shape[0])
        words = 1 + layer.denominator.bit_length() / 256
        work += words * (products * (0.25 if weight.is_full else 3) + 12 * cells)
    return work


def _images(
    weight: LinearMap, factor: int, changes: Changes, table: KnotTable, bits: int
) -> Iterator[Changes]:
    """The changes that `weight` makes of these, a stretch of knots at a time."""
    if not len(changes.units):
        return
    fan_out = weight.fan_out
    block = max(1, _PRODUCTS_PER_BLOCK // max(fan_out, 1))
    if len(changes.units) > block:
        changes = changes.take(np.argsort(table.ranks[changes.knots], kind="stable"))
    for part in _blocks(changes, max(8 * block, 4 * weight.shape[1]) if weight.is_full else block):
        if weight.is_full:
            knots, rows = _distinct(part.knots, len(table.ranks))
            units, places = _distinct(part.units, weight.shape[1])
            if len(knots) * len(units) * (1 / _OBJECT_COST + 1 / fan_out) <= len(part.units):
                require_room(5 * len(knots) * weight.shape[0] + 2 * len(units) * fan_out, bits)
                scaled = weight.columns(units).integers
                yield _dense_image(scaled, factor, knots, rows, places, part.steps)
                continue
        for piece in _blocks(part, block):
            require_room(4 * len(piece.units) * fan_out, bits)
            yield merged([_sparse_image(weight, factor, piece)], table)


def _blocks(changes: Changes, size: int) -> Iterator[Changes]:
    return (
        changes.take(slice(start, start + size)) for start in range(0, len(changes.units), size)
    )


def _distinct(values: Indices, bound: int) -> tuple[Indices, Indices]:
    """The distinct values, and the place of each value among them."""
    is_present = np.zeros(bound, dtype=np.bool_)
    is_present[values] = True
    return np.flatnonzero(is_present), (np.cumsum(is_present) - 1)[values]


def _dense_image(
    weight: Objects, factor: int, knots: Indices, rows: Indices, columns: Indices, steps: Objects
) -> Changes:
    width, size = weight.shape
    left = np.full((2, len(knots), width), fmpz(0), dtype=object)
    left[:, rows, columns] = steps
    right = weight if factor == 1 else weight * factor
    entries = integer_product(left.reshape(-1, width), right, kind=None).reshape(2, -1)
    return Changes(np.tile(np.arange(size), len(knots)), np.repeat(knots, size), entries)


def _sparse_image(weight: LinearMap, factor: int, changes: Changes) -> Changes:
    sources, rows, values = weight.column_entries(changes.units)
    steps = changes.steps if factor == 1 else changes.steps * factor
    return Changes(rows, changes.knots[sources], steps[:, sources] * values)


def relu_layer(layer: Layer, table: KnotTable, max_pieces: int) -> Layer:
    """Keep the changes where a unit is positive, and add one wherever it turns on or off."""
    units, knots, steps = layer.changes
    if not len(units):
        return layer
    require_room(8 * len(units), layer.denominator.bit_length())
    totals = layer.running_totals()
    slopes, offsets = totals
    is_first = knots == START
    is_last = np.append(is_first[1:], True)

    left = _signs(slopes * table.numerators[knots] + offsets * table.denominators[knots])
    flat_starts = is_first & (left == 0)
    left[flat_starts] = _signs(offsets[flat_starts])
    right = np.append(left[1:], 0)
    final_slopes = _signs(slopes[is_last])
    right[is_last] = np.where(final_slopes, final_slopes, left[is_last])

    crossing = np.flatnonzero(left * right < 0)
    roots = table.add(-fmpq(c, s) for s, c in totals[:, crossing].T.tolist())
    switches = Changes(units[crossing], roots, totals[:, crossing] * right[crossing])

    kept = left > 0
    parts = [layer.changes.take(kept), switches]
    touching = np.flatnonzero(left == 0)
    if len(touching):
        was_on = ~is_first[touching] & (left[touching - 1] > 0)
        jumps = totals[:, touching] * (right[touching] > 0) - totals[:, touching - 1] * was_on
        parts.append(without_empty_kinks(Changes(units[touching], knots[touching], jumps)))
    dormant = is_first & (left < 0)
    parts.append(Changes(units[dormant], knots[dormant], np.zeros_like(steps[:, dormant])))

    changes = merged(parts, table)
    check_size(changes.knot_count(), len(changes.units), max_pieces)
    return Layer(layer.size, changes, layer.denominator)


def _signs(values: Objects) -> NDArray[np.int64]:
    return np.subtract(values > 0, values < 0, dtype=np.int64)
