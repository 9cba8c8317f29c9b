"""The activation step: one sweep along the knots finds where each unit changes piece.

MaxMin is the same sweep over the difference of each pair, in the pair's first lane. Its
"activation" has the slopes 0 and 1, which say whether the two units keep their own kinks.
"""

import math

from ivtheory.restriction.compiled._lanes import (
    Lanes,
    chosen,
    inlined,
    lane,
    lesser,
    load,
    lowest_bit,
    not_above,
    partners,
    plus_product,
    pointer,
    sizes,
    spread,
    store,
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
from ivtheory.restriction.compiled._limits import compared, pass_errors_on, set_limits
from ivtheory.restriction.compiled._product import add_up_value_sizes


@inlined
def activate(
    s: Scratch, shape: Shape, layer: Layer, span: Span, knots: int, half: int
) -> tuple[int, bool]:
    """Apply it to the table in place. Returns how many crossings it met, and if all is sure."""
    _find_first_pieces(s, shape, layer, span)
    found, is_sure = 0, True
    for column in range(0, layer.width, LANES):
        is_sure &= set_limits(s, shape, layer, span, knots, column)
        found, is_clear = _sweep(s, shape, layer, span, knots, half, column, found)
        is_sure &= is_clear
        pass_errors_on(s, layer.sorts, column)
    return found, is_sure


@inlined
def _find_first_pieces(s: Scratch, shape: Shape, layer: Layer, span: Span) -> None:
    for column in range(0, layer.width, LANES):
        places = compared(load(s.table, column), layer.sorts)
        if span.low < 0:
            slopes = compared(load(s.table, FIRST * layer.stride + column), layer.sorts)
            places = chosen(sizes(slopes), 0.0, places, slopes * spread(-math.inf))
        store(s.starts, column, places)
        store(s.lows, column, spread(-math.inf))
        store(s.highs, column, spread(math.inf))
        for cleared in s.factors, s.offsets, s.turns, s.jumps:
            store(cleared, column, spread(0.0))
    spans = pointer(shape.spans[layer.unit :])
    for unit in range(0, layer.width, 1 + layer.sorts):
        piece = spans[2 * unit]
        for lower in range(piece, spans[2 * unit + 1]):
            piece += s.starts[unit] > shape.pieces[lower].high
        own, s.pieces[unit] = shape.pieces[piece], piece
        s.lows[unit], s.highs[unit], s.offsets[unit] = own.low, own.high, own.offset
        s.factors[unit] = s.factors[unit + layer.sorts] = own.slope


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
    bases = compared(load(table, column), sorts)
    slopes = compared(load(table, FIRST * stride + column), sorts)
    store(s.steepest, column, sizes(load(s.factors, column)))
    _gate_first_value(s, sorts, column)
    _gate_row(s, layer, FIRST, column)
    reach = max(abs(s.times[half]), abs(s.times[half + knots - 1])) if knots else 0.0
    margins = plus_product(load(s.value_limits, column), load(s.slope_limits, column), reach)
    margins += margins
    state, knot = (bases, slopes, spread(0.0)), 0
    while True:
        left = s.times[half + knot - 1] if knot else span.low
        right = s.times[half + knot] if knot < knots else span.high
        found, is_clear = _move(s, shape, layer, column, state[0], state[1], left, right, found)
        is_sure &= is_clear
        if knot == knots:
            break
        store(s.floors, column, load(s.lows, column) + margins)
        store(s.ceilings, column, load(s.highs, column) - margins)
        marks = ~not_above(sizes(load(s.factors, column)), 0.0) | 0xFF * sorts
        # With a constant there, the compiler makes a loop for each case.
        if sorts:
            state, knot = _glide(s, stride, column, half, knot, knots, marks, state, 1)
        else:
            state, knot = _glide(s, stride, column, half, knot, knots, marks, state, 0)
    # A sum that has overflowed stays so, and may have hidden a crossing.
    is_sure &= not not_above(spread(math.inf), sizes(state[0]))
    _gate_row(s, layer, LAST, column)
    store(s.kink_sizes, column, state[2])
    add_up_value_sizes(s, knots, half, stride, column)
    return found, is_sure


@inlined
def _gate_first_value(s: Scratch, sorts: int, column: int) -> None:
    """An offset's rounding waits in `jumps_behind`, as a size that later sums are relative to."""
    kept = _gated(load(s.table, column), load(s.factors, column), sorts)
    offsets = load(s.offsets, column)
    store(s.jumps_behind, column, chosen(sizes(offsets), 0.0, 0.0, sizes(kept) + sizes(offsets)))
    store(s.table, column, kept + offsets)
    s.marks[column >> 3] = ~not_above(sizes(kept + offsets), 0.0)


@inlined
def _gate_row(s: Scratch, layer: Layer, row: int, column: int) -> None:
    cell = row * layer.stride + column
    kept = _gated(load(s.table, cell), load(s.factors, column), layer.sorts)
    store(s.table, cell, kept)
    s.marks[cell >> 3] = ~not_above(sizes(kept), 0.0)


@inlined
def _glide(
    s: Scratch,
    stride: int,
    column: int,
    half: int,
    knot: int,
    knots: int,
    marks: int,
    state: tuple[Lanes, Lanes, Lanes],
    sorts: int,
) -> tuple[tuple[Lanes, Lanes, Lanes], int]:
    """Pass this knot, and go on until one at which some unit may not be well inside its piece.

    `state` has the bases, the slopes, and the sums of the sizes of the kinks that were kept. All
    else is read afresh at each knot, which leaves the registers to those.
    """
    bases, slopes, kink_sizes = state
    cell, time = (KINKS + knot) * stride + column, s.times[half + knot]
    while True:
        kinks = load(s.table, cell)
        kept = _gated(kinks, load(s.factors, column), sorts)
        store(s.table, cell, kept)
        s.marks[cell >> 3] = marks
        kink_sizes += sizes(kept)
        kinks = compared(kinks, sorts)
        slopes += kinks
        bases = plus_product(bases, kinks, -time)
        knot, cell = knot + 1, cell + stride
        if knot == knots:
            break
        time = s.times[half + knot]
        values = plus_product(bases, slopes, time)
        room = lesser(values - load(s.floors, column), load(s.ceilings, column) - values)
        if not_above(room, 0.0):
            break
    return (bases, slopes, kink_sizes), knot


@inlined
def _move(
    s: Scratch,
    shape: Shape,
    layer: Layer,
    column: int,
    bases: Lanes,
    slopes: Lanes,
    left: float,
    right: float,
    found: int,
) -> tuple[int, bool]:
    """Put each unit on the piece where it is at `right`. False if one is too near an end."""
    is_sure = True
    if right < math.inf:
        values = plus_product(bases, slopes, right)
        limits = plus_product(
            load(s.value_limits, column), load(s.slope_limits, column), abs(right)
        )
        moved = not_above(values - load(s.lows, column), limits)
        moved |= not_above(load(s.highs, column) - values, limits)
    else:
        values = compared(load(s.table, LAST * layer.stride + column), layer.sorts)
        limits = spread(0.0)
        moved = ~not_above(sizes(values), 0.0) & (0x55 if layer.sorts else 0xFF)
    while moved:
        place = lowest_bit(moved)
        value, limit, unit = lane(values, place), lane(limits, place), column + place
        if right == math.inf:
            value *= math.inf
        line = lane(bases, place), lane(slopes, place)
        found = _cross(s, shape, unit, value, line, left, right, found)
        s.factors[unit + layer.sorts] = s.factors[unit]
        is_inside = value - s.lows[unit] > limit and s.highs[unit] - value > limit
        is_sure &= is_inside or right == math.inf
        moved &= moved - 1
    return found, is_sure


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
    base, slope = line
    while value > s.highs[unit] or value < s.lows[unit]:
        rises = value > s.highs[unit]
        below = shape.pieces[s.pieces[unit] - 1 + rises]
        s.pieces[unit] += 2 * rises - 1
        own = shape.pieces[s.pieces[unit]]
        s.lows[unit], s.highs[unit], s.factors[unit] = own.low, own.high, own.slope

        time, jump = (below.high - base) / slope, below.kink * abs(slope)
        # Only a line in doubt has a time outside its piece. On an end, it fails the next test.
        time = min(time, right) if time > left else left
        s.steepest[unit] = max(s.steepest[unit], abs(own.slope))
        s.turns[unit] += abs(below.kink)
        s.jumps[unit] += abs(jump)
        s.jumps_behind[unit] += abs(jump) * max(-time, 0.0)
        if found < len(s.crossings):
            error = s.value_limits[unit] + s.slope_limits[unit] * abs(time)
            crossing = s.crossings[found]
            crossing.slack = error / max(abs(slope) - s.slope_limits[unit], 0.0)
            crossing.jump, crossing.unit, s.crossing_times[found] = jump, unit, time
        found += 1
    return found
