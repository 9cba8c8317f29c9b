"""Cores, and pools of threads or processes in which BLAS keeps to one thread."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_MOST_PROCESSES_ON_WINDOWS = 61


def core_count() -> int:
    """The cores that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores or 1


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread. Every thread that computes must enter this for itself.

    Some libraries keep a limit for each thread, and others one for the process. Restoring only
    what this call changed leaves both kinds as they were, however calls overlap.
    """
    found = [(library, library.get_num_threads()) for library in _blas(len(sys.modules))]
    changed = [(library, threads) for library, threads in found if threads not in (None, 1)]
    try:
        for library, _ in changed:
            library.set_num_threads(1)
        yield
    finally:
        for library, threads in changed:
            library.set_num_threads(threads)


@lru_cache(maxsize=1)
def _blas(_modules_loaded: int) -> Any:
    """The search takes milliseconds, and only an import can change its result."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def thread_pool(workers: int) -> Iterator[Executor]:
    """Leaving it drops the tasks that have not begun, and waits for the others."""
    from concurrent.futures import ThreadPoolExecutor

    with one_blas_thread():
        pool = ThreadPoolExecutor(workers)
        try:
            yield _Through(pool, _with_one_blas_thread)
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def process_pool(workers: int) -> Iterator[Executor]:
    """Leaving it stops every task, and so does the death of this process.

    Tasks must be importable, as the workers never run the user's script. With one worker, or in a
    process that may have no children, `submit` itself does the task.
    """
    if sys.platform == "win32":
        workers = min(workers, _MOST_PROCESSES_ON_WINDOWS)
    if workers > 1:
        from ivtheory._support import _processes

        if _processes.may_have_children():
            with _processes.pool_of(workers) as pool:
                yield _Through(_Through(pool, _processes.stoppably), _with_one_blas_thread)
            return
    yield _Through(_AtOnce(), _with_one_blas_thread)


def _with_one_blas_thread(task: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> _Result:
    with one_blas_thread():
        return task(*args, **kwargs)


class _Through(Executor):
    """An executor whose tasks are each called by `caller`."""

    def __init__(self, executor: Executor, caller: Callable[..., Any]) -> None:
        self._executor, self._caller = executor, caller

    def submit(
        self, fn: Callable[_Arguments, _Result], /, *args: _Arguments.args, **kw: _Arguments.kwargs
    ) -> Future[_Result]:
        return self._executor.submit(self._caller, fn, *args, **kw)


class _AtOnce(Executor):
    def submit(
        self, fn: Callable[_Arguments, _Result], /, *args: _Arguments.args, **kw: _Arguments.kwargs
    ) -> Future[_Result]:
        future: Future[_Result] = Future()
        try:
            future.set_result(fn(*args, **kw))
        except Exception as error:
            future.set_exception(error)
        return future
