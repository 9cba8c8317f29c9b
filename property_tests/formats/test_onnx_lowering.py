"""ONNX models are lowered exactly, into few nodes, with notices of what was assumed."""

import gzip
import math
from decimal import Decimal, localcontext
from fractions import Fraction

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import AttributeProto, TensorProto, helper, numpy_helper

import ivtheory as iv
from ivtheory.networks import Affine, Input, Pool, relu_layers
from property_tests.formats.onnx_builder import Builder, load, run

W1 = np.array([[1, -2, 0], [0.5, 0, 0]], np.float32)
B1 = np.array([0.25, -1], np.float32)
W2 = np.array([[3, -1]], np.float32)
CHAIN = iv.Network.from_weights([W1, W2], [B1, None])

FIRST_LAYERS = {
    "gemm": lambda b: b.add("Gemm", "x", W1, B1, transB=1),
    "scaled gemm": lambda b: b.add("Gemm", "x", 2 * W1.T, 4 * B1, alpha=0.5, beta=0.25),
    "matmul": lambda b: b.add("Add", B1, b.add("MatMul", "x", W1.T)),
    "columns": lambda b: b.add(
        "Add", b.add("Transpose", b.add("MatMul", W1, b.add("Transpose", "x"))), B1
    ),
    "normalised": lambda b: b.add(
        "Gemm", b.add("Div", b.add("Sub", "x", 1.0), 3.0), 3 * W1.T, B1 + W1.sum(axis=1)
    ),
    "1x1 conv": lambda b: b.add(
        "Flatten", b.add("Conv", b.add("Reshape", "x", [1, 3, 1, 1]), W1[..., None, None], B1)
    ),
    "full conv": lambda b: b.add(
        "Flatten", b.add("Conv", b.add("Reshape", "x", [1, 1, 1, 3]), W1[:, None, None], B1)
    ),
    "two maps": lambda b: b.add("Gemm", b.add("MatMul", "x", W1.T), np.eye(2, dtype="f4"), B1),
    "reversed": lambda b: b.add("Gemm", b.add("Gather", "x", [2, 1, 0], axis=1), W1.T[::-1], B1),
    "computed weight": lambda b: b.add(
        "Gemm", "x", b.add("Transpose", b.add("Mul", b.add("Div", W1, 3.0), 3.0)), B1
    ),
}
RELUS = {
    "relu": lambda b, x: b.add("Relu", x),
    "max": lambda b, x: b.add("Max", 0.0, x),
    "clip": lambda b, x: b.add("Clip", x, 0.0),
    "clip to inf": lambda b, x: b.add("Clip", x, 0.0, math.inf),
    "clip to the largest float": lambda b, x: b.add("Clip", x, 0.0, float(np.finfo("f4").max)),
    "leaky": lambda b, x: b.add("LeakyRelu", x, alpha=0.0),
    "where": lambda b, x: b.add("Where", b.add("Greater", x, 0.0), x, 0.0),
}


def chain(shape=(1, 3), first="gemm", relu="relu", **options):
    b = Builder(shape, **options)
    b.add("MatMul", RELUS[relu](b, FIRST_LAYERS[first](b)), W2.T)
    return b


def assert_agrees(b, folder, *outputs):
    net = b.load(folder, *outputs)
    random = np.random.default_rng(0)
    inputs = [random.normal(size=shape).astype(np.float32) for shape in b.inputs.values()]
    expected = np.concatenate([y.ravel() for y in run(b.model(*outputs), *inputs)])
    point = np.concatenate([x.ravel() for x in inputs])
    np.testing.assert_allclose(net([point])[0], expected, atol=1e-5)
    return net


@pytest.mark.parametrize("first", FIRST_LAYERS)
def test_every_spelling_of_a_dense_layer_is_the_same_chain(first, tmp_path):
    net = chain(first=first).load(tmp_path)
    assert net == CHAIN
    assert not any(layer.weights[0].is_sparse for layer in relu_layers(net))
    assert net.notices == ()


@pytest.mark.parametrize("relu", RELUS)
def test_every_spelling_of_relu_is_the_same_chain(relu, tmp_path):
    assert chain(relu=relu).load(tmp_path) == CHAIN


