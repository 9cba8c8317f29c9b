"""The activation step: one sweep along the knots finds where each unit changes piece.

MaxMin is the same sweep over the difference of each pair, in the pair's first lane. Its
"activation" has the slopes 0 and 1, which say whether the two units keep their own kinks.
"""

import math

from ivtheory.algebra import Floats
from ivtheory.restriction._rounding import ROUNDOFF, SPARE_TERMS, TINY
from ivtheory.restriction.compiled._lanes import (
    Lanes,
    inlined,
    lane,
    load,
    lowest_bit,
    not_above,
    partners,
    plus_product,
    sizes,
    store,
    zeros_like,
)
from ivtheory.restriction.compiled._layout import (
    FIRST,
    KINKS,
    LANES,
    LAST,
    Layer,
    Scratch,
    Shape,
    Span,
)

# A limit less its error is what the sweep added. This keeps rounding from hiding any of that.
_NEARLY_ONE = 1 - 4 * ROUNDOFF


@inlined
def activate(
    s: Scratch, shape: Shape, layer: Layer, span: Span, knots: int, half: int
) -> tuple[int, bool]:
    """Apply it to the table in place. Returns how many crossings it met, and if all is sure."""
    found, is_sure = 0, True
    rounding = ROUNDOFF * (knots + SPARE_TERMS + 1)
    for column in range(0, layer.width, LANES):
        stop = min(column + LANES, layer.width)
        for unit in range(column, column + LANES):
            s.lows[unit], s.highs[unit], s.factors[unit] = -math.inf, math.inf, 0.0
            s.value_limits[unit] = s.slope_limits[unit] = 0.0
        for unit in range(column, stop, 1 + layer.sorts):
            is_sure &= _begin(s, shape, layer, span, unit, rounding)
        found, is_clear = _sweep(s, shape, layer, span, knots, half, column, found)
        is_sure &= is_clear
        for unit in range(column, stop, 1 + layer.sorts):
            _finish(s, layer, unit)
    return found, is_sure


@inlined
def _compared(s: Scratch, layer: Layer, row: int, unit: int) -> float:
    cell = row * layer.stride + unit
    return float(s.table[cell] - s.table[cell + 1] if layer.sorts else s.table[cell])


@inlined
def _both(numbers: Floats, layer: Layer, unit: int) -> float:
    return float(numbers[unit] + numbers[unit + 1] if layer.sorts else numbers[unit])


@inlined
def _is_sure_tail(s: Scratch, layer: Layer, row: int, unit: int) -> bool:
    """Whether the slope in this row has a sure sign, or is truly zero."""
    cell = row * layer.stride + unit
    is_flat = (s.table[cell] == 0) & (s.table[cell + layer.sorts] == 0)
    return bool(is_flat | (abs(_compared(s, layer, row, unit)) > s.slope_limits[unit]))


@inlined
def _begin(s: Scratch, shape: Shape, layer: Layer, span: Span, unit: int, rounding: float) -> bool:
    """Set the unit's limits, and put it on the piece where it starts."""
    value, slope = _compared(s, layer, 0, unit), _compared(s, layer, FIRST, unit)
    value_error, slope_error = (
        _both(s.value_errors, layer, unit),
        _both(s.slope_errors, layer, unit),
    )
    piece, top = shape.spans[layer.unit + unit, 0], shape.spans[layer.unit + unit, 1]
    is_zero, is_far = value_error + slope_error == 0, (span.low < 0) & (slope != 0)
    place = -slope * math.inf if is_far else value
    for lower in range(piece, top):
        piece += place > shape.pieces[lower].high
    own, state = shape.pieces[piece], s.units[unit]
    state.piece, state.steepest = piece, abs(own.slope)
    state.turns = state.jumps = state.jumps_behind = 0.0
    s.factors[unit] = s.factors[unit + layer.sorts] = own.slope
    if is_zero:
        return True
    s.lows[unit], s.highs[unit] = own.low, own.high
    limit = value_error + rounding * _both(s.value_sizes, layer, unit) + shape.knot_error + TINY**2
    s.value_limits[unit] = limit
    slopes = abs(slope) + _both(s.kink_sizes, layer, unit)
    s.slope_limits[unit] = slope_error + 2 * rounding * slopes
    is_sure = is_far | ((value - own.low > limit) & (own.high - value > limit))
    if span.low < 0:
        is_sure &= _is_sure_tail(s, layer, FIRST, unit)
    if span.high == math.inf:
        is_sure &= _is_sure_tail(s, layer, LAST, unit)
    return bool(is_sure)


@inlined
def _gated(row: Lanes, factors: Lanes, sorts: int) -> Lanes:
    """Of a pair, each term is either a whole entry or exactly zero."""
    if sorts:
        other = partners(row)
        return row * factors + (other - other * factors)
    return row * factors


