"""Proved, refuted and open, as users meet them."""

import json
import math
from fractions import Fraction

import pytest

import ivtheory as iv
from ivtheory.proving.checking import _facts
from ivtheory.search import _settling

LEMMA = "I(relu(f)) <= I(f)"


def test_a_proved_formula_is_searched_briefly_and_its_proof_replays(tmp_path):
    result = iv.check(LEMMA)
    assert (result.proved, result.verdict, result.examples) == (True, "no-counterexample", 2000)
    assert result.tightest_ratio == 1
    result.proof.save(tmp_path / "proof.json")
    assert iv.replay(tmp_path / "proof.json").proved
    with pytest.raises(iv.IVTheoryError, match="is no proof"):
        iv.replay(tmp_path / "proof.json", claim="I(abs(f)) <= I(f)")


def test_only_a_certificate_makes_a_claim_proved():
    assert iv.check("lemma-4.7", examples=5).proved
    assert not iv.check("sampling", examples=5).proved
    assert not iv.check("I(abs(f)) <= I(f)", examples=5).proved


def test_an_open_formula_says_why(run):
    result = run("verify", "I <= 2.8*k2", "V**(1/3) <= I**(1/3)", "--shape", "2,2", "--examples", 5)
    assert result.exit_code == 0
    assert result.stdout.count("OPEN  ") == 2
    assert "PROVED" not in result.stdout
    assert "proved only with the larger side multiplied by 1011/1000" in result.stdout
    assert "outside what the prover covers" in result.stdout


def test_the_command_saves_a_proof_and_replays_it(run, tmp_path):
    result = run("verify", LEMMA, "--examples", 10, "--out", tmp_path, "--json")
    [entry] = json.loads(result.stdout)["claims"]
    assert (entry["proved"], entry["verdict"], entry["open"]) == (True, "no-counterexample", None)
    certificate, page = entry["files"]
    assert (tmp_path / page).read_text() == entry["proof"]["latex"]
    assert run("verify", "--replay", certificate).stdout.startswith("PROVED")
    (tmp_path / certificate).write_text((tmp_path / certificate).read_text().replace("relu", "abs"))
    forged = run("verify", "--replay", certificate)
    assert (forged.exit_code, forged.stdout) == (2, "")


def test_a_proof_beside_a_counterexample_is_an_internal_error(monkeypatch):
    monkeypatch.setattr(_facts, "slope_variability", lambda function: Fraction(2))
    claim = iv.conjecture("I <= 2*kinf", activation="abs")
    with pytest.raises(AssertionError, match="both a proof and a counterexample"):
        iv.check(claim, examples=1000)


def test_a_large_program_gets_its_turn_after_the_search(monkeypatch):
    monkeypatch.setattr(_settling, "QUICK_CONDITIONS", 1)
    assert iv.check(LEMMA, examples=10).proved
    long = "I(abs(max(f - 1, g))) <= 2.66*(I(f) + I(f + g) + V(abs(g + 1)))"
    assert iv.check(long, examples=1).counterexample is not None


@pytest.mark.parametrize("hypotheses", ["I(f) < 0", "f > 1 and f < 0", "I(f) <= -1"])
def test_what_follows_from_a_contradiction_gets_no_verdict(hypotheses):
    with pytest.raises(iv.IVTheoryError, match="no case can meet its hypotheses"):
        iv.check(f"I(f) <= 1 if {hypotheses}", examples=20)


@pytest.mark.parametrize(
    ("expression", "options", "constant"),
    [
        ("I(abs(f)) / I(f)", {}, 2),
        ("I(abs(f)) if I(f) <= 3", {}, 6),
        (
            "(I(f - g - abs(g)) + V(min(f + 1, g))) / (I(f - abs(f - g)) + I(min(f, f + 2*g)))",
            {},
            Fraction(26, 5),
        ),
        ("I / kinf", {"width": 2, "depth": 1}, 2),
        ("pieces", {"width": 2, "depth": 1}, 3),
    ],
)
def test_a_best_constant_is_met_from_both_sides(expression, options, constant):
    best = iv.maximize(expression, seconds=600, **options)
    assert best.upper == constant
    assert constant * Fraction(999, 1000) <= best.value <= constant


def test_an_unbounded_expression_has_no_upper_bound():
    assert iv.maximize("V(relu(f)) / V(f)", examples=50).upper == math.inf


@pytest.mark.parametrize(
    ("measures", "inequalities"),
    [
        ("I(f); I(relu(f))", {(0, 1), (1, -1)}),
        ("I(f); V(f); lip(f)", {(1, -1, 0), (1, 0, -2), (-1, 1, 2)}),
        (
            "I(f); I(g); I(max(f, g)); I(min(f, g))",
            {(1, 0, 0, 0), (0, 1, 0, 0), (1, 1, -1, 0), (1, 1, 0, -1), (-1, -1, 1, 1)},
        ),
    ],
)
def test_discover_lists_every_inequality(measures, inequalities):
    found = iv.discover(measures.split("; "), seconds=3600)
    assert found.complete
    assert set(found.inequalities) == inequalities
    for facet, proof in found.proofs.items():
        assert proof.formula.text == found.formula(facet)


def test_discover_says_what_is_open(run):
    result = run("discover", "V(f)", "I(f)", "lip(f)", "--json", "--seconds", 1e-9)
    report = json.loads(result.stdout)
    assert (report["complete"], report["inequalities"], len(report["open"])) == (False, [], 6)


@pytest.mark.parametrize(
    "measures", ["I(f)", [], ["I(f)"] * 6, ["I", "I(f)"], ["I(f) if f >= 0"], ["f"]]
)
def test_discover_refuses_what_is_not_a_short_list_of_measures(measures):
    with pytest.raises(iv.IVTheoryError):
        iv.discover(measures)
