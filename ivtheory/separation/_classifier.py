"""The classifier of Proposition 2.2, which is robust up to half the distance between classes."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ivtheory._support import IVTheoryError, Progress
from ivtheory.algebra import Floats, Number, brief, to_float, to_fraction
from ivtheory.data import Dataset
from ivtheory.linalg import Indices, RationalArray
from ivtheory.separation._metric import float_norms, require_p
from ivtheory.separation._nearest import class_separation, classes_of
from ivtheory.separation._points import row_blocks, table_shape

_ENTRIES_AT_ONCE = 2**20


class SeparationClassifier:
    """Scores that are (2/c)-Lipschitz in the p-norm, and keep each label strictly within c/2.

    Let the nearest sample to x be at distance D. The score of its class is max(0, 1 - 2 D / c), and
    each other score is the negative of that. Scores are in the order of `classes`; with two
    classes, the last is the paper's f. `c` is by default the least distance between the classes,
    rounded down if it is irrational, and may be set lower.
    """

    def __init__(
        self,
        inputs: Dataset | ArrayLike,
        labels: ArrayLike | None = None,
        *,
        p: Number = math.inf,
        c: Number | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.p = require_p(p)
        chosen = None if c is None else to_fraction(c, "c")
        if chosen is not None and chosen <= 0:
            raise IVTheoryError(f"c={brief(chosen)} must be positive")
        separation = class_separation(inputs, labels, p=p, progress=progress)
        row = int(separation.distances.argmin())
        if len(separation.conflicts):
            first, second = separation.conflicts[0]
            raise IVTheoryError(
                f"rows {first} and {second} are equal but have different labels, so no classifier "
                "separates them"
            )
        if chosen is not None and chosen > separation.least:
            raise IVTheoryError(
                f"c={brief(chosen)} must be at most the least distance between classes, "
                f"{brief(separation.least)}, which is that of rows {row} and "
                f"{separation.nearest[row]}"
            )
        self.c = chosen or separation.least
        classes, self._labels = classes_of(inputs, labels, len(separation.distances))
        self.classes: tuple[Any, ...] = tuple(classes.tolist())
        if isinstance(inputs, Dataset):
            kept = replace(inputs, inputs=np.array(inputs.inputs, dtype=np.float64))
            self._floats, self._exact_row = kept.inputs, kept.exact_row
        else:
            samples = RationalArray.of(inputs, "inputs")
            samples = samples.reshape(*table_shape(samples.shape))
            self._floats, self._exact_row = samples.floats, lambda row: samples[row]

    @property
    def radius(self) -> Fraction:
        return self.c / 2

    @property
    def lipschitz_constant(self) -> Fraction:
        return 2 / self.c

    def __call__(self, points: ArrayLike) -> Floats:
        """The float64 scores, (n, d) -> (n, classes). Each point is flattened."""
        rows = RationalArray.of(points, "points", copy=False).floats
        width = self._floats.shape[1]
        if not rows.ndim or math.prod(rows.shape[1:]) != width:
            raise IVTheoryError(f"points has shape {rows.shape}, but must be (n, {width})")
        rows = rows.reshape(len(rows), width)
        scores = np.empty((len(rows), len(self.classes)))
        step = max(1, _ENTRIES_AT_ONCE // self._floats.size)
        radius = max(to_float(self.radius), math.ulp(0))
        for start in range(0, len(rows), step):
            distances = self._distances(rows[start : start + step])
            heights = 1 - np.minimum(distances.min(axis=1, keepdims=True), radius) / radius
            is_own = self._labels[distances.argmin(axis=1), None] == np.arange(len(self.classes))
            scores[start : start + step] = np.where(is_own, heights, 0 - heights)
        return scores

    def evaluate(self, point: object) -> tuple[Fraction, ...]:
        """The exact scores at one point, for p = 1 or inf; in other norms they are irrational."""
        if self.p not in (1, math.inf):
            raise IVTheoryError(
                f"exact scores need p = 1 or inf, not {brief(self.p)}; call the classifier for "
                "float64 scores"
            )
        place = RationalArray.of(point, "point").reshape(-1)
        if len(place) != self._floats.shape[1]:
            raise IVTheoryError(
                f"point has {len(place):,} entries, but a sample has {self._floats.shape[1]:,}"
            )
        exact, norm = place.fractions(), sum if self.p == 1 else max
        distance, row = min(
            (norm(abs(self._exact_row(row).fractions() - exact)), row)
            for row in self._possibly_nearest(place.floats).tolist()
        )
        height = max(Fraction(0), 1 - distance / self.radius)
        own = self._labels[row]
        return tuple(height if own == index else -height for index in range(len(self.classes)))

    def _distances(self, points: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            gaps = (np.abs(points[:, None] - block) for block in row_blocks(self._floats))
            distances = np.hstack([float_norms(gap, float(self.p)) for gap in gaps])
        return np.where(np.isnan(distances), np.inf, distances)

    def _possibly_nearest(self, point: Floats) -> Indices:
        distances = self._distances(point[None])[0]
        size = float(max(np.abs(point).max(), -self._floats.min(), self._floats.max()))
        error = len(point) * (len(point) + 4) * 8 * math.ulp(size)
        return np.flatnonzero(distances <= float(distances.min()) + error)

    def __repr__(self) -> str:
        return (
            f"<SeparationClassifier: {len(self._labels):,} samples, {len(self.classes):,} classes, "
            f"c = {brief(self.c)}>"
        )
