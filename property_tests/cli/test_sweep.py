import json

import pytest

import ivtheory as iv

SMALL = "sweep", "--nets", "2e2", "--laws", "orthogonal", "--depths", 2, "--widths", 2


def test_a_sweep_saves_nets_plots_and_a_violation_that_replays(run, tmp_path):
    first = run(*SMALL, "--out", tmp_path, "--json")
    assert first.exit_code == 0
    theorem, path, spectral = json.loads(first.stdout)["claims"]
    assert (theorem["violations"], path["violations"], sum(theorem["histogram"])) == (0, 0, 200)
    assert spectral["verdict"] == "counterexample"
    assert run("verify", "--replay", tmp_path / "violation-spectral-limit.json").exit_code == 0
    assert (tmp_path / "sweep.png").read_bytes().startswith(b"\x89PNG")

    net = iv.load_network(tmp_path / "tightest-theorem-4.9-1.json")
    variability = iv.intrinsic_variability(iv.restrict(net, [0], [1])[0].derivative())
    ratio = variability / (2 * iv.lipschitz_bound(net, "atomic").value)
    assert float(ratio) == theorem["tightest"][0]["ratio"]

    again = run(*SMALL, "--out", tmp_path, "--json")
    assert json.loads(again.stdout)["claims"] == json.loads(first.stdout)["claims"]
    assert "resumed with 200 of 200" in again.stderr

    checkpoint = tmp_path / "sweep.json"
    saved = checkpoint.read_text()
    other = run(*SMALL, "--out", tmp_path, "--seed", 1)
    assert (other.exit_code, checkpoint.read_text()) == (2, saved)
    assert "another sweep, with --seed 0" in other.stderr
    for old, new in [('"done": 1', '"done": 0'), ('"plan"', '"x"'), ('"nodes"', '"x"')]:
        checkpoint.write_text(saved.replace(old, new))
        assert "is damaged" in run(*SMALL, "--out", tmp_path).stderr


def test_fewer_nets_than_families_are_all_swept(run):
    result = run("sweep", "--nets", 3)
    assert result.exit_code == 0
    assert "3 random nets" in result.stdout


def test_a_violated_formula_gives_status_1_and_resumes(run, tmp_path):
    formula = *SMALL, "I <= 1.9*kinf", "--activation", "abs", "--out", tmp_path
    result = run(*formula, "--json")
    assert result.exit_code == 1
    (claim,) = json.loads(result.stdout)["claims"]
    assert (claim["statement"], claim["verdict"]) == ("I <= 1.9*kinf", "counterexample")
    assert (tmp_path / f"violation-{claim['id']}.png").exists()
    again = run(*formula)
    assert "resumed with 200 of 200" in again.stderr
    assert "is not <= 1.9*kinf" in again.stdout
    assert 'with the formula "I <= 1.9*kinf"' in run(*SMALL, "--out", tmp_path).stderr
    assert run(*SMALL, "I <= 2*kinf").exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--nets", 0], "whole number"),
        (["--nets", "1,5"], "not a number"),
        (["--nets", "1e999999999"], "past the limit"),
        (["--laws", "gausian"], "did you mean gaussian?"),
        (["--widths", "2,x"], "list of whole numbers"),
        (["--widths", 10**6], "over the limit of 64"),
        (["--depths", 0], "at least 1"),
        (["--depths", ""], "is empty"),
        (["--activation", "abs"], "needs a formula"),
        (["I <= kimf"], "did you mean kinf?"),
        (["--scheduler", ""], "--scheduler"),
        (["--scheduler", "", "--workers", 2], "cannot go with"),
        (["--out", __file__], "it is a file"),
    ],
)
def test_bad_input_gets_one_message(run, arguments, message):
    result = run("sweep", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_violation_too_small_for_floats_refutes(run):
    result = run("sweep", "I <= 1.999999999*kinf", "--nets", 300, "--json")
    (claim,) = json.loads(result.stdout)["claims"]
    assert (result.exit_code, claim["verdict"]) == (1, "counterexample")
    assert claim["violations"] == claim["violations_at_most"] > 0


def test_an_expression_gets_its_averages_and_their_plot(run, tmp_path):
    options = "--laws", "he", "--depths", 1, "--nets", 90, "--plot-format", "svg"
    result = run("sweep", "pieces", *options, "--out", tmp_path, "--json")
    assert [family["mean"] for family in json.loads(result.stdout)["families"]] == [3, 5, 9]
    assert (tmp_path / "sweep.svg").exists()
    assert "he 1-8-1" in run("sweep", "pieces", *options).stdout
