"""Networks built to make float64 go wrong, and ordinary ones that must not look as if they were."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
import scipy.sparse

import ivtheory as iv
from property_tests.restriction.engines import COMPILED, NUMPY, measured_by
from property_tests.restriction.hostile import FAMILIES, trial

# More lines than would skip the pass with residues.
COPIES = 5


def intrinsic(net, point, direction, interval=(0, 1)):
    """I by the batch evaluator, once it has been checked against the exact engine."""
    (h,) = iv.restrict(net, point, direction, interval=interval)
    result = iv.batch_variability(net, [point] * COPIES, [direction] * COPIES, interval=interval)
    exact = float(iv.intrinsic_variability(h.derivative()))
    np.testing.assert_allclose(result.intrinsic, exact, rtol=1e-9, atol=0)
    job = measured_by(COMPILED.values(), net, ([point], [direction]), interval)
    assert job.is_open[0] or job.measures[0, 0, 0] == pytest.approx(exact, rel=1e-9, abs=0)
    return result.intrinsic[0, 0]


@pytest.mark.parametrize("seed", range(3 * len(FAMILIES)))
def test_hostile_networks_agree_with_the_exact_engine(seed):
    case = trial(seed, COPIES)
    result = iv.batch_variability(case.net, *case.lines, interval=case.interval)
    found = np.array([result.intrinsic, result.total, result.pieces, result.lip])
    assert case.errors(found).max() <= 1e-9


@pytest.mark.parametrize("depth", [3, 8, 10, 12, 20, 26, 30, 40])
def test_repeated_units_that_round_alike(depth):
    signs = np.repeat([1.0, -1.0], 8)
    first = np.array([[0.1, 0.2]] * 8 + [[0.3, 0.0]] * 8)
    middle = np.outer(signs, signs) / 4 + 1 / 16
    weights = [first, *[middle] * depth, np.eye(16)[:1]]
    net = iv.Network.from_weights(weights, [np.ones(16), *[None] * (depth + 1)])
    assert intrinsic(net, [0, 0], [1, 1]) > 0


@pytest.mark.parametrize("depth", [0, 200])
@pytest.mark.parametrize("large", [0, 2.0**54])
def test_a_long_row_that_rounds_one_way(depth, large):
    """At depth 200 only shadows bound errors. Beside the large term, they lose the rest alike."""
    row = np.concatenate([[large], np.full(2000, 0.1), [-large, 0.003 - 200]])
    weights = [scipy.sparse.csr_array(row[None]), *[[[1]]] * (depth + 1)]
    net = iv.Network.from_weights(weights, [[1], *[None] * (depth + 1)])
    assert intrinsic(net, np.zeros(len(row)), np.ones(len(row))) == pytest.approx(0.006)


def test_a_gap_that_underflows_and_is_then_amplified():
    weights = [[[1e-200], [1]], [[1e-200, 0], [0, 1]], [[1e200, 0], [0, 1]], [[1e200, 1]]]
    net = iv.Network.from_weights(weights, [[1e-200, 1], None, None, None])
    assert intrinsic(net, [0], [1]) == pytest.approx(4)


def near_miss(multiple):
    """Two kinks that cancel, a hair apart. Modulo any factor of `multiple` they coincide."""
    gap = Fraction(multiple, 2 ** (multiple.bit_length() + 70))
    return iv.Network.from_weights([[[1], [1]], [[1, -1]]], [[-1, -1 - gap], [0]])


def test_weights_cannot_be_built_for_the_primes():
    multiple = 1_048_571 * 1_048_549
    for _ in range(3):
        net = near_miss(multiple)
        assert intrinsic(net, [0], [1], None) == 2
        job = measured_by([], net, ([[0]], [[1]]))
        first, second = NUMPY["residues"](job).systems(job, np.arange(1)).primes
        assert multiple % first
        multiple *= first * second


def test_a_multiple_of_every_prime_in_range_confirms_no_tie():
    from flint import fmpz

    assert intrinsic(near_miss(int(fmpz.primorial_ui(2**20))), [0], [1], None) == 2


@pytest.mark.parametrize(("depth", "interval"), [(50, (0, 1)), (30, None)])
def test_a_deep_net_with_he_weights_needs_no_recheck(depth, interval):
    random, widths = np.random.default_rng(0), [16] * (depth + 1) + [1]
    weights = [random.normal(size=(b, a)) * np.sqrt(2 / a) for a, b in pairwise(widths)]
    net = iv.Network.from_weights(weights, [random.normal(size=b) / 10 for b in widths[1:]])
    result = iv.batch_variability(net, *random.normal(size=(2, 10, 16)), interval=interval)
    assert not result.rechecked.any()


def test_rechecked_marks_the_lines_with_a_close_call_and_no_others():
    net = iv.Network.from_weights([[[1, 0], [0, 1]], [[1, -1]]])
    points = [[-1, -1], [-1, -2], [-1, -1 - Fraction(1, 10**20)], [-2, -1], [-2, -2], [-3, -3]]
    result = iv.batch_variability(net, points, [[1, 1]] * len(points))
    assert result.intrinsic[:, 0].tolist() == [0, 2, 2, 2, 0, 0]
    assert result.rechecked.tolist() == [True, False, True, False, True, True]
