"""Resize and Upsample, by nearest neighbour or linear interpolation, one axis at a time."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ivtheory._support import IVTheoryError, show
from ivtheory.formats._lowering import Units
from ivtheory.formats._onnx._call import Call, Operator, checked_axes
from ivtheory.linalg import RationalArray, require_at_most

_LONGEST_AXIS = 2**16
# onnxruntime takes a position this close to halfway for a tie.
_TIE = np.float32(1e-6)
_ROUNDINGS: dict[str, Callable[[NDArray[Any]], NDArray[Any]]] = {
    "round_prefer_floor": lambda x: np.floor(x) + (x % 1 - 0.5 > _TIE),
    "round_prefer_ceil": lambda x: np.floor(x) + (x % 1 - 0.5 >= -_TIE),
    "floor": np.floor,
    "ceil": np.ceil,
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


def _origins(mode: str, old: int, places: NDArray[Any], scale: Any) -> NDArray[Any]:
    """Where each place falls on the old axis, in the arithmetic of `places` and `scale`."""
    if mode == "asymmetric":
        origins = places / scale
    elif len(places) == 1 and mode != "half_pixel":
        origins = places
    elif mode == "align_corners":
        origins = places * (old - 1) / (len(places) - 1)
    else:
        origins = ((2 * places + 1) / scale - 1) / 2
    return np.asarray(np.clip(origins, 0, old - 1))


def _resize(call: Call) -> Units:
    units, tape = call.units(0), call.tape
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
    targets = _targets(call, units.shape)
    if all(length == units.shape[axis] for axis, length, _ in targets):
        return units
    for axis, length, scale in targets:
        old = units.shape[axis]
        if scale == 1:
            continue
        if scale < 1 and not is_linear and call.schema.since_version < 11:
            raise IVTheoryError("before opset 11, shrinking by nearest neighbour is not specified")
        require_at_most(length, _LONGEST_AXIS, "entries along a resized axis")
        tape.require_room((*units.shape[:axis], length, *units.shape[axis + 1 :]))
        if not is_linear:
            # An index is decided in float32, as runtimes do: exactly, 6 / 1.2f would be under 5.
            origins = _origins(transform, old, np.arange(length, dtype="f4"), np.float32(scale))
            units = units.take(_ROUNDINGS[rounding](origins).astype(np.intp), axis)
            continue
        origins = _origins(transform, old, RationalArray.of(np.arange(length)).fractions(), scale)
        terms = []
        for places, shares in (
            ([math.floor(x) for x in origins], [1 - x % 1 for x in origins]),
            ([math.ceil(x) for x in origins], [x % 1 for x in origins]),
        ):
            factors = RationalArray.of(shares).reshape(length, *[1] * (units.ndim - axis - 1))
            terms.append(tape.scale(units.take(places, axis), factors))
        units = tape.total(*terms)
    return units


RESIZING: dict[str, Operator] = {"Resize": _resize, "Upsample": _resize}
