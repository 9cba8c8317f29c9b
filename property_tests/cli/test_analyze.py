import json
import math
from fractions import Fraction

import numpy as np
import pytest

import ivtheory as iv
from ivtheory.analysis import _line as _analysis, spending_by_depth
from ivtheory.cli import _bound_options
from ivtheory.linalg import RationalArray


@pytest.fixture
def saved(tmp_path):
    def save(net):
        iv.save_network(net, tmp_path / "net.json")
        return tmp_path / "net.json"

    return save


@pytest.fixture
def two_outputs(saved):
    """abs(x - y) and relu(x - y)."""
    return saved(iv.Network.from_weights([[[1, -1], [-1, 1]], [[1, 1], [1, 0]]]))


def report(run, *arguments):
    result = run("analyze", *arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_with_no_line_it_picks_one_and_says_what_follows(run, saved):
    text = run("analyze", saved(iv.examples.figure_2())).stdout
    assert "none was given" in text
    assert "100%" in text
    assert "No ReLU network with k_inf under 2 computes output 0" in text


def test_a_segment_leaves_its_ends_out_of_v(run, two_outputs):
    found = report(run, two_outputs, "--from", "0, 1/4", "--to", "3/4, 1/4")
    assert found["arithmetic"] == "exact"
    first, second = found["outputs"]
    assert (first["pieces"], first["steepest"], first["total"]) == (2, 0.75, 1.5)
    assert (first["intrinsic_exact"], second["intrinsic_exact"]) == ("3", "3/2")
    assert (first["ceiling"], first["used"], first["least_atomic"]) == (6, 0.5, 2)


def test_whole_line_and_differences(run, two_outputs, tmp_path):
    line = tmp_path / "line.csv"
    line.write_text("1,0\n1,0\n")
    assert report(run, two_outputs, "--line", line)["outputs"][0]["intrinsic"] == 2
    assert report(run, two_outputs, "--line", line, "--whole-line")["outputs"][0]["intrinsic"] == 4
    (difference,) = report(run, two_outputs, "--line", line, "--whole-line", "--output", "0,1")[
        "outputs"
    ]
    assert (difference["output"], difference["intrinsic"], difference["atomic"]) == ([0, 1], 2, 2)


def test_floats_take_over_when_exact_is_slow_and_say_so(run, two_outputs, monkeypatch, tmp_path):
    exact = report(run, two_outputs, "--whole-line")
    monkeypatch.setattr(_analysis, "_WORTHWHILE_WORK", 0)
    estimate = report(run, two_outputs, "--whole-line", "--plot", tmp_path / "h.png")
    assert estimate["arithmetic"] == "float64"
    for found, expected in zip(estimate["outputs"], exact["outputs"], strict=True):
        assert found["intrinsic_exact"] is None
        for key in ("pieces", "steepest", "total", "intrinsic", "used", "least_atomic"):
            assert found[key] == pytest.approx(expected[key])
    assert (tmp_path / "h.png").read_bytes().startswith(b"\x89PNG")
    assert "By this estimate" in run("analyze", two_outputs, "--whole-line").stdout
    assert report(run, two_outputs, "--whole-line", "--exact") == exact


def test_a_slow_line_shows_progress(run, saved, monkeypatch):
    random = np.random.default_rng(0)
    model = saved(iv.Network.from_weights([random.normal(size=s) for s in ((99, 2), (2, 99))]))
    monkeypatch.setattr(_analysis, "_WORTHWHILE_WORK", 0)
    monkeypatch.setattr(_bound_options, "_QUIET_SECONDS", -1)
    result = run("analyze", model, "--from", "0, 1", "--to", "1, 0", "--json")
    assert "along the line: 9" in result.stderr
    assert json.loads(result.stdout)["arithmetic"] == "float64"


def test_a_maximum_gets_the_ceiling_that_covers_it(run, saved):
    model = saved(iv.maxmin_network([[[1], [-1]], [[1, 0]]]))
    assert "Theorem 4.9 does not cover" in run("analyze", model).stdout
    (output,) = report(run, model)["outputs"]
    assert (output["atomic"], output["intrinsic"], output["ceiling"]) == (1, 4, 4)


def test_numbers_past_floats_are_null_but_stay_exact(run, saved):
    model = saved(iv.Network.from_weights([[[10**5000]]]))
    (output,) = report(run, model)["outputs"]
    assert (output["intrinsic"], output["intrinsic_exact"]) == (None, "2" + "0" * 5000)
    assert output["least_atomic"] is None
    assert "2e+5000" in run("analyze", model).stdout


def test_data_gives_segments_between_classes(run, two_outputs, tmp_path):
    data = tmp_path / "data.csv"
    data.write_text("x,y,label\n0.5,0,0\n0,0.25,1\n0,0.75,1\n0.5,0,1\n")
    found = report(run, two_outputs, "--data", data, "--segments", 40, "--plot", tmp_path / "s.svg")
    segments = found["segments"]
    assert all((a == 0) != (b == 0) for a, b in zip(segments["from"], segments["to"], strict=True))
    assert set(segments["intrinsic"]) == {0, 3, 5}
    assert found["outputs"][0]["intrinsic_exact"] == "5"
    assert (tmp_path / "s.svg").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--from", "1, 2", "--to", "1, 2"], "direction is zero"),
        (["--from", "1, 2"], "both its ends"),
        (["--from", "1", "--to", "1, 2"], "--from has 1 entries"),
        (["--from", "1e999999999, 0", "--to", "1, 2"], "exponent"),
        (["--output", "2"], "outputs are 0 to 1"),
        (["--line", "missing.npy"], "missing.npy"),
        (["--line", "a.npy", "--data", "b.csv"], "one way"),
        (["--plot", "missing/h.png"], "no folder"),
        (["--whole-line", "--max-pieces", "1"], "piece limit"),
    ],
)
def test_bad_input_gets_one_message(run, two_outputs, arguments, message):
    result = run("analyze", two_outputs, *arguments, "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert result.stderr.count("\n") == 1


def test_the_deep_mnist_net_matches_the_reference(run, reference):
    cases = json.loads((reference / "cases.json").read_text())
    (case,) = (case for case in cases if "256x6" in case["model"])
    model, line = reference / case["model"], reference / case["line"]
    found = report(run, model, "--line", line, "--whole-line", "--exact")["outputs"]
    expected = case["intrinsic_on_whole_line"]
    assert [Fraction(output["intrinsic_exact"]) for output in found] == list(
        map(Fraction, expected)
    )

    images, (point, direction) = iv.load_dataset(reference / "mnist").inputs, np.load(line)
    points = np.vstack([point, images[:1000]])
    directions = np.vstack([direction, images[1000:2000] - images[:1000]])
    result = iv.batch_variability(iv.load_network(model), points, directions, interval=(0, 1))
    assert result.intrinsic[0] == pytest.approx(case["intrinsic_on_segment"], rel=1e-9)
    assert result.rechecked.mean() < 0.01


def test_spending_is_measured_and_drawn_layer_by_layer(run, tmp_path):
    net = iv.examples.spectral_witness()
    line = RationalArray.of([0]), RationalArray.of([1])
    layers = spending_by_depth(net, *line, (-math.inf, math.inf), 100)
    assert layers == [("1", 4, 4), ("2", 8, 8), ("out", 8, 8)]
    iv.save_network(net, tmp_path / "net.json")
    result = run("analyze", tmp_path / "net.json", "--plot-depth", tmp_path / "depth.svg")
    assert result.exit_code == 0
    assert "uses 100% of" in (tmp_path / "depth.svg").read_text()


def test_an_interval_measures_in_the_models_own_units(run, saved):
    model = saved(iv.Network.from_weights([[[1], [1]], [[1, 2]]], [[0, -5], [0]]))
    for ends, intrinsic in ((["-4,4"], 2), (["-4", "6"], 6), (["1,inf"], 6)):
        assert report(run, model, "--interval", *ends)["outputs"][0]["intrinsic"] == intrinsic
    text = run("analyze", model, "--from", "-4", "--to", "4").stdout
    assert "from x = -4 at t = 0 to x = 4" in text
    assert "8 times those per unit of the input. For those, give --interval -4,4" in text
    for bad in ["4,-4"], ["4"], ["0,1", "--whole-line"]:
        assert run("analyze", model, "--interval", *bad).exit_code == 2


@pytest.fixture
def checkpoints(tmp_path):
    (folder := tmp_path / "run").mkdir()
    for epoch in 1, 10, 2:
        net = iv.Network.from_weights([[[1, -1], [-1, 1]], [[epoch, epoch], [1, 0]]])
        iv.save_network(net, folder / f"epoch-{epoch}.json")
    return folder


def test_a_run_of_checkpoints_is_compared_in_its_order(run, checkpoints, tmp_path):
    line = "--from", "0,1", "--to", "1,0"
    for models in [checkpoints], sorted(checkpoints.iterdir()):
        found = report(run, *models, *line, "--plot", tmp_path / "run.svg")["models"]
        assert [model["outputs"][0]["intrinsic"] for model in found] == [8, 16, 80]
    assert "epoch" in (tmp_path / "run.svg").read_text()
    rows = run("analyze", checkpoints, *line, "--format", "csv").stdout.splitlines()
    assert (len(rows), rows[-1]) == (4, "epoch-10.json,0,2,20,40,80,80,100%")


def test_models_share_their_segments_and_must_share_their_inputs(run, checkpoints, saved, tmp_path):
    (tmp_path / "data.csv").write_text("x,y,class\n0,1,a\n1,0,b\n2,0,b\n0,5,c\n")
    options = "--data", tmp_path / "data.csv", "--segments", 9, "--plot", tmp_path / "two.png"
    other = saved(iv.Network.from_weights([[[1, 1]], [[1]]]))
    first, second = report(run, other, checkpoints / "epoch-1.json", *options)["models"]
    assert (first["model"], first["segments"]["to"]) == ("net.json", second["segments"]["to"])
    assert "share no line" in run("analyze", checkpoints, saved(iv.examples.figure_2())).stderr
