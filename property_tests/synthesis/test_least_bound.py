import math
import random
from fractions import Fraction

import pytest
from hypothesis import given, settings, strategies as st

import ivtheory as iv
from ivtheory.algebra import ABS, IDENTITY, clamp
from ivtheory.networks import relu_layers
from ivtheory.synthesis import FAMILIES

numbers = st.builds(Fraction, st.integers(-6, 6), st.sampled_from([1, 1, 2, 3]))
intervals = st.none() | st.lists(
    numbers | st.sampled_from([-math.inf, math.inf]), min_size=2, max_size=2, unique=True
).map(lambda ends: tuple(sorted(ends)))


@st.composite
def functions(draw):
    points = draw(st.dictionaries(numbers, numbers, min_size=1, max_size=7))
    f = iv.PiecewiseLinear(points.items(), left_slope=draw(numbers), right_slope=draw(numbers))
    return f + draw(st.sampled_from([0, 0, 9, -40])) * IDENTITY


def bound_of(net, family):
    return iv.lipschitz_bound(net, "paired" if family == "paired" else "atomic").value


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=70)
@given(functions(), intervals)
def test_the_net_computes_f_at_the_least_bound(family, f, interval):
    net = iv.synthesize(f, family, interval=interval)
    assert iv.restrict(net, [0], [1], interval=interval) == (f.compose(clamp(interval)),)
    assert bound_of(net, family) == iv.least_bound(f, family, interval=interval)
    if family != "maxmin":
        assert len(relu_layers(net)) == (3 if family == "atomic" else 2)


@pytest.mark.parametrize(
    ("f", "interval", "expected"),
    [
        (ABS, None, [2, 2, 1, 1]),
        (ABS, (0, 1), [1, 1, 1, 1]),
        (IDENTITY, None, [2, 2, 2, 1]),
        (IDENTITY, (-math.inf, 0), [1, 1, 1, 1]),
        (iv.maximum(IDENTITY, 2 * IDENTITY - 1), None, [3, 3, 3, 2]),
        (clamp((0, 1)), None, [1, 2, 1, 1]),
        (IDENTITY + 4 * clamp((0, 1)), None, [5, 8, 5, 5]),
        (0 * IDENTITY + 7, None, [0, 0, 0, 0]),
    ],
)
def test_known_prices(f, interval, expected):
    assert [iv.least_bound(f, family, interval=interval) for family in FAMILIES] == expected


@pytest.mark.parametrize("family", FAMILIES)
def test_weights_grow_linearly_with_the_knots(family):
    generator = random.Random(0)
    f = iv.PiecewiseLinear([(t, generator.randint(-50, 50)) for t in range(1500)], left_slope=3)
    net = iv.synthesize(f, family)
    stored = sum(w.products for node in net.nodes for w in getattr(node, "weights", ()))
    assert stored < 40 * 1500
    assert bound_of(net, family) == iv.least_bound(f, family)
    assert iv.restrict(net, [0], [1]) == (f,)


def test_bad_arguments_are_named():
    with pytest.raises(iv.IVTheoryError, match="did you mean 'maxmin'"):
        iv.synthesize(ABS, "max-min")
    with pytest.raises(iv.IVTheoryError, match="must be a PiecewiseLinear"):
        iv.least_bound("abs(t)")
    with pytest.raises(iv.IVTheoryError, match="reversed"):
        iv.least_bound(ABS, interval=(1, 0))
