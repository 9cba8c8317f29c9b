"""Nets, intervals and results, to and from the kernel's arrays."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import RELU, Floats, Interval, PiecewiseLinear, to_float
from ivtheory.linalg import RationalArray
from ivtheory.networks import Nonlinearity, piece_offsets
from ivtheory.restriction._rounding import ROUNDOFF, TINY, is_accurate
from ivtheory.restriction.compiled import _layout
from ivtheory.restriction.compiled._layout import (
    INACCURATE,
    KINKS,
    PANEL,
    PIECE,
    SURE,
    Layer,
    Records,
    Scratch,
    Shape,
    Span,
)

Gate = tuple[PiecewiseLinear, ...] | None
"""What follows a hidden layer: one activation or one for each unit, or None for MaxMin."""

# A longer line is left to the NumPy engine, which takes it a stretch at a time.
_CELLS, _ROWS = 2**20, 2**15
# So that no product with a limit underflows or overflows.
_LEAST, _MOST = 2.0**-100, 2.0**100

_spare: deque[Scratch] = deque(maxlen=8)


class Found(NamedTuple):
    measures: Floats
    """(lines, outputs, 8): I, V, the pieces, the steepest, first and last slope, and the limits on
    the errors of V and of a slope."""
    hidden: Floats
    """(lines, hidden units), if I of those was asked for."""
    outcomes: NDArray[np.uint8]


def measure(
    shape: Shape,
    numbers: Floats,
    lines: tuple[Floats, Floats],
    spans: Sequence[Span],
    max_pieces: int,
    per_layer: bool = False,
) -> Found:
    """On the interval of which `spans` are the parts, in order.

    `numbers` come from `laid_out`, or from `numbers_of`, when one line may serve for all.
    """
    from ivtheory.restriction.compiled._kernel import measure_lines

    shared, numbers = (numbers, np.empty((0, 0))) if numbers.ndim == 1 else (None, numbers)
    count, last = max(len(numbers), len(lines[0])), Layer(*shape.layers[-1].tolist())
    # The kernel checks no index.
    widths = shape.layers[:, 0].tolist()
    size = sum((inputs + 1) * width for inputs, width in pairwise(widths))
    assert numbers.shape in ((0, 0), (count, size))
    assert lines[0].shape == lines[1].shape in ((1, widths[0]), (count, widths[0]))
    rows = count * len(spans)
    measures = np.empty((rows, last.width, 8))
    hidden, outcomes = np.empty((rows, last.unit * per_layer)), np.empty(rows, np.uint8)
    # One type for each array, or the kernel would be compiled again.
    given = _read_only(numbers), _read_only(lines[0]), _read_only(lines[1]), np.array(spans)
    most = min(max_pieces // len(spans), 2**62)
    with _scratch(shape.weights if shared is None else 0, shape.widest) as scratch:
        own = scratch if shared is None else scratch._replace(weights=shared)
        measure_lines(own, shape, *given, most, measures, hidden, outcomes)
    found = Found(measures, hidden, outcomes)
    with np.errstate(all="ignore"):
        return _joined(found, len(spans)) if len(spans) > 1 else found


def _joined(found: Found, parts: int) -> Found:
    """A part is in doubt if a knot is near its end."""
    by_part = found.measures.reshape(-1, parts, *found.measures.shape[1:]).transpose(3, 1, 0, 2)
    _, totals, pieces, lips, lefts, rights, kink_errors, slope_errors = by_part
    total, error, lip = totals.sum(axis=0), kink_errors.sum(axis=0), lips.max(axis=0)
    intrinsic, slope_error = total + abs(lefts[0]) + abs(rights[-1]), slope_errors.max(axis=0)
    end_error, count = slope_errors[0] + slope_errors[-1], (pieces - 1).sum(axis=0) + 1
    is_sure = is_accurate(total, error, intrinsic, end_error, lip, slope_error).all(axis=1)
    worst = found.outcomes.reshape(-1, parts).max(axis=1, initial=INACCURATE)
    measures = intrinsic, total, count, lip, lefts[0], rights[-1], error, slope_error
    outcomes = np.where(is_sure & (worst == INACCURATE), SURE, worst)
    return Found(np.stack(measures, axis=2), found.hidden[::parts], outcomes)


def laid_out(shape: Shape, weights: Sequence[Floats], biases: Sequence[Floats]) -> Floats:
    """One net for all lines, as the kernel's `pack` lays out a stack's. Weights are (out, in)."""
    laid = _layout.aligned(shape.weights)
    laid[:] = 0
    for row, weight, bias in zip(shape.layers[1:].tolist(), weights, biases, strict=True):
        layer = Layer(*row)
        for panel, first in enumerate(range(0, layer.width, PANEL)):
            start, units = layer.start + panel * layer.block, slice(first, first + PANEL)
            block = laid[start : start + layer.block].reshape(-1, layer.step)[:, : len(bias[units])]
            block[:-1], block[-1] = weight[units].T, bias[units]
    laid[(laid != 0) & (np.abs(laid) < TINY)] = math.inf
    return laid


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
    layers = _layout.layers(widths, [gate is None for gate in gates])
    farthest = max((abs(knot) for function in functions for knot in function.knots), default=0)
    return Shape(
        np.array(layers, np.intp),
        np.array([piece for own in pieces for piece in own], PIECE),
        np.ascontiguousarray(np.concatenate([np.empty((0, 2), np.intp), *spans])),
        layers[-1].start + layers[-1].block * -(-widths[-1] // PANEL),
        max(layer.stride for layer in layers),
        4 * ROUNDOFF * float(farthest),
    )


@lru_cache(maxsize=64)
def span_of(interval: Interval) -> Span | None:
    """None if an end, or the length, is too small or too large."""
    anchor = next((end for end in interval if isinstance(end, Fraction)), Fraction())
    low, high = (end - anchor if isinstance(end, Fraction) else end for end in interval)
    if not all(_is_moderate(x) for x in (anchor, high) if isinstance(x, Fraction)):
        return None
    return Span(to_float(anchor), to_float(low), to_float(high))


@lru_cache(maxsize=8)
def pieces_of(activation: Nonlinearity) -> Records:
    """MaxMin has none."""
    return np.array(_pieces(activation) if isinstance(activation, PiecewiseLinear) else [], PIECE)


def _kinks(function: PiecewiseLinear) -> list[Fraction]:
    return [after - before for before, after in pairwise(function.slopes)]


def _is_moderate(number: Fraction) -> bool:
    return not number or _LEAST < abs(number) < _MOST


def _is_in_range(function: PiecewiseLinear) -> bool:
    numbers = *function.knots, *function.slopes, *piece_offsets(function), *_kinks(function)
    return all(map(_is_moderate, numbers))


def _pieces(function: PiecewiseLinear) -> list[tuple[float, ...]]:
    knots, kinks = function.knots, [*_kinks(function), Fraction()]
    fields: tuple[Sequence[Fraction | float], ...] = (
        [-math.inf, *knots],
        [*knots, math.inf],
        function.slopes,
        piece_offsets(function),
        kinks,
    )
    return [tuple(map(to_float, piece)) for piece in zip(*fields, strict=True)]


def _read_only(array: Floats) -> Floats:
    view = np.require(array, np.float64, ["C", "A"]).view()
    view.flags.writeable = False
    return view


@contextmanager
def _scratch(weights: int, widest: int) -> Iterator[Scratch]:
    """It is kept for the next call, as fresh pages would cost a small one most of its time."""
    own = None
    with suppress(IndexError):
        own = _spare.pop()
    if own is None or len(own.weights) < weights or len(own.pieces) < widest:
        weights, widest = max(weights, 2**14), max(widest, 2**8)
        own = _layout.scratch(weights, widest, max(_CELLS, KINKS * widest), _ROWS)
    yield own
    if max(len(own.weights), len(own.table)) <= _CELLS:
        _spare.append(own)
