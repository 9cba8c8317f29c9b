"""The search for counterexamples: random cases, and sweeps of random networks."""

from ivtheory.search._check import check, replay
from ivtheory.search._results import (
    Counterexample,
    Result,
    case_text,
    counterexample_to_json,
    summary,
)

__all__ = [
    "Counterexample",
    "Result",
    "case_text",
    "check",
    "counterexample_to_json",
    "replay",
    "summary",
]
