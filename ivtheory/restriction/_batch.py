"""V and I along many lines at once, in float64 behind a guard."""

import math
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ivtheory._support import IVTheoryError, require_integer
from ivtheory.algebra import (
    Floats,
    Interval,
    IntervalLike,
    intrinsic_variability,
    to_float,
    to_interval,
    total_variation,
)
from ivtheory.linalg import Indices, RationalArray
from ivtheory.networks import Network, NetworkStack, as_rows, require_network
from ivtheory.restriction._limits import MAX_PIECES
from ivtheory.restriction._threads import default_workers, run_chunks
from ivtheory.restriction.exact._restrict import restrict_within, worthwhile_work
from ivtheory.restriction.exact._rules import TooMuchWork
from ivtheory.restriction.floats._narrow_chain import walk_narrow_chain
from ivtheory.restriction.floats._plan import Plan, network_plan, stack_plan
from ivtheory.restriction.floats._tally import Tally
from ivtheory.restriction.floats._walk import walk

_ENTRIES_PER_CHUNK = 2**18
# Buffers for casts and broadcasts that fit the nearest cache. Leaving np.errstate restores them.
_BUFFER_ENTRIES = 1024
_LEAST_UNITS_PER_CHUNK = 2**15
_LEAST_CHUNKS = 24
_MOST_UNITS_FOR_CAREFUL_FIRST = 30_000


@dataclass(frozen=True, eq=False)
class BatchResult:
    """Float64 results for each line. They are estimates, never bounds or verdicts."""

    intrinsic: Floats
    """I(h'), of shape (lines, outputs)."""
    total: Floats
    """V(h'), of shape (lines, outputs), without the jumps at the interval's ends."""
    rechecked: NDArray[np.bool_]
    """For each line: whether it was too close to call in floats, so was settled exactly."""


def batch_variability(
    net: Network | NetworkStack,
    points: object,
    directions: object,
    *,
    interval: IntervalLike = None,
    workers: int | None = None,
    chunk_size: int | None = None,
    max_pieces: int = MAX_PIECES,
) -> BatchResult:
    """I(h') and V(h') for each h(t) = net(points[i] + t * directions[i]), to 1e-9, relative.

    `points` and `directions` are (lines, in). With a `NetworkStack`, line i goes through net i.
    `workers` threads (by default a core each, up to four) take up to `chunk_size` lines at once.
    """
    if not isinstance(net, NetworkStack):
        require_network(net)
    job = _Job(
        net,
        _Lines(points, net.input_size, "points"),
        _Lines(directions, net.input_size, "directions", may_be_zero=False),
        to_interval(interval),
        require_integer(max_pieces, "max_pieces", least=1),
    )
    threads = default_workers() if workers is None else require_integer(workers, "workers", least=1)
    if chunk_size is not None:
        chunk_size = require_integer(chunk_size, "chunk_size", least=1)

    job.run_pass(None, threads, chunk_size)
    if isinstance(net, Network) and sum(net.sizes) > _MOST_UNITS_FOR_CAREFUL_FIRST:
        with suppress(TooMuchWork):
            job.settle_exactly(worthwhile_work(net))
    job.run_pass(np.flatnonzero(job.doubtful), threads, chunk_size)
    job.settle_exactly(math.inf)
    return job.result


