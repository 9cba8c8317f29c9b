import json

import pytest


def test_json_has_the_fixed_keys(run):
    result = run("verify", "relu-loss", "norm-remark", "--json", "--seed", 3)
    true, false = json.loads(result.stdout)["claims"]
    assert result.exit_code == 0
    assert (true["id"], true["expected"], true["verdict"]) == (
        "relu-loss",
        "true",
        "no-counterexample",
    )
    assert true["counterexample"] is None
    assert true["examples"] > 100
    assert (false["expected"], false["verdict"]) == ("false", "counterexample")
    assert false["counterexample"]["right"] == "1"


def test_the_report_gives_statement_verdict_cases_ratio_and_proofs(run):
    text = run("verify", "lemma-4.7", "--examples", 30).stdout
    assert "lemma-4.7: no counterexample in 30 cases; tightest ratio 1" in text
    assert "I(relu(f)') <= I(f')" in text
    assert "proofs/written/lemma-4.7.md" in text
    assert "lemma_4_7" in text


def test_a_false_claim_that_survives_gives_status_1(run):
    result = run("verify", "spectral-limit", "--examples", 1)
    assert result.exit_code == 1
    assert "UNEXPECTED" in result.stdout


def test_out_saves_a_plot_and_a_case_that_is_judged_afresh(run, tmp_path):
    assert run("verify", "norm-remark", "--out", tmp_path / "new").exit_code == 0
    assert (tmp_path / "new/norm-remark.png").read_bytes().startswith(b"\x89PNG")
    saved = tmp_path / "new/norm-remark.json"
    replayed = run("verify", "--replay", saved, "--json")
    assert replayed.exit_code == 0
    assert json.loads(replayed.stdout)["claims"][0]["verdict"] == "counterexample"

    saved.write_text(json.dumps(json.loads(saved.read_text()) | {"case": {"matrix": [[1]]}}))
    assert run("verify", "--replay", saved).exit_code == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["theorem-4.8"], "Did you mean theorem-4.9?"),
        (["zzz"], "The claims are lemma-4.4"),
        (["--examples", 0], "--examples"),
        (["--replay", "missing.json"], "cannot read"),
        (["--replay", "cut.json"], "truncated"),
        (["--replay", "cut.json", "--seed", 0], "takes no --seed"),
        (["--replay", "cut.json", "maximum"], "takes no CLAIM"),
        (["--out", "cut.json"], "it is a file"),
    ],
)
def test_bad_input_gets_one_message(run, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cut.json").write_text('{"format": "ivtheory-coun')
    result = run("verify", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
