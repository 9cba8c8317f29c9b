"""Where chunks run: in this process, on local cores, or on a Dask cluster."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import ExitStack
from itertools import islice
from typing import Any

from threadpoolctl import threadpool_limits

from ivtheory._support import IVTheoryError, show
from ivtheory.search.sweeps._chunk import Outcome, run_chunk
from ivtheory.search.sweeps._plan import Chunk

Outcomes = Iterator[tuple[Chunk, Outcome]]

_CHUNKS_PER_WORKER = 2
_SECONDS_TO_CONNECT = 10
_SECONDS_FOR_A_WORKER = 60


def core_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores or 1


def run_locally(chunks: Iterator[Chunk], workers: int, stack: ExitStack) -> Outcomes:
    """`stack` takes over whatever must be shut down."""
    if workers == 1:
        stack.enter_context(threadpool_limits(1))
        return ((chunk, run_chunk(chunk)) for chunk in chunks)
    context = multiprocessing.get_context("spawn")
    pool = futures.ProcessPoolExecutor(workers, mp_context=context, initializer=_start_worker)
    stack.callback(pool.shutdown, cancel_futures=True)
    return _as_finished(pool, chunks, lambda: workers)


def run_on_dask(chunks: Iterator[Chunk], address: str, stack: ExitStack) -> Outcomes:
    try:
        import distributed
    except ImportError:
        raise IVTheoryError('--scheduler needs Dask: in a clone, pip install ".[dask]"') from None
    # Given no address, Dask would start a cluster of its own.
    if ":" not in address:
        raise IVTheoryError(f"--scheduler {show(address)} must be like tcp://127.0.0.1:8786")
    # Dask logs a traceback for each failure that is reported below in one line.
    stack.callback(logging.disable, logging.root.manager.disable)
    logging.disable(logging.ERROR)
    connect: Any = distributed.Client
    try:
        client = connect(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError, OverflowError) as error:
        raise IVTheoryError(f"cannot reach a Dask scheduler at {show(address)}: {error}") from error
    stack.callback(client.close)
    try:
        client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
    except TimeoutError:
        raise IVTheoryError(
            f"the scheduler at {address} has no workers; start one with: dask worker {address}"
        ) from None
    executor = client.get_executor(pure=False)
    return _as_finished(executor, chunks, lambda: sum(client.nthreads().values()))


def _as_finished(
    executor: futures.Executor, chunks: Iterator[Chunk], workers: Callable[[], int]
) -> Outcomes:
    """Only a few chunks are handed out at a time, so memory does not grow with the sweep."""
    flying: dict[futures.Future[Outcome], Chunk] = {}
    try:
        while True:
            room = _CHUNKS_PER_WORKER * max(workers(), 1) - len(flying)
            for chunk in islice(chunks, max(room, 0)):
                flying[executor.submit(run_chunk, chunk)] = chunk
            if not flying:
                return
            for future in futures.wait(flying, return_when=futures.FIRST_COMPLETED).done:
                yield flying.pop(future), future.result()
    except IVTheoryError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".removesuffix(": ")
        raise IVTheoryError(
            f"the sweep lost a worker or its scheduler ({cause}). With --out, the same command "
            "resumes it"
        ) from error


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threadpool_limits(1)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A pool's workers would otherwise wait for ever on a parent that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
