"""An upper bound on each sample's true radius: a nearby point that another class wins.

Floats choose a direction. The exact restriction finds the first change of class along it, and the
point just beyond is confirmed with proof.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from ivtheory._support import LimitError, Progress, Tabular, require_integer
from ivtheory.algebra import (
    Floats,
    Number,
    PiecewiseLinear,
    float_below,
    maximum,
    to_float,
    upper_column,
)
from ivtheory.bounds._cost import float_cost
from ivtheory.bounds._directions import norms, steepest_directions
from ivtheory.bounds._problem import require_norm
from ivtheory.bounds.certificates._certify import require_radius
from ivtheory.bounds.certificates._margins import Margins, Samples, class_scores
from ivtheory.data import Dataset
from ivtheory.linalg import Indices, RationalArray, slack
from ivtheory.networks import Network, float_values, pull_back
from ivtheory.restriction import MAX_PIECES, TooMuchWork, restrict_within

_TARGETS, _STEPS, _LEAST_STEPS = 3, 30, 8
_COST_OF_A_SAMPLE = 4e6
_BLOCK_ENTRIES, _BLOCK_ROWS = 2**22, 128
_DECOYS = 64
_OVERSHOOT = 1.01
_EXACT_WORK = 1e7
_NUDGES = (2.0**-30, 2.0**-20, 2.0**-10, math.inf)


@dataclass(frozen=True, eq=False, repr=False)
class Attack(Tabular):
    """Another class is strictly on top at `points[i]`, which is within `radii[i]` of sample i.

    A sample that is misclassified or tied is its own point. If no point was found, the radius is
    infinite and the point is NaN.
    """

    points: Floats
    radii: Floats
    _row_name = "sample"

    def accuracy(self, radius: Number = 0) -> float:
        """No greater share of the samples stay correct under every change of norm <= `radius`."""
        return float(np.mean(self.radii > float_below(require_radius(radius))))

    def __repr__(self) -> str:
        return (
            f"<Attack: {np.isfinite(self.radii).sum():,} of {len(self.radii):,} found, "
            f"median radius {np.sort(self.radii)[(len(self.radii) - 1) // 2]:.4g}>"
        )

    def _columns(self) -> dict[str, object]:
        return {"radius": upper_column(self.radii), "found": np.isfinite(self.radii)}


def attack(
    net: Network,
    inputs: ArrayLike | Dataset,
    labels: ArrayLike,
    *,
    p: float = math.inf,
    seed: int = 0,
    progress: Progress | None = None,
) -> Attack:
    """For each sample, a nearby point of another class, and its distance, rounded up.

    No true certificate has a greater radius. The arguments are those of `certify`. The points are
    exact for the exact network, and may lie anywhere, outside the range of pixels too.
    """
    samples, norm = Samples.of(net, inputs, labels), require_norm(p)
    random = np.random.default_rng(require_integer(seed, "seed", least=0))
    centres = samples.rows.floats
    points, radii = centres.copy(), np.zeros(len(centres))
    correct = np.flatnonzero(Margins.of(net, samples).is_correct)
    size = int(np.clip(_BLOCK_ENTRIES // sum(net.sizes), 1, _BLOCK_ROWS))
    with np.errstate(all="ignore"):
        decoys = _decoys(centres, random)
        search = _Search(net, norm, decoys, class_scores(net(decoys)))
        for start in range(0, len(correct), size):
            rows = correct[start : start + size]
            steps = search.nearest(centres[rows], samples.classes[rows])
            points[rows] = _confirmed(net, centres[rows], steps, samples.classes[rows])
            radii[rows] = [_distance(samples, row, points[row], norm) for row in rows.tolist()]
            if progress is not None:
                progress(start + len(rows), len(correct))
    return Attack(points, radii)


def _decoys(centres: Floats, random: np.random.Generator) -> Floats:
    """Points of as many classes as may be, to head for where gradients lead nowhere."""
    chosen = np.nan_to_num(centres[random.integers(len(centres), size=2 * _DECOYS)])
    sizes = np.geomspace(0.01, 1e4, _DECOYS)[:, np.newaxis] * min(np.abs(chosen).max() or 1, 1e300)
    chosen[_DECOYS:] += sizes * random.standard_normal(chosen[_DECOYS:].shape)
    return np.asarray(np.nan_to_num(chosen))


@dataclass(frozen=True)
class _Search:
    net: Network
    p: float
    decoys: Floats
    decoy_scores: Floats

    def nearest(self, centres: Floats, classes: Indices) -> Floats:
        """The shortest step found to another class, or NaN. Each run aims at one class."""
        scores, rows = (
            class_scores(float_values(self.net.nodes, centres)[-1]),
            np.arange(len(centres)),
        )
        scores[rows, classes] = -np.inf
        distances = np.array([norms(self.decoys - centre, self.p) for centre in centres])
        distances[~(self.decoy_scores.T[classes] < self.decoy_scores.max(axis=1))] = np.inf
        decoys = distances.argmin(axis=1)
        best = np.where(
            np.isfinite(distances[rows, decoys, None]), self.decoys[decoys] - centres, np.nan
        )
        passes = int(_COST_OF_A_SAMPLE / float_cost(self.net))
        count = min(_TARGETS, scores.shape[1] - 1, passes // _STEPS)
        runs = [(np.zeros_like(centres), targets) for targets in np.argsort(-scores).T[:count]]
        for start, targets in [
            *runs,
            (np.nan_to_num(best), self.decoy_scores[decoys].argmax(axis=1)),
        ]:
            steps = min(max(passes, _LEAST_STEPS), _STEPS)
            self._run(centres, classes, targets, start, best, steps)
        return best

    def _run(
        self,
        centres: Floats,
        classes: Indices,
        targets: Indices,
        step: Floats,
        best: Floats,
        count: int,
    ) -> None:
        """The direction turns towards the gradient, and Newton's method sets the length."""
        rows, size = np.arange(len(centres)), self.net.output_size
        outer = np.zeros((len(centres), max(size, 2)))
        outer[rows, targets], outer[rows, classes] = 1, -1
        for turn in np.geomspace(1, 0.03, count):
            values = float_values(self.net.nodes, centres + step)
            scores, lengths = class_scores(values[-1]), norms(step, self.p)
            is_better = (scores.max(axis=1) > scores[rows, classes]) & ~(
                lengths >= norms(best, self.p)
            )
            best[is_better] = step[is_better]
            gradients = np.nan_to_num(pull_back(self.net.nodes, values, outer[:, -size:])[0])
            directions = np.nan_to_num(step / lengths[:, None]) + turn * steepest_directions(
                gradients, self.p
            )
            if self.p == math.inf:
                directions = np.clip(directions, -1, 1)
            directions = np.nan_to_num(directions / norms(directions, self.p)[:, None])
            leads, rates = (outer * scores).sum(axis=1), (gradients * directions).sum(axis=1)
            aims = _OVERSHOOT * ((gradients * step).sum(axis=1) - leads) / rates
            aims = np.where(rates > 0, aims, lengths * np.where(leads > 0, 1 - turn / 2, 1 + turn))
            aims = np.where(lengths > 0, np.clip(aims, lengths / 4, 2 * lengths), aims)
            step = np.nan_to_num(aims)[:, None] * directions


