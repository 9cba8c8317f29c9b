"""Our forward pass agrees with onnxruntime on random graphs of every supported operator."""

import os
import zlib

import numpy as np
import pytest
from onnx import defs

from ivtheory.formats._onnx._graph import OPERATORS
from ivtheory.formats._onnx._heads import HEADS
from property_tests.formats.onnx_builder import load, run
from property_tests.formats.random_graphs import MOVES, RandomGraph

GRAPHS_PER_OPERATOR = int(os.environ.get("IVTHEORY_GRAPHS_PER_OPERATOR", "8"))
RICH_IN_ATTRIBUTES = {"AveragePool", "Conv", "ConvTranspose", "Gemm", "MaxPool", "Pad", "Resize"}
LAST_OPSET = 23
UNDRAWN_ATTRIBUTES = {
    # These have no effect on what is read.
    *("saturate", "seed", "cubic_coeff_a", "exclude_outside", "extrapolation_value"),
    *("imputed_value_int64s", "replaced_value_int64"),
    # Only the default of these is read.
    *("antialias", "keep_aspect_ratio_policy", "post_transform", "training_mode"),
}


def extend(graph, operator, tensor, point):
    """Append the operator, and return its result; None if onnxruntime rejects that draw."""
    sizes = len(graph.nodes), len(graph.initializers)
    result = MOVES[operator][0](graph, operator, tensor, graph.shapes[tensor])
    try:
        (value,) = run(graph.model(result), point)
    except Exception:
        value = np.empty(0)
    if 0 < value.size <= 600 and 1 <= value.ndim <= 6:
        graph.shapes[result] = value.shape
        return result
    del graph.nodes[sizes[0] :], graph.initializers[sizes[1] :]
    return None


def random_model(operator, random):
    """A graph with this operator among up to four others, and a point for it."""
    _, since, until = MOVES[operator]
    while True:
        opset = int(random.integers(since, min(until, LAST_OPSET) + 1))
        shape = (1, *random.integers(1, [4, 8, 8][-random.integers(1, 4) :]).tolist())
        graph, tensor = RandomGraph(random, shape, opset), "x"
        point = graph.reals(*shape)
        others = [name for name, (_, first, last) in MOVES.items() if first <= opset <= last]
        for _ in range(graph.ints(0, 2)):
            tensor = extend(graph, graph.pick(*others), tensor, point) or tensor
        if tensor := extend(graph, operator, tensor, point):
            for _ in range(graph.ints(0, 2)):
                tensor = extend(graph, graph.pick(*others), tensor, point) or tensor
            return graph.model(tensor), point


def test_every_operator_has_a_move():
    assert set(MOVES) == set(OPERATORS) - set(HEADS)


def specified_attributes(operator):
    """Constants in each form have their own test."""
    if operator.startswith("Constant"):
        return set()
    _, since, until = MOVES[operator]
    domain = "" if defs.has(operator) else defs.ONNX_ML_DOMAIN
    opsets = [1] if domain else range(since, min(until, LAST_OPSET) + 1)
    names = {name for n in opsets for name in defs.get_schema(operator, n, domain).attributes}
    return names - UNDRAWN_ATTRIBUTES


@pytest.mark.parametrize("operator", sorted(MOVES))
def test_forward_pass_agrees_with_onnxruntime(operator, tmp_path):
    """It draws graphs until each attribute in the operator's specification has been set."""
    unseen = specified_attributes(operator)
    least = GRAPHS_PER_OPERATOR * (5 if operator in RICH_IN_ATTRIBUTES else 1)
    for index in range(least + 200):
        if index >= least and not unseen:
            break
        random = np.random.default_rng([zlib.crc32(operator.encode()), index])
        model, point = random_model(operator, random)
        nodes = [node for node in model.graph.node if node.op_type == operator]
        unseen -= {attribute.name for node in nodes for attribute in node.attribute}
        net = load(model, tmp_path)
        for x in point, 3 * random.normal(size=point.shape).astype(np.float32):
            expected = run(model, x)[0].ravel()
            tolerance = 1e-4 * max(1, np.abs(expected).max())
            np.testing.assert_allclose(
                net(x)[0], expected, atol=tolerance, err_msg=f"graph {index}"
            )
    assert not unseen
