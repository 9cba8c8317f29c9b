"""A function of one variable, or labelled samples, to the cheapest network."""

from ivtheory.syntax import exact_function, parse_expression
from ivtheory.synthesis._approximation import Sampling, parse_interval, sample_expression
from ivtheory.synthesis._fit import Fit, best_fit, least_fit_bound
from ivtheory.synthesis._least import FAMILIES, least_bound, synthesize
from ivtheory.synthesis._min_max import min_max_network
from ivtheory.synthesis._radius import Separator, best_radius
from ivtheory.synthesis._separating import MinMaxFit, fit_min_max

__all__ = [
    "FAMILIES",
    "Fit",
    "MinMaxFit",
    "Sampling",
    "Separator",
    "best_fit",
    "best_radius",
    "exact_function",
    "fit_min_max",
    "least_bound",
    "least_fit_bound",
    "min_max_network",
    "parse_expression",
    "parse_interval",
    "sample_expression",
    "synthesize",
]
