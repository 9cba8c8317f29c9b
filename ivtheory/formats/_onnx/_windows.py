"""Convolution and pooling, over any number of spatial axes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ivtheory._support import IVTheoryError, show
from ivtheory.formats._lowering import Units
from ivtheory.formats._onnx._call import Call, Operator, Result
from ivtheory.formats._onnx._values import Unusable
from ivtheory.linalg import (
    Axis,
    Convolution,
    Indices,
    RationalArray,
    reciprocal,
    window_taps,
)


class _Padded(NamedTuple):
    axis: Axis
    after: int
    """The padding at the far end. Only averages and the count of windows depend on it."""

    def inside(self, *, with_padding: bool) -> Indices:
        axis = self.axis
        return axis.inside(-axis.before * with_padding, axis.length + self.after * with_padding)


def _listed(call: Call, name: str, count: int, least: int) -> list[int]:
    values = call.integers(name) or [least] * count
    if len(values) != count or not all(least <= value < 2**31 for value in values):
        raise IVTheoryError(
            f"its {name} is {show(values)}, but must be {count} integers, from {least} to 2^31 - 1"
        )
    return values


def _declared_axes(call: Call, lengths: Sequence[int], kernel: Sequence[int]) -> list[_Padded]:
    rank = len(lengths)
    if not rank or len(kernel) != rank or min(kernel) < 1:
        raise IVTheoryError(
            f"its kernel {show(list(kernel))} does not suit the shape {call.tensor(0).shape}"
        )
    if (call.integers("kernel_shape") or list(kernel)) != list(kernel):
        raise IVTheoryError(f"its kernel_shape differs from its weights', {list(kernel)}")
    pads = _listed(call, "pads", 2 * rank, 0)
    if any(pads) and _auto_pad(call) != "NOTSET":
        raise IVTheoryError("it has both pads and auto_pad")
    strides, dilations = _listed(call, "strides", rank, 1), _listed(call, "dilations", rank, 1)
    axes = map(Axis, lengths, kernel, strides, dilations, pads[:rank], [0] * rank)
    return list(map(_Padded, axes, pads[rank:]))


def _auto_pad(call: Call) -> str:
    return str(call.choice("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", ""))


def _split_padding(axis: Axis, total: int, mode: str) -> _Padded:
    before = total // 2 if mode == "SAME_UPPER" else total - total // 2
    return _Padded(axis._replace(before=before), total - before)


def _sliding_axes(call: Call, lengths: Sequence[int], kernel: Sequence[int]) -> list[_Padded]:
    mode, rounds_up = _auto_pad(call), call.flag("ceil_mode")
    axes = []
    for axis, after in _declared_axes(call, lengths, kernel):
        if mode.startswith("SAME"):
            reach = (axis.length - 1) // axis.stride * axis.stride + axis.span
            axis, after = _split_padding(axis, max(reach - axis.length, 0), mode)
        room = axis.before + axis.length + after - axis.span
        count = room // axis.stride + 1
        starts_inside = count * axis.stride < axis.before + axis.length
        if rounds_up and room % axis.stride and starts_inside:
            if mode == "VALID":
                raise IVTheoryError("runtimes disagree on ceil_mode with auto_pad VALID")
            count += 1
        if count < 1:
            raise IVTheoryError(f"its window of {axis.span} is wider than its padded input")
        axes.append(_Padded(axis._replace(windows=count), after))
    return axes


def _convolution_operands(call: Call) -> tuple[Units, RationalArray, int]:
    units, weight, groups = call.units(0), call.constant(1).exact(), call.attribute("group")
    if units.ndim >= 3 and len(weight.shape) == units.ndim and 0 not in weight.shape and groups > 0:
        channels = weight.shape[1] * groups if call.operator == "Conv" else weight.shape[0]
        if units.shape[1] == channels and not weight.shape[0] % groups:
            return units, weight, groups
    raise IVTheoryError(
        f"its weights of shape {weight.shape}, in {groups} groups, do not suit an input of shape "
        f"{units.shape}"
    )


def _with_bias(call: Call, result: Units) -> Units:
    if not call.has(2):
        return result
    bias = call.units(2)
    if bias.shape != result.shape[1:2]:
        raise IVTheoryError(f"its bias has shape {bias.shape}, for {result.shape[1]} channels")
    return call.tape.total(result, bias.reshape(-1, *[1] * (result.ndim - 2)))


def _conv(call: Call) -> Units:
    units, weight, groups = _convolution_operands(call)
    axes = [axis for axis, _ in _sliding_axes(call, units.shape[2:], weight.shape[2:])]
    shape = (len(units), len(weight), *(axis.windows for axis in axes))
    call.tape.require_room(shape)
    result = call.tape.linear(units.reshape(len(units), -1), Convolution(weight, axes, groups))
    return _with_bias(call, result.reshape(shape))


def _conv_transpose(call: Call) -> Units:
    """The transpose of the convolution that takes its output's shape to its input's."""
    units, weight, groups = _convolution_operands(call)
    declared, mode = _declared_axes(call, units.shape[2:], weight.shape[2:]), _auto_pad(call)
    extras = _listed(call, "output_padding", len(declared), 0)
    wanted = call.integers("output_shape")
    if wanted and len(wanted) not in (len(declared), units.ndim):
        raise IVTheoryError(f"its output_shape {show(wanted)} does not suit its input")
    axes = []
    for index, ((axis, after), extra) in enumerate(zip(declared, extras, strict=True)):
        full = axis.stride * (axis.length - 1) + extra + axis.span
        length = full - axis.before - after
        if wanted or mode.startswith("SAME"):
            length = wanted[index - len(declared)] if wanted else axis.length * axis.stride
            axis, _ = _split_padding(axis, max(full - length, 0), mode)
            if length > full and (not wanted or length - full >= axis.stride):
                raise IVTheoryError("it needs negative padding, on which runtimes disagree")
        if length < 1:
            raise IVTheoryError("its padding leaves no output")
        axes.append(axis._replace(length=length, windows=axis.length))
    shape = (len(units), weight.shape[1] * groups, *(axis.length for axis in axes))
    call.tape.require_room(shape)
    matrix = Convolution(weight, axes, groups, transposed=True)
    result = call.tape.linear(units.reshape(len(units), -1), matrix)
    return _with_bias(call, result.reshape(shape))


def _pooling_windows(call: Call) -> tuple[Units, list[_Padded], tuple[int, ...]]:
    """The input as (batch, channel, place), the axes, and the result's shape."""
    units = call.units(0)
    axes = _sliding_axes(call, units.shape[2:], call.required_integers("kernel_shape"))
    shape = (*units.shape[:2], *(axis.windows for axis, _ in axes))
    call.tape.require_room(shape, reads=math.prod(axis.kernel for axis, _ in axes))
    counts_padding = call.flag("count_include_pad")
    if not all(axis.inside(with_padding=counts_padding).all() for axis in axes):
        raise IVTheoryError("one of its windows holds nothing but padding")
    return units.reshape(*units.shape[:2], -1), axes, shape


def _max_pool(call: Call) -> list[Result]:
    call.ignore("storage_order")
    units, axes, shape = _pooling_windows(call)
    taps = window_taps([axis for axis, _ in axes])
    # Padding never wins, so another entry of the same window can stand in for it.
    taps = np.where(taps < 0, taps.max(axis=1, keepdims=True), taps)
    result = call.tape.largest(units[:, :, taps]).reshape(shape)
    return [result, Unusable(f"the indices of {call.label} are not piecewise linear")]


def _average_pool(call: Call) -> Units:
    units, axes, shape = _pooling_windows(call)
    taps = window_taps([axis for axis, _ in axes])
    windows = np.where(taps < 0, call.tape.fixed(RationalArray.of(0)), units[:, :, taps])
    sizes = np.ones((), np.intp)
    for axis in axes:
        sizes = np.multiply.outer(sizes, axis.inside(with_padding=call.flag("count_include_pad")))
    sums = call.tape.add_up(windows).reshape(shape)
    return call.tape.scale(sums, reciprocal(RationalArray.of(sizes)))


WINDOWS: dict[str, Operator] = {
    "AveragePool": _average_pool,
    "Conv": _conv,
    "ConvTranspose": _conv_transpose,
    "MaxPool": _max_pool,
}
