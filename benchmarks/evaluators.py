"""Speed, error and memory beside a peer: `python -m benchmarks.evaluators [WORKLOAD...]`.

The 784-500-10 network has seeded Gaussian weights. The small networks run over t in [-4, 4], ACAS
Xu between random points of [-0.5, 0.5]^5, and the ResNets between random images.

Memory includes the results. In the regioncam rows it is measured after a first call has loaded the
compiled engine. regioncam gets its arrays ready-made, and is not charged for working out I from its
vertices.

The error is taken over the first 50, 1,000, 200 and 10 lines of the regioncam rows, and over a 64th
of a segment for a ResNet. For the forward pass it is that of 20 outputs.
"""

import argparse
import multiprocessing
import statistics
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import psutil

from benchmarks.workloads import WORKLOADS

# BLAS threads spin for a moment after a call, and would slow the next side.
_REST_SECONDS = 0.3


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    time.sleep(_REST_SECONDS)
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def peak_memory(work: Callable[[], Any]) -> str:
    """The most resident memory that the work adds, sampled every 2 ms."""
    process, finished = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not finished.wait(0.002):
            sizes.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        work()
    finally:
        finished.set()
        watcher.join()
    return f"{(max(sizes) - sizes[0]) / 2**20:.0f} MiB"


def _on_two_processes(half: Callable[[int], Any]) -> float:
    """They are forked, so they start at once, with the arrays ready-made."""
    pair = [multiprocessing.get_context("fork").Process(target=half, args=(i,)) for i in (0, 1)]
    start = time.perf_counter()
    for process in pair:
        process.start()
    for process in pair:
        process.join()
    return time.perf_counter() - start


def _race(key: str, rounds: int) -> list[str]:
    workload = WORKLOADS[key]
    race = workload.prepare(workload.size)
    if race.peer_on_half is not None:
        race.ours()  # The first call loads or compiles the kernel.
    memory = peak_memory(race.ours)
    seconds = []
    for _ in range(rounds):
        times, (result, theirs) = zip(*map(_timed, (race.ours, race.peer)), strict=True)
        seconds.append(times)
    ours, peer = map(statistics.median, zip(*seconds, strict=True))
    ratios = [times[1] / times[0] for times in seconds]
    return [
        f"{workload.name}: {workload.size:,}",
        f"{ours:.2g} s",
        memory,
        workload.peer,
        f"**{peer / ours:.3g}x** ({min(ratios):.3g} to {max(ratios):.3g})",
        f"{peer / _timed(race.ours_on_one_thread)[0]:.3g}x",
        f"{_on_two_processes(race.peer_on_half) / ours:.3g}x" if race.peer_on_half else "",
        *(f"{error:.1g}" for error in race.errors(result, theirs)),
        f"{result.rechecked.mean():.2%}" if hasattr(result, "rechecked") else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("keys", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.keys) - set(WORKLOADS):
        parser.error(f"no workload {', '.join(unknown)}; there are {', '.join(WORKLOADS)}")
    speeds = "speed | on one thread | peer on two processes"
    print(f"| work | time | memory | peer | {speeds} | our error | peer's | rechecked |")
    print("| --- " * 10 + "|")
    for key in options.keys or WORKLOADS:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            print(f"| {' | '.join(pool.submit(_race, key, options.rounds).result())} |", flush=True)


if __name__ == "__main__":
    main()
