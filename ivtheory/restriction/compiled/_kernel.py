"""Each line through every layer, and its measures. Importing this imports Numba."""

import math

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import Floats
from ivtheory.restriction import _rounding
from ivtheory.restriction._rounding import ROUNDOFF, SPARE_TERMS
from ivtheory.restriction.compiled._knots import merge
from ivtheory.restriction.compiled._lanes import inlined, kernel, pointer
from ivtheory.restriction.compiled._layout import (
    FIRST,
    IN_DOUBT,
    INACCURATE,
    KINKS,
    LAST,
    NEAR,
    SURE,
    TOO_LONG,
    Layer,
    Scratch,
    Shape,
    Span,
)
from ivtheory.restriction.compiled._product import move_to_anchor, multiply, multiply_line, pack
from ivtheory.restriction.compiled._sweep import activate

_is_accurate = inlined(_rounding.is_accurate)
_is_accurate_in_layer = inlined(_rounding.is_accurate_in_layer)


def _measure_lines(
    arrays: Scratch,
    shape: Shape,
    numbers: Floats,
    points: Floats,
    directions: Floats,
    spans: Floats,
    max_pieces: int,
    measures: Floats,
    hidden: Floats,
    outcomes: NDArray[np.uint8],
) -> None:
    """`numbers` has a row for each line, or none if the weights are already laid out.

    `points` and `directions` may have one row for all. The results have a row for each span of each
    line. `hidden` gets I of the hidden units, if it has room for them.
    """
    s, depth, capacity = _as_pointers(arrays), len(shape.layers), len(arrays.crossings)
    live = 0
    for row in range(len(outcomes)):
        line, ends = row // len(spans), spans[row % len(spans)]
        span = Span(ends[0], ends[1], ends[2])
        own, layer = min(line, len(points) - 1), _layer(shape, 0)
        point, direction = pointer(points[own]), pointer(directions[own])
        is_sure, knots, found, pieces, read = True, 0, 0, 1, 0
        for index in range(1, depth):
            before, layer, half = layer, _layer(shape, index), index % 2 * capacity
            rows, pieces = knots + found, pieces + found
            is_long = (KINKS + rows) * layer.stride > len(arrays.table) or rows > capacity
            if is_long or pieces > max_pieces:
                outcomes[row] = TOO_LONG
                measures[row] = math.nan
                break
            if len(numbers):
                is_sure &= pack(pointer(numbers[line]), read, before.width, layer, s.weights)
                read += (before.width + 1) * layer.width
            if index == 1:
                if row % len(spans) == 0:
                    live = multiply_line(s, before.width, layer, point, direction)
                is_sure &= move_to_anchor(s, layer, live, span)
            else:
                knots, are_apart = merge(s, before, layer.step, span, capacity - half, knots, found)
                is_sure &= are_apart & multiply(s, before, layer, knots, half)
            if index == depth - 1:
                if not is_sure:
                    _join_ties(s, layer, span, half, knots)
                outcome = _tally(s, layer, span, knots, measures[row])
                outcomes[row] = outcome if is_sure else IN_DOUBT
                break
            found, is_clear = activate(s, shape, layer, span, knots, half)
            is_sure &= is_clear
            if hidden.shape[1]:
                is_sure &= _tally_layer(s, layer, knots, found, hidden[row, layer.unit :])


@inlined
def _layer(shape: Shape, index: int) -> Layer:
    row = pointer(shape.layers[index])
    return Layer(row[0], row[1], row[2], row[3], row[4], row[5], row[6])


