"""What formulas need of many small chains with one input and one output, on all of R."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import (
    Floats,
    intrinsic_variability,
    to_float,
    to_interval,
    total_variation,
)
from ivtheory.linalg import Indices, RationalArray
from ivtheory.networks import Network, NetworkStack
from ivtheory.restriction._job import Job, Lines
from ivtheory.restriction._limits import MAX_PIECES
from ivtheory.restriction.exact._restrict import restrict_within
from ivtheory.restriction.floats._curves import running_sums
from ivtheory.restriction.floats._guard import Guard
from ivtheory.restriction.floats._program import Program
from ivtheory.restriction.floats._tally import Tally
from ivtheory.restriction.floats._walk import Seen


class StackMeasures(NamedTuple):
    """For each net of a stack, of h(t) = net(t). They are estimates."""

    intrinsic: Floats
    total: Floats
    pieces: Floats | None
    lip: Floats | None


def stack_measures(stack: NetworkStack, *, shapes: bool = False) -> StackMeasures:
    """I(h') and V(h') and, with `shapes`, the pieces and the steepest slope, in this thread."""
    job = _Measures(stack, shapes)
    job.run_in_floats()
    job.recheck()
    intrinsic, total, pieces, lip = job.found
    return StackMeasures(intrinsic, total, *((pieces, lip) if shapes else (None, None)))


class _Measures(Job):
    def __init__(self, stack: NetworkStack, shapes: bool) -> None:
        zeros, ones = (Lines(np.full((len(stack), 1), x), 1, "line") for x in (0.0, 1.0))
        super().__init__(Program(stack), (zeros, ones), to_interval(None), MAX_PIECES)
        self.sums_only, self.found = not shapes, np.zeros((4, len(stack)))

    def record(self, lines: Indices | slice, stretches: Iterator[Seen], guard: Guard) -> None:
        tally = Tally(guard, 1)
        knots, lip = np.zeros((2, len(guard.doubtful)))
        for seen in stretches:
            slopes, own = tally.add(seen), seen.segments.lines
            if not self.sums_only:
                knots[own] += slopes.bends(seen, guard).sum(axis=(0, 2))
                steepest = np.abs(running_sums(slopes.rows[..., 0])).max(axis=0)
                lip[own] = np.maximum(lip[own], steepest)
        tally.check_outputs()
        self.found[:, lines] = tally.intrinsic[:, 0], tally.total[:, 0], knots + 1, lip

    def record_exactly(
        self, line: int, net: Network, point: RationalArray, direction: RationalArray, work: float
    ) -> None:
        (h,) = restrict_within(work, net, point, direction, self.interval, self.max_pieces)
        sums = intrinsic_variability(h.derivative()), total_variation(h.derivative())
        self.found[:, line] = *map(to_float, sums), len(h.slopes), to_float(h.lipschitz_constant())
