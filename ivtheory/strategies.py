"""Hypothesis strategies for exact numbers, functions, networks and lines.

They draw small cases that shrink well, and often the degenerate ones on which claims fail.
"""

from ivtheory.claims.strategies import (
    along_lines,
    functions,
    graph_networks,
    intervals,
    matrices,
    maxmin_networks,
    networks,
    rationals,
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
