"""A network that fails a user's own Hypothesis test is printed as code that makes it again."""

import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.vendor.pretty import pretty

import ivtheory as iv
from ivtheory import strategies

WEIGHTS = [[[0.1, "1/3"], [2**70, 1e-300]], [[-0.5, 3]]]


@pytest.mark.parametrize(
    "net",
    [
        iv.Network.from_weights(WEIGHTS[:1]),
        iv.maxmin_network([[[1], [-1]], [[1, "2/7"]]]),
        iv.load_network(
            {"0.weight": [[1], [2]], "1.weight": [[1, 3]]}, activation="maxmin:ascending"
        ),
        iv.Network.from_weights(
            [[[1]], [[2]]], activation=iv.PiecewiseLinear([(0, "1/3"), (1, 2)])
        ),
        iv.Network.from_weights(
            [[[1]], [[2]]], activation=iv.PiecewiseLinear((t, t * t) for t in range(30))
        ),
    ],
)
def test_each_kind_of_chain_is_made_again(net):
    assert eval(pretty(net)) == net


@settings(max_examples=40)
@given(st.one_of(strategies.networks(), strategies.graph_networks()))
def test_drawn_networks_are_made_again(net):
    assert eval(pretty(net)) == net


def test_a_failing_example_shows_its_weights():
    @given(strategies.networks())
    def claim(net):
        assert not any(net.evaluate([1] * net.input_size))

    with pytest.raises(AssertionError) as failure:
        claim()
    assert "iv.Network.from_weights([[[" in "".join(failure.value.__notes__)
