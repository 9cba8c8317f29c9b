"""How much the prover settles: `python -m benchmarks.proving [sharp] [random]`."""

import math
import resource
import time
from collections import Counter
from fractions import Fraction

import ivtheory as iv
from benchmarks.parts import chosen
from property_tests.formulas.sharp import SHARP, at_share
from property_tests.proving.random_inequalities import sides

SECONDS, COUNT = 20, 300


def sharp() -> None:
    """Each inequality of known constant, at that constant and at 0.97 times it."""
    for row in SHARP:
        for share in (Fraction(1), Fraction(97, 100)):
            start = time.perf_counter()
            result = iv.check(at_share(row, share))
            outcome = "proved" if result.proved else "open" if result else "refuted"
            print(f"{time.perf_counter() - start:5.1f} s  {outcome:8}{result.claim.statement}")
    print(f"peak: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB")


def settled(smaller: str, larger: str) -> tuple[str, Fraction | float]:
    """How the least constant was settled, and its proved upper bound."""
    deadline = time.perf_counter() + SECONDS
    ample = iv.conjecture(f"{smaller} <= 1000*({larger})")
    if found := iv.check(ample, examples=1, seconds=SECONDS / 2).counterexample:
        return "no constant" if found.comparison.right == 0 else "past 1,000", math.inf
    best = iv.maximize(f"({smaller}) / ({larger})", seconds=max(deadline - time.perf_counter(), 1))
    return "within 1%" if best.value >= 0.99 * best.upper else "open", best.upper


def random() -> None:
    """A proved bound is then searched, which raises an error if it has a counterexample."""
    counts, times = Counter[str](), []
    for seed in range(COUNT):
        smaller, larger = sides(seed)
        start = time.perf_counter()
        outcome, upper = settled(smaller, larger)
        times.append(time.perf_counter() - start)
        counts[outcome if times[-1] <= SECONDS else "late"] += 1
        if outcome not in ("within 1%", "no constant"):
            print(f"{outcome}: {smaller} against {larger}", flush=True)
        if upper < math.inf:
            counts["bounds searched"] += iv.check(f"{smaller} <= {upper}*({larger})").proved
    print(dict(counts), f"median {sorted(times)[COUNT // 2]:.2f} s, longest {max(times):.1f} s")


if __name__ == "__main__":
    for part in chosen(__doc__, sharp, random):
        part()
