"""A function of one variable to its cheapest network."""

from ivtheory.synthesis._fit import Fit, best_fit, least_fit_bound
from ivtheory.synthesis._least import FAMILIES, least_bound, synthesize
from ivtheory.synthesis._radius import Separator, best_radius

__all__ = [
    "FAMILIES",
    "Fit",
    "Separator",
    "best_fit",
    "best_radius",
    "least_bound",
    "least_fit_bound",
    "synthesize",
]
