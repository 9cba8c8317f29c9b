"""A whole training run: its limits, its checkpoints and its network.

The number of epochs is one of a checkpoint's settings, because the schedule depends on it. A run
has diverged when a number overflows, or an epoch's loss is both above 1,000 and 1,000 times the
untrained network's.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from ivtheory._support import Array, IVTheoryError, LimitError, Progress
from ivtheory.formats import save_network
from ivtheory.networks import Network
from ivtheory.training._architecture import Architecture, Schedule
from ivtheory.training._catalogue import ARCHITECTURES
from ivtheory.training._labelled import Labelled
from ivtheory.training._optimizer import Epoch, State, first_state, run_epoch, steps_per_epoch
from ivtheory.training._records import read_record, write_record
from ivtheory.training._settings import Settings

MAX_CLASSES = 200
MAX_NUMBERS = 2**25
_DIVERGED_GROWTH = 1000


@dataclass(frozen=True)
class Trained:
    """`arrays` are what the architecture assembles the network from."""

    network: Network
    arrays: Mapping[str, Array]
    history: tuple[Epoch, ...]
    resumed_epochs: int


def run_training(
    samples: Labelled,
    settings: Settings,
    *,
    checkpoint: Path | None = None,
    snapshots: Path | None = None,
    described: Callable[[Network], Network] = lambda net: net,
    progress: Progress | None = None,
) -> Trained:
    """Train in float32, saving `checkpoint` after each epoch, and resuming from it if it exists.

    Each epoch's network goes into the folder `snapshots`. `described` adds what a network records
    about its data.
    """
    architecture = _set_up(samples, settings)
    state = first_state(architecture)
    ceiling = _DIVERGED_GROWTH * max(1.0, _loss_before_training(state, architecture))
    identity = {**settings.as_text(), "data": samples.digest}
    if checkpoint is not None:
        _restore(state, checkpoint, identity)
    resumed = len(state.history)
    total = settings.epochs * steps_per_epoch(settings, len(samples))

    def on_step(step: int) -> None:
        if progress is not None:
            progress(step, total)

    def trained() -> Trained:
        arrays = architecture.finish(state.parameters, state.carried)
        network = described(architecture.assemble(arrays))
        return Trained(network, arrays, tuple(state.history), resumed)

    for epoch in range(resumed + 1, settings.epochs + 1):
        is_finite = run_epoch(state, architecture, on_step)
        if is_finite and state.history[-1].loss <= ceiling:
            if snapshots is not None:
                save_network(trained().network, snapshots / f"epoch-{epoch}.json")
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
            save_network(trained().network, f"{checkpoint}.json")
            message += f". {checkpoint} still holds epoch {epoch - 1}; its network is in "
            message += f"{checkpoint}.json"
        raise IVTheoryError(message)
    return trained()


def _set_up(samples: Labelled, settings: Settings) -> Architecture:
    if samples.labels.min() == samples.labels.max():
        raise IVTheoryError(f"every label is {samples.labels[0]}, but training needs two classes")
    if samples.classes > MAX_CLASSES:
        raise LimitError(
            f"the largest label is {samples.classes - 1:,}, but labels index the outputs, and "
            f"training takes at most {MAX_CLASSES}"
        )
    pixels, values = math.prod(settings.shift), samples.inputs.shape[1]
    if settings.shift and pixels != values:
        size = "x".join(map(str, settings.shift))
        raise IVTheoryError(f"shift={size} is for {pixels:,} pixels, but a sample has {values:,}")
    architecture = ARCHITECTURES[settings.architecture](settings, samples)
    for what, count in architecture.sizes().items():
        if count > MAX_NUMBERS:
            raise LimitError(f"this run needs {count:,} {what}, over the limit of {MAX_NUMBERS:,}")
    return architecture


def _loss_before_training(state: State, architecture: Architecture) -> float:
    samples = architecture.samples
    batch = np.arange(len(samples))[:: steps_per_epoch(architecture.settings, len(samples))]
    inputs, labels = samples.single_precision[batch], samples.labels[batch]
    with np.errstate(all="ignore"):
        return architecture.loss(
            state.parameters, state.carried, inputs, labels, Schedule(1, 1)
        ).value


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
