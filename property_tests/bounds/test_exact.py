import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linprog

import ivtheory as iv
from ivtheory import examples
from ivtheory.bounds import lipschitz_bound
from ivtheory.bounds._clock import Clock
from ivtheory.bounds._problem import Problem
from ivtheory.bounds.methods._exact import _ellipsoids, _frontier, _interiors
from ivtheory.bounds.methods._exact._region import Region
from ivtheory.bounds.methods._exact._search import Search
from ivtheory.bounds.methods._exact._simplex import examined
from property_tests.bounds.graphs import any_graph, entries, gaussian_chain, random_box
from property_tests.bounds.test_lipschitz import NORMS, squared_norm


def has_interior(walls):
    walls = np.array(walls, dtype=float)
    size = walls.shape[1] - 1
    left = np.hstack([-walls[:, :-1], np.ones((len(walls), 1))])
    limits = [(None, None)] * size + [(None, 1)]
    return -linprog([0] * size + [-1], left, walls[:, -1], bounds=limits).fun > 1e-9


def squared_stretch(jacobian, p):
    if p == 2 and len(jacobian) > 1:
        return np.linalg.norm(jacobian.astype(float), 2) ** 2
    return max(
        squared_norm(line, 2 if p == 2 else 1) for line in (jacobian.T if p == 1 else jacobian)
    )


def by_enumeration(weights, biases, p, box=None):
    """The greatest squared norm of a Jacobian, over the patterns whose region has an interior."""
    size, found = weights[0].shape[1], []
    sides = np.eye(size, size + 1, dtype=int).astype(object)
    frame = [[0] * size + [1]]
    for side, low, high in zip(sides, *box, strict=True) if box else ():
        frame += [[*side[:-1], -low], [*-side[:-1], high]]

    def visit(rows, walls, layer):
        rows = weights[layer] @ rows
        if layer == len(weights) - 1:
            found.append((squared_stretch(rows[:, :-1], p), walls))
            return
        rows[:, -1] += biases[layer]
        for pattern in itertools.product((0, 1), repeat=len(rows)):
            own = [row * (2 * on - 1) for row, on in zip(rows, pattern, strict=True) if row.any()]
            visit(rows * np.array(pattern)[:, None], walls + own, layer + 1)

    visit(sides, frame, 0)
    found.sort(key=lambda pair: -pair[0])
    return next(square for square, walls in found if has_interior(walls))


def assert_chord_is_true(net, chord, p, box=None, outputs=slice(1)):
    rises = np.subtract(net.evaluate(chord.end), net.evaluate(chord.start))[outputs]
    assert chord.slope**2 * squared_norm(chord.end - chord.start, p) <= squared_norm(rises, p)
    assert chord.slope == 0 or rises.any()
    for point in (chord.start, chord.end) if box else ():
        assert (box[0] <= point).all()
        assert (point <= box[1]).all()


@pytest.fixture(params=["as it is", "as a large net"])
def either_way(request, monkeypatch):
    """Nets that can be enumerated are too small to get ellipsoids, or HiGHS, unasked."""
    if request.param == "as a large net":
        monkeypatch.setattr(_ellipsoids, "_LEAST_INPUTS", 1)
        monkeypatch.setattr(_ellipsoids, "_LEAST_UNITS", 1)
        monkeypatch.setattr(_interiors, "_MOST_PIVOTED_INPUTS", 1)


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
        assert (np.array(region.walls) @ region.point > 0).all(), seed
    assert emptied > 30


