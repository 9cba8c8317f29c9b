import math
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import ivtheory as iv
from ivtheory._support import can_compile
from ivtheory.algebra import slope_variability
from ivtheory.formulas import Stratum
from ivtheory.plots._gallery._records import records
from ivtheory.search.annealing import proposals


def proposed(claim, nets, **options):
    found = list(proposals(claim, nets=nets, seconds=None, **{"seed": 0, **options}))
    assert sum(news.tried for news in found) == nets
    return [case["net"] for news in found for case in news.cases]


@pytest.mark.parametrize(
    ("formula", "widths", "depths", "activation"),
    [
        ("I <= 3*k2", (2,), (3,), "relu"),
        ("I - 1000 <= 1.9*kinf", (2,), (1,), "relu"),
        ("pieces <= 2*units", (3,), (2,), "relu"),
        ("I <= 3.9*kinf", (2,), (1,), "maxmin"),
        ("V <= 3*lip", (2,), (1,), "clip"),
    ],
)
def test_annealing_refutes_with_small_rationals(formula, widths, depths, activation):
    claim = iv.conjecture(formula, widths=widths, depths=depths, activation=activation)
    found = proposals(claim, nets=400_000, seconds=None, seed=0, workers=1)
    net = next(case["net"] for news in found for case in news.cases if not claim.check(**case))
    weights, biases = net.to_weights()
    assert max(x.denominator for part in weights + biases for x in part.flat) <= 256


def test_a_count_gives_the_same_nets_on_any_cores():
    claim = iv.conjecture("I <= 2*kinf", widths=(2,), depths=(1, 2))
    nets = proposed(claim, 3001, workers=1)
    assert nets == proposed(claim, 3001, workers=2) != proposed(claim, 3001, seed=1)
    assert max(claim.check(net).ratio for net in nets) == 1


@pytest.mark.parametrize("nets", [1, 2, 55])
def test_a_tiny_budget_is_kept(nets):
    assert proposed(iv.conjecture("width <= 4"), nets)


def test_a_run_begins_at_the_net_that_it_is_given():
    claim = iv.conjecture("I <= 3*k2", widths=(2,), depths=(2,))
    first = proposed(claim, 12, start=[{"net": iv.examples.spectral_witness()}])[0]
    assert first == iv.examples.spectral_witness()


def test_a_formula_with_no_value_anywhere_is_refused():
    with pytest.raises(iv.IVTheoryError, match="no value on any net"):
        iv.maximize("1 / (I - I)", examples=100)


def test_the_best_value_is_proved_and_near_the_ceiling():
    best = iv.maximize("I / (2*k2)", width=2, depth=2, examples=40_000)
    variability = slope_variability(iv.restrict(best.net, [0], [1])[0])
    assert best.value <= variability / (2 * iv.lipschitz_bound(best.net, p=2).value)
    assert 0.98 * np.sqrt(2) < best.value < np.sqrt(2)
    assert (type(best.value), best.examples, best.interrupted) == (Fraction, 40_000, False)


@pytest.mark.parametrize(("expression", "target"), [("-abs(I - 7)", "-0.01"), ("I", 10**6)])
def test_values_of_any_sign_and_scale_are_climbed(expression, target):
    best = iv.maximize(expression, width=2, depth=1, examples=49_000, target=target)
    assert best.value >= Fraction(target)
    assert best.examples < 49_000


def test_an_interrupt_keeps_the_best_so_far():
    def interrupt(done, total):
        raise KeyboardInterrupt

    best = iv.maximize("pieces", width=2, depth=1, examples=10_000, progress=interrupt)
    assert (best.interrupted, best.value) == (True, 3)


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import ivtheory as iv\nprint(iv.maximize('units', target=8).value)")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("8\n", "")


def test_the_manual_gives_the_values_that_the_record_networks_reach():
    manual = (Path(__file__).parents[2] / "docs" / "formulas.md").read_text(encoding="utf-8")
    for depth in (2, 3):
        values = [best.value for best in records() if best.depth == depth]
        cells = [f"{math.floor(value * 10_000) / 10_000:.4f}" for value in values]
        assert len(cells) >= 3
        assert f"| {depth} | {' | '.join(cells)} |" in manual


