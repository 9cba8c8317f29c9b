from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import ivtheory as iv
from ivtheory.synthesis import fit_min_max

TINY = Fraction(1, 10**30)
values = st.builds(lambda a, b: Fraction(a, 3) + b * TINY, st.integers(-3, 3), st.integers(0, 2))
points = st.integers(1, 3).flatmap(
    lambda width: st.lists(st.tuples(*[values] * width), min_size=2, max_size=8, unique=True)
)


@settings(max_examples=60)
@given(points, st.data())
def test_every_margin_is_the_distance_between_classes_even_where_floats_tie(points, data):
    labels = [0, 3, *(data.draw(st.integers(0, 3)) for _ in points[2:])]
    distance = min(
        max(abs(a - b) for a, b in zip(x, y, strict=True))
        for (x, i), (y, j) in combinations(zip(points, labels, strict=True), 2)
        if i != j
    )
    fit = fit_min_max(points, labels)
    assert fit.radius == distance / 2
    for point, label in zip(points, labels, strict=True):
        outputs = list(fit.network.evaluate(point))
        assert outputs.pop(label) - max(outputs) >= distance
    assert iv.lipschitz_bound(fit.network, output=(0, 3)).value <= 2


@pytest.mark.parametrize("names", [(0, 1, 2), (-1, 1), (2, 5)])
def test_certify_agrees_and_few_terms_are_kept(names):
    random = np.random.default_rng(0)
    inputs, labels = random.normal(100, 20, (200, 60)), random.choice(names, 200)
    fit = fit_min_max(inputs, labels)
    assert iv.certify(fit.network, inputs, labels).radii.min() == pytest.approx(float(fit.radius))
    assert fit.network.sizes[1] < 0.25 * 2 * inputs.size


@pytest.mark.parametrize(
    ("inputs", "labels", "message"),
    [
        ([[0, 1], [0, 1]], [0, 1], "rows 0 and 1 are equal"),
        ([[0], [1]], [1, 1], "no other class"),
        ([[0], [1]], [-2, 1], "a label is -2"),
        ([[0], [1]], ["cat", "dog"], "a label is 'cat'"),
        ([[0], [1]], [0, 10**9], "up to 9,999"),
        ([[0], [1]], None, "labels is missing"),
    ],
)
def test_unusable_samples_are_refused(inputs, labels, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        fit_min_max(inputs, labels)
