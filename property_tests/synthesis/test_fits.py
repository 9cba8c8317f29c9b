import math
from fractions import Fraction

import cvxpy
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import ivtheory as iv
from ivtheory.synthesis import FAMILIES, best_fit, best_radius, least_fit_bound

samples = st.dictionaries(st.integers(-12, 12), st.integers(-9, 9), min_size=2, max_size=9).map(
    lambda values: sorted(values.items())
)
allowances = st.builds(Fraction, st.integers(0, 16), st.just(4))
families = pytest.mark.parametrize("family", FAMILIES)


def bound_of(net, family):
    return iv.lipschitz_bound(net, "paired" if family == "paired" else "atomic").value


def cost_in_cvxpy(places, values, family):
    slopes = cvxpy.diff(values) / np.diff(places)
    variation = cvxpy.norm1(cvxpy.diff(slopes)) if len(places) > 2 else 0
    tilt = cvxpy.abs(slopes[0] + slopes[-1])
    return {
        "atomic": (variation + cvxpy.abs(slopes[0]) + cvxpy.abs(slopes[-1])) / 2,
        "atomic-shallow": (variation + cvxpy.maximum(variation, tilt)) / 2,
        "paired": (variation + tilt) / 2,
        "maxmin": cvxpy.norm_inf(slopes),
    }[family]


@families
@settings(max_examples=25)
@given(samples, allowances)
def test_the_least_fit_bound_agrees_with_cvxpy_and_is_attained(family, points, eps):
    fit = least_fit_bound(points, family, eps=eps)
    places, targets = np.array(points, dtype=float).T
    values = cvxpy.Variable(len(points))
    objective = cvxpy.Minimize(cost_in_cvxpy(places, values, family))
    optimum = cvxpy.Problem(objective, [cvxpy.abs(values - targets) <= float(eps)]).solve(
        "CLARABEL"
    )
    assert fit.lower <= fit.value <= fit.lower + Fraction(1, 10**9)
    assert float(fit.value) == pytest.approx(optimum, abs=1e-5)
    net = fit.network()
    assert bound_of(net, family) == fit.value
    assert max(abs(net.evaluate([t])[0] - y) for t, y in points) == fit.error <= eps


@families
@settings(max_examples=15)
@given(samples, allowances)
def test_the_best_fit_inverts_the_least_fit_bound(family, points, k):
    fit = best_fit(points, family, k=k)
    assert bound_of(fit.network(), family) == fit.bound <= k
    assert fit.lower <= fit.value == max(abs(fit.function(t) - y) for t, y in points)
    assert fit.value - fit.lower < Fraction(1, 10**8)
    if fit.lower > Fraction(1, 1000):
        assert least_fit_bound(points, family, eps=fit.lower - Fraction(1, 1000)).lower > k


@pytest.mark.parametrize("count", [2, 3, 8])
def test_alternating_values_meet_the_oscillation_limit(count):
    fit = least_fit_bound([(3 * i, (-1) ** i) for i in range(count)], eps="0.1")
    assert fit.lower == fit.value == 2 * (count - 1) * Fraction(9, 10) / 3


def test_half_the_budget_of_abs_leaves_a_quarter():
    fit = best_fit([(-1, 1), (0, 0), (1, 1)], k=1)
    assert fit.is_exact
    assert fit.value == Fraction(1, 4)


@families
@pytest.mark.parametrize(("stretch", "height"), [(1, 1), (1e-30, 1e40), (1e9, 1e-12)])
def test_the_enclosure_is_tight_on_noisy_floats_at_any_scale(family, stretch, height):
    generator = np.random.default_rng(1)
    places = generator.uniform(0, 10, 300)
    values = np.sin(places) + 0.4 * places + generator.normal(0, 0.03, 300)
    points = np.column_stack([places * stretch, values * height])
    fit = least_fit_bound(points, family, eps=0.05 * height)
    assert fit.error <= 0.05 * height
    assert 0 < fit.lower <= fit.value <= fit.lower * (1 + Fraction(1, 10**7))


def test_repeated_places_need_room():
    points = [(0, 0), (0, 1), (1, 3)]
    assert least_fit_bound(points, eps="1/2").value == 2
    assert best_fit(points, k=100).value == Fraction(1, 2)
    with pytest.raises(iv.IVTheoryError, match="eps must be at least 1/2"):
        least_fit_bound(points, eps="0.4")


def test_one_point_is_free():
    assert least_fit_bound([(2, 5)]).network().evaluate([2]) == (5,)
    assert best_fit([(2, 5)], k=0).value == 0


@families
@settings(max_examples=15)
@given(st.dictionaries(st.integers(-20, 20), st.sampled_from([-1, 1]), min_size=2, max_size=9))
def test_the_best_radius_agrees_with_cvxpy_and_is_attained(family, labels):
    best = best_radius(labels.items(), family)
    net = best.network()
    assert min(label * net.evaluate([t])[0] for t, label in labels.items()) == 1
    places, signs = np.array(sorted(labels.items()), dtype=float).T
    values = cvxpy.Variable(len(labels))
    objective = cvxpy.Minimize(cost_in_cvxpy(places, values, family))
    optimum = cvxpy.Problem(objective, [cvxpy.multiply(signs, values) >= 1]).solve("CLARABEL")
    assert bound_of(net, family) == 1 / best.radius == pytest.approx(optimum, abs=1e-5)
    assert best.radius <= best.ceiling


def test_alternating_labels():
    best = best_radius([(3 * i, i % 2) for i in range(6)])
    assert (best.radius, best.ceiling) == (Fraction(3, 10), Fraction(3, 2))
    assert best_radius([(0, 1), (1, 1)]).radius == math.inf


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: best_radius([(0, 0), (0, 1)]), "t = 0 has both labels"),
        (lambda: best_radius([(0, 0), (1, 1), (2, 2)]), "3 labels"),
        (lambda: least_fit_bound([]), "at least one"),
        (lambda: least_fit_bound([(0, 1, 2)]), "point 0 is"),
        (lambda: least_fit_bound([(0, 1)], eps=-1), "eps=-1 must be at least 0"),
        (lambda: best_fit([(0, math.nan)], k=1), "must be finite"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        call()
