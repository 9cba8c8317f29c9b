"""A whole training run: its limits, its checkpoints and its network."""

import math
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from ivtheory._support import IVTheoryError, LimitError
from ivtheory.formats import save_network
from ivtheory.networks import Network
from ivtheory.training._estimates import Array, guess_shapes
from ivtheory.training._labelled import Labelled
from ivtheory.training._loss import batch_loss
from ivtheory.training._optimizer import Epoch, State, first_state, run_epoch, steps_per_epoch
from ivtheory.training._records import read_record, write_record
from ivtheory.training._settings import Settings

MAX_CLASSES = 200
MAX_NUMBERS = 2**25
_DIVERGED_GROWTH = 1000


@dataclass(frozen=True)
class Trained:
    weights: Sequence[Array]
    biases: Sequence[Array]
    history: tuple[Epoch, ...]
    resumed_epochs: int

    @cached_property
    def network(self) -> Network:
        return Network.from_weights(self.weights, self.biases)


def train(
    samples: Labelled,
    settings: Settings,
    *,
    checkpoint: Path | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Trained:
    """Train in float32, saving `checkpoint` after each epoch, and resuming from it if it exists.

    `progress` takes the steps done and the steps in all.
    """
    _require_feasible(samples, settings)
    state = first_state(settings, samples.inputs.shape[1], samples.classes)
    ceiling = _DIVERGED_GROWTH * max(1.0, _loss_before_training(state, samples, settings))
    identity = {**settings.as_text(), "data": samples.digest}
    if checkpoint is not None:
        _restore(state, checkpoint, identity)
    resumed = len(state.history)
    total = settings.epochs * steps_per_epoch(settings, len(samples))

    def on_step(step: int) -> None:
        if progress is not None:
            progress(step, total)

    for epoch in range(resumed + 1, settings.epochs + 1):
        is_finite = run_epoch(state, settings, samples.single_precision, samples.labels, on_step)
        if is_finite and state.history[-1].loss <= ceiling:
            if checkpoint is not None:
                _save(state, checkpoint, identity)
            continue
        cause = (
            f"the loss rose to {state.history[-1].loss:.3g}" if is_finite else "a number overflowed"
        )
        message = (
            f"training diverged in epoch {epoch}: {cause}. Lower the learning rate, or scale the "
            "inputs to about [0, 1]"
        )
        if checkpoint is not None and epoch > 1:
            _restore(state, checkpoint, identity)
            save_network(_trained(state, settings, resumed).network, f"{checkpoint}.json")
            message += f". {checkpoint} still holds epoch {epoch - 1}; its network is in "
            message += f"{checkpoint}.json"
        raise IVTheoryError(message)
    return _trained(state, settings, resumed)


def _trained(state: State, settings: Settings, resumed: int) -> Trained:
    weights, biases = state.parameters[::2], state.parameters[1::2]
    if settings.method == "path":
        weights, biases = balanced(weights, biases)
    return Trained(weights, biases, tuple(state.history), resumed)


def balanced(weights: Sequence[Array], biases: Sequence[Array]) -> tuple[list[Array], list[Array]]:
    """The same function, up to rounding, with hidden rows of 1-norm 1: atomic bound = path bound.

    ReLU commutes with a positive scale, so each unit can pass its row's norm on to the next layer.
    """
    scaled_weights, scaled_biases = [], []
    scales = np.ones(weights[0].shape[1])
    for index, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
        rows = weight * scales
        norms = np.abs(rows).sum(axis=1) if index < len(weights) - 1 else np.ones(len(rows))
        # A constant unit has no norm to pass on; a tiny scale keeps it out of the next bound.
        scales = np.maximum(norms, 1e-12)
        scaled_weights.append((rows / scales[:, None]).astype(weight.dtype))
        scaled_biases.append((bias / scales).astype(weight.dtype))
    return scaled_weights, scaled_biases


def _require_feasible(samples: Labelled, settings: Settings) -> None:
    if samples.labels.min() == samples.labels.max():
        raise IVTheoryError(f"every label is {samples.labels[0]}, but training needs two classes")
    if samples.classes > MAX_CLASSES:
        raise LimitError(
            f"the largest label is {samples.classes - 1:,}, but labels index the outputs, and "
            f"training takes at most {MAX_CLASSES}"
        )
    widths = [samples.inputs.shape[1], *settings.hidden, samples.classes]
    widest = max(widths)
    guesses = guess_shapes(settings, widths)
    for what, count in {
        "weights": sum(width * height for width, height in pairwise(widths)),
        "activations in a batch": min(settings.batch_size, len(samples)) * sum(settings.hidden),
        "numbers for its bound": math.comb(samples.classes, 2) * settings.hidden[-1]
        + sum(rows * rank * widest for rows, rank, _ in guesses),
    }.items():
        if count > MAX_NUMBERS:
            raise LimitError(f"this run needs {count:,} {what}, over the limit of {MAX_NUMBERS:,}")


def _loss_before_training(state: State, samples: Labelled, settings: Settings) -> float:
    batch = np.arange(len(samples))[:: steps_per_epoch(settings, len(samples))]
    inputs, labels = samples.single_precision[batch], samples.labels[batch]
    with np.errstate(all="ignore"):
        return batch_loss(settings, state.parameters, state.guesses, inputs, labels).value


def _save(state: State, path: Path, identity: dict[str, str]) -> None:
    arrays = {str(index): array for index, array in enumerate(state.arrays())}
    history = np.array([astuple(epoch) for epoch in state.history])
    write_record(path, "checkpoint", identity, {**arrays, "history": history})


def _restore(state: State, path: Path, identity: dict[str, str]) -> None:
    saved = read_record(path, "checkpoint", identity, remedy="delete it to start afresh")
    if saved is None:
        return
    for index, array in enumerate(state.arrays()):
        array[...] = saved[str(index)]
    state.history = [Epoch(*row) for row in saved["history"].tolist()]
