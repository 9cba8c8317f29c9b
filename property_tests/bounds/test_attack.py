import math
from fractions import Fraction

import numpy as np
import pytest

import ivtheory as iv
from ivtheory.bounds import attack, certify
from ivtheory.linalg import RationalArray
from property_tests.bounds.graphs import any_graph, entries, gaussian_chain, min_max_net
from property_tests.bounds.test_certificates import scores
from property_tests.bounds.test_lipschitz import NORMS, squared_norm


def test_points_change_class_within_their_radii_and_outside_all_certificates():
    found = 0
    for seed in range(40):
        net, random, p = any_graph(seed), np.random.default_rng(seed), NORMS[seed % 3]
        centres = entries(random, (3, net.input_size), Fraction(1, 3))
        labels = [int(np.argmax(scores(net, centre))) for centre in centres]
        result, safe = attack(net, centres, labels, p=p), certify(net, centres, labels, p=p)
        assert (safe.radii <= result.radii).all(), seed
        assert ((result.radii == 0) == ~safe.correct).all(), seed
        assert (np.isinf(result.radii) == np.isnan(result.points).any(axis=1)).all(), seed
        for row in np.flatnonzero(safe.correct & np.isfinite(result.radii)):
            values, point = scores(net, result.points[row]), RationalArray.of(result.points[row])
            assert max(values) > values[labels[row]], seed
            distance = squared_norm(point.fractions() - centres[row], p)
            assert distance <= Fraction(result.radii[row]) ** 2, seed
            found += 1
    assert found > 35


@pytest.mark.parametrize("p", NORMS)
def test_on_a_linear_classifier_it_meets_the_certificate(p):
    net, points = gaussian_chain(0, 6, 3), np.random.default_rng(1).standard_normal((20, 6))
    labels = net(points).argmax(axis=1)
    expected = certify(net, points, labels, p=p).radii
    assert attack(net, points, labels, p=p).radii == pytest.approx(expected, rel=1e-6)


def test_the_point_is_the_first_change_on_its_line():
    net, points = gaussian_chain(2, 3, 12, 12, 4), np.random.default_rng(0).standard_normal((10, 3))
    labels = net(points).argmax(axis=1)
    steps = attack(net, points, labels, p=2).points - points
    for share in np.linspace(0, 1 - 1e-6, 200):
        assert (net(points + share * steps).argmax(axis=1) == labels).all()


def test_flat_ground_and_min_max_nets_are_crossed():
    ramp = iv.Network.from_weights([[[1]], [[-1]]], [[-50], [1]])
    assert attack(ramp, [[0]], [1]).radii == pytest.approx([51])
    centres = np.random.default_rng(0).random((4, 1, 20))
    net = min_max_net(np.concatenate([-centres, centres], axis=2))
    radii, safe = (run(net, centres[:, 0], range(4)).radii for run in (attack, certify))
    assert (safe <= radii).all()
    assert (radii < 1.05 * safe).all()


def test_a_class_that_never_changes():
    result = attack(iv.Network.from_weights([[[1], [1]]], [[1, 0]]), [[0], [0]], [0, 1])
    assert result.radii.tolist() == [math.inf, 0]


def test_a_tie_is_no_change_of_class():
    result = attack(iv.Network.from_weights([[[1], [-1]]]), [[-2], [0]], [1, 0])
    assert result.radii == pytest.approx([2, 0])
