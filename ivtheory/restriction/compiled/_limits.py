"""The limits on the errors of eight units: as their sweep begins, and once it is over.

With MaxMin, the two units of a pair share the limits of their difference.
"""

import math

from ivtheory.restriction._rounding import ROUNDOFF, SPARE_TERMS, TINY
from ivtheory.restriction.compiled._lanes import (
    Lanes,
    chosen,
    inlined,
    load,
    not_above,
    partners,
    plus_product,
    sizes,
    spread,
    store,
)
from ivtheory.restriction.compiled._layout import FIRST, LAST, Layer, Scratch, Shape, Span

# A limit less its error is what the sweep added. This keeps rounding from hiding any of that.
_NEARLY_ONE = 1 - 4 * ROUNDOFF


@inlined
def compared(row: Lanes, sorts: int) -> Lanes:
    """What decides a unit's piece: its own input, or its lead over its partner."""
    return row - partners(row) if sorts else row


@inlined
def _summed(row: Lanes, sorts: int) -> Lanes:
    return row + partners(row) if sorts else row


@inlined
def _larger(row: Lanes, sorts: int) -> Lanes:
    return chosen(row, partners(row), partners(row), row) if sorts else row


@inlined
def set_limits(s: Scratch, shape: Shape, layer: Layer, span: Span, knots: int, column: int) -> bool:
    """False if a unit may start on another piece, or its slope on an infinite end is in doubt."""
    sorts, rounding = layer.sorts, ROUNDOFF * (knots + SPARE_TERMS + 1)
    values = compared(load(s.table, column), sorts)
    slopes = sizes(compared(load(s.table, FIRST * layer.stride + column), sorts))
    value_errors = _summed(load(s.value_errors, column), sorts)
    slope_errors = _summed(load(s.slope_errors, column), sorts)
    value_limits = plus_product(value_errors, _summed(load(s.value_sizes, column), sorts), rounding)
    value_limits += spread(shape.knot_error + TINY**2)
    steepest = slopes + _summed(load(s.kink_sizes, column), sorts)
    slope_limits = plus_product(slope_errors, steepest, 2 * rounding)
    # A unit with no error is zero all along, and stays where it is even if that is on a knot.
    errors = value_errors + slope_errors
    lows = chosen(errors, 0.0, -math.inf, load(s.lows, column))
    highs = chosen(errors, 0.0, math.inf, load(s.highs, column))
    store(s.lows, column, lows)
    store(s.highs, column, highs)
    store(s.value_limits, column, chosen(errors, 0.0, 0.0, value_limits))
    store(s.slope_limits, column, chosen(errors, 0.0, 0.0, slope_limits))
    doubts = not_above(values - lows, value_limits) | not_above(highs - values, value_limits)
    if span.low < 0:
        doubts = doubts & not_above(slopes, 0.0) | _doubted_tails(s, layer, FIRST, column)
    if span.high == math.inf:
        doubts |= _doubted_tails(s, layer, LAST, column)
    return not doubts


@inlined
def _doubted_tails(s: Scratch, layer: Layer, row: int, column: int) -> int:
    """A bit for each slope in this row that has no sure sign, and is not truly zero."""
    slopes = load(s.table, row * layer.stride + column)
    limits = chosen(_summed(sizes(slopes), layer.sorts), 0.0, -1.0, load(s.slope_limits, column))
    doubts: int = not_above(sizes(compared(slopes, layer.sorts)), limits)
    return doubts


@inlined
def pass_errors_on(s: Scratch, sorts: int, column: int) -> None:
    """Errors are scaled by the activation's slope. Each new kink adds those of the sweep's sums."""
    turns = _summed(load(s.turns, column), sorts)
    gains = spread(1.0) if sorts else load(s.steepest, column)
    for errors, limits in (s.value_errors, s.value_limits), (s.slope_errors, s.slope_limits):
        own = load(errors, column)
        added = load(limits, column) - _summed(own, sorts) * spread(_NEARLY_ONE)
        store(errors, column, gains * _larger(own, sorts) + turns * added)
    own = load(s.kink_errors, column)
    kept = gains * chosen(turns, 0.0, _larger(own, sorts), _summed(own, sorts))
    store(s.kink_errors, column, kept + turns * load(s.slope_limits, column))
    for totals, more in (s.kink_sizes, s.jumps), (s.value_sizes, s.jumps_behind):
        store(totals, column, load(totals, column) + _summed(load(more, column), sorts))