def _confirmed(net: Network, centres: Floats, steps: Floats, classes: Indices) -> Floats:
    """The nearest floats beyond each first change at which another class provably wins."""
    points = np.full(centres.shape, np.nan)
    waiting = np.flatnonzero(np.isfinite(centres + steps).all(axis=1) & steps.any(axis=1))
    shares = np.ones(len(centres))
    shares[waiting] = [
        _first_change(net, centres[row], steps[row], classes[row]) for row in waiting
    ]
    for nudge in _NUDGES:
        trials = centres[waiting] + np.fmin(shares[waiting, None] * (1 + nudge), 1) * steps[waiting]
        is_beaten = Margins.of(net, Samples(RationalArray.of(trials), classes[waiting])).is_beaten
        points[waiting[is_beaten]], waiting = trials[is_beaten], waiting[~is_beaten]
    return points


def _first_change(net: Network, centre: Floats, step: Floats, own: int) -> float:
    """The share of the step after which another class first leads; 1 on a large network."""
    try:
        lines = list(restrict_within(_EXACT_WORK, net, centre, step, (0, 1), MAX_PIECES))
    except (TooMuchWork, LimitError):
        return 1
    if len(lines) == 1:
        lines.insert(0, PiecewiseLinear([(0, 0)]))
    own_line = lines.pop(own)
    lead = (maximum(*lines) - own_line).relu()
    return to_float(next((end for _, end in lead.zeros()), Fraction(1)))


def _distance(samples: Samples, row: int, point: Floats, p: float) -> float:
    if np.isnan(point).any():
        return math.inf
    centre = samples.rows.floats[row]
    sizes = np.abs(point - centre) + float(slack(1)) * np.abs(centre) + 2.0**-1070
    return float(
        np.nextafter(norms(sizes[np.newaxis], p)[0] * (1 + float(slack(len(point) + 8))), np.inf)
    )
