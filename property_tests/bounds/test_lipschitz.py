import gc
import itertools
import math
import weakref
from fractions import Fraction

import numpy as np
import pytest

import ivtheory as iv
from ivtheory import examples
from ivtheory.algebra import ABS, RELU, clamp, leaky_relu, slope_variability
from ivtheory.bounds import (
    METHODS,
    lipschitz_bound,
    lipschitz_bounds,
    steepest_slope,
    theorem_4_9_obstacle,
    variability_ceilings,
)
from ivtheory.linalg import Matrix, RationalArray
from ivtheory.networks import Activation, Affine, Input, Maximum
from property_tests.bounds.graphs import (
    FUNCTIONS,
    entries,
    gaussian_chain,
    matrix,
    pick,
    random_graph,
)

NORMS = (1, 2, math.inf)


def squared_norm(vector, p):
    if p == 2:
        return sum(x * x for x in vector)
    return (sum if p == 1 else max)(map(abs, vector)) ** 2


def random_line(net, random):
    direction = entries(random, net.input_size)
    direction[random.integers(net.input_size)] = Fraction(3)
    return entries(random, net.input_size), direction


def value(net, method, **options):
    return lipschitz_bound(net, method, **options).value


@pytest.mark.parametrize("chain", [False, True])
def test_no_exact_slope_exceeds_any_bound(chain):
    tight = 0
    for seed in range(150):
        net, random = random_graph(seed, chain=chain), np.random.default_rng(seed)
        point, direction = random_line(net, random)
        functions = iv.restrict(net, point, direction)
        i, j = random.integers(net.output_size, size=2).tolist()
        methods = [*itertools.product(METHODS[:2], NORMS)]
        methods += [(method, math.inf) for method in METHODS[2:] if chain]
        for output, h in [(i, functions[i]), ((i, j), functions[i] - functions[j])]:
            for method, p in methods:
                bound = lipschitz_bound(net, method, p=p, output=output)
                rise, allowed = h.lipschitz_constant() ** 2, bound.value**2
                assert rise <= allowed * squared_norm(direction, p), (seed, method, p)
                assert 0 <= bound.lower <= bound.value
                assert bound.is_exact or p == 2 or method == "paired-sdp"
                tight += 0 < rise == allowed * squared_norm(direction, p)
    assert tight > 50


def test_the_methods_are_ordered_on_chains():
    for seed in range(150):
        net = random_graph(seed, chain=True)
        atomic, path, paired, relaxed = (value(net, method, output=0) for method in METHODS)
        assert paired <= relaxed <= atomic, seed
        assert path <= atomic, seed


def test_ceilings_hold_at_every_unit_and_give_theorem_4_9_where_it_applies():
    covered = 0
    for seed in range(200):
        net, random = random_graph(seed), np.random.default_rng(seed)
        point, direction = random_line(net, random)
        ceilings = variability_ceilings(net, direction)
        for functions, limits in zip(iv.trace(net, point, direction), ceilings, strict=True):
            for h, limit in zip(functions, limits, strict=True):
                assert slope_variability(h) <= limit, seed
        if theorem_4_9_obstacle(net) is None:
            covered += 1
            assert ceilings[-1][0] <= 2 * 3 * value(net, "atomic", output=0), seed
    assert 40 < covered < 160


def test_what_theorem_4_9_covers():
    def obstacle(function):
        return theorem_4_9_obstacle(iv.Network.from_weights([[[1]], [[1]]], activation=function))

    assert [obstacle(g) for g in (RELU, clamp((0, 6)), leaky_relu(0.1))] == [None] * 3
    assert all("activation" in obstacle(g) for g in (ABS, ABS / 2, leaky_relu(-0.1)))
    assert "maximum" in theorem_4_9_obstacle(iv.maxmin_network([[[1], [-1]], [[1, 0]]]))


