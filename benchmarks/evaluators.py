"""Speed, error and memory beside a peer: `python -m benchmarks.evaluators [WORKLOAD...]`."""

import multiprocessing
import statistics
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import psutil

from benchmarks.workloads import WORKLOADS

_ROUNDS = 5
# BLAS threads spin for a moment after a call, and would slow the next side.
_REST_SECONDS = 0.3


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    time.sleep(_REST_SECONDS)
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def _race(key: str) -> list[str]:
    workload = WORKLOADS[key]
    race = workload.prepare(workload.size)
    sides = race.ours, race.ours_on_one_thread, race.peer
    seconds = []
    for _ in range(_ROUNDS):
        times, (result, _, theirs) = zip(*map(_timed, sides), strict=True)
        seconds.append(times)
    ours, alone, peer = map(statistics.median, zip(*seconds, strict=True))
    ratios = [times[2] / times[0] for times in seconds]
    return [
        f"{workload.name}: {workload.size:,}",
        f"{workload.target:g}x {workload.peer}",
        f"**{peer / ours:.3g}x** ({min(ratios):.3g} to {max(ratios):.3g})",
        f"{peer / alone:.3g}x",
        *(f"{error:.1g}" for error in race.errors(result, theirs)),
        f"{result.rechecked.mean():.2%}" if hasattr(result, "rechecked") else "",
    ]


def _cost(key: str, factor: int) -> list[str]:
    """Time, and the most resident memory beyond the inputs, sampled every 2 ms."""
    race = WORKLOADS[key].prepare(WORKLOADS[key].size * factor)
    process, finished = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not finished.wait(0.002):
            sizes.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    race.ours()
    finished.set()
    watcher.join()
    seconds = statistics.median(_timed(race.ours)[0] for _ in range(3))
    return [f"{seconds:.3g} s", f"{(max(sizes) - sizes[0]) / 2**20:.0f} MiB"]


def _in_a_fresh_process(function: Callable[..., list[str]], *arguments: object) -> list[str]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def _print_header(*names: str) -> None:
    print()
    _print_row(list(names))
    _print_row(["---"] * len(names))


def main(keys: list[str]) -> None:
    if unknown := set(keys) - set(WORKLOADS):
        raise SystemExit(f"no workload {', '.join(unknown)}; there are {', '.join(WORKLOADS)}")
    _print_header(
        "work", "target", "speed", "on one thread", "our error", "peer's error", "rechecked"
    )
    for key in keys:
        _print_row(_in_a_fresh_process(_race, key))
    _print_header("work", "time", "peak memory", "time at 10x", "peak memory at 10x")
    for key in keys:
        small, large = (_in_a_fresh_process(_cost, key, factor) for factor in (1, 10))
        _print_row([WORKLOADS[key].name, *small, *large])


if __name__ == "__main__":
    main(sys.argv[1:] or list(WORKLOADS))
