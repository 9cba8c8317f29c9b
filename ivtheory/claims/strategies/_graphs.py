"""The strategy for networks that are not chains."""

from hypothesis import strategies as st

from ivtheory._support import require_integer
from ivtheory.algebra import ABS, RELU, clamp, leaky_relu
from ivtheory.claims.strategies._functions import functions
from ivtheory.claims.strategies._numbers import rows
from ivtheory.linalg import Matrix, RationalArray
from ivtheory.networks import Activation, Affine, Input, Maximum, Network, Node

_ACTIVATIONS = st.sampled_from([RELU, leaky_relu("1/10"), clamp((0, 1)), ABS]) | functions(
    max_knots=3
)


def graph_networks(*, max_nodes: int = 5, outputs: int = 1) -> st.SearchStrategy[Network]:
    """Networks with skip connections, maxima and any activation, up to three units wide.

    `max_nodes` counts the nodes between the input and the last affine map.
    """
    most = require_integer(max_nodes, "max_nodes", least=1)
    return _graphs(most, require_integer(outputs, "outputs", least=1))


@st.composite
def _graphs(draw: st.DrawFn, max_nodes: int, outputs: int) -> Network:
    width = draw(st.integers(1, 3))
    nodes: list[Node] = [Input(width)]

    def parents(least: int) -> tuple[int, ...]:
        last = len(nodes) - 1
        others = draw(st.lists(st.integers(0, last), min_size=least - 1, max_size=least))
        return (last, *others)

    def affine_map(height: int) -> Affine:
        sources = parents(1)
        maps = tuple(Matrix.of([draw(rows(width)) for _ in range(height)]) for _ in sources)
        return Affine(sources, maps, RationalArray.of(draw(rows(height))))

    kinds = st.sampled_from(["affine", "activation", "maximum"])
    for kind in draw(st.lists(kinds, min_size=1, max_size=max_nodes)):
        if kind == "affine":
            nodes.append(affine_map(width))
        elif kind == "activation":
            nodes.append(Activation(len(nodes) - 1, (draw(_ACTIVATIONS),)))
        else:
            nodes.append(Maximum(parents(2)))
    return Network((*nodes, affine_map(outputs)))
