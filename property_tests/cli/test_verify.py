import json

import pytest

from ivtheory._support import core_count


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
        (["maximum", "--widths", 3], "--widths is for a formula"),
        (["I <= 3*k3"], "k2"),
        (["maximum", "--seconds", -1], "seconds=-1.0"),
        (["missing.py"], "cannot read"),
    ],
)
def test_bad_input_gets_one_message(run, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cut.json").write_text('{"format": "ivtheory-coun')
    result = run("verify", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


MINE = """
import ivtheory as iv
from hypothesis import strategies as st
from limits import LIMIT

print("loading")

def below(id, limit, numbers=st.integers(0, 99)):
    check = lambda n: print(n) or iv.Comparison(max(n) if type(n) is set else n, "<", limit)
    return iv.Claim(id, f"n < {limit}", strategy=numbers, check=check, examples=50)

small = below("is-small", LIMIT)
others = [small, below("is-finite", 100), below("no-json", 1, st.just({5}))]
if __name__ == "__main__":
    raise SystemExit
"""


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "limits.py").write_text("LIMIT = 7")
    (tmp_path / "mine.py").write_text(MINE)
    return tmp_path / "mine.py"


def test_a_python_file_is_checked_plotted_saved_and_replayed(run, mine, tmp_path):
    result = run("verify", mine, "--out", tmp_path / "out", "--json")
    small, finite, unsaved = json.loads(result.stdout)["claims"]
    assert result.exit_code == 1
    assert (small["counterexample"]["case"], small["proofs"]["written"]) == ({"n": 7}, None)
    assert (finite["verdict"], finite["examples"]) == ("no-counterexample", 50)
    assert (unsaved["counterexample"]["left"], len(unsaved["files"])) == ("5", 1)
    assert "no-json.json was not written" in result.stderr

    saved = tmp_path / "out/is-small.json"
    assert "verify mine.py --replay" in run("verify", "--replay", saved).stderr
    replayed = run("verify", mine, "--replay", saved)
    assert (replayed.exit_code, replayed.stdout.split(":")[0]) == (1, "REFUTED  is-small")
    assert "not for is-finite" in run("verify", f"{mine}:is-finite", "--replay", saved).stderr


def test_only_named_claims_and_surprises_get_detail(run, mine):
    mine.write_text(MINE[: MINE.index("small =")] + "true = below('true', 100)")
    brief, named = (
        run("verify", name, "--examples", "1e1").stdout for name in (mine, f"{mine}:true")
    )
    assert brief.startswith("OPEN  true: no counterexample in 10 cases")
    assert "n < 100" not in brief
    assert all(part in named for part in ("n < 100", "The tightest case", "Cases: 10 random"))


@pytest.mark.parametrize(
    ("text", "suffix", "message"),
    [
        (MINE, ":is-smal", "Did you mean is-small"),
        (MINE + "twin = below('Is-Small', 3)", "", "two claims have the id"),
        ("x = 1", "", "defines no claim"),
        ("x = 1\n1 / 0", "", "line 2: ZeroDivisionError"),
        ("def", "", "SyntaxError"),
    ],
)
def test_a_fault_in_a_python_file_is_named(run, mine, text, suffix, message):
    mine.write_text(text)
    result = run("verify", f"{mine}{suffix}")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_formula_is_refuted_and_its_file_replays_alone(run, tmp_path):
    family = "--activation", "maxmin", "--widths", 2, "--depths", 1
    result = run("verify", "I <= 3*kinf", *family, "--out", tmp_path, "--json")
    (entry,) = json.loads(result.stdout)["claims"]
    assert (result.exit_code, entry["verdict"]) == (1, "counterexample")
    replayed = run("verify", "--replay", entry["files"][0], "--json")
    assert json.loads(replayed.stdout)["claims"][0]["counterexample"] == entry["counterexample"]


def test_a_formula_counts_the_nets_that_are_annealed(run):
    result = run("verify", "I <= 2*kinf", "--widths", 2, "--depths", 1, "--examples", 600, "--json")
    (entry,) = json.loads(result.stdout)["claims"]
    assert (result.exit_code, entry["examples"], entry["tightest_ratio"]) == (0, 600, 1)
    assert entry["spent"]["annealed"] >= 500


def test_a_refuted_formula_is_an_answer_under_its_own_name(run, tmp_path):
    text = run("verify", "I <= kinf", "--out", tmp_path, "--plot-format", "svg").stdout
    assert text.startswith("REFUTED  I <= kinf: counterexample")
    assert "The claim is false" in text
    assert "expected" not in text
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".json", ".svg"]


@pytest.mark.parametrize("faults", [["1 / 0", "sys.exit()", "[]"], ["os._exit(1)"]])
def test_a_claim_that_cannot_run_does_not_end_the_others(run, mine, faults):
    if "os._exit(1)" in faults and core_count() == 1:
        pytest.skip("with one core, the claims run in the tests' own process")
    broken = ", ".join(
        f"iv.Claim('broken-{index}', '', strategy=st.booleans(), check=lambda n: {fault})"
        for index, fault in enumerate(faults)
    )
    claims = f"import os, sys\nall = [{broken}, below('true', 100), below('false', 7)]"
    mine.write_text(MINE[: MINE.index("small =")] + claims)
    result = run("verify", mine, "--json")
    *failed, true, false = json.loads(result.stdout)["claims"]
    assert (true["verdict"], false["verdict"]) == ("no-counterexample", "counterexample")
    assert [entry["verdict"] for entry in failed] == [None] * len(faults)
    assert all("no verdict" in entry["error"] for entry in failed)
    assert result.exit_code == 2
    assert true["coverage"]["met"] == 50
