import json

import numpy as np
import pytest

import ivtheory as iv
from ivtheory.bounds import Certificates
from ivtheory.plots._certified import plot_certified_accuracy


@pytest.fixture
def certify(run, tmp_path):
    """Run the command on the classifier (x, -x), whose radius at x is abs(x)."""
    iv.save_network(iv.Network.from_weights([[[1], [-1]]]), tmp_path / "net.json")

    def invoke(*options, rows="1,0\n-2,1\n3,0\n4,1\n", header="x,label\n"):
        (tmp_path / "data.csv").write_text(header + rows)
        return run("certify", tmp_path / "net.json", "--data", tmp_path / "data.csv", *options)

    return invoke


def test_the_table_and_the_plot(certify, tmp_path):
    result = certify("--method", "path", "--method", "paired", "--plot", tmp_path / "plot.png")
    words = " ".join(result.stdout.split())
    assert "3 of 4 samples are correct" in words
    assert "0 75.00% 75.00% 0.5 75.00% 75.00% 1 50.00% 50.00% 1.5 50.00%" in words
    assert "3 0.00% 0.00% Median radius: 1 (path)" in words
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_json(certify):
    report = json.loads(certify("--radius", "3/2", "--json").stdout)
    assert (report["p"], report["samples"], report["accuracy"]) == ("inf", 4, 0.75)
    assert report["methods"]["atomic"] == {
        "certified": [{"radius": 1.5, "accuracy": 0.5}],
        "median_radius": 1,
        "radii": [1, 2, 3, 0],
    }


def test_labels_that_do_not_fit(certify):
    shifted = certify(rows="1,1\n-2,2\n")
    assert shifted.exit_code == 2
    assert "count from 1" in shifted.stderr
    assert "check that label i means output i" in certify(rows="1,1\n-2,0\n").stderr
    assert "only 1 of the network's 2 classes" in certify(rows="1,0\n2,0\n").stderr
    assert "check that" not in certify().stderr


def test_refusals(certify, tmp_path):
    for result, message in [
        (certify("--radius", "-1"), "negative"),
        (certify("--plot", tmp_path / "missing" / "plot.png"), "cannot write"),
        (certify("--plot", tmp_path / "plot.gif"), ".png"),
        (certify("--method", "paired", "--p", "2"), "p = inf only"),
        (certify(header="x,y,label\n", rows="1,2,0\n2,3,1\n"), "2 values each"),
    ]:
        assert (result.exit_code, result.stdout) == (2, "")
        assert message in result.stderr


@pytest.mark.parametrize("radius", [5e-324, 1e-200, 1e-30, 1, 1.7e308, np.inf])
def test_the_curve_falls_at_each_radius(radius):
    radii = np.array([0, radius, radius, np.inf])
    figure = plot_certified_accuracy({"atomic": Certificates(radii, radii > 0)}, p=2, title="$x")
    figure.canvas.draw()
    places, shares = figure.axes[0].lines[0].get_data()
    assert (shares[0], shares[-1]) == (0.75, 0.75 if radius == np.inf else 0.25)
    if 1e-100 < radius < 1e100:
        assert places[1:-1].tolist() == [radius, radius]


def test_mnist(run, reference):
    model, data = reference / "models" / "mnist-net_256x2.onnx", reference / "mnist"
    methods = "--method", "atomic", "--method", "paired-sdp"
    report = json.loads(run("certify", model, "--data", data, *methods, "--json").stdout)
    atomic, paired = (np.array(entry["radii"]) for entry in report["methods"].values())
    assert report["samples"] == 10_000
    assert report["accuracy"] == np.mean(atomic > 0) > 0.95
    assert (paired >= atomic).all()


def test_an_attack_brackets_each_radius(certify, tmp_path):
    report = json.loads(certify("--attack", "--radius", "3/2", "--json").stdout)
    assert report["attack"]["radii"] == pytest.approx([1, 2, 3, 0])
    assert report["attack"]["unbroken"] == [{"radius": 1.5, "accuracy": 0.5}]
    result = certify("--attack", "--method", "sdp", "--plot", tmp_path / "plot.png")
    assert "radius sdp attack" in " ".join(result.stdout.split())
    assert (tmp_path / "plot.png").exists()


def test_local_radii_stop_at_their_boxes(certify):
    result = certify("--local", "2.5", "--radius", "2.5", "--json")
    assert json.loads(result.stdout)["methods"]["atomic"]["radii"] == [1, 2, 2.5, 0]
    assert "only radii below it" in result.stderr
