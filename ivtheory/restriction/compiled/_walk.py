"""Estimates for many small chains, eight at a time, with no limits on errors. They only propose.

Each lane walks along its own net, from one knot to the next. A step is a forward pass that gives
every unit as offset + slope * t, and so the time at which it meets each knot of the activation.
The times already past say which piece the unit is on, and the least of the others is the next
knot. Nothing is sorted and nothing branches, so a net of a dozen units takes a fifth of the time
that `_kernel` would. Importing this imports Numba.
"""

import math
from typing import NamedTuple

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
from ivtheory.restriction.compiled._layout import LANES, NEAR, Records

_MOST_PIECES = 2**18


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
    slope. `room` needs `LANES` floats for each number, and four times as many for each unit of the
    widest layer.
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
        slope, following = _step(numbers, chain, time, high, units)
        length = following - time
        least = lesser(spread(NEAR) * (one + sizes(time)), spread(1e300))
        doubts = chosen(high, time, doubts, chosen(least, length, doubts, math.nan))
        # A piece that does not count takes the slope of the one before, and so makes no kink.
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
    numbers: Floats, chain: _Chain, time: Lanes, following: Lanes, units: Floats
) -> tuple[Lanes, Lanes]:
    """The output's slope just after this time, and the next knot if that is before `following`.

    A unit's slope and offset lie side by side in `units`, and layers alternate between two banks.
    """
    store(units, 0, spread(1.0))
    store(units, LANES, spread(0.0))
    start, bank, widths = 0, 0, pointer(chain.widths)
    for index in range(1, len(chain.widths) - 1):
        inputs, width, other = widths[index - 1], widths[index], 2 * LANES - bank
        for unit in range(0, width, 1 if len(chain.pieces) else 2):
            line = _mapped(numbers, start + unit, inputs, width, units, bank)
            cell = other + 4 * LANES * unit
            if len(chain.pieces):
                gain, lift = spread(chain.pieces[0].slope), spread(chain.pieces[0].offset)
                for place in range(1, len(chain.pieces)):
                    piece = chain.pieces[place]
                    side, following = _side(line, piece.low, time, following)
                    gain = chosen(side, 0.0, gain, piece.slope)
                    lift = chosen(side, 0.0, lift, piece.offset)
                store(units, cell, gain * line[0])
                store(units, cell + LANES, plus_product(lift, gain, line[1]))
                continue
            partner = _mapped(numbers, start + unit + 1, inputs, width, units, bank)
            lead = line[0] - partner[0], line[1] - partner[1]
            side, following = _side(lead, 0.0, time, following)
            for part in range(2):
                store(units, cell + part * LANES, chosen(side, 0.0, partner[part], line[part]))
                store(
                    units, cell + (4 + part) * LANES, chosen(side, 0.0, line[part], partner[part])
                )
        for unit in range(width if chain.skip and index > 1 else 0):
            for cell in range(4 * LANES * unit, (4 * unit + 2) * LANES, LANES):
                store(units, other + cell, load(units, other + cell) + load(units, bank + cell))
        start, bank = start + (inputs + 1) * width, other
    return _mapped(numbers, start, widths[len(chain.widths) - 2], 1, units, bank)[0], following


@inlined
def _mapped(
    numbers: Floats, start: int, inputs: int, width: int, units: Floats, bank: int
) -> tuple[Lanes, Lanes]:
    slope, offset = spread(0.0), load(numbers, (start + inputs * width) * LANES)
    for source in range(inputs):
        weight, cell = load(numbers, (start + source * width) * LANES), bank + 4 * LANES * source
        slope = plus_product(slope, weight, load(units, cell))
        offset = plus_product(offset, weight, load(units, cell + LANES))
    return slope, offset


@inlined
def _side(
    line: tuple[Lanes, Lanes], knot: float, time: Lanes, following: Lanes
) -> tuple[Lanes, Lanes]:
    """1 if the line is above the knot just after this time, or -1. A flat line counts as rising."""
    slope, offset = line
    meets = (spread(knot) - offset) / slope
    rising = chosen(spread(0.0), slope, 1.0, -1.0)
    side = chosen(meets, time, rising, spread(0.0) - rising)
    return side, lesser(chosen(meets, time, following, meets), following)


walk_chains = kernel(_walk_chains)
