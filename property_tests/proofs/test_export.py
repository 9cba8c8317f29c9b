"""The parts of `verify --lean` that need no Lean. `make proofs` has Lean check what it writes."""

import json
import re
from fractions import Fraction

import pytest

import ivtheory as iv
from ivtheory.lean import lean_theorem
from proofs import exports
from proofs.lake import VERSION

SPECTRAL = iv.Network.from_weights(
    [[[1], [-1]], [[1, 1], [-1, 1]], [[1, 1]]], [[-1, 0], [-1, 1], [0]]
)


def test_the_file_stands_alone_and_states_the_counterexample():
    text = lean_theorem(iv.conjecture("I <= 2*k2"), SPECTRAL)
    assert f"Lean {VERSION}" in text
    assert not re.search(r"(?m)^import|\bsorry\b|^axiom", text)
    assert "def h : Pieces Rat := ⟨0, -2, [⟨-1, 1⟩, ⟨0, 1⟩, ⟨1, -1⟩, ⟨2, 2⟩]⟩" in text
    assert "∧ net.SquaredAtomicTwoAtLeast 8\n    ∧ net.SquaredAtomicTwoAtMost 8\n" in text


@pytest.mark.parametrize(
    ("formula", "stated"),
    [
        ("2*k2 >= I", "(I : K) ≤ 2 * k2"),
        ("I - (V - lip) < 0.5", "(I - (V - lip) : K) < 1 / 2"),
        ("I / (2*V) == -V**2", "(I / (2 * V) : K) = -(V ^ 2)"),
        ("(-I)**2 <= min(V, 1, 2**depth)", "((-I) ^ 2 : K) ≤ min (min V 1) (power 2 depth)"),
        ("(I**2)**3 <= 1/2/V", "((I ^ 2) ^ 3 : K) ≤ 1 / 2 / V"),
    ],
)
def test_the_claim_keeps_its_meaning(formula, stated):
    assert f": Prop :=\n  {stated}\n" in lean_theorem(iv.conjecture(formula), SPECTRAL)


def test_a_narrow_margin_gets_as_many_digits_as_it_needs():
    net = iv.Network.from_weights([[[1], [1]], [[1, 1], [0, 1]], [[1, 1]]])
    text = lean_theorem(iv.conjecture("k2 <= 3.236067977"), net)
    low, high = re.search(r"Within square \((.*?)\) \((.*?)\)", text).groups()
    low, high = (Fraction(end.replace(" ", "")) for end in (low, high))
    # k2 is 1 + sqrt(5), so its square x has (x - 6)^2 = 20.
    assert Fraction("3.236067977") ** 2 < low
    assert (low - 6) ** 2 < 20 < (high - 6) ** 2


@pytest.mark.parametrize(("formula", "activation"), exports.WRITTEN)
def test_the_cases_of_make_proofs_are_counterexamples(formula, activation):
    assert "theorem counterexample" in exports.written(formula, activation)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("I <= 3*k2", "does not break"),
        ("I <= 2**k2", "needs an exponent that is a fraction"),
        ("I <= (1 - V)**3", "needs a base that is not negative"),
    ],
)
def test_what_lean_could_not_check_is_refused(formula, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        lean_theorem(iv.conjecture(formula), SPECTRAL)


def test_a_net_past_the_limit_is_refused():
    net = iv.Network.from_weights([[[1]] * 25, [[1] * 25]])
    with pytest.raises(iv.IVTheoryError, match="25 hidden units"):
        lean_theorem(iv.conjecture("I <= 0", widths=[25]), net)


def test_verify_writes_the_theorem_from_a_search_and_from_a_replay(run, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    done = run("verify", "I <= 2*lip", "--depths", 1, "--lean", "--out", first, "--json")
    (theorem,), (case,) = first.glob("*.lean"), first.glob("*.json")
    assert done.exit_code == 1
    assert str(theorem) in json.loads(done.stdout)["claims"][0]["files"]
    assert run("verify", "--replay", case, "--lean", "--out", second).exit_code == 1
    assert (second / theorem.name).read_bytes() == theorem.read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["spectral-limit"], "only a formula"),
        (["I <= path", "--activation", "maxmin"], "no path for maxmin nets"),
    ],
)
def test_verify_refuses_before_it_searches(run, tmp_path, arguments, message):
    done = run("verify", *arguments, "--lean", "--out", tmp_path / "out")
    assert done.exit_code == 2
    assert message in done.stderr
    assert not (tmp_path / "out").exists()


def test_lean_needs_out(run):
    done = run("verify", "I <= 3*k2", "--lean")
    assert done.exit_code == 2
    assert "--out" in done.stderr