@pytest.mark.parametrize("shape", [("n", 3), (None, 3), (-1, 3), (3,), (None, None), None, (7, 3)])
def test_batch_axes(shape, tmp_path):
    net = chain(shape, "matmul").load(tmp_path)
    assert net == CHAIN
    assert any("fixed batch of 7" in notice for notice in net.notices) == (shape == (7, 3))


def test_a_fixed_batch_that_is_written_into_a_reshape(tmp_path):
    b = Builder((4, 1, 3))
    b.add("MatMul", b.add("Relu", b.add("Gemm", b.add("Reshape", "x", [4, 3]), W1.T, B1)), W2.T)
    assert b.load(tmp_path) == CHAIN


@pytest.mark.parametrize(
    "build",
    [
        lambda b: b.add("Sub", "x", b.add("ReduceMean", "x", [0])),
        lambda b: b.add("Add", "x", [[1.0], [2.0]]),
        lambda b: b.add("Mul", "x", [[1.0], [2.0]]),
        lambda b: b.add("PRelu", "x", [[0.5], [0.25]]),
        lambda b: b.add("Gather", "x", [1, 0]),
        lambda b: b.add("GatherElements", "x", [[0, 1], [1, 0]], axis=1),
    ],
)
def test_a_leading_axis_is_no_batch_if_its_rows_mix_or_differ(build, tmp_path):
    b = Builder((2, 3))
    build(b)
    assert assert_agrees(b, tmp_path).input_size == 6


IS_OLD_ONNX = tuple(map(int, onnx.__version__.split(".")[:2])) < (1, 19)
BFLOAT16 = pytest.param(
    ml_dtypes.bfloat16, marks=pytest.mark.skipif(IS_OLD_ONNX, reason="old onnx")
)


@pytest.mark.skipif(not IS_OLD_ONNX, reason="runs at the version floors")
def test_an_onnx_that_would_misread_bfloat16_is_named(tmp_path):
    b = Builder((1, 1))
    b.add("Add", "x", b.add("Cast", np.float32(0.1), to=TensorProto.BFLOAT16))
    with pytest.raises(iv.IVTheoryError, match="bfloat16 needs onnx 1.19"):
        b.load(tmp_path)


@pytest.mark.parametrize("dtype", [np.float16, BFLOAT16, np.float32, np.float64])
def test_weights_of_every_width_keep_their_binary_value(dtype, tmp_path):
    b, weight = Builder((1, 1), dtype=dtype), np.array([[0.1]], dtype)
    b.add("MatMul", "x", weight)
    assert b.load(tmp_path).evaluate([1]) == (Fraction(float(weight.item())),)


def test_arithmetic_is_exact_where_float64_would_round(tmp_path):
    b = Builder((1, 1), dtype=np.float64)
    x = b.add("Add", b.add("Mul", b.add("Div", b.add("Mul", "x", 0.1), 3.0), 0.7), 1e-30)
    b.add("Mul", b.add("Mul", b.add("Add", x, 1.0), 1e-200), 1e-200)
    inner = 5 * Fraction(0.1) / 3 * Fraction(0.7) + Fraction(1e-30) + 1
    assert b.load(tmp_path).evaluate([5]) == (inner * Fraction(1e-200) ** 2,)


def test_an_average_divides_exactly(tmp_path):
    b = Builder((1, 1, 3))
    b.add("AveragePool", "x", kernel_shape=[3])
    assert b.load(tmp_path).evaluate([1, 0, 0]) == (Fraction(1, 3),)


def test_batch_normalization_rounds_its_root_once_and_says_so(tmp_path):
    b = Builder((1, 1))
    b.add("BatchNormalization", "x", [-5.0], [0.5], [0.25], [2.5], epsilon=0.5)
    net = b.load(tmp_path)
    with localcontext(prec=60):
        factor = Fraction(float(-5 / Decimal(3).sqrt()))
    assert net.evaluate([1]) == (factor * Fraction(3, 4) + Fraction(1, 2),)
    assert "rounded once" in net.notices[0]


def test_a_rational_root_is_not_rounded(tmp_path):
    b = Builder((1, 1))
    b.add("BatchNormalization", "x", [1.0], [0.0], [0.0], [8.5], epsilon=0.5)
    net = b.load(tmp_path)
    assert (net.evaluate([1]), net.notices) == ((Fraction(1, 3),), ())


