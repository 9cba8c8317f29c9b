"""A network as an ONNX model: in float32 if that is exact, else in float64."""

import json
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, helper, numpy_helper

from ivtheory._support import IVTheoryError
from ivtheory.algebra import ABS, PiecewiseLinear, clamp, leaky_relu
from ivtheory.formats._limits import MAX_FILE_BYTES
from ivtheory.formats._onnx._read import NOTICES_KEY
from ivtheory.linalg import LinearMap, RationalArray, require_at_most, scattered
from ivtheory.networks import Activation, Affine, Maximum, Network

_OPSET, _IR_VERSION = 17, 8
_MOST_DENSE_ZEROS = 2**16


def write_onnx(net: Network) -> tuple[bytes, tuple[str, ...]]:
    """The file's content, and a notice if its numbers are rounded."""
    graph = _Graph()
    names = ["input"]
    for node in net.nodes[1:]:
        parents = [names[parent] for parent in node.parents]
        if isinstance(node, Affine):
            names.append(graph.affine(node, parents))
        elif isinstance(node, Activation):
            names.append(graph.activation(node, parents[0]))
        elif isinstance(node, Maximum):
            names.append(graph.add("Max", *parents))
    if not graph.nodes or graph.nodes[-1].output[0] != names[-1]:
        graph.add("Identity", names[-1])
    graph.nodes[-1].output[0] = "output"
    dtype, rounded = _precision(list(graph.numbers.values()))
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
    helper.set_model_props(model, {NOTICES_KEY: json.dumps([*net.notices, *notices_made])})
    return model.SerializeToString(), notices_made


def _precision(arrays: Sequence[RationalArray]) -> tuple[np.dtype[Any], int]:
    """The type to store, and how many numbers it rounds."""
    if not all(np.isfinite(array.floats).all() for array in arrays):
        raise IVTheoryError("a weight is too large for float64; save the network as .json")
    rounded = sum(int(np.sum(a.fractions() != a.floats)) for a in arrays if not a.is_float)
    with np.errstate(over="ignore"):
        fits = all((array.floats.astype(np.float32) == array.floats).all() for array in arrays)
    return np.dtype(np.float32 if fits and not rounded else np.float64), rounded


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.numbers: dict[str, RationalArray] = {}
        self.indices: dict[str, Any] = {}

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def number(self, values: object) -> str:
        name = f"weight_{len(self.numbers)}"
        self.numbers[name] = RationalArray.of(values)
        return name

    def index(self, values: NDArray[np.integer]) -> str:
        name = f"index_{len(self.indices)}"
        self.indices[name] = values
        return name

    def affine(self, node: Affine, parents: Sequence[str]) -> str:
        total = self.number(node.bias)
        for parent, weight in zip(parents, node.weights, strict=True):
            height, width = weight.shape
            longest = (
                np.bincount(weight.triplets()[0], minlength=1).max() if weight.is_sparse else 0
            )
            if weight.is_sparse and height * (width - 2 * longest) > _MOST_DENSE_ZEROS:
                total = self.add("Add", self._sparse_product(parent, weight, longest), total)
            else:
                matrix = self.number(weight.to_array())
                total = self.add("Gemm", parent, matrix, total, transB=1)
        return total

    def _sparse_product(self, parent: str, weight: LinearMap, longest: int) -> str:
        """Each row's entries, padded to one length, are gathered, scaled and added up."""
        shape = weight.shape[0], max(int(longest), 1)
        require_at_most(8 * shape[0] * shape[1], MAX_FILE_BYTES, "bytes")
        rows, columns, values = weight.triplets()
        places = rows, np.arange(len(rows)) - np.searchsorted(rows, rows)
        picks = np.zeros(shape, np.int32)
        picks[places] = columns
        gathered = self.add("Gather", parent, self.index(picks), axis=1)
        terms = self.add("Mul", gathered, self.number(scattered(values, places, shape)))
        return self.add("ReduceSum", terms, self.index(np.array([2], np.int64)), keepdims=0)

    def activation(self, node: Activation, parent: str) -> str:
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
        total = self.add("Add", total, each([_left_offset(f) for f in functions]))
        padding = (Fraction(0), Fraction(0))
        for kinks in zip_longest(*map(_kinks, functions), fillvalue=padding):
            ramp = self.add("Relu", self.add("Sub", parent, each([knot for knot, _ in kinks])))
            total = self.add("Add", total, self.add("Mul", ramp, each([jump for _, jump in kinks])))
        return total


def _left_offset(function: PiecewiseLinear) -> Fraction:
    t = function.knots[0] if function.knots else Fraction(0)
    return function(t) - function.slopes[0] * t


def _kinks(function: PiecewiseLinear) -> list[tuple[Fraction, Fraction]]:
    jumps = [after - before for before, after in pairwise(function.slopes)]
    return list(zip(function.knots, jumps, strict=True))
