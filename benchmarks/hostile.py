"""The guards against the exact engine: `python -m benchmarks.hostile [LINES [FIRST_SEED]]`.

Every line is given to each float engine directly, so any order of them is checked, with the extra
`fast` or without. It fails if an engine vouches for a measure that is off by more than 1e-9.

The networks are built to mislead the guard, and are up to 40 layers deep. This table shows how many
of 200,000 lines each engine vouched for, and the greatest error among those. The first two engines
are compiled, for the whole interval or in parts, and the others run in NumPy.

    networks           lines  compiled  in parts  bounded  measured  residues  error
    cancelling units  30,800     4,621     4,619    4,599     4,605    11,345  1e-11
    convolutions      15,360         0         0    2,736     2,736     9,593  2e-13
    deep gaussian     15,360       726       726      726     1,117    14,227  8e-13
    long rows         15,360     3,037     3,106    5,183     5,662     7,527  2e-10
    repeated units    46,160    13,940    13,940   14,324    14,415    20,762  2e-11
    small chains      46,160    22,356    22,489   24,777    24,777    39,810  1e-13
    sorts and pools   30,800         0         0    6,751     6,751    21,975  4e-14
"""

import math
import sys
from collections import Counter, defaultdict

from ivtheory.restriction.floats._engine import Bounded, Measured, WithResidues
from ivtheory.restriction.floats._stretch import Tuning
from property_tests.restriction.engines import COMPILED, in_numpy, measured_by
from property_tests.restriction.hostile import trial

_LINES_PER_NET = 80
_TUNING = Tuning(least_pixel_cells=0, most_pixel_rows=16)
_PASSES = {"bounded": Bounded, "measured": Measured, "with residues": WithResidues}
_ENGINES = COMPILED | {name: in_numpy(kind, _TUNING) for name, kind in _PASSES.items()}


def main(lines: int = 200_000, first_seed: int = 0) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    worst: dict[str, float] = defaultdict(float)
    has_failed = False
    for seed in range(first_seed, first_seed + math.ceil(lines / _LINES_PER_NET)):
        case = trial(seed, _LINES_PER_NET)
        counts[case.family]["lines"] += _LINES_PER_NET
        for name, engine in _ENGINES.items():
            job = measured_by([engine], case.net, case.lines, case.interval)
            errors = case.errors(job.measures[:4])[~job.is_open]
            if not (error := errors.max(initial=0)) <= 1e-9:
                print(f"seed {seed} ({case.family}): {name} is off by {error:.2g}", flush=True)
                has_failed = True
            counts[case.family][name] += len(errors)
            worst[case.family] = max(worst[case.family], error)
    print(f"| networks | lines | {' | '.join(_ENGINES)} | greatest error |")
    print("| --- " * (len(_ENGINES) + 3) + "|")
    for family, own in sorted(counts.items()):
        cells = family.replace("_", " "), *(f"{own[name]:,}" for name in ("lines", *_ENGINES))
        print(f"| {' | '.join(cells)} | {worst[family]:.1g} |")
    sys.exit(has_failed)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