SOFT = "relu(t - 1) - relu(-t - 1)"
N_SHAPED = "t + 1 - 2*relu(t + 1/2) + 2*relu(t - 1/2)"


@pytest.mark.parametrize(
    ("expression", "options", "target"),
    [
        ("pieces", {"width": 3, "depth": 3}, 64),
        ("I / kinf", {"width": 2, "activation": SOFT}, "7.9"),
        ("I / kinf", {"width": 1, "depth": 4, "activation": N_SHAPED}, 161),
        ("I", {"shape": (2, 2), "layers": "orthogonal"}, "2.7"),
        ("I / kinf", {"width": 2, "skip": True}, 3),
        ("pieces", {"shape": (3, 2), "interval": (100, 101)}, 8),
        ("I(abs(f)) / I(f)", {}, 2),
        ("I if pieces >= 9 and kinf <= 1", {"width": 3}, 1),
    ],
)
def test_known_extremes_are_reached(expression, options, target):
    best = iv.maximize(expression, **options, examples=49_000, target=target)
    assert best.value >= Fraction(target)


def test_zero_biases_leave_one_knot():
    best = iv.maximize("pieces", biases="zero", examples=1000)
    assert best.value == 2
    assert not any(x for bias in best.net.to_weights()[1] for x in bias)


@pytest.mark.parametrize("formula", ["I <= 1e30", "norm(W1, 2) <= 1e30", "2**I <= 4**k2"])
def test_neither_scale_nor_one_huge_net_saves_a_false_formula(formula):
    assert not iv.check(iv.conjecture(formula, widths=(2,), depths=(2,)), examples=40_000)


def test_a_formula_whose_hypothesis_leaves_only_constants_has_no_verdict():
    claim = iv.conjecture("pieces**2 <= 1 + k2**3 if lip == 0", widths=(2,), depths=(1,))
    with pytest.raises(iv.IVTheoryError, match="no verdict"):
        iv.check(claim, examples=3000)


@pytest.mark.parametrize("compiled", [False, *[True] * can_compile()])
def test_a_net_whose_slopes_are_lost_in_its_offsets_gets_no_score(compiled):
    """The second layer adds about `scale * |t - 1|` to 0.3, and the third takes 0.3 away."""
    claim, scales = iv.conjecture("pieces <= 1", shape=(2, 1, 1)), [1e-3, 1e-18]
    nets = [
        np.array([[[1, -1], [-1, 0.99]]] * 2),
        np.array([[[scale, scale, 0.3]] for scale in scales]),
        np.array([[[1, -0.3 - 1e-4 * (scale > 1e-9)]] for scale in scales]),
        np.array([[[1.0, 0]]] * 2),
    ]
    scores = claim.formula.closeness(claim.family.batch(nets, compiled=compiled))
    np.testing.assert_equal(scores, [3, np.nan])


@pytest.mark.skipif(not can_compile(), reason="it needs the extra `fast`")
@pytest.mark.parametrize("law", ["gaussian", "integer", "orthogonal"])
def test_compiled_scores_agree_with_the_guarded_ones(law):
    claim = iv.conjecture("I + pieces + abs(left) <= k2", shape=(3, 5, 2), activation=SOFT)
    nets = claim.family.sample(Stratum(law, (3, 5, 2)), np.random.default_rng(0), 100)
    guarded, compiled = (
        claim.formula.closeness(claim.family.batch(nets, quick=False, compiled=choice))
        for choice in (False, True)
    )
    assert compiled == pytest.approx(guarded, rel=1e-8)


@pytest.mark.skipif(not can_compile(), reason="it needs the extra `fast`")
@pytest.mark.parametrize("activation", [SOFT, "maxmin"])
def test_compiled_scores_with_skip_connections_agree_with_exact_ones(activation):
    claim = iv.conjecture("I + V <= k2", shape=(4, 4, 4), activation=activation, skip=True)
    nets = claim.family.sample(Stratum("gaussian", (4, 4, 4)), np.random.default_rng(0), 11)
    cases = (claim.family.case(one) for one in zip(*nets, strict=True))
    exact = [float(claim.check(**case).ratio) for case in cases]
    assert claim.formula.closeness(claim.family.batch(nets, compiled=True)) == pytest.approx(exact)
