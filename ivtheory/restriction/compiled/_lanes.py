"""Vectors of floats that stay in registers, with arithmetic lane by lane.

The compiler's own vector loops pay off only on rows far longer than most layers. Here a vector is
a type of LLVM's, which it splits into whatever registers the machine has. No index is checked.
"""

import hashlib
import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from ivtheory._support import compiled
from ivtheory.restriction import _rounding

Lanes: TypeAlias = Any
_Function = TypeVar("_Function", bound=Callable[..., Any])
_DOUBLE, _INDEX, _WORD = ir.DoubleType(), ir.IntType(32), ir.IntType(64)
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def kernel(function: _Function) -> _Function:
    """Numba checks only a function's own file for changes, so its name has a digest of all."""
    files = *sorted(Path(__file__).parent.glob("*.py")), Path(_rounding.__file__)
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files))
    function.__qualname__ += f"_{digest.hexdigest()[:12]}"
    return compiled(function, _nrt=False)


def inlined(function: _Function) -> _Function:
    """Part of a kernel. It allocates nothing, so it need not count references to arrays."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return compiled(function, cache=False, forceinline=True, **options)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, count: int) -> None:
        self.count, self.vector = count, ir.VectorType(_DOUBLE, count)
        super().__init__(f"Lanes{count}")


register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    places = ir.Constant(ir.VectorType(_INDEX, len(order)), order)
    return builder.shuffle_vector(vector, vector, places)


def _spread(builder: Any, value: Any, lanes: _LanesType) -> Any:
    if value.type == lanes.vector:
        return value
    first = builder.insert_element(ir.Constant(lanes.vector, None), value, _INDEX(0))
    return _shuffled(builder, first, [0] * lanes.count)


def _call(builder: Any, name: str, lanes: _LanesType, *operands: Any) -> Any:
    kind = ir.FunctionType(lanes.vector, [lanes.vector] * len(operands))
    function = get_or_insert_function(builder.module, kind, f"llvm.{name}.v{lanes.count}f64")
    return builder.call(function, [_spread(builder, each, lanes) for each in operands])


def _address(builder: Any, values: Any, lanes: _LanesType) -> Any:
    return builder.bitcast(builder.gep(values[0], [values[1]]), lanes.vector.as_pointer())


@_intrinsic
def pointer(_: Any, array: Any) -> Any:
    """To a contiguous array's entries. Unlike the array, it does not test for negative indices."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return types.CPointer(array.dtype)(array), emit


def _loader(count: int) -> Callable[..., Lanes]:
    lanes = _LanesType(count)

    def load(_: Any, array: Any, start: Any) -> Any:
        def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
            address = _address(builder, values, lanes)
            return builder.load(address, align=8, typ=lanes.vector)

        return lanes(array, types.intp), emit

    return _intrinsic(load)


load, load_16, load_32 = _loader(8), _loader(16), _loader(32)
"""(pointer, start): so many floats in a row."""


@_intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, values: Any) -> None:
        builder.store(values[2], _address(builder, values, lanes), align=8)

    return types.void(array, types.intp, lanes), emit


@_intrinsic
def spread(_: Any, value: Any) -> Any:
    """Eight of a float."""
    lanes = _LanesType(8)
    return lanes(types.float64), lambda _, builder, __, values: _spread(builder, values[0], lanes)


@_intrinsic
def zeros_like(_: Any, lanes: Any) -> Any:
    return lanes(lanes), lambda *_: ir.Constant(lanes.vector, None)


@_intrinsic
def plus_product(_: Any, lanes: Any, first: Any, second: Any) -> Any:
    """lanes + first * second, rounded once where the machine can. A factor may be a float."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return _call(builder, "fmuladd", lanes, *values[1:], values[0])

    return lanes(lanes, first, second), emit


@_intrinsic
def sizes(_: Any, lanes: Any) -> Any:
    return lanes(lanes), lambda _, builder, __, values: _call(builder, "fabs", lanes, *values)


@_intrinsic
def lesser(_: Any, lanes: Any, other: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *values), *values)

    return lanes(lanes, other), emit


@_intrinsic
def chosen(_: Any, lanes: Any, limit: Any, within: Any, beyond: Any) -> Any:
    """`within` where lanes <= limit, and else `beyond`. All but the first may be floats."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        vectors = [_spread(builder, value, lanes) for value in values]
        return builder.select(builder.fcmp_ordered("<=", *vectors[:2]), *vectors[2:])

    return lanes(lanes, limit, within, beyond), emit


@_intrinsic
def partners(_: Any, lanes: Any) -> Any:
    """With the lanes of each pair swapped."""
    order = [place ^ 1 for place in range(lanes.count)]
    return lanes(lanes), lambda _, builder, __, values: _shuffled(builder, values[0], order)


@_intrinsic
def lane(_: Any, lanes: Any, place: Any) -> Any:
    signature = types.float64(lanes, types.intp)
    return signature, lambda _, builder, __, values: builder.extract_element(*values)


@_intrinsic
def not_above(_: Any, lanes: Any, other: Any) -> Any:
    """A bit for each lane that is not above the other's, or above a float. NaN is not."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        flags = builder.fcmp_unordered("<=", values[0], _spread(builder, values[1], lanes))
        return builder.zext(builder.bitcast(flags, ir.IntType(lanes.count)), _WORD)

    return types.int64(lanes, other), emit


@_intrinsic
def load_bits(_: Any, array: Any, start: Any) -> Any:
    """Eight bytes in a row, the first as the lowest bits."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        address = builder.bitcast(builder.gep(values[0], [values[1]]), _WORD.as_pointer())
        return builder.load(address, align=1, typ=_WORD)

    return types.int64(array, types.intp), emit


@_intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    is_never_zero = ir.IntType(1)(1)
    return bits(bits), lambda _, builder, __, values: builder.cttz(values[0], is_never_zero)


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    def typer(first, second):  # type: ignore[no-untyped-def]  # Numba compares the signatures.
        return first if isinstance(first, _LanesType) and first == second else None

    type_callable(operation)(lambda _: typer)
    lower_builtin(operation, _LanesType, _LanesType)(
        lambda _, builder, __, values: getattr(builder, instruction)(*values)
    )


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
