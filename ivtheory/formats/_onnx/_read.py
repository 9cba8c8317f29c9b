"""An ONNX model as a network: its inputs, its outputs and its batch axis."""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]
from onnx import GraphProto, ModelProto, ValueInfoProto

from ivtheory._support import Array, IVTheoryError, show
from ivtheory.formats._annotations import ANNOTATIONS, annotated
from ivtheory.formats._lowering import Tape, Units, assemble, is_batched
from ivtheory.formats._onnx._graph import Interpreter
from ivtheory.formats._onnx._heads import UNFINISHED
from ivtheory.formats._onnx._tensors import Store, element_type
from ivtheory.formats._onnx._values import (
    Constant,
    Head,
    Mask,
    Signal,
    Switch,
    Unusable,
    Value,
    is_real,
)
from ivtheory.networks import Network

METADATA_PREFIX = "ivtheory."
_SWITCH_RULE = (
    "; each branch of a choice, and each operand of a mask, must meet the others on its boundary"
)


def read_onnx(content: bytes, path: Path | None) -> Network:
    """`path` is where the model lies, if anywhere: its external data lies beside it."""
    model = ModelProto()
    try:
        model.ParseFromString(content)
    except (DecodeError, UnicodeDecodeError) as error:
        raise IVTheoryError("it is not a valid ONNX file; is it truncated or damaged?") from error
    if not model.graph.output:
        raise IVTheoryError("it holds no ONNX graph with an output; is it truncated?")
    return read_model(model, path, {})


def read_model(model: ModelProto, path: Path | None, arrays: Mapping[str, Array]) -> Network:
    """`arrays` are further constants that the graph may read, by name."""
    tape, saved = Tape(), _saved_annotations(model)
    notices: list[str] = []
    interpreter = Interpreter(model, tape, Store(path))
    inputs = _inputs(model.graph, tape, notices)
    results = interpreter.run({**inputs, **{k: Constant(a, name=k) for k, a in arrays.items()}})
    notices += interpreter.notices
    outputs = _outputs([output.name for output in model.graph.output], results, tape, notices)
    sources = [signal.units for signal in inputs.values()]
    batch = len(sources[0]) if sources[0].ndim else 1
    if (
        batch > 1
        and sources[0].ndim > 1
        and all(units.shape[:1] == (batch,) for units in sources)
        and all(units.size % batch == 0 for units in outputs)
        and is_batched(tape, _rows(sources, batch), _rows(outputs, batch))
    ):
        notices.append(f"The model takes a fixed batch of {batch}; it is read for one sample.")
    else:
        batch = 1
    net = assemble(tape, _rows(sources, batch)[0], _rows(outputs, batch)[0], notices)
    shape = sources[0].shape[1:] if sources[0].shape[:1] == (batch,) else sources[0].shape
    has_axes = len(sources) == 1 and len(shape) > 1
    named = (result.classes for result in results if isinstance(result, Head))
    classes = next((names for names in named if len(names) == max(net.output_size, 2)), ())
    return annotated(replace(net, input_shape=shape if has_axes else (), classes=classes), saved)


def _rows(tensors: Sequence[Units], count: int) -> Units:
    return np.concatenate([units.reshape(count, -1) for units in tensors], axis=1)


def _saved_annotations(model: ModelProto) -> dict[str, object]:
    keys = {METADATA_PREFIX + name: name for name in ANNOTATIONS}
    saved = {}
    for entry in model.metadata_props:
        if entry.key in keys:
            try:
                saved[keys[entry.key]] = json.loads(entry.value)
            except (ValueError, RecursionError):
                raise IVTheoryError(f"its metadata {entry.key} is damaged") from None
    return saved


def _inputs(graph: GraphProto, tape: Tape, notices: list[str]) -> dict[str, Signal]:
    stored = {tensor.name for tensor in graph.initializer}
    stored.update(sparse.values.name for sparse in graph.sparse_initializer)
    declared = [value for value in graph.input if value.name not in stored]
    if not declared:
        raise IVTheoryError("its graph has no input")
    shapes = {value.name: _input_shape(value, graph) for value in declared}
    if len(shapes) < len(declared):
        raise IVTheoryError("two of its inputs have one name")
    sizes = [math.prod(shape) for shape in shapes.values()]
    parts = np.split(tape.source(sum(sizes)), np.cumsum(sizes)[:-1])
    inputs = {}
    for value, units in zip(declared, parts, strict=True):
        dtype = element_type(value.type.tensor_type.elem_type)
        if dtype.kind in "iu":
            notices.append(f"The input {show(value.name)} is {dtype}; it is read as real numbers.")
        elif not is_real(dtype):
            raise IVTheoryError(f"its input {show(value.name)} does not hold numbers")
        inputs[value.name] = Signal(units.reshape(shapes[value.name]), dtype)
    if len(inputs) > 1:
        notices.append(f"The model's inputs are flattened and joined in order: {_names(inputs)}.")
    return inputs


