"""The paper's experiments: its Table 1, its trained networks, and their I along lines."""

import math
from functools import partial

from ivtheory._support import Array, Progress
from ivtheory.data import Dataset
from ivtheory.reproduction._jobs import Job
from ivtheory.reproduction._lines import across_classes, exact_line, searched_line
from ivtheory.reproduction._results import (
    ATOMIC,
    PAIRED,
    Distances,
    Outcome,
    Reproduction,
    Variability,
    best_by_group,
)
from ivtheory.reproduction._study import NORM_NAMES, Run, Study
from ivtheory.reproduction._workspace import Workspace
from ivtheory.separation import class_separation
from ivtheory.training import layers_of

_SPLITS = ("train", "validation", "test")


def reproduce(work: Workspace, study: Study) -> Reproduction:
    jobs = _separation_jobs(work)
    for run in study.runs:
        jobs += work.training_jobs(run.name, run.settings, run.norms, _SPLITS)
    work.run("Training and certifying", jobs)
    nets = {run.name: work.saved_network(run.name, run.settings) for run in study.runs}
    outcomes = tuple(_outcome(work, study, run, p) for run in study.runs for p in run.norms)

    chosen = {group: best for group, best in best_by_group(outcomes).items() if group.p == math.inf}
    variability = {}

    def measure(outcome: Outcome, _progress: Progress) -> None:
        net, searched = nets[outcome.run.name], None
        weights, _ = layers_of(work.records[outcome.run.name])
        through_samples = across_classes(net, outcome.bound, work.test, study.seed).best
        if len(weights) == 2:
            searched = searched_line(net, weights, outcome.bound, work.test.inputs[0], study.seed)
        variability[outcome.group] = Variability(outcome, through_samples, searched)

    work.run("Measuring I along lines", [Job(1, partial(measure, one)) for one in chosen.values()])
    line, atomic = variability[PAIRED].searched, nets[chosen[ATOMIC].run.name]
    assert line is not None
    return Reproduction(
        study=study,
        is_mnist=work.is_mnist,
        inputs=work.inputs,
        classes=work.classes,
        counts={
            "train": len(work.train),
            "validation": len(work.validation),
            "test": len(work.test),
        },
        separation={
            (split, p): Distances.of(work.records[_separation_name(split, p)]["distances"])
            for split in work.datasets
            for p in NORM_NAMES
        },
        outcomes=outcomes,
        variability={group: variability[group] for group in chosen},
        atomic_on_paired_line=exact_line(atomic, "atomic", line.point, line.direction, line.pair),
    )


def _outcome(work: Workspace, study: Study, run: Run, p: float) -> Outcome:
    certificates = {split: work.certificates(run.name, p, split) for split in _SPLITS}
    return Outcome(run, p, study.radii[p], study.reach(p), certificates)


def _separation_jobs(work: Workspace) -> list[Job]:
    return [
        job
        for split, data in work.datasets.items()
        for p in NORM_NAMES
        for job in work.unless_done(
            _separation_name(split, p),
            {},
            len(data) ** 2 * work.inputs / len(work.train),
            partial(_separate, data, p),
        )
    ]


def _separation_name(split: str, p: float) -> str:
    return f"separation-{split}-l{p:g}"


def _separate(data: Dataset, p: float, progress: Progress) -> dict[str, Array]:
    return {"distances": class_separation(data, p=p, progress=progress).distances}
