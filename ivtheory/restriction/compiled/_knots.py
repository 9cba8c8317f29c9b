"""The crossings sorted in among the old knots, and the rows listed for the next product."""

import math

from ivtheory.restriction._rounding import ROUNDOFF
from ivtheory.restriction.compiled._lanes import (
    inlined,
    load,
    load_bits,
    lowest_bit,
    not_above,
    sizes,
    store,
    zeros_like,
)
from ivtheory.restriction.compiled._layout import KINKS, LANES, Layer, Scratch, Span

_LEAST_DEALT = 12


@inlined
def merge(
    s: Scratch, layer: Layer, step: int, span: Span, half: int, knots: int, found: int
) -> tuple[int, bool]:
    """Returns how many knots are left, and whether they are all apart for certain.

    It reads the times from `half` on, and writes the other half. `step` is the next layer's.
    """
    _sort(s, found)
    filled = old = new = kept = 0
    for row in range(KINKS):
        filled = _list_entries(s, layer, row, step, filled)
        s.ends[row + 1] = filled
    is_sure, reached, other = True, span.low, len(s.crossings) - half
    while old < knots or new < found:
        if new == found or (old < knots and s.times[half + old] <= s.crossing_times[new]):
            time, slack = s.times[half + old], s.slack[half + old]
            filled = _list_entries(s, layer, KINKS + old, step, filled)
            old += 1
        else:
            crossing = s.crossings[s.order[new]]
            time, slack = s.crossing_times[new], crossing.slack
            filled = _list_crossing(s, layer, crossing.unit, crossing.jump, step, filled)
            new += 1
        is_sure &= time - slack > reached
        reached = time + slack
        if filled > s.ends[KINKS + kept]:
            s.times[other + kept], s.slack[other + kept] = time, slack
            kept += 1
            s.ends[KINKS + kept] = filled
    is_inside = reached < span.high * (1 - ROUNDOFF) or knots + found == 0
    return kept, is_sure and is_inside


@inlined
def _list_crossing(s: Scratch, layer: Layer, unit: int, jump: float, step: int, filled: int) -> int:
    first, count = unit, 1 + layer.sorts
    if layer.width <= LANES:
        first, count = 0, layer.width
    store(s.entries, filled, zeros_like(load(s.entries, filled)))
    for index in range(count):
        s.places[filled + index] = (first + index) * step
    s.entries[filled + unit - first + layer.sorts] = -jump
    s.entries[filled + unit - first] = jump
    return filled + count


@inlined
def _list_entries(s: Scratch, layer: Layer, row: int, step: int, filled: int) -> int:
    """A narrow layer lists its zeros too, as loops of one length are quicker than short ones."""
    start = row * layer.stride
    if layer.width <= LANES:
        entries = load(s.table, start)
        store(s.entries, filled, entries)
        for unit in range(layer.width):
            s.places[filled + unit] = unit * step
        return filled + layer.width * int(not_above(sizes(entries), 0.0) != 0xFF)
    for first in range(0, layer.width, 64):
        bits = load_bits(s.marks, (start + first) >> 3)
        if layer.width - first < 64:
            bits &= (1 << (layer.width - first)) - 1
        while bits:
            unit = first + lowest_bit(bits)
            s.places[filled], s.entries[filled] = unit * step, s.table[start + unit]
            filled += abs(s.table[start + unit]) > 0
            bits &= bits - 1
    return filled


@inlined
def _sort(s: Scratch, count: int) -> None:
    """The crossings' times, in place. `order` gets where each came from.

    Many are first dealt into as many even ranges, which leaves Shell's sort little to do.
    """
    times, order, low, high = s.crossing_times, s.order, math.inf, -math.inf
    for index in range(count):
        order[index] = index
        low, high = min(low, times[index]), max(high, times[index])
    scale = (count - 1) / (high - low)
    if count >= _LEAST_DEALT and 0 < scale < math.inf:
        # The lists of entries are free until the merge.
        starts, given = s.places, s.entries
        for index in range(count + 1):
            starts[index] = 0
        for index in range(count):
            given[index] = times[index]
            starts[int((times[index] - low) * scale) + 1] += 1
        for index in range(count):
            starts[index + 1] += starts[index]
        for index in range(count):
            share = int((given[index] - low) * scale)
            times[starts[share]], order[starts[share]] = given[index], index
            starts[share] += 1
    gap = 1
    while 9 * gap < count:
        gap = 3 * gap + 1
    while gap:
        for index in range(gap, count):
            time, origin, place = times[index], order[index], index
            while place >= gap and times[place - gap] > time:
                times[place], order[place] = times[place - gap], order[place - gap]
                place -= gap
            times[place], order[place] = time, origin
        gap //= 3
