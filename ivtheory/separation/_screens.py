"""Cheap tests that prove most samples too far away to be the nearest.

Floats only rule samples out, with their rounding allowed for. Exact arithmetic decides the rest.

For finite p, a float32 product over the d most varied columns bounds each squared Euclidean
distance from below. Its error is under (d + 16) 2^-22 times the two squared lengths, and that is
subtracted. A sample within r in the p-norm is within r d^(1/2 - 1/p) in the 2-norm for p >= 2. For
p < 2 it is within r^(p/2) w^(1 - p/2), where w is the lesser of r and the widest column's range.

For p = inf, a nearer sample lies in an open box, whose faces are rounded outward.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices
from ivtheory.separation._metric import Metric
from ivtheory.separation._points import Array, row_blocks

_SAMPLED_ROWS = 2_048
_FIRST_BATCH = 32

_SHARE_OF_VARIANCE = 0.99
_MOST_COLUMNS = 2**16
_FLOAT32_UNDERFLOW = 2.0**-100

_MOST_LEVELS = 24
_BITSET_BYTES = 2**28
_TESTS_AT_ONCE = 96


class Shortlist:
    """The samples that may be the nearest to one row, of those offered so far."""

    def __init__(self, metric: Metric, row: int) -> None:
        self.metric, self.row = metric, row
        self.leader, self.best = -1, math.inf
        self._offers: list[tuple[Indices, Floats]] = []

    def offer(self, others: Indices) -> None:
        estimates = self.metric.estimates(self.row, others)
        self._offers.append((others, estimates))
        first = estimates.argmin()
        if estimates[first] < self.best:
            self.leader, self.best = int(others[first]), float(estimates[first])

    def reach(self) -> float:
        """No sample that is as near as the leader has an estimate, or float distance, past this."""
        return self.metric.widened(self.metric.widened(self.best))

    def rows(self) -> Indices:
        if self.metric.orders_exactly:
            return np.array([self.leader])
        reach = self.reach()
        return np.unique(np.concatenate([rows[found <= reach] for rows, found in self._offers]))


class OpenScreen:
    """Offers every sample of another class, which is quickest for a few samples."""

    def __init__(self, metric: Metric, labels: Indices) -> None:
        self._labels = labels

    def search(self, shortlists: Sequence[Shortlist]) -> None:
        for shortlist in shortlists:
            shortlist.offer(np.flatnonzero(self._labels != self._labels[shortlist.row]))


class ProductScreen:
    """For finite p: one float32 matrix product bounds every Euclidean distance from below."""

    def __init__(self, metric: Metric, labels: Indices) -> None:
        values = metric.points.values
        self._p, self._width = metric.p, values.shape[1]
        self._range = float((values.max(axis=0) - values.min(axis=0)).max())
        self._scale = 2.0 ** -max(math.frexp(self._range)[1], -400)
        sample = _sample(values)
        columns = _varied_columns(sample * self._scale)
        centre = np.median(sample[:, columns], axis=0)
        self._order = np.argsort(labels, kind="stable")
        self._place = np.argsort(self._order)
        self._class_starts = np.append(0, np.cumsum(np.bincount(labels)))
        self._labels = labels
        # The last column is the squared length, shrunk by more than all the rounding to come.
        self._table = np.empty((len(values), len(columns) + 1), dtype=np.float32)
        shrink = 1 - (len(columns) + 16) * 2.0**-22
        done = 0
        for block in row_blocks(values):
            with np.errstate(under="ignore"):
                centred = (block[:, columns] - centre) * self._scale
                lengths = shrink * np.einsum("ij,ij->i", centred, centred)
                places = self._place[done : done + len(block)]
                self._table[places] = np.column_stack([centred, lengths])
            done += len(block)

    def search(self, shortlists: Sequence[Shortlist]) -> None:
        queries = self._table[self._place[[shortlist.row for shortlist in shortlists]]]
        lengths = queries[:, -1].tolist()
        queries *= -2
        queries[:, -1] = 1
        for shortlist, length, floors in zip(
            shortlists, lengths, queries @ self._table.T, strict=True
        ):
            label = self._labels[shortlist.row]
            floors[self._class_starts[label] : self._class_starts[label + 1]] = np.inf
            self._visit(shortlist, floors, length)

    def _visit(self, shortlist: Shortlist, floors: Array, length: float) -> None:
        """Offer samples, likeliest first. `floors + length` is at most each squared distance."""

        def limit() -> np.float32:
            square = self._euclidean_reach(shortlist.reach()) ** 2 * (1 + 2.0**-20)
            nearest = np.float32(square + _FLOAT32_UNDERFLOW - length)
            return np.float32(np.nextafter(nearest, np.float32("inf")))

        first = floors.argmin()
        shortlist.offer(self._order[first : first + 1])
        floors[first] = np.inf
        left = np.flatnonzero(floors <= limit())
        if len(left) > _FIRST_BATCH:
            left = left[np.argpartition(floors[left], _FIRST_BATCH)]
            shortlist.offer(self._order[left[:_FIRST_BATCH]])
            left = left[_FIRST_BATCH:]
            left = left[floors[left] <= limit()]
        if len(left):
            shortlist.offer(self._order[left])

    def _euclidean_reach(self, reach: float) -> float:
        """The greatest scaled 2-norm of a difference of samples whose p-norm is within reach."""
        # No scaled distance is over the width. The cap keeps the limit finite in float32.
        reach = min(reach * self._scale, self._width)
        if self._p >= 2:
            return float(reach * self._width ** (1 / 2 - 1 / self._p))
        widest = min(reach, self._range * self._scale)
        return float(reach ** (self._p / 2) * widest ** (1 - self._p / 2))


class BoxScreen:
    """For p = inf: bit sets of the samples above and below a few levels in each coordinate.

    A sample nearer than the leader lies in an open box, so it is in one set for each face.
    """

    def __init__(self, metric: Metric, labels: Indices) -> None:
        self._points, self._labels = metric.points, labels
        values = self._points.values
        count, width = values.shape
        words = -(-count // 64)
        levels = min(max(_BITSET_BYTES // (16 * words * width), 2), _MOST_LEVELS)
        edges = _levels(values, levels)
        # Faces come in two rows, lower and upper. Negation turns the upper kind into the lower.
        self._edges = np.concatenate([edges, -edges[::-1]], axis=1)
        self._sets = np.empty((levels, 2 * width, words), dtype=np.uint64)
        for column in range(width):
            entries = values[:, column].astype(np.float64)
            for face, signed in ((column, entries), (width + column, -entries)):
                self._sets[:, face] = _packed(signed > self._edges[:, face, None])
        self._sizes = np.array([np.bitwise_count(sets).sum(axis=1) for sets in self._sets])

    def search(self, shortlists: Sequence[Shortlist]) -> None:
        label = None
        for shortlist in shortlists:
            if label != self._labels[shortlist.row]:
                label = self._labels[shortlist.row]
                others = _packed(self._labels != label)
            self._visit(shortlist, others.copy())

    def _visit(self, shortlist: Shortlist, alive: NDArray[np.uint64]) -> None:
        leader = -1
        while len(words := np.flatnonzero(alive)):
            words = words[:: -(-len(words) // _FIRST_BATCH)]
            bits = np.unpackbits(alive[words].view(np.uint8), bitorder="little").reshape(-1, 64)
            chosen = bits.argmax(axis=1)
            shortlist.offer(words * 64 + chosen)
            bits[np.arange(len(words)), chosen] = 0
            alive[words] = _packed(bits)[:, 0]
            if leader != shortlist.leader:
                leader = shortlist.leader
                levels, faces = self._tests(shortlist.row, leader)
            elif not len(faces):
                break
            tested = self._sets[levels[:_TESTS_AT_ONCE], faces[:_TESTS_AT_ONCE]]
            alive &= np.bitwise_and.reduce(tested, axis=0)
            levels, faces = levels[_TESTS_AT_ONCE:], faces[_TESTS_AT_ONCE:]
        if alive.any():
            shortlist.offer(np.flatnonzero(np.unpackbits(alive.view(np.uint8), bitorder="little")))

    def _tests(self, row: int, leader: int) -> tuple[Indices, Indices]:
        """The sets that hold every sample nearer than the leader, the smallest first."""
        point, other = self._points.values[[row, leader]].astype(np.float64)
        point, other = np.append(point, -point), np.append(other, -other)
        radius = -_difference_below(point, other).min()
        if self._points.slop:
            radius = (radius + 4 * self._points.slop) * (1 + 2.0**-50)
        levels = (self._edges <= _difference_below(point, radius)).sum(axis=0, dtype=np.int8) - 1
        faces = np.flatnonzero(levels >= 0)
        faces = faces[np.argsort(self._sizes[levels[faces], faces])]
        return levels[faces].astype(np.intp), faces


def _difference_below(first: Floats, second: Floats | float) -> Floats:
    """The difference rounded down. Knuth's two-sum gives the error of the nearest float."""
    nearest = first - second
    part = nearest - first
    error = (first - (nearest - part)) - (second + part)
    return np.nextafter(nearest, -np.inf, out=nearest, where=error < 0)


