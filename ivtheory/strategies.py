"""Hypothesis strategies for exact numbers, functions, networks and lines.

They draw small cases that shrink well, and often the degenerate ones on which claims fail.
"""

from ivtheory.claims._function_strategies import functions, intervals, rationals
from ivtheory.claims._network_strategies import (
    along_lines,
    graph_networks,
    matrices,
    maxmin_networks,
    networks,
)

__all__ = [
    "along_lines",
    "functions",
    "graph_networks",
    "intervals",
    "matrices",
    "maxmin_networks",
    "networks",
    "rationals",
]
