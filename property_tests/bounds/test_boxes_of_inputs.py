import math
from fractions import Fraction

import numpy as np
import pytest

import ivtheory as iv
from ivtheory import examples
from ivtheory.bounds import METHODS, certify, lipschitz_bound, require_box, steepest_slope
from ivtheory.bounds._ranges import _float_ranges, localized
from ivtheory.bounds._unfolding import unfolded
from ivtheory.linalg import Matrix, RationalArray
from ivtheory.networks import Affine, Input, Maximum
from property_tests.bounds.graphs import any_graph, gaussian_chain, random_box, random_graph
from property_tests.bounds.test_exact import assert_chord_is_true
from property_tests.bounds.test_lipschitz import NORMS


def test_every_unit_stays_in_its_range_and_the_local_net_agrees():
    finite = 0
    for seed in range(60):
        net, random = any_graph(seed), np.random.default_rng(seed)
        box = require_box(random_box(random, net.input_size), net.input_size)
        plain, local = unfolded(net)[0], localized(net, box)
        start = np.where(random.random(net.input_size) < 0.5, *box)
        step = box.low + box.high - 2 * start
        if not step.any():
            continue
        layers = iv.trace(plain, start, step, interval=(0, 1))
        assert iv.restrict(local, start, step, interval=(0, 1)) == layers[-1], seed
        for functions, (lows, highs) in zip(layers, _float_ranges(plain, box), strict=True):
            for h, low, high in zip(functions, lows.tolist(), highs.tolist(), strict=True):
                assert all(low <= value <= high for value in (h(0), *h.values)), seed
                finite += math.isfinite(high - low)
    assert finite > 350


def test_linear_relaxation_sees_what_intervals_cannot():
    # The second layer is relu(x) - relu(x) - 1/2, where intervals say -3/2 to 1/2.
    net = iv.Network.from_weights([[[1], [1]], [[1, -1]], [[1]]], [[1, 1], ["-1/2"], [0]])
    assert lipschitz_bound(net, "path", box=(0, 1)).value == 0


@pytest.mark.parametrize("chain", [False, True])
def test_a_local_bound_lies_between_the_local_constant_and_the_global_bound(chain):
    tighter = 0
    for seed in range(60):
        net = random_graph(seed, chain=True) if chain else any_graph(seed)
        box = random_box(np.random.default_rng(seed), net.input_size)
        options = {"p": math.inf if chain else NORMS[seed % 3], "output": 0}
        truth = lipschitz_bound(net, "exact", box=box, **options).lower
        for method in METHODS if chain else METHODS[:2]:
            local = lipschitz_bound(net, method, box=box, **options).value
            everywhere = lipschitz_bound(net, method, **options).value
            assert truth <= local <= everywhere * Fraction(1_001, 1_000), (seed, method)
            tighter += local < everywhere * Fraction(9, 10)
    assert tighter > 10


@pytest.mark.parametrize("method", [*METHODS, "sdp", "exact"])
def test_a_box_that_ends_at_a_knot(method):
    assert 1 <= lipschitz_bound(examples.figure_2(), method, box=(0, 1)).value < 1.0001


def test_the_steepest_chord_stays_in_the_box():
    attained = 0
    for seed in range(12):
        net, p = gaussian_chain(seed, 3, 5, 5, 1), NORMS[seed % 3]
        box = random_box(np.random.default_rng(seed), 3)
        chord, truth = (
            steepest_slope(net, p=p, box=box),
            lipschitz_bound(net, "exact", p=p, box=box),
        )
        assert_chord_is_true(net, chord, p, box)
        attained += truth.value * Fraction(999, 1000) <= chord.slope <= truth.value
    assert attained >= 11


@pytest.mark.parametrize("method", ["atomic", "path", "sdp", "exact"])
def test_local_certificates_are_larger_but_stay_in_their_boxes(method):
    net, points = gaussian_chain(1, 2, 8, 8, 2), np.random.default_rng(0).standard_normal((8, 2))
    labels = net(points).argmax(axis=1)
    plain = certify(net, points, labels, method).radii
    local = certify(net, points, labels, method, local="1/4").radii
    assert (local <= np.minimum(0.25, iv.bounds.attack(net, points, labels).radii)).all()
    assert (local >= 0.99 * np.minimum(plain, 0.25)).all()
    assert (local > 1.1 * plain).any()
    boxed = certify(net, points, labels, method, box=(-1, 1))
    assert (boxed.radii <= np.maximum(1 - np.abs(points).max(axis=1), 0) + 1e-15).all()
    assert boxed.radii.any()
    assert boxed.correct.all()


@pytest.mark.parametrize(
    ("box", "message"),
    [
        (3, "a pair"),
        ((0, 1, 2), "a pair"),
        (([0, 2], 1), "input 1 runs from 2 down to 1"),
        (([0], [1]), "has 1 entries, but the network has 2"),
        ((0, math.inf), "finite"),
    ],
)
def test_refusals(box, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        lipschitz_bound(gaussian_chain(0, 2, 2, 1), box=box)


@pytest.mark.parametrize("method", ["atomic", "path", "paired", "paired-sdp", "sdp", "exact"])
@pytest.mark.parametrize("first", [[], [[[1, 0], [0, 1]]]])
def test_an_input_that_the_box_pins_does_not_count(method, first):
    net = iv.Network.from_weights([*first, [[100, 1]], [[1]]])
    assert 1 <= iv.lipschitz_bound(net, method, box=([1, -1], [1, 1])).value < 1.001
    assert iv.lipschitz_bound(net, method, box=(1, 1)).value == 0


def test_a_pinned_input_does_not_make_a_shifted_maximum_part_of_a_sort():
    def pick(*row):
        return Affine((0,), (Matrix.of([row]),), RationalArray.of([0]))

    both = Matrix.of([[1], [0]]), Matrix.of([[0], [1]])
    nodes = [pick(1, 0, 1), pick(0, 1, 0), pick(-1, 0, 2), pick(0, -1, 0)]
    nodes += [Maximum((1, 2)), Maximum((3, 4)), Affine((5, 6), both, RationalArray.of([0, 0]))]
    net, options = iv.Network((Input(3), *nodes)), {"p": 1, "output": "all"}
    box = [-1, -1, 1], [1, 1, 1]
    assert iv.lipschitz_bound(net, "exact", box=box, **options).value == 2
    assert iv.lipschitz_bound(net, "atomic", box=box, **options).value >= 2
