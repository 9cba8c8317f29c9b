"""The distance from each sample to the nearest of another class (Table 1 of the paper)."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ivtheory._support import IVTheoryError, Progress, Tabular, core_count, show, thread_pool
from ivtheory.algebra import Floats, Number, brief, to_fraction
from ivtheory.data import Dataset
from ivtheory.linalg import Indices
from ivtheory.separation._metric import Metric, nearest_float, require_p
from ivtheory.separation._points import points_of
from ivtheory.separation._screens import BoxScreen, OpenScreen, ProductScreen, Shortlist

_FEW_SAMPLES = 64
_PAIRS_AT_ONCE = 2**24
_MOST_ROWS_AT_ONCE = 256
_MOST_THREADS = 4

_Found = list[tuple[int, Indices]]


@dataclass(frozen=True, eq=False, repr=False)
class Separation(Tabular):
    """For each sample, the row of a `nearest` sample of another class, and the distance to it.

    Each of the `distances` is the float64 nearest to the true distance. `least` is the least of
    them exactly, or a bound just below where it is irrational. `conflicts`, (k, 2), pairs each row
    that equals a row of another class with one such row.
    """

    distances: Floats
    nearest: Indices
    least: Fraction
    conflicts: Indices
    _row_name = "sample"

    def percentile(self, percent: Number) -> float:
        """A percentile of the distances, interpolated as NumPy does. The paper's table has 5."""
        share = to_fraction(percent, "percent")
        if not 0 <= share <= 100:
            raise IVTheoryError(f"percent={brief(share)} must be from 0 to 100")
        ordered, rank = np.sort(self.distances), share * (len(self.distances) - 1) / 100
        below, above = float(ordered[math.floor(rank)]), float(ordered[math.ceil(rank)])
        return below if below == above else below + (above - below) * float(rank % 1)

    def __repr__(self) -> str:
        return f"<Separation: {len(self.distances):,} samples, least {brief(self.least)}>"

    def _columns(self) -> dict[str, object]:
        return {"distance": self.distances, "nearest": self.nearest}


def class_separation(
    inputs: Dataset | ArrayLike,
    labels: ArrayLike | None = None,
    *,
    p: Number = math.inf,
    progress: Progress | None = None,
) -> Separation:
    """Each sample's true nearest neighbour of another class, in the p-norm, for any p >= 1.

    `inputs` has a row for each sample, which is flattened; or it is a `Dataset`, which brings its
    exact values and its labels. Floats only rule samples out, with their error allowed for, and
    exact arithmetic decides among the rest. The time is quadratic in the number of samples.
    """
    metric = Metric(points_of(inputs), require_p(p))
    count = len(metric.points.values)
    _, classes = classes_of(inputs, labels, count)
    distances, nearest = np.empty(count), np.empty(count, dtype=np.intp)
    touching, least = [], None
    for done, found in _shortlists(metric, classes):
        for row, others in found:
            distance = metric.nearest(row, others)
            distances[row], nearest[row] = nearest_float(distance), distance.row
            least = distance.below if least is None else min(least, distance.below)
            if not distance.above:
                touching.append(row)
        if progress is not None:
            progress(done, count)
    rows = np.array(sorted(touching), dtype=np.intp)
    conflicts = np.column_stack([rows, nearest[rows]])
    return Separation(distances, nearest, least or Fraction(0), conflicts)


def classes_of(inputs: object, labels: object, count: int) -> tuple[NDArray[Any], Indices]:
    """The distinct labels in order, and each sample's index among them."""
    if labels is None and isinstance(inputs, Dataset):
        labels = inputs.labels
    try:
        given = np.asarray(labels)
        classes, indices = np.unique(given, return_inverse=True)
    except (TypeError, ValueError):
        raise IVTheoryError(f"labels={show(labels)} must be all numbers or all words") from None
    if given.shape not in ((count,), (count, 1)):
        found = "missing" if labels is None else f"of shape {given.shape}"
        raise IVTheoryError(
            f"labels is {found}, but must have one entry for each of {count:,} rows"
        )
    if (unknown := np.flatnonzero(given != given)).size:
        raise IVTheoryError(f"labels[{unknown[0]}] is nan, which is no class")
    if len(classes) < 2:
        raise IVTheoryError(
            f"every sample has the label {show(classes.tolist()[0])}, so there is no other class"
        )
    return classes, indices.reshape(count)


def _shortlists(metric: Metric, classes: Indices) -> Iterator[tuple[int, _Found]]:
    """Block by block, how many rows are done, and each row with its possible nearest."""
    count = len(classes)
    kind = BoxScreen if metric.p == math.inf else ProductScreen
    screen = (OpenScreen if count <= _FEW_SAMPLES else kind)(metric, classes)

    def search(rows: Indices) -> _Found:
        shortlists = [Shortlist(metric, row) for row in rows.tolist()]
        screen.search(shortlists)
        return [(shortlist.row, shortlist.rows()) for shortlist in shortlists]

    order = np.argsort(classes, kind="stable")
    step = min(max(_PAIRS_AT_ONCE // count, 1), _MOST_ROWS_AT_ONCE)
    blocks = [order[start : start + step] for start in range(0, count, step)]
    done = 0
    for found in _in_threads(search, blocks) if len(blocks) > 1 else map(search, blocks):
        done += len(found)
        yield done, found


def _in_threads(search: Callable[[Indices], _Found], blocks: Sequence[Indices]) -> Iterator[_Found]:
    """Results in order, with few blocks in hand, so that memory is small and Ctrl-C is quick."""
    threads = min(core_count(), _MOST_THREADS)
    pending: deque[Future[_Found]] = deque()
    with thread_pool(threads) as pool:
        for block in blocks:
            pending.append(pool.submit(search, block))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
