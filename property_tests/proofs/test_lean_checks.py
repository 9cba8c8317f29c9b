"""The parts of `make proofs` that need no Lean."""

from fractions import Fraction

import pytest

from proofs import cross_check
from proofs.audit import forbidden_words
from proofs.check import SEEDS
from proofs.lake import LIBRARIES, VERSION, CheckError, require_lean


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
    assert forbidden_words(LIBRARIES) == []


@pytest.mark.parametrize("proof", ["sorry", "by admit", "by native_decide", "by decide +native"])
def test_a_gap_in_an_example_is_found(tmp_path, proof):
    (tmp_path / "IVTheory").mkdir()
    (tmp_path / "IVTheory" / "Gap.lean").write_text(f"example : 1 = 1 := {proof}\n")
    assert len(forbidden_words({"IVTheory": tmp_path})) == 1


@pytest.fixture(scope="module")
def asked():
    return cross_check.questions(40)


def test_the_cross_check_reaches_deep_nets_with_many_knots(asked):
    assert SEEDS >= 200
    knots = [[name for name, _ in expected].count("a knot") for _, expected in asked]
    assert sum(count >= 2 for count in knots) >= 30
    assert max(knots) >= 10


def written(answers):
    return [" ".join(map(str, numbers)) for numbers in answers]


@pytest.mark.parametrize("kind", range(4))
@pytest.mark.parametrize("position", [0, 1, -1])
def test_the_cross_check_has_no_tolerance(asked, kind, position):
    answers = [[number for _, number in expected] for _, expected in asked]
    assert cross_check.compare(asked, written(answers)) == sum(map(len, answers))
    answers[kind][position] += Fraction(1, 10**40)
    with pytest.raises(CheckError, match="in ivtheory but"):
        cross_check.compare(asked, written(answers))


def test_the_cross_check_finds_an_extra_piece(asked):
    answers = [[number for _, number in expected] + [0] for _, expected in asked]
    with pytest.raises(CheckError, match="different numbers of pieces"):
        cross_check.compare(asked, written(answers))
