import math
from fractions import Fraction
from itertools import product

import flint
import numpy as np
import pytest

import ivtheory as iv
from ivtheory.linalg import (
    Axis,
    Convolution,
    Matrix,
    Pixels,
    RationalArray,
    Scaled,
    absolute_norm,
    composed,
    diagonal,
    repeated,
    semidefinite_slack,
    squared_spectral_norm,
)
from ivtheory.linalg._fourier import fourier_norm


def convolution(random, *, scale=1 / 3):
    axes = []
    for _ in range(random.integers(1, 3)):
        length, kernel, stride, dilation, windows = random.integers(1, [7, 4, 4, 3, 6]).tolist()
        axes.append(Axis(length, kernel, stride, dilation, int(random.integers(3)), windows))
    groups, filters, depth = random.integers(1, 3, 3).tolist()
    shape = groups * filters, depth, *(axis.kernel for axis in axes)
    kernel = RationalArray.of(random.integers(-3, 4, shape).astype(object) * scale)
    return Convolution(kernel, axes, groups)


def by_definition(conv):
    kernel = conv.coefficients.fractions()
    windows, lengths = ([getattr(a, name) for a in conv.axes] for name in ("windows", "length"))
    matrix = np.zeros((len(kernel), *windows, conv.channels[1], *lengths), dtype=object)
    for (out, channel, *taps), window in product(np.ndindex(kernel.shape), np.ndindex(*windows)):
        triples = zip(conv.axes, window, taps, strict=True)
        place = [w * axis.stride - axis.before + t * axis.dilation for axis, w, t in triples]
        if all(0 <= index < length for index, length in zip(place, lengths, strict=True)):
            first = out // (len(kernel) // conv.groups) * kernel.shape[1]
            matrix[(out, *window, first + channel, *place)] = kernel[(out, channel, *taps)]
    return matrix.reshape(conv.shape)


def maps(seed):
    random = np.random.default_rng(seed)
    conv = convolution(random, scale=Fraction(1, 3))
    matrix = by_definition(conv)
    dense = Matrix.of(matrix)
    picks, factors = random.integers(4, size=6), random.choice([-2, 1, 3], 6)
    for linear, entries in [
        (conv, matrix),
        (dense, matrix),
        (Matrix.from_triplets(dense.shape, *dense.triplets()), matrix),
        (Matrix.from_selection(picks, 4, factors), (np.eye(4, dtype=int)[picks].T * factors).T),
    ]:
        yield linear, entries.astype(object)
        yield linear.transpose(), entries.T.astype(object)


@pytest.mark.parametrize("seed", range(20))
def test_every_kind_of_map_acts_as_its_matrix(seed):
    random = np.random.default_rng(seed)
    for linear, entries in maps(seed):
        height, width = linear.shape
        inputs, outputs = random.integers(-9, 9, (9, width)), random.integers(-9, 9, (2, height))
        floats = entries.astype(float)
        assert np.allclose(linear.apply(inputs * 1.0), inputs @ floats.T)
        assert np.allclose(linear.apply_transposed(outputs * 1.0), outputs @ floats)
        exact = abs(linear).apply_exactly(Scaled(inputs.astype(object), 7))
        assert list(exact.fractions()) == [Fraction(x) / 7 for x in (inputs @ abs(entries).T).flat]
        assert list(linear.rows([height - 1, 0]).fractions()) == list(entries[[-1, 0]].flat)
        assert list(linear.columns(np.array([width - 1])).fractions()) == list(entries[:, -1])
        assert (linear.fractions() == entries).all()
        assert linear == Matrix.of(entries)
        assert hash(linear) == hash(Matrix.of(entries))
        assert (-linear == linear) == (not entries.any())
        assert linear.fan_in >= (entries != 0).sum(axis=1).max()
        assert linear.products >= linear.nonzero_count == (entries != 0).sum()
        for axis in (0, 1):
            assert absolute_norm(linear, axis) == abs(entries).sum(axis=axis).max()
        square = np.linalg.norm(floats, 2) ** 2
        assert math.isclose(squared_spectral_norm(linear).value, square, rel_tol=1e-4)


def test_a_convolution_with_one_tap_has_the_norm_of_its_channel_matrix():
    kernel = RationalArray.of(np.array([[3, 4], [3, 4]]).reshape(2, 2, 1, 1))
    conv = Convolution(kernel, [Axis(300, 1, 2, 1, 1, 150)] * 2, 1)
    for linear in conv, conv.transpose():
        assert squared_spectral_norm(linear).lower == squared_spectral_norm(linear).value == 50
    assert squared_spectral_norm(Convolution(kernel, [Axis(1, 1, 2, 1, 1, 2)] * 2, 1)).value == 0


