"""The guards against the exact engine: `python -m benchmarks.hostile [LINES [FIRST_SEED]]`.

Every line is given to each float engine directly, so any order of them is checked, with the extra
`fast` or without. It fails if an engine vouches for a measure that is off by more than 1e-9.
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
