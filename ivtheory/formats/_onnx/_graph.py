"""Running an ONNX graph on symbolic values, with its functions and constant branches."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from onnx import AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto, defs

from ivtheory._support import IVTheoryError, show
from ivtheory.formats._lowering import Tape
from ivtheory.formats._onnx._affine import AFFINE
from ivtheory.formats._onnx._call import Call, Operator, Result
from ivtheory.formats._onnx._folding import FOLDS, SOURCES, evaluated
from ivtheory.formats._onnx._heads import HEADS, follow_head
from ivtheory.formats._onnx._masks import MASKS, REARRANGING, follow_mask, rearranged_mask
from ivtheory.formats._onnx._nonlinear import NONLINEAR
from ivtheory.formats._onnx._reference import by_reference, is_past_exactness
from ivtheory.formats._onnx._resize import RESIZING
from ivtheory.formats._onnx._selection import SELECTIONS
from ivtheory.formats._onnx._structure import (
    domain_of,
    function_key,
    needed_nodes,
    node_label,
    opsets_of,
    require_small,
)
from ivtheory.formats._onnx._switches import ENTRYWISE, follow_switch
from ivtheory.formats._onnx._tensors import Store
from ivtheory.formats._onnx._values import Constant, Head, Mask, Signal, Switch, Unusable, Value
from ivtheory.formats._onnx._windows import WINDOWS

_COMPUTING = AFFINE | WINDOWS | RESIZING | NONLINEAR
OPERATORS: dict[str, Operator] = _COMPUTING | SELECTIONS | SOURCES | HEADS | MASKS

_FIRST_OPSET = 7
# Other operators changed their meaning only through attributes, which are refused as unknown.
_CHANGED_AT_FIRST_OPSET = {"BatchNormalization", "Dropout", "PRelu", "Tile", "Upsample"}

_Scope = MutableMapping[str, Value | None]


class _Frame(NamedTuple):
    """What the nodes of one function body share."""

    opsets: Mapping[str, int]
    arguments: Mapping[str, AttributeProto]


class _NodeError(Exception):
    """Carries a refusal that already names its node past the nodes that enclose it."""


class Interpreter:
    def __init__(self, model: ModelProto, tape: Tape, store: Store) -> None:
        self.notices: dict[str, None] = {}
        self._model, self._tape, self._store = model, tape, store
        self._functions = {(f.domain, f.name, f.overload): f for f in model.functions}
        require_small(model.graph.node, self._functions)

    def run(self, inputs: Mapping[str, Value]) -> list[Value]:
        frame = _Frame(opsets_of(self._model.opset_import), {})
        try:
            with np.errstate(all="ignore"):
                return self._run_graph(self._model.graph, dict(inputs), frame)
        except _NodeError as error:
            raise error.args[0] from error.__cause__

    def _run_graph(self, graph: GraphProto, outer: _Scope, frame: _Frame) -> list[Value]:
        scope: _Scope = ChainMap({}, outer)
        for tensor in graph.initializer:
            scope[tensor.name] = self._store.read(tensor)
        for sparse in graph.sparse_initializer:
            scope[sparse.values.name] = self._store.read(sparse)
        return self._run_nodes(graph.node, [output.name for output in graph.output], scope, frame)

    def _run_nodes(
        self, nodes: Sequence[NodeProto], outputs: Sequence[str], scope: _Scope, frame: _Frame
    ) -> list[Value]:
        for node in needed_nodes(nodes, outputs):
            label = node_label(node)
            try:
                results = self._run_node(node, label, scope, frame)
                if any(node.output[len(results) :]):
                    raise IVTheoryError(f"it has {len(node.output)} outputs, which is too many")
            except IVTheoryError as error:
                cause = f"{label} is refused: {error}{_opset_advice(frame.opsets)}"
                raise _NodeError(type(error)(cause)) from error
            except (ValueError, IndexError, TypeError, ArithmeticError) as error:
                # NumPy's own complaints about shapes, axes and indices.
                detail = " ".join(str(error).split())[:200]
                reason = f"{label} is refused: its inputs or attributes do not fit: {detail!a}"
                raise _NodeError(IVTheoryError(reason + _opset_advice(frame.opsets))) from error
            for name, result in zip(node.output, results, strict=False):
                if name and name in scope:
                    raise IVTheoryError(f"the name {show(name)} is given two values")
                scope[name] = result
        return [_required(scope, name) for name in outputs]

    def _run_node(self, node: NodeProto, label: str, scope: _Scope, frame: _Frame) -> list[Value]:
        inputs = [_found(scope, name) if name else None for name in node.input]
        attributes = dict(_resolved(node.attribute, frame.arguments))
        if function := self._functions.get(function_key(node)):
            return self._run_function(function, inputs, attributes, frame)
        while inputs and inputs[-1] is None:
            inputs.pop()
        call = Call(
            label,
            _schema(node, frame.opsets),
            inputs,
            attributes,
            node.output,
            self._tape,
            self._store,
            self.notices,
        )
        if call.operator == "If":
            branch = "then_branch" if call.constant(0).array.item() else "else_branch"
            return self._run_graph(call.attribute(branch), scope, frame)
        given = [value for value in inputs if isinstance(value, Signal | Constant)]
        results = _dispatch(call)
        if call.unread:
            raise IVTheoryError(f"its attribute {min(call.unread)} is not supported here")
        listed = results if isinstance(results, list) else [results]
        return [self._counted(result, given) for result in listed]

    def _run_function(
        self,
        function: FunctionProto,
        inputs: Sequence[Value | None],
        attributes: Mapping[str, AttributeProto],
        frame: _Frame,
    ) -> list[Value]:
        defaults = {attribute.name: attribute for attribute in function.attribute_proto}
        if unknown := attributes.keys() - defaults.keys() - set(function.attribute):
            raise IVTheoryError(f"it has the unknown attribute {show(min(unknown))}")
        if len(inputs) > len(function.input):
            raise IVTheoryError(f"it has {len(inputs)} inputs, which its function forbids")
        scope: _Scope = dict.fromkeys(function.input)
        scope.update(zip(function.input, inputs, strict=False))
        opsets = {**frame.opsets, **opsets_of(function.opset_import)}
        inner = _Frame(opsets, {**defaults, **attributes})
        return self._run_nodes(function.node, function.output, scope, inner)

    def _counted(self, result: Result, given: Sequence[Signal | Constant]) -> Value:
        """The result as a value, charged to the limits unless it is a view of an input."""
        signals = [value for value in given if isinstance(value, Signal)]
        if isinstance(result, np.ndarray | np.integer):
            return Signal(np.asarray(result), signals[0].dtype if signals else np.dtype(np.float32))
        if isinstance(result, Signal):
            if not any(np.may_share_memory(result.units, signal.units) for signal in signals):
                self._tape.count_connections(result.units.size)
        elif isinstance(result, Constant) and given and not any(result is x for x in given):
            self._store.count_computed(result.array.size)
            if any(isinstance(value, Constant) and value.is_rounded for value in given):
                return replace(result, is_rounded=True)
        return result


def _dispatch(call: Call) -> Result | list[Result]:
    name = call.operator
    for value in call.inputs:
        if isinstance(value, Head):
            result = follow_head(call)
            if result is None:
                raise _inside(value.origin, call.label)
            return result
    for value in call.inputs:
        if isinstance(value, Unusable):
            raise _NodeError(IVTheoryError(value.reason))
    if jumps := [value for value in call.inputs if isinstance(value, Mask | Switch)]:
        if name in REARRANGING and isinstance(mask := call.inputs[0], Mask):
            return rearranged_mask(call, mask)
        are_masks = all(isinstance(value, Mask) for value in jumps)
        if are_masks and (masked := follow_mask(call)) is not None:
            return masked
        if name not in ENTRYWISE:
            raise _inside(jumps[0].origin, call.label)
        return follow_switch(call, _one_side)
    is_constant = all(value is None or isinstance(value, Constant) for value in call.inputs)
    if is_constant and name not in (*SELECTIONS, *SOURCES, "Where"):
        if name in (*WINDOWS, *RESIZING, "GlobalAveragePool", "GlobalMaxPool"):
            return evaluated(call, _COMPUTING[name], in_floats=is_past_exactness(call))
        if name not in (*FOLDS, *_COMPUTING) or is_past_exactness(call):
            return by_reference(call)
        return FOLDS[name](call) if name in FOLDS else evaluated(call, _COMPUTING[name])
    if name not in OPERATORS:
        raise IVTheoryError("its operator is not piecewise linear, or not one that ivtheory reads")
    return OPERATORS[name](call)


def _one_side(call: Call) -> Value:
    result = _dispatch(call)
    assert not isinstance(result, list)
    if isinstance(result, np.ndarray | np.integer):
        dtype = next(value.dtype for value in call.inputs if isinstance(value, Signal))
        return Signal(np.asarray(result), dtype)
    return result


def _inside(origin: str, reader: str) -> _NodeError:
    return _NodeError(
        IVTheoryError(
            f"{origin} is refused: it is not piecewise linear, and cannot be left off, because "
            f"{reader} computes with its result"
        )
    )


def _opset_advice(opsets: Mapping[str, int]) -> str:
    if (version := opsets.get("", _FIRST_OPSET)) >= _FIRST_OPSET:
        return ""
    return (
        f". The model is of opset {version}, and opsets are read in full only from {_FIRST_OPSET}; "
        "convert it with onnx.version_converter.convert_version(model, 13)"
    )


def _schema(node: NodeProto, opsets: Mapping[str, int]) -> defs.OpSchema:
    domain = domain_of(node.domain)
    if domain not in ("", defs.ONNX_ML_DOMAIN):
        raise IVTheoryError(f"its domain {show(domain)} is not a standard one")
    if domain not in opsets:
        raise IVTheoryError("the model does not say which opset it uses; is it truncated?")
    if not domain and opsets[domain] < _FIRST_OPSET and node.op_type in _CHANGED_AT_FIRST_OPSET:
        raise IVTheoryError("it had another meaning in early opsets")
    try:
        return defs.get_schema(node.op_type, opsets[domain], domain)
    except (defs.SchemaError, TypeError):
        raise IVTheoryError(f"opset {opsets[domain]} has no such operator") from None


def _resolved(
    attributes: Iterable[AttributeProto], arguments: Mapping[str, AttributeProto]
) -> Iterator[tuple[str, AttributeProto]]:
    seen = set()
    for attribute in attributes:
        if attribute.name in seen:
            raise IVTheoryError(f"it has the attribute {show(attribute.name)} twice")
        seen.add(attribute.name)
        if not attribute.ref_attr_name:
            yield attribute.name, attribute
        elif attribute.ref_attr_name in arguments:
            yield attribute.name, arguments[attribute.ref_attr_name]


def _found(scope: _Scope, name: str) -> Value | None:
    if name not in scope:
        raise IVTheoryError(f"nothing in the model defines {show(name)}")
    return scope[name]


def _required(scope: _Scope, name: str) -> Value:
    value = _found(scope, name)
    if value is None:
        raise IVTheoryError(f"the output {show(name)} has no value")
    return value