@pytest.mark.parametrize("seed", range(40))
def test_a_convolution_of_a_few_pixels_is_that_of_the_whole_images(seed):
    random = np.random.default_rng(seed)
    conv = convolution(random)
    conv = Convolution(conv.coefficients, conv.axes, 1)
    matrix = by_definition(conv).astype(float)
    for linear, entries in (conv, matrix), (conv.transpose(), matrix.T):
        images = random.normal(size=(2, 5, linear.shape[1])) * (random.random((5, 1)) < 0.8)
        images *= random.random(images.shape[1:]) < 0.2
        found = linear.apply_to_pixels(Pixels.of(images, linear.areas[1]))
        assert np.allclose(found.write_into(np.zeros((2, 5, len(entries)))), images @ entries.T)


@pytest.mark.parametrize("seed", range(10))
def test_a_convolution_stays_one_when_channels_are_scaled_or_it_is_repeated(seed):
    conv = convolution(np.random.default_rng(seed))
    for linear in conv, conv.transpose():
        left, right = (
            np.repeat(np.arange(channels) - 1, size // channels)
            for channels, size in zip(linear.channels, linear.shape, strict=True)
        )
        scaled = composed(diagonal(RationalArray.of(left)), linear)
        scaled = composed(scaled, diagonal(RationalArray.of(right)))
        twice = repeated(linear, 2)
        assert isinstance(scaled, Convolution)
        assert isinstance(twice, Convolution)
        assert (scaled.fractions() == left[:, None] * linear.fractions() * right).all()
        assert (twice.fractions() == np.kron(np.eye(2, dtype=int), linear.fractions())).all()


def test_the_fourier_bound_encloses_the_norm():
    random = np.random.default_rng(0)
    for _ in range(150):
        conv = convolution(random)
        norm, bound = np.linalg.norm(conv.to_array().floats, 2), fourier_norm(conv)
        assert bound.lower <= norm * (1 + 1e-14)
        assert norm <= bound.value


@pytest.mark.parametrize("stride", [1, 2])
def test_the_fourier_bound_is_close_on_a_large_image(stride):
    kernel = RationalArray.of(np.random.default_rng(0).uniform(-1, 1, (3, 2, 3, 3)))
    bound = fourier_norm(Convolution(kernel, [Axis(40, 3, stride, 1, 1, 40 // stride)] * 2, 1))
    assert bound.value < 1.05 * bound.lower


def test_the_fourier_bound_is_the_same_at_any_precision_of_the_callers():
    for seed in range(8):
        conv = convolution(np.random.default_rng(seed))
        with flint.ctx.workprec(2):
            coarse = fourier_norm(conv)
        assert coarse == fourier_norm(conv), seed


def test_dense_storage_that_is_mostly_zeros_is_used_as_sparse():
    assert Matrix.of(np.eye(200)).products == 200
    assert Matrix.of(np.tri(200)).products == 200 * 200


def test_the_semidefinite_test_accepts_no_negative_eigenvalue():
    assert 0 < semidefinite_slack(np.array([[2.0, 1.0], [1.0, 2.0]])) < 1e-13
    assert semidefinite_slack(np.array([[1.0, 2.0], [2.0, 1.0]])) is None
    # Floats factor this matrix, although its determinant is negative.
    nearly = np.array([[3.0, 1.0], [1.0, 1 / 3]])
    slack = semidefinite_slack(nearly)
    assert slack is None or (3 + slack) * (Fraction(1 / 3) + slack) >= 1


def test_a_kernel_that_does_not_suit_its_axes_is_refused():
    with pytest.raises(iv.IVTheoryError, match="does not suit"):
        Convolution(RationalArray.of(np.ones((2, 1, 3))), [Axis(5, 2, 1, 1, 0, 4)], 1)


@pytest.mark.parametrize(
    "scale", [Fraction(2) ** power for power in (0, -880, 880)] + [Fraction(1, 3)]
)
def test_large_exact_products_by_digits_are_exact(scale):
    random = np.random.default_rng(0)
    entries = random.normal(size=(40, 50)) * 2.0 ** random.integers(-70, 70, (40, 50))
    entries[0], entries[1] = 0, 2.0**80 - 2.0**27
    linear = Matrix.of(RationalArray.of(entries).fractions() * scale)
    inputs = random.integers(-9, 9, (20, 50)).astype(object) * 7**90
    inputs[0], inputs[1] = -(2**255), 2**255 - 1
    numerators, denominator = linear.to_array().integers
    images = linear.apply_exactly(Scaled(inputs, 1))
    assert (images.integers == inputs.dot(numerators.T)).all()
    assert images.denominator == denominator
