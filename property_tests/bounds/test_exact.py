import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linprog

import ivtheory as iv
from ivtheory import examples
from ivtheory.bounds import lipschitz_bound
from ivtheory.bounds.methods._exact._region import Region
from property_tests.bounds.graphs import any_graph, entries, gaussian_chain, random_box
from property_tests.bounds.test_lipschitz import NORMS, squared_norm


def has_interior(walls):
    walls = np.array(walls, dtype=float)
    size = walls.shape[1] - 1
    left = np.hstack([-walls[:, :-1], np.ones((len(walls), 1))])
    limits = [(None, None)] * size + [(None, 1)]
    return -linprog([0] * size + [-1], left, walls[:, -1], bounds=limits).fun > 1e-9


def by_enumeration(weights, biases, p):
    """The greatest squared gradient over the patterns whose region has an interior."""
    best, size = 0, weights[0].shape[1]
    for pattern in itertools.product((0, 1), repeat=sum(map(len, weights[:-1]))):
        states, walls = iter(pattern), [[0] * size + [1]]
        rows = np.eye(size, size + 1, dtype=int).astype(object)
        for weight, bias in zip(weights[:-1], biases, strict=False):
            rows = weight @ rows
            rows[:, -1] += bias
            for row in rows:
                is_on = next(states)
                walls += [row * (2 * is_on - 1)] * bool(row.any())
                row *= is_on
        square = squared_norm((weights[-1] @ rows)[0, :-1], {1: math.inf, 2: 2}.get(p, 1))
        if square > best and has_interior(walls):
            best = square
    return best


def assert_chord_is_true(net, chord, p, box=None):
    rise = net.evaluate(chord.end)[0] - net.evaluate(chord.start)[0]
    assert chord.slope**2 * squared_norm(chord.end - chord.start, p) <= rise**2
    assert chord.slope == 0 or rise
    for point in (chord.start, chord.end) if box else ():
        assert (box[0] <= point).all()
        assert (point <= box[1]).all()


def test_a_cut_is_kept_exactly_when_it_leaves_an_interior():
    emptied = 0
    for seed in range(25):
        random = np.random.default_rng(seed)
        size = int(random.integers(1, 5))
        region = Region.around_origin(size, [])
        for wall in random.integers(-1, 2, (8, size + 1)).astype(object):
            smaller = region.cut(wall, lambda: None)
            assert (smaller is not None) == has_interior([*region.walls, wall]), seed
            emptied += smaller is None
            region = smaller or region
        for point in region.segment(np.ones(size, dtype=object)):
            assert (np.array(region.walls) @ [*point, 1] > 0).all(), seed
    assert emptied > 30


@pytest.mark.parametrize("seed", range(18))
def test_against_enumeration_on_degenerate_nets(seed):
    random, p = np.random.default_rng(seed), NORMS[seed % 3]
    widths = [int(random.integers(1, 4)), 3, 3, 1]
    weights = [entries(random, shape) // 2 for shape in zip(widths[1:], widths, strict=False)]
    biases = [entries(random, width, seed % 2) // 2 for width in widths[1:]]
    found = lipschitz_bound(iv.Network.from_weights(weights, biases), "exact", p=p)
    assert found.lower**2 <= by_enumeration(weights, biases, p) <= found.value**2
    assert found.is_exact or (p == 2 and found.value - found.lower < 1e-15)


def test_on_any_graph_the_chord_attains_the_bound_and_no_line_beats_it():
    for seed in range(48):
        net, random, p = any_graph(seed), np.random.default_rng(seed), NORMS[seed % 3]
        box = random_box(random, net.input_size) if seed % 4 < 2 else None
        found = lipschitz_bound(net, "exact", p=p, output=0, box=box)
        assert found.chord.slope == found.lower >= found.value * (1 - Fraction(1, 10**15)), seed
        assert_chord_is_true(net, found.chord, p, box)
        low, high = box or (entries(random, net.input_size), entries(random, net.input_size))
        if (low != high).any():
            (h, *_) = iv.restrict(net, low, high - low, interval=box and (0, 1))
            assert h.lipschitz_constant() ** 2 <= found.value**2 * squared_norm(high - low, p), seed


def test_regions_with_no_interior_do_not_count():
    identity = iv.Network.from_weights([[[1], [-1]], [[1, -1]]])
    assert lipschitz_bound(identity, "exact").value == 1
    assert lipschitz_bound(examples.figure_4(), "exact").value == 1
    ramp = iv.Network.from_weights([[[1]], [[5]]], [["-1/3"], [0]])
    assert lipschitz_bound(ramp, "exact", box=(0, "1/3")).value == 0
    assert lipschitz_bound(ramp, "exact", box=(1, 1)).value == 0


def test_a_sliver_that_floats_cannot_see_counts():
    gap = Fraction(1, 10**40)
    net = iv.Network.from_weights([[[1], [1]], [[7, -7]]], [[-1, -1 - gap], [0]])
    found = lipschitz_bound(net, "exact")
    assert found.value == 7
    assert 1 < found.chord.start[0] < 1 + gap


@pytest.mark.parametrize("seconds", [0, 0.2])
def test_when_time_is_up_there_is_a_bracket(seconds):
    net = gaussian_chain(0, 10, 30, 30, 1)
    found = lipschitz_bound(net, "exact", p=2, seconds=seconds)
    assert 0 < found.lower < found.value <= lipschitz_bound(net, p=2).value
    assert "ran out of time" in found.notices[0]
    assert_chord_is_true(net, found.chord, 2)
