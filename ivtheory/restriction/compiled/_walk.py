"""Estimates for many small chains, eight at a time. They are not vouched for, so only propose.

Each lane walks along its own net, from one knot to the next. A step is a forward pass that gives
every unit as offset + slope * t, and so the time at which it meets each knot of the activation.
The times already past say which piece the unit is on, and the least of the others is the next
knot. Nothing is sorted and nothing branches, so a net of a dozen units takes a fraction of the
time that `_kernel` would. Importing this imports Numba.

A search would climb any rounding error that raised its score. So a net is in doubt if, as one unit
meets a knot, another is within rounding of one.
"""

import math
from typing import NamedTuple, TypeAlias

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices
from ivtheory.restriction.compiled._lanes import (
    Lanes,
    chosen,
    inlined,
    kernel,
    lane,
    lesser,
    load,
    not_above,
    plus_product,
    pointer,
    sizes,
    spread,
    store,
)
from ivtheory.restriction.compiled._layout import LANES, NEAR, WALKED_UNIT, Records

_Unit: TypeAlias = tuple[Lanes, Lanes, Lanes]
"""Its slope, its offset, and the sum of the sizes of the terms in its value."""
_Sight: TypeAlias = tuple[Lanes, Lanes]
"""The next knot, and NaN for a net in doubt or else 0."""

_MOST_PIECES = 2**18
_ROUNDING = 1e-14


class _Chain(NamedTuple):
    widths: Indices
    pieces: Records
    """Those of the activation, or none for MaxMin."""
    skip: bool
    ties: bool


def _walk_chains(
    numbers: Floats,
    widths: Indices,
    pieces: Records,
    options: tuple[bool, bool],
    ends: tuple[float, float],
    room: Floats,
    measures: Floats,
) -> None:
    """`numbers` has a column for each net, of its layers as (inputs + 1, units), biases last.

    `measures` gets a column for each net: I, V, the pieces, and the steepest, first and last
    slope. `room` needs `LANES` floats for each number, and `WALKED_UNIT` for each unit of a layer.
    """
    size, count = numbers.shape
    own, chain = pointer(room), _Chain(widths, pieces, options[0], options[1])
    units = pointer(room[size * LANES :])
    for first in range(0, count, LANES):
        for row in range(size):
            given = pointer(numbers[row])
            if first + LANES <= count:
                store(own, row * LANES, load(given, first))
                continue
            for place in range(LANES):
                own[row * LANES + place] = given[min(first + place, count - 1)]
        for row, found in enumerate(_walk(own, chain, ends, units)):
            for place in range(min(LANES, count - first)):
                measures[row, first + place] = lane(found, place)


@inlined
def _walk(numbers: Floats, chain: _Chain, ends: tuple[float, float], units: Floats) -> Lanes:
    zero, one, time, high = spread(0.0), spread(1.0), spread(ends[0]), spread(ends[1])
    total = pieces = lip = first = last = doubts = zero
    for _ in range(_MOST_PIECES):
        reach = chosen(sizes(time), 1e300, sizes(time), 0.0)
        _keep(units, 0, (one, zero, reach))
        slope, (following, doubt) = _step(numbers, chain, time, (high, zero), units)
        length, least = following - time, spread(NEAR) * (one + reach)
        doubts += chosen(high, time, 0.0, chosen(least, length, doubt, math.nan))
        # A piece too short to count takes the slope of the one before, and so makes no kink.
        slope = chosen(least, length, slope, last)
        jump = chosen(pieces, 0.0, zero, sizes(slope - last))
        is_kink = chosen(jump, spread(NEAR) * (sizes(slope) + sizes(last)), zero, one)
        first = chosen(pieces, 0.0, slope, first)
        pieces += chosen(pieces, 0.0, chosen(least, length, one, zero), is_kink)
        total += jump
        lip = chosen(sizes(slope), lip, lip, sizes(slope))
        last, time = slope, following
        if not_above(high, time) == 2**LANES - 1:
            break
    intrinsic = total + sizes(first) + sizes(last)
    # It is NaN for a walk that overflowed or did not end.
    lost = chosen(high, time, intrinsic - intrinsic, math.nan)
    lost = lost if chain.ties else lost + doubts
    return intrinsic + lost, total + lost, pieces + lost, lip + lost, first + lost, last + lost


