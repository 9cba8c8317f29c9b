"""What a reproduction measured."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ivtheory._support import Array
from ivtheory.bounds import Certificates
from ivtheory.reproduction._lines import Line
from ivtheory.reproduction._study import NORM_NAMES, Group, Run, Study

ATOMIC = Group("atomic", math.inf, "shallow", "penalty")
PAIRED = Group("paired-sdp", math.inf, "shallow", "penalty")


@dataclass(frozen=True, eq=False)
class Outcome:
    """One network's certificates in one norm, on the splits train, validation and test."""

    run: Run
    p: float
    radius: str
    reach: float
    certificates: Mapping[str, Certificates]

    @property
    def group(self) -> Group:
        return Group(self.run.settings.method, self.p, self.run.depth, self.run.loss)

    @property
    def bound(self) -> str:
        return self.run.settings.certifying_method

    @property
    def strength(self) -> str:
        return f"{'margin' if self.run.settings.margin else 'λ'} = {self.run.strength:g}"

    @property
    def description(self) -> str:
        return f"{self.run.depth}, {self.group.method} {NORM_NAMES[self.p]}, {self.strength}"

    def accuracy(self, split: str = "test") -> float:
        return self.certificates[split].accuracy()

    def certified(self, split: str = "test") -> float:
        return self.certificates[split].accuracy(self.radius)

    def mean_radius(self, split: str = "test") -> float:
        """The area under the curve of certified accuracy, out to `reach`."""
        return float(np.minimum(self.certificates[split].radii, self.reach).mean())


@dataclass(frozen=True)
class Variability:
    outcome: Outcome
    through_samples: Line
    searched: Line | None

    @property
    def lines(self) -> tuple[Line, Line | None]:
        return self.through_samples, self.searched


@dataclass(frozen=True)
class Distances:
    """From each sample to the nearest one of another class. 95% are at least `percentile` away."""

    percentile: float
    least: float

    @classmethod
    def of(cls, distances: Array) -> "Distances":
        ordered = np.sort(distances)
        return cls(float(ordered[len(ordered) // 20]), float(ordered[0]))


@dataclass(frozen=True)
class Reproduction:
    study: Study
    is_mnist: bool
    inputs: int
    classes: int
    counts: Mapping[str, int]
    separation: Mapping[tuple[str, float], Distances]
    outcomes: tuple[Outcome, ...]
    variability: Mapping[Group, Variability]
    atomic_on_paired_line: Line

    @property
    def paired_line(self) -> Line:
        """The line of Figure 3b."""
        line = self.variability[PAIRED].searched
        assert line is not None
        return line

    def members(self, group: Group) -> list[Outcome]:
        found = (outcome for outcome in self.outcomes if outcome.group == group)
        return sorted(found, key=lambda outcome: outcome.run.strength)

    def best(self, group: Group) -> Outcome:
        return best_by_group(self.outcomes)[group]


def best_by_group(outcomes: Sequence[Outcome]) -> dict[Group, Outcome]:
    """In each group, the network with the largest mean radius on the validation split.

    One that gets most samples right comes first: a constant network has a fair mean radius too.
    """
    return {
        group: max(
            (outcome for outcome in outcomes if outcome.group == group),
            key=lambda each: (each.accuracy("validation") > 0.5, each.mean_radius("validation")),
        )
        for group in sorted({outcome.group for outcome in outcomes}, key=_table_order)
    }


def _table_order(group: Group) -> tuple[float, bool, bool, bool]:
    return -group.p, group.loss == "margin", group.method == "paired-sdp", group.depth == "deep"
