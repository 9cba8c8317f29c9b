"""What a data set's inputs are divided by. The choice never depends on which rows a file holds.

Type and shape settle it, or the network's own record does. Where neither does, values can only
confirm the usual reading, or lead to a refusal.
"""

import math
from fractions import Fraction

import numpy as np

from ivtheory._support import Array, IVTheoryError
from ivtheory.algebra import Number, brief, to_float, to_fraction

_BRIGHTEST = 255
_FEWEST_PIXELS = 256
SCALE_ADVICE = (
    "Give --divide-by 255 if they are pixels, or --divide-by 1 to keep them as they are (in "
    "Python, divide_by=255 or 1)"
)


def require_divisor(divide_by: Number | None) -> Fraction | None:
    divisor = None if divide_by is None else to_fraction(divide_by, "divide_by")
    if divisor is not None and divisor <= 0:
        raise IVTheoryError(f"divide_by={brief(divisor)} must be positive")
    return divisor


def is_image_size(count: int) -> bool:
    """True for the size of a square image, grey or in colour, from 16 by 16."""
    sides = (math.isqrt(count // channels) ** 2 * channels for channels in (1, 3))
    return count >= _FEWEST_PIXELS and count in sides


def usual_divisor(values: Array, shape: tuple[int, ...], source: str) -> Fraction:
    """`values` has a row for each sample, and `shape` is that of one sample in the file."""
    low, high, size = values.min(), values.max(), values.shape[1]
    is_image = len(shape) > 1 or is_image_size(size)
    if values.dtype == np.uint8:
        if is_image and high > 1:
            return Fraction(_BRIGHTEST)
        if not is_image and high <= 1:
            return Fraction(1)
    elif size < _FEWEST_PIXELS or low < 0 or not 1 < high <= _BRIGHTEST or not _are_whole(values):
        return Fraction(1)
    elif (low, high) == (0, _BRIGHTEST) and is_image:
        return Fraction(_BRIGHTEST)
    raise IVTheoryError(
        f"{source} has {size:,} whole number{'s' * (size > 1)} in each sample, from {low:g} to "
        f"{high:g}, which may be pixels or counts. {SCALE_ADVICE}"
    )


def recorded_divisor(values: Array, divisor: Fraction, source: str) -> Fraction:
    """The divisor that a network records, unless the file looks as if it had been applied."""
    if divisor >= _BRIGHTEST and _are_scaled(values) and not _are_whole(values):
        raise IVTheoryError(
            f"the network's inputs were divided by {brief(divisor)}, but those in {source} already "
            f"lie in [-1, 1]. Give --divide-by 1 if they are scaled, or --divide-by "
            f"{brief(divisor)} if not (in Python, divide_by=)"
        )
    return divisor


def worth_recording(values: Array, divisor: Fraction) -> Fraction | None:
    """A file that was scaled before it was saved says nothing about other files' units."""
    return None if divisor == 1 and _are_scaled(values) else divisor


def scaling_notice(values: Array, divisor: Fraction, reason: str) -> str:
    low, high = to_float(values.min()), to_float(values.max())
    action = "not scaled" if divisor == 1 else f"divided by {brief(divisor)}"
    return f"The inputs run from {low:.6g} to {high:.6g} in the file, and are {action}{reason}."


def may_be_pixels(point: Array) -> bool:
    """For a point or a line, which has no type or network's record to go by."""
    return point.shape[-1] >= 64 and 127 < abs(point).max() <= _BRIGHTEST and _are_whole(point)


def _are_scaled(values: Array) -> bool:
    return bool(values.min() >= -1 and values.max() <= 1)


def _are_whole(values: Array) -> bool:
    return values.dtype.kind != "f" or all(np.all(row == np.floor(row)) for row in values)
