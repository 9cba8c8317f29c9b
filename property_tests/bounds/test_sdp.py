import itertools
import math
from fractions import Fraction

import cvxpy
import numpy as np
import pytest

import ivtheory as iv
from ivtheory.algebra import RELU, leaky_relu
from ivtheory.bounds import lipschitz_bound, lipschitz_bounds
from ivtheory.bounds.methods._sdp._ellipsoid import Layer, bent, mapped
from ivtheory.linalg import Matrix, RationalArray
from ivtheory.networks import Activation, Affine, Input
from property_tests.bounds.graphs import any_graph, entries, gaussian_chain, random_box
from property_tests.bounds.test_lipschitz import squared_norm


def lipsdp(weights, p, least=0):
    """The program of Fazlyab et al., with a multiplier for each unit, as one matrix inequality."""
    sizes = [weight.shape[1] for weight in weights]
    blocks = np.split(np.eye(sum(sizes)), np.cumsum(sizes)[:-1])
    before = np.vstack([w @ block for w, block in zip(weights[:-1], blocks, strict=False)])
    after, outputs = np.vstack(blocks[1:]), weights[-1] @ blocks[-1]
    multipliers = cvxpy.Variable(len(after), nonneg=True)
    costs = cvxpy.Variable(sizes[0] if p == math.inf else 1, nonneg=True)
    sector = (after - least * before).T @ cvxpy.diag(multipliers) @ (before - after)
    inputs = blocks[0].T @ cvxpy.diag(cvxpy.multiply(costs, np.ones(sizes[0]))) @ blocks[0]
    inequality = inputs - outputs.T @ outputs - sector - sector.T >> 0
    program = cvxpy.Problem(cvxpy.Minimize(cvxpy.sum(costs)), [inequality])
    return math.sqrt(max(program.solve(solver="CLARABEL"), 0))


@pytest.mark.parametrize("seed", range(16))
def test_against_cvxpy(seed):
    random, p = np.random.default_rng(seed), (2, math.inf)[seed % 2]
    widths = [*random.integers(2, 6, 2 + seed % 3).tolist(), 3 if seed % 4 == 0 else 1]
    weights = [random.standard_normal(shape) for shape in zip(widths[1:], widths, strict=False)]
    weights = [weight.round() for weight in weights] if seed > 9 else weights
    least = 0.25 * (seed % 5 == 0)
    net = iv.Network.from_weights(weights, activation=leaky_relu(least))
    found, optimum = lipschitz_bound(net, "sdp", p=p, output="all"), lipsdp(weights, p, least)
    assert float(found.value) == pytest.approx(optimum, rel=1e-4, abs=1e-3)
    assert found.lower <= optimum * (1 + 1e-5) + 1e-6


