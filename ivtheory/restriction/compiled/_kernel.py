"""Each line through every layer, and its measures. Importing this imports Numba."""

import hashlib
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ivtheory._support import compiled
from ivtheory.algebra import Floats
from ivtheory.restriction import _rounding
from ivtheory.restriction._rounding import ROUNDOFF, SPARE_TERMS, TINY
from ivtheory.restriction.compiled._knots import merge
from ivtheory.restriction.compiled._lanes import inlined
from ivtheory.restriction.compiled._layout import (
    FIRST,
    IN_DOUBT,
    KINKS,
    LANES,
    LAST,
    SURE,
    TOO_LONG,
    Records,
    Scratch,
    Shape,
    Span,
)
from ivtheory.restriction.compiled._product import multiply, pack
from ivtheory.restriction.compiled._sweep import activate

_is_accurate = inlined(_rounding.is_accurate)
_is_accurate_in_layer = inlined(_rounding.is_accurate_in_layer)
# For the estimates of a line in doubt, knots are one only if they are also this near.
_NEAR = 1e-9


def _measure_lines(
    s: Scratch,
    shape: Shape,
    numbers: Floats,
    points: Floats,
    directions: Floats,
    span: Span,
    max_pieces: int,
    measures: Floats,
    hidden: Floats,
    outcomes: NDArray[np.uint8],
) -> None:
    """`numbers` has a row for each line, or one for all. So have `points` and `directions`.

    `measures` is (lines, outputs, 6), and `hidden` gets I of the hidden units, if it has room.
    """
    layers, is_in_range = shape.layers, True
    for line in range(len(outcomes)):
        if line < len(numbers):
            is_in_range = pack(numbers[line], layers, s.weights)
        own = min(line, len(points) - 1)
        _start(s, layers[0], points[own], directions[own], span)
        is_sure, knots, found, pieces = is_in_range, 0, 0, 1
        for index in range(1, len(layers)):
            before, layer, half = layers[index - 1], layers[index], index % 2
            rows, pieces = knots + found, pieces + found
            is_long = (KINKS + rows) * layer.stride > len(s.table) or rows > len(s.crossings)
            if is_long or pieces > max_pieces:
                outcomes[line] = TOO_LONG
                measures[line] = math.nan
                break
            knots, are_apart = merge(s, before, layer.stride, span, 1 - half, knots, found)
            is_sure &= are_apart & multiply(s, before, layer, knots, s.times[half])
            if index == len(layers) - 1:
                is_sure &= _tally(s, layer, span, half, knots, measures[line])
                outcomes[line] = SURE if is_sure else IN_DOUBT
                break
            found, is_clear = activate(s, shape, layer, span, knots, s.times[half])
            is_sure &= is_clear
            if hidden.shape[1]:
                is_sure &= _tally_layer(s, layer, span, knots, found, hidden[line, layer.unit :])


@inlined
def _start(s: Scratch, layer: Records, point: Floats, direction: Floats, span: Span) -> None:
    """The inputs, as a layer with no knots."""
    stride = layer.stride
    for unit in range(-(-layer.width // LANES) * LANES):
        start, slope = (point[unit], direction[unit]) if unit < layer.width else (0.0, 0.0)
        s.table[unit], s.table[FIRST * stride + unit] = start + span.anchor * slope, slope
        s.table[LAST * stride + unit] = slope if span.high == math.inf else 0.0
        shift = (abs(span.anchor * slope) + TINY) * (span.anchor != 0 and slope != 0)
        s.value_sizes[unit], s.kink_sizes[unit] = abs(start) + shift, 0.0
        s.value_errors[unit] = SPARE_TERMS * ROUNDOFF * s.value_sizes[unit]
        s.slope_errors[unit], s.kink_errors[unit] = ROUNDOFF * abs(slope), 0.0


@inlined
def _is_near(time: float, other: float, slack: float) -> bool:
    return abs(other - time) <= min(slack, _NEAR * (1 + abs(time)))


@inlined
def _tally(s: Scratch, layer: Records, span: Span, half: int, knots: int, out: Floats) -> bool:
    """Knots that are not apart for certain count as one, which is right if they truly tie."""
    is_sure, stride, times, slack = True, layer.stride, s.times[half], s.slack[half]
    for unit in range(layer.width):
        first = slope = s.table[FIRST * stride + unit]
        error, lip, total, kink, pieces, drift = s.kink_errors[unit], abs(first), 0.0, 0.0, 1, 0.0
        for knot in range(knots):
            kink += s.table[(KINKS + knot) * stride + unit]
            time, own = times[knot], slack[knot]
            if _is_near(time, span.low, own):
                first = slope = slope + kink
                lip, kink = abs(first), 0.0
            is_last = knot + 1 == knots
            after, spare = (span.high, 0.0) if is_last else (times[knot + 1], slack[knot + 1])
            if _is_near(time, after, own + spare):
                continue
            is_bend = abs(kink) > error
            is_sure &= is_bend or kink == 0
            pieces += is_bend
            total += abs(kink)
            slope += kink
            lip, drift, kink = max(lip, abs(slope)), drift + abs(slope), 0.0
        last = s.table[LAST * stride + unit] if span.high == math.inf else slope
        intrinsic = total + abs(first) + abs(last)
        slope_error = s.slope_errors[unit] + ROUNDOFF * drift
        is_sure &= _is_accurate(total, error, intrinsic, 2 * slope_error, lip, slope_error)
        out[unit, 0], out[unit, 1], out[unit, 2] = intrinsic, total, pieces
        out[unit, 3], out[unit, 4], out[unit, 5] = lip, first, last
    return is_sure


@inlined
def _tally_layer(
    s: Scratch, layer: Records, span: Span, knots: int, found: int, out: Floats
) -> bool:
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


def _named_for_its_source(function: Any) -> Any:
    """Numba checks only a function's own file for changes, but this one is made of several."""
    files = [*sorted(Path(__file__).parent.glob("*.py")), Path(_rounding.__file__)]
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files))
    function.__qualname__ += f"_{digest.hexdigest()[:12]}"
    return function


measure_lines = compiled(_named_for_its_source(_measure_lines), _nrt=False)


def is_ready() -> bool:
    """Whether a call would find the machine code in memory or on disk."""
    folder = measure_lines.stats.cache_path
    saved = Path(folder).glob(f"*{_measure_lines.__qualname__}*.nbc") if folder else ()
    return bool(measure_lines.signatures) or any(saved)
