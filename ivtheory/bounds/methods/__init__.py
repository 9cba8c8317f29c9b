"""The methods that bound a Lipschitz constant from above. `_choice` lists them."""

from ivtheory.bounds.methods._choice import (
    METHODS,
    SECONDS,
    TIMED_METHODS,
    Method,
    lipschitz_bound,
    lipschitz_bounds,
    require_method,
)
from ivtheory.bounds.methods._exact import steepened
from ivtheory.bounds.methods._path import (
    scaled_ceilings,
    theorem_4_9_obstacle,
    variability_ceilings,
)

__all__ = [
    "METHODS",
    "SECONDS",
    "TIMED_METHODS",
    "Method",
    "lipschitz_bound",
    "lipschitz_bounds",
    "require_method",
    "scaled_ceilings",
    "steepened",
    "theorem_4_9_obstacle",
    "variability_ceilings",
]
