"""Files from other people and from real exporters, against independently computed figures."""

import json
from fractions import Fraction

import numpy as np
import pytest

import ivtheory as iv
from ivtheory.networks import Affine, relu_layers

CASE_COUNT = 22
DENSE_RELU_MODELS = [
    "ACASXU_run2a_1_1_batch_2000.onnx",
    "mnist-net_256x2.onnx",
    "mnist_relu_9_200.onnx",
    "sklearn_regressor.onnx",
    "state_dict.npz",
    "torch_batchnorm.onnx",
    "torch_dynamic_view.onnx",
    "torch_no_bias.onnx",
    "torch_softmax.onnx",
]


@pytest.fixture(scope="module")
def cases(reference):
    return json.loads((reference / "cases.json").read_text())


def test_no_case_is_left_out(cases):
    assert len(cases) == CASE_COUNT


@pytest.mark.parametrize("index", range(CASE_COUNT))
def test_outputs_and_variability_match(reference, cases, index):
    case = cases[index]
    activation = "relu" if case["model"].endswith((".npz", ".safetensors")) else None
    net = iv.load_network(reference / case["model"], activation=activation)
    point, direction = np.load(reference / case["line"])
    np.testing.assert_allclose(net([point])[0], case["output_at_point"], rtol=1e-9, atol=1e-12)
    result = iv.batch_variability(net, [point], [direction], interval=(0, 1))
    np.testing.assert_allclose(result.intrinsic[0], case["intrinsic_on_segment"], rtol=1e-6)
    if "intrinsic_on_whole_line" in case:
        exact = [
            iv.intrinsic_variability(h.derivative()) for h in iv.restrict(net, point, direction)
        ]
        assert exact == list(map(Fraction, case["intrinsic_on_whole_line"]))


def test_the_sigmoid_net_is_refused_by_name(reference):
    with pytest.raises(iv.IVTheoryError, match=r"\(Sigmoid\) is refused: it is not piecewise"):
        iv.load_network(reference / "models/ffnnSIGMOID__Point_6x200.onnx")


@pytest.mark.parametrize("name", DENSE_RELU_MODELS)
def test_dense_models_are_plain_chains(reference, name):
    layers = relu_layers(
        iv.load_network(
            reference / "models" / name, activation="relu" if name.endswith(".npz") else None
        )
    )
    assert not any(layer.weights[0].is_sparse for layer in layers)


def test_convolutions_stay_sparse_and_transposes_leave_no_node(reference):
    layers = relu_layers(iv.load_network(reference / "models/cifar10_small.onnx"))
    assert [layer.weights[0].is_sparse for layer in layers] == [True, True, False, False, False]


def test_a_residual_sum_is_one_node(reference):
    net = iv.load_network(reference / "models/resnet_2b.onnx")
    assert [len(node.parents) for node in net.nodes if isinstance(node, Affine)] == [
        *(1, 1, 2, 1, 2, 1, 1)
    ]
