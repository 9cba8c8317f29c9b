"""Exact arrays and linear maps, with proved rounding and norms."""

from ivtheory.linalg._bound import Bound, exactly, product, square_root, total
from ivtheory.linalg._float_norm import float_norm, norm_near
from ivtheory.linalg._matrix import Indices, Matrix
from ivtheory.linalg._rational_array import Objects, RationalArray
from ivtheory.linalg._rounding import UNDERFLOW, normalized, normalized_integers, slack, sum_above

__all__ = [
    "UNDERFLOW",
    "Bound",
    "Indices",
    "Matrix",
    "Objects",
    "RationalArray",
    "exactly",
    "float_norm",
    "norm_near",
    "normalized",
    "normalized_integers",
    "product",
    "slack",
    "square_root",
    "sum_above",
    "total",
]
