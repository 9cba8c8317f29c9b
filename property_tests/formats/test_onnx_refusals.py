"""What cannot be read faithfully is refused by node and operator, and what is too big, early."""

import gzip
import math
import tracemalloc
from itertools import pairwise

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import ivtheory as iv
from ivtheory.formats._limits import MAX_FILE_BYTES
from property_tests.formats.onnx_builder import Builder, load

ONES = np.ones((3, 3), np.float32)
KERNEL = np.ones((1, 1, 2), np.float32)
STATISTICS = [[1.0] * 3] * 4


def signal(b):
    return b.add("Reshape", "x", [1, 1, 3])


REFUSED = [
    (lambda b: b.add("Tanh", "x"), r"'n0' \(Tanh\).*not piecewise linear"),
    (lambda b: b.add("Relu", b.add("Elu", "x")), r"'n0' \(Elu\)"),
    (lambda b: b.add("MatMul", b.add("Sigmoid", "x"), ONES), r"'n0' \(Sigmoid\).*'n1' \(MatMul\)"),
    (lambda b: b.add("Softmax", b.add("Sigmoid", "x")), r"'n0' \(Sigmoid\)"),
    (lambda b: b.add("Mul", "x", b.add("Sigmoid", "x")), r"'n0' \(Sigmoid\)"),
    (lambda b: b.add("Mul", b.add("Softmax", "x"), 2.0), r"'n0' \(Softmax\)"),
    (lambda b: b.add("Sub", 1.0, b.add("Sigmoid", "x")), r"'n0' \(Sigmoid\)"),
    (lambda b: b.add("Gather", b.add("Softmax", "x"), [0], axis=1), r"'n0' \(Softmax\)"),
    (lambda b: b.add("Gather", "x", b.add("ArgMax", "x", axis=1)), r"'n0' \(ArgMax\)"),
    (lambda b: b.add("Mul", "x", "x"), r"\(Mul\).*both of its factors"),
    (lambda b: b.add("Div", 1.0, "x"), r"\(Div\).*must be constant"),
    (lambda b: b.add("Div", "x", [1.0, 0, 1]), r"\(Div\).*divides by zero"),
    (lambda b: b.add("Pow", "x", 2.0), r"\(Pow\).*not piecewise linear"),
    (lambda b: b.add("Cast", "x", to=TensorProto.INT64), r"\(Cast\).*rounds"),
    (lambda b: b.add("Cast", b.add("Greater", "x", 0.0), to=1), r"'n0' \(Greater\)"),
    (lambda b: b.add("Where", b.add("Greater", "x", 1.0), "x", 0.0), "not continuous"),
    (
        lambda b: b.add("Where", b.add("Less", "x", 0.0), b.add("CumSum", "x", 1), "x"),
        "each branch",
    ),
    (lambda b: b.add("Shrink", "x"), "continuous only if"),
    (lambda b: b.add("Relu", "x", alpha=0.1), r"\(Relu\).*unknown attribute 'alpha'"),
    (lambda b: b.add("LeakyRelu", "x", alpha=1), "alpha has the wrong type"),
    (lambda b: b.add("LeakyRelu", "x", alpha=math.nan), "alpha is nan"),
    (lambda b: b.add("Relu", "x", domain="com.example"), "'com.example' is not a standard"),
    (lambda b: b.add("Rel\x1b[0mu", "x"), r"'Rel\\x1b\[0mu'.*no such operator"),
    (lambda b: b.add("Relu", "x", "x"), "has 2 inputs"),
    (lambda b: b.add("Relu", "nowhere"), "nothing in the model defines 'nowhere'"),
    (lambda b: b.add("Relu", "n0_0"), "depends on its own result"),
    (lambda b: b.add("MatMul", "x", ONES * np.nan), r"'c0'\[0, 0\] is nan"),
    (lambda b: b.add("Add", "x", -math.inf), "must be finite"),
    (lambda b: b.add("Clip", "x", math.nan), "must be finite"),
    (lambda b: b.add("MatMul", "x", ONES[:2]), r"\(1, 3\) and \(2, 3\), which do not match"),
    (lambda b: b.add("Add", "x", [1.0, 2.0]), r"\(Add\).*do not fit"),
    (lambda b: b.add("Gemm", "x", ONES, ONES), "does not broadcast"),
    (lambda b: b.add("Reshape", "x", [2, -1]), "cannot reshape"),
    (lambda b: b.add("Gather", "x", 3, axis=1), r"\(Gather\).*out of bounds"),
    (lambda b: b.add("Dropout", "x", 0.5, np.array(True)), "training mode"),
    (lambda b: b.add("BatchNormalization", "x", *STATISTICS, training_mode=1), "training mode"),
    (lambda b: b.add("BatchNormalization", "x", *STATISTICS, epsilon=-2.0), "negative"),
    (lambda b: b.add("Conv", signal(b), KERNEL, auto_pad="SAME"), "auto_pad is 'SAME'"),
    (lambda b: b.add("Conv", signal(b), KERNEL, kernel_shape=[3]), "kernel_shape differs"),
    (lambda b: b.add("Conv", signal(b), KERNEL, strides=[0]), "strides is"),
    (lambda b: b.add("MaxPool", signal(b), kernel_shape=[1], pads=[1, 1]), "nothing but padding"),
    (lambda b: b.add("Resize", signal(b), None, [1, 1, 2.0], mode="cubic"), "mode is 'cubic'"),
    (lambda b: b.add("Cast", b.add("TopK", "x", [1], outputs=2)[1], to=1), "indices of node 'n0'"),
]