def _packed(flags: Array) -> NDArray[np.uint64]:
    packed = np.zeros((*flags.shape[:-1], -(-flags.shape[-1] // 64) * 8), dtype=np.uint8)
    packed[..., : -(-flags.shape[-1] // 8)] = np.packbits(flags, axis=-1, bitorder="little")
    return packed.view(np.uint64)


def _sample(values: Array) -> Floats:
    rows = min(_SAMPLED_ROWS, max(16, 2**22 // values.shape[1]))
    return values[:: -(-len(values) // rows)].astype(np.float64)


def _varied_columns(sample: Floats) -> Indices:
    """The columns that hold nearly all the variance. Leaving out the rest lowers no floor much."""
    with np.errstate(under="ignore"):
        variances = (sample - sample[0]).var(axis=0)
    order = np.argsort(-variances, kind="stable")
    needed = np.searchsorted(np.cumsum(variances[order]), _SHARE_OF_VARIANCE * variances.sum()) + 1
    return np.sort(order[: min(max(int(needed), 128), _MOST_COLUMNS)])


def _levels(values: Array, count: int) -> Floats:
    """For each column, its least value, quantiles of the values above that, and its greatest."""
    low, high = values.min(axis=0).astype(np.float64), values.max(axis=0).astype(np.float64)
    sample = np.sort(_sample(values), axis=0)
    first = np.minimum((sample == low).sum(axis=0), len(sample) - 1)
    ranks = np.linspace(first, len(sample) - 1, count)[1:-1].astype(np.intp)
    return np.vstack([low, np.take_along_axis(sample, ranks, axis=0), high])
