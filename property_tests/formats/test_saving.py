"""Networks come back from JSON unchanged, and from ONNX as the same function."""

import json
from dataclasses import replace
from fractions import Fraction

import numpy as np
import onnx
import pytest
import scipy.sparse

import ivtheory as iv
from ivtheory.algebra import ABS, RELU, clamp, leaky_relu
from ivtheory.formats import network_from_json, network_to_json
from ivtheory.linalg import Matrix, RationalArray
from ivtheory.networks import Activation, Affine, Input, Maximum, Pool, Sort
from property_tests.formats.onnx_builder import run

RANDOM = np.random.default_rng(0)
WEIGHTS = [RANDOM.normal(size=shape).astype(np.float32) for shape in [(20, 20), (2, 20)]]
BIASES = [RANDOM.normal(size=size).astype(np.float32) for size in (20, 2)]
ZIGZAG = iv.PiecewiseLinear([(-1, 2), (0, 0), (2, 1)], left_slope=3)
SPARSE = scipy.sparse.random_array((400, 400), density=0.01, dtype=np.float32, random_state=RANDOM)


def each_unit(*functions):
    return iv.Network((Input(len(functions)), Activation(0, functions)))


NETWORKS = {
    "relu": iv.Network.from_weights(WEIGHTS, BIASES),
    "float64": iv.Network.from_weights([RANDOM.normal(size=(20, 20)), WEIGHTS[1]]),
    "abs": iv.Network.from_weights(WEIGHTS, BIASES, activation=ABS),
    "leaky": iv.Network.from_weights(WEIGHTS, BIASES, activation=leaky_relu(0.125)),
    "leaky float64": iv.Network.from_weights(WEIGHTS, BIASES, activation=leaky_relu(0.1)),
    "zigzag": iv.Network.from_weights(WEIGHTS, BIASES, activation=ZIGZAG),
    "maxmin": iv.maxmin_network(WEIGHTS, BIASES),
    "sparse": iv.Network.from_weights([SPARSE, SPARSE]),
    "clips": each_unit(clamp((0, 1)), clamp((-0.1, 0.5))),
    "mixed": each_unit(RELU, ZIGZAG, iv.PiecewiseLinear([(0, 4)]), RELU),
    "groups": iv.Network((Input(4), Sort(0, [[3, 0, 1]]), Pool(1, [0, 2, 3, 1], [0, 3, 4]))),
    "input alone": iv.Network((Input(2),)),
    "skip": iv.Network(
        (
            Input(2),
            Activation(0),
            Affine((0, 1), (Matrix.of([[1, 2], [3, 4]]),) * 2, RationalArray.of([1, -1])),
            Maximum((0, 1, 2)),
        )
    ),
}
THIRDS = iv.Network.from_weights([[["1/3", "0.1", 10**400, 2**53 + 1, 1]]])


@pytest.mark.parametrize("net", [*NETWORKS.values(), THIRDS])
def test_json_is_exact(net, tmp_path):
    net = iv.Network(net.nodes, notices=("Café.",))
    assert iv.save_network(net, tmp_path / "net.json") == ()
    loaded = iv.load_network(tmp_path / "net.json")
    assert (loaded, loaded.notices) == (net, net.notices)
    assert network_from_json(json.loads(json.dumps(network_to_json(net)))) == net


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NETWORKS)
def test_onnx_holds_the_same_function_and_runs(name, tmp_path):
    net, path = NETWORKS[name], tmp_path / "net.onnx"
    assert iv.save_network(net, path) == ()
    model = onnx.load(path)
    onnx.checker.check_model(model, full_check=True)
    dtype = onnx.helper.tensor_dtype_to_np_dtype(model.graph.input[0].type.tensor_type.elem_type)
    points = np.random.default_rng(1).normal(size=(5, net.input_size)).astype(dtype)
    np.testing.assert_allclose(run(model, points)[0], net(points), atol=1e-4)
    loaded = iv.load_network(path)
    assert [loaded.evaluate(x) for x in points] == [net.evaluate(x) for x in points]
    assert loaded == net or name not in ("relu", "float64", "abs", "leaky", "leaky float64")


def test_onnx_says_when_it_rounds(tmp_path):
    net = iv.Network(iv.Network.from_weights([[["1/3", "1/2"]]]).nodes, notices=("Earlier.",))
    with pytest.warns(UserWarning, match="rounded 1 of"):
        notices = iv.save_network(net, tmp_path / "net.onnx.gz")
    loaded = iv.load_network(tmp_path / "net.onnx.gz")
    assert loaded.notices == ("Earlier.", *notices)
    assert loaded.evaluate([1, 0]) == (Fraction(1 / 3),)


@pytest.mark.parametrize(("name", "message"), [("a.onnx", "too large"), ("a.pt", "must end in")])
def test_a_failed_save_keeps_the_old_file(name, message, tmp_path):
    (tmp_path / name).write_text("mine")
    with pytest.raises(iv.IVTheoryError, match=message):
        iv.save_network(THIRDS, tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


TYPED = """{"format": "ivtheory-network", "version": 1, "nodes": [
  {"kind": "input", "size": 2},
  {"kind": "affine", "parents": [0], "weights": [[[0.1, "1/3"]]], "bias": [7]},
  {"kind": "activation", "parents": [1], "functions": ["relu"]}]}"""


def test_version_1_as_typed_has_decimal_values(tmp_path):
    (tmp_path / "net.json").write_text(TYPED)
    assert iv.load_network(tmp_path / "net.json").evaluate([1, 1]) == (Fraction(223, 30),)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.1", "NaN", r"nodes\[1\].weights\[0\]\[0, 0\] is nan"),
        ("0.1", "-Infinity", "must be finite"),
        ("0.1", "1e999999999", "exponent is past the limit"),
        ("0.1", "true", "not a number"),
        ("0.1", "null", "must be a rational"),
        ("0.1, ", "", "has weights of shapes"),
        ("[7]", "[" * 70 + "7" + "]" * 70, "nested 70 lists deep"),
        ('"bias"', '"biases"', "unknown key 'biases'"),
        ('"version": 1', '"version": 4', "format version 4"),
        ("[0]", "[1]", "must read earlier nodes"),
        ("[0]", "[0.0]", "must hold integers"),
        ('"relu"', '"tanh"', "'tanh'"),
        ('"relu"', '{"points": [[0, 0], [0, 1]]}', r"functions\[0\]"),
        ('"affine"', '"conv"', "'conv'"),
        ("}]}", "", "truncated"),
    ],
)
def test_bad_json(old, new, message, tmp_path):
    (tmp_path / "net.json").write_text(TYPED.replace(old, new))
    with pytest.raises(iv.IVTheoryError, match=message):
        iv.load_network(tmp_path / "net.json")


@pytest.mark.parametrize("name", ["net.json", "net.onnx"])
def test_classes_divisor_and_limits_are_saved(name, tmp_path):
    annotations = {
        "classes": ("ant", "b\u00e9e"),
        "input_shape": (1, 2, 1),
        "divisor": Fraction(255),
        "limits": ((Fraction(1, 3), -np.inf), (np.inf, Fraction(2))),
    }
    iv.save_network(replace(iv.Network.from_weights([np.eye(2)]), **annotations), tmp_path / name)
    loaded = iv.load_network(tmp_path / name)
    assert {key: getattr(loaded, key) for key in annotations} == annotations
