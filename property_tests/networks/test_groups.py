from fractions import Fraction

import numpy as np
import pytest

import ivtheory as iv
from ivtheory.linalg import Matrix, RationalArray, zeros
from ivtheory.networks import (
    Activation,
    Affine,
    Input,
    Maximum,
    Pool,
    Sort,
    exact_outputs,
    float_values,
    pull_back,
)


def random_graph(random):
    """Mostly selections and maxima, so that some spell sorts and some only look as if they do."""
    nodes, sizes = [Input(4)], [4]

    def add(node):
        nodes.append(node)
        sizes.append(iv.Network(nodes).output_size)
        return len(nodes) - 1

    def select(parent, units, signs):
        weight = Matrix.from_selection(units, sizes[parent], signs)
        return add(Affine((parent,), (weight,), zeros(len(units))))

    def mix():
        parents = (len(nodes) - 1, int(random.integers(len(nodes))))
        weights = tuple(Matrix.of(random.integers(-3, 4, (6, sizes[i]))) for i in parents)
        add(Affine(parents, weights, RationalArray.of(random.integers(-2, 3, 6))))

    for kind in random.integers(7, size=6):
        parent = len(nodes) - 1 if random.random() < 0.7 else int(random.integers(len(nodes)))
        size = sizes[parent]
        order = random.permutation(size)
        if kind == 0 or size < 3:
            mix()
        elif kind == 1:
            add(Activation(parent))
        elif kind == 2:
            add(Sort(parent, order[: size // 3 * 3].reshape(-1, 3)))
        elif kind == 3:
            add(Pool.of_table(parent, random.integers(size, size=(4, random.integers(1, 6)))))
        elif kind == 4:
            signs = random.choice([-1, 1], (3, 4)) if random.random() < 0.5 else -np.ones((3, 4))
            add(Maximum(tuple(select(parent, random.integers(size, size=4), s) for s in signs)))
        else:
            pairs = order[: size // 2 * 2].reshape(-1, 2)[random.integers(size // 2, size=4)]
            signs = random.choice([-1, 1], 4)
            add(Maximum(tuple(select(parent, units, signs) for units in pairs.T)))
    if random.random() < 0.7:
        mix()
    return nodes


@pytest.mark.parametrize("seed", range(40))
def test_grouping_and_every_pass_agree(seed):
    random = np.random.default_rng(seed)
    nodes = random_graph(random)
    net = iv.Network(nodes)
    assert iv.Network(net.nodes) == net

    def spelled_out(place):
        return exact_outputs(nodes, RationalArray.of([place])).fractions()

    point, direction = random.integers(-5, 6, 4), random.integers(1, 4, 4) * [1, -1, 1, -1]
    functions = iv.restrict(net, point, direction)
    assert functions == iv.trace(net, point, direction)[-1]
    for t in map(Fraction, ["-7", "-1/3", "0", "5/4", "9"]):
        place = point + t * direction
        exact = net.evaluate(place)
        assert exact == spelled_out(place) == tuple(h(t) for h in functions)
        assert np.allclose(net([place.astype(float)])[0], np.array(exact, dtype=float))
    t, outer = 0.3141, random.normal(size=(1, net.output_size))
    values = float_values(net.nodes, (point + t * direction)[None])
    slopes = [float(h.derivative()(t)) for h in functions]
    assert np.allclose(pull_back(net.nodes, values, outer)[0] @ direction, outer @ slopes)


@pytest.mark.parametrize("first", [[[1], [-1]], [[1, 0], [0, 1]], [[2, 1], ["1/3", 5]]])
def test_a_maxmin_chain_has_one_node_for_each_sort(first):
    weights = [first, [[1, 0], [0, 1]], [[1, 0]]]
    net = iv.maxmin_network(weights)
    assert net.sizes == (len(first[0]), *[2] * 4, 1)
    kinds = [node.kind for node in net.nodes[1:]]
    assert kinds == ["affine", "sort", "affine", "sort", "affine"]
    assert iv.maxmin_network(*net.to_weights()) == net


@pytest.mark.parametrize("sign", [1, -1])
def test_a_pool_of_pairs_is_no_sort(sign):
    signed = Affine((1,), (Matrix.from_selection(range(4), 4, [sign] * 4),), zeros(4))
    nodes = Input(4), Activation(0), signed, Pool.of_table(2, np.arange(4).reshape(2, 2))
    assert iv.Network(nodes).nodes == nodes


def test_a_chain_gives_its_exact_weights_and_a_graph_is_refused():
    net = iv.Network.from_weights([[["1/3"], [0.5]], [[1, -1]]], [[1, 2], None])
    weights, biases = net.to_weights()
    assert weights[0].tolist() == [[Fraction(1, 3)], [Fraction(1, 2)]]
    weights[0][0, 0] = biases[0][0] = 7
    assert iv.Network.from_weights(*net.to_weights()) == net
    with pytest.raises(iv.IVTheoryError, match="only a chain"):
        iv.Network((*net.nodes, Maximum((0, 3)))).to_weights()


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        (Sort(0, [[0, 1], [1, 2]]), "sorts a unit twice"),
        (Sort(0, [[0, 3]]), "0 to 2"),
        (Pool(0, [0, 1], [0, 0, 2]), "starts that rise"),
        (Pool(0, [0, 1], [0, 1]), "starts that rise"),
        (Pool(0, [-1], [0, 1]), "0 to 2"),
    ],
)
def test_bad_groups_are_refused(node, cause):
    with pytest.raises(iv.IVTheoryError, match=cause):
        iv.Network((Input(3), node))


def test_the_graph_of_units_joins_each_group():
    graph = iv.Network((Input(3), Sort(0, [[2, 0]]), Pool(1, [0, 1], [0, 2]))).to_networkx(
        units=True
    )
    assert set(graph.predecessors((1, 0))) == {(0, 0), (0, 2)}
    assert set(graph.predecessors((1, 1))) == {(0, 1)}
    assert set(graph.predecessors((2, 0))) == {(1, 0), (1, 1)}
