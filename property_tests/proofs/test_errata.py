from fractions import Fraction

import numpy as np
import pytest

import ivtheory as iv


@pytest.mark.parametrize("n", [2, 4, 8, 32])
def test_the_cosine_networks_outgrow_the_spectral_bound_as_the_page_says(n):
    angles = np.pi * np.arange(1, n) / n
    cosines = np.sqrt(2 / n) * np.cos(np.outer(angles, np.arange(n) + 0.5))
    net = iv.Network.from_weights(
        [np.ones((n, 1)), -cosines, np.ones((1, n - 1))],
        [-np.arange(n), cosines[:, 0] / (4 * np.sin(angles / 2) ** 2), [0]],
    )
    (h,) = iv.restrict(net, [0], [1])
    k = iv.lipschitz_bound(net, "atomic", p=2).value
    assert float(k) == pytest.approx(np.sqrt(n * (n - 1)))
    assert (iv.intrinsic_variability(h.derivative()) / (2 * k)) ** 2 >= Fraction(n - 1, 8)