def test_it_lies_between_the_true_constant_and_atomic_on_any_graph():
    tighter = unfinished = 0
    for seed in range(50):
        net, random, p = any_graph(seed), np.random.default_rng(seed), (2, math.inf)[seed // 2 % 2]
        box = random_box(random, net.input_size) if seed % 3 == 0 else None
        options = {"p": p, "box": box, "output": (0, net.output_size - 1) if seed % 5 == 0 else 0}
        truth, found, ceiling = (
            lipschitz_bound(net, m, **options) for m in ("exact", "sdp", "atomic")
        )
        assert truth.lower <= found.value <= ceiling.value, seed
        assert found.lower <= found.value, seed
        tighter += found.value < ceiling.value * Fraction(9, 10)
        unfinished += bool(found.notices)
    assert tighter > 20
    assert unfinished < 3


def test_any_multipliers_give_a_true_ellipsoid():
    for seed in range(40):
        random = np.random.default_rng(seed)
        first = random.integers(-1, 2, (3, 2)) * 10.0 ** random.integers(-9, 9, (3, 1))
        layer = Layer(first, random.choice([0, 0.5, 1], 3), random.choice([0, 0.5], 3))
        multipliers = random.choice([0, np.nan, np.inf, -1, 1, 1e-9], 3)
        ellipsoid, _ = bent(mapped(np.ones((1, 2)), first), layer, multipliers, 1e-12)
        exact, rows = (RationalArray.of(array).fractions() for array in (ellipsoid, first))
        for signs in itertools.product((-1, 1), repeat=3):
            images = (
                RationalArray.of(layer.middle + signs * layer.radius).fractions()[:, None] * rows
            )
            rest = exact - images @ images.T
            for pivot in range(3):
                assert rest[pivot, pivot] > 0, seed
                rest = rest - np.outer(rest[pivot], rest[pivot]) / rest[pivot, pivot]


def test_shared_multipliers_hold_for_every_pair_and_for_the_whole_vector():
    for seed, p in itertools.product(range(3), (2, math.inf)):
        net, random = gaussian_chain(seed, 2, 5, 5, 3), np.random.default_rng(seed)
        pairs = [*itertools.combinations(range(3), 2), 0, 1, 2]
        together, truths = (lipschitz_bounds(net, m, pairs, p=p) for m in ("sdp", "exact"))
        assert all(
            truth.lower <= bound.value for truth, bound in zip(truths, together, strict=True)
        )
        whole = lipschitz_bound(net, "sdp", p=p, output="all").value
        assert max(truth.lower for truth in truths[3:]) <= whole
        assert whole < lipschitz_bound(net, p=p, output="all").value
        for start, end in entries(random, (10, 2, 2), Fraction(1, 4)):
            rises = np.subtract(net.evaluate(end), net.evaluate(start))
            assert squared_norm(rises, p) <= whole**2 * squared_norm(end - start, p)


@pytest.mark.parametrize("output", [0, "all"])
def test_blocks_that_are_1_lipschitz_by_construction(output):
    random, nodes = np.random.default_rng(0), [Input(8)]
    for weight in random.standard_normal((3, 12, 8)):
        back = -2 * weight.T / np.abs(weight @ weight.T).sum(axis=1)
        source, bias = len(nodes) - 1, RationalArray.of(random.standard_normal(12))
        maps = Matrix.of(np.eye(8)), Matrix.of(back)
        nodes += [
            Affine((source,), (Matrix.of(weight),), bias),
            Activation(source + 1, (RELU,)),
            Affine((source, source + 2), maps, RationalArray.of(np.zeros(8))),
        ]
    net = iv.Network(tuple(nodes))
    assert lipschitz_bound(net, "atomic", p=2, output=output).value > 5
    assert 1 <= lipschitz_bound(net, "sdp", p=2, output=output).value < 1.001


def test_rescaling_units_and_depth_change_nothing():
    first, (row,) = (entries(np.random.default_rng(3), shape) for shape in [(6, 5), (1, 6)])
    scales = np.array([Fraction(10) ** power for power in (-400, -300, -30, 0, 300, 400)])
    plain, rescaled = (
        lipschitz_bound(iv.Network.from_weights([first * s[:, None], [row / s]]), "sdp", p=2)
        for s in (scales / scales, scales)
    )
    assert float(rescaled.value) == pytest.approx(float(plain.value), rel=1e-4)
    deep = gaussian_chain(0, *[6] * 20, 1, scale=1e9)
    found = lipschitz_bound(deep, "sdp", p=2)
    assert not found.notices
    assert found.value < lipschitz_bound(deep, p=2).value / 100


def test_a_deep_chain_ends_near_its_primal():
    net = iv.Network.from_weights(list(np.random.default_rng(0).normal(size=(32, 8, 8))))
    found = lipschitz_bound(net, "sdp", p=2, output="all")
    assert found.lower <= found.value <= found.lower * Fraction(101, 100)
    assert not found.notices


@pytest.mark.parametrize("method", ["sdp", "exact"])
@pytest.mark.parametrize("p", [2, math.inf])
def test_no_step_is_begun_that_would_end_long_after_the_time(method, p, monkeypatch):
    monkeypatch.setattr("ivtheory.bounds._clock._product_rate", lambda: 1.0)
    monkeypatch.setattr("ivtheory.bounds._clock._FEW_PRODUCTS", 0)
    monkeypatch.setattr("ivtheory.bounds.methods._atomic.squared_spectral_norm", None)
    monkeypatch.setattr("ivtheory.bounds.methods._atomic.absolute_norm", None)
    net = gaussian_chain(0, 5, 9, 9, 2)
    found = lipschitz_bound(net, method, p=p, output="all")
    monkeypatch.undo()
    assert 1 <= found.value / lipschitz_bound(net, p=p, output="all").lower < 8
    assert found.lower == 0
    assert found.notices


def test_with_no_time_it_is_atomic_and_says_so():
    net, steps = gaussian_chain(0, 5, 9, 9, 1), []
    found = lipschitz_bound(net, "sdp", seconds=0)
    assert found.value == lipschitz_bound(net).value
    assert "more seconds" in found.notices[0]
    assert not lipschitz_bound(net, "sdp", progress=lambda *step: steps.append(step)).notices
    assert steps[0] == (0, 60)


@pytest.mark.parametrize(
    ("method", "width", "options", "message"),
    [
        ("sdp", 3, {"p": 1}, "p = 2 and inf only"),
        ("sdp", 3, {"seconds": -1}, "negative"),
        ("sdp", 3, {"seconds": "soon"}, "seconds"),
        ("sdp", 5000, {}, "at most 4,096"),
        ("exact", 5000, {}, "at most 4,096"),
        ("path", 3, {"output": "all"}, "only atomic, sdp and exact"),
    ],
)
def test_refusals(method, width, options, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        lipschitz_bound(gaussian_chain(0, 2, width, 2), method, **{"output": 0} | options)
