"""What formulas need of many small chains with one input and one output."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ivtheory._support import can_compile
from ivtheory.algebra import Floats, IntervalLike, to_interval
from ivtheory.linalg import RationalArray
from ivtheory.networks import NetworkStack, Nonlinearity
from ivtheory.restriction._choice import settle
from ivtheory.restriction._limits import MAX_PIECES
from ivtheory.restriction._measures import MeasuresJob
from ivtheory.restriction.compiled import _chain
from ivtheory.restriction.compiled._layout import SURE

_ALONG_T = np.zeros((1, 1)), np.ones((1, 1))


class StackMeasures(NamedTuple):
    """For each net of a stack, of h(t) = net(t) inside the interval. They are estimates."""

    intrinsic: Floats
    total: Floats
    pieces: Floats
    lip: Floats
    left: Floats
    right: Floats
    """The first and the last slope, which are right to 1e-9 of I."""


def stack_measures(
    stack: NetworkStack, *, interval: IntervalLike = None, among: int = 0
) -> StackMeasures:
    """As `batch_variability`, in this thread. `among` so many nets, compiling may pay."""
    points, directions = (RationalArray(row.repeat(len(stack), axis=0)) for row in _ALONG_T)
    job = MeasuresJob(stack, points, directions, to_interval(interval), among=among)
    settle(job)
    return StackMeasures(*job.measures[..., 0])


def estimate_chains(
    weights: Sequence[Floats],
    biases: Sequence[Floats],
    activation: Nonlinearity,
    interval: IntervalLike = None,
) -> tuple[StackMeasures, NDArray[np.bool_]]:
    """The compiled engine alone, for a search that makes thousands of calls. It needs Numba.

    Weights are (nets, out, in) and biases (nets, out). It also returns which nets are in doubt.
    Their measures take near ties for true ones, and are NaN if the engine cannot hold the net.
    """
    widths = (1, *(bias.shape[1] for bias in biases))
    shape = _chain.shape_of(widths, (_chain.gate_of(activation),) * (len(biases) - 1))
    span, count = _chain.span_of(to_interval(interval)), len(biases[0])
    if shape is None or span is None or not count:
        return StackMeasures(*np.full((6, count), np.nan)), np.ones(count, np.bool_)
    numbers = _chain.numbers_of(weights, biases)
    measures, _, outcomes = _chain.measure(shape, numbers, _ALONG_T, span, MAX_PIECES)
    return StackMeasures(*measures[:, 0, :6].T), outcomes != SURE


def is_compiled() -> bool:
    """Whether `estimate_chains` can run without waiting for the compiler. This imports Numba."""
    if not can_compile():
        return False
    from ivtheory.restriction.compiled._kernel import is_ready

    return is_ready()
