import math
import pickle
from fractions import Fraction

import networkx
import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, strategies as st

import ivtheory as iv
from ivtheory.linalg import Matrix, RationalArray
from ivtheory.networks import Activation, Affine, Input, Maximum


def test_weights_keep_their_exact_values():
    net = iv.Network.from_weights([[[2**60 + 1, 0.5, "1/3"]]], [["0.1"]])
    assert net.evaluate([1, 2, 3]) == (2**60 + 3 + Fraction(1, 10),)


def test_a_network_does_not_follow_changes_to_the_arrays_it_was_made_of():
    weight = np.ones((1, 1))
    net = iv.Network.from_weights([weight])
    weight[0, 0] = 5
    assert net([[1.0]]).tolist() == [[1.0]]
    assert pickle.loads(pickle.dumps(net)) == net


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=8))
def test_floats_become_integers_over_the_least_denominator(values):
    for entries in (values, values * 70):
        integers, denominator = RationalArray.of(np.array(entries)).integers
        assert [Fraction(n, denominator) for n in integers] == list(map(Fraction, entries))
        assert math.gcd(denominator, *integers) == 1


def test_sparse_and_dense_weights_agree():
    random = np.random.default_rng(0)
    weights = [random.integers(-1, 2, shape) * 0.3 for shape in [(5, 4), (2, 5)]]
    dense = iv.Network.from_weights(weights)
    sparse = iv.Network.from_weights([scipy.sparse.csr_array(weight) for weight in weights])
    inputs = random.normal(size=(6, 2, 2))
    expected = np.maximum(inputs.reshape(6, 4) @ weights[0].T, 0) @ weights[1].T
    assert dense == sparse
    assert dense(inputs) == pytest.approx(expected)
    assert sparse(inputs) == pytest.approx(expected)
    assert dense.evaluate(inputs[0]) == sparse.evaluate(inputs[0])


def test_repeated_sparse_entries_are_added_exactly():
    matrix = Matrix.from_triplets((1, 2), [0, 0, 0, 0], [1, 1, 0, 0], [0.1, 0.2, 1, -1])
    assert matrix.fractions().tolist() == [[0, Fraction(0.1) + Fraction(0.2)]]


def test_the_forward_pass_leaves_inputs_and_shared_nodes_alone():
    identity = Matrix.of([[1]])
    net = iv.Network(
        (Input(1), Activation(0), Affine((0, 1), (identity, identity), RationalArray.of([0])))
    )
    inputs = np.array([[-2.0], [3.0]])
    assert net(inputs).tolist() == [[-2], [6]]
    assert inputs.tolist() == [[-2], [3]]


def test_maxmin_sorts_pairs():
    net = iv.maxmin_network([np.eye(4), np.eye(4)])
    assert net([[1, 2, 4, 3]]).tolist() == [[2, 1, 4, 3]]
    with pytest.raises(iv.IVTheoryError, match="pairs"):
        iv.maxmin_network([np.eye(3), np.eye(3)])


def test_graphs():
    net = iv.examples.figure_2()
    assert list(net.to_networkx().edges) == [(0, 1), (1, 2), (2, 3)]
    units = net.to_networkx(units=True)
    paths = networkx.all_simple_paths(units, (0, 0), (3, 0))
    assert sorted(units.edges[path[0], path[1]]["weight"] for path in paths) == [-1, 1]


def test_the_examples_are_what_they_say():
    def slopes(net):
        return iv.restrict(net, [0], [1])[0].slopes

    assert slopes(iv.examples.figure_2()) == (-1, 1)
    assert slopes(iv.examples.figure_4()) == (1, 0, 1)
    assert [slopes(iv.examples.figure_5(f)) for f in "abcd"] == [(0, 1), (1, 0), (0, -1), (-1, 0)]
    assert slopes(iv.examples.spectral_witness()) == (-2, -1, 0, -1, 1)
    assert slopes(iv.examples.sawtooth(3)) == (0, *[8, -8] * 4, 0)
    net = iv.examples.cosine_net(32)
    variability = iv.intrinsic_variability(iv.restrict(net, [0], [1])[0].derivative())
    assert round(float(variability / 2 / iv.lipschitz_bound(net, "atomic", p=2).value), 2) == 2.52


@pytest.mark.parametrize(
    ("weights", "biases", "message"),
    [
        ([[[1, math.nan]]], None, r"weights\[0\]\[0, 1\] is nan"),
        ([np.array([[math.inf]])], None, "must be finite"),
        ([[[1]]], [["1e999999999"]], r"biases\[0\]\[0\].*exponent"),
        ([[[1, 2], [3]]], None, "different lengths"),
        ([[[1], [2]], [[1, 2, 3]]], None, "the layer before it has 2 units"),
        ([[[1], [2]]], [[1]], r"must be \(2,\)"),
        ([[1, 2]], None, "must be a matrix"),
        ([np.array([[1j]])], None, "rational"),
        ([], None, "at least one layer"),
        ([[[1]]], [], "1 weights and 0 biases"),
    ],
)
def test_bad_weights_are_refused(weights, biases, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        iv.Network.from_weights(weights, biases)


def test_bad_graphs_and_inputs_are_refused():
    with pytest.raises(iv.IVTheoryError, match="earlier nodes"):
        iv.Network((Input(1), Maximum((0, 1))))
    with pytest.raises(iv.IVTheoryError, match=r"must be \(n, 1\)"):
        iv.examples.figure_2()([[1, 2]])
    with pytest.raises(iv.IVTheoryError, match="finite"):
        iv.examples.figure_2()(np.array([[1.0], [math.nan]]))
    with pytest.raises(iv.IVTheoryError, match=r"must be \(3, out, 2\)"):
        iv.NetworkStack.from_weights([np.ones((3, 2, 1)), np.ones((4, 1, 2))])
