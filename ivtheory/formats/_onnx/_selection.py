"""Operators that only move, copy and drop entries, of constants and signals alike."""

import math
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from ivtheory._support import IVTheoryError, show
from ivtheory.formats._onnx._call import Call, Operator, Result, checked_axes, checked_axis
from ivtheory.formats._onnx._tensors import element_type
from ivtheory.formats._onnx._values import Constant, Signal, Tensor, Unusable, is_real


def _reshaped(call: Call, shape: list[int]) -> Tensor:
    tensor = call.tensor(0)
    try:
        if min(shape, default=0) < -1:
            raise ValueError
        return call.select(lambda array: array.reshape(shape), tensor)
    except ValueError:
        raise IVTheoryError(f"it cannot reshape {tensor.shape} to {show(shape)}") from None


def _reshape(call: Call) -> Tensor:
    shape, old = call.required_integers("shape"), call.tensor(0).shape
    if not call.flag("allowzero"):
        shape = [length or old[checked_axis(axis, len(old))] for axis, length in enumerate(shape)]
    return _reshaped(call, shape)


def _flatten(call: Call) -> Tensor:
    shape, axis = call.tensor(0).shape, call.attribute("axis")
    if axis != len(shape):
        axis = checked_axis(axis, len(shape))
    return _reshaped(call, [math.prod(shape[:axis]), math.prod(shape[axis:])])


def _squeeze(call: Call) -> Tensor:
    tensor, axes = call.tensor(0), call.integers("axes")
    chosen = checked_axes(axes, len(tensor.shape)) if axes else None
    if any(tensor.shape[axis] != 1 for axis in chosen or ()):
        raise IVTheoryError(f"it squeezes axes {axes} of {tensor.shape}, which must have length 1")
    return call.select(lambda array: array.squeeze(chosen), tensor)


def _unsqueeze(call: Call) -> Tensor:
    tensor, axes = call.tensor(0), call.required_integers("axes")
    chosen = checked_axes(axes, len(tensor.shape) + len(axes))
    return call.select(lambda array: np.expand_dims(array, chosen), tensor)


def _transpose(call: Call) -> Tensor:
    order = call.integers("perm")
    return call.select(lambda array: array.transpose(order), call.tensor(0))


def _concat(call: Call) -> Tensor:
    tensors = call.tensors()
    axis = checked_axis(call.attribute("axis"), len(tensors[0].shape))
    call.require_room([sum(math.prod(tensor.shape) for tensor in tensors)])
    return call.select(lambda *arrays: np.concatenate(arrays, axis), *tensors)


def _slice(call: Call) -> Tensor:
    tensor = call.tensor(0)
    starts, ends = call.required_integers("starts"), call.required_integers("ends")
    axes = checked_axes(call.integers("axes") or range(len(starts)), len(tensor.shape))
    steps = call.integers("steps") or [1] * len(starts)
    if not len(starts) == len(ends) == len(axes) == len(steps):
        raise IVTheoryError("its starts, ends, axes and steps differ in length")
    cuts = [slice(None)] * len(tensor.shape)
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        # Going backwards from before the first entry, ONNX still takes that entry.
        cuts[axis] = slice(max(start, -tensor.shape[axis]), end, step)
    return call.select(lambda array: array[tuple(cuts)], tensor)


def _cut(call: Call, axis: int, lengths: list[int]) -> list[Tensor]:
    tensor = call.tensor(0)
    if sum(lengths) != tensor.shape[axis] or min(lengths, default=0) < 0:
        raise IVTheoryError(f"it cannot split {tensor.shape[axis]} entries into {show(lengths)}")

    def part(start: int, end: int) -> Tensor:
        return call.select(lambda array: array[(*[slice(None)] * axis, slice(start, end))], tensor)

    return [part(start, end) for start, end in pairwise(accumulate(lengths, initial=0))]


