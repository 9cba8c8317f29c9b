"""Estimates in machine code, for a search that makes thousands of calls. They need Numba."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ivtheory._support import is_ready
from ivtheory.algebra import Floats, Interval, IntervalLike, to_float, to_interval
from ivtheory.networks import Nonlinearity
from ivtheory.restriction._limits import MAX_PIECES
from ivtheory.restriction._stacks import ALONG_T, StackMeasures
from ivtheory.restriction.compiled import _chain
from ivtheory.restriction.compiled._layout import LANES, SURE, WALKED_UNIT

# The walk reads every weight again for each piece. Past this, the kernel is quicker.
_MOST_WALKED = 2**18


def estimate_chains(
    layers: Sequence[Floats],
    activation: Nonlinearity,
    interval: IntervalLike = None,
    *,
    skip: bool = False,
    ties: bool = False,
) -> StackMeasures | None:
    """Of layers (nets, units, inputs + 1), biases last. None for large nets with skip connections.

    A net gets NaN if it overflows, has too many pieces, or has knots that nearly coincide. With
    `ties`, those are taken to be one.
    """
    widths, ends = (1, *(layer.shape[1] for layer in layers)), to_interval(interval)
    # Neither kind of machine code checks an index.
    assert tuple(layer.shape[2] - 1 for layer in layers) == widths[:-1]
    if _is_walked(widths, activation):
        return StackMeasures(*_walked(layers, widths, activation, ends, (skip, ties)))
    if skip:
        return None
    shape = _chain.shape_of(widths, (_chain.gate_of(activation),) * (len(layers) - 1))
    if shape is None or (span := _chain.span_of(ends)) is None:
        return StackMeasures(*np.full((6, len(layers[0])), np.nan))
    numbers = _chain.numbers_of([x[..., :-1] for x in layers], [x[..., -1] for x in layers])
    measures, _, outcomes = _chain.measure(shape, numbers, ALONG_T, [span], MAX_PIECES)
    return StackMeasures(*np.where((outcomes == SURE) | ties, measures[:, 0, :6].T, np.nan))


def is_compiled(shapes: Iterable[Sequence[int]], activation: Nonlinearity) -> bool:
    """Whether nets with these hidden widths can be estimated with no wait for the compiler."""
    from ivtheory.restriction.compiled._kernel import measure_lines
    from ivtheory.restriction.compiled._walk import walk_chains

    kinds = {_is_walked((1, *shape, 1), activation) for shape in shapes}
    return all(is_ready(walk_chains if is_walked else measure_lines) for is_walked in kinds)


@lru_cache(maxsize=256)
def _is_walked(widths: tuple[int, ...], activation: Nonlinearity) -> bool:
    knots = max(len(_chain.pieces_of(activation)) - 1, 1)
    pieces = math.prod(width * knots + 1 for width in widths[1:-1])
    return pieces * sum((inputs + 1) * width for inputs, width in pairwise(widths)) <= _MOST_WALKED


def _walked(
    layers: Sequence[Floats],
    widths: tuple[int, ...],
    activation: Nonlinearity,
    interval: Interval,
    options: tuple[bool, bool],
) -> Floats:
    from ivtheory.restriction.compiled._walk import walk_chains

    count, (low, high) = len(layers[0]), map(to_float, interval)
    numbers = np.concatenate([layer.T.reshape(-1, count) for layer in layers], dtype=np.float64)
    room, found = np.empty(LANES * len(numbers) + WALKED_UNIT * max(widths)), np.empty((6, count))
    numbers, pieces = np.ascontiguousarray(numbers), _chain.pieces_of(activation)
    walk_chains(numbers, np.array(widths), pieces, options, (low, high), room, found)
    return found
