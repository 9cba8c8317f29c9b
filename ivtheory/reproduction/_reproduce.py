"""The paper's experiments, as jobs whose results are kept, so that none is done twice."""

import math
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

import numpy as np

from ivtheory._support import IVTheoryError, make_folder
from ivtheory.bounds import Certificates, certify
from ivtheory.data import Dataset, class_separation
from ivtheory.formats import save_network
from ivtheory.networks import Network
from ivtheory.reproduction._jobs import Job, Progress, run_jobs
from ivtheory.reproduction._lines import best_data_line, exact_line, searched_line
from ivtheory.reproduction._plan import NORM_NAMES, Group, Plan, Run
from ivtheory.reproduction._results import (
    ATOMIC,
    PAIRED,
    Distances,
    Outcome,
    Reproduction,
    Variability,
    best_by_group,
)
from ivtheory.training import Array, Labelled, read_record, train, write_record

Stage = Callable[[str], AbstractContextManager[Progress | None]]

_MNIST_DIGEST = "0496f6dada47814153bec15a205820b54297a70a82a57eb4125a91e5e4345883"
_VALIDATION_SHARE = 12
_SPLITS = ("train", "validation", "test")
_REMEDY = "choose another output folder, or delete its runs folder"


def reproduce(
    training: Dataset,
    test: Dataset,
    plan: Plan,
    folder: Path,
    *,
    workers: int,
    stage: Stage = lambda _name: nullcontext(),
) -> Reproduction:
    """Run the plan, keeping work in `folder`/runs and the networks in `folder`/networks.

    `stage` takes the name of a stage, and gives the callback for its progress.
    """
    study = _Study(training, test, plan, folder)
    jobs = [*study.separation_jobs(), *study.training_jobs()]
    reused = len(study.records)
    with stage("Training and certifying, percent") as progress:
        run_jobs(jobs, workers=workers, progress=progress)
    for run in plan.runs:
        save_network(study.network(run), study.networks_folder / f"{run.name}.json")
    outcomes = tuple(study.outcome(run, p) for run in plan.runs for p in run.norms)

    chosen = {group: best for group, best in best_by_group(outcomes).items() if group.p == math.inf}
    jobs = [Job(1, partial(study.measure_lines, best)) for best in chosen.values()]
    with stage("Measuring I along lines, percent") as progress:
        run_jobs(jobs, workers=workers, progress=progress)
    line = study.variability[PAIRED].searched
    assert line is not None
    atomic = study.network(chosen[ATOMIC].run)
    return Reproduction(
        plan=plan,
        is_mnist=study.data_digest == _MNIST_DIGEST,
        inputs=study.inputs,
        classes=study.classes,
        counts={"train": len(study.train), "validation": len(study.validation), "test": len(test)},
        separation={
            (split, p): Distances.of(study.records[_separation_name(split, p)]["distances"])
            for split in study.datasets
            for p in NORM_NAMES
        },
        outcomes=outcomes,
        variability={group: study.variability[group] for group in chosen},
        atomic_on_paired_line=exact_line(atomic, "atomic", line.point, line.direction, line.pair),
        reused=reused,
    )


class _Study:
    def __init__(self, training: Dataset, test: Dataset, plan: Plan, folder: Path) -> None:
        self.plan, self.datasets = plan, {"train": training, "test": test}
        whole, self.test = (Labelled.of(data.inputs, data.labels) for data in (training, test))
        self.train, self.validation = whole.split(len(whole) // _VALIDATION_SHARE, plan.seed)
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
        self.data_digest = f"{whole.digest[:32]}{self.test.digest[:32]}"
        self.runs_folder = make_folder(folder / "runs")
        self.networks_folder = make_folder(folder / "networks")
        self.records: dict[str, Mapping[str, Array]] = {}
        self.variability: dict[Group, Variability] = {}

    def separation_jobs(self) -> list[Job]:
        return [
            job
            for split, data in self.datasets.items()
            for p in NORM_NAMES
            for job in self._unless_done(
                _separation_name(split, p),
                {},
                len(data) ** 2 * self.inputs / len(self.train),
                partial(_separate, data, p),
            )
        ]

    def training_jobs(self) -> list[Job]:
        return [
            job
            for run in self.plan.runs
            for job in self._unless_done(
                run.name,
                run.settings.as_text(),
                run.cost(self.inputs, self.classes),
                partial(self._train_and_certify, run),
            )
        ]

    def _unless_done(
        self,
        name: str,
        settings: Mapping[str, str],
        cost: float,
        compute: Callable[[Progress], Mapping[str, Array]],
    ) -> list[Job]:
        path, identity = self.runs_folder / f"{name}.result", {**settings, "data": self.data_digest}
        if (found := read_record(path, "result", identity, remedy=_REMEDY)) is not None:
            self.records[name] = found
            return []

        def work(progress: Progress) -> None:
            self.records[name] = compute(progress)
            write_record(path, "result", identity, self.records[name])
            self._checkpoint(name).unlink(missing_ok=True)

        return [Job(cost, work)]

    def _checkpoint(self, name: str) -> Path:
        return self.runs_folder / f"{name}.checkpoint"

    def _train_and_certify(self, run: Run, progress: Progress) -> dict[str, Array]:
        checkpoint = self._checkpoint(run.name)
        try:
            trained = train(self.train, run.settings, checkpoint=checkpoint, progress=progress)
        except IVTheoryError as error:
            raise type(error)(f"{run.name}: {error}") from error
        arrays = {f"weight{index}": weight for index, weight in enumerate(trained.weights)}
        arrays |= {f"bias{index}": bias for index, bias in enumerate(trained.biases)}
        seen, test = self.train[: len(self.test)], self.datasets["test"]
        splits: dict[str, tuple[Array | Dataset, Array]] = {
            "train": (seen.inputs, seen.labels),
            "validation": (self.validation.inputs, self.validation.labels),
            "test": (test, test.labels),
        }
        for p in run.norms:
            for split, (inputs, labels) in splits.items():
                found = certify(
                    trained.network, inputs, labels, run.settings.certifying_method, p=p
                )
                arrays[f"radii-{split}-l{p:g}"] = found.radii
                arrays[f"correct-{split}"] = found.correct
        return arrays

    def layers(self, run: Run) -> tuple[list[Array], list[Array]]:
        record, indices = self.records[run.name], range(len(run.settings.hidden) + 1)
        return [record[f"weight{i}"] for i in indices], [record[f"bias{i}"] for i in indices]

    def network(self, run: Run) -> Network:
        return Network.from_weights(*self.layers(run))

    def outcome(self, run: Run, p: float) -> Outcome:
        record = self.records[run.name]
        certificates = {
            split: Certificates(record[f"radii-{split}-l{p:g}"], record[f"correct-{split}"])
            for split in _SPLITS
        }
        return Outcome(run, p, self.plan.radii[p], self.plan.reach(p), certificates)

    def measure_lines(self, outcome: Outcome, _progress: Progress) -> None:
        net, (weights, biases) = self.network(outcome.run), self.layers(outcome.run)
        seed, searched = self.plan.seed, None
        through_samples = best_data_line(net, weights, biases, outcome.bound, self.test, seed)
        if len(weights) == 2:
            searched = searched_line(net, weights, outcome.bound, self.test.inputs[0], seed)
        self.variability[outcome.group] = Variability(outcome, through_samples, searched)


def _separation_name(split: str, p: float) -> str:
    return f"separation-{split}-l{p:g}"


def _separate(data: Dataset, p: float, progress: Progress) -> dict[str, Array]:
    return {"distances": class_separation(data, p=p, progress=progress).distances}
