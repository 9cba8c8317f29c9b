"""Hypothesis strategies: the public ones, and the parts that the catalogue and the search use."""

from ivtheory.claims.strategies._chains import ChainStrategy, maxmin_networks, networks
from ivtheory.claims.strategies._functions import FunctionStrategy, functions
from ivtheory.claims.strategies._graphs import graph_networks
from ivtheory.claims.strategies._lines import Lines, along_lines, in_every_norm, norm
from ivtheory.claims.strategies._numbers import (
    Matrices,
    Vectors,
    intervals,
    matrices,
    positive_rationals,
    rationals,
    rows,
)
from ivtheory.claims.strategies._rewritings import rewritings
from ivtheory.claims.strategies._tabular import Table, Tables, TableStrategy

__all__ = [
    "ChainStrategy",
    "FunctionStrategy",
    "Lines",
    "Matrices",
    "Table",
    "TableStrategy",
    "Tables",
    "Vectors",
    "along_lines",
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
