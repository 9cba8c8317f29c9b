"""The state of a run, and one epoch of Adam on it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from ivtheory.training._estimates import Array, first_guesses
from ivtheory.training._loss import batch_loss
from ivtheory.training._settings import Settings

_MEAN_DECAY, _SQUARE_DECAY, _FLOOR = 0.9, 0.999, 1e-8
_NEGLIGIBLE = 1e-18


@dataclass(frozen=True)
class Epoch:
    """The mean loss and the accuracy over an epoch's batches, each taken before its step."""

    loss: float
    accuracy: float


@dataclass
class State:
    """All that the next epoch depends on. Its shuffle comes from the seed and its number."""

    parameters: list[Array]
    means: list[Array]
    squares: list[Array]
    guesses: tuple[Array, ...]
    history: list[Epoch] = field(default_factory=list)

    def arrays(self) -> list[Array]:
        return [*self.parameters, *self.means, *self.squares, *self.guesses]


def first_state(settings: Settings, inputs: int, classes: int) -> State:
    random = np.random.default_rng([settings.seed, 0])
    parameters: list[Array] = []
    for width, height in pairwise([inputs, *settings.hidden, classes]):
        weight = random.uniform(-1, 1, (height, width)) / math.sqrt(width)
        parameters += weight.astype(np.float32), np.zeros(height, np.float32)
    means, squares = ([np.zeros_like(array) for array in parameters] for _ in range(2))
    return State(parameters, means, squares, first_guesses(settings, parameters[::2], random))


def steps_per_epoch(settings: Settings, samples: int) -> int:
    return -(-samples // settings.batch_size)


def run_epoch(
    state: State, settings: Settings, inputs: Array, labels: Array, on_step: Callable[[int], None]
) -> bool:
    """Advance the state by an epoch. False, and a spoilt state, if a number left float32."""
    steps = steps_per_epoch(settings, len(labels))
    total, done = steps * settings.epochs, steps * len(state.history)
    order = np.random.default_rng([settings.seed, 1 + len(state.history)]).permutation(len(labels))
    loss, correct = 0.0, 0
    with np.errstate(all="ignore"):
        for step, batch in enumerate(np.array_split(order, steps), start=done + 1):
            strength = min(1.0, step / max(settings.ramp * total, 1))
            result = batch_loss(
                settings,
                state.parameters,
                state.guesses,
                inputs[batch],
                labels[batch],
                strength=strength,
            )
            if not math.isfinite(result.value):
                return False
            rate = settings.learning_rate * (1 + math.cos(math.pi * (step - 1) / total)) / 2
            _adam_step(state, result.gradients, rate, step)
            state.guesses = result.guesses
            loss += result.value * len(batch)
            correct += result.correct
            on_step(step)
    # A dead unit's mean decays into subnormal numbers, on which many processors crawl.
    for mean in state.means:
        mean[np.abs(mean) < _NEGLIGIBLE] = 0
    state.history.append(Epoch(loss / len(labels), correct / len(labels)))
    return all(np.isfinite(array).all() for array in state.arrays())


def _adam_step(state: State, gradients: list[Array], rate: float, step: int) -> None:
    """Kingma and Ba's update, in place. It uses up the gradients as scratch space."""
    correction = math.sqrt(1 - _SQUARE_DECAY**step)
    size = rate * correction / (1 - _MEAN_DECAY**step)
    for parameter, mean, square, scratch in zip(
        state.parameters, state.means, state.squares, gradients, strict=True
    ):
        scratch *= 1 - _MEAN_DECAY
        mean *= _MEAN_DECAY
        mean += scratch
        scratch *= scratch
        scratch *= (1 - _SQUARE_DECAY) / (1 - _MEAN_DECAY) ** 2
        square *= _SQUARE_DECAY
        square += scratch
        np.sqrt(square, out=scratch)
        scratch += _FLOOR * correction
        np.divide(mean, scratch, out=scratch)
        scratch *= size
        parameter -= scratch
