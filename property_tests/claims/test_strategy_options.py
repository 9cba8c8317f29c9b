from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import ivtheory as iv
from ivtheory.algebra import slope_variability
from ivtheory.linalg import orthonormal_near
from ivtheory.networks import own_layers
from ivtheory.strategies import functions, matrices, networks


def is_orthonormal(matrix):
    tall = matrix if len(matrix) >= matrix.shape[1] else matrix.T
    return (tall.T.dot(tall) == np.eye(tall.shape[1])).all()


def searched(strategy, score, examples=130):
    seen = []
    check = lambda x: seen.append(x) or iv.Comparison(score(x), "<=", 10**99)  # noqa: E731
    iv.check(iv.Claim("mine", "", strategy={"x": strategy}, check=check), examples=examples)
    assert len(seen) == examples
    return seen


def variability(net):
    return slope_variability(iv.restrict(net, [0], [1])[0])


@settings(max_examples=40)
@given(matrices())
def test_any_matrix_is_made_exactly_orthonormal_and_then_stays(rows):
    made = orthonormal_near(rows)
    assert made.shape == np.shape(rows)
    assert is_orthonormal(made)
    assert (orthonormal_near(made, 1) == made).all()


def test_an_orthonormal_matrix_of_floats_hardly_moves():
    q = np.linalg.qr(np.random.default_rng(0).normal(size=(5, 3)))[0]
    assert orthonormal_near(q, 10**4).astype(float) == pytest.approx(q, abs=1e-4)


def test_the_options_of_networks_hold_in_random_and_climbed_cases():
    nets = networks(max_inputs=1, shape=(3, 2), biases="zero", layers="orthogonal")
    for net in searched(nets, variability):
        weights, biases = net.to_weights()
        assert [len(bias) for bias in biases] == [3, 2, 1]
        assert not any(x for bias in biases for x in bias)
        assert all(map(is_orthonormal, weights))


def test_orthogonal_layers_do_not_keep_the_variability_below_2():
    nets = networks(max_inputs=1, layers="orthogonal", max_width=2, max_hidden_layers=2)
    claim = iv.Claim(
        "mine", "", strategy=nets, check=lambda net: iv.Comparison(variability(net), "<=", 2)
    )
    assert all(map(is_orthonormal, iv.check(claim).counterexample.case["net"].to_weights()[0]))


@pytest.mark.parametrize("activation", ["abs", "maxmin"])
def test_each_hidden_layer_after_the_first_adds_its_input(activation):
    apply = abs if activation == "abs" else lambda x: np.sort(x.reshape(-1, 2))[:, ::-1].ravel()
    for net in searched(networks(max_inputs=1, skip=True, activation=activation), variability):
        first, *inner, last = [
            (x.weights[0].fractions(), x.bias.fractions()) for x in own_layers(net)
        ]
        x = apply(first[0].dot([Fraction(1, 3)]) + first[1])
        for weight, bias in inner:
            x = x + apply(weight.dot(x) + bias)
        assert net.evaluate(["1/3"]) == tuple(last[0].dot(x) + last[1])


@pytest.mark.parametrize(("shape", "sign"), [("convex", 1), (("concave", "decreasing"), -1)])
def test_a_shape_and_a_count_of_knots_are_met_by_construction(shape, sign):
    for f in searched(functions(shape=shape, min_knots=5, max_knots=5), slope_variability):
        assert len(f.knots) == 5
        assert all(sign * a < sign * b for a, b in pairwise(f.slopes))
        assert sign == 1 or f.slopes[0] <= 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: networks(shape=(3, 2), skip=True), "one width"),
        (lambda: networks(shape=(3,), activation="maxmin"), "even"),
        (lambda: networks(shape="3,2"), "must list"),
        (lambda: networks(layers="orthogonal", weights=st.just(1)), "cannot go with"),
        (lambda: networks(biases="zeros"), "zero"),
        (lambda: functions(shape=("convex", "concave")), "both"),
        (lambda: functions(min_knots=3, max_knots=2), "max_knots"),
    ],
)
def test_options_that_cannot_be_met_are_refused(make, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        make()
