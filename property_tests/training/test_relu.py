import math
from itertools import combinations, pairwise

import numpy as np
import pytest

import ivtheory as iv
from ivtheory.training import Labelled, Settings
from ivtheory.training._architecture import Schedule
from ivtheory.training._estimates import estimate_bound, first_guesses
from ivtheory.training._relu import Relu, balanced

BOUNDS = [("atomic", math.inf), ("atomic", 2), ("path", math.inf), ("paired-sdp", math.inf)]
DEPTHS = [(4,), (4, 3), (3, 4, 2), (3, 3, 2, 3)]
INPUTS, CLASSES = 5, 3


def random_parameters(hidden, random):
    return [
        random.normal(size=shape)
        for width, height in pairwise([INPUTS, *hidden, CLASSES])
        for shape in ((height, width), height)
    ]


def batch_loss(settings, parameters, guesses, inputs, labels, strength=1):
    architecture = Relu(settings, Labelled.of(inputs, labels))
    return architecture.loss(parameters, guesses, inputs, labels, Schedule(1, strength))


def settled(settings, weights):
    guesses = first_guesses(settings, weights, np.random.default_rng(1))
    for _ in range(400):
        guesses = estimate_bound(settings, weights, guesses).guesses
    return estimate_bound(settings, weights, guesses).values


@pytest.mark.parametrize("hidden", DEPTHS)
@pytest.mark.parametrize(("method", "p"), BOUNDS)
@pytest.mark.parametrize("loss", [{}, {"penalty": 0.3}, {"margin": 0.05}])
def test_every_gradient_matches_finite_differences(finite_differences, hidden, method, p, loss):
    random = np.random.default_rng(0)
    settings = Settings(hidden=hidden, method=method, p=p, **loss)
    parameters = random_parameters(hidden, random)
    guesses = first_guesses(settings, parameters[::2], random)
    inputs, labels = random.normal(size=(7, INPUTS)), random.integers(CLASSES, size=7)

    def evaluate():
        return batch_loss(settings, parameters, guesses, inputs, labels, strength=0.7)

    for parameter, gradient in zip(parameters, evaluate().gradients, strict=True):
        differences = finite_differences(lambda: evaluate().value, parameter)
        np.testing.assert_allclose(gradient, differences, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("hidden", DEPTHS)
@pytest.mark.parametrize(("method", "p"), BOUNDS)
def test_the_estimate_settles_on_the_bound_that_is_certified(hidden, method, p):
    weights = random_parameters(hidden, np.random.default_rng(2))[::2]
    net = iv.Network.from_weights(weights)
    proved = [
        float(iv.lipschitz_bound(net, method, p=p, output=pair).value)
        for pair in combinations(range(CLASSES), 2)
    ]
    settings = Settings(hidden=hidden, method=method, p=p, margin=1)
    np.testing.assert_allclose(settled(settings, weights), proved, rtol=1e-3)


@pytest.mark.parametrize("p", [2, math.inf])
def test_the_papers_penalty_is_the_product_of_induced_norms(p):
    weights = random_parameters((4, 3), np.random.default_rng(3))[::2]
    expected = math.prod(np.linalg.norm(weight, p) for weight in weights)
    assert settled(Settings(hidden=(4, 3), p=p, penalty=1), weights) == pytest.approx([expected])


def test_the_margin_loss_raises_each_rival_logit():
    random = np.random.default_rng(4)
    parameters, point = random_parameters((4,), random), random.normal(size=(1, INPUTS))
    net = iv.Network.from_weights(parameters[::2], parameters[1::2])
    logits = net(point)[0]
    for rival in (0, 2):
        logits[rival] += 0.1 * float(iv.lipschitz_bound(net, "atomic", output=(1, rival)).value)
    found = batch_loss(Settings(hidden=(4,), margin=0.1), parameters, (), point, np.array([1]))
    assert found.value == pytest.approx(np.log(np.exp(logits).sum()) - logits[1])


@pytest.mark.parametrize(("method", "p"), BOUNDS)
def test_zero_weights_give_finite_gradients_and_keep_the_guesses(method, p):
    settings = Settings(hidden=(4,), method=method, p=p, margin=0.1)
    parameters = [0 * array for array in random_parameters((4,), np.random.default_rng(5))]
    guesses = first_guesses(settings, parameters[::2], np.random.default_rng(5))
    found = batch_loss(settings, parameters, guesses, np.ones((2, INPUTS)), np.array([0, 1]))
    assert all(np.isfinite(gradient).all() for gradient in found.gradients)
    for before, after in zip(guesses, found.carried, strict=True):
        np.testing.assert_array_equal(before, after)


@pytest.mark.parametrize("hidden", DEPTHS)
def test_balancing_keeps_the_function_and_brings_atomic_down_to_path(hidden):
    random = np.random.default_rng(6)
    parameters = random_parameters(hidden, random)
    parameters[0][0], parameters[1][0] = 0, 1
    before = iv.Network.from_weights(parameters[::2], parameters[1::2])
    after = iv.Network.from_weights(*balanced(parameters[::2], parameters[1::2]))
    points = random.normal(size=(50, INPUTS))
    np.testing.assert_allclose(after(points), before(points), atol=1e-9)
    path = iv.lipschitz_bound(before, "path", output=(0, 1)).value
    assert float(iv.lipschitz_bound(after, "atomic", output=(0, 1)).value / path) == pytest.approx(
        1
    )
