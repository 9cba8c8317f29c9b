"""Models in memory, in MATLAB files, in caches of links, and with placeholder headers."""

import io

import numpy as np
import onnx
import pytest

import ivtheory as iv
from property_tests.formats.onnx_builder import Builder

WEIGHTS, BIASES = [np.array([[1.0, 2.0], [3.0, -4.0]]), np.array([[1.0, -2.0]])], [[1.0, 0], [5.0]]
NET = iv.Network.from_weights(WEIGHTS, BIASES)


def test_a_model_proto_an_open_file_and_a_state_dict(tmp_path):
    for name, mode in ("net.onnx", "rb"), ("net.json", "r"):
        iv.save_network(NET, tmp_path / name)
        with (tmp_path / name).open(mode) as stream:
            assert iv.load_network(stream) == NET
        assert iv.load_network(io.BytesIO((tmp_path / name).read_bytes())) == NET
    assert iv.load_network(onnx.load(tmp_path / "net.onnx")) == NET
    state = {"a.weight": WEIGHTS[0], "a.bias": BIASES[0], "b.weight": WEIGHTS[1], "b.bias": [5]}
    assert iv.load_network(state, activation="relu") == NET
    with (tmp_path / "net.onnx").open("w") as stream, pytest.raises(iv.IVTheoryError, match="'rb'"):
        iv.load_network(stream)


@pytest.mark.parametrize(
    "header",
    [
        "2, 2, 1, 2\n2, 2, 1, 1\n0\n0\n0\n0\n0\n",
        "2,2,1,2,\n2,2,1,\n0,\n0,0,\n0,0,\n0,0,0,\n0,0,0,\n",
        "2, 1, 1, 2,\n1, 2, 1,\nThis line extraneous\n-6.55e4,\n6.55e4,\n0.0,0.0,\n1.0,1.0,\n",
    ],
)
def test_placeholders_in_an_nnet_header(header, tmp_path):
    (tmp_path / "net.nnet").write_text(f"//\n{header}1, 2\n3, -4\n1\n0\n1, -2\n5\n")
    net = iv.load_network(tmp_path / "net.nnet")
    assert net == NET
    assert "placeholders" in net.notices[0]


def test_a_cache_in_which_the_model_and_its_data_are_links(tmp_path):
    b, blobs, snapshot = Builder((1, 2), dtype=np.float64), tmp_path / "blobs", tmp_path / "main"
    b.add("MatMul", "x", WEIGHTS[0])
    for folder in blobs, snapshot:
        folder.mkdir()
    onnx.save(
        b.model(), blobs / "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0
    )
    for name in "m.onnx", "m.data":
        (snapshot / name).symlink_to((blobs / name).rename(blobs / name[2:]))
    assert iv.load_network(snapshot / "m.onnx").evaluate([1, 0]) == (1, 2)


def test_every_further_reference_model_opens(reference):
    files = [
        path for path in (reference / "more").iterdir() if path.suffix not in (".vnnlib", ".mat")
    ]
    bare = reference / "more/lipsdp_mnist_weights.mat"
    assert iv.load_network(bare, activation="relu", biases="zero").input_size == 784
    nets = {path.name: iv.load_network(path) for path in files if "lognormal" not in path.name}
    assert nets["unet_simp_small.onnx.gz"].output_size == 2 * 31 * 47
    points = np.random.default_rng(0).uniform(-1, 1, (50, 2))
    first, second = (
        nets[f"controller_single_pendulum.{kind}"](points) for kind in ("nnet", "onnx")
    )
    np.testing.assert_allclose(first, second, atol=1e-4)
