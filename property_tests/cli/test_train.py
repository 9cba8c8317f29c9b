import json

import numpy as np
import pytest

import ivtheory as iv
from ivtheory.training import Labelled, Settings, run_training

SMALL = "--hidden", 8, "--epochs", 20, "--batch-size", 20, "--learning-rate", 0.03


@pytest.fixture
def data(tmp_path):
    random, arrays = np.random.default_rng(0), {}
    for split, count in ("train", 120), ("test", 30):
        arrays[f"y_{split}"] = labels = np.arange(count) % 3
        arrays[f"x_{split}"] = np.eye(3, 5)[labels] + random.normal(0, 0.05, (count, 5))
    np.savez(tmp_path / "data.npz", **arrays)
    return tmp_path / "data.npz"


@pytest.mark.parametrize("name", ["net.json", "net.onnx"])
def test_the_result_opens_in_certify_bounds_and_analyze(run, data, tmp_path, name):
    out, method = tmp_path / name, ("--method", "paired-sdp")
    trained = run("train", "--data", data, "--out", out, *SMALL, *method, "--margin", 0.2)
    assert "5-8-3, ReLU, trained on 120 samples" in trained.stdout
    assert {path.name for path in tmp_path.iterdir()} == {"data.npz", name}
    certified = run("certify", out, "--data", data, *method, "--radius", 0.2, "--json")
    assert json.loads(certified.stdout)["methods"]["paired-sdp"]["certified"][0]["accuracy"] == 1
    assert run("bounds", out, "--output", "0,1").exit_code == 0
    analyzed = run("analyze", out, "--from", "1,0,0,0,0", "--to", "0,1,0,0,0", "--json")
    assert json.loads(analyzed.stdout)["outputs"][0]["intrinsic"] > 0


@pytest.mark.parametrize("name", ["net.json", "net.onnx"])
@pytest.mark.parametrize(("architecture", "p"), [("min-max", "inf"), ("maxmin", "2")])
def test_every_command_takes_the_other_architectures(run, data, tmp_path, name, architecture, p):
    out, options = tmp_path / name, ("--architecture", architecture, "--margin", 0.25)
    trained = run("train", "--data", data, "--out", out, *options, "--hidden", 4, "--epochs", 5)
    assert f"--method atomic --p {p}." in trained.stdout
    certified = run("certify", out, "--data", data, "--p", p, "--radius", 0.25, "--json")
    assert json.loads(certified.stdout)["methods"]["atomic"]["certified"][0]["accuracy"] == 1
    assert run("bounds", out, "--p", p, "--output", "0,1").exit_code == 0
    analyzed = run("analyze", out, "--from", "1,0,0,0,0", "--to", "0,1,0,0,0", "--json")
    exact = [output["intrinsic"] for output in json.loads(analyzed.stdout)["outputs"]]
    line = [[1, 0, 0, 0, 0]], [[-1, 1, 0, 0, 0]]
    batch = iv.batch_variability(iv.load_network(out), *line, interval=(0, 1))
    assert max(exact) > 0
    assert batch.intrinsic[0] == pytest.approx(exact, rel=1e-9)


def test_json_has_each_epoch_and_the_held_out_certificates(run, data, tmp_path):
    options = "--p", 2, "--penalty", 0.05, "--validation", 30, "--radius", "1/4", "--json"
    result = run("train", "--data", data, "--out", tmp_path / "net.json", *SMALL, *options)
    report = json.loads(result.stdout)
    assert len(report["epochs"]) == 20
    assert report["epochs"][-1]["loss"] < report["epochs"][0]["loss"]
    assert report["validation"] == {"samples": 30, "accuracy": 1, "radius": 0.25, "certified": 1}


def test_the_same_command_resumes_and_another_is_refused(run, data, tmp_path):
    def command(name, penalty=0.01):
        return run("train", "--data", data, "--out", tmp_path / name, *SMALL, "--penalty", penalty)

    def interrupt(done, total):
        if done > 3 * total // 20:
            raise KeyboardInterrupt

    dataset = iv.load_dataset(data, split="train")
    samples = Labelled.of(dataset.inputs, dataset.labels)
    settings = Settings(hidden=(8,), epochs=20, batch_size=20, learning_rate=0.03, penalty=0.01)
    with pytest.raises(KeyboardInterrupt):
        run_training(
            samples, settings, checkpoint=tmp_path / "a.json.checkpoint", progress=interrupt
        )
    assert "penalty '0.01', not '0.02'; delete it" in command("a.json", 0.02).stderr
    assert "resumed from the checkpoint of epoch 3" in command("a.json").stderr
    command("b.json")
    assert iv.load_network(tmp_path / "a.json") == iv.load_network(tmp_path / "b.json")


def test_a_collapsed_network_is_pointed_out(run, data, tmp_path):
    result = run("train", "--data", data, "--out", tmp_path / "n.json", *SMALL, "--penalty", 100)
    assert "no better than always giving the commonest class" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--penalty", 0.1, "--margin", 0.1], "two losses"),
        (["--penalty", "nan"], "penalty=nan must be a finite number"),
        (["--margin", -1], "margin=-1.0 must be"),
        (["--method", "paired-sdp", "--p", 2], "p=2 needs the atomic method"),
        (["--hidden", "8,x"], "must list the hidden widths"),
        (["--hidden", "8,0"], "a hidden width=0"),
        (["--hidden", "99999,99999"], "over the limit"),
        (["--epochs", 0], "epochs=0"),
        (["--architecture", "minmax"], "did you mean 'min-max'"),
        (["--architecture", "min-max"], "needs a margin"),
        (["--architecture", "min-max", "--margin", 1, "--p", 2], "trains with p=inf, not 2"),
        (["--architecture", "min-max", "--margin", 1, "--hidden", "4,4,4"], "takes one"),
        (["--architecture", "min-max", "--margin", 1, "--hidden", 10**8], "over the limit"),
        (["--architecture", "maxmin", "--penalty", 1], "trains with penalty=0"),
        (["--architecture", "maxmin", "--margin", 1, "--hidden", 7], "has 7"),
        (["--architecture", "maxmin", "--margin", 1, "--learning-rate", 1e30], "diverged"),
        (["--shift", "1"], "such as 28x28"),
        (["--shift", "2x2"], "4 pixels, but a sample has 5"),
        (["--ramp", 2], "at most 1"),
        (["--validation", 120], "cannot hold out 120 of 120"),
        (["--radius", 1], "--radius needs --validation"),
        (["--validation", 9, "--radius", "wide"], "--radius"),
        (["--learning-rate", 1e30], "diverged in epoch 1"),
        (["--out", "net.pt"], "must end in .json"),
        (["--out", "missing/net.json"], "cannot write"),
    ],
)
def test_a_refusal_leaves_the_old_network(run, data, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.json").write_text("mine")
    result = run("train", "--data", data, "--out", "net.json", *SMALL, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert (tmp_path / "net.json").read_text() == "mine"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0.5,1\n0.25,-1\n", "the least label is -1"),
        ("0.5,1\n0.25,1\n", "needs two classes"),
        ("0.5,0\n0.25,5000\n", "the largest label is 5,000"),
        ("1e60,0\n0.25,1\n", "too large for float32"),
    ],
)
def test_unusable_data_is_refused(run, tmp_path, rows, message):
    (tmp_path / "data.csv").write_text(f"x,label\n{rows}")
    result = run("train", "--data", tmp_path / "data.csv", "--out", tmp_path / "net.json")
    assert result.exit_code == 2
    assert message in result.stderr