def test_shapes_are_computed_as_a_runtime_rounds_them(tmp_path):
    b = Builder((1, 10))
    length = b.add("Cast", b.add("Shape", "x", start=1), to=TensorProto.FLOAT)
    end = b.add("Cast", b.add("Floor", b.add("Mul", length, 0.7)), to=TensorProto.INT64)
    b.add("Slice", "x", [0], end, [1])
    assert assert_agrees(b, tmp_path).output_size == 7


def sparse_row():
    values = numpy_helper.from_array(np.array([2.0], np.float32), "s")
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.array([1])), [3])


CONSTANTS = {
    "float": lambda b: b.add("Constant", value_float=0.3),
    "floats": lambda b: b.add("Constant", value_floats=[1.0, 2.0, 0.3]),
    "int": lambda b: b.add("Cast", b.add("Constant", value_int=3), to=1),
    "tensor": lambda b: b.add("Constant", value=helper.make_tensor("", 1, [3], [1, 2, 3])),
    "sparse": lambda b: b.add("Constant", sparse_value=sparse_row()),
    "filled": lambda b: b.add("ConstantOfShape", [3], value=helper.make_tensor("", 1, [1], [2])),
    "root": lambda b: b.add("Reciprocal", b.add("Sqrt", b.add("Add", [1.0, 2, 3], 0.1))),
    "powers": lambda b: b.add("Pow", b.add("Pow", [1.0, 2, 3], -0.5), 3.0),
    "weight norm": lambda b: b.add("Div", W1[:1], b.add("ReduceL2", W1[:1], [1])),
    "product": lambda b: b.add("MatMul", W2, W1),
    "vector product": lambda b: b.add("MatMul", B1, W1),
    "relu": lambda b: b.add("Relu", b.add("Gemm", W2, W1, -2.0)),
    "extremes": lambda b: b.add("Min", b.add("Max", b.add("Div", W1[0], 3.0), 0.1), 0.2),
    "quantized": lambda b: b.add("DequantizeLinear", np.int8([1, -5, 9]), 0.1, np.array(2, "i1")),
    "integers": lambda b: b.add("Cast", b.add("Mod", b.add("Div", [-7, 7, 9], 2), 3), to=1),
    "sum": lambda b: b.add("Cast", b.add("ReduceSum", [[1, 2, 3], [4, 5, 6]], [0]), to=1),
    "logic": lambda b: b.add("Where", b.add("Not", b.add("Equal", [1, 2, 3], 2)), 1.5, W1[0]),
    "padded": lambda b: b.add("Pad", b.add("Div", [1.0], 3.0), [1, 1], 0.5),
}


@pytest.mark.parametrize("name", CONSTANTS)
def test_constant_subgraphs_are_folded(name, tmp_path):
    b = Builder()
    b.add("Mul", "x", CONSTANTS[name](b))
    assert len(assert_agrees(b, tmp_path).nodes) == 2


def test_local_functions_with_attributes_and_defaults(tmp_path):
    leaky = helper.make_node("LeakyRelu", ["a"], ["b"])
    leaky.attribute.add(name="alpha", ref_attr_name="slope", type=AttributeProto.FLOAT)
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("local", 1)]
    default = [helper.make_attribute("slope", 0.5)]
    inner = helper.make_node("Leaky", ["a"], ["b"], domain="local", slope=0.25)
    b = Builder((1, 1))
    b.functions = [
        helper.make_function("local", "Leaky", ["a"], ["b"], [leaky], opsets, [], default),
        helper.make_function("local", "Outer", ["a"], ["b"], [inner], opsets),
    ]
    b.add("Outer", b.add("Leaky", "x", domain="local"), domain="local")
    assert b.load(tmp_path).evaluate([-8]) == (-1,)


@pytest.mark.parametrize(("length", "value"), [(1, 2), (5, 0)])
def test_a_branch_on_a_shape_is_taken(length, value, tmp_path):
    b = Builder((1, 1))
    negated = b.add("Neg", "x")

    def branch(operator):
        node = helper.make_node(operator, [negated], [operator])
        return helper.make_graph([node], "b", [], [helper.make_empty_tensor_value_info(operator)])

    test = b.add("Equal", b.add("Size", "x"), length)
    b.add("If", test, then_branch=branch("Abs"), else_branch=branch("Relu"))
    assert b.load(tmp_path).evaluate([2]) == (value,)


