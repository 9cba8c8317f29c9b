"""Hypothesis strategies: the public ones, and the parts that the built-in claims share."""

from ivtheory.claims.strategies._functions import (
    draw_number,
    functions,
    intervals,
    positive_rationals,
    rationals,
    rows,
)
from ivtheory.claims.strategies._networks import (
    along_lines,
    graph_networks,
    in_every_norm,
    matrices,
    maxmin_networks,
    networks,
    norm,
)
from ivtheory.claims.strategies._rewritings import rewritings

__all__ = [
    "along_lines",
    "draw_number",
    "functions",
    "graph_networks",
    "in_every_norm",
    "intervals",
    "matrices",
    "maxmin_networks",
    "networks",
    "norm",
    "positive_rationals",
    "rationals",
    "rewritings",
    "rows",
]
