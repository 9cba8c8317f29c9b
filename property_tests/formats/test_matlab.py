"""MATLAB files, in the forms in which people save networks."""

import io
import struct

import numpy as np
import pytest
import scipy.io
import scipy.sparse

import ivtheory as iv

WEIGHTS, BIASES = [np.array([[1.0, 2.0], [3.0, -4.0]]), np.array([[1.0, -2.0]])], [[1.0, 0], [5.0]]
NET = iv.Network.from_weights(WEIGHTS, BIASES)


def cells(*items):
    array = np.empty(len(items), object)
    for index, item in enumerate(items):
        array[index] = item
    return array


def matlab(variables, **options):
    scipy.io.savemat(stream := io.BytesIO(), variables, do_compression=True)
    return iv.load_network(io.BytesIO(stream.getvalue()), **options)


W, B = cells(*WEIGHTS), cells(*(np.array(bias)[:, None] for bias in BIASES))
LAYERS = [{"W": weight, "b": bias} for weight, bias in zip(WEIGHTS, BIASES, strict=True)]


@pytest.mark.parametrize(
    "variables",
    [
        {"W": W, "b": B},
        {"network": {"weights": W, "bias": B, "number_of_layers": 2}},
        {"W": cells(*map(scipy.sparse.csc_matrix, WEIGHTS)), "b": B},
        {"W": cells(*(weight[None, None] for weight in WEIGHTS)), "b": B},
        {"W2": WEIGHTS[1], "b2": BIASES[1], "W1": WEIGHTS[0], "b1": BIASES[0]},
        {"fc1_weight": W[0], "fc1_bias": B[0], "fc2_weight": W[1], "fc2_bias": B[1]},
        {"net": {"fc1": LAYERS[0], "fc2": LAYERS[1]}},
        {"layers": cells(*LAYERS)},
        {"layers": np.array([*zip(W, B, strict=True)], [("W", object), ("b", object)])},
    ],
)
def test_layers_in_cells_by_name_and_in_structs(variables):
    assert matlab(variables, activation="relu") == NET
    with pytest.raises(iv.IVTheoryError, match="--activation relu"):
        matlab(variables)


def test_a_file_that_names_its_activations_needs_none():
    net = matlab({"W": W, "b": B, "act_fcns": ["relu", "linear"], "means": [1.0]})
    assert net == NET == matlab({"W": W, "b": B, "activation": "ReLU"}, activation="relu")
    assert net.notices[-1] == "These variables are not used: 'means'."
    with pytest.raises(iv.IVTheoryError, match="holds its own activations"):
        matlab({"W": W, "b": B, "act_fcns": ["relu", "linear"]}, activation="abs")


@pytest.mark.parametrize(
    ("names", "values"),
    [(("poslin", "poslin"), (0, 8)), (("linear", "relu"), (0, 16)), (("satlin", ""), (4, 6))],
)
def test_each_layer_has_its_own_activation(names, values):
    net = matlab({"controller": {"W": W, "b": B, "activation_fcns": cells(*names)}})
    assert net.evaluate([4, 0]) + net.evaluate([0, 1]) == values


def test_doubles_that_are_stored_as_bytes():
    scipy.io.savemat(stream := io.BytesIO(), {"weight": np.array([[200, 1]], np.uint8)})
    content = bytearray(stream.getvalue())
    # The array's class, after the header and two tags, goes from uint8 to double.
    assert struct.unpack_from("<I", content, 144) == (9,)
    content[144] = 6
    assert iv.load_network(io.BytesIO(content), biases="zero").evaluate([1, 1]) == (201,)


def test_biases_are_not_assumed(run, tmp_path):
    scipy.io.savemat(weights := tmp_path / "weights.mat", {"weights": W})
    with pytest.raises(iv.IVTheoryError, match=r"--activation relu.*--biases zero"):
        iv.load_network(weights)
    assert iv.load_network(weights, activation="relu", biases="zero") == iv.Network.from_weights(W)
    scipy.io.savemat(tmp_path / "cells.mat", {"biases": B})
    scipy.io.savemat(tmp_path / "named.mat", {"b2": B[1], "b1": B[0]})
    np.savez(tmp_path / "listed.npz", *BIASES)
    for name in "cells.mat", "named.mat", "listed.npz":
        assert iv.load_network(weights, activation="relu", biases=tmp_path / name) == NET
    options = "--activation", "relu", "--biases", tmp_path / "cells.mat"
    assert run("bounds", weights, *options).exit_code == 0


@pytest.mark.parametrize(
    ("variables", "biases", "message"),
    [
        ({"W": W, "act_fcns": cells("tansig", "purelin")}, "zero", "tansig"),
        ({"W": W, "act_fcns": [1, 0]}, "zero", "names of activations"),
        ({"W": W, "act_fcns": ["relu"] * 3}, "zero", "3 activations for 2 layers"),
        ({"W": W, "b": cells(np.ones(2))}, None, "2 weights, but 1 biases"),
        ({"W": W, "weights": W}, "zero", "the one cell array"),
        ({"W": W, "b": B}, "zero", "holds its own biases"),
        ({"W": W}, "nowhere.mat", "a file that exists"),
        ({"W": W}, {"b1": B[0]}, "2 weights, but there are 1 biases"),
        ({"W": W}, {"first": B[0], "last": B[1]}, "neither names nor numbers"),
        ({"W": W}, {"W1": W[0], "b1": B[0]}, "holds the weight"),
        ({"W1": W[0], "bn1_running_mean": B[0]}, "zero", "bn1_running_mean"),
        ({"W1": W[0], "outputWeights": W[1]}, "zero", "outputWeights"),
        ({"W1": 1j * W[0]}, "zero", "not a valid|complex"),
        ({"net": np.ones(3)}, None, "exportONNXNetwork"),
    ],
)
def test_other_files_are_refused(variables, biases, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        matlab(variables, activation="relu", biases=biases)
