"""Many lines through the passes of the float engine in turn, and then the exact engine."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from ivtheory._support import IVTheoryError, core_count, one_blas_thread, thread_pool
from ivtheory.algebra import Interval
from ivtheory.linalg import Indices, RationalArray
from ivtheory.networks import Network, NetworkStack, as_rows
from ivtheory.restriction.exact._rules import TooMuchWork
from ivtheory.restriction.floats._guard import Guard
from ivtheory.restriction.floats._program import Program
from ivtheory.restriction.floats._systems import Systems
from ivtheory.restriction.floats._walk import Pass, Seen, careful_systems, quick_systems

_ENTRIES_PER_CHUNK = 2**18
_LEAST_UNITS_PER_CHUNK = 2**15
_LEAST_CHUNKS, _LEAST_UNSHARED_LINES = 4, 8
# A pass that may be in vain is tried on so many lines first.
_SAMPLE_LINES = 8
# Buffers for casts and broadcasts that fit the nearest cache. Leaving np.errstate restores them.
_BUFFER_ENTRIES = 1024
_LARGEST_REUSED_BYTES = 31 * 2**20
_LITTLE_WORK = 1e5
# More threads than this mostly wait for the interpreter lock.
_MOST_DEFAULT_THREADS = 4


def default_threads() -> int:
    return min(core_count(), _MOST_DEFAULT_THREADS)


class Lines:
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


class Job(ABC):
    """A subclass says what to record of each line, from floats and exactly."""

    sums_only = True
    """Whether it needs nothing of the outputs but their V and I."""

    def __init__(
        self,
        program: Program,
        lines: tuple[Lines, Lines],
        interval: Interval,
        max_pieces: int,
    ) -> None:
        self.net, self.program, self.lines = program.net, program, lines
        self.interval, self.max_pieces = interval, max_pieces
        self.doubtful = np.ones(lines[0].count, dtype=np.bool_)

    @abstractmethod
    def record(self, lines: Indices | slice, stretches: Iterator[Seen], guard: Guard) -> None:
        """What it records of a line that the guard puts in doubt is overwritten later."""

    @abstractmethod
    def record_exactly(
        self, line: int, net: Network, point: RationalArray, direction: RationalArray, work: float
    ) -> None: ...

    def run_in_floats(self, threads: int = 1, chunk_size: int | None = None) -> None:
        *hopeful, last = quick_systems(self.program)
        for systems in hopeful:
            sample, rest = np.split(np.arange(len(self.doubtful)), [_SAMPLE_LINES])
            self._run(systems, sample, threads, chunk_size)
            if 2 * np.count_nonzero(self.doubtful[sample]) <= len(sample):
                self._run(systems, rest, threads, chunk_size)
        self._run(last, np.flatnonzero(self.doubtful), threads, chunk_size)

    def recheck(self, threads: int = 1, chunk_size: int | None = None) -> None:
        """Settle the lines that floats alone left in doubt."""
        if np.count_nonzero(self.doubtful) <= self.program.tuning.few_lines:
            with suppress(TooMuchWork):
                self._run_exactly(_LITTLE_WORK)
        if len(lines := np.flatnonzero(self.doubtful)):
            inputs = (rows[chunk] for chunk in self._chunks(lines) for rows in self.lines)
            systems = careful_systems(self.program, lines, inputs, self.interval)
            self._run(systems, lines, threads, chunk_size)
        self._run_exactly(math.inf)

    def _chunks(
        self, lines: Indices, chunk_size: int | None = None, systems: int = 1
    ) -> list[Indices | slice]:
        """They do not depend on the number of threads, so neither does any bit of the result."""
        sizes = self.program.sizes
        entries = max(32, *sizes) * systems
        if isinstance(self.net, NetworkStack):
            entries = max(entries, *(math.prod(weight.shape[1:]) for weight in self.net._weights))
        least = _LEAST_UNITS_PER_CHUNK // sum(sizes)
        shared_out = max(-(-len(lines) // _LEAST_CHUNKS), least, 1)
        size = max(1, min(shared_out, _ENTRIES_PER_CHUNK // entries, chunk_size or shared_out))
        chunks = (lines[start : start + size] for start in range(0, len(lines), size))
        return [slice(c[0], c[-1] + 1) if c[-1] - c[0] < len(c) else c for c in chunks]

    def _run(self, systems: Systems, lines: Indices, threads: int, chunk_size: int | None) -> None:
        if not (chunks := self._chunks(lines, chunk_size, systems.size)):
            return
        with np.errstate(all="ignore"):
            shared = Pass(self.program, systems) if isinstance(self.net, Network) else None
        # A tie at the end of a share would lose its kink, and layers are too large to hold.
        may_share = self.program.is_large and not (systems.primes or self.program.layers)
        inner, outer = (
            (threads, 1) if may_share and len(lines) < _LEAST_UNSHARED_LINES else (0, threads)
        )
        _run_each(partial(self._run_chunk, shared, systems, inner), chunks, outer)

    def _run_chunk(
        self, shared: Pass | None, systems: Systems, threads: int, lines: Indices | slice
    ) -> None:
        points, directions = (rows[lines] for rows in self.lines)
        # Overflow and NaN fail the guard's tests, so they need no warning.
        with np.errstate(all="ignore"):
            np.setbufsize(_BUFFER_ENTRIES)
            ready = shared or Pass(self.program, systems, lines)
            guard = ready.guard(len(points), self.max_pieces)
            seen = ready.walk(
                (points, directions),
                self.interval,
                guard,
                sums_only=self.sums_only,
                threads=threads,
            )
            self.record(lines, seen, guard)
        self.doubtful[lines] = guard.doubtful

    def _run_exactly(self, work: float) -> None:
        for line in np.flatnonzero(self.doubtful).tolist():
            net = self.net if isinstance(self.net, Network) else self.net[line]
            point, direction = (rows[line : line + 1] for rows in self.lines)
            self.record_exactly(line, net, point, direction, work)
            self.doubtful[line] = False


def _run_each(work: Callable[[Any], None], chunks: Sequence[Any], threads: int) -> None:
    # Once it has freed a block this large, glibc keeps smaller ones for reuse. Otherwise each
    # chunk's tables are returned to the system, and a tenth of the time goes on page faults.
    np.empty(_LARGEST_REUSED_BYTES, dtype=np.uint8)
    if min(threads, len(chunks)) > 1:
        with thread_pool(threads) as pool:
            list(pool.map(work, chunks))
    else:
        with one_blas_thread():
            for chunk in chunks:
                work(chunk)