def test_the_papers_nets():
    assert value(examples.figure_2(), "atomic") == 2
    assert value(examples.figure_2(), "atomic", p=2) == 2
    assert value(examples.figure_2(), "paired") == 1
    assert value(examples.figure_4(), "paired") == 2
    assert variability_ceilings(examples.figure_2(), [-3]) == ((6,), (6, 6), (6, 6), (12,))
    root = lipschitz_bound(examples.spectral_witness(), "atomic", p=2)
    assert root.lower**2 < 8 < root.value**2 < 8 + Fraction(1, 10**15)


def test_a_graph_by_hand():
    def layer(parents, *weights):
        bias = RationalArray.of([0] * len(weights[0]))
        return Affine(parents, tuple(map(Matrix.of, weights)), bias)

    net = iv.Network(
        (
            Input(2),
            layer((0,), [[3, 0], [0, -4]]),
            Activation(1, (leaky_relu(-2), RELU)),
            Maximum((2, 0)),
            layer((3, 0), [[1, 0], [0, 2]], [[0, 5], [1, 0]]),
            layer((4,), [[3, 4]]),
        )
    )
    assert value(net, "atomic") == 7 * max(8 + 5, 2 * 8 + 1)
    assert value(net, "atomic", p=1) == 4 * (2 * (8 + 1) + 5)
    assert float(value(net, "atomic", p=2)) == pytest.approx(5 * (2 * math.sqrt(65) + 5), rel=1e-15)
    row = 3 * (6 + 1) + 4, 8 * (4 + 1) + 15
    assert [value(net, "path", p=p) for p in (1, math.inf)] == [max(row), sum(row)]
    assert float(value(net, "path", p=2)) == pytest.approx(math.hypot(*row), rel=1e-15)
    assert variability_ceilings(net, [1, 0])[-1] == (2 * (3 * (3 * 3 + 1) + 4),)


def test_chains_match_their_formulas_for_many_outputs_at_once():
    random = np.random.default_rng(0)
    weights = [entries(random, shape, Fraction(1, 3)) for shape in [(9, 10), (11, 9), (5, 11)]]
    net, pairs = iv.Network.from_weights(weights), list(itertools.combinations(range(5), 2))
    first, second, last = weights
    for p, axis, dual in [(1, 0, max), (math.inf, 1, sum)]:
        norms = max(abs(first).sum(axis)) * max(abs(second).sum(axis))
        rows = [abs(last[i] - last[j]) for i, j in pairs]
        atomic, path = (lipschitz_bounds(net, method, pairs, p=p) for method in METHODS[:2])
        assert [bound.value for bound in atomic] == [dual(row) * norms for row in rows]
        assert [b.value for b in path] == [dual(row @ abs(second) @ abs(first)) for row in rows]


def by_definition(first, row, slopes=(0, 1)):
    choices = itertools.product(slopes, repeat=len(row))
    return max(sum(abs((row * np.array(s, dtype=object)) @ first)) for s in choices)


@pytest.mark.parametrize("seed", range(3))
def test_paired_lists_many_signs_in_blocks(seed):
    random = np.random.default_rng(seed)
    first, row = random.integers(-9, 10, (16, 16)), random.integers(1, 10, 16)
    slopes = np.arange(2**16)[:, None] >> np.arange(16) & 1
    expected = np.abs((slopes * row) @ first).sum(axis=1).max()
    assert value(iv.Network.from_weights([first, [row]]), "paired") == expected


@pytest.mark.parametrize(("sizes", "count"), [((1, 7), 60), ((8, 9), 5)], ids=["plain", "screened"])
def test_paired_is_the_maximum_over_slopes(sizes, count):
    for seed in range(count):
        random = np.random.default_rng(seed)
        hidden, inputs = random.integers(*sizes, 2).tolist()
        first, function = matrix(random, (hidden, inputs)), pick(random, FUNCTIONS)
        # Near ties that only exact arithmetic can order.
        row = entries(random, hidden) + entries(
            random, hidden, pick(random, [0, Fraction(1, 10**30)])
        )
        net = iv.Network.from_weights([first, [row]], activation=function)
        ends = min(function.slopes), max(function.slopes)
        assert value(net, "paired") == by_definition(first.fractions(), row, ends), seed


