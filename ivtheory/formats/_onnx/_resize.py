"""Resize and Upsample, by nearest neighbour or linear interpolation, one axis at a time."""

import math
from fractions import Fraction

import numpy as np

from ivtheory._support import IVTheoryError, show
from ivtheory.formats._lowering import Units
from ivtheory.formats._onnx._call import Call, Operator, checked_axes
from ivtheory.linalg import RationalArray, require_at_most

_LONGEST_AXIS = 2**16
_HALF = Fraction(1, 2)
_ROUNDINGS = {
    "round_prefer_floor": lambda x: math.ceil(x - _HALF),
    "round_prefer_ceil": lambda x: math.floor(x + _HALF),
    "floor": math.floor,
    "ceil": math.ceil,
}


def _targets(call: Call, shape: tuple[int, ...]) -> list[tuple[int, int, Fraction]]:
    """Each axis that is resized, with its new length and its scale."""
    axes = checked_axes(call.integers("axes") or range(len(shape)), len(shape))
    sizes, scales = call.integers("sizes"), call.setting("scales")
    given = [] if scales is None else scales.array.ravel().tolist()
    if bool(sizes) == bool(given) or len(sizes or given) != len(axes):
        raise IVTheoryError("it needs either sizes or scales, with one for each axis")
    if not all(0 < value < math.inf for value in sizes or given):
        raise IVTheoryError(f"its sizes or scales, {show(sizes or given)}, must be positive")
    if sizes:
        return [(axis, n, Fraction(n, shape[axis])) for axis, n in zip(axes, sizes, strict=True)]
    # Runtimes find the length in float32, where 10 times 0.7 is 7.
    return [
        (axis, int(np.float32(scale) * np.float32(shape[axis])), Fraction(scale))
        for axis, scale in zip(axes, given, strict=True)
    ]


def _origins(mode: str, old: int, new: int, scale: Fraction) -> list[Fraction]:
    if mode == "asymmetric":
        return [place / scale for place in range(new)]
    if new == 1 and mode != "half_pixel":
        return [Fraction(0)]
    if mode == "align_corners":
        return [Fraction(place * (old - 1), new - 1) for place in range(new)]
    return [(place + _HALF) / scale - _HALF for place in range(new)]


def _resize(call: Call) -> Units:
    units, plan = call.units(0), call.plan
    is_linear = call.choice("mode", "nearest", "linear", "bilinear") != "nearest"
    transform = call.choice(
        "coordinate_transformation_mode",
        *("asymmetric", "half_pixel", "pytorch_half_pixel", "align_corners"),
    )
    rounding = call.choice("nearest_mode", "floor", *_ROUNDINGS)
    call.choice("antialias", 0)
    call.choice("keep_aspect_ratio_policy", "stretch")
    # These matter only to cubic interpolation, antialiasing and tf_crop_and_resize.
    call.ignore("cubic_coeff_a", "exclude_outside", "extrapolation_value")
    for axis, length, scale in _targets(call, units.shape):
        old = units.shape[axis]
        if scale == 1:
            continue
        if scale < 1 and not is_linear and call.schema.since_version < 11:
            raise IVTheoryError("before opset 11, shrinking by nearest neighbour is not specified")
        require_at_most(length, _LONGEST_AXIS, "entries along a resized axis")
        plan.require_room((*units.shape[:axis], length, *units.shape[axis + 1 :]))
        origins = [
            min(max(x, Fraction(0)), old - 1) for x in _origins(transform, old, length, scale)
        ]
        if not is_linear:
            units = units.take([_ROUNDINGS[rounding](x) for x in origins], axis)
            continue
        terms = []
        for places, shares in (
            ([math.floor(x) for x in origins], [1 - x % 1 for x in origins]),
            ([math.ceil(x) for x in origins], [x % 1 for x in origins]),
        ):
            factors = RationalArray.of(shares).reshape(length, *[1] * (units.ndim - axis - 1))
            terms.append(plan.scale(units.take(places, axis), factors))
        units = plan.total(*terms)
    return units


RESIZING: dict[str, Operator] = {"Resize": _resize, "Upsample": _resize}
