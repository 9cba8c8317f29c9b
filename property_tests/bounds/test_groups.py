import math
from fractions import Fraction

import numpy as np
import pytest

import ivtheory as iv
from ivtheory.algebra import slope_variability
from ivtheory.bounds import certify, lipschitz_bound, theorem_4_9_obstacle, variability_ceilings
from ivtheory.bounds._forward import enclosed_outputs
from ivtheory.bounds._unfolding import unfolded
from ivtheory.bounds.methods._atomic import _Powers, _Source
from ivtheory.linalg import Matrix, RationalArray, exactly
from ivtheory.networks import Activation, Affine, Input, Pool, Sort, walk_to_output
from property_tests.bounds.graphs import (
    SCALES,
    entries,
    grouped_graph,
    min_max_net,
    pick,
    spelt_out_nodes,
)
from property_tests.bounds.test_lipschitz import NORMS, random_line, squared_norm


def test_no_exact_slope_exceeds_a_bound_and_grouping_loosens_none():
    tighter = 0
    for seed in range(80):
        net, random, p = grouped_graph(seed), np.random.default_rng(seed), NORMS[seed % 3]
        point, direction = random_line(net, random)
        layers = iv.trace(net, point, direction)
        length = squared_norm(direction, p)
        for method in ("atomic", "path"):
            bound = lipschitz_bound(net, method, p=p, output=0).value
            assert layers[-1][0].lipschitz_constant() ** 2 <= bound**2 * length, seed
        whole = lipschitz_bound(net, p=p, output="all").value
        rises = np.subtract(net.evaluate(point + direction), net.evaluate(point))
        assert squared_norm(rises, p) <= whole**2 * length, seed
        rules = _Powers(p)
        spelt_out = rules.root(
            walk_to_output(spelt_out_nodes(seed), rules, _Source(exactly(Fraction(1)))).power
        ).value
        assert whole <= spelt_out * (1 + Fraction(1, 10**12)), seed
        tighter += whole < spelt_out * Fraction(99, 100)
        for functions, limits in zip(layers, variability_ceilings(net, direction), strict=True):
            assert all(map(Fraction.__le__, map(slope_variability, functions), limits)), seed
    assert tighter > 8


@pytest.mark.parametrize("p", NORMS)
def test_a_sort_costs_nothing_and_a_pool_its_overlap(p):
    def whole(node):
        return lipschitz_bound(iv.Network((Input(8), node)), p=p, output="all").value

    assert whole(Sort(0, np.arange(8).reshape(2, 4))) == 1
    assert whole(Pool.of_table(0, np.arange(8).reshape(2, 4))) == 1
    assert whole(Pool.of_table(0, np.array([[0, 1], [0, 2], [0, 3], [0, 4]]))) == 4 ** (1 / p)
    assert lipschitz_bound(iv.maxmin_network([np.eye(2)] * 4 + [[[1, 0]]]), p=p).value == 1


def test_what_needs_a_chain_names_the_group():
    net = iv.Network((Input(2), Sort(0, np.array([[0, 1]]))))
    assert "maximum" in theorem_4_9_obstacle(net)
    with pytest.raises(iv.IVTheoryError, match="node 1 is a sort"):
        lipschitz_bound(net, "paired", output=0)


def test_unfolding_and_the_float_pass_keep_the_function():
    sorts = [iv.Network((Input(n), Sort(0, np.arange(n)[None]))) for n in range(1, 14)]
    for seed, net in enumerate([*sorts, *map(grouped_graph, range(60))]):
        random = np.random.default_rng(seed)
        points = RationalArray.of(entries(random, (3, net.input_size), pick(random, SCALES)))
        plain, (values, errors) = unfolded(net)[0], enclosed_outputs(net, points.floats)
        for point, *ball in zip(points.fractions(), values, errors, strict=True):
            truth = net.evaluate(point)
            assert plain.evaluate(point) == truth, seed
            for exact, value, error in zip(truth, *ball, strict=True):
                assert not math.isfinite(error) or abs(exact - Fraction(value)) <= error, seed


@pytest.mark.parametrize("scale", [1, Fraction(1, 3), 1e300])
def test_a_min_max_net_certifies_half_its_margin(scale):
    random = np.random.default_rng(0)
    net = min_max_net(random.integers(-900, 900, (3, 2, 40)).astype(object) * Fraction(scale) / 64)
    points = random.random((70, 20)) * float(scale) * 10
    labels = net(points).argmax(axis=1)
    radii = certify(net, points, labels).radii
    for point, radius in zip(points[::5], radii[::5].tolist(), strict=True):
        *_, second, first = sorted(net.evaluate(point))
        assert (first - second) / 2 * Fraction(999_999, 10**6) <= radius <= (first - second) / 2


def test_a_maxmin_net_has_the_textbook_certificate():
    random = np.random.default_rng(0)
    weights = [np.linalg.qr(random.standard_normal((16, 16)))[0] for _ in range(4)]
    last, points = random.standard_normal((3, 16)), random.standard_normal((50, 16))
    net = iv.maxmin_network([*weights, last])
    scores = net(points)
    labels = scores.argmax(axis=1)
    lengths = np.linalg.norm(last[labels, None] - last, axis=2)
    with np.errstate(invalid="ignore"):
        expected = np.nanmin((scores.max(axis=1, keepdims=True) - scores) / lengths, axis=1)
    assert certify(net, points, labels, p=2).radii == pytest.approx(expected, rel=1e-8)


def test_a_pool_of_two_is_no_more_a_layer_than_a_longer_one():
    first = Affine((0,), (Matrix.of([[1], [-1], [2], [-2], [3], [-3]]),), RationalArray.of([1] * 6))
    for length in 2, 3:
        pool = Pool.of_table(2, np.arange(6).reshape(-1, length))
        net = iv.Network((Input(1), first, Activation(1), pool))
        assert len(iv.batch_variability(net, [[0]], [[1]], per_layer=True).layers) == 1