class _Lines:
    """Checked rows. An array is converted a chunk at a time, to keep memory bounded."""

    def __init__(self, values: Any, size: int, name: str, *, may_be_zero: bool = True) -> None:
        self.size, self.name = size, name
        is_rows = isinstance(values, np.ndarray) and values.ndim and values[:1].size == size
        self.values = values if is_rows else as_rows(values, size, name)
        self.count = len(self.values)
        block = max(1, _ENTRIES_PER_CHUNK // size)
        for start in range(0, self.count, block):
            try:
                rows = self[start : start + block]
            except IVTheoryError as error:
                if not start:
                    raise
                raise IVTheoryError(f"counting from row {start:,}, {error}") from None
            if not may_be_zero and not (moves := rows.nonzero().any(axis=1)).all():
                raise IVTheoryError(
                    f"{name}[{start + moves.argmin()}] is zero, so it gives no line"
                )

    def __getitem__(self, lines: Indices | slice) -> RationalArray:
        return as_rows(self.values[lines], self.size, self.name)


class _Job:
    def __init__(
        self,
        net: Network | NetworkStack,
        points: _Lines,
        directions: _Lines,
        interval: Interval,
        max_pieces: int,
    ) -> None:
        count = points.count
        if directions.count != count:
            raise IVTheoryError(
                f"there are {count:,} points and {directions.count:,} directions; a line needs both"
            )
        if isinstance(net, NetworkStack) and len(net) != count:
            raise IVTheoryError(
                f"the stack has {len(net):,} nets and there are {count:,} lines; line i goes "
                "through net i"
            )
        self.net, self.points, self.directions = net, points, directions
        self.interval, self.max_pieces = interval, max_pieces
        shape = count, net.output_size
        self.result = BatchResult(np.zeros(shape), np.zeros(shape), np.zeros(count, dtype=np.bool_))
        self.doubtful = np.zeros(count, dtype=np.bool_)

    def run_pass(self, doubtful: Indices | None, threads: int, chunk_size: int | None) -> None:
        """The quick pass over every line, or the careful pass over the doubtful ones."""
        count = len(self.doubtful if doubtful is None else doubtful)
        if not count:
            return
        plan = None
        if isinstance(self.net, Network):
            with np.errstate(all="ignore"):
                plan = network_plan(self.net, careful=doubtful is not None)
        size = min(chunk_size or count, self._chunk_size(count))
        run_chunks(partial(self._run_chunk, plan, doubtful, size), range(0, count, size), threads)

    def _chunk_size(self, count: int) -> int:
        """It does not depend on the number of threads, so neither does any bit of the result."""
        if isinstance(self.net, Network):
            units, entries = sum(self.net.sizes), max(self.net.sizes)
        else:
            units = sum(bias.shape[1] for bias in self.net._biases)
            entries = max(math.prod(weight.shape[1:]) for weight in self.net._weights)
        shared_out = max(-(-count // _LEAST_CHUNKS), _LEAST_UNITS_PER_CHUNK // units)
        return max(1, min(shared_out, _ENTRIES_PER_CHUNK // max(entries, 32)))

    def _run_chunk(
        self, plan: Plan | None, doubtful: Indices | None, size: int, start: int
    ) -> None:
        span = slice(start, start + size)
        lines = span if doubtful is None else doubtful[span]
        points, directions = self.points[lines], self.directions[lines]
        # Overflow and NaN fail the guard's tests, so they need no warning.
        with np.errstate(all="ignore"):
            np.setbufsize(_BUFFER_ENTRIES)
            if isinstance(self.net, NetworkStack):
                plan = stack_plan(self.net, lines, careful=doubtful is not None)
            assert plan is not None
            guard = plan.guard(len(points))
            tally = Tally(guard, self.net.output_size, self.max_pieces)
            is_finite = all(isinstance(end, Fraction) for end in self.interval)
            chain = plan.narrow_chain if is_finite else None
            along = partial(walk_narrow_chain, chain) if chain else partial(walk, plan)
            for outputs in along(points, directions, self.interval, guard):
                tally.add(outputs)
            self.result.intrinsic[lines], self.result.total[lines] = tally.results()
        self.doubtful[lines] = guard.doubtful
        self.result.rechecked[lines] = guard.settled

    def settle_exactly(self, max_work: float) -> None:
        for line in np.flatnonzero(self.doubtful).tolist():
            self._settle_line(line, max_work)

    def _settle_line(self, line: int, max_work: float) -> None:
        net = self.net if isinstance(self.net, Network) else self.net[line]
        point, direction = (rows[line : line + 1] for rows in (self.points, self.directions))
        outputs = restrict_within(max_work, net, point, direction, self.interval, self.max_pieces)
        for output, function in enumerate(outputs):
            slope = function.derivative()
            self.result.intrinsic[line, output] = to_float(intrinsic_variability(slope))
            self.result.total[line, output] = to_float(
                total_variation(slope, interval=self.interval)
            )
        self.result.rechecked[line], self.doubtful[line] = True, False
