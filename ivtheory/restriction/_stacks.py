"""What formulas need of many small chains with one input and one output."""

from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats, IntervalLike, to_interval
from ivtheory.linalg import RationalArray
from ivtheory.networks import NetworkStack
from ivtheory.restriction._choice import settle
from ivtheory.restriction._measures import MeasuresJob

ALONG_T = np.zeros((1, 1)), np.ones((1, 1))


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
    points, directions = (RationalArray(row.repeat(len(stack), axis=0)) for row in ALONG_T)
    job = MeasuresJob(stack, points, directions, to_interval(interval), among=among)
    settle(job)
    return StackMeasures(*job.measures[..., 0])
