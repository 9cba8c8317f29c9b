"""Constants, and operators whose inputs are all constant."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from ivtheory._support import IVTheoryError
from ivtheory.formats._lowering import Tape, assemble
from ivtheory.formats._onnx._affine import AFFINE, ROUNDED_ROOT, gathered_axes, inverse
from ivtheory.formats._onnx._call import Call, Operator, Result, checked_axis
from ivtheory.formats._onnx._reference import ROUNDED_CONSTANT, by_reference
from ivtheory.formats._onnx._values import Constant, Signal, computed, is_real
from ivtheory.linalg import (
    MAX_FRACTIONS,
    Matrix,
    RationalArray,
    add,
    composed,
    multiply,
    require_at_most,
    scaled_root,
)

_ONE = RationalArray.of(1)
_WHOLE_ON_INTEGERS = {"Clip", "CumSum", "MaxPool", "ReduceMax", "ReduceMin", "ReduceSum", "Relu"}


def _constant(call: Call) -> Constant:
    if len(call.attributes) != 1:
        raise IVTheoryError("it must have exactly one value")
    (name,) = call.attributes
    value = call.attribute(name)
    if name in ("value", "sparse_value"):
        return call.store.read(value)
    dtype = np.float32 if "float" in name else np.int64 if "int" in name else object
    return Constant(np.array(value, dtype))


def _constant_of_shape(call: Call) -> Constant:
    shape, value = call.required_integers("input"), call.attribute("value")
    call.require_room(shape)
    fill = np.zeros((), np.float32) if value is None else call.store.read(value).array.reshape(())
    return Constant(np.broadcast_to(fill, shape))


def _shape(call: Call) -> Constant:
    shape = call.tensor(0).shape[call.attribute("start") : call.attribute("end")]
    return Constant(np.array(shape, np.int64))


def _range(call: Call) -> Constant:
    call.ignore("stash_type")
    start, limit, step = (call.constant(index).array.reshape(()) for index in range(3))
    count = max(math.ceil((limit.item() - start.item()) / step.item()), 0)
    call.require_room([count])
    return Constant((start + np.arange(count) * step).astype(start.dtype))


def _operands(call: Call) -> list[Constant]:
    constants = [call.constant(index) for index in range(len(call.inputs))]
    call.require_room(np.broadcast_shapes(*(constant.shape for constant in constants)))
    return constants


def _arithmetic(
    as_run: Callable[..., Any], exactly: Callable[..., RationalArray | None]
) -> Operator:
    def fold(call: Call) -> Constant:
        constants = _operands(call)
        dtype = constants[0].dtype
        array = np.asarray(as_run(*(constant.array for constant in constants))).astype(dtype)
        return Constant(array, exactly(*constants) if is_real(dtype) else None)

    return fold


def _extreme(choose: np.ufunc) -> Operator:
    def exactly(*constants: Constant) -> RationalArray | None:
        if all(constant.unrounded is None for constant in constants):
            return None
        return RationalArray.of(reduce(choose, (c.exact().fractions() for c in constants)))

    return _arithmetic(lambda *arrays: reduce(choose, arrays), exactly)


def _quotient(top: Any, bottom: Any) -> Any:
    if is_real(top.dtype):
        return top / bottom
    if not bottom.all():
        raise IVTheoryError("it divides by zero")
    return (top - np.fmod(top, bottom)) // bottom


def _remainder(call: Call) -> Constant:
    top, bottom = (constant.array for constant in _operands(call))
    if not bottom.all():
        raise IVTheoryError("it divides by zero")
    return Constant(np.asarray((np.fmod if call.flag("fmod") else np.mod)(top, bottom)))


def _root(call: Call, square: RationalArray, dtype: np.dtype[Any]) -> Constant:
    root, is_rounded = scaled_root(_ONE, square)
    if is_rounded:
        call.notice(ROUNDED_ROOT.format(f"A constant {call.operator}"))
    return replace(computed(root, dtype), square=square)


def _power(call: Call) -> Result | list[Result]:
    base, exponents = _operands(call)
    if not is_real(base.dtype):
        return Constant(np.asarray(base.array**exponents.array).astype(base.dtype))
    exponent = float(exponents.array.item()) if exponents.array.size == 1 else math.nan
    if abs(exponent) == 0.5:
        root = _root(call, base.exact(), base.dtype)
        result = root.exact() if exponent > 0 else inverse(root)
    elif exponent in range(-8, 9):
        factor = base.exact() if exponent >= 0 else inverse(base)
        result = reduce(multiply, [factor] * int(abs(exponent)), RationalArray(np.ones(base.shape)))
    else:
        return by_reference(call)
    return computed(result.reshape(*np.broadcast_shapes(base.shape, exponents.shape)), base.dtype)


def _reduce_product(call: Call) -> Constant:
    array = call.constant(0).array
    axes, shape = gathered_axes(call, array.shape)
    if not is_real(array.dtype):
        return Constant(np.asarray(array.prod(axes, array.dtype)).reshape(shape))
    exact = call.constant(0).exact()
    require_at_most(array.size, 1024, "factors")
    result = RationalArray.of(np.asarray(exact.fractions().prod(axes), dtype=object))
    return computed(result.reshape(*shape), array.dtype)


def _reduce_norm(call: Call) -> Constant:
    constant = call.constant(0)
    axes, shape = gathered_axes(call, constant.shape)
    scaled, denominator = constant.exact().integers
    sums = RationalArray.of(np.asarray((scaled * scaled).sum(axes), dtype=object).reshape(shape))
    square = multiply(sums, RationalArray.of(Fraction(1, denominator**2)))
    return _root(call, square, constant.dtype)


def _matrix_product(call: Call) -> Result | list[Result]:
    left, right = call.constant(0), call.constant(1)
    if len(left.shape) != 2 or len(right.shape) != 2 or left.shape[1] != right.shape[0]:
        return evaluated(call, AFFINE["MatMul"])
    require_at_most(left.shape[0] * right.shape[1], MAX_FRACTIONS, "distinct fractions")
    result = composed(Matrix.of(left.exact()), Matrix.of(right.exact()))
    return computed(result.to_array(), left.dtype)


def _dequantize(call: Call) -> Constant:
    codes, scale = call.constant(0), call.constant(1)
    call.choice("block_size", 0)
    call.choice("output_dtype", 0)
    shape, axis = [1] * len(codes.shape), call.attribute("axis", 1)
    if scale.array.size > 1:
        shape[checked_axis(axis, len(shape))] = codes.shape[axis]
    values = codes.exact()
    if call.has(2):
        values = add(values, -call.constant(2).exact().reshape(*shape))
    return computed(multiply(values, scale.exact().reshape(*shape)), scale.dtype)


def evaluated(call: Call, operator: Operator, *, in_floats: bool = False) -> list[Result]:
    """Any supported operator on constants: lower it as a network, and run that."""
    first, tape = call.constant(0), Tape()
    require_at_most(0 if in_floats else first.array.size, MAX_FRACTIONS, "distinct fractions")
    if not is_real(first.dtype) and call.operator not in _WHOLE_ON_INTEGERS:
        return by_reference(call)
    inputs = tape.source(first.array.size)
    call.tape = tape
    call.inputs[0] = Signal(inputs.reshape(first.shape), np.dtype(np.float64))
    results = operator(call)
    folded: list[Result] = []
    for result in results if isinstance(results, list) else [results]:
        units = result.units if isinstance(result, Signal) else result
        if isinstance(units, np.ndarray) and in_floats:
            call.notice(ROUNDED_CONSTANT.format(call.operator))
            floats = assemble(tape, inputs, units)(first.exact().floats.reshape(1, -1))
            folded.append(
                Constant(floats.reshape(units.shape).astype(first.dtype), is_rounded=True)
            )
        elif isinstance(units, np.ndarray):
            values = RationalArray.of(assemble(tape, inputs, units).evaluate(first.exact()))
            constant = computed(values.reshape(*units.shape), first.dtype)
            folded.append(constant if is_real(first.dtype) else Constant(constant.array))
        else:
            folded.append(result)
    return folded


SOURCES: dict[str, Operator] = {
    "Constant": _constant,
    "ConstantOfShape": _constant_of_shape,
    "Range": _range,
    "Shape": _shape,
    "Size": lambda call: Constant(np.array(math.prod(call.tensor(0).shape), np.int64)),
}

FOLDS: dict[str, Operator] = {
    "Abs": _arithmetic(np.abs, lambda a: abs(a.exact())),
    "Add": _arithmetic(np.add, lambda a, b: add(a.exact(), b.exact())),
    "DequantizeLinear": _dequantize,
    "Div": _arithmetic(_quotient, lambda a, b: multiply(a.exact(), inverse(b))),
    "MatMul": _matrix_product,
    "Max": _extreme(np.maximum),
    "Min": _extreme(np.minimum),
    "Mod": _remainder,
    "Mul": _arithmetic(np.multiply, lambda a, b: multiply(a.exact(), b.exact())),
    "Neg": _arithmetic(np.negative, lambda a: -a.exact()),
    "Pow": _power,
    "Reciprocal": _arithmetic(np.reciprocal, inverse),
    "ReduceL2": _reduce_norm,
    "ReduceProd": _reduce_product,
    "Sqrt": lambda call: _root(call, call.constant(0).exact(), call.constant(0).dtype),
    "Sub": _arithmetic(np.subtract, lambda a, b: add(a.exact(), -b.exact())),
}
