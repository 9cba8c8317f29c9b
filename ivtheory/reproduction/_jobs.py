"""Independent jobs on several threads. NumPy does the work, and releases the interpreter lock."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from dataclasses import dataclass
from functools import partial

from ivtheory._support import Progress, thread_pool

_SECONDS_BETWEEN_REPORTS = 0.5


@dataclass(frozen=True)
class Job:
    """`work` calls its argument as it goes; that is also where it is stopped."""

    cost: float
    work: Callable[[Progress], None]


class _Stopped(Exception):
    pass


def run_jobs(jobs: Sequence[Job], *, workers: int, progress: Progress | None) -> None:
    """Run the dearest first, and report in percent. An error or an interrupt stops them all."""
    ordered = sorted(jobs, key=lambda job: -job.cost)
    shares, stop = [0.0] * len(ordered), threading.Event()

    def advance(index: int, done: int, total: int) -> None:
        if stop.is_set():
            raise _Stopped
        shares[index] = max(shares[index], done / max(total, 1))

    def run(index: int) -> None:
        try:
            advance(index, 0, 1)
            ordered[index].work(partial(advance, index))
            shares[index] = 1.0
        except _Stopped:
            return
        except BaseException:
            stop.set()
            raise

    with thread_pool(workers) as pool:
        try:
            waiting = {pool.submit(run, index) for index in range(len(ordered))}
            while waiting:
                finished, waiting = wait(waiting, _SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                if progress is not None:
                    done = sum(job.cost * share for job, share in zip(ordered, shares, strict=True))
                    progress(round(100 * done / sum(job.cost for job in ordered)), 100)
        finally:
            stop.set()
