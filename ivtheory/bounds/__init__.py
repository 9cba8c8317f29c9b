"""Lipschitz bounds, certificates and class separation."""

from ivtheory.bounds._bound import Bound, Output
from ivtheory.bounds._lipschitz import METHODS, lipschitz_bound, lipschitz_bounds
from ivtheory.bounds._path import theorem_4_9_obstacle, variability_ceilings

__all__ = [
    "METHODS",
    "Bound",
    "Output",
    "lipschitz_bound",
    "lipschitz_bounds",
    "theorem_4_9_obstacle",
    "variability_ceilings",
]
