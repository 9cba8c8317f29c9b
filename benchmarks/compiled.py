"""Where the compiled engine's time goes, and what it gains: `python -m benchmarks.compiled`.

Times are CPU time on one thread. The share of the matrix products is the time that a second kernel
adds, which does each of them twice. The second is from a warm cache, so the share is a lower limit.

Only the units that are on at a knot are multiplied. Most of the other time goes on finding where
each unit switches, and on the limits on errors.
"""

import os
import time
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

from benchmarks.workloads import WORKLOADS
from ivtheory._support import compiled
from ivtheory.restriction.compiled import _kernel, _product
from ivtheory.restriction.compiled._lanes import inlined

_SIZES = {"shallow": 3000, "tiny": 30_000, "acas": 1000, "deep": 100}
_ROUNDS = 5


def _twice(step: Callable[..., Any]) -> Callable[..., Any]:
    def both(*arguments: Any) -> Any:
        step(*arguments)
        return step(*arguments)

    return inlined(both)


def _seconds(work: Callable[[], Any]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    races = {key: WORKLOADS[key].prepare(size) for key, size in _SIZES.items()}
    races["tiny"].ours()
    # The first kernel is now machine code, so only the second sees these.
    parts: list[tuple[Any, str]] = [(_product, "_fill"), (_kernel, "multiply_line")]
    for module, name in parts:
        setattr(module, name, _twice(getattr(module, name)))
    vars(_kernel)["multiply"] = inlined(vars(_product.multiply)["py_func"])
    doubled = compiled(_kernel._measure_lines, cache=False, _nrt=False)
    print("| work | in matrix products | speed over NumPy alone |")
    print("| --- " * 3 + "|")
    for key, race in races.items():
        plain, twice = [], []
        for _ in range(_ROUNDS):
            plain.append(_seconds(race.ours_on_one_thread))
            with patch.object(_kernel, "measure_lines", doubled):
                twice.append(_seconds(race.ours_on_one_thread))
        with patch.dict(os.environ, NUMBA_DISABLE_JIT="1"):
            without = _seconds(race.ours_on_one_thread)
        share, gain = min(twice) / min(plain) - 1, without / min(plain)
        print(f"| {WORKLOADS[key].name} | {share:.0%} | {gain:.2g}x |", flush=True)


if __name__ == "__main__":
    main()
