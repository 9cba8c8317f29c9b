from itertools import pairwise

import numpy as np
import pytest
import scipy.sparse

import ivtheory as iv
from ivtheory.linalg import Matrix, RationalArray
from ivtheory.networks import Activation, Affine, Input, Maximum
from property_tests.restriction.hostile import LAWS

ACTIVATIONS = [
    iv.PiecewiseLinear([(0, 0)], left_slope=0, right_slope=1),
    iv.PiecewiseLinear([(0, 0)], left_slope="0.1", right_slope=1),
    iv.PiecewiseLinear([(0, 0)], left_slope=-1, right_slope=1),
    iv.PiecewiseLinear([(-1, -1), (1, 1)]),
    iv.PiecewiseLinear([(0, 2)], left_slope=3, right_slope=3),
]


class Sampler:
    def __init__(self, law):
        self.law, self.random = law, np.random.default_rng(0)

    def __call__(self, *shape):
        return self.law(self.random, shape)

    def layers(self, widths, *count):
        weights = [self(*count, after, before) for before, after in pairwise(widths)]
        return weights, [self(*count, width) for width in widths[1:]]

    def lines(self, count, size):
        directions = self(count, size)
        directions[~directions.any(axis=1)] = 1
        return self(count, size), directions

    def graph(self):
        """A network of every kind of node, each of three units, that read any earlier ones."""
        random, nodes = self.random, [Input(3)]
        for index in range(1, random.integers(1, 9)):
            parents = (index - 1, *random.integers(index, size=random.integers(3)).tolist())
            kind = random.integers(5)
            if kind < 2:
                store = scipy.sparse.csr_array if kind else np.asarray
                weights = tuple(Matrix.of(store(self(3, 3))) for _ in parents)
                nodes.append(Affine(parents, weights, RationalArray.of(self(3))))
            elif kind < 4:
                chosen = random.integers(len(ACTIVATIONS), size=random.choice([1, 3]))
                nodes.append(Activation(parents[-1], tuple(ACTIVATIONS[i] for i in chosen)))
            else:
                nodes.append(Maximum(parents))
        return iv.Network(nodes)


@pytest.fixture(params=LAWS)
def sample(request):
    """Seeded arrays, lines and networks, under each law of weights in turn."""
    return Sampler(LAWS[request.param])
