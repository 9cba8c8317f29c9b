"""The state of a run, and one epoch of Adam on it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ivtheory._support import Array
from ivtheory.training._architecture import Architecture, Schedule
from ivtheory.training._settings import Settings
from ivtheory.training._shifts import shift_some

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
    carried: tuple[Array, ...]
    history: list[Epoch] = field(default_factory=list)

    def arrays(self) -> list[Array]:
        return [*self.parameters, *self.means, *self.squares, *self.carried]


def first_state(architecture: Architecture) -> State:
    parameters, carried = architecture.start(np.random.default_rng([architecture.settings.seed, 0]))
    means, squares = ([np.zeros_like(array) for array in parameters] for _ in range(2))
    return State(parameters, means, squares, carried)


def steps_per_epoch(settings: Settings, samples: int) -> int:
    return -(-samples // settings.batch_size)


def run_epoch(state: State, architecture: Architecture, on_step: Callable[[int], None]) -> bool:
    """Advance the state by an epoch. False, and a spoilt state, if a number left float32."""
    settings, labels = architecture.settings, architecture.samples.labels
    steps = steps_per_epoch(settings, len(labels))
    total, done = steps * settings.epochs, steps * len(state.history)
    order = np.random.default_rng([settings.seed, 1 + len(state.history)]).permutation(len(labels))
    loss, correct = 0.0, 0
    with np.errstate(all="ignore"):
        for step, batch in enumerate(np.array_split(order, steps), start=done + 1):
            inputs = architecture.samples.single_precision[batch]
            if settings.shift:
                shift_some(inputs, settings.shift, step)
            schedule = Schedule(step / total, min(1.0, step / max(settings.ramp * total, 1)))
            result = architecture.loss(
                state.parameters, state.carried, inputs, labels[batch], schedule
            )
            if not math.isfinite(result.value):
                return False
            rate = settings.learning_rate * (1 + math.cos(math.pi * (step - 1) / total)) / 2
            architecture.before_step(state.parameters, result.gradients)
            adam_step(state, result.gradients, rate, step)
            architecture.after_step(state.parameters)
            state.carried = result.carried
            loss += result.value * len(batch)
            correct += result.correct
            on_step(step)
    # A dead unit's mean decays into subnormal numbers, on which many processors crawl.
    for mean in state.means:
        mean[np.abs(mean) < _NEGLIGIBLE] = 0
    state.history.append(Epoch(loss / len(labels), correct / len(labels)))
    return all(np.isfinite(array).all() for array in state.arrays())


def adam_step(state: State, gradients: list[Array], rate: float, step: int) -> None:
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
