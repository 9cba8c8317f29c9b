import json
import math
from fractions import Fraction

import pytest

import ivtheory as iv
from ivtheory.bounds import METHODS
from ivtheory.cli._bound_options import METHOD, rounded_down, rounded_up


@pytest.fixture
def saved(tmp_path):
    def save(net):
        iv.save_network(net, tmp_path / "net.json")
        return tmp_path / "net.json"

    return save


def test_every_method_stands_beside_the_slope(run, saved):
    result = run("bounds", saved(iv.examples.figure_4()))
    assert result.exit_code == 0
    assert METHOD.choices == METHODS
    assert " ".join(METHODS) in " ".join(result.stdout.split())
    assert "f_0 1" + " 2 (2x)" * 4 in " ".join(result.stdout.split())


def test_json_is_rounded_the_safe_way(run, saved):
    model = saved(iv.Network.from_weights([[["1/3"], [0]]]))
    (entry,) = json.loads(run("bounds", model, "--output", "0,1", "--json").stdout)["outputs"]
    assert entry["output"] == [0, 1]
    assert entry["steepest_slope"] < Fraction(1, 3) < entry["bounds"]["atomic"]["value"]
    assert entry["bounds"]["paired"]["value_exact"] == "1/3"


def test_a_method_that_does_not_apply_says_why(run, saved):
    model = saved(iv.maxmin_network([[[1], [-1]], [[1, 0]]]))
    assert (
        "paired-sdp does not apply: the paired bounds need a chain" in run("bounds", model).stdout
    )
    report = json.loads(run("bounds", model, "--p", "2", "--json").stdout)
    assert list(report["outputs"][0]["bounds"]) == ["atomic", "path"]
    assert "p = inf only" in report["not_applicable"]["paired"]
    asked = run("bounds", model, "--method", "paired")
    assert (asked.exit_code, asked.stdout) == (2, "")


def test_numbers_that_no_float_holds(run, saved):
    model = saved(iv.Network.from_weights([[["1e3000"]], [["1e3000"]]]))
    assert "1e+6000 (1x)" in run("bounds", model).stdout
    report = json.loads(run("bounds", model, "--json").stdout)
    assert report["outputs"][0]["bounds"]["path"]["value"] is None
    assert report["outputs"][0]["steepest_slope"] is None


def test_text_is_rounded_the_safe_way():
    assert (rounded_down(Fraction(2, 3)), rounded_up(Fraction(1, 3))) == ("0.666666", "0.333334")
    assert [rounded_up(x) for x in (0.0, 100.0, 1e7 + 1, math.inf)] == [
        "0",
        "100",
        "1.00001e+7",
        "inf",
    ]


@pytest.mark.parametrize(
    ("model", "p", "methods"),
    [
        ("mnist-net_256x2.onnx", "inf", ["atomic", "path", "paired-sdp"]),
        ("resnet_2b.onnx", "2", ["atomic", "path"]),
        ("Convnet_maxpool.onnx", "1", ["atomic", "path"]),
    ],
)
def test_real_models(run, reference, model, p, methods):
    result = run("bounds", reference / "models" / model, "--p", p, "--output", "3,5", "--json")
    (entry,) = json.loads(result.stdout)["outputs"]
    assert list(entry["bounds"]) == methods
    assert all(0 < entry["steepest_slope"] <= bound["value"] for bound in entry["bounds"].values())
