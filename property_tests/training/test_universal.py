"""The MaxMin and min-max architectures."""

from fractions import Fraction

import numpy as np
import pytest

import ivtheory as iv
from ivtheory.training import ARCHITECTURES, Labelled, run_training, settings_for
from ivtheory.training._architecture import Schedule
from ivtheory.training._shifts import shift_some

SMALL = {"maxmin": (16, 16, 16), "min-max": (6,)}


def stripes(scale=1, offset=0):
    """Six stripes, 1 apart, of alternating classes. A ReLU net certifies at most 1/10 at all."""
    random = np.random.default_rng(0)
    places = np.arange(120) % 6
    inputs = np.column_stack([places, random.uniform(0, 2, 120)])
    return Labelled.of(inputs * scale + offset, places % 2)


def random_setup(name, hidden, margin):
    random = np.random.default_rng(0)
    samples = Labelled.of(random.normal(3, 2, (12, 5)), np.arange(12) % 3)
    architecture = ARCHITECTURES[name](settings_for(name, hidden=hidden, margin=margin), samples)
    parameters, carried = architecture.start(random)
    parameters = [array + random.normal(0, 0.03, array.shape) for array in parameters]
    return architecture, parameters, carried


@pytest.mark.parametrize(
    ("name", "hidden", "margin", "error"),
    [
        ("maxmin", (4, 6, 2), 0.5, 1e-6),
        ("maxmin", (8,), 0.5, 1e-6),
        # The min-max gradient leaves out the faintest pulls.
        ("min-max", (2,), 1, 0.02),
        ("min-max", (2,), 0.01, 0.02),
        ("min-max", (2, 3), 1, 0.02),
    ],
)
def test_every_gradient_matches_finite_differences(finite_differences, name, hidden, margin, error):
    architecture, parameters, carried = random_setup(name, hidden, margin)
    inputs, labels = architecture.samples.inputs, np.roll(architecture.samples.labels, 1)

    def evaluate():
        return architecture.loss(parameters, carried, inputs, labels, Schedule(0.4, 0.7))

    for parameter, gradient in zip(parameters, evaluate().gradients, strict=True):
        expected = finite_differences(lambda: evaluate().value, parameter)
        np.testing.assert_allclose(gradient, expected, atol=error * np.abs(expected).max() + 1e-8)


@pytest.mark.parametrize("hidden", [(4,), (2, 3)])
def test_dropping_terms_keeps_the_min_max_function_on_the_range_of_the_data(hidden):
    architecture, (offsets, biases), _ = random_setup("min-max", hidden, 1)
    offsets, biases = 3 * offsets, 0 * biases
    net = architecture.assemble(architecture.finish([offsets, biases], ()))
    assert net.sizes[1] < 0.8 * offsets.size
    low, high = architecture.samples.inputs.min(axis=0), architecture.samples.inputs.max(axis=0)
    shares = np.random.default_rng(1).uniform(-0.5, 1.5, (500, 5)).clip(0, 1)
    points, span = low + shares * (high - low), (high - low).max()
    signed = np.hstack([points - (low + high) / 2, (low + high) / 2 - points])
    units = (signed[:, None] + span * offsets).max(axis=2)
    expected = -units.reshape(500, 3, -1, hidden[0]).min(axis=3).mean(axis=2)
    np.testing.assert_allclose(net(points), expected, atol=1e-4)


@pytest.mark.parametrize("name", SMALL)
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1000, -70_000), (0.001, 1)])
def test_it_certifies_what_no_relu_network_can_in_any_units(name, scale, offset):
    samples = stripes(scale, offset)
    settings = settings_for(name, hidden=SMALL[name], margin=0.3 * scale, epochs=60, batch_size=12)
    found = iv.certify(
        run_training(samples, settings).network, samples.inputs, samples.labels, p=settings.p
    )
    assert found.accuracy(0.2 * scale) > 0.95


@pytest.mark.parametrize("hidden", [(3,), (3, 4)])
def test_a_min_max_network_has_the_bound_1_and_an_output_for_an_absent_class(hidden):
    samples = Labelled.of(stripes().inputs, 2 * stripes().labels)
    net = run_training(
        samples, settings_for("min-max", hidden=hidden, margin=0.3, epochs=2)
    ).network
    assert [iv.lipschitz_bound(net, output=output).value for output in range(3)] == [
        Fraction(1)
    ] * 3


@pytest.mark.parametrize("hidden", [(2, 2), (8, 4, 6)])
def test_a_maxmin_network_has_orthonormal_hidden_layers_after_huge_steps(hidden):
    settings = settings_for("maxmin", hidden=hidden, margin=0.3, epochs=3, learning_rate=2)
    weights, _ = run_training(stripes(), settings).network.to_weights()
    for weight in weights[:-1]:
        lengths = np.linalg.svd(np.array(weight, dtype=float), compute_uv=False)
        np.testing.assert_allclose(lengths, 1, atol=1e-6)


@pytest.mark.parametrize("name", SMALL)
def test_equal_samples_train_without_overflow(name):
    samples = Labelled.of(np.ones((6, 3)), np.arange(6) % 2)
    trained = run_training(samples, settings_for(name, hidden=(2,), margin=0.1, epochs=2))
    assert np.isfinite(trained.network(samples.inputs)).all()


def test_half_of_a_batch_moves_by_a_pixel_in_all_eight_directions():
    images = np.zeros((16, 3, 5))
    images[:, 1, 2] = 1
    shift_some(images.reshape(16, 15), (3, 5), step=3)
    expected = np.zeros((3, 5))
    expected[:, 1:4], expected[1, 2] = 1, 8
    np.testing.assert_array_equal(images.sum(axis=0), expected)
