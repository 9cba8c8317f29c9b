"""The search for counterexamples: random cases, climbing, shrinking and sweeps."""

from ivtheory.search._check import check, replay, saved_claim
from ivtheory.search._results import (
    CheckedCase,
    Counterexample,
    Result,
    case_text,
    counterexample_to_json,
    details,
    summary,
)
from ivtheory.search._shrinking import shrink
from ivtheory.search.annealing import Best, maximize

__all__ = [
    "Best",
    "CheckedCase",
    "Counterexample",
    "Result",
    "case_text",
    "check",
    "counterexample_to_json",
    "details",
    "maximize",
    "replay",
    "saved_claim",
    "shrink",
    "summary",
]
