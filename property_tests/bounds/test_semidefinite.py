import itertools
from fractions import Fraction

import cvxpy
import numpy as np
import pytest
from scipy.sparse import eye_array

import ivtheory as iv
from ivtheory.algebra import IDENTITY
from ivtheory.bounds import lipschitz_bound, lipschitz_bounds
from ivtheory.bounds.methods._paired import _low_rank
from property_tests.bounds.graphs import convolution, entries, gaussian_chain

GROTHENDIECK = Fraction(1783, 1000)


def published_program(first, row):
    """The program of Raghunathan, Steinhardt and Liang, over the vector (1, t, s)."""
    hidden, inputs = first.shape
    paths = first.T * row
    upper = np.zeros((1 + inputs + hidden,) * 2)
    upper[0, 1 : 1 + inputs] = paths.sum(axis=1)
    upper[1 : 1 + inputs, 1 + inputs :] = paths
    moments = cvxpy.Variable(upper.shape, PSD=True)
    objective = cvxpy.Maximize(cvxpy.trace((upper + upper.T) @ moments) / 4)
    return cvxpy.Problem(objective, [cvxpy.diag(moments) <= 1]).solve(solver="CLARABEL")


@pytest.mark.parametrize("seed", range(20))
def test_against_cvxpy_and_enumeration(seed):
    random = np.random.default_rng(seed)
    hidden, inputs = random.integers(1, 11, 2).tolist()
    first, row = random.standard_normal((hidden, inputs)), random.standard_normal(hidden)
    if seed % 2:
        first, row = first.round(), row.round()
    net = iv.Network.from_weights([first, [row]])
    relaxed, exact = lipschitz_bound(net, "paired-sdp"), lipschitz_bound(net, "paired").value
    assert exact <= relaxed.value <= GROTHENDIECK * exact
    optimum = published_program(first, row)
    assert float(relaxed.value) == pytest.approx(optimum, rel=1e-5, abs=1e-6)
    assert relaxed.lower <= optimum + 1e-6


def test_an_inner_pair_takes_its_largest_row():
    random = np.random.default_rng(0)
    weights = [random.standard_normal(shape) for shape in [(5, 4), (6, 5), (3, 6), (1, 3)]]
    expected = max(published_program(weights[0], row) for row in weights[1])
    expected *= published_program(weights[2], weights[3][0])
    bound = lipschitz_bound(iv.Network.from_weights(weights), "paired-sdp")
    assert float(bound.value) == pytest.approx(expected, rel=1e-5)


def test_rows_that_are_screened_out_keep_true_bounds():
    random = np.random.default_rng(0)
    for _ in range(10):
        game = random.uniform(-1, 1, (30, 40))
        optimum = _low_rank.relaxation(game)
        for factor in (0.5, 0.99, 1.01, 1.5):
            enough = optimum.lower * Fraction(factor)
            rough = _low_rank.relaxation(game, enough=enough)
            assert optimum.lower <= rough.value <= max(enough, optimum.value)
        assert rough.lower == 0


def test_sparse_and_dense_layers_agree():
    sparse = [convolution(0, 4, 1, 2), convolution(1, 4, 2, 2), convolution(2, 4, 2, 1)]
    first, second = (
        lipschitz_bound(iv.Network.from_weights([*weights, np.ones((1, 16))]), "paired-sdp")
        for weights in (sparse, [weight.toarray() for weight in sparse])
    )
    assert max(first.lower, second.lower) <= min(first.value, second.value)
    assert float(first.value) == pytest.approx(float(second.value), rel=2e-3)


def test_rescaling_units_changes_nothing():
    first, (row,) = (entries(np.random.default_rng(3), shape) for shape in [(6, 5), (1, 6)])
    scales = np.array([Fraction(10) ** power for power in (-400, -300, -30, 0, 300, 400)])
    plain, rescaled = (
        lipschitz_bound(iv.Network.from_weights([first * s[:, None], [row / s]]), "paired-sdp")
        for s in (scales / scales, scales)
    )
    assert float(rescaled.value) == pytest.approx(float(plain.value), rel=1e-5)


@pytest.mark.parametrize("rest", [0, Fraction(1, 10**20), Fraction(1, 10**200)])
def test_paths_that_cancel_in_floats(rest):
    net = iv.Network.from_weights([[[1], [1]], [[1 + rest, -1]]], activation=IDENTITY)
    assert rest <= lipschitz_bound(net, "paired-sdp").value < 1e-13


def test_an_unfinished_search_is_still_a_bound_and_says_so(monkeypatch):
    monkeypatch.setattr(_low_rank, "_ROUNDS", (0,))
    for seed in range(10):
        net = gaussian_chain(seed, 9, 9, 1)
        bound = lipschitz_bound(net, "paired-sdp")
        assert bound.value >= lipschitz_bound(net, "paired").value
        assert "over 1%" in bound.notices[0]


def test_a_wide_net_is_within_a_thousandth_of_the_primal():
    steps = []
    pairs = list(itertools.combinations(range(3), 2))
    net = gaussian_chain(0, 784, 500, 3)
    bounds = lipschitz_bounds(net, "paired-sdp", pairs, progress=lambda *step: steps.append(step))
    assert all(bound.lower < bound.value < 1.001001 * bound.lower for bound in bounds)
    assert steps == [(1, 3), (2, 3), (3, 3)]


@pytest.mark.parametrize("widths", [(6000, 1), (5700, 140, 2, 1)], ids=["row", "inner pair"])
def test_limits(widths):
    later = [np.ones(shape) for shape in zip(widths[1:], widths, strict=False)]
    with pytest.raises(iv.LimitError, match="paired-sdp"):
        lipschitz_bound(iv.Network.from_weights([eye_array(widths[0]), *later]), "paired-sdp")
