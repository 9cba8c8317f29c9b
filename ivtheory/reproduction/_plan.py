"""Which networks a reproduction trains."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from ivtheory.training import SDP_RANK, Settings

NORM_NAMES = {1: "L1", 2: "L2", math.inf: "L∞"}


class Group(NamedTuple):
    """Networks that differ only in the strength of their loss."""

    method: str
    p: float
    depth: str
    loss: str


@dataclass(frozen=True)
class Run:
    depth: str
    settings: Settings

    @property
    def loss(self) -> str:
        return "margin" if self.settings.margin else "penalty"

    @property
    def strength(self) -> float:
        return self.settings.margin or self.settings.penalty

    @property
    def norms(self) -> tuple[float, ...]:
        """A network with no penalty is the baseline in both norms."""
        return (self.settings.p,) if self.strength else (math.inf, 2)

    @property
    def name(self) -> str:
        if not self.strength:
            return f"{self.depth}-plain"
        method, p = self.settings.method, self.settings.p
        return f"{self.depth}-{method}-l{p:g}-{self.loss}-{self.strength:g}"

    def cost(self, inputs: int, classes: int) -> int:
        """Roughly proportional to the time that it takes."""
        weights = sum(a * b for a, b in pairwise([inputs, *self.settings.hidden, classes]))
        is_paired = self.settings.method == "paired-sdp"
        rows = self.settings.batch_size + is_paired * 2 * SDP_RANK * math.comb(classes, 2)
        return self.settings.epochs * weights * rows // self.settings.batch_size


@dataclass(frozen=True)
class Plan:
    """`radii` is, for each norm, the radius at which networks are compared."""

    runs: tuple[Run, ...]
    radii: Mapping[float, str]
    seed: int

    def reach(self, p: float) -> float:
        """The largest radius that is drawn, or counted in a mean."""
        return 2.5 * float(self.radii[p])


def full_plan(seed: int) -> Plan:
    return _plan(
        Settings(epochs=15, seed=seed),
        width=500,
        margin_epochs=30,
        penalties={math.inf: (0.001, 0.005, 0.02, 0.1), 2: (0.01, 0.03, 0.1, 0.5)},
        paired_penalties=(0.015, 0.03),
    )


def quick_plan(seed: int) -> Plan:
    return _plan(
        Settings(epochs=8, batch_size=100, learning_rate=0.02, seed=seed),
        width=32,
        margin_epochs=16,
        penalties={math.inf: (0.001, 0.01, 0.1), 2: (0.01, 0.1, 1)},
        paired_penalties=(0.02,),
    )


def _plan(
    base: Settings,
    *,
    width: int,
    margin_epochs: int,
    penalties: Mapping[float, Sequence[float]],
    paired_penalties: Sequence[float],
) -> Plan:
    radii = {math.inf: "0.1", 2: "1"}
    runs = []
    for depth, layers in (("shallow", 1), ("deep", 2)):
        plain = replace(base, hidden=(width,) * layers)
        longer = replace(plain, epochs=margin_epochs)
        settings = [
            plain,
            *(replace(plain, p=p, penalty=weight) for p in penalties for weight in penalties[p]),
            replace(longer, method="path", margin=float(radii[math.inf])),
            replace(longer, p=2, margin=float(radii[2])),
        ]
        if depth == "shallow":
            settings += (replace(plain, method="paired-sdp", penalty=w) for w in paired_penalties)
            settings.append(replace(longer, method="paired-sdp", margin=float(radii[math.inf])))
        runs += [Run(depth, each) for each in settings]
    return Plan(tuple(runs), radii, base.seed)
