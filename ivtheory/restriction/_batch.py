"""V and I along many lines at once, in float64 behind a guard."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ivtheory._support import IVTheoryError, Tabular, require_integer
from ivtheory.algebra import (
    Floats,
    Interval,
    IntervalLike,
    PiecewiseLinear,
    intrinsic_variability,
    to_float,
    to_interval,
    total_variation,
)
from ivtheory.linalg import Indices, RationalArray
from ivtheory.networks import Activation, Network, NetworkStack, Sort, require_network
from ivtheory.restriction._job import Job, Lines, default_threads
from ivtheory.restriction._limits import MAX_PIECES
from ivtheory.restriction.exact._restrict import restrict_within, trace
from ivtheory.restriction.floats._guard import Guard
from ivtheory.restriction.floats._program import Program
from ivtheory.restriction.floats._tally import Tally
from ivtheory.restriction.floats._walk import Seen


@dataclass(frozen=True, eq=False)
class BatchResult(Tabular):
    """Float64 results for each line. They are estimates, never bounds or verdicts."""

    intrinsic: Floats
    """I(h'), of shape (lines, outputs)."""
    total: Floats
    """V(h'), of shape (lines, outputs), without the jumps at the interval's ends."""
    rechecked: NDArray[np.bool_]
    """For each line: whether it was too close to call in floats alone, so was run again, with its
    ties settled modulo primes or else by the exact engine."""
    layers: tuple[Floats, ...] = ()
    """With `per_layer`: for each activation or sort in turn, I of its units, as (lines, units)."""

    def _columns(self) -> dict[str, object]:
        lines, outputs = np.indices(self.intrinsic.shape).reshape(2, -1)
        return {
            "line": lines,
            "output": outputs,
            "intrinsic": self.intrinsic.ravel(),
            "total": self.total.ravel(),
            "rechecked": self.rechecked[lines],
        }


def batch_variability(
    net: Network | NetworkStack,
    points: object,
    directions: object,
    *,
    interval: IntervalLike = None,
    per_layer: bool = False,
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
    starts = Lines(points, net.input_size, "points")
    steps = Lines(directions, net.input_size, "directions", may_be_zero=False)
    if steps.count != starts.count:
        raise IVTheoryError(
            f"there are {starts.count:,} points and {steps.count:,} directions; a line needs both"
        )
    if isinstance(net, NetworkStack) and len(net) != starts.count:
        raise IVTheoryError(
            f"the stack has {len(net):,} nets and there are {starts.count:,} lines; line i goes "
            "through net i"
        )
    ends, max_pieces = to_interval(interval), require_integer(max_pieces, "max_pieces", least=1)
    threads = default_threads() if workers is None else require_integer(workers, "workers", least=1)
    if chunk_size is not None:
        chunk_size = require_integer(chunk_size, "chunk_size", least=1)

    job = Variability(Program(net, per_layer=per_layer), (starts, steps), ends, max_pieces)
    return job.run(threads, chunk_size)


class Variability(Job):
    def __init__(
        self,
        program: Program,
        lines: tuple[Lines, Lines],
        interval: Interval,
        max_pieces: int,
    ) -> None:
        super().__init__(program, lines, interval, max_pieces)
        count = len(self.doubtful)
        self.intrinsic, self.total = (np.zeros((count, self.net.output_size)) for _ in range(2))
        self.layers = tuple(np.zeros((count, program.sizes[layer])) for layer in program.layers)

    def run(self, threads: int = 1, chunk_size: int | None = None) -> BatchResult:
        self.run_in_floats(threads, chunk_size)
        rechecked = self.doubtful.copy()
        self.recheck(threads, chunk_size)
        return BatchResult(self.intrinsic, self.total, rechecked, self.layers)

    def record(self, lines: Indices | slice, stretches: Iterator[Seen], guard: Guard) -> None:
        output, layers = self.program.output, self.program.layers
        tallies = {value: Tally(guard, self.program.sizes[value]) for value in (output, *layers)}
        for seen in stretches:
            tallies[seen.value].add(seen)
        tallies[output].check_outputs()
        self.intrinsic[lines], self.total[lines] = tallies[output].intrinsic, tallies[output].total
        for found, layer in zip(self.layers, layers, strict=True):
            tallies[layer].check_layer()
            found[lines] = tallies[layer].intrinsic

    def record_exactly(
        self, line: int, net: Network, point: RationalArray, direction: RationalArray, work: float
    ) -> None:
        outputs = restrict_within(work, net, point, direction, self.interval, self.max_pieces)
        self.intrinsic[line] = list(map(_intrinsic, outputs))
        self.total[line] = [
            to_float(total_variation(h.derivative(), interval=self.interval)) for h in outputs
        ]
        if self.layers:
            nodes = trace(net, point, direction, interval=self.interval, max_pieces=self.max_pieces)
            pairs = zip(net.nodes, nodes, strict=True)
            layers = (units for node, units in pairs if isinstance(node, Activation | Sort))
            for found, units in zip(self.layers, layers, strict=True):
                found[line] = list(map(_intrinsic, units))


def _intrinsic(function: PiecewiseLinear) -> float:
    return to_float(intrinsic_variability(function.derivative()))
