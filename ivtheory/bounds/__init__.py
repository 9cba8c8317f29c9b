"""Lipschitz bounds from above and below, certificates and attacks."""

from ivtheory.bounds._box import Box, require_box
from ivtheory.bounds._chord import Bracket, Chord
from ivtheory.bounds._problem import Output
from ivtheory.bounds._steepest import steepest_slope, steepest_slopes
from ivtheory.bounds.certificates import Attack, Certificates, attack, certify
from ivtheory.bounds.methods import (
    METHODS,
    SECONDS,
    TIMED_METHODS,
    lipschitz_bound,
    lipschitz_bounds,
    scaled_ceilings,
    theorem_4_9_obstacle,
    variability_ceilings,
)

__all__ = [
    "METHODS",
    "SECONDS",
    "TIMED_METHODS",
    "Attack",
    "Box",
    "Bracket",
    "Certificates",
    "Chord",
    "Output",
    "attack",
    "certify",
    "lipschitz_bound",
    "lipschitz_bounds",
    "require_box",
    "scaled_ceilings",
    "steepest_slope",
    "steepest_slopes",
    "theorem_4_9_obstacle",
    "variability_ceilings",
]