@inlined
def _step(
    numbers: Floats, chain: _Chain, time: Lanes, sight: _Sight, units: Floats
) -> tuple[Lanes, _Sight]:
    """The output's slope just after this time. Layers alternate between two banks of `units`."""
    start, bank, widths = 0, 0, pointer(chain.widths)
    for index in range(1, len(chain.widths) - 1):
        inputs, width, other = widths[index - 1], widths[index], WALKED_UNIT // 2 - bank
        for place in range(0, width, 1 if len(chain.pieces) else 2):
            unit = _mapped(numbers, start + place, inputs, width, units, bank)
            cell = other + WALKED_UNIT * place
            if len(chain.pieces):
                unit, sight = _activated(unit, chain.pieces, time, sight)
                _keep(units, cell, unit)
                continue
            partner = _mapped(numbers, start + place + 1, inputs, width, units, bank)
            lead = unit[0] - partner[0], unit[1] - partner[1], unit[2] + partner[2]
            side, sight = _side(lead, 0.0, time, sight)
            for part in range(3):
                at = cell + part * LANES
                store(units, at, chosen(side, 0.0, partner[part], unit[part]))
                store(units, at + WALKED_UNIT, chosen(side, 0.0, unit[part], partner[part]))
        for place in range(width if chain.skip and index > 1 else 0):
            for cell in range(WALKED_UNIT * place, WALKED_UNIT * place + 3 * LANES, LANES):
                store(units, other + cell, load(units, other + cell) + load(units, bank + cell))
        start, bank = start + (inputs + 1) * width, other
    return _mapped(numbers, start, widths[len(chain.widths) - 2], 1, units, bank)[0], sight


@inlined
def _keep(units: Floats, cell: int, unit: _Unit) -> None:
    store(units, cell, unit[0])
    store(units, cell + LANES, unit[1])
    store(units, cell + 2 * LANES, unit[2])


@inlined
def _mapped(
    numbers: Floats, start: int, inputs: int, width: int, units: Floats, bank: int
) -> _Unit:
    offset = load(numbers, (start + inputs * width) * LANES)
    slope, size = spread(0.0), sizes(offset)
    for source in range(inputs):
        weight, cell = load(numbers, (start + source * width) * LANES), bank + WALKED_UNIT * source
        slope = plus_product(slope, weight, load(units, cell))
        offset = plus_product(offset, weight, load(units, cell + LANES))
        size = plus_product(size, sizes(weight), load(units, cell + 2 * LANES))
    return slope, offset, size


@inlined
def _activated(unit: _Unit, pieces: Records, time: Lanes, sight: _Sight) -> tuple[_Unit, _Sight]:
    gain, lift = spread(pieces[0].slope), spread(pieces[0].offset)
    for place in range(1, len(pieces)):
        side, sight = _side(unit, pieces[place].low, time, sight)
        gain = chosen(side, 0.0, gain, pieces[place].slope)
        lift = chosen(side, 0.0, lift, pieces[place].offset)
    size = plus_product(sizes(lift), sizes(gain), unit[2])
    return (gain * unit[0], plus_product(lift, gain, unit[1]), size), sight


@inlined
def _side(unit: _Unit, knot: float, time: Lanes, sight: _Sight) -> tuple[Lanes, _Sight]:
    """1 if the unit is above the knot just after this time, or -1. A flat one counts as rising."""
    (slope, offset, size), (following, doubt) = unit, sight
    meets = (spread(knot) - offset) / slope
    rising = chosen(spread(0.0), slope, 1.0, -1.0)
    side = chosen(meets, time, rising, spread(0.0) - rising)
    # It is 0 for the unit that has just met the knot, and NaN for a flat one.
    gap = sizes((meets - time) * slope)
    doubt = chosen(gap, 0.0, doubt, chosen(gap, size * spread(_ROUNDING), math.nan, doubt))
    return side, (lesser(chosen(meets, time, following, meets), following), doubt)


walk_chains = kernel(_walk_chains)
