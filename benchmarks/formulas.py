"""How fast formulas are searched: `python -m benchmarks.formulas [speed] [verdicts] [extremes]`.

Every time is wall time on all cores, from the call to its result, starting the workers included.
"""

import time
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import TypeVar

import ivtheory as iv
from benchmarks.parts import chosen
from ivtheory.claims import CLAIMS
from ivtheory.search import summary
from ivtheory.strategies import along_lines, networks

_Result = TypeVar("_Result")

SEEDS = range(5)
SOFT_THRESHOLD = "relu(t - 1) - relu(-t - 1)"
N_ACTIVATION = "t + 1 - 2*relu(t + 1/2) + 2*relu(t - 1/2)"
# An expression, the width and depth and activation, and a value at or just under its supremum.
EXTREMES = [
    ("pieces", 3, 2, "relu", "16"),
    ("pieces", 4, 2, "relu", "25"),
    ("pieces", 3, 3, "relu", "64"),
    ("pieces", 4, 3, "relu", "125"),
    ("I / kinf", 4, 2, SOFT_THRESHOLD, "7.99"),
    ("I / kinf", 4, 4, N_ACTIVATION, "161.9"),
]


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
    # The compiler runs once, ever, and is not timed.
    iv.maximize("I / k2", width=2, examples=300_000)
    for claim, seconds in [(plain, 3), *((formula, 10) for formula in formulas)]:
        result, took = timed(partial(iv.check, claim, seconds=seconds))
        print(f"{claim.statement or 'in Python'}: {result.examples / took:,.0f} nets a second")


def verdicts() -> None:
    for text in ("I <= 4*k2",):
        for seed in SEEDS:
            result, took = timed(partial(iv.check, iv.conjecture(text), seconds=20, seed=seed))
            print(f"{text}, seed {seed}, {took:.1f} s: {summary(result)}", flush=True)


def extremes() -> None:
    """A search of up to 60 s stops once it reaches the known value."""
    for text, width, depth, activation, known in EXTREMES:
        search = partial(iv.maximize, text, width=width, depth=depth, activation=activation)
        runs = [timed(partial(search, target=known, seconds=60, seed=seed)) for seed in SEEDS]
        cells = [
            f"{took:.1f} s" if best.value >= Fraction(known) else f"only {float(best.value):.3f}"
            for best, took in runs
        ]
        print(f"{text} = {known}, width {width}, depth {depth}: {', '.join(cells)}", flush=True)


if __name__ == "__main__":
    for part in chosen(__doc__, speed, verdicts, extremes):
        part()
