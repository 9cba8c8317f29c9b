import itertools
import math
import sys
from fractions import Fraction

import numpy as np
import pytest

import ivtheory as iv
from ivtheory.algebra import float_below
from ivtheory.bounds import METHODS, _cost, certify, lipschitz_bound
from ivtheory.bounds._forward import enclosed_outputs
from ivtheory.data import load_dataset
from ivtheory.linalg import RationalArray
from ivtheory.networks import exact_outputs
from property_tests.bounds.graphs import SCALES, entries, gaussian_chain, pick, random_graph


@pytest.fixture(params=["exact", "floats first"])
def _either_pass(request, monkeypatch):
    if request.param != "exact":
        monkeypatch.setattr(_cost, "_EXACT_PRODUCTS", -1)


either_pass = pytest.mark.usefixtures("_either_pass")


def scores(net, point):
    outputs = net.evaluate(point)
    return (0, *outputs) if len(outputs) == 1 else outputs


def true_radius(net, point, label, method, p):
    values, reaches = scores(net, point), []
    for other in set(range(len(values))) - {label}:
        if values[label] <= values[other]:
            return 0
        output = 0 if net.output_size == 1 else (label, other)
        slope = lipschitz_bound(net, method, p=p, output=output).value
        reaches.append((values[label] - values[other]) / slope if slope else math.inf)
    return min(reaches)


def test_both_forward_passes_against_plain_fractions():
    informative = 0
    for seed in range(300):
        net, random = random_graph(seed), np.random.default_rng(seed)
        points = RationalArray.of(entries(random, (4, net.input_size), pick(random, SCALES)))
        truth = [value for point in points.fractions() for value in net.evaluate(point)]
        assert list(exact_outputs(net.nodes, points).fractions()) == truth, seed
        values, errors = enclosed_outputs(net, points.floats)
        for exact, value, error in zip(truth, values.flat, errors.flat, strict=True):
            if math.isfinite(error):
                assert abs(exact - Fraction(value)) <= Fraction(error), seed
                informative += error < 1e-12 * abs(value)
    assert informative > 500


@either_pass
def test_radii_are_just_below_the_exact_formula():
    positive = 0
    for seed in range(160):
        random = np.random.default_rng(seed)
        method = METHODS[seed % 4]
        p = math.inf if "paired" in method else pick(random, (1, 2, math.inf))
        net = random_graph(seed, chain="paired" in method)
        points = entries(random, (5, net.input_size), pick(random, SCALES))
        labels = [int(np.argmax(scores(net, point))) for point in points[:-1]] + [0]
        result = certify(net, points, labels, method, p=p)
        for point, label, radius, correct in zip(
            points, labels, result.radii.tolist(), result.correct, strict=True
        ):
            truth = true_radius(net, point, label, method, p)
            assert 0.997 * float_below(truth) - 1e-322 <= radius <= truth, seed
            assert correct == (truth > 0), seed
            positive += radius > 0
    assert positive > 300


@either_pass
@pytest.mark.parametrize("method", METHODS)
def test_no_point_within_a_radius_changes_class(method):
    random = np.random.default_rng(0)
    net = gaussian_chain(0, 2, 6, 3)
    points = random.standard_normal((15, 2))
    labels = net(points).argmax(axis=1)
    radii = certify(net, points, labels, method).radii
    for point, label, radius in zip(points, labels, radii.tolist(), strict=True):
        for direction in ([1, 1], [1, -1]):
            lines = iv.restrict(net, point, direction)
            rivals = iv.maximum(*(h for j, h in enumerate(lines) if j != label))
            zeros = (lines[label] - rivals).zeros()
            assert radius > 0
            assert all(high <= -radius or radius <= low for low, high in zeros)


