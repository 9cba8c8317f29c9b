"""The parts of `make proofs` that need no Lean."""

from fractions import Fraction

import pytest

import ivtheory as iv
from proofs import cross_check
from proofs.audit import forbidden_words
from proofs.check import CASES
from proofs.lake import PROJECT, VERSION, CheckError, require_lean


def test_a_missing_lean_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CheckError, match=f"(?s)lake is not on PATH.*lean4={VERSION}"):
        require_lean()


def test_another_version_of_lean_is_refused(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("proofs.lake.lake", lambda *_: "Lake version 5.0.0 (Lean version 4.9.0)")
    with pytest.raises(CheckError, match=r"PATH has .*4\.9\.0"):
        require_lean()


def test_the_sources_have_no_gaps():
    assert forbidden_words(PROJECT) == []


@pytest.mark.parametrize("proof", ["sorry", "by admit", "by native_decide", "by decide +native"])
def test_a_gap_in_an_example_is_found(tmp_path, proof):
    (tmp_path / "IVTheory").mkdir()
    (tmp_path / "IVTheory" / "Gap.lean").write_text(f"example : 1 = 1 := {proof}\n")
    assert len(forbidden_words(tmp_path)) == 1


def test_the_cross_check_reaches_deep_nets_with_many_knots():
    assert CASES >= 200
    knots, missed = [], 0
    for case in map(cross_check.generate, range(CASES)):
        net = iv.Network.from_weights(case.weights, case.biases)
        (h,) = iv.restrict(net, case.point, case.direction)
        knots.append(len(h.knots))
        missed += any(t not in case.sample for t in h.knots)
    assert sum(count >= 2 for count in knots) >= 200
    assert max(knots) >= 10
    assert missed >= 200


@pytest.mark.parametrize("position", range(5))
def test_the_cross_check_has_no_tolerance(monkeypatch, position):
    asked = cross_check.questions(cross_check.generate(0))
    answers = [[number for _, number in expected] for _, expected in asked]
    monkeypatch.setattr(
        cross_check, "lake", lambda *_, stdin: "\n".join(" ".join(map(str, a)) for a in answers)
    )
    assert cross_check.cross_check(1) == sum(map(len, answers))
    answers[-1][position] += Fraction(1, 10**40)
    with pytest.raises(CheckError, match="in ivtheory but"):
        cross_check.cross_check(1)
