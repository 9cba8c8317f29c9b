"""Arithmetic with constants, matrix products, sums and normalisation."""

import math
from fractions import Fraction

import numpy as np

from ivtheory._support import IVTheoryError, show
from ivtheory.formats._limits import MAX_NODES
from ivtheory.formats._lowering import Units, summed_units
from ivtheory.formats._onnx._call import (
    Call,
    Operator,
    checked_axes,
    checked_axis,
    require_broadcast,
)
from ivtheory.formats._onnx._values import Constant, Signal
from ivtheory.linalg import RationalArray, add, rearranged, reciprocal, require_at_most, scaled_root

ROUNDED_ROOT = "{} takes a square root, which was rounded once, to the nearest float64."


def inverse(divisor: Constant) -> RationalArray:
    """1 / divisor. A root is rounded after it is inverted, which keeps denominators powers of 2."""
    if divisor.square is None:
        return reciprocal(divisor.exact())
    return scaled_root(RationalArray.of(1), reciprocal(divisor.square))[0]


def gathered_axes(call: Call, shape: tuple[int, ...]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The axes that a Reduce operator removes, and the shape of its result."""
    axes, skips = call.integers("axes"), call.flag("noop_with_empty_axes")
    chosen = checked_axes(axes or ([] if skips else range(len(shape))), len(shape))
    if call.flag("keepdims"):
        return chosen, tuple(1 if axis in chosen else n for axis, n in enumerate(shape))
    return chosen, tuple(n for axis, n in enumerate(shape) if axis not in chosen)


def reduction_groups(call: Call) -> Units:
    """The shape of a reduction's result, and a last axis with what goes into each entry."""
    units = call.units(0)
    if call.operator.startswith("Global"):
        axes, shape = tuple(range(2, units.ndim)), units.shape[:2] + (1,) * (units.ndim - 2)
    else:
        axes, shape = gathered_axes(call, units.shape)
    count = math.prod(units.shape[axis] for axis in axes)
    if not count and call.operator not in ("ReduceSum", "ReduceL1"):
        raise IVTheoryError("it reduces an empty axis")
    return np.moveaxis(units, axes, range(-len(axes), 0)).reshape(*shape, count)


def _sum(call: Call) -> Units:
    return summed_units(call.tape, [call.units(index) for index in range(len(call.inputs))])


def _mean(call: Call) -> Units:
    return call.tape.scale(_sum(call), RationalArray.of(Fraction(1, len(call.inputs))))


def _subtract(call: Call) -> Units:
    return summed_units(call.tape, [call.units(0), call.tape.negate(call.units(1))])


def _varying_side(call: Call) -> int:
    """Which of two factors depends on the input."""
    left, right = (isinstance(call.tensor(index), Signal) for index in (0, 1))
    if left and right:
        raise IVTheoryError(
            "both of its factors depend on the model's input, so it is not piecewise linear"
        )
    return int(right)


def _multiply(call: Call) -> Units:
    side = _varying_side(call)
    return call.tape.scale(call.units(side), call.constant(1 - side).exact())


def _divide(call: Call) -> Units:
    return call.tape.scale(call.units(0), inverse(call.constant(1)))


def _power(call: Call) -> Units:
    exponent = call.constant(1)
    if (exponent.array != 1).any():
        raise IVTheoryError("a power other than 1 is not piecewise linear")
    return call.tape.scale(call.units(0), exponent.exact())


def _average(call: Call) -> Units:
    groups = reduction_groups(call)
    share = RationalArray.of(Fraction(1, groups.shape[-1]))
    return call.tape.scale(call.tape.add_up(groups), share)


def _cumulative_sum(call: Call) -> Units:
    units = call.units(0)
    axis = checked_axis(int(call.indices(1).item()), units.ndim)
    length = units.shape[axis]
    call.store.count_computed(length**2)
    weight = np.tri(length, k=-int(call.flag("exclusive")))
    weight = weight.T if call.flag("reverse") else weight
    sums = call.tape.dense(np.moveaxis(units, axis, -1), RationalArray(weight))
    return np.moveaxis(sums, -1, axis)


def _times(call: Call, rows: Units, weight: RationalArray) -> Units:
    """Stacks of rows (..., m, in) through stacks of weights (..., out, in), broadcast together."""
    if math.prod(weight.shape[:-2]) == 1:
        stack = np.broadcast_shapes(rows.shape[:-2], weight.shape[:-2])
        result = call.tape.dense(rows, weight.reshape(*weight.shape[-2:]))
        return result.reshape(*stack, *result.shape[-2:])
    stack = call.tape.broadcast(rows.shape[:-2], weight.shape[:-2])
    call.tape.require_room((*stack, rows.shape[-2], weight.shape[-2]))
    require_at_most(math.prod(weight.shape[:-2]), MAX_NODES, "matrices")
    lengths = (1,) * (len(stack) + 2 - len(weight.shape)) + weight.shape[:-2]
    weight = weight.reshape(*lengths, *weight.shape[-2:])
    rows = np.broadcast_to(rows, stack + rows.shape[-2:])
    result = np.empty((*stack, rows.shape[-2], weight.shape[-2]), np.intp)
    for place in np.ndindex(lengths):
        users = tuple(i if n > 1 else slice(None) for i, n in zip(place, lengths, strict=True))
        result[users] = call.tape.dense(rows[users], weight[place])
    return result


def _transposed(array: RationalArray) -> RationalArray:
    return rearranged(lambda entries: entries.swapaxes(-1, -2), array)


def _matrix_product(call: Call, *, flips: tuple[bool, bool] = (False, False)) -> Units:
    side = _varying_side(call)
    units, weight = call.units(side), call.constant(1 - side).exact()
    shapes = call.tensor(0).shape, call.tensor(1).shape
    if not shapes[0] or not shapes[1]:
        raise IVTheoryError("it multiplies a scalar, but needs vectors or matrices")
    # Whichever side varies, the axis that is summed over goes last.
    if units.ndim == 1:
        units = units[None]
    elif flips[side] != (side == 1):
        units = units.swapaxes(-1, -2)
    if len(weight.shape) == 1:
        weight = weight.reshape(1, len(weight))
    elif flips[1 - side] != (side == 0):
        weight = _transposed(weight)
    if units.shape[-1] != weight.shape[-1]:
        raise IVTheoryError(f"it multiplies shapes {shapes[0]} and {shapes[1]}, which do not match")
    result = _times(call, units, weight)
    result = result.swapaxes(-1, -2) if side else result
    vectors = tuple(axis for axis, shape in zip((-2, -1), shapes, strict=True) if len(shape) == 1)
    return result.squeeze(vectors)


def _gemm(call: Call) -> Units:
    if len(shape := call.tensor(1).shape) != 2:
        raise IVTheoryError(f"its second factor has shape {shape}, but must be a matrix")
    flips = bool(call.attribute("transA")), bool(call.attribute("transB"))
    result = _matrix_product(call, flips=flips)
    alpha, beta = call.number("alpha"), call.number("beta")
    if alpha.floats != 1:
        result = call.tape.scale(result, alpha)
    if not call.has(2):
        return result
    bias = call.units(2)
    require_broadcast("bias", bias.shape, result.shape)
    return call.tape.total(result, bias if beta.floats == 1 else call.tape.scale(bias, beta))


def _einsum(call: Call) -> Units:
    equation = call.attribute("equation").replace(" ", "")
    left, arrow, result = equation.partition("->")
    terms = left.split(",")
    if not arrow or len(terms) != 2 or len(call.inputs) != 2:
        raise IVTheoryError(f"its equation {show(equation)} must have two operands and a '->'")
    side = _varying_side(call)
    units, weight = call.units(side), call.constant(1 - side).exact()
    dots = "".join(map(chr, range(256, 256 + units.ndim - len(terms[side]) + 3)))
    own, other = terms[side].replace("...", dots), terms[1 - side]
    result = result.replace("...", dots if "..." in terms[side] else "")
    stack = [axis for axis in own if axis in other and axis in result]
    summed = [axis for axis in own if axis in other and axis not in result]
    rows, columns = [a for a in own if a not in other], [a for a in other if a not in own]
    lengths = dict(zip(own, units.shape, strict=False))
    if (
        (len(set(own)), len(set(other))) != (len(own), len(other))
        or (len(own), len(other)) != (units.ndim, len(weight.shape))
        or sorted(result) != sorted(stack + rows + columns)
        or "." in own + other
        or any(lengths.setdefault(a, n) != n for a, n in zip(other, weight.shape, strict=True))
    ):
        raise IVTheoryError(f"its equation {show(equation)} is not a plain matrix product")

    def stacked(array: Units, axes: str, free: list[str]) -> Units:
        sizes = [math.prod(lengths[axis] for axis in group) for group in (stack, free, summed)]
        return array.transpose([axes.index(axis) for axis in stack + free + summed]).reshape(sizes)

    weight = rearranged(lambda array: stacked(array, other, columns), weight)
    axes = stack + rows + columns
    product = _times(call, stacked(units, own, rows), weight)
    return product.reshape([lengths[a] for a in axes]).transpose([axes.index(a) for a in result])


def _batch_normalization(call: Call) -> Units:
    call.ignore("momentum")
    if call.flag("training_mode") or any(call.outputs[1:]):
        raise IVTheoryError("it is in training mode; export after model.eval()")
    units = call.units(0)
    needed = (units.shape[1:2] if call.choice("spatial", 1, 0) else units.shape[1:]) or (1,)
    shape = needed + (1,) * (units.ndim - 1 - len(needed))
    if any(call.constant(index).shape != needed for index in range(1, 5)):
        raise IVTheoryError(f"its input has shape {units.shape}, so its parameters need {needed}")
    scale, bias, mean, variance = (call.constant(i).exact().reshape(*shape) for i in range(1, 5))
    factor, is_rounded = scaled_root(scale, reciprocal(add(variance, call.number("epsilon"))))
    if is_rounded:
        call.notice(ROUNDED_ROOT.format("BatchNormalization"))
    return call.tape.shift(call.tape.scale(call.tape.shift(units, -mean), factor), bias)


def _features(call: Call) -> Units:
    """The input of a scikit-learn operator, which reads integers as reals."""
    units = call.as_units(call.tensor(0))
    if units.ndim not in (1, 2):
        raise IVTheoryError(f"its input has shape {units.shape}, but must be rows of features")
    return units


def _scaler(call: Call) -> Signal:
    units, offset, scale = _features(call), call.number("offset", 0), call.number("scale", 1)
    require_broadcast("offset", offset.shape, units.shape[-1:])
    require_broadcast("scale", scale.shape, units.shape[-1:])
    return Signal(call.tape.scale(call.tape.shift(units, -offset), scale), np.dtype(np.float32))


def linear_model(call: Call) -> Signal:
    """The scores of a LinearRegressor or LinearClassifier."""
    units, weight = np.atleast_2d(_features(call)), call.number("coefficients", [])
    if not len(weight) or len(weight) % units.shape[1]:
        raise IVTheoryError(f"it has {len(weight)} coefficients for {units.shape[1]} features")
    scores = call.tape.dense(units, weight.reshape(-1, units.shape[1]))
    bias = call.number("intercepts", 0)
    require_broadcast("intercepts", bias.shape, scores.shape[1:])
    return Signal(call.tape.shift(scores, bias), np.dtype(np.float32))


def _linear_regressor(call: Call) -> Signal:
    call.choice("post_transform", "NONE")
    scores = linear_model(call)
    call.choice("targets", scores.shape[1])
    return scores


def _imputer(call: Call) -> Units:
    call.ignore("imputed_value_floats", "imputed_value_int64s", "replaced_value_int64")
    if not math.isnan(call.attribute("replaced_value_float")):
        raise IVTheoryError("it replaces a number, which is not continuous")
    return call.units(0)


AFFINE: dict[str, Operator] = {
    "Add": _sum,
    "BatchNormalization": _batch_normalization,
    "CumSum": _cumulative_sum,
    "Div": _divide,
    "Einsum": _einsum,
    "Gemm": _gemm,
    "GlobalAveragePool": _average,
    "Imputer": _imputer,
    "LinearRegressor": _linear_regressor,
    "MatMul": _matrix_product,
    "Mean": _mean,
    "Mul": _multiply,
    "Neg": lambda call: call.tape.negate(call.units(0)),
    "Pow": _power,
    "ReduceMean": _average,
    "ReduceSum": lambda call: call.tape.add_up(reduction_groups(call)),
    "Scaler": _scaler,
    "Sub": _subtract,
    "Sum": _sum,
}