def _split(call: Call) -> list[Result]:
    shape, count = call.tensor(0).shape, len(call.outputs)
    axis = checked_axis(call.attribute("axis"), len(shape))
    lengths = call.integers("split")
    if not lengths:
        call.choice("num_outputs", count)
        each = -(-shape[axis] // count)
        lengths = [each] * (count - 1) + [shape[axis] - each * (count - 1)]
    if len(lengths) != count:
        raise IVTheoryError(f"it makes {len(lengths)} parts for {count} outputs")
    return list(_cut(call, axis, lengths))


def _split_to_sequence(call: Call) -> tuple[Tensor, ...]:
    shape, keeps_axis = call.tensor(0).shape, call.flag("keepdims")
    axis = checked_axis(call.attribute("axis"), len(shape))
    split = call.indices(1) if call.has(1) else np.array(1)
    if split.ndim:
        return tuple(_cut(call, axis, split.tolist()))
    whole, rest = divmod(shape[axis], max(int(split), 1))
    call.tape.count_connections(256 * whole)
    parts = _cut(call, axis, [int(split)] * whole + [rest] * (rest > 0))
    if call.has(1) or keeps_axis:
        return tuple(parts)
    return tuple(call.select(lambda array: array.squeeze(axis), part) for part in parts)


def _sequence_at(call: Call) -> Tensor:
    sequence = call.inputs[0]
    if not isinstance(sequence, tuple):
        raise IVTheoryError("its first input must be a sequence")
    return sequence[int(call.indices(1).item())]


def _gather(call: Call) -> Tensor:
    tensor, indices = call.tensor(0), call.indices(1)
    axis = checked_axis(call.attribute("axis"), len(tensor.shape))
    call.require_room(tensor.shape[:axis] + indices.shape + tensor.shape[axis + 1 :])
    return call.select(lambda array: array.take(indices, axis), tensor)


def _array_feature_extractor(call: Call) -> Tensor:
    tensor, indices = call.tensor(0), call.indices(1).ravel()
    call.require_room(tensor.shape[:-1] + indices.shape)
    return call.select(lambda array: np.atleast_2d(array.take(indices, -1)), tensor)


def _gather_elements(call: Call) -> Tensor:
    tensor, indices = call.tensor(0), call.indices(1)
    if indices.ndim != len(tensor.shape):
        raise IVTheoryError("its data and indices differ in rank")
    call.require_room(indices.shape)
    places: list[Any] = list(np.indices(indices.shape, sparse=True))
    places[checked_axis(call.attribute("axis"), indices.ndim)] = indices
    return call.select(lambda array: array[tuple(places)], tensor)


def _gather_nd(call: Call) -> Tensor:
    tensor, indices = call.tensor(0), call.indices(1)
    call.choice("batch_dims", 0)
    call.require_room(indices.shape[:-1] + tensor.shape[indices.shape[-1] :])
    return call.select(lambda array: array[tuple(np.moveaxis(indices, -1, 0))], tensor)


def _scatter_nd(call: Call) -> Tensor:
    tensor, indices, updates = call.tensor(0), call.indices(1), call.tensor(2)
    call.choice("reduction", "none")
    places = tuple(np.moveaxis(indices, -1, 0))
    if updates.shape != indices.shape[:-1] + tensor.shape[len(places) :]:
        raise IVTheoryError(f"its updates have the wrong shape, {updates.shape}")

    def scatter(array: Any, values: Any) -> Any:
        result = array.copy()
        result[places] = values
        return result

    return call.select(scatter, tensor, updates)


def _pad(call: Call) -> Tensor:
    tensor, pads = call.tensor(0), call.required_integers("pads")
    mode = call.choice("mode", "constant", "reflect", "edge", "wrap")
    rank = len(tensor.shape)
    axes = checked_axes(call.integers("axes") or range(rank), rank)
    if len(pads) != 2 * len(axes):
        raise IVTheoryError(f"it has {len(pads)} pads for {len(axes)} axes")
    margins = dict(zip(axes, zip(pads, pads[len(axes) :], strict=False), strict=True))
    sides = [(length, *margins.get(axis, (0, 0))) for axis, length in enumerate(tensor.shape)]
    call.require_room([sum(side) for side in sides])
    if any(length + min(before, 0) + min(after, 0) < 0 for length, before, after in sides):
        raise IVTheoryError(f"its pads {show(pads)} remove more than its input has")
    crop = tuple(slice(max(-before, 0), length + min(after, 0)) for length, before, after in sides)
    widths = [(max(before, 0), max(after, 0)) for _, before, after in sides]
    fill = call.setting("value") or call.setting("constant_value")
    if mode != "constant":
        return call.select(lambda array: np.pad(array[crop], widths, mode), tensor)
    if fill is None or not fill.array.size:
        fill = Constant(np.zeros((), tensor.dtype))

    def pad(array: Any, value: Any) -> Any:
        padding = np.asarray(value.item(), dtype=array.dtype)
        return np.pad(array[crop], widths, constant_values=padding)

    return call.select(pad, tensor, fill)


def _expand(call: Call) -> Tensor:
    tensor = call.tensor(0)
    shape = np.broadcast_shapes(tensor.shape, tuple(call.required_integers("shape")))
    call.require_room(shape)
    return call.select(lambda array: np.broadcast_to(array, shape), tensor)


def _tile(call: Call) -> Tensor:
    tensor, repeats = call.tensor(0), call.required_integers("repeats")
    if len(repeats) != len(tensor.shape):
        raise IVTheoryError(f"it has {len(repeats)} repeats for {len(tensor.shape)} axes")
    call.require_room([*tensor.shape, *repeats])
    return call.select(lambda array: np.tile(array, repeats), tensor)


def _shuffle_blocks(call: Call) -> Tensor:
    tensor, side = call.tensor(0), call.attribute("blocksize")
    if len(tensor.shape) != 4 or side < 1:
        raise IVTheoryError("it needs four axes and a positive blocksize")
    batch, channels, height, width = tensor.shape
    is_depth_first = call.choice("mode", "DCR", "CRD") == "DCR"
    if call.operator == "DepthToSpace":
        depth = channels // side**2
        inner = (side, side, depth) if is_depth_first else (depth, side, side)
        blocks = (batch, *inner, height, width)
        order = (0, 3, 4, 1, 5, 2) if is_depth_first else (0, 1, 4, 2, 5, 3)
        shape = (batch, depth, height * side, width * side)
    else:
        blocks = (batch, channels, height // side, side, width // side, side)
        order = (0, 3, 5, 1, 2, 4) if is_depth_first else (0, 1, 3, 5, 2, 4)
        shape = (batch, channels * side**2, height // side, width // side)
    return call.select(lambda array: array.reshape(blocks).transpose(order).reshape(shape), tensor)


def _dropout(call: Call) -> list[Result]:
    call.ignore("ratio", "seed")
    if call.has(2) and call.constant(2).array.any():
        raise IVTheoryError("it is in training mode, so is random; export after model.eval()")
    return [call.tensor(0), Unusable(f"the mask of {call.label} is not supported")]


def _cast(call: Call) -> Tensor | Unusable:
    call.ignore("saturate", "round_mode")  # These apply to 8-bit floats alone.
    tensor = call.tensor(0)
    target = call.tensor(1).dtype if call.has(1) else element_type(call.attribute("to"))
    if target == tensor.dtype:
        return tensor
    if target.kind == "O" or tensor.dtype.kind == "O":
        raise IVTheoryError("a cast to or from text is not supported")
    is_widening = np.can_cast(tensor.dtype, target)
    is_quantizing = target.itemsize == 1 if is_real(target) else target.kind == "V"
    if isinstance(tensor, Constant) and not is_quantizing:
        unrounded = tensor.unrounded if is_widening else None
        return Constant(tensor.array.astype(target), unrounded, tensor.name)
    if isinstance(tensor, Constant) or is_quantizing or not (is_real(target) or is_widening):
        return Unusable(
            f"{call.label} is refused: a cast to {target} rounds, which is not piecewise linear"
        )
    if not is_widening and is_real(tensor.dtype):
        call.notice(f"The model casts to {target} as it runs; that rounding is left out.")
    return Signal(tensor.units, target)


SELECTIONS: dict[str, Operator] = {
    "ArrayFeatureExtractor": _array_feature_extractor,
    "Cast": _cast,
    "CastLike": _cast,
    "Concat": _concat,
    "DepthToSpace": _shuffle_blocks,
    "Dropout": _dropout,
    "Expand": _expand,
    "Flatten": _flatten,
    "Gather": _gather,
    "GatherElements": _gather_elements,
    "GatherND": _gather_nd,
    "Identity": lambda call: call.inputs[0] or call.tensor(0),
    "Pad": _pad,
    "Reshape": _reshape,
    "ScatterND": _scatter_nd,
    "SequenceAt": _sequence_at,
    "Slice": _slice,
    "SpaceToDepth": _shuffle_blocks,
    "Split": _split,
    "SplitToSequence": _split_to_sequence,
    "Squeeze": _squeeze,
    "Tile": _tile,
    "Transpose": _transpose,
    "Unsqueeze": _unsqueeze,
}
