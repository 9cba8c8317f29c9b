import json
import math
import shutil
from contextlib import nullcontext
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import ivtheory as iv
from ivtheory import reproduction
from ivtheory.cli import main
from ivtheory.reproduction._study import make_study
from ivtheory.training import Settings

RELEASED = Path(__file__).parents[1] / "released"


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    """A quick run that starts from the work that the first release left unfinished."""
    folder = tmp_path_factory.mktemp("quick")
    shutil.copytree(RELEASED / "reproduction/runs", folder / "runs", copy_function=shutil.copyfile)
    arguments = ["reproduce", "--quick", "--workers", "1", "--out", str(folder), "--json"]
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
        assert (folder / f"{name}.png").read_bytes().startswith(b"\x89PNG")


def test_quick_keeps_the_first_releases_finished_jobs_and_uses_its_checkpoint(quick):
    folder, report, notices = quick
    assert "reused 2 finished jobs" in notices
    assert not list(folder.glob("runs/*.checkpoint"))
    found = {entry["name"]: entry["test"] for entry in report["networks"]}
    for name, saved in json.loads((RELEASED / "expected.json").read_text())["reproduction"].items():
        assert {key: found[name][key] for key in saved} == pytest.approx(saved, abs=0.01)


def test_the_families_run_alone_and_analyze_confirms_their_segments(quick, run):
    folder, report, _ = quick
    paper = (folder / "report.json").read_bytes()
    alone = run("reproduce", "--quick", "--part", "families", "--out", folder, "--json")
    assert json.loads(alone.stdout) == {
        key: report[key] for key in ("data", "seed", "notices", "families")
    }
    assert (folder / "report.json").read_bytes() == paper
    for entry in report["families"]:
        stem, segment = folder / "networks" / entry["name"], entry["segment"]
        options = "--line", f"{stem}.npy", "--output", "{},{}".format(*segment["output"]), "--json"
        [analyzed] = json.loads(run("analyze", f"{stem}.json", "--exact", *options).stdout)[
            "outputs"
        ]
        assert analyzed["intrinsic_exact"] == segment["intrinsic_exact"]
        direction = np.load(f"{stem}.npy")[1]
        length = np.linalg.norm(direction, float(entry["p"]))
        spent = segment["intrinsic"] / 2
        assert max(entry["ratios"]) == pytest.approx(spent / segment["bound"] / length)
        assert segment["least_relu_bound"] == pytest.approx(spent / np.abs(direction).max())
    largest = {entry["name"]: max(entry["ratios"]) for entry in report["families"]}
    assert largest["family-relu-linf"] <= 1 < largest["family-min-max-linf"]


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


def tiny_report(folder, *, workers=1, seed=0, nudge=0, stage=None):
    """A whole run, with a study and a data set that take no time."""
    random, arrays = np.random.default_rng(0), {}
    for split in ("train", "test"):
        arrays[f"y_{split}"] = labels = np.arange(48) % 3
        arrays[f"x_{split}"] = np.eye(3, 4)[labels] + random.normal(0, 0.1, (48, 4))
    arrays["x_test"][0, 0] += nudge
    np.savez(folder / "data.npz", **arrays)
    splits = (iv.load_dataset(folder / "data.npz", split=split) for split in ("train", "test"))
    sizes = {"width": 4, "margin_epochs": 3, "family_epochs": 3, "paired_penalties": [0.1]}
    study = make_study(
        Settings(epochs=3, seed=seed), penalties={math.inf: [0.1], 2: [0.1]}, **sizes
    )
    options = {"stage": stage} if stage else {}
    work = reproduction.Workspace(*splits, folder, seed=seed, workers=workers, **options)
    return reproduction.summary(reproduction.reproduce(work, study)), work


def test_an_interrupted_reproduction_carries_on_to_the_same_report(tmp_path):
    whole, work = tiny_report(tmp_path, workers=2)
    assert not work.is_mnist
    shutil.rmtree(tmp_path / "runs")

    def interrupt(done, total):
        if done > total / 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tiny_report(tmp_path, stage=lambda _name: nullcontext(interrupt))
    next(tmp_path.glob("runs/*.result")).unlink()
    finished = len(list(tmp_path.glob("runs/*.result")))
    resumed, work = tiny_report(tmp_path)
    assert resumed == whole
    assert work.reused == finished

    with pytest.raises(iv.IVTheoryError, match="seed '0', not '1'"):
        tiny_report(tmp_path, seed=1)
    with pytest.raises(iv.IVTheoryError, match="was made with other data"):
        tiny_report(tmp_path, nudge=0.5)


def test_mnist_is_recognised_by_its_content(reference, tmp_path):
    splits = (iv.load_dataset(reference / "mnist", split=split) for split in ("train", "test"))
    work = reproduction.Workspace(*splits, tmp_path, seed=0, workers=1)
    assert work.is_mnist
    assert (len(work.train), len(work.validation)) == (55_000, 5_000)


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
