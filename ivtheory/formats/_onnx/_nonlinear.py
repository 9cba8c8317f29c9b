"""Activations, maxima and sorting."""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from ivtheory._support import IVTheoryError
from ivtheory.algebra import ABS, IDENTITY, RELU, PiecewiseLinear, affine, clamp, leaky_relu
from ivtheory.formats._limits import MAX_NODES
from ivtheory.formats._lowering import Units
from ivtheory.formats._onnx._affine import reduction_groups
from ivtheory.formats._onnx._call import Call, Operator, Result, checked_axis, require_broadcast
from ivtheory.formats._onnx._values import Constant, Signal, Unusable
from ivtheory.linalg import RationalArray, distinct, require_at_most

_LONGEST_SORT = 64
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


def _bend(
    call: Call,
    units: Units,
    family: Callable[..., PiecewiseLinear],
    *parameters: RationalArray,
) -> Units:
    """Each unit through the family's function for its own values of the parameters."""
    shape = call.tape.broadcast(*(parameter.shape for parameter in parameters))
    tables, codes = zip(*map(distinct, parameters), strict=True)
    keys = np.stack([np.broadcast_to(code, shape).ravel() for code in codes], axis=1)
    cases, choices = np.unique(keys, axis=0, return_inverse=True)
    require_at_most(len(cases), 10 * MAX_NODES, "distinct activations")
    functions = [family(*map(np.take, tables, case)) for case in cases]
    if all(function == IDENTITY for function in functions):
        return np.broadcast_to(units, call.tape.broadcast(units.shape, shape))
    return call.tape.bend(units, functions, choices.reshape(shape))


def _prelu(call: Call) -> Units:
    units, slope = call.units(0), call.constant(1).exact()
    require_broadcast("slope", slope.shape, units.shape)
    return _bend(call, units, leaky_relu, slope)


def _hard_sigmoid(call: Call) -> Units:
    def function(alpha: Fraction, beta: Fraction) -> PiecewiseLinear:
        return clamp((0, 1)).compose(affine(alpha, beta))

    return _bend(call, call.units(0), function, call.number("alpha"), call.number("beta"))


def _shrink(call: Call) -> Units:
    width = call.attribute("lambd")
    if call.attribute("bias") != width or width < 0:
        raise IVTheoryError("it is continuous only if its bias equals its lambd")
    function = PiecewiseLinear([(-width, 0), (width, 0)], left_slope=1, right_slope=1)
    return call.tape.bend(call.units(0), [function])


def _thresholded_relu(call: Call) -> Units:
    if call.attribute("alpha") != 0:
        raise IVTheoryError("it is continuous only if its alpha is 0")
    return call.tape.bend(call.units(0), [RELU])


def _clamped(call: Call, units: Units, low: Constant | None, high: Constant | None) -> Units:
    """min(max(units, low), high). Exporters write the largest float32 for "no bound"."""

    def split(bound: Constant | None, sign: int) -> tuple[RationalArray, RationalArray]:
        if bound is None:
            return RationalArray.of(0), RationalArray.of(0)
        outward = sign * bound.array.astype(np.float64)
        is_huge = (outward == _LARGEST_FLOAT32) | (outward == np.finfo(np.float64).max)
        if is_huge.any():
            call.notice("A clipping bound at the largest float is read as no bound.")
        is_bound = ~is_huge & (outward != math.inf)
        if not is_bound.all():
            bound = Constant(np.where(is_bound, sign * outward, 0), name=bound.name)
        return bound.exact(), RationalArray.of(np.asarray(is_bound))

    def function(a: Fraction, has_a: Fraction, b: Fraction, has_b: Fraction) -> PiecewiseLinear:
        if has_a and has_b and a >= b:
            return affine(0, b)
        return clamp((a if has_a else -math.inf, b if has_b else math.inf))

    return _bend(call, units, function, *split(low, -1), *split(high, 1))


def _clip(call: Call) -> Units:
    is_early = "min" in call.schema.attributes
    low, high = (
        None if is_early and name not in call.attributes else call.setting(name)
        for name in ("min", "max")
    )
    units = call.units(0)
    if any(bound is not None and bound.array.size != 1 for bound in (low, high)):
        raise IVTheoryError("its min and max must be single numbers")
    return _clamped(call, units, low, high).reshape(units.shape)


def _extreme(call: Call) -> Units:
    tensors, is_max = call.tensors(), call.operator == "Max"
    varying = [call.units(i) for i, tensor in enumerate(tensors) if isinstance(tensor, Signal)]
    units = varying[0]
    if len(varying) > 1:
        units = (call.tape.largest if is_max else call.tape.smallest)(call.tape.stack(varying))
    for bound in tensors:
        if isinstance(bound, Constant):
            units = _clamped(call, units, *((bound, None) if is_max else (None, bound)))
    return units


def _top_k(call: Call) -> list[Result]:
    """GroupSort layers export as this."""
    units, tape = call.units(0), call.tape
    axis = checked_axis(call.attribute("axis"), units.ndim)
    count = call.attribute("k") if "k" in call.schema.attributes else int(call.indices(1).item())
    call.choice("sorted", 1)
    units, length = np.moveaxis(units, axis, -1), units.shape[axis]
    if not 1 <= count <= length:
        raise IVTheoryError(f"it takes {count} of {length} entries")
    is_descending = call.choice("largest", 1, 0)
    if count == 1:
        units = (tape.largest if is_descending else tape.smallest)(units)[..., None]
    else:
        require_at_most(length, _LONGEST_SORT, "entries in one sorted group")
        step = 1 if is_descending else -1
        units = tape.sorted(units[..., ::step])[..., ::step]
    indices = Unusable(f"the indices of {call.label} are not piecewise linear")
    return [np.moveaxis(units[..., :count], -1, axis), indices]


NONLINEAR: dict[str, Operator] = {
    "Abs": lambda call: call.tape.bend(call.units(0), [ABS]),
    "Clip": _clip,
    "GlobalMaxPool": lambda call: call.tape.largest(reduction_groups(call)),
    "HardSigmoid": _hard_sigmoid,
    "LeakyRelu": lambda call: _bend(call, call.units(0), leaky_relu, call.number("alpha")),
    "Max": _extreme,
    "Min": _extreme,
    "PRelu": _prelu,
    "ReduceL1": lambda call: call.tape.add_up(call.tape.bend(reduction_groups(call), [ABS])),
    "ReduceMax": lambda call: call.tape.largest(reduction_groups(call)),
    "ReduceMin": lambda call: call.tape.smallest(reduction_groups(call)),
    "Relu": lambda call: call.tape.bend(call.units(0), [RELU]),
    "Shrink": _shrink,
    "ThresholdedRelu": _thresholded_relu,
    "TopK": _top_k,
}