def test_deeper_chains_pair_from_the_output_end():
    random = np.random.default_rng(1)
    weights = [entries(random, (3, 3)) for _ in range(5)]
    expected = (
        max(abs(weights[0]).sum(1))
        * max(by_definition(weights[1], row) for row in weights[2])
        * by_definition(weights[3], weights[4][0] - weights[4][2])
    )
    assert value(iv.Network.from_weights(weights), "paired", output=(0, 2)) == expected > 0


def test_paired_with_one_input_has_no_limit_on_width():
    first, row = entries(np.random.default_rng(0), (2, 3000))
    paths = first * row
    net = iv.Network.from_weights([first[:, None], [row]])
    assert value(net, "paired") == max(sum(paths[paths > 0]), -sum(paths[paths < 0]))


def test_the_steepest_slope_is_a_true_chord_and_is_usually_the_steepest():
    attained = 0
    for seed in range(20):
        net, p = random_graph(seed), NORMS[seed % 3]
        chord = steepest_slope(net, p=p, output=0)
        rise = net.evaluate(chord.end)[0] - net.evaluate(chord.start)[0]
        assert chord.slope**2 * squared_norm(chord.end - chord.start, p) <= rise**2
        assert chord.slope <= value(net, "path", p=p, output=0)
        line = gaussian_chain(seed, 1, 8, 8, 2)
        first, second = iv.restrict(line, [0], [1])
        attained += (
            steepest_slope(line, output=(0, 1)).slope == (first - second).lipschitz_constant()
        )
    assert attained >= 18


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("atomik", {"output": 0}, "did you mean 'atomic'"),
        ("atomic", {}, "2 outputs"),
        ("atomic", {"output": 2}, "0 to 1"),
        ("atomic", {"output": (0, -1)}, "0 to 1"),
        ("atomic", {"output": True}, "must be an index"),
        ("atomic", {"output": (0, 1, 1)}, "must be an index"),
        ("path", {"output": 0, "p": 3}, "1, 2 or math.inf"),
        ("paired-sdp", {"output": 0, "p": 2}, "p = inf only"),
        ("paired", {"output": 0}, "at most 20; paired-sdp"),
    ],
)
def test_refusals(method, options, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        lipschitz_bound(gaussian_chain(0, 21, 21, 2), method, **options)


def test_paired_refuses_graphs_and_long_jobs():
    with pytest.raises(iv.IVTheoryError, match="is a sort"):
        lipschitz_bound(iv.maxmin_network([[[1], [-1]], [[1, 0]]]), "paired")
    with pytest.raises(iv.LimitError, match="inner pair"):
        lipschitz_bound(gaussian_chain(0, 20, 100, 100, 2, 1), "paired")


def test_shared_work_is_dropped_with_its_network():
    net = examples.figure_2()
    traces = [weakref.ref(net), weakref.ref(net.nodes[-1])]
    for method in METHODS:
        lipschitz_bound(net, method)
    del net
    gc.collect()
    assert [trace() for trace in traces] == [None, None]


def test_chords_compare_by_value_and_their_arrays_are_the_callers_own():
    net = gaussian_chain(0, 2, 8, 8, 1)
    chord, again = steepest_slope(net), steepest_slope(net)
    assert chord == again
    assert len({chord, again}) == 1
    assert chord.slope == lipschitz_bound(net, "exact").value
    again.start[0] += 1
    assert chord != again
    assert chord == steepest_slope(net)


@pytest.mark.parametrize("p", NORMS)
def test_the_steepest_slope_of_all_outputs_is_a_linear_maps_norm(p):
    net = gaussian_chain(0, 3, 4)
    norm = value(net, "atomic", p=p, output="all")
    assert norm * Fraction(99, 100) < steepest_slope(net, p=p, output="all").slope <= norm
