"""How soon the search refutes false conjectures: `python -m benchmarks.search [ID]...`.

Each runs on five seeds, with a minute for each, and one search to a core.

The search holds no code for any one of them. These four draw from `along_lines(networks())`, and
fell on every seed, after this many cases:

    false claim                                                            median   most
    I <= 2 k_2                                                                361  1,100
    pieces <= twice the hidden units                                          201    228
    I is at most 16 times the steepest slope                                  790  1,645
    a net has no more zeros on a line than one more than its hidden units     184    736
"""

import statistics
import sys

from ivtheory._support import core_count, process_pool
from property_tests.search.conjectures import CONJECTURES, refute

SEEDS = range(5)


def main(names: list[str]) -> None:
    print("| False conjecture | Refuted | Cases: median | most | Seconds: median | most |")
    print("| --- " * 6 + "|")
    with process_pool(core_count()) as pool:
        runs = {name: [pool.submit(refute, name, seed) for seed in SEEDS] for name in names}
        for name, futures in runs.items():
            fell, cases, seconds = zip(*(future.result() for future in futures), strict=True)
            cells = [
                CONJECTURES[name].statement.replace("|", "\\|").replace("_", "\\_"),
                f"{sum(fell)} of {len(fell)}",
                *(f"{pick(cases):,}" for pick in (statistics.median, max)),
                *(f"{pick(seconds):.1f}" for pick in (statistics.median, max)),
            ]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(CONJECTURES))
