"""The measures of a network along many lines at once, in float64 behind a guard."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ivtheory._support import IVTheoryError, Tabular, require_integer
from ivtheory.algebra import Floats, IntervalLike, to_interval
from ivtheory.networks import Network, NetworkStack, require_network
from ivtheory.restriction._choice import settle
from ivtheory.restriction._limits import MAX_PIECES
from ivtheory.restriction._lines import Lines, default_threads
from ivtheory.restriction._measures import MeasuresJob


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
    pieces: NDArray[np.int64] = field(kw_only=True)
    """How many pieces h has inside the interval, of shape (lines, outputs)."""
    lip: Floats = field(kw_only=True)
    """The steepest slope of h there, of shape (lines, outputs)."""

    def _columns(self) -> dict[str, object]:
        lines, outputs = np.indices(self.intrinsic.shape).reshape(2, -1)
        return {
            "line": lines,
            "output": outputs,
            "intrinsic": self.intrinsic.ravel(),
            "total": self.total.ravel(),
            "rechecked": self.rechecked[lines],
            "pieces": self.pieces.ravel(),
            "lip": self.lip.ravel(),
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
    """The measures of each h(t) = net(points[i] + t * directions[i]), to 1e-9, relative.

    `points` and `directions` are (lines, in). With a `NetworkStack`, line i goes through net i.
    `workers` threads (by default a core each, up to four) take up to `chunk_size` lines at once.
    """
    if not isinstance(net, NetworkStack):
        require_network(net)
    starts = Lines(points, net.input_size, "points")
    steps = Lines(directions, net.input_size, "directions", may_be_zero=False)
    if len(steps) != len(starts):
        raise IVTheoryError(
            f"there are {len(starts):,} points and {len(steps):,} directions; a line needs both"
        )
    if isinstance(net, NetworkStack) and len(net) != len(starts):
        raise IVTheoryError(
            f"the stack has {len(net):,} nets and there are {len(starts):,} lines; line i goes "
            "through net i"
        )
    ends, max_pieces = to_interval(interval), require_integer(max_pieces, "max_pieces", least=1)
    threads = default_threads() if workers is None else require_integer(workers, "workers", least=1)
    if chunk_size is not None:
        chunk_size = require_integer(chunk_size, "chunk_size", least=1)

    job = MeasuresJob(
        net,
        starts,
        steps,
        ends,
        max_pieces,
        bool(per_layer),
        threads=threads,
        chunk_size=chunk_size,
    )
    settle(job)
    intrinsic, total, pieces, lip = job.measures[:4]
    return BatchResult(
        intrinsic, total, job.rechecked, job.layers, pieces=pieces.astype(np.int64), lip=lip
    )
