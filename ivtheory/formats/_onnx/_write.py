"""A network as an ONNX model: in float32 if that is exact, else in float64."""

import json
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, helper, numpy_helper

from ivtheory._support import IVTheoryError
from ivtheory.algebra import ABS, PiecewiseLinear, clamp, leaky_relu
from ivtheory.formats._annotations import annotations_to_json
from ivtheory.formats._limits import MAX_FILE_BYTES
from ivtheory.formats._onnx._read import METADATA_PREFIX
from ivtheory.linalg import (
    Convolution,
    LinearMap,
    RationalArray,
    is_costly_to_write_out,
    require_at_most,
    scattered,
)
from ivtheory.networks import (
    Activation,
    Affine,
    Maximum,
    Network,
    Pool,
    Sort,
    piece_offsets,
    walk_to_output,
)

_OPSET, _IR_VERSION = 17, 8
_MOST_DENSE_ZEROS = 2**16


def write_onnx(net: Network) -> tuple[bytes, tuple[str, ...]]:
    """The file's content, and a notice if its numbers are rounded."""
    graph = _Graph(net, unrolls=False)
    dtype, rounded = _precision(list(graph.numbers.values()))
    # onnxruntime has no convolution in float64, so those are written as matrices if they can be.
    if (
        dtype == np.float64
        and graph.kernels
        and not any(map(is_costly_to_write_out, graph.kernels))
    ):
        graph = _Graph(net, unrolls=True)
    notices = (f"Saving as ONNX rounded {rounded:,} of the network's numbers to float64.",)
    notices_made = notices if rounded else ()
    arrays = {name: array.floats.astype(dtype) for name, array in graph.numbers.items()}
    arrays.update(graph.indices)
    require_at_most(sum(array.nbytes for array in arrays.values()), MAX_FILE_BYTES, "bytes")
    element = helper.np_dtype_to_tensor_dtype(dtype)
    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            "network",
            [helper.make_tensor_value_info("input", element, ["batch", net.input_size])],
            [helper.make_tensor_value_info("output", element, ["batch", net.output_size])],
            [numpy_helper.from_array(array, name) for name, array in arrays.items()],
        ),
        producer_name="ivtheory",
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid("", _OPSET)],
    )
    saved = annotations_to_json(net) | {"notices": [*net.notices, *notices_made]}
    helper.set_model_props(model, {METADATA_PREFIX + k: json.dumps(v) for k, v in saved.items()})
    return model.SerializeToString(), notices_made


def _precision(arrays: Sequence[RationalArray]) -> tuple[np.dtype[Any], int]:
    """The type to store, and how many numbers it rounds."""
    if not all(np.isfinite(array.floats).all() for array in arrays):
        raise IVTheoryError("a weight is too large for float64; save the network as .json")
    rounded = sum(int(np.sum(a.fractions() != a.floats)) for a in arrays if not a.is_float)
    with np.errstate(over="ignore"):
        fits = all((array.floats.astype(np.float32) == array.floats).all() for array in arrays)
    return np.dtype(np.float32 if fits and not rounded else np.float64), rounded


class _Tensor(NamedTuple):
    name: str
    size: int


