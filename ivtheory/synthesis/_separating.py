"""The min-max network that certifies half the distance between classes, in any dimension."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ivtheory._support import IVTheoryError, LimitError, Progress, Tabular, show
from ivtheory.algebra import Floats, float_below, lower_column, to_float
from ivtheory.analysis import only_output
from ivtheory.data import Dataset
from ivtheory.linalg import Indices, RationalArray
from ivtheory.networks import Network
from ivtheory.separation import SeparationClassifier
from ivtheory.synthesis._min_max import min_max_network

MAX_TERMS = 2**22
MAX_CLASSES = 10_000

_ENTRIES_AT_ONCE = 2**20


@dataclass(frozen=True)
class MinMaxFit(Tabular):
    """The atomic bound certifies `network` strictly within `radius` of every sample, in L-inf.

    That is half the least distance between two classes, which no classifier can pass.
    """

    radius: Fraction
    network: Network

    def __float__(self) -> float:
        return float_below(self.radius)

    def _columns(self) -> dict[str, object]:
        return {"radius": lower_column([self.radius]), "network": [repr(self.network)]}


def fit_min_max(
    inputs: Dataset | ArrayLike,
    labels: ArrayLike | None = None,
    *,
    progress: Progress | None = None,
) -> MinMaxFit:
    """A min-max network with a unit for each sample, and exact weights.

    The unit is the max-norm distance to its sample, less the terms that are not needed to keep the
    other classes away. Labels are as `certify` takes them: indices of outputs, or -1 and 1 for the
    sign of one output. A `Dataset` brings its exact values and its labels.
    """
    classifier = SeparationClassifier(inputs, labels, progress=_half(progress, 0))
    is_signed = classifier.classes == (-1, 1)
    if not is_signed:
        _require_indices(classifier.classes)
    given: Any = inputs.labels if labels is None and isinstance(inputs, Dataset) else labels
    owners = np.maximum(np.ravel(given), 0).astype(np.intp)
    if isinstance(inputs, Dataset):
        floats, exact_row = inputs.inputs, inputs.exact_row
    else:
        samples = RationalArray.of(inputs, "inputs").reshape(len(owners), -1)
        floats, exact_row = samples.floats, lambda row: samples[row]

    width, report = floats.shape[1], _half(progress, 1)
    chooser = _TermChooser(floats, to_float(classifier.c))
    units: list[Indices] = []
    offsets: list[Fraction] = []
    for row, owner in enumerate(owners):
        units.append(chooser.terms(row, np.flatnonzero(owners != owner)))
        values = exact_row(row)[units[-1] % width].fractions()
        offsets += np.where(units[-1] < width, -values, values).tolist()
        if len(offsets) > MAX_TERMS:
            raise LimitError(
                f"the first {row + 1:,} of {len(owners):,} samples already need over "
                f"{MAX_TERMS:,} terms, which is the limit; give fewer samples"
            )
        report(row + 1, len(owners))
    # An output with no sample gets a unit that lies further than any distance between samples.
    named = len(inputs.classes) if isinstance(inputs, Dataset) and labels is None else 0
    absent = np.setdiff1d(np.arange(max(owners.max(), named)), owners)
    units += [np.zeros(1, np.intp)] * len(absent)
    offsets += [4 * Fraction(chooser.largest) + classifier.c] * len(absent)
    lengths = np.array([len(unit) for unit in units])
    net = min_max_network(width, np.concatenate(units), offsets, lengths, np.append(owners, absent))
    net = only_output(net, (1, 0)) if is_signed else net
    return MinMaxFit(
        classifier.radius, inputs.recorded_in(net) if isinstance(inputs, Dataset) else net
    )


class _TermChooser:
    """Picks terms x_k - p_k or p_k - x_k, until one is at least c at each rival of the sample p.

    Floats decide only where rounding cannot matter. Elsewhere, every term that may be needed stays.
    """

    def __init__(self, floats: Floats, c: float) -> None:
        self.largest = float(max(floats.max(), -floats.min()))
        self._rows, self._columns, self._mean = floats, floats.T.copy(), floats.mean(axis=0)
        error = 8 * math.ulp(self.largest)
        self._surely, self._possibly = c + error, c - error

    def terms(self, row: int, rivals: Indices) -> Indices:
        point = self._rows[row]
        is_kept, promise = np.zeros(2 * len(point), dtype=bool), _signed(self._mean - point)
        while len(rivals):
            separating = np.flatnonzero(_signed(self._rows[rivals[0]] - point) >= self._surely)
            if not len(separating):
                rivals = self._settle_doubts(point, rivals, is_kept)
                continue
            term = int(separating[promise[separating].argmax()])
            is_kept[term] = True
            is_negated, column = divmod(term, len(point))
            gaps = self._columns[column][rivals] - point[column]
            rivals = rivals[(-gaps if is_negated else gaps) < self._surely]
        return np.flatnonzero(is_kept)

    def _settle_doubts(self, point: Floats, rivals: Indices, is_kept: NDArray[np.bool_]) -> Indices:
        """Keep each candidate term for the rivals that none surely separates. Return the others."""
        others = []
        for block in np.array_split(rivals, 1 + len(rivals) * len(point) // _ENTRIES_AT_ONCE):
            gaps = self._rows[block] - point
            is_clear = (np.abs(gaps) >= self._surely).any(axis=1)
            is_kept |= (_signed(gaps[~is_clear]) >= self._possibly).any(axis=0)
            others.append(block[is_clear])
        return np.concatenate(others)


def _signed(values: Floats) -> Floats:
    return np.concatenate([values, -values], axis=-1)


def _require_indices(classes: tuple[Any, ...]) -> None:
    for label in classes:
        if label not in range(MAX_CLASSES):
            raise IVTheoryError(
                f"a label is {show(label)}, but labels must be -1 and 1, or index the outputs: "
                f"0, 1, 2, ... up to {MAX_CLASSES - 1:,}"
            )


def _half(progress: Progress | None, half: int) -> Progress:
    def report(done: int, total: int) -> None:
        if progress is not None:
            progress(50 * half + 50 * done // total, 100)

    return report
