"""The crossings sorted in among the old knots, and the rows listed for the next product."""

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices
from ivtheory.restriction._rounding import ROUNDOFF
from ivtheory.restriction.compiled._lanes import inlined, load, lowest_bit, not_above, sizes
from ivtheory.restriction.compiled._layout import KINKS, LANES, Records, Scratch, Span


@inlined
def merge(
    s: Scratch, layer: Records, stride: int, span: Span, half: int, knots: int, found: int
) -> tuple[int, bool]:
    """Returns how many knots are left, and whether they are all apart for certain.

    It reads one `half` of the times, and writes the other. `stride` is the next layer's.
    """
    _sort(s.crossing_times, s.order, found)
    filled = old = new = kept = 0
    for row in range(KINKS):
        filled = _list_entries(s, layer, row, stride, filled)
        s.ends[row + 1] = filled
    is_sure, reached = True, span.low
    while old < knots or new < found:
        if new == found or (old < knots and s.times[half, old] <= s.crossing_times[new]):
            time, slack = s.times[half, old], s.slack[half, old]
            filled = _list_entries(s, layer, KINKS + old, stride, filled)
            old += 1
        else:
            crossing = s.crossings[s.order[new]]
            time, slack = s.crossing_times[new], crossing.slack
            s.places[filled], s.entries[filled] = crossing.unit * stride, crossing.jump
            if layer.sorts:
                s.places[filled + 1] = (crossing.unit + 1) * stride
                s.entries[filled + 1] = -crossing.jump
            filled += 1 + layer.sorts
            new += 1
        is_sure &= time - slack > reached
        reached = time + slack
        if filled > s.ends[KINKS + kept]:
            s.times[1 - half, kept], s.slack[1 - half, kept] = time, slack
            kept += 1
            s.ends[KINKS + kept] = filled
    is_inside = reached < span.high * (1 - ROUNDOFF) or knots + found == 0
    return kept, is_sure and is_inside


@inlined
def _list_entries(s: Scratch, layer: Records, row: int, stride: int, filled: int) -> int:
    start = row * layer.stride
    for first in range(0, layer.width, 64):
        bits = 0
        for column in range(first, min(first + 64, layer.width), LANES):
            zeros = not_above(sizes(load(s.table, start + column)), 0.0)
            bits |= (zeros ^ 0xFF) << (column - first)
        while bits:
            unit = first + lowest_bit(bits)
            s.places[filled], s.entries[filled] = unit * stride, s.table[start + unit]
            filled += 1
            bits &= bits - 1
    return filled


@inlined
def _sort(times: Floats, order: Indices, count: int) -> None:
    """Shell's sort, in place. `order` gets where each time came from."""
    for index in range(count):
        order[index] = index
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
