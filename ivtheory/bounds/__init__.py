"""Lipschitz bounds, certificates and class separation."""

from ivtheory.bounds._bound import Bound, Output
from ivtheory.bounds._certificates import Certificates, certify
from ivtheory.bounds._lipschitz import METHODS, lipschitz_bound, lipschitz_bounds
from ivtheory.bounds._path import theorem_4_9_obstacle, variability_ceilings
from ivtheory.bounds._separation import Separation, class_separation
from ivtheory.bounds._separation_classifier import SeparationClassifier
from ivtheory.bounds._separation_metric import require_p
from ivtheory.bounds._slope import steepest_slope

__all__ = [
    "METHODS",
    "Bound",
    "Certificates",
    "Output",
    "Separation",
    "SeparationClassifier",
    "certify",
    "class_separation",
    "lipschitz_bound",
    "lipschitz_bounds",
    "require_p",
    "steepest_slope",
    "theorem_4_9_obstacle",
    "variability_ceilings",
]
