import numpy as np
import pytest
from hypothesis import assume, strategies as st

import ivtheory as iv
from ivtheory.algebra import slope_variability
from ivtheory.search import Coverage, case_text
from ivtheory.strategies import functions, networks


def claim_on(strategy, check):
    return iv.Claim("mine", "a guess", strategy=strategy, check=check, examples=100)


def at_most_2(net):
    return iv.Comparison(slope_variability(iv.restrict(net, [0], [1])[0]), "<=", 2)


def is_orthogonal(net):
    tall = [w if len(w) >= w.shape[1] else w.T for w in net.to_weights()[0]]
    return all((w.T.dot(w) == np.eye(w.shape[1])).all() for w in tall)


def test_a_filter_that_passes_only_the_smallest_nets_gives_no_verdict():
    nets = networks(max_inputs=1).filter(is_orthogonal)
    with pytest.raises(iv.IVTheoryError, match=r"no verdict: only \d+ of .* net 1-1-"):
        iv.check(claim_on(nets, at_most_2), examples=30)


def test_trivial_cases_give_no_verdict():
    with pytest.raises(iv.IVTheoryError, match="trivial"):
        iv.check(claim_on(networks(max_inputs=1, weights=st.just(0)), at_most_2))


def test_a_rare_counterexample_is_still_a_verdict():
    def check(n):
        assume(n % 100 == 7)
        return iv.Comparison(n, "<", 0)

    assert not iv.check(claim_on(st.integers(0, 10**6), check))


def test_a_strategy_that_was_exhausted_has_a_verdict():
    only_one = claim_on(st.integers(0, 99), lambda n: iv.Comparison(n, "<", 9) if n == 3 else [])
    assert iv.check(only_one).coverage.met == 1


def test_the_cases_that_met_the_hypotheses_are_counted_and_measured():
    knots = []

    def check(f):
        knots.append(len(f.knots))
        return iv.Comparison(0, "<", 1) if len(f.knots) in (1, 2, 3) else []

    result = iv.check(claim_on(functions(), check))
    met = sorted(count for count in knots if count in (1, 2, 3))
    assert (result.coverage.tried, result.coverage.met) == (len(knots), len(met))
    assert result.coverage.median_size == 2 + 2 * met[49]
    assert "the largest 8 (f with 3 knots)" in str(result)


def test_a_graph_is_printed_with_its_wiring():
    net = iv.networks.residual_chain([[[2]], [[3]], [[5]]], [[0], [-1], [0]], iv.algebra.RELU)
    assert case_text({"net": net}).split("\n  ")[1:] == [
        "x0 = the input",
        "x1 = [[2]] x0 + [0]",
        "x2 = relu(x1)",
        "x3 = [[3]] x2 + [-1]",
        "x4 = relu(x3)",
        "x5 = [[1]] x2 + [[1]] x4 + [0]",
        "x6 = [[5]] x5 + [0]",
    ]


def test_the_share_of_cases_is_told_only_if_some_were_left_out():
    assert str(Coverage(9, 9, 1, 4, "")) == "The median case had 1 number, and the largest 4."
    assert str(Coverage(9, 7, 1, 4, "")).startswith("The claim applied to 7 of the 9 cases tried.")