def _input_shape(value: ValueInfoProto, graph: GraphProto) -> tuple[int, ...]:
    """The declared shape, with 1 for an open batch axis."""
    name = show(value.name)
    if not value.type.HasField("tensor_type"):
        raise IVTheoryError(f"its input {name} is not a tensor")
    axes = value.type.tensor_type.shape.dim
    lengths = [max(axis.dim_value, 0) for axis in axes]
    if not value.type.tensor_type.HasField("shape"):
        lengths = [0, 0]
    if len(lengths) > 32:
        raise IVTheoryError(f"its input {name} has {len(lengths)} axes")
    if lengths[-1:] == [0] and len(lengths) <= 2:
        lengths[-1] = _first_layer_width(value.name, graph)
    named = [i for i, axis in enumerate(axes) if re.match(r"(?i)batch|n$", str(axis.dim_param))]
    batch_axis = named[0] if named and lengths[0] > 1 else 0
    if open_axes := [i for i, length in enumerate(lengths) if not length and i != batch_axis]:
        raise IVTheoryError(
            f"its input {name} has no fixed length on axis {open_axes[0]}; export it with only "
            "the batch axis dynamic"
        )
    return tuple(length or 1 for length in lengths)


def _first_layer_width(name: str, graph: GraphProto) -> int:
    """The length of the last axis that a dense first layer needs, or 0 if there is none."""
    shapes = {tensor.name: tensor.dims for tensor in graph.initializer}
    for node in graph.node:
        if node.input[:1] != [name] or not node.output:
            continue
        flags = {attribute.name for attribute in node.attribute if attribute.i}
        if node.op_type in ("Cast", "Identity"):
            name = node.output[0]
        elif node.op_type in ("Gemm", "MatMul") and "transA" not in flags:
            shape = shapes.get(node.input[1], []) if len(node.input) > 1 else []
            return max(int(shape["transB" in flags]), 0) if len(shape) == 2 else 0
    return 0


def _outputs(
    names: Sequence[str], results: Sequence[Value], tape: Tape, notices: list[str]
) -> list[Units]:
    """The distinct outputs. A classifier often gives its logits again, as scores and as a label."""
    chosen: dict[int, Units] = {}
    heads: list[tuple[int, Head]] = []
    varies = not all(isinstance(result, Constant) for result in results)
    for index, (name, result) in enumerate(zip(names, results, strict=True)):
        if isinstance(result, Signal):
            chosen[index] = result.units
        elif isinstance(result, Head) and result.kind not in UNFINISHED:
            heads.append((index, result))
        elif isinstance(result, Constant) and varies:
            notices.append(f"The output {show(name)} is constant, and is left off.")
        elif isinstance(result, Constant):
            chosen[index] = tape.fixed(result.exact())
        elif isinstance(result, Head):
            raise IVTheoryError(f"{result.origin} is refused: it is not piecewise linear")
        elif isinstance(result, Mask | Switch):
            raise IVTheoryError(
                f"{result.origin} is refused: the output that is made of it is not continuous"
                + _SWITCH_RULE * isinstance(result, Switch)
            )
        else:
            reason = result.reason if isinstance(result, Unusable) else "it is a sequence"
            raise IVTheoryError(f"its output {show(name)} is refused: {reason}")
    is_output = np.zeros(tape.starts[-1], bool)
    for units in chosen.values():
        is_output[units] = True
    for index, head in sorted(heads, key=lambda pair: pair[1].kind == "label"):
        repeats = is_output[head.logits.units]
        if not (repeats.any() if head.kind == "label" else repeats.all()):
            chosen[index] = head.logits.units
            is_output[head.logits.units] = True
    if heads:
        origins = " and ".join(dict.fromkeys(head.origin for _, head in heads))
        notices.append(f"The head that starts at {origins} is left off: the logits are analyzed.")
    if len(chosen) > 1:
        kept = _names(names[index] for index in sorted(chosen))
        notices.append(f"The model's outputs are flattened and joined in order: {kept}.")
    size = sum(units.size for units in chosen.values())
    if not size:
        raise IVTheoryError("its output is empty")
    tape.require_room([size])
    return [chosen[index] for index in sorted(chosen)]


def _names(names: Iterable[str]) -> str:
    return ", ".join(map(show, names))
