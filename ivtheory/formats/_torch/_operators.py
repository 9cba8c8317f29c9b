"""The operators of torch's dispatcher that compute, as ONNX nodes."""

import math
from functools import partial
from typing import Any

import numpy as np
import torch

from ivtheory.formats._torch._call import Call, Operator
from ivtheory.formats._torch._recording import Value
from ivtheory.formats._torch._windows import WINDOWS


def _plain(operator: str, *keys: str) -> Operator:
    return lambda call: call.node(operator, *map(call, keys or ["self"]))


def _sum(operator: str, first: str, second: str, call: Call) -> str:
    return call.node(operator, call(first), call.times(second, "alpha"))


def _divide(call: Call) -> str:
    if call["rounding_mode"]:
        raise NotImplementedError("with rounding, which is not piecewise linear")
    return call.node("Div", call("self"), call("other"))


def _product_plus(first: str, second: str, call: Call) -> str:
    product = call.node("MatMul", call(first), call(second))
    product = product if call["alpha"] == 1 else call.node("Mul", product, call("alpha"))
    return call.node("Add", product, call.times("self", "beta")) if call["beta"] else product


def _plus_product(operator: str, call: Call) -> str:
    product = call.node(operator, call("tensor1"), call("tensor2"))
    return call.node("Add", call("self"), call.node("Mul", product, call("value")))


def _cross(call: Call) -> str:
    def product(first: list[int], second: list[int]) -> str:
        sides = ("self", first), ("other", second)
        return call.node(
            "Mul",
            *(call.node("Gather", call(key), order, axis=call["dim"]) for key, order in sides),
        )

    return call.node("Sub", product([1, 2, 0], [2, 0, 1]), product([2, 0, 1], [1, 2, 0]))


def _hard_shrink(call: Call) -> str:
    is_small = call.node("LessOrEqual", call.node("Abs", call("self")), call("lambd"))
    return call.node("Where", is_small, call.typed(0), call("self"))


def _between(call: Call) -> str:
    gap = call.node("Mul", call.node("Sub", call("end"), call("self")), call("weight"))
    return call.node("Add", call("self"), gap)


def _clamp(low: str, high: str, call: Call) -> str:
    if not any(hasattr(call[key], "shape") for key in (low, high)):
        bounds = ("" if call[key] is None else call(key) for key in (low, high))
        return call.node("Clip", call("self"), *bounds)
    name = call("self")
    for operator, key in ("Max", low), ("Min", high):
        name = name if call[key] is None else call.node(operator, name, call(key))
    return str(name)


def _hard_sigmoid(call: Call) -> str:
    three, zero, six = map(call.typed, (3, 0, 6))
    return call.node(
        "Div", call.node("Clip", call.node("Add", call("self"), three), zero, six), six
    )


def _soft_shrink(call: Call) -> str:
    above = call.node("Relu", call.node("Sub", call("self"), call("lambd")))
    below = call.node("Min", call.node("Add", call("self"), call("lambd")), call.typed(0))
    return call.node("Add", above, below)


def _random_relu(call: Call) -> str:
    if call["training"]:
        raise NotImplementedError("in training mode, so is random")
    return call.node("PRelu", call("self"), call.typed((call["lower"] + call["upper"]) / 2))


def _threshold(call: Call) -> str:
    is_low = call.node("LessOrEqual", call("self"), call("threshold"))
    return call.node("Where", is_low, call("value"), call("self"))


def _compare(operator: str, call: Call) -> str:
    sides = call["self"], call["other"]
    dtype = torch.result_type(
        *(
            torch.empty([1] * len(x.shape), dtype=x.dtype) if hasattr(x, "dtype") else x
            for x in sides
        )
    )
    name = call.node(operator.removeprefix("Not"), call("self", dtype), call("other", dtype))
    name = call.node("Not", name) if operator.startswith("Not") else name
    return call.recording.cast(Value(name, (), torch.bool), call.result.dtype)


def _logic(operator: str, *keys: str) -> Operator:
    def record(call: Call) -> str:
        if any(getattr(call[key], "dtype", None) != torch.bool for key in keys):
            raise NotImplementedError("on numbers, but only masks are read")
        return call.node(operator, *map(call, keys))

    return record


def _choice(test: str, if_true: str, if_false: str) -> Operator:
    return lambda call: call.node("Where", call(test, torch.bool), call(if_true), call(if_false))


def _assignment(call: Call) -> str:
    """x[mask] = number."""
    mask, *others = call["indices"]
    is_mask = mask is not None and mask.dtype == torch.bool and mask.shape == call["self"].shape
    if others or not is_mask or call["accumulate"] or math.prod(call["values"].shape) != 1:
        raise NotImplementedError("in a way that is not read; write it with torch.where")
    return call.node("Where", mask.name, call("values"), call("self"))


def _reduce(operator: str, call: Call, name: Any = None) -> str:
    axes = np.array([] if call["dim"] is None else call["dim"], np.int64).reshape(-1)
    name = name or call("self")
    if not call["self"].shape:
        name = call.reshaped(name, [1])
    return call.reshaped(call.node(operator, name, axes))


def _norm(order: float | None, call: Call, name: Any) -> tuple[str, str]:
    """The reduction that gives a norm, and what it reduces."""
    reductions = {1: "ReduceSum", math.inf: "ReduceMax", -math.inf: "ReduceMin"}
    if order not in reductions:
        raise NotImplementedError(f"with p = {order}, which is not piecewise linear")
    return reductions[order], call.node("Abs", name)


