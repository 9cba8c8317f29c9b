"""Running chunks of work on several threads, with BLAS held to one thread each."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np

_Chunk = TypeVar("_Chunk")

# More threads than this mostly wait for the interpreter lock.
_MOST_DEFAULT_WORKERS = 4
_LARGEST_REUSED_BYTES = 31 * 2**20


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_DEFAULT_WORKERS)


def run_chunks(work: Callable[[_Chunk], None], chunks: Sequence[_Chunk], workers: int) -> None:
    """Call `work` on every chunk. An error or an interrupt stops those that have not begun."""
    remaining, stop = iter(range(len(chunks))), threading.Event()

    def drain() -> None:
        try:
            for index in remaining:
                if stop.is_set():
                    return
                work(chunks[index])
        except BaseException:
            stop.set()
            raise

    # Once it has freed a block this large, glibc keeps smaller ones for reuse. Otherwise each
    # chunk's tables are returned to the system, and a tenth of the time goes on page faults.
    np.empty(_LARGEST_REUSED_BYTES, dtype=np.uint8)
    helpers = min(workers, len(chunks)) - 1
    with _BLAS.single_threaded(), ThreadPoolExecutor(max(helpers, 1)) as pool:
        futures = [pool.submit(drain) for _ in range(helpers)]
        drain()
        for future in futures:
            future.result()


@cache
def _controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _SharedLimit:
    """The limit is global to the process, so only the last of several callers may lift it."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def single_threaded(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_controller().limit(limits=1, user_api="blas"))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.close()


_BLAS = _SharedLimit()