@either_pass
@pytest.mark.parametrize("method", METHODS)
class TestAwkwardNets:
    def test_ties_have_radius_zero(self, method):
        net = iv.Network.from_weights([[[1, 0], [0, 1], [0, 0]]], [[0, 0, -1]])
        result = certify(net, [[0.1, 0.1]] * 2, [0, 1], method)
        assert result.radii.tolist() == [0, 0]
        assert result.accuracy() == 0

    def test_a_tie_that_floats_miss_and_one_that_they_invent(self, method):
        net = iv.Network.from_weights([[["0.1", "0.2"], ["0.3", 0]]])
        assert np.ptp(net([[1, 1]])) > 0
        assert certify(net, [[1, 1]] * 2, [0, 1], method).radii.tolist() == [0, 0]
        net = iv.Network.from_weights([[[1], [0]]], [[1e20, 1e20]])
        assert certify(net, [[1]], [0], method).radii.tolist() == [1]

    @pytest.mark.parametrize("scale", [1e-5, 1e-30, 1e-300, 1e300, Fraction(1, 3 * 10**400)])
    def test_scaling_a_net_without_biases_changes_no_radius(self, method, scale):
        weights = [entries(np.random.default_rng(2), shape) for shape in [(4, 3), (3, 4)]]
        plain = iv.Network.from_weights(weights)
        scaled = iv.Network.from_weights([weight * Fraction(scale) for weight in weights])
        points = np.random.default_rng(0).standard_normal((10, 3))
        labels = plain(points).argmax(axis=1)
        expected = certify(plain, points, labels, method).radii
        assert expected.max() > 0
        assert certify(scaled, points, labels, method).radii == pytest.approx(expected, rel=1e-5)

    def test_a_constant_margin(self, method):
        net = iv.Network.from_weights([[[1], [2]], [[1, 1], [1, 1]]], [[0, 0], [1, 0]])
        assert certify(net, [[3], [3]], [0, 1], method).radii.tolist() == [math.inf, 0]
        zero = iv.Network.from_weights([[[0]], [[0], [0]]])
        assert certify(zero, [[3]], [0], method).radii.tolist() == [0]

    def test_a_huge_radius_stays_finite(self, method):
        net = iv.Network.from_weights([[[1e-300], [0]]], [[1e300, 0]])
        assert certify(net, [[0]], [0], method).radii.tolist() == [sys.float_info.max]


def test_one_output_is_read_by_its_sign_and_accuracy_is_strict():
    net = iv.Network.from_weights([[[2]]])
    for labels in ([1, 0, 0], [1, -1, -1], [True, False, False], np.array([[1.0], [0], [0]])):
        result = certify(net, [[1], [-2], [3]], labels)
        assert result.radii.tolist() == [1, 2, 0]
    assert [result.accuracy(r) for r in (0, "0.999", 1, 2)] == [2 / 3, 2 / 3, 1 / 3, 0]


def test_a_data_set_is_certified_at_its_exact_values(tmp_path):
    (tmp_path / "data.csv").write_text("x,label\n0.1,1\n0.6,1\n0,0\n")
    data = load_dataset(tmp_path / "data.csv")
    net = iv.Network.from_weights([[[1]]], [["-0.1"]])
    assert certify(net, data, data.labels).radii.tolist() == [0, 0.5, float_below(Fraction(1, 10))]


@pytest.mark.parametrize(
    ("inputs", "labels", "message"),
    [
        ([[0], [1]], [1, 2], "count from 1"),
        ([[0], [1]], [0, -1], r"labels\[1\] is -1"),
        ([[0], [1]], [0, 0.5], "whole numbers"),
        ([[0], [1]], [0], "2 inputs"),
        ([[0], [1]], [[1, 0], [0, 1]], "one class index"),
        ([[0], [1]], ["cat", "dog"], "not a number"),
        ([[math.nan]], [0], "finite"),
        ([[0, 1]], [0], "1 inputs"),
        (np.zeros((0, 1)), [], "empty"),
    ],
)
def test_refusals(inputs, labels, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        certify(iv.Network.from_weights([[[1], [2]]]), inputs, labels)


@pytest.mark.parametrize(
    ("method", "p"),
    [*itertools.product(METHODS[:2], (1, 2, math.inf)), ("paired", math.inf)],
)
def test_many_classes_share_work_and_keep_the_formula(method, p):
    random = np.random.default_rng(0)
    first, last = random.standard_normal((5, 4)), entries(random, (20, 5), Fraction(1, 7))
    last[:10] = last[10:] + entries(random, (10, 5), Fraction(1, 10**14))
    biases = [np.ones(5), random.standard_normal(20) / 10]
    net, points = iv.Network.from_weights([first, last], biases), random.standard_normal((150, 4))
    labels = net(points).argmax(axis=1)
    radii = certify(net, points, labels, method, p=p).radii.tolist()
    for point, label, radius in zip(points[:8], labels.tolist(), radii, strict=False):
        truth = true_radius(net, point, label, method, p)
        assert 0.997 * truth <= radius <= truth
