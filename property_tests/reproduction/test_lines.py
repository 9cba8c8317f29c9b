from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest

import ivtheory as iv
from ivtheory.reproduction._lines import across_classes, exact_line, searched_line
from ivtheory.training import Labelled


def random_layers(seed):
    random = np.random.default_rng(seed)
    weights = [random.normal(size=shape) for shape in ((6, 4), (3, 6))]
    return weights, [random.normal(size=len(weight)) for weight in weights]


@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_the_best_corner_of_a_small_cube(seed):
    weights, biases = random_layers(seed)
    net, point = iv.Network.from_weights(weights, biases), np.zeros(4)
    best = max(
        exact_line(net, "paired", point, np.array(corner), pair).ratio
        for corner in product([-1.0, 1.0], repeat=4)
        for pair in combinations(range(3), 2)
    )
    assert searched_line(net, weights, "paired", point, seed).ratio == best


def test_abs_has_twice_the_paired_ceiling_and_meets_the_atomic_one():
    net = iv.Network.from_weights([[[1], [-1]], [[1, 1], [0, 0]]])
    ratios = [
        exact_line(net, method, np.zeros(1), np.array([0.5]), (0, 1)).ratio
        for method in ("paired", "atomic")
    ]
    assert ratios == [Fraction(2), Fraction(1)]


def test_the_best_line_through_samples_is_the_exact_best():
    weights, biases = random_layers(3)
    net = iv.Network.from_weights(weights, biases)
    points = np.random.default_rng(0).integers(0, 9, (3, 4)) / 8
    best = max(
        exact_line(net, "atomic", points[i], points[j] - points[i], (i, j)).ratio
        for i, j in combinations(range(3), 2)
    )
    samples = Labelled.of(points, np.arange(3))
    assert across_classes(net, "atomic", samples, 0).best.ratio == best