class _Graph:
    """The rules that write each kind of node, on tensors (batch, units)."""

    def __init__(self, net: Network, *, unrolls: bool) -> None:
        """With `unrolls`, convolutions are written as matrices."""
        self._unrolls = unrolls
        self.kernels: list[Convolution] = []
        self.nodes: list[NodeProto] = []
        self.numbers: dict[str, RationalArray] = {}
        self.indices: dict[str, Any] = {}
        last = walk_to_output(net.nodes, self, _Tensor("input", net.input_size)).name
        if not self.nodes or self.nodes[-1].output[0] != last:
            self.add("Identity", last)
        self.nodes[-1].output[0] = "output"

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def number(self, values: object) -> str:
        name = f"weight_{len(self.numbers)}"
        self.numbers[name] = RationalArray.of(values)
        return name

    def index(self, values: ArrayLike, dtype: type = np.int64) -> str:
        name = f"index_{len(self.indices)}"
        self.indices[name] = np.asarray(values, dtype)
        return name

    def affine(self, node: Affine, operands: Sequence[_Tensor]) -> _Tensor:
        total = self.number(node.bias)
        for (parent, _), weight in zip(operands, node.weights, strict=True):
            height, width = weight.shape
            if isinstance(weight, Convolution) and self._keeps_kernel(weight):
                total = self.add("Add", self._convolution(parent, weight), total)
            elif height * (width - 2 * weight.fan_in) > _MOST_DENSE_ZEROS:
                total = self.add("Add", self._sparse_product(parent, weight), total)
            else:
                total = self.add("Gemm", parent, self.number(weight.to_array()), total, transB=1)
        return _Tensor(total, len(node.bias))

    def _sparse_product(self, parent: str, weight: LinearMap) -> str:
        """Each row's entries, padded to one length, are gathered, scaled and added up."""
        shape = weight.shape[0], max(weight.fan_in, 1)
        require_at_most(8 * shape[0] * shape[1], MAX_FILE_BYTES, "bytes")
        rows, columns, values = weight.triplets()
        places = rows, np.arange(len(rows)) - np.searchsorted(rows, rows)
        picks = np.zeros(shape, np.int32)
        picks[places] = columns
        gathered = self._gathered(parent, picks)
        terms = self.add("Mul", gathered, self.number(scattered(values, places, shape)))
        return self.add("ReduceSum", terms, self.index([2]), keepdims=0)

    def _keeps_kernel(self, weight: Convolution) -> bool:
        """ONNX's convolutions have every window that fits."""
        is_plain = all(axis.length - axis.places()[-1, -1] <= axis.stride for axis in weight.axes)
        return is_plain and not self._unrolls

    def _convolution(self, parent: str, weight: Convolution) -> str:
        self.kernels.append(weight)
        lengths, _, strides, dilations, befores, windows = map(list, zip(*weight.axes, strict=True))
        # How far the last window reaches past the image. It may also stop short of its end.
        overhangs = np.array([int(axis.places()[-1, -1]) + 1 - axis.length for axis in weight.axes])
        attributes = {
            "pads": [*befores, *np.maximum(overhangs, 0).tolist()],
            "strides": strides,
            "dilations": dilations,
            "group": weight.groups,
        }
        shape = [0, weight.channels[1], *(windows if weight.is_transposed else lengths)]
        operands = self._reshaped(parent, shape), self.number(weight.coefficients)
        if weight.is_transposed:
            extras = np.maximum(-overhangs, 0).tolist()
            image = self.add("ConvTranspose", *operands, output_padding=extras, **attributes)
        else:
            image = self.add("Conv", *operands, **attributes)
        return self._reshaped(image, [0, weight.shape[0]])

    def _reshaped(self, parent: str, shape: Sequence[int]) -> str:
        return self.add("Reshape", parent, self.index(shape))

    def _gathered(self, parent: str, units: ArrayLike) -> str:
        return self.add("Gather", parent, self.index(units, np.int32), axis=1)

    def maximum(self, node: Maximum, operands: Sequence[_Tensor]) -> _Tensor:
        return _Tensor(self.add("Max", *(operand.name for operand in operands)), operands[0].size)

    def pool(self, node: Pool, operand: _Tensor) -> _Tensor:
        require_at_most(4 * len(node.lengths) * int(node.lengths.max()), MAX_FILE_BYTES, "bytes")
        groups = self._gathered(operand.name, node.table())
        return _Tensor(self.add("ReduceMax", groups, axes=[2], keepdims=0), len(node.lengths))

    def sort(self, node: Sort, operand: _Tensor) -> _Tensor:
        groups = self._gathered(operand.name, node.groups)
        ranked = self.add("TopK", groups, self.index(node.groups.shape[1:]))
        self.nodes[-1].output.append(f"{ranked}_indices")
        both = self.add("Concat", self._reshaped(ranked, [0, -1]), operand.name, axis=1)
        sources = np.arange(operand.size) + node.groups.size
        sources[node.groups.ravel()] = np.arange(node.groups.size)
        return _Tensor(self._gathered(both, sources), operand.size)

    def activation(self, node: Activation, operand: _Tensor) -> _Tensor:
        return _Tensor(self._bent(node, operand.name), operand.size)

    def _bent(self, node: Activation, parent: str) -> str:
        if node.is_relu:
            return self.add("Relu", parent)
        functions = [function for function, _ in node.groups]
        choices = np.zeros(len(node.functions) if len(functions) > 1 else 1, np.intp)
        for choice, (_, units) in enumerate(node.groups):
            choices[units] = choice

        def each(values: Sequence[Fraction]) -> str:
            return self.number(RationalArray.of(values)[choices])

        if functions == [ABS]:
            return self.add("Abs", parent)
        if all(f == leaky_relu(f.slopes[0]) for f in functions):
            return self.add("PRelu", parent, each([f.slopes[0] for f in functions]))
        if all(len(f.knots) == 2 and f == clamp((f.knots[0], f.knots[1])) for f in functions):
            raised = self.add("Max", parent, each([f.knots[0] for f in functions]))
            return self.add("Min", raised, each([f.knots[1] for f in functions]))
        # Otherwise f(x) = f's left tail + the sum over knots of the slope's jump * relu(x - knot).
        total = self.add("Mul", parent, each([f.slopes[0] for f in functions]))
        total = self.add("Add", total, each([piece_offsets(f)[0] for f in functions]))
        padding = (Fraction(0), Fraction(0))
        for kinks in zip_longest(*map(_kinks, functions), fillvalue=padding):
            ramp = self.add("Relu", self.add("Sub", parent, each([knot for knot, _ in kinks])))
            total = self.add("Add", total, self.add("Mul", ramp, each([jump for _, jump in kinks])))
        return total


def _kinks(function: PiecewiseLinear) -> list[tuple[Fraction, Fraction]]:
    jumps = [after - before for before, after in pairwise(function.slopes)]
    return list(zip(function.knots, jumps, strict=True))
