"""Theorem 4.9 and its relatives on millions of random networks. `ivtheory sweep` is the way in."""

from ivtheory.search.sweeps._plan import SWEPT, Family, Plan
from ivtheory.search.sweeps._run import CHECKPOINT, Finding, Sweep, run_sweep
from ivtheory.search.sweeps._tally import BINS_PER_UNIT, Tally, merged

__all__ = [
    "BINS_PER_UNIT",
    "CHECKPOINT",
    "SWEPT",
    "Family",
    "Finding",
    "Plan",
    "Sweep",
    "Tally",
    "merged",
    "run_sweep",
]
