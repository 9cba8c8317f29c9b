from hypothesis import given, settings, strategies as st

import ivtheory as iv
from ivtheory.strategies import along_lines, graph_networks, intervals, networks

CHAINS = st.sampled_from(["relu", "maxmin", "clip", "leaky_relu:-2"]).flatmap(
    lambda name: networks(activation=name, outputs=2)
)


@settings(max_examples=60)
@given(along_lines(CHAINS | graph_networks()), intervals())
def test_a_tiny_net_agrees_with_the_general_engine(line, interval):
    assert iv.restrict(**line, interval=interval) == iv.trace(**line, interval=interval)[-1]
