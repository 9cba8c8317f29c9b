"""The search for counterexamples: random cases, climbing, shrinking and sweeps.

A Python claim is climbed one exact case at a time, by editing the tape of its strategy's choices.
A formula is annealed in floats, a population at a time, and its family draws and moves the cases.
Both use the same moves of a chain's layers, and only an exact check ever gives a verdict.

The search of a Python claim draws 100 random cases, and a thinning share after that. Its edits
change numbers, move kinks, scale layers, add units, and compose a net with itself. It shrinks a
counterexample by dropping layers, units and knots, and then making the numbers plain, for up to
6,000 cases or about five minutes.
"""

from ivtheory.search._budget import require_seconds
from ivtheory.search._case_json import write_value
from ivtheory.search._case_text import case_text
from ivtheory.search._check import check, replay, saved_claim
from ivtheory.search._coverage import Coverage
from ivtheory.search._discovery import Discovery, discover
from ivtheory.search._results import (
    CheckedCase,
    Counterexample,
    Result,
    counterexample_to_json,
    details,
    summary,
    title_of,
)
from ivtheory.search._shrinking import shrink
from ivtheory.search.annealing import Best, maximize
from ivtheory.search.sweeps import Averages, Sweep, sweep

__all__ = [
    "Averages",
    "Best",
    "CheckedCase",
    "Counterexample",
    "Coverage",
    "Discovery",
    "Result",
    "Sweep",
    "case_text",
    "check",
    "counterexample_to_json",
    "details",
    "discover",
    "maximize",
    "replay",
    "require_seconds",
    "saved_claim",
    "shrink",
    "summary",
    "sweep",
    "title_of",
    "write_value",
]
