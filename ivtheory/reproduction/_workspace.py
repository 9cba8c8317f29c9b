"""A reproduction's data and folder, which keeps each job's result so that none is done twice."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from ivtheory._support import Array, IVTheoryError, Progress, make_folder
from ivtheory.bounds import Certificates, certify
from ivtheory.data import Dataset
from ivtheory.formats import save_network
from ivtheory.networks import Network
from ivtheory.reproduction._jobs import Job, run_jobs
from ivtheory.training import (
    ARCHITECTURES,
    SDP_RANK,
    Labelled,
    Settings,
    read_record,
    run_training,
    write_record,
)

Stage = Callable[[str], AbstractContextManager[Progress | None]]

_MNIST_DIGEST = "0496f6dada47814153bec15a205820b54297a70a82a57eb4125a91e5e4345883"
_VALIDATION_SHARE = 12
_REMEDY = "choose another output folder, or delete its runs folder"


class Workspace:
    """Work goes in `folder`/runs, and networks in `folder`/networks.

    `stage` takes the name of a stage, and gives the callback for its progress.
    """

    def __init__(
        self,
        training: Dataset,
        test: Dataset,
        folder: Path,
        *,
        seed: int,
        workers: int,
        stage: Stage = lambda _name: nullcontext(),
    ) -> None:
        self.datasets = {"train": training, "test": test}
        whole, self.test = (Labelled.of(data.inputs, data.labels) for data in (training, test))
        self.train, self.validation = whole.split(len(whole) // _VALIDATION_SHARE, seed)
        self.inputs, self.classes = whole.inputs.shape[1], self.train.classes
        if self.test.inputs.shape[1] != self.inputs:
            raise IVTheoryError(
                f"a training sample has {self.inputs:,} values, but a test sample has "
                f"{self.test.inputs.shape[1]:,}"
            )
        if self.test.classes > self.classes:
            raise IVTheoryError(f"class {self.test.classes - 1} has no sample to train on")
        if len(np.unique(self.test.labels)) < 2:
            raise IVTheoryError("the test split has one class, but needs at least two")
        self._digest = f"{whole.digest[:32]}{self.test.digest[:32]}"
        self._runs, self._networks = make_folder(folder / "runs"), make_folder(folder / "networks")
        self._workers, self._stage = workers, stage
        self.records: dict[str, Mapping[str, Array]] = {}
        self.reused = 0

    @property
    def is_mnist(self) -> bool:
        return self._digest == _MNIST_DIGEST

    def run(self, stage: str, jobs: Sequence[Job]) -> None:
        with self._stage(f"{stage}, percent") as progress:
            run_jobs(jobs, workers=self._workers, progress=progress)

    def unless_done(
        self,
        name: str,
        settings: Mapping[str, str],
        cost: float,
        compute: Callable[[Progress], Mapping[str, Array]],
    ) -> list[Job]:
        """The job that fills `records[name]`, or none if an earlier run left its result."""
        path, identity = self._runs / f"{name}.result", {**settings, "data": self._digest}
        if (found := read_record(path, "result", identity, remedy=_REMEDY)) is not None:
            self.records[name] = found
            self.reused += 1
            return []

        def work(progress: Progress) -> None:
            self.records[name] = compute(progress)
            write_record(path, "result", identity, self.records[name])
            self._checkpoint(name).unlink(missing_ok=True)

        return [Job(cost, work)]

    def training_jobs(
        self, name: str, settings: Settings, norms: Sequence[float], splits: Sequence[str]
    ) -> list[Job]:
        compute = partial(self._train_and_certify, name, settings, norms, splits)
        return self.unless_done(name, settings.as_text(), self._cost(settings), compute)

    def saved_network(self, name: str, settings: Settings) -> Network:
        net = ARCHITECTURES[settings.architecture].assemble(self.records[name])
        save_network(net, self._networks / f"{name}.json")
        return net

    def certificates(self, name: str, p: float, split: str) -> Certificates:
        record = self.records[name]
        return Certificates(record[f"radii-{split}-l{p:g}"], record[f"correct-{split}"])

    def _checkpoint(self, name: str) -> Path:
        return self._runs / f"{name}.checkpoint"

    def _cost(self, settings: Settings) -> int:
        """Roughly proportional to the time that training takes."""
        weights = sum(a * b for a, b in pairwise([self.inputs, *settings.hidden, self.classes]))
        if settings.architecture == "min-max":
            weights *= 2 * self.classes
        is_paired = settings.method == "paired-sdp"
        rows = settings.batch_size + is_paired * 2 * SDP_RANK * math.comb(self.classes, 2)
        return settings.epochs * weights * rows // settings.batch_size

    def _train_and_certify(
        self,
        name: str,
        settings: Settings,
        norms: Sequence[float],
        splits: Sequence[str],
        progress: Progress,
    ) -> dict[str, Array]:
        checkpoint = self._checkpoint(name)
        try:
            trained = run_training(self.train, settings, checkpoint=checkpoint, progress=progress)
        except IVTheoryError as error:
            raise type(error)(f"{name}: {error}") from error
        arrays = dict(trained.arrays)
        seen, test = self.train[: len(self.test)], self.datasets["test"]
        samples: dict[str, tuple[Array | Dataset, Array]] = {
            "train": (seen.inputs, seen.labels),
            "validation": (self.validation.inputs, self.validation.labels),
            "test": (test, test.labels),
        }
        for p in norms:
            for split in splits:
                found = certify(trained.network, *samples[split], settings.certifying_method, p=p)
                arrays[f"radii-{split}-l{p:g}"] = found.radii
                arrays[f"correct-{split}"] = found.correct
        return arrays
