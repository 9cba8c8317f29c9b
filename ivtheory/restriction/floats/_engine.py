"""The three passes of the NumPy engine, behind the interface that all engines share."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import chain

import numpy as np

from ivtheory.linalg import Indices, RationalArray
from ivtheory.networks import Network, NetworkStack
from ivtheory.restriction._job import Chunk, Engine, Job
from ivtheory.restriction._lines import ENTRIES_PER_CHUNK, chunks_of, run_each
from ivtheory.restriction.floats._guard import Guard
from ivtheory.restriction.floats._program import Program
from ivtheory.restriction.floats._stretch import Watched
from ivtheory.restriction.floats._systems import MOST_EXACT_TERMS, Systems, primes_for
from ivtheory.restriction.floats._walk import Pass

_MOST_UNITS_FOR_TWO_SHADOWS = 128
_LEAST_UNITS_PER_CHUNK = 2**15
_LEAST_CHUNKS, _LEAST_UNSHARED_LINES = 4, 8
# Buffers for casts and broadcasts that fit the nearest cache. Leaving np.errstate restores them.
_BUFFER_ENTRIES = 1024
_LARGEST_REUSED_BYTES = 31 * 2**20


class FloatJob(Job):
    """A job for which floats will do."""

    @abstractmethod
    def record_stretches(self, lines: Chunk, stretches: Iterator[Watched], guard: Guard) -> None:
        """It tells the guard of the lines whose results are not accurate enough."""


@dataclass
class _InNumPy(Engine):
    program: Program

    @abstractmethod
    def systems(self, job: Job, lines: Indices) -> Systems: ...

    def takes(self, job: Job) -> bool:
        return isinstance(job, FloatJob)

    def settle(self, job: Job, lines: Indices) -> None:
        assert isinstance(job, FloatJob)
        program, systems = self.program, self.systems(job, lines)
        with np.errstate(all="ignore"):
            shared = Pass(program, systems) if isinstance(job.net, Network) else None
        # A tie at the end of a share would lose its kink, and layers are too large to hold.
        may_share = program.is_large and not (systems.primes or program.layers)
        is_shared = may_share and len(lines) < _LEAST_UNSHARED_LINES
        inner, outer = (job.threads, 1) if is_shared else (0, job.threads)
        # Once it has freed a block this large, glibc keeps smaller ones for reuse. Otherwise each
        # chunk's tables are returned to the system, and a tenth of the time goes on page faults.
        np.empty(_LARGEST_REUSED_BYTES, dtype=np.uint8)
        chunks = self._chunks(lines, job.chunk_size, systems.size)
        run_each(partial(self._run, job, shared, systems, inner), chunks, outer)

    def _run(
        self, job: FloatJob, shared: Pass | None, systems: Systems, threads: int, lines: Chunk
    ) -> None:
        points, directions = job.points[lines], job.directions[lines]
        # Overflow and NaN fail the guard's tests, so they need no warning.
        with np.errstate(all="ignore"):
            np.setbufsize(_BUFFER_ENTRIES)
            ready = shared or Pass(self.program, systems, lines)
            guard = ready.guard(len(points), job.max_pieces)
            stretches = ready.walk((points, directions), job.interval, guard, threads)
            job.record_stretches(lines, stretches, guard)
        job.is_open[lines] = guard.doubtful

    def _chunks(self, lines: Indices, most: int | None = None, systems: int = 1) -> list[Chunk]:
        """They do not depend on the number of threads, so neither does any bit of the result."""
        net, sizes = self.program.net, self.program.sizes
        entries = max(32, *sizes) * systems
        if isinstance(net, NetworkStack):
            entries = max(entries, *(math.prod(weight.shape[1:]) for weight in net._weights))
        shared_out = max(-(-len(lines) // _LEAST_CHUNKS), _LEAST_UNITS_PER_CHUNK // sum(sizes), 1)
        size = min(shared_out, ENTRIES_PER_CHUNK // entries, most or shared_out)
        return chunks_of(lines, max(size, 1))

    def _shadows(self) -> int:
        widest = max(self.program.nonlinear_sizes, default=0)
        return 2 if widest <= _MOST_UNITS_FOR_TWO_SHADOWS else 1


class Bounded(_InNumPy):
    is_recheck = False

    def systems(self, job: Job, lines: Indices) -> Systems:
        return Systems()


class Measured(_InNumPy):
    is_recheck = False

    def systems(self, job: Job, lines: Indices) -> Systems:
        return Systems(self._shadows())


class WithResidues(_InNumPy):
    def systems(self, job: Job, lines: Indices) -> Systems:
        inputs = (rows[own] for own in self._chunks(lines) for rows in (job.points, job.directions))
        ends = RationalArray.of([end for end in job.interval if isinstance(end, Fraction)])
        primes = primes_for(chain(self.program.numbers(lines), inputs, [ends]))
        return Systems(
            self._shadows() + 1, primes, max(self.program.terms.values()) <= MOST_EXACT_TERMS
        )