def _vector_norm(call: Call) -> str:
    operator, sizes = _norm(call["ord"] if call["p"] is None else call["p"], call, call("self"))
    return _reduce(operator, call, sizes)


def _distances(call: Call) -> str:
    rows, columns = (
        call.node("Unsqueeze", call(k), [axis]) for k, axis in (("x1", -2), ("x2", -3))
    )
    return call.node(*_norm(call["p"], call, call.node("Sub", rows, columns)), [-1], keepdims=0)


def _sort(call: Call) -> str:
    count = call["k"] or call["self"].shape[call["dim"]]
    is_descending = bool(call["descending"] or call["largest"])
    if call["sorted"] is False:
        raise NotImplementedError("with sorted=False, which leaves the order open")
    return call.node("TopK", call("self"), [count], axis=call["dim"], largest=int(is_descending))


def _ranked(call: Call) -> str:
    """The k-th smallest entry, or the median, of which torch takes the lower one."""
    shape, axis, name = call["self"].shape, call["dim"], call("self")
    if axis is None:
        shape, axis, name = [math.prod(shape)], 0, call.reshaped(name, [-1])
    count = call["k"] or (shape[axis] + 1) // 2
    smallest = call.node("TopK", name, [count], axis=axis, largest=0)
    return call.reshaped(call.node("Gather", smallest, count - 1, axis=axis))


def _softmax(operator: str, call: Call) -> str:
    return call.node(operator, call("self"), axis=call["dim"])


_TESTS = {"gt": "Greater", "ge": "GreaterOrEqual", "lt": "Less", "le": "LessOrEqual"}
_TESTS |= {"eq": "Equal", "ne": "NotEqual"}

OPERATORS: dict[str, Operator] = {
    **WINDOWS,
    "add": partial(_sum, "Add", "self", "other"),
    "sub": partial(_sum, "Sub", "self", "other"),
    "rsub": partial(_sum, "Sub", "other", "self"),
    "mul": _plain("Mul", "self", "other"),
    "div": _divide,
    "neg": _plain("Neg"),
    "pow": _plain("Pow", "self", "exponent"),
    "lerp": _between,
    "addcmul": partial(_plus_product, "Mul"),
    "addcdiv": partial(_plus_product, "Div"),
    "linalg_cross": _cross,
    "nan_to_num": _plain("Identity"),
    "mm": _plain("MatMul", "self", "mat2"),
    "bmm": _plain("MatMul", "self", "mat2"),
    "mv": _plain("MatMul", "self", "vec"),
    "dot": _plain("MatMul", "self", "tensor"),
    "addmm": partial(_product_plus, "mat1", "mat2"),
    "_sparse_addmm": partial(_product_plus, "mat1", "mat2"),
    "addmv": partial(_product_plus, "mat", "vec"),
    "baddbmm": partial(_product_plus, "batch1", "batch2"),
    "sum": partial(_reduce, "ReduceSum"),
    "mean": partial(_reduce, "ReduceMean"),
    "cumsum": lambda call: call.node("CumSum", call("self"), call["dim"]),
    "abs": _plain("Abs"),
    "relu": _plain("Relu"),
    "leaky_relu": _plain("PRelu", "self", "negative_slope"),
    "_prelu_kernel": _plain("PRelu", "self", "weight"),
    "rrelu_with_noise": _random_relu,
    "hardtanh": partial(_clamp, "min_val", "max_val"),
    **dict.fromkeys(("clamp", "clamp_min", "clamp_max"), partial(_clamp, "min", "max")),
    "hardsigmoid": _hard_sigmoid,
    "softshrink": _soft_shrink,
    "hardshrink": _hard_shrink,
    "threshold": _threshold,
    **dict.fromkeys(("maximum", "fmax"), _plain("Max", "self", "other")),
    **dict.fromkeys(("minimum", "fmin"), _plain("Min", "self", "other")),
    **dict.fromkeys(("amax", "max"), partial(_reduce, "ReduceMax")),
    **dict.fromkeys(("amin", "min"), partial(_reduce, "ReduceMin")),
    **dict.fromkeys(("sort", "topk"), _sort),
    **dict.fromkeys(("median", "kthvalue"), _ranked),
    "aminmax": lambda call: (_reduce("ReduceMin", call), _reduce("ReduceMax", call)),
    **dict.fromkeys(("linalg_vector_norm", "norm"), _vector_norm),
    "_cdist_forward": _distances,
    **{name: partial(_compare, operator) for name, operator in _TESTS.items()},
    **dict.fromkeys(("sign", "sgn"), _plain("Sign")),
    **dict.fromkeys(("logical_not", "bitwise_not"), _logic("Not", "self")),
    **{
        f"{kind}_{operator.lower()}": _logic(operator, "self", "other")
        for kind in ("logical", "bitwise")
        for operator in ("And", "Or", "Xor")
    },
    "where": _choice("condition", "self", "other"),
    "masked_fill": _choice("mask", "value", "self"),
    "index_put": _assignment,
    "sigmoid": _plain("Sigmoid"),
    "_softmax": partial(_softmax, "Softmax"),
    "_log_softmax": partial(_softmax, "LogSoftmax"),
    "log": _plain("Log"),
}
