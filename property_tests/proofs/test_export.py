"""The parts of `verify --lean` that need no Lean. `make proofs` has Lean check what it writes."""

import json
import re
from fractions import Fraction

import pytest

import ivtheory as iv
from ivtheory.claims import CLAIMS
from ivtheory.lean import lean_counterexample
from proofs import exports
from proofs.lake import VERSION

SPECTRAL = iv.Network.from_weights(
    [[[1], [-1]], [[1, 1], [-1, 1]], [[1, 1]]], [[-1, 0], [-1, 1], [0]]
)

RAMP = iv.PiecewiseLinear([(0, -1), (1, 1), (2, -1), (3, 0)], left_slope=1)


def lean_theorem(claim, net):
    return lean_counterexample(claim, {"net": net})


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


@pytest.mark.parametrize("formula", exports.REFUTED)
def test_the_cases_of_make_proofs_are_counterexamples(formula):
    assert "theorem counterexample" in exports.refuted(formula)


@pytest.mark.parametrize(
    ("function", "stated"),
    [
        ("-(f - t) - 2", "(-(f.eval t - t)) - 2"),
        ("t - (f - 1)/3", "t - 1 / 3 * (f.eval t - 1)"),
        ("-2*clip(f, -1, 1/2)", "(-2) * min (max (f.eval t) (-1)) (1 / 2)"),
        ("f(relu(-f))", "f.eval (relu (-f.eval t))"),
        ("max(f, t, f(1))", "max (max (f.eval t) t) (f.eval 1)"),
    ],
)
def test_a_function_keeps_its_meaning(function, stated):
    text = lean_counterexample(iv.conjecture(f"I({function}) < 0"), {"f": RAMP})
    assert f"p1.Describes (fun t => {stated})\n" in text


def test_the_theorem_states_every_hypothesis_on_the_interval():
    claim = iv.conjecture("V(f) > a if 1 > a and increasing(f) and f > -2", interval=(0, 1))
    text = lean_counterexample(claim, {"f": RAMP, "a": Fraction(1, 2)})
    for part in (
        ": Prop :=\n  (a : K) < 1\n",
        "(∀ s ∈ ((f.since 0).till 1).slopes, 0 ≤ s)",
        "(∀ t : Rat, 0 ≤ t → t ≤ 1 → (-2 : Rat) < f.eval t)",
        "(«V(f)» := ofRat ((f.since 0).till 1).V)",
    ):
        assert part in text


def test_a_case_outside_the_hypotheses_is_refused():
    with pytest.raises(iv.IVTheoryError, match="does not break"):
        lean_counterexample(iv.conjecture("I(f) < 0 if convex(f)"), {"f": RAMP})


def test_the_theorem_states_the_options_of_the_family():
    (formula,) = (text for text, options in exports.REFUTED.items() if "layers" in options)
    text = exports.refuted(formula)
    assert "∧ (∀ i, b3 i = 0)\n    ∧ W1.transpose.OrthonormalRows\n    ∧ W2.Ortho" in text
    (formula,) = (text for text, options in exports.REFUTED.items() if "skip" in options)
    assert "h.Describes (net.scalarSkipping σ)" in exports.refuted(formula)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("I <= 3*k2", "does not break"),
        ("I <= 2**k2", "needs an exponent that is a fraction"),
        ("k2**2 < 8", "does not tell these apart"),
        ("I(2**depth * net) < 0", "a power inside a function"),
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


def test_a_built_in_claim_that_is_one_formula_is_written_as_that_formula():
    case = {"f": -abs(RAMP)}
    typed = lean_counterexample(iv.conjecture("I(relu(f)') == I(f')"), case)
    assert lean_counterexample(CLAIMS["relu-preserves"], case) == typed
    with pytest.raises(iv.IVTheoryError, match='type "I <= 2.kinf" --activation maxmin'):
        lean_counterexample(CLAIMS["maxmin-limit"], {})