@inlined
def _sweep(
    s: Scratch,
    shape: Shape,
    layer: Layer,
    span: Span,
    knots: int,
    half: int,
    column: int,
    found: int,
) -> tuple[int, bool]:
    """Eight units. On each piece, a unit is base + slope * t."""
    stride, sorts, table, is_sure = layer.stride, layer.sorts, s.table, True
    lows, highs, factors = load(s.lows, column), load(s.highs, column), load(s.factors, column)
    value_limits, slope_limits = load(s.value_limits, column), load(s.slope_limits, column)
    bases, slopes = load(table, column), load(table, FIRST * stride + column)
    store(table, column, _gated(bases, factors, sorts))
    store(table, FIRST * stride + column, _gated(slopes, factors, sorts))
    for unit in range(column, min(column + LANES, layer.width) * (1 - sorts)):
        _add_offset(s, unit, shape.pieces[s.units[unit].piece].offset)
    if sorts:
        bases, slopes = bases - partners(bases), slopes - partners(slopes)
    kink_sizes, value_sizes = zeros_like(bases), sizes(load(table, column))
    lasts, left = load(table, LAST * stride + column), span.low
    for knot in range(knots + 1):
        right = s.times[half + knot] if knot < knots else span.high
        if right < math.inf:
            values = plus_product(bases, slopes, right)
            limits = plus_product(value_limits, slope_limits, abs(right))
            moved = not_above(values - lows, limits) | not_above(highs - values, limits)
        else:
            values, limits = lasts - partners(lasts) if sorts else lasts, zeros_like(lasts)
            moved = ~not_above(sizes(values), 0.0) & (0x55 if sorts else 0xFF)
        if moved:
            while moved:
                place = lowest_bit(moved)
                value, limit = lane(values, place), lane(limits, place)
                line = lane(bases, place), lane(slopes, place)
                unit = column + place
                if right == math.inf:
                    value *= math.inf
                found = _cross(s, shape, unit, value, line, left, right, found)
                s.factors[unit + sorts] = s.factors[unit]
                is_inside = value - s.lows[unit] > limit and s.highs[unit] - value > limit
                is_sure &= is_inside or right == math.inf
                moved &= moved - 1
            lows, highs = load(s.lows, column), load(s.highs, column)
            factors = load(s.factors, column)
        if knot < knots:
            cell = (KINKS + knot) * stride + column
            kinks = load(table, cell)
            kept = _gated(kinks, factors, sorts)
            store(table, cell, kept)
            kink_sizes += sizes(kept)
            value_sizes = plus_product(value_sizes, sizes(kept), max(-right, 0.0))
            if sorts:
                kinks = kinks - partners(kinks)
            slopes += kinks
            bases = plus_product(bases, kinks, -right)
            left = right
    store(table, LAST * stride + column, _gated(lasts, factors, sorts))
    store(s.kink_sizes, column, kink_sizes)
    store(s.value_sizes, column, value_sizes)
    return found, is_sure


@inlined
def _add_offset(s: Scratch, unit: int, offset: float) -> None:
    """Its rounding waits in `jumps_behind`, as one more size that the next sums are relative to."""
    if offset:
        s.units[unit].jumps_behind = abs(s.table[unit]) + abs(offset)
        s.table[unit] += offset


@inlined
def _cross(
    s: Scratch,
    shape: Shape,
    unit: int,
    value: float,
    line: tuple[float, float],
    left: float,
    right: float,
    found: int,
) -> int:
    """Move a unit to the piece that has this value, noting each knot of the activation passed."""
    state, (base, slope) = s.units[unit], line
    while value > s.highs[unit] or value < s.lows[unit]:
        rises = value > s.highs[unit]
        below = shape.pieces[state.piece - 1 + rises]
        state.piece += 2 * rises - 1
        own = shape.pieces[state.piece]
        s.lows[unit], s.highs[unit], s.factors[unit] = own.low, own.high, own.slope

        time, jump = (below.high - base) / slope, below.kink * abs(slope)
        # Only a line in doubt has a time outside its piece. On an end, it fails the next test.
        time = min(time, right) if time > left else left
        state.steepest = max(state.steepest, abs(own.slope))
        state.turns += abs(below.kink)
        state.jumps += abs(jump)
        state.jumps_behind += abs(jump) * max(-time, 0.0)
        if found < len(s.crossings):
            error = s.value_limits[unit] + s.slope_limits[unit] * abs(time)
            crossing = s.crossings[found]
            crossing.slack = error / max(abs(slope) - s.slope_limits[unit], 0.0)
            crossing.jump, crossing.unit, s.crossing_times[found] = jump, unit, time
        found += 1
    return found


@inlined
def _finish(s: Scratch, layer: Layer, unit: int) -> None:
    """Errors are scaled by the activation's slope. Each new kink adds those of the sweep's sums."""
    state, other = s.units[unit], unit + layer.sorts
    turns, gain = state.turns, 1.0 if layer.sorts else state.steepest
    value = gain * max(s.value_errors[unit], s.value_errors[other])
    slope = gain * max(s.slope_errors[unit], s.slope_errors[other])
    kink = gain * max(s.kink_errors[unit], s.kink_errors[other])
    value += turns * (s.value_limits[unit] - _both(s.value_errors, layer, unit) * _NEARLY_ONE)
    slope += turns * (s.slope_limits[unit] - _both(s.slope_errors, layer, unit) * _NEARLY_ONE)
    if layer.sorts and turns:
        kink = _both(s.kink_errors, layer, unit)
    kink += turns * s.slope_limits[unit]
    for each in range(unit, other + 1):
        s.value_errors[each], s.slope_errors[each], s.kink_errors[each] = value, slope, kink
        s.kink_sizes[each] += state.jumps
        s.value_sizes[each] += state.jumps_behind