def test_unsorted_and_unused_nodes_and_listed_initializers(tmp_path):
    b = chain()
    output = b.nodes[-1].output[0]
    b.add("Tanh", "x")
    b.nodes.reverse()
    b.inputs["c0"] = W1.shape
    assert b.load(tmp_path, output) == CHAIN


def test_several_inputs_and_outputs_are_joined_in_order(tmp_path):
    b = Builder()
    b.inputs["y"] = (1, 2)
    first = b.add("Relu", b.add("Add", b.add("MatMul", "x", W1.T), "y"))
    net = assert_agrees(b, tmp_path, b.add("MatMul", first, W2.T), first, "x")
    assert [("inputs" in x, "outputs" in x) for x in net.notices] == [(True, False), (False, True)]


@pytest.mark.parametrize(
    "head",
    [
        lambda b, x: [b.add("Softmax", x)],
        lambda b, x: [b.add("Identity", b.add("LogSoftmax", x))],
        lambda b, x: [b.add("Squeeze", b.add("Sigmoid", x))],
        lambda b, x: [b.add("Log", b.add("Softmax", x))],
        lambda b, x: [b.add("ArgMax", x, axis=1), b.add("Softmax", x), x],
        lambda b, x: [b.add("Reshape", p := b.add("Softmax", x), b.add("Shape", p))],
    ],
)
def test_a_trailing_head_is_left_off_with_a_notice(head, tmp_path):
    b = chain()
    net = b.load(tmp_path, *head(b, b.nodes[-1].output[0]))
    assert net == CHAIN
    assert "logits are analyzed" in net.notices[0]


def test_a_residual_stream_is_not_copied_into_each_block(tmp_path):
    b, x = Builder((1, 2, 4)), "x"
    kernel = np.arange(12, dtype=np.float32).reshape(2, 2, 3) / 64
    for _ in range(4):
        x = b.add("Add", x, b.add("Conv", b.add("Relu", x), kernel, pads=[1, 1]))
    net = assert_agrees(b, tmp_path)
    sums = [node for node in net.nodes if isinstance(node, Affine)]
    assert [len(node.parents) for node in sums] == [2] * 4
    assert all(weight.is_sparse for node in sums for weight in node.weights)


def test_a_stream_of_summed_activations_is_a_node(tmp_path):
    b, x = Builder(), "x"
    for _ in range(5):
        x = b.add("Add", x, b.add("Relu", b.add("MatMul", x, W1.T @ W1 / 4)))
    assert max(len(node.parents) for node in assert_agrees(b, tmp_path).nodes) == 2


def test_channels_last_transposes_leave_no_node(tmp_path):
    b, x = Builder((1, 5, 5, 2)), "x"
    kernel = np.arange(16, dtype=np.float32).reshape(2, 2, 2, 2) - 8
    for _ in range(2):
        x = b.add("Conv", b.add("Transpose", x, perm=[0, 3, 1, 2]), kernel / 8)
        x = b.add("Relu", b.add("Add", b.add("Transpose", x, perm=[0, 2, 3, 1]), B1))
    b.add("MatMul", b.add("Flatten", x), np.arange(18, dtype=np.float32)[:, None] / 8)
    assert len(relu_layers(assert_agrees(b, tmp_path))) == 3


def test_global_max_pooling_takes_few_nodes(tmp_path):
    b = Builder((1, 2, 31, 33))
    b.add("GlobalMaxPool", "x")
    kinds = [type(node) for node in assert_agrees(b, tmp_path).nodes]
    assert kinds == [Input, Pool]


def test_external_data_and_gzip(tmp_path):
    model = chain().model()
    (tmp_path / "m.onnx.gz").write_bytes(gzip.compress(model.SerializeToString()))
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, size_threshold=0)
    assert iv.load_network(tmp_path / "m.onnx.gz") == iv.load_network(tmp_path / "m.onnx") == CHAIN


def test_a_narrowing_cast_is_noticed(tmp_path):
    b = Builder()
    b.add("Cast", "x", to=TensorProto.FLOAT16)
    assert "float16" in b.load(tmp_path).notices[0]


def test_an_image_of_bytes_is_read_as_reals(tmp_path):
    b = Builder((1, 1), dtype=np.uint8)
    b.add("Div", b.add("Cast", "x", to=1), np.array(255, np.float32))
    assert load(b.model(), tmp_path).evaluate([1]) == (Fraction(1, 255),)
