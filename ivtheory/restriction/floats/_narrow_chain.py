"""The quick pass for segments through a narrow dense chain, with half the matrix products.

It carries the slopes of every row, but values only where a block begins. The values at the other
knots are sums of slope times length. Scales are the worst-case ones, of slopes and of values.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats, Interval
from ivtheory.linalg import Indices, RationalArray
from ivtheory.restriction.floats._affine import AffineStep
from ivtheory.restriction.floats._blocks import Blocks
from ivtheory.restriction.floats._crossings import Crossings, distinct_roots, root_order
from ivtheory.restriction.floats._cut import Cut
from ivtheory.restriction.floats._maps import sizes_of
from ivtheory.restriction.floats._outputs import Outputs, fused_outputs
from ivtheory.restriction.floats._stretch import TINY, Flags, Guard, whole_lines


class _Layer(NamedTuple):
    """A layer before its ReLU."""

    blocks: Blocks
    slopes: Floats
    values: Floats
    scales: Floats
    """(2, segments, units)."""


def walk_narrow_chain(
    steps: Sequence[AffineStep],
    points: RationalArray,
    directions: RationalArray,
    interval: Interval,
    guard: Guard,
) -> Iterator[Outputs]:
    """As `walk`, on a finite interval. A ReLU follows each step but the last."""
    rows = whole_lines(len(points), interval, guard)
    low, high = rows.lefts[0, 0, 0], rows.ends[0, 0, 0]
    table = np.array([points.floats + low * directions.floats, directions.floats])
    slope_sizes = sizes_of(directions)
    reach = max(-low, high, high - low, TINY)
    scales = np.array([slope_sizes, sizes_of(points) + reach * slope_sizes])
    pending: list[tuple[int, Callable[[], _Layer | None]]] = [
        (1, partial(_applied, steps[0], Blocks.of(rows), table, scales))
    ]
    while pending:
        index, make = pending.pop()
        if (layer := make()) is None:
            continue
        del make
        blocks, step, crossings = layer.blocks, steps[index], _crossings(layer, guard)
        slopes = layer.slopes.reshape(crossings.on_at_left.shape)
        if index == len(steps) - 1:
            (linear,) = step.maps
            yield fused_outputs(linear, slopes, crossings, blocks.rows, guard, blocks.places)
        else:
            slopes *= crossings.on_at_left.view(np.uint8)
            layer = layer._replace(slopes=slopes, scales=crossings.scales)
            cut = Cut(blocks.rows, crossings, guard)
            pending += [
                (index + 1, partial(_following, step, layer, cut, *span))
                for span in reversed(cut.spans(max(layer.values.shape[2], step.bias.shape[2])))
            ]
        del layer, slopes, crossings


def _following(step: AffineStep, gated: _Layer, cut: Cut, start: int, end: int) -> _Layer | None:
    """`gated` holds the slopes of each old row just inside its left end, after the ReLU."""
    if (part := cut.part(start, end)) is None:
        return None
    blocks, width = Blocks.of(part.rows), gated.values.shape[2]
    sources = gated.blocks.places.take(part.sources).take(blocks.owners)
    table = np.empty((len(sources) + 1, sources.shape[1], width))
    np.maximum(_values_at(blocks.knots[0, 0], sources[0], gated), 0, out=table[0])
    gated.slopes.take(sources, axis=0, out=table[1:], mode="clip")
    cut.switch(table[None, None, 1:], start, end, blocks.places)
    # A block may straddle two older ones, and so inherit the errors of both their values.
    scales = gated.scales[:, part.segments] * np.array([1, 2])[:, None, None]
    return _applied(step, blocks, table, scales)


def _values_at(t: Floats, places: Indices, layer: _Layer) -> Floats:
    (left, right), _ = layer.blocks.ends(places)
    _, count, width = layer.values.shape
    at_left, values = layer.values.reshape(-1, width).take([places, places + count], axis=0)
    values -= at_left
    values *= ((t - left) / (right - left))[:, None]
    values += at_left
    return np.asarray(values)


def _applied(step: AffineStep, blocks: Blocks, table: Floats, scales: Floats) -> _Layer:
    """`table` is (height + 1, blocks, in): the values where blocks begin, then the slopes."""
    (linear,) = step.maps
    image = table @ linear.systems[0]
    scales = linear.worst_scales(scales, blocks.rows)
    scales[1] += step.bias_sizes
    return _Layer(blocks, image[1:], blocks.values(image[0] + step.bias[0], image[1:]), scales)


def _crossings(layer: _Layer, guard: Guard) -> Crossings:
    blocks, slopes, values, scales = layer
    rows, width = blocks.rows, values.shape[2]
    errors = guard.margin * scales[1]
    is_on = _signs(blocks, values, errors, guard)
    on_at_left, on_at_right = is_on[:-1].reshape(-1, width), is_on[1:].reshape(-1, width)
    cells = np.flatnonzero(on_at_left != on_at_right)
    places = cells // width
    row, units, root_slopes = blocks.owners.take(places), cells - places * width, slopes.take(cells)
    segment_cells = rows.segments.take(row) * width + units
    (left, right), (left_slack, right_slack) = blocks.ends(places)
    t = left - values.take(cells) / root_slopes
    slack = errors.take(segment_cells) / np.abs(root_slopes)
    is_inside = (t - left > slack + left_slack) & (right - t > slack + right_slack)
    guard.judge(rows.lines[rows.segments[row[~is_inside]]], None)

    live = on_at_left.take(blocks.places[rows.starts[:-1]], axis=0)
    live.reshape(-1)[segment_cells] = True
    order = root_order(row, t, guard)
    row, units, cells = np.array([row, units, cells]).take(order, axis=1)
    knots, pieces = np.split(np.array([[t, slack, root_slopes]]).take(order, axis=2), [2], axis=1)
    distinct_roots(knots, row, rows, guard)
    return Crossings(on_at_left, on_at_right, scales * live, row, units, cells, pieces, knots, None)


def _signs(blocks: Blocks, values: Floats, errors: Floats, guard: Guard) -> Flags:
    """Which units are on at each knot. A call too close to make puts its line in doubt."""
    clearance = errors.max()
    is_on, is_off = values > clearance, values < -clearance
    if np.count_nonzero(is_on) + np.count_nonzero(is_off) < values.size:
        near = np.flatnonzero(is_on == is_off)
        _, block, unit = np.unravel_index(near, values.shape)
        segments = blocks.rows.segments[blocks.owners[0, block]]
        value, error = values.take(near), errors[segments, unit]
        is_on.put(near, value > error)
        guard.judge(blocks.rows.lines[segments[~(np.abs(value) > error) & (error != 0)]], None)
    return np.asarray(is_on)
