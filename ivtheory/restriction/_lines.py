"""Points and directions, checked, and shared out among threads a chunk at a time."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ivtheory._support import IVTheoryError, core_count, one_blas_thread, thread_pool
from ivtheory.linalg import Indices, RationalArray
from ivtheory.networks import Network, as_rows, as_vector, require_network

ENTRIES_PER_CHUNK = 2**18
# More threads than this mostly wait for the interpreter lock.
_MOST_DEFAULT_THREADS = 4


class Lines:
    """Checked rows. An array is converted a chunk at a time, to keep memory bounded."""

    def __init__(self, values: Any, size: int, name: str, *, may_be_zero: bool = True) -> None:
        self.size, self.name = size, name
        is_rows = isinstance(values, np.ndarray) and values.ndim and values[:1].size == size
        self.values = values if is_rows else as_rows(values, size, name)
        block = max(1, ENTRIES_PER_CHUNK // size)
        for start in range(0, len(self), block):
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

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, lines: Indices | slice) -> RationalArray:
        return as_rows(self.values[lines], self.size, self.name)


def one_line(net: Network, point: object, direction: object) -> tuple[RationalArray, RationalArray]:
    """The point and the direction, each as one row."""
    size = require_network(net).input_size
    start, step = as_vector(point, size, "point"), as_vector(direction, size, "direction")
    if not step.nonzero().any():
        raise IVTheoryError("the direction is zero, so it gives no line")
    return start.reshape(1, size), step.reshape(1, size)


def default_threads() -> int:
    return min(core_count(), _MOST_DEFAULT_THREADS)


def chunks_of(lines: Indices, size: int) -> list[Indices | slice]:
    """Lines in a row are given as a slice, which takes them from an array with no copy."""
    chunks = (lines[start : start + size] for start in range(0, len(lines), size))
    return [slice(c[0], c[-1] + 1) if c[-1] - c[0] < len(c) else c for c in chunks]


def run_each(work: Callable[[Any], None], chunks: Sequence[Any], threads: int) -> None:
    if min(threads, len(chunks)) > 1:
        with thread_pool(threads) as pool:
            list(pool.map(work, chunks))
    else:
        with one_blas_thread():
            for chunk in chunks:
                work(chunk)
