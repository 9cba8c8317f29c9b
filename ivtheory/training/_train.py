"""`train`: from a data set to a saved, described and validated classifier."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ivtheory._support import (
    IVTheoryError,
    PathLike,
    Progress,
    Tabular,
    make_folder,
    require_integer,
    require_writable,
    show,
)
from ivtheory.algebra import Number, brief, to_fraction
from ivtheory.bounds import certify
from ivtheory.data import Dataset, load_dataset
from ivtheory.formats import save_network
from ivtheory.networks import Network, describe
from ivtheory.training._catalogue import settings_for
from ivtheory.training._labelled import Labelled
from ivtheory.training._optimizer import Epoch
from ivtheory.training._run import Trained, run_training
from ivtheory.training._settings import Settings


class Validation(NamedTuple):
    """The shares of the held-out samples that are correct, and certified at `radius`."""

    samples: int
    accuracy: float
    radius: Fraction
    certified: float


@dataclass(frozen=True, repr=False)
class Training(Tabular):
    """A finished run. `history` has each epoch's loss and accuracy, on the `samples` trained on."""

    network: Network
    settings: Settings
    samples: int
    history: tuple[Epoch, ...]
    validation: Validation | None
    notices: tuple[str, ...]

    def _columns(self) -> dict[str, object]:
        return {
            "epoch": list(range(1, len(self.history) + 1)),
            "loss": [epoch.loss for epoch in self.history],
            "accuracy": [epoch.accuracy for epoch in self.history],
        }

    def __repr__(self) -> str:
        return f"<Training: {describe(self.network)}, on {self.samples:,} samples>"


def train(
    data: Dataset | PathLike | ArrayLike,
    labels: ArrayLike | None = None,
    *,
    out: PathLike | None = None,
    architecture: str = "relu",
    hidden: int | Sequence[int] | None = None,
    method: str | None = None,
    p: float | None = None,
    penalty: float | None = None,
    margin: float | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    ramp: float | None = None,
    shift: Sequence[int] | None = None,
    validation: int | None = None,
    radius: Number | None = None,
    snapshots: PathLike | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Training:
    """Train a classifier as `ivtheory train` does, with a keyword for each of its options.

    `data` is a Dataset, its path, or rows of inputs with their `labels`. A setting that is None
    takes the architecture's default. With `out`, the network is saved there, and an interrupted run
    resumes from its checkpoint. `snapshots` is a folder, for the network after each epoch.
    """
    asked = None if radius is None else to_fraction(radius, "radius")
    if asked is not None and validation is None:
        raise IVTheoryError("--radius needs --validation (in Python, radius= and validation=)")
    if asked is not None and asked < 0:
        raise IVTheoryError(f"--radius {brief(asked)} must not be negative")
    checkpoint = None if out is None else checkpoint_beside(out)
    if isinstance(data, str | os.PathLike):
        if out is not None:
            require_writable(out, data)
        data = load_dataset(data, default_split="train")
    dataset = data if isinstance(data, Dataset) else None
    if isinstance(data, Dataset):
        samples = Labelled.of(data.inputs, data.labels if labels is None else labels, data.classes)
    else:
        samples = Labelled.of(data, () if labels is None else labels)
    given = {
        "hidden": _sizes(hidden, "hidden"),
        "method": method,
        "p": p,
        "penalty": penalty,
        "margin": margin,
        "epochs": epochs,
        "batch_size": batch_size,
        "learning_rate": learning_rate,
        "ramp": ramp,
        "shift": _sizes(shift, "shift"),
    }
    chosen = {name: value for name, value in given.items() if value is not None}
    settings = settings_for(architecture, samples=len(samples), seed=seed, **chosen)
    held_out = None
    if validation is not None:
        count = require_integer(validation, "validation", least=1)
        samples, held_out = samples.split(count, settings.seed)

    trained = run_training(
        samples,
        settings,
        checkpoint=checkpoint,
        snapshots=None if snapshots is None else _empty_of_other_runs(snapshots, checkpoint),
        described=(lambda net: net) if dataset is None else dataset.recorded_in,
        progress=progress,
    )
    if out is not None and checkpoint is not None:
        save_network(trained.network, out)
        checkpoint.unlink(missing_ok=True)
    notices, scores = _notices(trained, samples, settings), None
    if held_out is not None:
        reach = Fraction(str(settings.margin)) if asked is None else asked
        method = settings.certifying_method
        found = certify(trained.network, held_out.inputs, held_out.labels, method, p=settings.p)
        notices += found.notices
        scores = Validation(len(held_out), found.accuracy(), reach, found.accuracy(reach))
    notices = [*(dataset.notices if dataset else ()), *notices]
    return Training(
        trained.network, settings, len(samples), trained.history, scores, tuple(notices)
    )


def checkpoint_beside(out: PathLike) -> Path:
    """It refuses, before the work, a network's file that could not be written."""
    name = Path(out).name
    if not name.lower().endswith((".json", ".onnx", ".onnx.gz")):
        raise IVTheoryError(f"cannot write {out}: its name must end in .json, .onnx or .onnx.gz")
    checkpoint = Path(out).with_name(f"{name}.checkpoint")
    require_writable(out)
    require_writable(checkpoint)
    return checkpoint


def _sizes(sizes: object, name: str) -> tuple[int, ...] | None:
    if sizes is None:
        return None
    listed = [sizes] if isinstance(sizes, Integral) else sizes
    if isinstance(listed, str) or not isinstance(listed, Sequence | np.ndarray):
        raise IVTheoryError(f"{name}={show(sizes)} must be whole numbers, such as (28, 28)")
    noun = "a hidden width" if name == "hidden" else "a side of the images"
    return tuple(require_integer(size, noun, least=1) for size in listed)


def _empty_of_other_runs(snapshots: PathLike, checkpoint: Path | None) -> Path:
    folder = make_folder(snapshots)
    if any(folder.glob("epoch-*.json")) and not (checkpoint and checkpoint.exists()):
        raise IVTheoryError(f"{folder} holds the snapshots of another run; choose another folder")
    return folder


def _notices(trained: Trained, samples: Labelled, settings: Settings) -> list[str]:
    notices = []
    if trained.resumed_epochs:
        notices.append(f"resumed from the checkpoint of epoch {trained.resumed_epochs}.")
    if not settings.penalty and not settings.margin:
        notices.append("with no --penalty or --margin, nothing kept the Lipschitz bound small.")
    counts = np.bincount(samples.labels, minlength=samples.classes)
    if not counts.all():
        absent = show(np.flatnonzero(counts == 0).tolist())
        notices.append(f"labels index the outputs, and no sample trained the classes {absent}.")
    if trained.history[-1].accuracy <= counts.max() / len(samples) + 0.01:
        notices.append(
            "the network is no better than always giving the commonest class; lower the penalty, "
            "the margin or the learning rate, or train for longer."
        )
    return notices
