"""Boxes of inputs."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from ivtheory._support import IVTheoryError, show
from ivtheory.algebra import brief
from ivtheory.linalg import Objects, RationalArray
from ivtheory.networks import Limits


class Box(NamedTuple):
    """The points with low <= x <= high. Both are arrays of Fraction."""

    low: Objects
    high: Objects


def require_box(box: Any, size: int) -> Box:
    if isinstance(box, str | dict | set) or not np.iterable(box) or len(ends := list(box)) != 2:
        raise IVTheoryError(f"box={show(box)} must be a pair (low, high), or None")
    sides = []
    for name, end in zip(("the box's low end", "the box's high end"), ends, strict=True):
        values = RationalArray.of(end, name)
        if values.shape and values.floats.size != size:
            raise IVTheoryError(
                f"{name} has {values.floats.size:,} entries, but the network has {size:,} inputs"
            )
        sides.append(np.broadcast_to(values.reshape(-1).fractions(), size))
    low, high = sides
    if (low > high).any():
        index = int(np.argmax(low > high))
        raise IVTheoryError(
            f"the box is empty: input {index} runs from {brief(low[index])} down to "
            f"{brief(high[index])}"
        )
    return Box(low, high)


def require_overlap(box: Box, limits: Limits | None) -> None:
    """A model that clips its inputs is constant outside its limits, so a box there is a mistake."""
    for index, (least, most) in enumerate(zip(*limits or ((), ()), strict=True)):
        low, high = box.low[index], box.high[index]
        if least < most and ((low < least and high <= least) or (high > most and low >= most)):
            raise IVTheoryError(
                f"the box has input {index} from {brief(low)} to {brief(high)}, outside the "
                f"model's own limits of {brief(least)} to {brief(most)}. A .nnet file takes raw "
                "inputs; for a box in normalised units, as ACAS Xu's are, use the ONNX model, or "
                "turn each limit x into x * range + mean"
            )


def box_around(centre: Objects, radius: Fraction, within: Box | None = None) -> Box:
    """The cube of this radius, cut down to what lies within another box."""
    low, high = centre - radius, centre + radius
    if within is None:
        return Box(low, high)
    return Box(np.maximum(low, within.low), np.minimum(high, within.high))
