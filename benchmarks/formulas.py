"""How fast formulas are searched: `python -m benchmarks.formulas [speed] [verdicts] [records]`.

Every time is wall time on all cores, from the call to its result, starting the workers included.
"""

import argparse
import time
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import TypeVar

import ivtheory as iv
from ivtheory.claims import CLAIMS
from ivtheory.search import summary
from ivtheory.strategies import along_lines, networks

_Result = TypeVar("_Result")

SEEDS = range(5)
# The largest I / (2 k_2) by (width, depth) that was known before `maximize` was written.
RECORDS = {
    (2, 2): "1.414",
    (3, 2): "1.506",
    (4, 2): "1.668",
    (6, 2): "1.844",
    (2, 3): "1.800",
    (3, 3): "2.211",
    (4, 3): "2.561",
}
NEAR = Fraction(98, 100)


def timed(work: Callable[[], _Result]) -> tuple[_Result, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def speed() -> None:
    """On 1-4-4-4-1 nets: a Python claim, whose every case is checked exactly, and two formulas."""
    nets = networks(max_inputs=1, min_width=4, min_hidden_layers=3)
    plain = iv.Claim("plain", "", strategy=along_lines(nets), check=CLAIMS["theorem-4.9"].check)
    formulas = [
        iv.conjecture(text, widths=(4,), depths=(3,)) for text in ("I <= 2*kinf", "I <= 9*k2")
    ]
    for claim, seconds in [(plain, 3), *((formula, 10) for formula in formulas)]:
        result, took = timed(partial(iv.check, claim, seconds=seconds))
        print(f"{claim.statement or 'in Python'}: {result.examples / took:,.0f} nets a second")


def verdicts() -> None:
    for text in ("I <= 4*k2", "I <= 2*kinf"):
        for seed in SEEDS:
            result, took = timed(partial(iv.check, iv.conjecture(text), seconds=20, seed=seed))
            print(f"{text}, seed {seed}, {took:.1f} s: {summary(result)}", flush=True)


def records() -> None:
    """A search of up to 60 s stops once it is within 2% of the record."""
    for (width, depth), record in RECORDS.items():
        target = NEAR * Fraction(record)
        search = partial(iv.maximize, "I / (2*k2)", width=width, depth=depth, target=target)
        runs = [timed(partial(search, seconds=60, seed=seed)) for seed in SEEDS]
        cells = [
            f"{took:.1f} s" if best.value >= target else f"only {float(best.value):.3f}"
            for best, took in runs
        ]
        print(f"width {width}, depth {depth}, {record}: {', '.join(cells)}", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (speed, verdicts, records)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    for name in parser.parse_args().parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
