"""A formula, or Theorem 4.9 and its relatives, on millions of random networks."""

from ivtheory.search.sweeps._plan import Family, SweepPlan
from ivtheory.search.sweeps._run import CHECKPOINT, Finding, Sweep, run_sweep
from ivtheory.search.sweeps._tally import BINS_PER_UNIT, Tally, merged

__all__ = [
    "BINS_PER_UNIT",
    "CHECKPOINT",
    "Family",
    "Finding",
    "Sweep",
    "SweepPlan",
    "Tally",
    "merged",
    "run_sweep",
]
