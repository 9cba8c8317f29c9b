"""The affine step: each row's nonzero entries times rows of the weights."""

from collections.abc import Callable

from ivtheory.algebra import Floats
from ivtheory.restriction._rounding import ROUNDOFF, SPARE_TERMS, TINY
from ivtheory.restriction.compiled._lanes import (
    Lanes,
    inlined,
    lesser,
    load,
    load_16,
    load_32,
    lowest_bit,
    not_above,
    plus_product,
    sizes,
    store,
    zeros_like,
)
from ivtheory.restriction.compiled._layout import FIRST, KINKS, LANES, Records, Scratch

# A long sum is added up in runs of so many terms, so that none is rounded as often.
_RUN = 16


@inlined
def pack(numbers: Floats, layers: Records, weights: Floats) -> bool:
    """Lay out one net's matrices and biases. False if a product of them could underflow."""
    read, least = 0, 1.0
    for index in range(1, len(layers)):
        inputs, layer = layers[index - 1].width, layers[index]
        width, stride, start = layer.width, layer.stride, layer.start
        for cell in range(start, start + (inputs + 1) * stride, LANES):
            store(weights, cell, zeros_like(load(weights, cell)))
        for unit in range(width):
            for source in range(inputs):
                weights[start + source * stride + unit] = numbers[read + unit * inputs + source]
            weights[start + inputs * stride + unit] = numbers[read + width * inputs + unit]
        read += width * (inputs + 1)
    for number in numbers:
        least = min(least, abs(number) + (number == 0))
    return least >= TINY


def _panel(load: Callable[..., Lanes]) -> Callable[[Scratch, int, int, int, int], None]:
    @inlined
    def fill(s: Scratch, rows: int, stride: int, start: int, column: int) -> None:
        """As many columns of the image as `load` takes. Their weights stay in the cache."""
        nothing = zeros_like(load(s.table, 0))
        for row in range(rows):
            total, first, end = nothing, s.ends[row], s.ends[row + 1]
            while first < end:
                run, stop = nothing, min(first + _RUN, end)
                while first < stop:
                    weights = load(s.weights, start + column + s.places[first])
                    run = plus_product(run, weights, s.entries[first])
                    first += 1
                total += run
            store(s.table, row * stride + column, total)

    return fill


_fill_8, _fill_16, _fill_32 = _panel(load), _panel(load_16), _panel(load_32)


@inlined
def multiply(s: Scratch, before: Records, layer: Records, knots: int, times: Floats) -> bool:
    """Make the layer's table, errors and sizes. False if a slope or kink may be falsely zero."""
    width, stride, start, rows = layer.width, layer.stride, layer.start, KINKS + knots
    longest = 0
    for row in range(rows):
        longest = max(longest, s.ends[row + 1] - s.ends[row])
    # Two more roundings are the activation's, of its slope and of the product with that.
    rounding = ROUNDOFF * (min(longest, _RUN) + longest // _RUN + SPARE_TERMS + 2)
    live = _list_live(s, before, stride, rounding)
    biases, is_sure = start + before.width * stride, True
    column, padded = 0, -(-width // LANES) * LANES
    while column < padded:
        if padded - column >= 32:
            _fill_32(s, rows, stride, start, column)
            stop = column + 32
        elif padded - column >= 16:
            _fill_16(s, rows, stride, start, column)
            stop = column + 16
        else:
            _fill_8(s, rows, stride, start, column)
            stop = column + LANES
        while column < stop:
            bias = load(s.weights, biases + column)
            store(s.table, column, load(s.table, column) + bias)
            _map_errors(s, live, start + column, column, sizes(bias), rounding)
            faint = _add_up_sizes(s, knots, times, stride, column)
            faint &= (1 << min(width - column, LANES)) - 1
            while faint:
                is_sure &= _has_only_true_zeros(s, rows, layer, column + lowest_bit(faint))
                faint &= faint - 1
            column += LANES
    return is_sure


@inlined
def _list_live(s: Scratch, before: Records, stride: int, rounding: float) -> int:
    """The errors that go through |W|, with the rounding of the sums to come."""
    live = 0
    for unit in range(before.width):
        kinks = s.kink_sizes[unit]
        slopes = kinks + abs(s.table[FIRST * before.stride + unit])
        value = _raised(s.value_errors[unit], s.value_sizes[unit], rounding)
        slope = _raised(s.slope_errors[unit], slopes, rounding)
        s.live[live] = unit * stride
        s.live_errors[live, 0], s.live_errors[live, 1] = value, slope
        s.live_errors[live, 2] = _raised(s.kink_errors[unit], kinks, rounding)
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
        values = plus_product(values, weights, s.live_errors[index, 0])
        slopes = plus_product(slopes, weights, s.live_errors[index, 1])
        kinks = plus_product(kinks, weights, s.live_errors[index, 2])
    store(s.value_errors, column, values)
    store(s.slope_errors, column, slopes)
    store(s.kink_errors, column, kinks)


@inlined
def _add_up_sizes(s: Scratch, knots: int, times: Floats, stride: int, column: int) -> int:
    """Returns a bit for each of these units that has a slope or a kink near underflow, or 0.0."""
    values = sizes(load(s.table, column))
    kinks, least = zeros_like(values), sizes(load(s.table, FIRST * stride + column))
    if s.ends[KINKS] > s.ends[KINKS - 1]:
        least = lesser(least, sizes(load(s.table, (KINKS - 1) * stride + column)))
    for knot in range(knots):
        kink = sizes(load(s.table, (KINKS + knot) * stride + column))
        kinks += kink
        values = plus_product(values, kink, max(-times[knot], 0.0))
        least = lesser(least, kink)
    store(s.value_sizes, column, values)
    store(s.kink_sizes, column, kinks)
    faint: int = not_above(least, TINY)
    return faint


@inlined
def _has_only_true_zeros(s: Scratch, rows: int, layer: Records, unit: int) -> bool:
    """A sum is zero for certain only if all its terms are."""
    for row in range(FIRST, rows):
        if abs(s.table[row * layer.stride + unit]) <= TINY:
            for entry in range(s.ends[row], s.ends[row + 1]):
                if s.weights[layer.start + s.places[entry] + unit]:
                    return False
    return True
