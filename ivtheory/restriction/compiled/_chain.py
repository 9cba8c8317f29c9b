"""Nets, intervals and results, to and from the kernel's arrays."""

import math
import threading
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import RELU, Floats, Interval, PiecewiseLinear, to_float
from ivtheory.linalg import RationalArray
from ivtheory.networks import Nonlinearity, piece_offsets
from ivtheory.restriction._rounding import ROUNDOFF, TINY
from ivtheory.restriction.compiled import _layout
from ivtheory.restriction.compiled._layout import KINKS, LAYER, PIECE, Scratch, Shape, Span

Gate = tuple[PiecewiseLinear, ...] | None
"""What follows a hidden layer: one activation or one for each unit, or None for MaxMin."""

# A longer line is left to the NumPy engine, which takes it a stretch at a time.
_CELLS, _ROWS = 2**20, 2**15
# So that no product with a limit underflows or overflows.
_LEAST, _MOST = 2.0**-100, 2.0**100

_kept = threading.local()


class Found(NamedTuple):
    measures: Floats
    """(lines, outputs, 6): I, V, the pieces, and the steepest, first and last slope."""
    hidden: Floats
    """(lines, hidden units), if I of those was asked for."""
    doubtful: NDArray[np.bool_]


def measure(
    shape: Shape,
    numbers: Floats,
    lines: tuple[Floats, Floats],
    span: Span,
    max_pieces: int,
    per_layer: bool = False,
) -> Found:
    """There is one net, or one line, or as many of each."""
    from ivtheory.restriction.compiled._kernel import measure_lines

    count, last = max(len(numbers), len(lines[0])), shape.layers[-1]
    measures = np.empty((count, last["width"], 6))
    hidden, outcomes = np.empty((count, last["unit"] * per_layer)), np.empty(count, np.uint8)
    # One type for each array, or the kernel would be compiled again.
    given = (_read_only(array) for array in (numbers, *lines))
    limit = min(max_pieces, 2**62)
    measure_lines(_scratch(shape), shape, *given, span, limit, measures, hidden, outcomes)
    return Found(measures, hidden, outcomes != _layout.SURE)


def gate_of(activation: Nonlinearity) -> Gate:
    return (activation,) if isinstance(activation, PiecewiseLinear) else None


def numbers_of(weights: Sequence[Floats], biases: Sequence[Floats]) -> Floats:
    """A row for each net, from weights (nets, out, in) and biases (nets, out)."""
    parts = [
        part.reshape(len(part), -1) for pair in zip(weights, biases, strict=True) for part in pair
    ]
    return np.concatenate(parts, axis=1, dtype=np.float64)


def floats_of(values: RationalArray) -> Floats:
    """A fraction that rounds to zero must not pass for zero, so it is infinite instead."""
    if values.is_float:
        return values.floats
    return np.where(values.nonzero() & (np.abs(values.floats) < TINY), math.inf, values.floats)


@lru_cache(maxsize=256)
def shape_of(widths: tuple[int, ...], gates: tuple[Gate, ...]) -> Shape | None:
    """None if an activation has a number that is too small or too large."""
    functions = dict.fromkeys(function for gate in gates for function in gate or (RELU,))
    if not all(map(_is_in_range, functions)):
        return None
    pieces = [_pieces(function) for function in functions]
    ends = pairwise(accumulate(map(len, pieces), initial=0))
    span_of = {f: (first, stop - 1) for f, (first, stop) in zip(functions, ends, strict=True)}
    spans = [
        np.broadcast_to([span_of[function] for function in gate or (RELU,)], (width, 2))
        for gate, width in zip(gates, widths[1:], strict=False)
    ]
    layers = np.zeros(len(widths), LAYER)
    layers["width"], layers["stride"] = widths, list(map(_layout.stride, widths))
    layers["start"][2:] = ((layers["width"][:-2] + 1) * layers["stride"][1:-1]).cumsum()
    layers["unit"][2:] = layers["width"][1:-1].cumsum()
    layers["sorts"][1:-1] = [gate is None for gate in gates]
    farthest = max((abs(knot) for function in functions for knot in function.knots), default=0)
    return Shape(
        layers,
        np.array([piece for own in pieces for piece in own], PIECE),
        np.ascontiguousarray(np.concatenate([np.empty((0, 2), np.intp), *spans])),
        4 * ROUNDOFF * float(farthest),
    )


@lru_cache(maxsize=16)
def span_of(interval: Interval) -> Span | None:
    """None if an end, or the length, is too small or too large."""
    anchor = next((end for end in interval if isinstance(end, Fraction)), Fraction())
    low, high = (end - anchor if isinstance(end, Fraction) else end for end in interval)
    if not all(_is_moderate(x) for x in (anchor, high) if isinstance(x, Fraction)):
        return None
    return Span(to_float(anchor), to_float(low), to_float(high))


def _kinks(function: PiecewiseLinear) -> list[Fraction]:
    return [after - before for before, after in pairwise(function.slopes)]


def _is_moderate(number: Fraction) -> bool:
    return not number or _LEAST < abs(number) < _MOST


def _is_in_range(function: PiecewiseLinear) -> bool:
    numbers = *function.knots, *function.slopes, *piece_offsets(function), *_kinks(function)
    return all(map(_is_moderate, numbers))


def _pieces(function: PiecewiseLinear) -> list[tuple[float, ...]]:
    knots, kinks = function.knots, [*_kinks(function), 0]
    fields: tuple[Sequence[Fraction | float], ...] = (
        [-math.inf, *knots],
        [*knots, math.inf],
        function.slopes,
        piece_offsets(function),
        kinks,
    )
    return [tuple(map(float, piece)) for piece in zip(*fields, strict=True)]


def _read_only(array: Floats) -> Floats:
    view = np.require(array, np.float64, ["C", "A"]).view()
    view.flags.writeable = False
    return view


def _scratch(shape: Shape) -> Scratch:
    """Each thread keeps its own, as fresh pages would cost a small call most of its time."""
    before, last = shape.layers[-2:].tolist()
    weights, widest = last[2] + (before[0] + 1) * last[1], int(shape.layers["stride"].max())
    own: Scratch | None = getattr(_kept, "scratch", None)
    if own is None or len(own.weights) < weights or len(own.units) < widest:
        weights, widest = max(weights, 2**14), max(widest, 2**8)
        own = _layout.scratch(weights, widest, max(_CELLS, KINKS * widest), _ROWS)
        if weights <= _CELLS and KINKS * widest <= _CELLS:
            _kept.scratch = own
    return own