@pytest.mark.parametrize(("build", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_refusals_name_their_cause(build, message, tmp_path):
    b = Builder()
    build(b)
    with pytest.raises(iv.IVTheoryError, match=message):
        b.load(tmp_path)


def test_an_attribute_that_the_specification_has_but_we_do_not_read(tmp_path):
    b = Builder(opset=6)
    b.add("Add", "x", [1.0], broadcast=1, axis=0)
    with pytest.raises(iv.IVTheoryError, match=r"\(Add\).*attribute axis is not supported"):
        b.load(tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shape": (1, 3, "h", "w")}, "no fixed length on axis 2"),
        ({"opset": 999}, "opset 999"),
        ({"dtype": np.int32}, "computes in int32"),
    ],
)
def test_unreadable_inputs_and_opsets(options, message, tmp_path):
    b = Builder(**options)
    b.add("Div", "x", 2.0)
    with pytest.raises(iv.IVTheoryError, match=message):
        b.load(tmp_path)


@pytest.fixture
def external(tmp_path):
    """A model in a folder, whose weight is in the file that the test names."""
    folder = tmp_path / "model"
    folder.mkdir()
    for place in tmp_path, folder:
        (place / "weights").write_bytes(ONES.tobytes())
    (folder / "link").symlink_to(tmp_path / "weights")

    def load_with(**entries):
        b = Builder()
        b.add("MatMul", "x", ONES)
        model = b.model()
        (tensor,) = model.graph.initializer
        tensor.ClearField("raw_data")
        tensor.data_location = onnx.TensorProto.EXTERNAL
        for key, value in entries.items():
            tensor.external_data.add(key=key, value=value)
        return load(model, folder)

    return load_with


def test_external_data_stays_inside_the_models_folder(external, tmp_path):
    assert external(location="weights").evaluate([1, 1, 1]) == (3, 3, 3)
    for location in "../weights", "..\\weights", str(tmp_path / "weights"), "link":
        with pytest.raises(iv.IVTheoryError, match="outside the model's folder"):
            external(location=location)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"location": "gone"}, "'gone', which must be beside the model"),
        ({"location": "weights", "offset": "4", "length": "36"}, "truncated"),
        ({"location": "weights", "offset": "-4"}, "offset '-4'"),
        ({"location": "weights", "length": "8"}, "damaged"),
    ],
)
def test_bad_external_data(external, entries, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        external(**entries)


def squarings(b):
    value = b.constant(0.1)
    for _ in range(60):
        value = b.add("Mul", value, value)
    b.add("Mul", "x", value)


def functions(depth, calls):
    def build(b):
        for level in range(depth):
            names = ["a", *map(str, range(calls))]
            body = [
                helper.make_node(f"F{(level + 1) % 50}", [x], [y], domain="local")
                for x, y in pairwise(names)
            ]
            b.functions.append(
                helper.make_function("local", f"F{level}", "a", names[-1:], body, [])
            )
        b.add("F0", "x", domain="local")

    return build


@pytest.mark.parametrize(
    "build",
    [
        lambda b: b.add("Expand", "x", [10**6, 10**6, 3]),
        lambda b: b.add("Tile", "x", [10**9, 10**9]),
        lambda b: b.add("Pad", "x", [0, 0, 0, 10**12]),
        lambda b: b.add("Add", "x", b.add("ConstantOfShape", [10**6, 10**6, 1])),
        lambda b: b.add("Gather", "x", b.add("Range", 0, 10**12, 1)),
        lambda b: b.add("MaxPool", signal(b), kernel_shape=[10**6], pads=[10**6 - 1] * 2),
        lambda b: b.add("Conv", signal(b), KERNEL, pads=[10**9] * 2),
        lambda b: b.add("Resize", signal(b), None, [1, 1, 1e9]),
        lambda b: (b.inputs.update(x=(1, 10**6, 10**6)), b.add("Relu", "x")),
        squarings,
        functions(depth=30, calls=2),
        functions(depth=50, calls=1),
    ],
)
def test_a_small_file_that_would_lower_to_too_much_is_refused_in_little_memory(build, tmp_path):
    b = Builder()
    build(b)
    tracemalloc.start()
    try:
        with pytest.raises(iv.LimitError, match="limit of"):
            b.load(tmp_path)
        assert tracemalloc.get_traced_memory()[1] < 2**26
    finally:
        tracemalloc.stop()


def test_file_and_unpacked_sizes_are_limited(tmp_path):
    with (tmp_path / "big.onnx").open("wb") as stream:
        stream.truncate(MAX_FILE_BYTES + 1)
    block = gzip.compress(bytes(2**24))
    (tmp_path / "big.onnx.gz").write_bytes(block * (MAX_FILE_BYTES // 2**24 + 1))
    for name in "big.onnx", "big.onnx.gz":
        with pytest.raises(iv.LimitError, match="limit"):
            iv.load_network(tmp_path / name)
