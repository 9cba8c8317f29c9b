import json
import math
import shutil
from fractions import Fraction

import numpy as np
import pytest
from click.testing import CliRunner

import ivtheory as iv
from ivtheory import reproduction, training
from ivtheory.cli import main
from ivtheory.reproduction import _plan, _reproduce
from ivtheory.training import _train


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quick")
    arguments = ["reproduce", "--quick", "--out", str(folder), "--json"]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return folder, json.loads(result.stdout), result.stderr


def test_quick_says_that_its_data_is_generated(quick):
    folder, report, notices = quick
    for text in (report["data"], notices, (folder / "report.md").read_text(encoding="utf-8")):
        assert "generated seven-segment digits, not MNIST" in text
    saved = json.loads((folder / "report.json").read_text())
    assert saved == {"format": "ivtheory-reproduction", "version": 1, **report}
    for name in reproduction.FIGURES:
        assert (folder / name).read_bytes().startswith(b"\x89PNG")


def test_quick_sees_what_the_bounds_should_do(quick):
    _, report, _ = quick
    agreed = {finding["id"] for finding in report["findings"] if finding["agrees"]}
    assert agreed >= {
        "penalty-helps-linf",
        "penalty-helps-l2",
        "penalty-saturates-l2",
        "below-separation-linf",
        "paired-beats-atomic",
    }
    certified = {entry["name"]: entry["test"]["certified"] for entry in report["networks"]}
    assert certified["shallow-paired-sdp-linf-margin-0.1"] > 0.9
    assert certified["shallow-path-linf-margin-0.1"] > 0.9
    assert certified["shallow-atomic-l2-margin-1"] > 0.3
    assert certified["shallow-plain"] < 0.02


def test_quicks_figures_are_those_of_its_saved_networks(quick):
    folder, report, _ = quick
    test = iv.load_dataset(folder / "generated-digits.npz", split="test")
    for entry in report["networks"]:
        if entry["chosen"] and entry["name"].startswith("shallow"):
            net = iv.load_network(folder / "networks" / f"{entry['name']}.json")
            found = iv.certify(net, test, test.labels, entry["method"], p=float(entry["p"]))
            assert entry["test"]["certified"] == found.accuracy(str(entry["radius"]))
            assert entry["test"]["accuracy"] == np.mean(net(test.inputs).argmax(1) == test.labels)


def test_quicks_table_1_matches_brute_force(quick):
    from scipy.spatial.distance import cdist

    folder, report, _ = quick
    test = iv.load_dataset(folder / "generated-digits.npz", split="test")
    rows = [row for row in report["separation"] if row["split"] == "test"]
    assert [row["p"] for row in rows] == ["1", "2", "inf"]
    for row, metric in zip(rows, ["cityblock", "euclidean", "chebyshev"], strict=True):
        apart = cdist(test.inputs, test.inputs, metric)
        nearest = np.where(test.labels[:, None] == test.labels, math.inf, apart).min(axis=1)
        assert row["least"] == pytest.approx(nearest.min())
        assert np.mean(nearest > row["percentile"] - 1e-9) >= 0.95
        assert np.mean(nearest > row["percentile"] + 1e-9) < 0.95


def test_quicks_line_is_confirmed_by_analyze(quick, run):
    folder, report, _ = quick
    line = report["line"]
    model, output = folder / "networks" / f"{line['network']}.json", tuple(line["output"])
    options = "--line", folder / "line.npy", "--whole-line", "--output", "{},{}".format(*output)
    [analyzed] = json.loads(run("analyze", model, *options, "--json").stdout)["outputs"]
    assert analyzed["intrinsic_exact"] == line["intrinsic_exact"]
    bound = iv.lipschitz_bound(iv.load_network(model), "paired-sdp", output=output).value
    [finding] = (each for each in report["findings"] if each["id"] == "paired-exceeds-2k")
    assert finding["agrees"] == (Fraction(line["intrinsic_exact"]) > 2 * bound)
    assert 1.5 * bound < line["intrinsic"] <= 4 * bound


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """The arguments of a full run, with a plan and a data set that take no time."""
    random, arrays = np.random.default_rng(0), {}
    for split in ("train", "test"):
        arrays[f"y_{split}"] = labels = np.arange(48) % 3
        arrays[f"x_{split}"] = np.eye(3, 4)[labels] + random.normal(0, 0.1, (48, 4))
    np.savez(tmp_path / "data.npz", **arrays)
    sizes = {"width": 4, "margin_epochs": 3, "paired_penalties": [0.1]}
    penalties = {math.inf: [0.1], 2: [0.1]}
    monkeypatch.setattr(
        reproduction,
        "full_plan",
        lambda seed: _plan._plan(
            training.Settings(epochs=3, seed=seed), penalties=penalties, **sizes
        ),
    )
    monkeypatch.setattr("ivtheory.plots.save_figure", lambda figure, path: None)
    return "reproduce", "--data", tmp_path / "data.npz", "--json", "--out", tmp_path / "out"


def test_an_interrupted_reproduction_carries_on_to_the_same_report(
    run, tiny, tmp_path, monkeypatch
):
    whole = run(*tiny, "--workers", 2)
    assert json.loads(whole.stdout)["data"] == "your own, not MNIST"
    shutil.rmtree(tmp_path / "out")
    epochs, run_epoch = [], _train.run_epoch

    def counted(*arguments):
        epochs.append(None)
        if len(epochs) == 8:
            raise KeyboardInterrupt
        return run_epoch(*arguments)

    monkeypatch.setattr(_train, "run_epoch", counted)
    assert run(*tiny, "--workers", 1).exit_code == 130
    resumed = run(*tiny, "--workers", 1)
    assert "reused" in resumed.stderr
    assert resumed.stdout == whole.stdout
    assert len(epochs) == 1 + 3 * len(reproduction.full_plan(0).runs)

    assert "seed '0', not '1'" in run(*tiny, "--seed", 1).stderr
    arrays = dict(np.load(tmp_path / "data.npz"))
    arrays["x_test"][0, 0] += 0.5
    np.savez(tmp_path / "data.npz", **arrays)
    refused = run(*tiny)
    assert refused.exit_code == 2
    assert "was made with other data" in refused.stderr


def test_mnist_is_recognised_by_its_content(reference, tmp_path):
    splits = (iv.load_dataset(reference / "mnist", split=split) for split in ("train", "test"))
    study = _reproduce._Study(*splits, reproduction.full_plan(0), tmp_path)
    assert study.data_digest == _reproduce._MNIST_DIGEST
    assert (len(study.train), len(study.validation)) == (55_000, 5_000)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "give MNIST's folder with --data"),
        (["--quick", "--data", "mnist"], "generates its own data"),
        (["--data", "mnist", "--mirror", "anywhere"], "--mirror needs --download"),
        (["--data", "mnist"], "mnist"),
        (["--quick", "--out", "file"], "it is a file"),
    ],
)
def test_bad_arguments_are_refused(run, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    result = run("reproduce", *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
