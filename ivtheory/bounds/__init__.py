"""Lipschitz bounds and certificates."""

from ivtheory.bounds._certificates import Certificates, certify
from ivtheory.bounds._lipschitz import METHODS, lipschitz_bound, lipschitz_bounds
from ivtheory.bounds._path import theorem_4_9_obstacle, variability_ceilings
from ivtheory.bounds._problem import Output
from ivtheory.bounds._slope import steepest_slope

__all__ = [
    "METHODS",
    "Certificates",
    "Output",
    "certify",
    "lipschitz_bound",
    "lipschitz_bounds",
    "steepest_slope",
    "theorem_4_9_obstacle",
    "variability_ceilings",
]
