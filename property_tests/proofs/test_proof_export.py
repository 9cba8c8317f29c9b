"""The statement of an exported proof, which a reader must trust. `make proofs` checks the rest."""

import json
import math
import re
from dataclasses import replace

import pytest

import ivtheory as iv
from ivtheory.lean import _evidence, lean_proof
from ivtheory.proving import Effort, prove
from proofs import exports


def proof_of(formula, **options):
    claim = iv.conjecture(formula, **options)
    return prove(claim.formula, claim.family, Effort(math.inf))


@pytest.mark.parametrize(
    ("formula", "stated"),
    [
        (exports.LEMMA_4_7, "(I (fun t => relu (f t)) : K) ≤ I f"),
        (
            exports.SORTING,
            "(I f + I g : K) ≤ I (fun t => max (f t) (g t)) + I (fun t => min (f t) (g t))",
        ),
        ("2*I(h) >= V(abs(h)) - V(h)/3", "(V (fun t => abs (h t)) - V h / 3 : K) ≤ 2 * I h"),
        ("V(f - g) == V(g - f)", "(V (fun t => f t - g t) : K) = V (fun t => g t - f t)"),
    ],
)
def test_the_file_stands_alone_and_states_the_formula_as_it_was_typed(formula, stated):
    text = exports.proved(formula)
    assert f") :\n    {stated} := by\n" in text
    assert not re.search(r"(?m)^import|\bsorry\b|^axiom|native", text)
    assert "Matrix" not in text


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("I(abs(f)) <= I(f) if f >= 0", {}, "has hypotheses"),
        ("I(relu(f)) <= I(f)", {"interval": (0, 1)}, "is on an interval"),
        ("2*lip(f) <= I(f)", {}, "has lip"),
        ("I(a*f) <= abs(a)*I(f)", {}, "has a free number"),
        ("I(relu(f)) <= I(f) + 1", {}, "has the term 1"),
        ("I(relu(f)) / I(f) <= 1", {}, "has the term"),
        ("I <= 2*kinf", {}, "is about a net"),
    ],
)
def test_what_the_theorem_would_misstate_is_refused(formula, options, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        lean_proof(proof_of(formula, **options))


def test_a_potential_that_proves_nothing_gets_no_file():
    proof = proof_of(exports.LEMMA_4_7)
    (potential,) = proof.potentials
    flat = replace(potential, slopes=dict.fromkeys(potential.slopes, (0,)))
    vars(proof)["potentials"] = (flat,)
    with pytest.raises(iv.IVTheoryError, match="certificate"):
        lean_proof(proof)


def test_a_potential_that_bends_keeps_its_cones():
    assert "(.node [1] (.leaf [1 / 2]) (.leaf [3 / 2]))" in exports.proved_with_cones()


def test_a_proof_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(_evidence, "_MOST_CASES", 10)
    with pytest.raises(iv.IVTheoryError, match="more than 10 cases"):
        exports.proved(exports.SORTING)


def test_the_forgeries_of_make_proofs_differ():
    forgeries = dict(exports.forged())
    assert len(set(forgeries.values())) == len(forgeries) > 1


def test_verify_writes_the_proof_from_the_prover_and_from_a_replay(run, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    done = run("verify", exports.LEMMA_4_7, "--examples", 20, "--lean", "--out", first, "--json")
    (theorem,), (certificate,) = first.glob("*.lean"), first.glob("*.json")
    assert done.exit_code == 0
    assert str(theorem) in json.loads(done.stdout)["claims"][0]["files"]
    assert run("verify", "--replay", certificate, "--lean", "--out", second).exit_code == 0
    assert (second / theorem.name).read_bytes() == theorem.read_bytes()


def test_verify_says_why_a_proof_has_no_lean_file(run, tmp_path):
    done = run("verify", "2*lip(f) <= I(f)", "--examples", 20, "--lean", "--out", tmp_path)
    assert done.exit_code == 0
    assert "has lip" in done.stderr
    assert not list(tmp_path.glob("*.lean"))
