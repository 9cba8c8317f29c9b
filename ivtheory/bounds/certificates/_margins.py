"""Labelled samples, and by how much each one's own class leads the others, with proof."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ivtheory._support import IVTheoryError, Progress
from ivtheory.algebra import Floats
from ivtheory.bounds._cost import is_small_job
from ivtheory.bounds._forward import enclosed_outputs
from ivtheory.data import Dataset
from ivtheory.linalg import Indices, Objects, RationalArray
from ivtheory.networks import Network, as_rows, exact_outputs, require_network

_FLOAT_ROWS = 512
_EXACT_ENTRIES = 2**19
_TRUSTED_ERROR = 2.0**-10


class Samples(NamedTuple):
    """A network with one output has the classes 0 and 1, which score 0 and f."""

    rows: RationalArray
    classes: Indices
    dataset: Dataset | None = None

    @classmethod
    def of(cls, net: Network, inputs: ArrayLike | Dataset, labels: ArrayLike) -> "Samples":
        values = inputs.inputs if isinstance(inputs, Dataset) else inputs
        rows = as_rows(values, require_network(net).input_size, "inputs")
        if isinstance(inputs, Dataset) and np.array_equal(labels, inputs.labels):
            labels = inputs.labels_for(net)
        classes = _checked_classes(labels, len(rows), net.output_size)
        return cls(rows, classes, inputs if isinstance(inputs, Dataset) else None)

    def point(self, row: int) -> Objects:
        """The exact sample, such as 3/255, of which `rows` may hold only the nearest floats."""
        return (self.rows[row] if self.dataset is None else self.dataset.exact_row(row)).fractions()


class Margins(NamedTuple):
    """`floats` are margins less their errors, with inf at a sample's own class.

    They suffice if one is surely negative, or if all are positive and known to 10 bits. For any
    other sample, `exact` has the margin over each other class.
    """

    floats: Floats
    exact: dict[int, dict[int, Fraction]]
    is_correct: NDArray[np.bool_]
    is_beaten: NDArray[np.bool_]

    @classmethod
    def of(cls, net: Network, samples: Samples, progress: Progress | None = None) -> "Margins":
        count = len(samples.classes)
        floats = np.zeros((count, max(net.output_size, 2)))
        is_correct, is_beaten = np.zeros((2, count), dtype=bool)
        exact: dict[int, dict[int, Fraction]] = {}
        for start in range(0, count, _FLOAT_ROWS):
            block = slice(start, start + _FLOAT_ROWS)
            if not is_small_job(net, count):
                found = _float_margins(net, samples.rows.floats[block], samples.classes[block])
                floats[block], is_correct[block], is_beaten[block] = found
            undecided = start + np.flatnonzero(~(is_correct[block] | is_beaten[block]))
            for row, margins in _exact_margins(net, samples, undecided.tolist()):
                exact[row], least = margins, min(margins.values())
                is_correct[row], is_beaten[row] = least > 0, least < 0
            if progress is not None:
                progress(min(block.stop, count), count)
        return cls(floats, exact, is_correct, is_beaten)


def class_scores(outputs: Floats) -> Floats:
    return np.pad(outputs, ((0, 0), (1, 0))) if outputs.shape[1] == 1 else outputs


def _float_margins(
    net: Network, points: Floats, classes: Indices
) -> tuple[Floats, NDArray[np.bool_], NDArray[np.bool_]]:
    values, errors = map(class_scores, enclosed_outputs(net, points))
    own = np.arange(len(values)), classes
    with np.errstate(all="ignore"):
        gaps = values[own][:, np.newaxis] - values
        doubts = errors[own][:, np.newaxis] + errors
        clear = (doubts < _TRUSTED_ERROR * gaps) & np.isfinite(gaps)
        margins, is_beaten = gaps - doubts, (gaps < -2 * doubts).any(axis=1)
    clear[own], margins[own] = True, np.inf
    return margins, np.asarray(clear.all(axis=1)), np.asarray(is_beaten)


def _exact_margins(
    net: Network, samples: Samples, rows: list[int]
) -> Iterator[tuple[int, dict[int, Fraction]]]:
    size = max(1, _EXACT_ENTRIES // max(net.sizes))
    for start in range(0, len(rows), size):
        block = rows[start : start + size]
        points = samples.rows[block]
        if samples.dataset is not None:
            points = RationalArray.of(np.array([*map(samples.point, block)]))
        outputs, denominator = exact_outputs(net.nodes, points)
        for row, values in zip(block, outputs.tolist(), strict=True):
            own, scores = samples.classes[row], [0, *values] if len(values) == 1 else values
            gaps = (Fraction(scores[own] - score, denominator) for score in scores)
            yield row, {j: gap for j, gap in enumerate(gaps) if j != own}


def _checked_classes(labels: ArrayLike, samples: int, outputs: int) -> Indices:
    if isinstance(labels, list | tuple) and all(isinstance(label, bool) for label in labels):
        labels = np.array(labels)
    exact = RationalArray.of(labels, "labels")
    if exact.shape not in ((samples,), (samples, 1)):
        raise IVTheoryError(
            f"labels has shape {exact.shape}, but there are {samples:,} inputs, so it must be "
            f"({samples},), with one class index for each"
        )
    if not samples:
        raise IVTheoryError("inputs is empty, but there must be at least one sample")
    values = exact.floats.reshape(samples)
    if outputs == 1:
        allowed = [-1 if (values == -1).any() else 0, 1]
        rule = "one output, so labels must be 1 and 0, or 1 and -1"
    else:
        allowed = list(range(outputs))
        rule = f"{outputs:,} outputs, so labels must be whole numbers from 0 to {outputs - 1}"
        if (values.min(), values.max()) == (1, outputs):
            rule += "; these seem to count from 1"
    wrong = ~np.isin(values, allowed)
    if not exact.is_float:
        wrong |= exact.fractions().reshape(samples) != values
    if wrong.any():
        row = int(wrong.argmax())
        raise IVTheoryError(f"labels[{row}] is {values[row]:g}, but the network has {rule}")
    return np.asarray(np.maximum(values, 0), dtype=np.intp)
