"""Claims as data, the search for their counterexamples, and sweeps of random networks."""

from ivtheory.claims._check import check, replay
from ivtheory.claims._claim import Claim
from ivtheory.claims._comparison import Comparison
from ivtheory.claims._evidence import EVIDENCE
from ivtheory.claims._registry import CLAIMS, find_claim
from ivtheory.claims._results import Counterexample, Result, counterexample_to_json, summary

__all__ = [
    "CLAIMS",
    "EVIDENCE",
    "Claim",
    "Comparison",
    "Counterexample",
    "Result",
    "check",
    "counterexample_to_json",
    "find_claim",
    "replay",
    "summary",
]
