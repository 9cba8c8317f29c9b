"""A formula or an expression, or Theorem 4.9 and its relatives, on millions of random cases."""

from ivtheory.search.sweeps._moments import Moments
from ivtheory.search.sweeps._plan import SweepPlan
from ivtheory.search.sweeps._results import (
    QUANTILES,
    Averages,
    Finding,
    Sweep,
    range_text,
    tally_figures,
)
from ivtheory.search.sweeps._run import CHECKPOINT, run_sweep, sweep
from ivtheory.search.sweeps._tally import BINS_PER_UNIT, Tally

__all__ = [
    "BINS_PER_UNIT",
    "CHECKPOINT",
    "QUANTILES",
    "Averages",
    "Finding",
    "Moments",
    "Sweep",
    "SweepPlan",
    "Tally",
    "range_text",
    "run_sweep",
    "sweep",
    "tally_figures",
]
