"""What both float engines assume of float64, and when their results are good enough."""

from typing import Any

ROUNDOFF = 2.0**-53
"""A sum of n products, in any order, is off by at most about n times this, times their sizes."""
SPARE_TERMS = 3
"""Roundings beside those of a sum: of its weights, its bias, and the limits themselves."""
TINY = 2.0**-450
"""Limits and weights that are not zero are at least this, so no product of two underflows."""
TOLERANCE = 0.99e-9
"""A little under the 1e-9 that is promised, which leaves room for rounding the last sums."""


def is_accurate(
    total: Any, total_error: Any, intrinsic: Any, end_error: Any, lip: Any, slope_error: Any
) -> Any:
    """Whether V, I and the steepest slope keep the promise. It takes floats or arrays of them."""
    return (
        (total_error <= TOLERANCE * total)
        & (total_error + end_error <= TOLERANCE * intrinsic)
        & (slope_error <= TOLERANCE * lip)
        & (intrinsic - intrinsic == 0)
    )


def is_accurate_in_layer(intrinsic: Any, error: Any, largest: Any) -> Any:
    """Some of many units nearly cancel by chance, so the measure is the layer's largest I."""
    is_told_from_zero = (intrinsic == 0) | (intrinsic > error)
    return (error <= TOLERANCE * largest) & is_told_from_zero & (intrinsic - intrinsic == 0)
