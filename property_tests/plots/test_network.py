import numpy as np
import pytest

import ivtheory as iv
from ivtheory.linalg import Matrix, RationalArray
from ivtheory.networks import Activation, Affine, Input, Pool, Sort
from ivtheory.plots import plot_network
from ivtheory.scenes._wiring import Edge, edge_paths, wiring_of, without_idle_units
from property_tests.plots.legibility import faults, words


def test_each_unit_shows_its_variability_beside_its_ceiling():
    # relu(t) - relu(-t) is t, whose I is 2, although two paths allow 4.
    figure = plot_network(iv.Network.from_weights([[[1], [-1]], [[1, -1]]], [[0, 0], [5]]))
    shown = words(figure)
    assert [text for text in shown if text[0].isdigit() and "≤" in text] == ["2 ≤ 2"] * 3 + [
        "2 ≤ 4"
    ]
    assert {"The output has I = 2; its ceiling is 4", "bias 5", "−1"} <= set(shown)
    assert faults(figure) == []


def test_a_wide_net_says_how_many_units_it_shows():
    chance = np.random.default_rng(0)
    net = iv.Network.from_weights([chance.normal(size=shape) for shape in [(60, 30), (3, 60)]])
    figure = plot_network(net, np.zeros(30), chance.normal(size=30), interval=(-1, 1))
    assert {"input 24 of 30", "ReLU 24 of 60"} <= set(words(figure))
    assert faults(figure) == []


def test_a_deep_net_stays_legible():
    assert faults(plot_network(iv.Network.from_weights([[[1]]] * 40))) == []


def test_a_maxmin_layer_is_one_column():
    net = iv.maxmin_network([[[1], [-1]], [[1, 0]]])
    assert [column.kind for column in wiring_of(net).columns] == [
        "input",
        "linear",
        "MaxMin",
        "output",
    ]


def test_a_skip_connection_is_an_edge():
    one, zero = Matrix.of([[1]]), RationalArray.of([0])
    net = iv.Network(
        (Input(1), Affine((0,), (one,), zero), Activation(1), Affine((1, 2), (one, one), zero))
    )
    edges = {(edge.source[0], edge.target[0]) for edge in wiring_of(net).edges}
    assert edges == {(0, 1), (1, 2), (1, 3), (2, 3)}
    assert faults(plot_network(net)) == []


def test_a_sort_and_a_pool_read_their_groups():
    spread = Affine((0,), (Matrix.of([[1], [-1], [2], [3]]),), RationalArray.of([0, 0, 1, 2]))
    net = iv.Network((Input(1), spread, Sort(1, [[0, 1, 3]]), Pool(2, [0, 2, 3], [0, 2, 3])))
    wiring = wiring_of(net)
    assert [column.kind for column in wiring.columns] == ["input", "linear", "sort", "max"]
    edges = {(*edge.target, edge.source[1]) for edge in wiring.edges if edge.target[0] > 1}
    sorting = {(2, i, j) for i in (0, 1, 3) for j in (0, 1, 3)} | {(2, 2, 2)}
    assert edges == sorting | {(3, 0, 0), (3, 0, 2), (3, 1, 3)}


def test_a_maxmin_net_is_drawn_as_its_tournament():
    # min(max(t, -t), max(2t, 1)): the copying layer and the three losers are idle.
    weights = [[[1], [-1], [2], [0]], [[1, 0, 0, 0], [0, 0, 1, 0]], [[0, 1]]]
    wiring = without_idle_units(wiring_of(iv.maxmin_network(weights, [[0, 0, 0, 1], None, None])))
    assert [len(column.units) for column in wiring.columns] == [1, 4, 2, 1, 1]
    assert len(wiring.edges) == 3 + 4 + 2 + 1


def test_refusals():
    with pytest.raises(iv.IVTheoryError, match="needs a direction"):
        plot_network(iv.Network.from_weights([[[1, 1]]]))
    with pytest.raises(iv.LimitError, match="the limit is 64"):
        plot_network(iv.Network.from_weights([[[1]]] * 70))


def test_an_edge_that_skips_columns_passes_between_the_units_of_each():
    sizes = 1, 3, 2, 1
    places = {
        (node, unit): (node / 3, 0.5 + ((size - 1) / 2 - unit) / 3)
        for node, size in enumerate(sizes)
        for unit in range(size)
    }
    edges = [Edge(a, b) for a in places for b in places if a[0] < b[0]]
    for edge, path in zip(edges, edge_paths(edges, places, 0.08), strict=True):
        assert len(path) == 2 * (edge.target[0] - edge.source[0])
        for x, y in places.values():
            across = np.linspace(x - 0.079, x + 0.079, 9)
            heights = np.interp(across, *zip(*path, strict=True), left=9, right=9)
            assert (abs(heights - y) > 0.4 / 3).all()
