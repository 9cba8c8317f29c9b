import json
import math
from fractions import Fraction

import pytest

import ivtheory as iv
from ivtheory.algebra import rounded_down, rounded_up
from ivtheory.bounds import METHODS, TIMED_METHODS
from ivtheory.cli._bound_options import METHOD
from ivtheory.plots import plot_ladder
from property_tests.plots.legibility import faults


@pytest.fixture
def saved(tmp_path):
    def save(net):
        iv.save_network(net, tmp_path / "net.json")
        return tmp_path / "net.json"

    return save


def test_every_method_stands_beside_the_slope(run, saved):
    result = run("bounds", saved(iv.examples.figure_4()))
    assert result.exit_code == 0
    assert METHOD.choices == METHODS + TIMED_METHODS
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


def test_more_time_buys_sdp_and_exact(run, saved, tmp_path):
    model = saved(iv.examples.figure_4())
    assert "--seconds 60 would add sdp" in run("bounds", model).stdout
    assert "would add exact" in run("bounds", model, "--p", "1").stdout
    result = run("bounds", model, "--seconds", "60", "--json", "--plot", tmp_path / "ladder.png")
    (entry,) = json.loads(result.stdout)["outputs"]
    assert tuple(entry["bounds"]) == METHOD.choices
    assert entry["bounds"]["exact"]["value_exact"] == "1"
    assert (tmp_path / "ladder.png").read_bytes().startswith(b"\x89PNG")


def test_all_outputs_as_one_vector(run, saved):
    model = saved(iv.Network.from_weights([[[3], [4]]]))
    report = json.loads(run("bounds", model, "--output", "all", "--p", "2", "--json").stdout)
    assert report["outputs"] == [
        {
            "output": "all",
            "steepest_slope": 5,
            "bounds": {"atomic": {"value": 5, "value_exact": "5"}},
        }
    ]


def test_boxes(run, saved, tmp_path):
    model = saved(iv.Network.from_weights([[[1], [-1]], [[3, 1]]]))
    (tmp_path / "point.csv").write_text("-2\n")
    (tmp_path / "box.vnnlib").write_text("(declare-const X_0 Real) (assert (<= 1 X_0 2))")

    def slope_and_path(*options):
        (entry,) = json.loads(run("bounds", model, "--json", *options).stdout)["outputs"]
        return entry["steepest_slope"], entry["bounds"]["path"]["value"]

    assert slope_and_path("--around", tmp_path / "point.csv", "--radius", "1/2") == (1, 1)
    assert slope_and_path("--around", "0", "--radius", "1") == (3, 4)
    assert slope_and_path("--around", "0", "--radius", "1", "--clip", "-5,0") == (1, 1)
    assert slope_and_path("--box", tmp_path / "box.vnnlib") == (3, 3)
    for options, message in [
        (["--around", "0"], "go together"),
        (["--around", "0,1", "--radius", "1"], "2 entries"),
        (["--around", "0", "--radius", "-1"], "negative"),
        (["--box", tmp_path / "box.vnnlib", "--clip", "-1,0"], "the box is empty"),
        (["--clip", "1"], "two numbers"),
        (["--seconds", "-1"], "negative"),
    ]:
        result = run("bounds", model, *options)
        assert (result.exit_code, result.stdout) == (2, "")
        assert message in result.stderr


@pytest.mark.parametrize("scale", [1, 0, Fraction(10) ** 600, Fraction(10) ** -600])
def test_the_ladder_climbs_a_log_axis(scale):
    rungs = {"chord": Fraction(2), "atomic": Fraction(9000), "sdp": Fraction(30)}
    figure = plot_ladder({"f_0": {n: value * scale for n, value in rungs.items()}}, p=2, title="$")
    (ax,) = figure.axes
    assert not faults(figure)
    assert ax.get_xscale() == "log"
    if scale:
        assert [label.get_text() for label in ax.get_yticklabels()] == ["chord", "sdp", "atomic"]
        places = ax.lines[0].get_xydata()[:, 0]
        assert places / places[0] == pytest.approx([1, 15, 4500])
