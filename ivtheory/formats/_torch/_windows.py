"""torch's operators on images, as ONNX nodes: convolution, BatchNorm, pools and interpolation."""

from functools import partial
from typing import Any

import numpy as np
import torch

from ivtheory.formats._torch._call import Call, Operator

_FOLDED = "A BatchNorm is folded into the convolution before it, in the module's precision."
_SCALES = ("scales",), ("scales_h", "scales_w"), ("scales_d", "scales_h", "scales_w")


def _each(call: Call, key: str, rank: int) -> list[int]:
    """An option with a number for each spatial axis, or one for all."""
    return list(call[key]) * (rank // len(call[key]))


def _convolution(call: Call, weight: Any = None, bias: Any = None) -> str:
    rank = len(call["input"].shape) - 2
    options = {
        "strides": _each(call, "stride", rank),
        "pads": _each(call, "padding", rank) * 2,
        "dilations": _each(call, "dilation", rank),
        "group": call["groups"],
    }
    if call["transposed"]:
        options["output_padding"] = _each(call, "output_padding", rank)
    if weight is None:
        weight, bias = call("weight"), "" if call["bias"] is None else call("bias")
    operator = "ConvTranspose" if call["transposed"] else "Conv"
    name = call.node(operator, call("input"), weight, bias, **options)
    if not call["transposed"] and not isinstance(weight, str):
        call.recording.convolutions[name] = partial(_convolution, call), weight, bias
    return name


def _batch_norm(call: Call) -> str:
    if call["training"] or call["running_var"] is None:
        raise NotImplementedError("with the batch's own statistics, which is not piecewise linear")
    name, mean, variance = map(call, ("input", "running_mean", "running_var"))
    scale, shift = (
        call.typed([plain] * call["input"].shape[1] if call[key] is None else call[key])
        for key, plain in (("weight", 1), ("bias", 0))
    )
    convolve, weight, bias = call.recording.convolutions.get(name, (None, None, ""))
    bias = 0 if isinstance(bias, str) and not bias else bias
    if convolve and not any(isinstance(x, str) for x in (mean, variance, scale, shift, bias)):
        # Folded exactly, each weight of the kernel would become a long fraction.
        call.recording.notices[_FOLDED] = None
        factors = scale / torch.sqrt(variance + call["eps"])
        weight = weight * factors.view(-1, *[1] * (weight.ndim - 1))
        return str(convolve(weight, (bias - mean) * factors + shift))
    padded = call.node("Add", variance, np.float64(call["eps"]))
    return call.node("BatchNormalization", name, scale, shift, mean, padded, epsilon=0.0)


def _channels(call: Call, rank: int) -> str:
    """The input as a batch of one, whether or not it has a batch axis."""
    return call.reshaped(call("self"), [1, -1, *call["self"].shape[-rank:]])


def _pool(operator: str, rank: int, call: Call) -> str:
    if call["divisor_override"] is not None:
        raise NotImplementedError(
            "with divisor_override, which is not read, and without which the network differs from "
            "the module; multiply the average instead"
        )
    options: dict[str, Any] = {
        "kernel_shape": _each(call, "kernel_size", rank),
        "strides": _each(call, "stride" if call["stride"] else "kernel_size", rank),
        "pads": _each(call, "padding", rank) * 2,
        "ceil_mode": int(call["ceil_mode"]),
    }
    if operator == "MaxPool":
        options["dilations"] = _each(call, "dilation", rank)
    else:
        options["count_include_pad"] = int(call["count_include_pad"])
    return call.reshaped(call.node(operator, _channels(call, rank), **options))


def _adaptive_pool(operator: str, rank: int, call: Call) -> str:
    name, olds, news = _channels(call, rank), call["self"].shape[-rank:], call.result.shape[-rank:]
    if not any(old % new for old, new in zip(olds, news, strict=True)):
        sides = [old // new for old, new in zip(olds, news, strict=True)]
        return call.reshaped(call.node(operator, name, kernel_shape=sides, strides=sides))
    for axis, old, new in zip(range(2, 2 + rank), olds, news, strict=True):
        starts, ends = np.arange(new) * old // new, -(np.arange(1, new + 1) * -old // new)
        places = starts[:, None] + np.arange((ends - starts).max())
        name = call.node("Gather", name, np.minimum(places, ends[:, None] - 1), axis=axis)
        if operator == "AveragePool":
            shape = new, -1, *[1] * (rank + 1 - axis)
            name = call.node("Mul", name, (places < ends[:, None]).reshape(shape) * 1.0)
            name = call.node("Div", name, (ends - starts).reshape(shape) * 1.0)
        reduction = "ReduceMax" if operator == "MaxPool" else "ReduceSum"
        name = call.node(reduction, name, [axis + 1], keepdims=0)
    return call.reshaped(name)


def _interpolate(call: Call) -> str:
    rank, sizes = len(call.result.shape) - 2, call.result.shape
    scales = [call[key] for key in _SCALES[rank - 1]]
    transform = "align_corners" if call["align_corners"] else "half_pixel"
    by_scales = all(scales) and not call["align_corners"]
    target = [np.array([1.0, 1.0, *scales])] if by_scales else ["", np.array(sizes)]
    options = {"mode": "linear", "coordinate_transformation_mode": transform}
    return call.node("Resize", call("self"), "", *target, **options)


WINDOWS: dict[str, Operator] = {
    "convolution": _convolution,
    "_convolution": _convolution,
    "native_batch_norm": _batch_norm,
    "_native_batch_norm_legit_no_training": _batch_norm,
    **{f"avg_pool{n}d": partial(_pool, "AveragePool", n) for n in (2, 3)},
    **{f"max_pool{n}d_with_indices": partial(_pool, "MaxPool", n) for n in (2, 3)},
    **{f"_adaptive_avg_pool{n}d": partial(_adaptive_pool, "AveragePool", n) for n in (2, 3)},
    **{f"adaptive_max_pool{n}d": partial(_adaptive_pool, "MaxPool", n) for n in (2, 3)},
    **dict.fromkeys(
        ("upsample_linear1d", "upsample_bilinear2d", "upsample_trilinear3d"), _interpolate
    ),
}
