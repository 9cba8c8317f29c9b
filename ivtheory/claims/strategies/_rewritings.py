"""Strategies for networks that compute a given function, in more ways than the cheapest."""

from hypothesis import strategies as st

from ivtheory.claims.strategies._numbers import positive_rationals, rationals
from ivtheory.networks import Network, relu_layers


@st.composite
def rewritings(draw: st.DrawFn, nets: st.SearchStrategy[Network]) -> Network:
    """A ReLU chain with some hidden units split in two and rescaled, which keeps its function."""
    layers = relu_layers(draw(nets)) or ()
    weights = [layer.weights[0].fractions().tolist() for layer in layers]
    biases = [layer.bias.fractions().tolist() for layer in layers]
    for _ in range(draw(st.integers(0, 3))):
        depth = draw(st.integers(0, len(layers) - 2))
        unit = draw(st.integers(0, len(biases[depth]) - 1))
        scale, share = draw(positive_rationals()), draw(rationals())
        weights[depth].append([scale * weight for weight in weights[depth][unit]])
        biases[depth].append(scale * biases[depth][unit])
        for row in weights[depth + 1]:
            row.append(share * row[unit] / scale)
            row[unit] *= 1 - share
    return Network.from_weights(weights, biases)
