"""Which networks a reproduction trains."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ivtheory.training import Settings, settings_for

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


@dataclass(frozen=True)
class Study:
    """`radii` is, for each norm, the radius at which networks are compared.

    `runs` are the paper's. `families` are the labelled networks whose I is compared.
    """

    runs: tuple[Run, ...]
    radii: Mapping[float, str]
    families: tuple[tuple[str, Settings], ...]
    seed: int

    def reach(self, p: float) -> float:
        """The largest radius that is drawn, or counted in a mean."""
        return 2.5 * float(self.radii[p])


def full_study(seed: int) -> Study:
    return make_study(
        Settings(epochs=15, seed=seed),
        width=500,
        margin_epochs=30,
        family_epochs=6,
        penalties={math.inf: (0.001, 0.005, 0.02, 0.1), 2: (0.01, 0.03, 0.1, 0.5)},
        paired_penalties=(0.015, 0.03),
    )


def quick_study(seed: int) -> Study:
    return make_study(
        Settings(epochs=8, batch_size=100, learning_rate=0.02, seed=seed),
        width=32,
        margin_epochs=16,
        family_epochs=8,
        penalties={math.inf: (0.001, 0.01, 0.1), 2: (0.01, 0.1, 1)},
        paired_penalties=(0.02,),
    )


def make_study(
    base: Settings,
    *,
    width: int,
    margin_epochs: int,
    family_epochs: int,
    penalties: Mapping[float, Sequence[float]],
    paired_penalties: Sequence[float],
) -> Study:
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
    shallow = replace(base, hidden=(width,), epochs=family_epochs)
    families = _families(shallow, float(radii[math.inf]), float(radii[2]))
    return Study(tuple(runs), radii, families, base.seed)


def _families(shallow: Settings, linf: float, l2: float) -> tuple[tuple[str, Settings], ...]:
    """Networks with about as many units as the shallow one, and the same number of steps."""
    (width,) = shallow.hidden
    shared = {"epochs": shallow.epochs, "batch_size": shallow.batch_size, "seed": shallow.seed}
    units, widths = (max(width // 16, 2),), (2 * max(width // 8, 8),) * 4
    return (
        ("ReLU", replace(shallow, method="path", margin=linf)),
        ("paired", replace(shallow, method="paired-sdp", margin=linf)),
        ("min-max", settings_for("min-max", hidden=units, margin=linf, **shared)),
        ("ReLU", replace(shallow, p=2, margin=l2)),
        ("MaxMin", settings_for("maxmin", hidden=widths, margin=l2, **shared)),
    )
