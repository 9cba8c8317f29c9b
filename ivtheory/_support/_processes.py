"""Worker processes that leave the user's script alone, and end with their pool or their parent.

loky 3.7 would replace little of this. Its workers print tracebacks if Ctrl-C comes as they start,
and killing them raises an error if a task has been cancelled.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection, wait
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType
from typing import Any

_SECONDS_TO_SEND_A_RESULT = 2
# These reach a BLAS that is first loaded during a task.
_THREAD_SETTINGS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

_starting = threading.Lock()
# A worker that ended halfway through sending a result would leave its pool waiting for the rest.
_between_tasks = threading.Lock()


def may_have_children() -> bool:
    return not multiprocessing.current_process().daemon


@contextmanager
def pool_of(workers: int) -> Iterator[Executor]:
    watched, held = multiprocessing.Pipe(duplex=False)
    pool = ProcessPoolExecutor(workers, _Context(), _start_worker, (watched,))
    with watched:
        try:
            yield pool
        finally:
            held.close()
            pool.shutdown(cancel_futures=True)


def stoppably(task: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    _between_tasks.release()
    try:
        return task(*args, **kwargs)
    finally:
        _between_tasks.acquire()


class _Worker(SpawnProcess):
    def start(self) -> None:
        with _starting, ExitStack() as stack:
            # A spawned process first runs its parent's script, which may have no __main__ guard.
            stack.callback(sys.modules.__setitem__, "__main__", sys.modules["__main__"])
            sys.modules["__main__"] = ModuleType("__main__")
            if sys.platform != "win32":
                # The worker inherits the mask, so Ctrl-C during its imports prints no traceback.
                mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
                stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
            super().start()


class _Context(SpawnContext):
    Process = _Worker


def _start_worker(watched: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.update(dict.fromkeys(_THREAD_SETTINGS, "1"))
    _between_tasks.acquire()
    threading.Thread(target=_exit_when_closed, args=(watched,), daemon=True).start()


def _exit_when_closed(watched: Connection) -> None:
    wait([watched])
    _between_tasks.acquire(timeout=_SECONDS_TO_SEND_A_RESULT)
    os._exit(1)
