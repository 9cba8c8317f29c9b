import math

import numpy as np
import pytest
from scipy.sparse.linalg import svds

import ivtheory as iv
from ivtheory.linalg import (
    Axis,
    Convolution,
    Matrix,
    RationalArray,
    _padding,
    is_cheap_product,
    padded_norm,
    with_columns,
    zeros,
)
from ivtheory.networks import Activation, Affine, Input

MODES = "wrap", "reflect", "edge", "constant"


def padded(kernel, sides, widths, modes, *, stride=1, dilation=1, groups=1, random=None):
    """A convolution and its padding. With `random`, the inputs are shuffled and scaled."""
    channels = kernel.shape[1] * groups
    size = channels * math.prod(sides)
    order = np.arange(size) if random is None else random.permutation(size)
    sources = order.reshape(channels, *sides) + 1
    for axis, (width, mode) in enumerate(zip(widths, modes, strict=True), start=1):
        sources = np.pad(
            sources, [width if i == axis else (0, 0) for i in range(sources.ndim)], mode
        )
    axes = [
        Axis(length, taps, stride, dilation, 0, (length - (taps - 1) * dilation - 1) // stride + 1)
        for length, taps in zip(sources.shape[1:], kernel.shape[2:], strict=True)
    ]
    rows = np.flatnonzero(sources)
    factors = np.ones(channels) if random is None else random.choice([-2, 0.5, 1], channels)
    entries = rows, sources.ravel()[rows] - 1, factors[rows // sources[0].size]
    padding = Matrix.from_triplets((sources.size, size), *entries)
    return Convolution(RationalArray.of(kernel), axes, groups), padding


def whole_bound(convolution, padding, p):
    nodes = Input(padding.shape[1]), Affine((0,), (padding,), zeros(padding.shape[0]))
    nodes += Affine((1,), (convolution,), zeros(convolution.shape[0])), Activation(2)
    return iv.lipschitz_bound(iv.Network(nodes), p=p, output="all")


@pytest.mark.parametrize("is_tiled", [False, True])
def test_every_padded_convolution_is_held_to_its_matrix(is_tiled, monkeypatch):
    close = 0
    for seed in range(40):
        random = np.random.default_rng(seed)
        rank, groups, stride, dilation = map(int, random.integers(1, 3, 4))
        kernel = random.standard_normal((2 * groups, 2, *random.integers(1, 4, rank)))
        modes = [MODES[seed % 3]] * rank if seed % 2 else random.choice(MODES, rank)
        options = {"stride": stride, "dilation": dilation, "groups": groups, "random": random}
        sides, widths = random.integers(6, 12, rank), random.integers(0, 3, (rank, 2))
        convolution, padding = padded(kernel, sides, widths, modes, **options)
        if is_tiled:
            monkeypatch.setattr(_padding, "_MOST_PRODUCTS", convolution.products * 0.9)
        matrix = (convolution.floats @ padding.floats).toarray()
        for p in 1, math.inf, 2:
            found, norm = whole_bound(convolution, padding, p), np.linalg.norm(matrix, p)
            assert found.value >= norm * (1 - 1e-12), seed
        close += found.value < norm * (1.25 if is_tiled else 1.0001)
        if own := padded_norm(convolution, padding, 2):
            assert own.lower <= norm**2 * (1 + 1e-12), seed
    assert close > 22


@pytest.mark.parametrize("p", [1, 2, math.inf])
def test_a_circular_shift_of_a_large_image_has_the_norm_1(p):
    kernel = np.zeros((16, 16, 3, 3))
    kernel[:, :, 0, 0] = np.eye(16)
    maps = padded(kernel, (24, 24), [(1, 1)] * 2, ["wrap"] * 2)
    assert not is_cheap_product(*maps)
    assert 1 <= whole_bound(*maps, p).value < 1 + 1e-9


@pytest.mark.parametrize("mode", MODES)
def test_an_image_too_large_to_factor_loses_little(mode, monkeypatch):
    monkeypatch.setattr(_padding, "_MOST_PRODUCTS", 2**14)
    kernel = np.random.default_rng(0).standard_normal((2, 2, 3, 3))
    convolution, padding = padded(kernel, (48, 48), [(1, 1)] * 2, [mode] * 2)
    (norm,), _ = svds(convolution.floats @ padding.floats, 1, tol=1e-4, random_state=0)[1:]
    assert norm <= whole_bound(convolution, padding, 2).value < 1.15 * norm


def test_a_map_that_copies_pixels_otherwise_is_not_taken_for_a_padding():
    convolution, padding = padded(np.ones((2, 2, 3, 3)), (4, 4), [(1, 1)] * 2, ["wrap"] * 2)
    _, columns, _ = padding.triplets()
    for place, column, factor in (50, columns[44], 1), (0, columns[0], 3):
        picks, factors = columns.copy(), np.ones(len(columns))
        picks[place], factors[place] = column, factor
        assert padded_norm(convolution, Matrix.from_selection(picks, 32, factors), 2) is None


def test_a_few_columns_of_a_large_convolution_are_kept_without_writing_it_out():
    kernel = np.random.default_rng(0).standard_normal((32, 32, 3, 3))
    convolution = Convolution(RationalArray.of(kernel), [Axis(40, 3, 1, 1, 1, 40)] * 2, 1)
    is_kept, inputs = np.arange(convolution.shape[1]) % 5000 == 7, np.ones((1, 51_200))
    kept = with_columns(convolution, is_kept)
    assert np.allclose(kept.apply(inputs), convolution.apply(inputs * is_kept))