@inlined
def _as_pointers(s: Scratch) -> Scratch:
    return Scratch(
        pointer(s.weights),
        pointer(s.table),
        pointer(s.marks),
        pointer(s.times),
        pointer(s.slack),
        pointer(s.ends),
        pointer(s.places),
        pointer(s.entries),
        s.crossings,
        pointer(s.crossing_times),
        pointer(s.order),
        pointer(s.value_errors),
        pointer(s.slope_errors),
        pointer(s.kink_errors),
        pointer(s.value_sizes),
        pointer(s.kink_sizes),
        pointer(s.value_limits),
        pointer(s.slope_limits),
        pointer(s.starts),
        pointer(s.lows),
        pointer(s.highs),
        pointer(s.factors),
        pointer(s.offsets),
        pointer(s.floors),
        pointer(s.ceilings),
        pointer(s.steepest),
        pointer(s.turns),
        pointer(s.jumps),
        pointer(s.jumps_behind),
        pointer(s.pieces),
        pointer(s.live),
        pointer(s.live_numbers),
        pointer(s.line),
    )


@inlined
def _join_ties(s: Scratch, layer: Layer, span: Span, half: int, knots: int) -> None:
    """Take knots that are not apart for certain to be one, which is right if they truly tie."""
    for knot in range(knots):
        time, slack, row = s.times[half + knot], s.slack[half + knot], KINKS + knot
        after, spare, is_last = span.high, 0.0, knot + 1 == knots
        if not is_last:
            after, spare = s.times[half + knot + 1], s.slack[half + knot + 1]
        is_at_start = time - span.low <= min(slack, NEAR * (1 + abs(time)))
        if is_at_start or after - time <= min(slack + spare, NEAR * (1 + abs(time))):
            for unit in range(layer.width):
                if is_at_start or not is_last:
                    heir = FIRST if is_at_start else row + 1
                    s.table[heir * layer.stride + unit] += s.table[row * layer.stride + unit]
                s.table[row * layer.stride + unit] = 0.0


@inlined
def _tally(s: Scratch, layer: Layer, span: Span, knots: int, out: Floats) -> int:
    is_sure, is_accurate, stride = True, True, layer.stride
    for unit in range(layer.width):
        first = slope = s.table[FIRST * stride + unit]
        error, lip, total, pieces = s.kink_errors[unit], abs(first), 0.0, 1
        for knot in range(knots):
            kink = s.table[(KINKS + knot) * stride + unit]
            is_sure &= (abs(kink) > error) | (kink == 0)
            pieces += abs(kink) > error
            total += abs(kink)
            slope += kink
            lip = max(lip, abs(slope))
        last = s.table[LAST * stride + unit] if span.high == math.inf else slope
        intrinsic = total + abs(first) + abs(last)
        slope_error = s.slope_errors[unit] + ROUNDOFF * knots * lip
        is_accurate &= _is_accurate(total, error, intrinsic, 2 * slope_error, lip, slope_error)
        out[unit, 0], out[unit, 1], out[unit, 2] = intrinsic, total, pieces
        out[unit, 3], out[unit, 4], out[unit, 5] = lip, first, last
        out[unit, 6], out[unit, 7] = error, slope_error
    return (SURE if is_accurate else INACCURATE) if is_sure else IN_DOUBT


@inlined
def _tally_layer(s: Scratch, layer: Layer, knots: int, found: int, out: Floats) -> bool:
    """I of each unit, after its activation."""
    stride, largest, is_sure = layer.stride, 0.0, True
    for unit in range(layer.width):
        out[unit] = s.table[FIRST * stride + unit]
        for knot in range(knots):
            out[unit] += s.table[(KINKS + knot) * stride + unit]
    for index in range(min(found, len(s.crossings))):
        crossing = s.crossings[index]
        out[crossing.unit] += crossing.jump
        out[crossing.unit + layer.sorts] -= crossing.jump * layer.sorts
    for unit in range(layer.width):
        out[unit] = abs(s.table[FIRST * stride + unit]) + s.kink_sizes[unit] + abs(out[unit])
        largest = max(largest, out[unit])
    for unit in range(layer.width):
        error = s.kink_errors[unit] + 2 * s.slope_errors[unit]
        error += ROUNDOFF * (knots + found + SPARE_TERMS) * out[unit]
        is_sure &= _is_accurate_in_layer(out[unit], error, largest)
    return is_sure


measure_lines = kernel(_measure_lines)