def test_floats_call_a_cone_empty_only_if_it_is_for_every_wall_within_its_error():
    random, size, proved = np.random.default_rng(0), 3, 0
    walls = random.integers(-2, 3, (300, 9, size)).astype(object)
    walls[:, :size], walls[~walls.astype(bool).any(axis=2)] = np.eye(size, dtype=int), 1
    floats = (walls / np.abs(walls).sum(axis=2, keepdims=True)).astype(float)
    floats[:, size:] += random.uniform(-1e-12, 1e-12, floats[:, size:].shape)
    is_used, bases = np.tile(np.arange(9) >= size - 1, (300, 1)), np.tile(range(size), (300, 1))
    with np.errstate(all="ignore"):
        found = examined(floats, np.full(is_used.shape, 3e-12), is_used, bases, lambda: None)
    for cone in walls[found.is_empty]:
        for nudges in random.integers(-1, 2, (3, 9 - size, size)):
            region = Region.around_origin(size - 1, [])
            for wall in cone[size:] * 10**14 + nudges:
                region = region and region.cut(wall, lambda: None)
            assert region is None
        proved += 1
    assert proved > 100


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("seed", range(24))
def test_all_outputs_against_enumeration(seed):
    random, p = np.random.default_rng(seed), NORMS[seed % 3]
    widths = [int(random.integers(1, 5)), 4, 3, int(random.integers(2, 4))]
    draw = (lambda s: entries(random, s)) if seed % 4 < 2 else lambda s: random.integers(-99, 99, s)
    weights = [draw(shape).astype(object) for shape in zip(widths[1:], widths, strict=False)]
    biases = [draw(width) for width in widths[1:]]
    low = entries(random, widths[0], Fraction(1, 3))
    net, box = iv.Network.from_weights(weights, biases), (low, low + 2) if seed % 2 else None
    found = lipschitz_bound(net, "exact", p=p, output="all", box=box)
    square = by_enumeration(weights, biases, p, box)
    if p == 2:
        assert [float(found.lower**2), float(found.value**2)] == pytest.approx([square] * 2, 1e-12)
    else:
        assert found.lower**2 == found.value**2 == square
    assert_chord_is_true(net, found.chord, p, box, slice(None))


@pytest.mark.parametrize("p", NORMS)
def test_ellipsoids_and_little_memory_change_nothing(p, monkeypatch):
    net = gaussian_chain(1, 4, 8, 6, 2)
    found = lipschitz_bound(net, "exact", p=p, output="all")
    monkeypatch.setattr(_ellipsoids, "_MOST_WIDTH", 0)
    monkeypatch.setattr(_frontier, "_BEST_FIRST_BYTES", 0)
    assert lipschitz_bound(net, "exact", p=p, output="all").value == found.value
    assert not found.notices


def test_cells_that_tie_are_not_all_visited():
    net = iv.Network.from_weights([np.diag([1, 2] * 20), [[2, 1] * 20]])
    search = Search(Problem.of(net, 1, [0], None))
    search.run(Clock.of(math.inf), enough=4, cells=2000)
    assert search.is_settled
    assert search.ceiling == 2


@pytest.mark.parametrize("seed", range(18))
def test_against_enumeration_on_degenerate_nets(seed):
    random, p = np.random.default_rng(seed), NORMS[seed % 3]
    widths = [int(random.integers(1, 4)), 3, 3, 1]
    weights = [entries(random, shape) // 2 for shape in zip(widths[1:], widths, strict=False)]
    biases = [entries(random, width, seed % 2) // 2 for width in widths[1:]]
    found = lipschitz_bound(iv.Network.from_weights(weights, biases), "exact", p=p)
    assert found.lower**2 <= by_enumeration(weights, biases, p) <= found.value**2
    assert found.is_exact or (p == 2 and found.value - found.lower < 1e-15)


@pytest.mark.usefixtures("either_way")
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


def test_with_seconds_the_steepest_slope_finds_a_sliver_too(monkeypatch):
    monkeypatch.setattr(Clock, "share", lambda clock, parts: Clock.of(0))
    net = iv.Network.from_weights([[[1], [1]], [[7, -7]]], [[-1, -1 - Fraction(1, 10**40)], [0]])
    assert iv.steepest_slope(net).slope == 0
    assert iv.steepest_slope(net, seconds=1000).slope == 7


@pytest.mark.parametrize("seconds", [0, 0.2])
def test_when_time_is_up_there_is_a_bracket(seconds):
    net = gaussian_chain(0, 10, 30, 30, 1)
    found = lipschitz_bound(net, "exact", p=2, seconds=seconds)
    assert 0 < found.lower < found.value <= lipschitz_bound(net, p=2).value
    assert "ran out of time" in found.notices[0]
    assert_chord_is_true(net, found.chord, 2)


@pytest.mark.parametrize("p", [2, math.inf])
def test_a_search_that_gets_nowhere_is_as_good_as_the_chord_and_every_other_method(p, monkeypatch):
    monkeypatch.setattr(Search, "run", lambda *_: None)
    net, methods = gaussian_chain(0, 3, 6, 1), ["path", "sdp"] + ["paired"] * (p != 2)
    found = lipschitz_bound(net, "exact", p=p, seconds=math.inf)
    assert found.value == min(lipschitz_bound(net, method, p=p).value for method in methods)
    assert found.lower == iv.steepest_slope(net, p=p).slope
