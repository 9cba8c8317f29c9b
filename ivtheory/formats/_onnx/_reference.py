"""Operators on constants that are not folded exactly: `onnx.reference` computes them."""

import math
import re
import warnings
from dataclasses import replace

import numpy as np
from onnx import AttributeProto, defs, helper, numpy_helper, shape_inference

from ivtheory._support import IVTheoryError, show
from ivtheory.formats._onnx._call import Call, Result, checked_axis
from ivtheory.formats._onnx._values import Constant, is_real

_UNROUNDED = {"Ceil", "Floor", "Round", "Sign", "Trilu", "EyeLike", "OneHot"}
_RANDOM = ("Random", "Bernoulli", "Multinomial")
ROUNDED_CONSTANT = (
    "A constant {} is computed in the model's own precision, so its result is rounded."
)
# onnx.reference has faults in operators on windows, and shares code among those.
_UNTRUSTED = re.compile(r"Conv|Pool|Unpool|Resize|Upsample|LRN|GridSample|RoiAlign|Col2Im")
_ON_ROWS_BEFORE_13 = {"Hardmax", "LogSoftmax", "Softmax"}
_MOST_EXACT_BITS = 512
_SMALL_INPUT = 64


def is_past_exactness(call: Call) -> bool:
    """Whether an array is rounded already, or its fractions are too long to go on with."""
    for value in call.inputs:
        if isinstance(value, Constant) and value.array.size > 1:
            exact = value.unrounded
            sample = (
                () if exact is None or exact.is_float else exact.fractions().flat[:_SMALL_INPUT]
            )
            if value.is_rounded or any(x.denominator >> _MOST_EXACT_BITS for x in sample):
                return True
    return False


def by_reference(call: Call) -> list[Result]:
    from onnx.reference import ReferenceEvaluator

    if call.operator.startswith(_RANDOM):
        raise IVTheoryError("it is random")
    if any(attribute.type == AttributeProto.GRAPH for attribute in call.attributes.values()):
        raise IVTheoryError("loops are not read")
    if _UNTRUSTED.search(call.operator):
        raise IVTheoryError("it cannot be computed reliably here; export the model with it folded")
    if call.operator in _ON_ROWS_BEFORE_13 and call.schema.since_version < 13:
        return _on_rows(call)
    names = [f"input_{index}" * call.has(index) for index in range(len(call.inputs))]
    arrays = {name: call.constant(index).array for index, name in enumerate(names) if name}
    outputs = [f"output_{index}" for index in range(len(call.outputs))]
    schema, domain = call.schema, call.schema.domain
    node = helper.make_node(call.operator, names, outputs, domain=domain)
    # The evaluator would take the defaults of the latest opset.
    defaults = {
        key: x.default_value for key, x in schema.attributes.items() if x.default_value.type
    }
    for name, attribute in {**defaults, **call.attributes}.items():
        node.attribute.append(attribute)
        node.attribute[-1].name = name
    types = {
        name: helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
        for name, a in arrays.items()
    }
    small = {
        name: numpy_helper.from_array(a) for name, a in arrays.items() if a.size <= _SMALL_INPUT
    }
    try:
        for made in shape_inference.infer_node_outputs(schema, node, types, small).values():
            lengths = (axis.dim_value or 1 for axis in made.tensor_type.shape.dim)
            call.store.require_room(math.prod(lengths))
        with warnings.catch_warnings(action="ignore"):
            # A lone node would be run as of the latest opset, whatever `opsets` says.
            graph = helper.make_graph(
                [node],
                "constant",
                [helper.make_value_info(name, kind) for name, kind in types.items()],
                [helper.make_empty_tensor_value_info(name) for name in outputs],
            )
            evaluator = ReferenceEvaluator(graph, opsets={domain: schema.since_version})
            results = [np.asarray(result) for result in evaluator.run(None, arrays)]
    except (IVTheoryError, MemoryError):
        raise
    except Exception as error:
        raise IVTheoryError(f"onnx.reference cannot compute it: {show(str(error))}") from error
    call.unread.clear()
    is_rounded = call.operator not in _UNROUNDED and any(is_real(r.dtype) for r in results)
    if is_rounded:
        call.notice(ROUNDED_CONSTANT.format(call.operator))
    constant = Constant(results[0], name=f"the result of {call.label}", is_rounded=is_rounded)
    return [replace(constant, array=result) for result in results]


def _on_rows(call: Call) -> list[Result]:
    """Before opset 13, a softmax acts on all axes from its own on, which the evaluator ignores."""
    constant = call.constant(0)
    axis = checked_axis(call.attribute("axis"), len(constant.shape))
    rows = Constant(constant.array.reshape(*constant.shape[:axis], -1))
    schema = defs.get_schema(call.operator, 13)
    (result,) = by_reference(replace(call, schema=schema, inputs=[rows], attributes={}))
    assert isinstance(result, Constant)
    return [replace(result, array=result.array.reshape(constant.shape))]
