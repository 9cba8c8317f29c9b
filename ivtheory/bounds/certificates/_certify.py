"""Certified radii: the margin to each other class, over a Lipschitz bound on that margin."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ivtheory._support import IVTheoryError, Progress, Tabular, show
from ivtheory.algebra import Floats, Number, float_below, lower_column, to_fraction
from ivtheory.bounds._box import Box, box_around
from ivtheory.bounds._clock import Clock
from ivtheory.bounds._problem import Problem
from ivtheory.bounds.certificates._margins import Margins, Samples
from ivtheory.bounds.certificates._rivals import Constants
from ivtheory.bounds.methods import SECONDS, require_method
from ivtheory.data import Dataset
from ivtheory.linalg import Indices, Objects
from ivtheory.networks import Network


@dataclass(frozen=True, eq=False, repr=False)
class Certificates(Tabular):
    """No point strictly within `radii[i]` of sample i gets another class, or a tie.

    `correct[i]` says whether the sample's own class is strictly on top; if not, its radius is 0.
    """

    radii: Floats
    correct: NDArray[np.bool_]
    notices: tuple[str, ...] = ()
    _row_name = "sample"

    def accuracy(self, radius: Number = 0) -> float:
        """The share of samples that stay correct under every change of norm <= `radius`."""
        size = require_radius(radius)
        return float(np.mean(self.radii > float_below(size) if size else self.correct))

    def __repr__(self) -> str:
        return (
            f"<Certificates: {self.correct.sum():,} of {len(self.radii):,} correct, "
            f"median radius {np.sort(self.radii)[(len(self.radii) - 1) // 2]:.4g}>"
        )

    def _columns(self) -> dict[str, object]:
        return {"radius": lower_column(self.radii), "correct": self.correct}


def require_radius(radius: Number, name: str = "radius") -> Fraction:
    size = to_fraction(radius, name)
    if size < 0:
        raise IVTheoryError(f"{name}={show(radius)} must not be negative")
    return size


def certify(
    net: Network,
    inputs: ArrayLike | Dataset,
    labels: ArrayLike,
    method: str = "atomic",
    *,
    p: float = math.inf,
    box: object = None,
    local: Number | None = None,
    seconds: Number = SECONDS,
    progress: Progress | None = None,
) -> Certificates:
    """For each sample x of class i, the least (f_i(x) - f_j(x)) / k_ij over j, rounded down.

    k_ij is `lipschitz_bound(net, method, p=p, output=(i, j))`, and the radii are proved for the
    exact network. A radius is 0 if x is misclassified or tied; otherwise k_ij = 0 gives infinity.
    Labels are indices of outputs. With one output, label 1 means f > 0, and 0 or -1 means f < 0.
    If `inputs` is a Dataset, the radii are centred on its exact values, such as 3/255.

    The bounds may be over one `box`, or with `local=r` over the cube within r of each sample. No
    radius then reaches outside its box. The pairs of a box share its `seconds`.
    """
    samples = Samples.of(net, inputs, labels)
    problem, chosen = Problem.of(net, p, (), box), require_method(method)
    reach = None if local is None else require_radius(local, "local")
    chosen.solve(problem, Clock.of(seconds))
    margins = Margins.of(net, samples, _stage(progress, 0, 50 if reach is None else 1))
    radii, notices = np.zeros(len(samples.classes)), dict[str, None]()

    def certify_rows(rows: Indices, within: Problem, report: Progress | None) -> None:
        present = np.unique(samples.classes[rows])
        constants = Constants(within, chosen, Clock.of(seconds, report), present)
        radii[rows] = constants.radii(margins, samples.classes, rows)
        notices.update(constants.notices)
        if within.box is not None:
            room = [_room(samples.point(row), within.box) for row in rows.tolist()]
            radii[rows] = np.minimum(radii[rows], room)

    correct = np.flatnonzero(margins.is_correct)
    if reach is None:
        certify_rows(correct, problem, _stage(progress, 50, 100))
    else:
        for done, row in enumerate(correct.tolist(), start=1):
            point = samples.point(row)
            if problem.box is None or _room(point, problem.box):
                cube = box_around(point, reach, problem.box)
                certify_rows(np.array([row]), Problem(net, problem.p, (), cube), None)
            _stage(progress, 1, 100)(done, len(correct))
    radii.flags.writeable = margins.is_correct.flags.writeable = False
    return Certificates(radii, margins.is_correct, tuple(notices))


def _room(point: Objects, box: Box) -> float:
    """The distance from a point to the outside of the box, in any norm, rounded down."""
    return float_below(max(min(*(point - box.low), *(box.high - point)), Fraction()))


def _stage(progress: Progress | None, start: int, end: int) -> Progress:
    """Report one stage of the job as this stretch of a count to 100, which never falls."""
    reached = start

    def report(done: int, total: int) -> None:
        nonlocal reached
        reached = max(reached, start + (end - start) * done // total)
        if progress is not None:
            progress(reached, 100)

    return report
