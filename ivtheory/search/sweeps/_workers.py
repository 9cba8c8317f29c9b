"""Where chunks run: on local cores, or on a Dask cluster."""

import logging
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any, NamedTuple

from ivtheory._support import IVTheoryError, process_pool, show
from ivtheory.search.sweeps._chunk import Outcome, run_chunk
from ivtheory.search.sweeps._plan import Chunk

_CHUNKS_PER_WORKER = 2
_SECONDS_FOR_A_WORKER = 60


class Workers(NamedTuple):
    executor: futures.Executor
    room: Callable[[], int]
    """How many chunks may be out at a time, so that memory does not grow with the sweep."""

    def outcomes(self, chunks: Iterator[Chunk]) -> Iterator[tuple[Chunk, Outcome]]:
        flying: dict[futures.Future[Outcome], Chunk] = {}
        try:
            while True:
                for chunk in islice(chunks, max(self.room() - len(flying), 0)):
                    flying[self.executor.submit(run_chunk, chunk)] = chunk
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


@contextmanager
def local_workers(count: int) -> Iterator[Workers]:
    with process_pool(count) as pool:
        yield Workers(pool, lambda: _CHUNKS_PER_WORKER * count if count > 1 else 1)


@contextmanager
def dask_workers(address: str, *, seconds_to_connect: float = 10) -> Iterator[Workers]:
    try:
        import distributed
    except ImportError:
        raise IVTheoryError('--scheduler needs Dask: in a clone, pip install ".[dask]"') from None
    # Given no address, Dask would start a cluster of its own.
    if ":" not in address:
        raise IVTheoryError(f"--scheduler {show(address)} must be like tcp://127.0.0.1:8786")
    with ExitStack() as stack:
        # Dask logs a traceback for each failure that is reported below in one line.
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable(logging.ERROR)
        connect: Any = distributed.Client
        try:
            client = connect(address, timeout=seconds_to_connect, set_as_default=False)
        except (OSError, ValueError, TypeError, OverflowError) as error:
            raise IVTheoryError(
                f"cannot reach a Dask scheduler at {show(address)}: {error}"
            ) from error
        stack.callback(client.close)
        try:
            client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
        except TimeoutError:
            raise IVTheoryError(
                f"the scheduler at {address} has no workers; start one with: dask worker {address}"
            ) from None
        yield Workers(
            client.get_executor(pure=False),
            lambda: _CHUNKS_PER_WORKER * max(sum(client.nthreads().values()), 1),
        )
