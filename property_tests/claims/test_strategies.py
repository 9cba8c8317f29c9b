import math
from fractions import Fraction
from itertools import combinations, pairwise

import hypothesis
import pytest
from hypothesis import strategies as st

import ivtheory as iv
from ivtheory import strategies
from ivtheory.claims import CLAIMS, Claim, Comparison
from ivtheory.networks import (
    Activation,
    Affine,
    Maximum,
    chain_network,
    parse_activation,
    relu_layers,
)
from ivtheory.restriction import trace
from ivtheory.search import check


def drawn(strategy, count=30):
    values = []

    def keep(value):
        values.append(value)
        return Comparison(0, "<=", 0)

    check(Claim("draw", "", strategy={"value": strategy}, check=keep), examples=count)
    return values


@pytest.fixture(scope="module")
def lines():
    return drawn(CLAIMS["theorem-4.9"].strategy, 300)


def hidden_layers(case):
    """Each hidden layer's units along the line, before and after the ReLU."""
    units = trace(**case)
    return list(zip(units[1:-1:2], units[2::2], strict=True))


def touches_zero(f):
    kinks = zip(f.values, pairwise(f.slopes), strict=True)
    return any(value == 0 and before * after < 0 for value, (before, after) in kinks)


def shares_a_knot(f, g):
    return f != g and not set(f.knots).isdisjoint(g.knots)


def is_tight(case):
    sides = CLAIMS["theorem-4.9"].check(**case)
    return sides.ratio == 1


HARD_CASES = {
    "coincident knots": lambda case: any(
        shares_a_knot(*pair) for _, on in hidden_layers(case) for pair in combinations(on, 2)
    ),
    "opposite units": lambda case: any(
        f == -g and any(f.slopes) for pre, _ in hidden_layers(case) for f, g in combinations(pre, 2)
    ),
    "dead unit": lambda case: any(
        any(f.slopes) and not any(g.slopes)
        for layer in hidden_layers(case)
        for f, g in zip(*layer, strict=True)
    ),
    "zero weight": lambda case: any(
        0 < (layer.weights[0].floats == 0).mean() < 1 for layer in relu_layers(case["net"])
    ),
    "tangent zero": lambda case: any(
        touches_zero(f) for before, _ in hidden_layers(case) for f in before
    ),
    "several inputs": lambda case: sum(map(bool, case["direction"])) == 3,
    "three hidden layers": lambda case: len(relu_layers(case["net"])) == 4,
    "many knots": lambda case: len(iv.restrict(**case)[0].knots) >= 5,
    "tight": is_tight,
}


@pytest.mark.parametrize("name", HARD_CASES)
def test_networks_reach_the_hard_case(lines, name):
    assert any(map(HARD_CASES[name], lines))


def test_most_networks_are_not_constant(lines):
    assert sum(any(iv.restrict(**case)[0].slopes) for case in lines) > len(lines) / 2


def test_functions_reach_the_hard_cases():
    pairs = drawn(st.tuples(strategies.functions(), strategies.functions()), 150)
    assert any(shares_a_knot(*pair) for pair in pairs)
    found = [f for pair in pairs for f in pair]
    assert any(map(touches_zero, found))
    assert any(low < high for f in found if f.knots for low, high in f.zeros())
    assert {len(f.knots) for f in found} == set(range(7))


def test_rationals_reach_extreme_sizes():
    sizes = {abs(x) for x in drawn(strategies.rationals(), 300)} - {0}
    assert min(sizes) < 1e-6 < 1e6 < max(sizes)


def test_intervals_are_of_every_kind():
    found = drawn(strategies.intervals(), 60)
    assert all(a < b for a, b in found)
    assert len({(math.isinf(a), math.isinf(b)) for a, b in found}) == 4


def test_graphs_have_skips_maxima_and_other_activations():
    nodes = [node for net in drawn(strategies.graph_networks(), 60) for node in net.nodes]
    for kind in (Affine, Maximum):
        assert any(isinstance(node, kind) and len(set(node.parents)) > 1 for node in nodes)
    assert any(isinstance(node, Activation) and not node.is_relu for node in nodes)


@pytest.mark.parametrize("p", [1, 2, math.inf])
def test_directions_have_norm_exactly_one(p):
    for case in drawn(strategies.along_lines(strategies.networks(max_hidden_layers=1), p=p)):
        sizes = [abs(x) for x in case["direction"]]
        assert (max(sizes) if p == math.inf else sum(x**p for x in sizes)) == Fraction(1)


def test_options_are_kept_to():
    shape = {"min_width": 2, "max_width": 3, "max_hidden_layers": 2, "outputs": 2}
    for net in drawn(strategies.networks(**shape, weights=st.integers(1, 2), biases=st.just(5))):
        assert net.output_size == 2
        assert set(net.sizes[1:]) <= {2, 3}
        for layer in relu_layers(net):
            assert set(layer.weights[0].floats.flat) <= {1, 2}
            assert set(layer.bias.floats) == {5}
    for most in (0, 1, 2):
        assert max(len(f.knots) for f in drawn(strategies.functions(max_knots=most))) == most


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: strategies.networks(min_width=5), "max_width=4"),
        (lambda: strategies.maxmin_networks(max_width=1), "max_width=1"),
        (lambda: strategies.networks(weights=[1, 2]), "weights has"),
        (lambda: strategies.functions(max_knots=-1), "max_knots=-1"),
        (lambda: strategies.along_lines(strategies.networks(), p=3), "p=3"),
    ],
)
def test_bad_options_are_refused_at_once(make, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        make()


def test_most_lines_cross_many_pieces(lines):
    pieces = [len(iv.restrict(**case)[0].slopes) for case in lines[:100]]
    assert pieces.count(1) < 15
    assert sum(count > 3 for count in pieces) > 50


@pytest.mark.parametrize("name", ["leaky_relu:0.1", "abs", "clip", "maxmin"])
def test_chains_take_an_activation(name):
    for net in drawn(strategies.networks(activation=name, min_hidden_layers=0), 130):
        assert net == chain_network(*net.to_weights(), parse_activation(name))


def test_hypothesis_itself_draws_and_shrinks_them():
    found = hypothesis.find(
        strategies.along_lines(strategies.networks(biases=st.integers(0, 3)), p=2),
        lambda case: case["net"].sizes[1] > 1,
    )
    assert found["net"].sizes == (1, 2, 2, 1)
