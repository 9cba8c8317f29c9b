"""Files that the releases (commits c45ce58 and 2b3e1d3) saved must open, and resume, for ever.

A release wrote every file in the folders here, so never write them again with a later one.
expected.json holds what it computed from them, or on runs that were not interrupted.
"""

import json
import shutil
from pathlib import Path

import pytest

import ivtheory as iv
from ivtheory.lessons import open_lesson

HERE = Path(__file__).parent


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def each(pattern):
    paths = sorted(HERE.glob(pattern))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


def copy_of(folder, tmp_path):
    return shutil.copytree(HERE / folder, tmp_path / folder, copy_function=shutil.copyfile)


EXPECTED = read(HERE / "expected.json")


@each("networks/*")
def test_a_network_is_the_same_function(path):
    net, expected = iv.load_network(path), EXPECTED["networks"][path.name]
    assert [str(value) for value in net.evaluate(expected["point"])] == expected["outputs"]
    along = iv.restrict(net, expected["point"], expected["direction"])
    assert [str(iv.intrinsic_variability(h.derivative())) for h in along] == expected["intrinsic"]


@each("networks/*.json")
def test_a_network_keeps_its_nodes_and_notices_when_it_is_saved_again(path, tmp_path):
    net, expected = iv.load_network(path), EXPECTED["networks"][path.name]
    assert list(net.notices) == expected["notices"]
    # A sort or a pool that was saved as several nodes opens as one.
    assert list(net.sizes) == expected["sizes"] or '"maximum"' in path.read_text()
    iv.save_network(net, tmp_path / "again.json")
    assert iv.load_network(tmp_path / "again.json") == net


@each("counterexamples/*")
def test_a_counterexample_still_refutes_its_claim(path, run):
    result = run("verify", "--replay", path, "--json")
    assert result.exit_code == int(path.name.startswith("formula")), result.stderr
    [found], saved = json.loads(result.stdout)["claims"], read(path)
    assert (found["id"], found["verdict"]) == (saved["claim"], "counterexample")
    assert found["counterexample"]["left"] == saved["left"]


def test_a_sweep_that_was_cut_off_resumes(run, tmp_path):
    options = "--nets 8400 --laws gaussian,integer --depths 2 --widths 2 --seed 3 --workers 1"
    result = run("sweep", *options.split(), "--json", "--out", copy_of("sweep", tmp_path))
    assert "resumed with 4,096 of 8,400" in result.stderr
    found = {claim["id"]: claim for claim in json.loads(result.stdout)["claims"]}
    for name, expected in EXPECTED["sweep"].items():
        assert {key: found[name][key] for key in expected} == expected


def test_a_sweep_of_a_formula_that_was_cut_off_resumes(run, tmp_path):
    options = "--activation abs --nets 8400 --laws gaussian,integer --depths 2 --widths 2 --seed 3"
    folder, expected = copy_of("formula-sweep", tmp_path), EXPECTED["formula-sweep"]
    result = run("sweep", "V <= 1.5*kinf", *options.split(), "--json", "--out", folder)
    assert "resumed with 8,192 of 8,400" in result.stderr
    [found] = json.loads(result.stdout)["claims"]
    assert {key: found[key] for key in expected} == expected


@each("training/*.checkpoint")
def test_training_resumes_from_a_checkpoint(path, run, tmp_path):
    folder = copy_of("training", tmp_path)
    out = folder / path.stem
    expected = EXPECTED["training"][out.stem]
    options = "--data", folder / "data.npz", *expected["options"].split()
    result = run("train", *options, "--json", "--out", out)
    assert "resumed from the checkpoint of epoch 3" in result.stderr
    losses = [epoch["loss"] for epoch in json.loads(result.stdout)["epochs"]]
    assert losses[:3] == expected["losses"][:3]
    assert losses == pytest.approx(expected["losses"], rel=1e-5)
    assert iv.load_network(out)([[1, 0.5]])[0] == pytest.approx(expected["outputs"], abs=1e-5)


def assert_holds_the_saved_work(lesson, path, tmp_path):
    lesson.save(tmp_path / "again.json")
    again, saved = read(tmp_path / "again.json"), read(path)
    assert again["controls"].items() >= saved["controls"].items()
    assert again["numbers"].items() >= saved["numbers"].items()
    assert lesson.report.solved == saved["solved"]


@each("lessons/*.json")
def test_a_saved_lesson_opens_where_it_was_left(path, tmp_path):
    assert_holds_the_saved_work(open_lesson(path), path, tmp_path)


def test_a_copied_lesson_script_runs_and_takes_saved_work(tmp_path):
    lesson, saved = open_lesson(HERE / "lessons/my_budget.py"), HERE / "lessons/budget.json"
    lesson.restore(saved)
    assert_holds_the_saved_work(lesson, saved, tmp_path)
    lesson.figure.savefig(tmp_path / "budget.png")
