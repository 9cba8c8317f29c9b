"""The affine step: each row's nonzero entries times rows of the weights."""

import math

from ivtheory.algebra import Floats
from ivtheory.restriction._rounding import ROUNDOFF, SPARE_TERMS, TINY
from ivtheory.restriction.compiled._lanes import (
    Lanes,
    chosen,
    inlined,
    lesser,
    load,
    load_16,
    load_32,
    lowest_bit,
    not_above,
    plus_product,
    sizes,
    spread,
    store,
    zeros_like,
)
from ivtheory.restriction.compiled._layout import (
    FIRST,
    KINKS,
    LANES,
    LAST,
    PANEL,
    Layer,
    Scratch,
    Span,
)

# A long sum is added up in runs of so many terms, so that none is rounded as often.
_RUN = 16


@inlined
def _weights_of(layer: Layer, unit: int) -> int:
    """Where the unit's weight from the first input is."""
    return layer.start + unit // PANEL * layer.block + unit % PANEL


@inlined
def pack(numbers: Floats, read: int, inputs: int, layer: Layer, weights: Floats) -> bool:
    """Lay out a matrix and its biases, from `read` on. False if a product could underflow."""
    width, step, faint = layer.width, layer.step, 0
    cells = range(layer.start, layer.start + -(-width // PANEL) * layer.block, LANES)
    for cell in cells if width % step else range(0):
        store(weights, cell, spread(0.0))
    for unit in range(width):
        start = _weights_of(layer, unit)
        for source in range(inputs):
            weights[start + source * step] = numbers[read + unit * inputs + source]
        weights[start + inputs * step] = numbers[read + width * inputs + unit]
    for cell in cells:
        own = sizes(load(weights, cell))
        faint |= not_above(chosen(own, 0.0, 1.0, own), TINY)
    return not faint


@inlined
def _rounding(terms: int) -> float:
    """Two more roundings are the activation's, of its slope and of the product with that."""
    return ROUNDOFF * (min(terms, _RUN) + terms // _RUN + SPARE_TERMS + 2)


@inlined
def multiply_line(s: Scratch, inputs: int, layer: Layer, point: Floats, direction: Floats) -> int:
    """The first layer at t = 0, into `s.line`. Returns how many inputs are not zero."""
    live, numbers = 0, s.live_numbers
    for unit in range(inputs):
        start, slope = point[unit], direction[unit]
        s.live[live] = unit * layer.step
        numbers[4 * live], numbers[4 * live + 1] = start, slope
        numbers[4 * live + 2] = abs(start) + TINY * (start != 0)
        numbers[4 * live + 3] = abs(slope) + TINY * (slope != 0)
        live += (start != 0) | (slope != 0)
    for column in range(0, layer.width, LANES):
        first = _weights_of(layer, column)
        values = load(s.weights, first + inputs * layer.step)
        slopes = slope_sizes = nothing = zeros_like(values)
        value_sizes = sizes(values)
        for begin in range(0, live, _RUN):
            value_run = slope_run = nothing
            for index in range(begin, min(begin + _RUN, live)):
                weights = load(s.weights, first + s.live[index])
                value_run = plus_product(value_run, weights, numbers[4 * index])
                slope_run = plus_product(slope_run, weights, numbers[4 * index + 1])
                value_sizes = plus_product(value_sizes, sizes(weights), numbers[4 * index + 2])
                slope_sizes = plus_product(slope_sizes, sizes(weights), numbers[4 * index + 3])
            values, slopes = values + value_run, slopes + slope_run
        store(s.line, 4 * column, values)
        store(s.line, 4 * column + LANES, slopes)
        store(s.line, 4 * column + 2 * LANES, value_sizes)
        store(s.line, 4 * column + 3 * LANES, slope_sizes)
    return live


@inlined
def move_to_anchor(s: Scratch, layer: Layer, live: int, span: Span) -> bool:
    """As `multiply`, for the first layer, whose product serves all the spans of a line."""
    doubts, nothing = 0, spread(0.0)
    for column in range(0, layer.width, LANES):
        slopes, slope_sizes = load(s.line, 4 * column + LANES), load(s.line, 4 * column + 3 * LANES)
        values = plus_product(load(s.line, 4 * column), slopes, span.anchor)
        value_sizes = load(s.line, 4 * column + 2 * LANES)
        value_sizes = plus_product(value_sizes, slope_sizes, abs(span.anchor))
        store(s.table, column, values)
        store(s.table, FIRST * layer.stride + column, slopes)
        store(s.table, LAST * layer.stride + column, slopes if span.high == math.inf else nothing)
        # The move has roundings of its own: of the anchor, the product and the sum.
        value_rounding = _rounding(live) + SPARE_TERMS * ROUNDOFF
        store(s.value_errors, column, value_sizes * spread(value_rounding))
        store(s.slope_errors, column, slope_sizes * spread(_rounding(live)))
        store(s.value_sizes, column, sizes(values))
        store(s.kink_errors, column, nothing)
        store(s.kink_sizes, column, nothing)
        doubts |= not_above(sizes(slopes), TINY) & ~not_above(slope_sizes, 0.0)
    return not doubts


@inlined
def _fill(s: Scratch, rows: int, stride: int, start: int, column: int, count: int) -> None:
    """So many columns of the image, whose weights stay in the cache.

    `count` must be a constant, so that the sums stay in registers and the unused ones vanish.
    """
    second, third = count & 32, count & 48
    for row in range(rows):
        begin, end, cell = s.ends[row], s.ends[row + 1], row * stride + column
        first, is_done = begin, False
        while not is_done:
            long, middle = zeros_like(load_32(s.table, 0)), zeros_like(load_16(s.table, 0))
            short, stop = zeros_like(load(s.table, 0)), min(first + _RUN, end)
            while first < stop:
                place, entry = start + s.places[first], s.entries[first]
                long = plus_product(long, load_32(s.weights, place), entry)
                middle = plus_product(middle, load_16(s.weights, place + second), entry)
                short = plus_product(short, load(s.weights, place + third), entry)
                first += 1
            is_later, is_done = stop - begin > _RUN, stop == end
            if count & 32:
                store(s.table, cell, long + load_32(s.table, cell) if is_later else long)
            if count & 16:
                at = cell + second
                store(s.table, at, middle + load_16(s.table, at) if is_later else middle)
            if count & 8:
                at = cell + third
                store(s.table, at, short + load(s.table, at) if is_later else short)


@inlined
def multiply(s: Scratch, before: Layer, layer: Layer, knots: int, half: int) -> bool:
    """Make the layer's table, errors and sizes. False if a slope or kink may be falsely zero."""
    width, stride, rows = layer.width, layer.stride, KINKS + knots
    longest = 0
    for row in range(rows):
        longest = max(longest, s.ends[row + 1] - s.ends[row])
    rounding = _rounding(longest)
    live = _list_live(s, before, layer.step, rounding)
    is_sure, column, padded = True, 0, -(-width // LANES) * LANES
    while column < padded:
        start, left = _weights_of(layer, column), padded - column
        count = PANEL if left >= PANEL else 32 if left >= 32 else 16 if left >= 16 else LANES
        biases, stop = start + before.width * layer.step - column, column + count
        # These go first, as their steady loop is the quicker way to bring the weights into cache.
        for at in range(column, stop, LANES):
            bias = sizes(load(s.weights, biases + at))
            _map_errors(s, live, start + at - column, at, bias, rounding)
        if count == PANEL:
            _fill(s, rows, stride, start, column, PANEL)
        elif count == 32:
            _fill(s, rows, stride, start, column, 32)
        elif count == 16:
            _fill(s, rows, stride, start, column, 16)
        else:
            _fill(s, rows, stride, start, column, LANES)
        while column < stop:
            store(s.table, column, load(s.table, column) + load(s.weights, biases + column))
            faint = _add_up_sizes(s, knots, half, stride, column)
            faint &= (1 << min(width - column, LANES)) - 1
            while faint:
                is_sure &= _has_only_true_zeros(s, rows, layer, column + lowest_bit(faint))
                faint &= faint - 1
            column += LANES
    return is_sure


@inlined
def _list_live(s: Scratch, before: Layer, step: int, rounding: float) -> int:
    """The errors that go through |W|, with the rounding of the sums to come."""
    live = 0
    for unit in range(before.width):
        kinks = s.kink_sizes[unit]
        slopes = kinks + abs(s.table[FIRST * before.stride + unit])
        value = _raised(s.value_errors[unit], s.value_sizes[unit], rounding)
        slope = _raised(s.slope_errors[unit], slopes, rounding)
        s.live[live] = unit * step
        s.live_numbers[3 * live], s.live_numbers[3 * live + 1] = value, slope
        s.live_numbers[3 * live + 2] = _raised(s.kink_errors[unit], kinks, rounding)
        live += value + slope != 0
    return live


@inlined
def _raised(error: float, size: float, rounding: float) -> float:
    return error + rounding * size + TINY * (error + size != 0)


@inlined
def _map_errors(
    s: Scratch, live: int, start: int, column: int, bias: Lanes, rounding: float
) -> None:
    slopes = kinks = zeros_like(bias)
    values = plus_product(slopes, bias, rounding)
    for index in range(live):
        weights = sizes(load(s.weights, start + s.live[index]))
        values = plus_product(values, weights, s.live_numbers[3 * index])
        slopes = plus_product(slopes, weights, s.live_numbers[3 * index + 1])
        kinks = plus_product(kinks, weights, s.live_numbers[3 * index + 2])
    store(s.value_errors, column, values)
    store(s.slope_errors, column, slopes)
    store(s.kink_errors, column, kinks)


@inlined
def _add_up_sizes(s: Scratch, knots: int, half: int, stride: int, column: int) -> int:
    """Returns a bit for each of these units that has a slope or a kink near underflow, or 0.0."""
    least = sizes(load(s.table, FIRST * stride + column))
    kinks = zeros_like(least)
    if s.ends[KINKS] > s.ends[LAST]:
        least = lesser(least, sizes(load(s.table, LAST * stride + column)))
    for knot in range(knots):
        kink = sizes(load(s.table, (KINKS + knot) * stride + column))
        kinks += kink
        least = lesser(least, kink)
    add_up_value_sizes(s, knots, half, stride, column)
    store(s.kink_sizes, column, kinks)
    faint: int = not_above(least, TINY)
    return faint


@inlined
def add_up_value_sizes(s: Scratch, knots: int, half: int, stride: int, column: int) -> None:
    """The first piece's value, and each kink left of the anchor times its distance from it."""
    values, knot = sizes(load(s.table, column)), 0
    while knot < knots and s.times[half + knot] < 0:
        kinks = sizes(load(s.table, (KINKS + knot) * stride + column))
        values = plus_product(values, kinks, -s.times[half + knot])
        knot += 1
    store(s.value_sizes, column, values)


@inlined
def _has_only_true_zeros(s: Scratch, rows: int, layer: Layer, unit: int) -> bool:
    """A sum is zero for certain only if all its terms are."""
    for row in range(FIRST, rows):
        if abs(s.table[row * layer.stride + unit]) <= TINY:
            for entry in range(s.ends[row], s.ends[row + 1]):
                if s.entries[entry] and s.weights[_weights_of(layer, unit) + s.places[entry]]:
                    return False
    return True
