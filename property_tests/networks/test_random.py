import numpy as np
import pytest

from ivtheory.networks import WEIGHT_LAWS, random_layers


def layers(law):
    return random_layers(np.random.default_rng(0), law, (2, 5, 5, 3), 2000)


@pytest.mark.parametrize("law", WEIGHT_LAWS)
def test_layers_have_the_widths_and_no_preferred_sign(law):
    weights, biases = layers(law)
    assert [weight.shape for weight in weights] == [(2000, 5, 2), (2000, 5, 5), (2000, 3, 5)]
    assert [bias.shape for bias in biases] == [(2000, 5), (2000, 5), (2000, 3)]
    assert all(abs(weight.mean(axis=0)).max() < 0.1 for weight in weights)


def test_each_law_is_as_documented():
    assert layers("gaussian")[0][1].var() == pytest.approx(1 / 5, rel=0.05)
    assert set(np.unique(layers("integer")[0][1])) == {-1, 0, 1}
    assert (layers("sparse")[0][1] == 0).mean() == pytest.approx(0.5, abs=0.02)
    for weight in layers("orthogonal")[0]:
        assert np.allclose(np.linalg.svd(weight, compute_uv=False), 1)
