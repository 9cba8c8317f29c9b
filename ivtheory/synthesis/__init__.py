"""A function of one variable to its cheapest network."""

from ivtheory.synthesis._approximation import Sampling, parse_interval, sample_expression
from ivtheory.synthesis._evaluation import exact_function
from ivtheory.synthesis._expression import parse_expression
from ivtheory.synthesis._fit import Fit, best_fit, least_fit_bound
from ivtheory.synthesis._least import FAMILIES, least_bound, synthesize
from ivtheory.synthesis._radius import Separator, best_radius

__all__ = [
    "FAMILIES",
    "Fit",
    "Sampling",
    "Separator",
    "best_fit",
    "best_radius",
    "exact_function",
    "least_bound",
    "least_fit_bound",
    "parse_expression",
    "parse_interval",
    "sample_expression",
    "synthesize",
]
