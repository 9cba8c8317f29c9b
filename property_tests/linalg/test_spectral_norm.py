from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq_mat, fmpq_poly

from ivtheory.algebra import to_fmpq
from ivtheory.linalg import Matrix, _float_norm, squared_spectral_norm
from property_tests.bounds.graphs import SCALES, convolution, entries, matrix, pick


def is_at_least_the_square(number, weight):
    """Whether number I - W^T W has no negative eigenvalue, exactly."""
    exact = fmpq_mat([[to_fmpq(entry) for entry in row] for row in weight.fractions()])
    shifted = (exact.transpose() * exact).charpoly()(fmpq_poly([to_fmpq(number), 1]))
    return all(coefficient >= 0 for coefficient in shifted.coeffs())


def assert_encloses(weight, gap):
    square = squared_spectral_norm(weight)
    assert is_at_least_the_square(square.value, weight)
    assert not square.value or not is_at_least_the_square(
        square.lower * (1 - Fraction(1, 10**40)), weight
    )
    assert square.value <= square.lower * (1 + Fraction(gap))


@pytest.mark.parametrize(("sides", "gap", "count"), [((1, 7), 1e-13, 200), ((13, 17), 1e-9, 25)])
def test_the_enclosure_holds_exactly_at_any_scale(sides, gap, count):
    for seed in range(count):
        random = np.random.default_rng(seed)
        shape = tuple(random.integers(*sides, 2).tolist())
        weight = matrix(random, shape, pick(random, SCALES))
        assert_encloses(weight, 1e-5 if weight.is_sparse and sides[0] > 1 else gap)


def test_awkward_spectra():
    random = np.random.default_rng(0)
    rotation = np.linalg.qr(random.standard_normal((14, 14)))[0]
    mixed = random.standard_normal((14, 14)) * np.geomspace(1e-40, 1e40, 14)
    for dense in (rotation, np.full((14, 20), 0.1), mixed, np.zeros((14, 14)), 5e-324 * np.tri(14)):
        assert_encloses(Matrix.of(dense), 1e-9)


def test_rational_norms_are_exact():
    assert squared_spectral_norm(Matrix.of([["3/5", "4/5"], ["-4/5", "3/5"]])).value == 1
    pooling = Matrix.from_triplets((500, 2000), np.arange(2000) // 4, range(2000), [0.25] * 2000)
    square = squared_spectral_norm(pooling)
    assert square.lower == square.value == Fraction(1, 4)


def test_a_factorisation_in_many_blocks_holds_exactly(monkeypatch):
    monkeypatch.setattr(_float_norm, "_LEAST_BLOCK", 2)
    band = np.triu(np.tril(entries(np.random.default_rng(0), (40, 40)), 1), -1)
    assert_encloses(Matrix.from_triplets((40, 40), *Matrix.of(band).triplets()), 1e-5)


def test_a_wrong_estimate_or_factor_cannot_give_a_low_bound(monkeypatch):
    weight = Matrix.of(entries(np.random.default_rng(0), (14, 14)))
    monkeypatch.setattr(_float_norm, "_top_vector", lambda tall, gram: np.eye(14)[0])
    assert is_at_least_the_square(squared_spectral_norm(weight).value, weight)
    monkeypatch.setattr("scipy.linalg.cholesky", lambda block, **_: np.eye(14) / 100)
    assert is_at_least_the_square(squared_spectral_norm(weight).value, weight)


@pytest.mark.parametrize("limit", [None, "MAX_BLOCK_CUBES", "MAX_GRAM_PRODUCTS"])
def test_a_convolution_gets_its_true_norm_or_a_notice(limit, monkeypatch):
    if limit:
        monkeypatch.setattr(_float_norm, limit, 0)
    sparse = convolution(0, 12, 3, 4)
    truth = np.linalg.norm(sparse.toarray(), 2) ** 2
    square = squared_spectral_norm(Matrix.of(sparse))
    assert square.lower <= truth <= square.value <= truth * (10 if limit else 1.0001)
    assert bool(square.notices) == bool(limit)


def test_a_convolution_too_large_to_make_dense():
    from scipy import sparse

    size = 100_000
    differences = sparse.eye_array(size) - sparse.eye_array(size, k=1)
    square = squared_spectral_norm(Matrix.of(differences))
    assert square.lower <= 4 * np.cos(np.pi / (2 * size + 1)) ** 2 <= square.value <= 4.004
