"""Claims as data, the strategies that draw their cases, and the built-in claims."""

from ivtheory.claims._claim import Case, Claim, cases, compare
from ivtheory.claims._comparison import Comparison
from ivtheory.claims._evidence import EVIDENCE
from ivtheory.claims._function_strategies import functions, intervals, rationals
from ivtheory.claims._network_strategies import (
    along_lines,
    graph_networks,
    matrices,
    maxmin_networks,
    networks,
)
from ivtheory.claims._registry import CLAIMS, find_claim

__all__ = [
    "CLAIMS",
    "EVIDENCE",
    "Case",
    "Claim",
    "Comparison",
    "along_lines",
    "cases",
    "compare",
    "find_claim",
    "functions",
    "graph_networks",
    "intervals",
    "matrices",
    "maxmin_networks",
    "networks",
    "rationals",
]
