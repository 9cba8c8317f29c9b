"""The tables after a cut, made a stretch of bounded size at a time.

Short segments of about one length go together, and a long one is parted. That is what bounds the
memory, as the walk takes each stretch to the output before it makes the next.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ivtheory._support import require_memory
from ivtheory.algebra import Floats
from ivtheory.linalg import Indices
from ivtheory.restriction._rounding import ROUNDOFF
from ivtheory.restriction.floats._cut import Cut
from ivtheory.restriction.floats._local import by_pixel
from ivtheory.restriction.floats._stretch import (
    KINK_ERROR,
    SLOPE_ERROR,
    VALUE_ERROR,
    VALUE_SIZE,
    Segments,
    Stretch,
    Tuning,
    Units,
)

_MOST_PART_ROWS = 2**10
_TABLES_AT_ONCE = 4
# About how many times as many pixels a kink has after a convolution.
_SPREAD = 9
# A stretch's own first rows and scales cost as much as a dozen kinks that touch every pixel.
_PIXEL_ALLOWANCE = 4
# The padding that costs as much as the calls for one more stretch.
_CELLS_WORTH_A_SPLIT = 2**17
# Where in a piece a line is parted: a share that no later knot is likely to have.
PARTING = 0.3819660112501051


class NextSteps(NamedTuple):
    """What the steps up to the next cut ask of a stretch."""

    width: int
    """About how many cells a row needs, written out."""
    areas: dict[int, int]
    """For the nodes that may have their kinks held by pixel."""
    is_local: bool
    """Whether no step has to write those out."""


def stretches(
    cut: Cut, nodes: dict[int, Units], activated: int, next_steps: NextSteps, tuning: Tuning
) -> Iterator[Callable[[], Stretch]]:
    """Makers of stretches of bounded size, to be called in order.

    Node `activated` gets the new kinks, and lines in doubt are left out.
    """
    trusted, width = np.flatnonzero(~cut.guard.doubtful[cut.old.lines]), next_steps.width
    counts = cut.counts[trusted]
    if activated in next_steps.areas and not any(cut.old.tails):
        is_local = counts * width > tuning.least_pixel_cells
    else:
        is_local = np.zeros(len(trusted), dtype=np.bool_)
    is_local |= any(units.kinks is not None for units in nodes.values())
    for segment in trusted[is_local].tolist():
        yield from _Parting(cut, nodes, activated, segment).by_pixel(next_steps, tuning)
    part_rows = min(max(tuning.cells // width, tuning.least_part_rows), _MOST_PART_ROWS)
    largest = min(int(counts[~is_local].max(initial=0)), 2 * part_rows) + 2
    require_memory(8 * _TABLES_AT_ONCE * largest * width, "a stretch of this line in floats")
    is_long = counts > 2 * part_rows
    for segment in trusted[is_long & ~is_local].tolist():
        yield from _Parting(cut, nodes, activated, segment).parts(part_rows)
    rest = trusted[~(is_long | is_local)]
    rest = rest[np.argsort(-cut.counts[rest], kind="stable")]
    heights = cut.counts[rest] + 2
    for span in _of_like_height(heights * width, tuning.cells):
        yield partial(cut.stretch, nodes, activated, rest[span], range(heights[span.start]))


def _of_like_height(heights: Indices, most_cells: int) -> Iterator[slice]:
    """Runs of falling heights, split where they are too large or have too much padding."""
    totals = np.append(0, heights.cumsum())
    pending = [(0, len(heights))] if len(heights) else []
    while pending:
        start, stop = pending.pop()
        saved = (heights[start] - heights[start:stop]) * np.arange(stop - start, 0, -1)
        if saved.max() > _CELLS_WORTH_A_SPLIT:
            middle = start + int(saved.argmax())
        elif stop - start > 1 and (stop - start) * heights[start] > 2 * most_cells:
            middle = int(totals.searchsorted((totals[start] + totals[stop]) / 2, side="right")) - 1
        else:
            yield slice(start, stop)
            continue
        middle = max(middle, start + 1)
        pending += [(middle, stop), (start, middle)]


class _Parting:
    """A long segment as shorter ones. Each starts with the value and slope that the last left."""

    def __init__(self, cut: Cut, nodes: dict[int, Units], activated: int, segment: int) -> None:
        self.cut, self.nodes, self.activated, self.segment = cut, nodes, activated, segment
        self.count = int(cut.counts[segment])
        self.starts: dict[int, tuple[Floats, Floats]] = {}

    def by_pixel(self, next_steps: NextSteps, tuning: Tuning) -> Iterator[Callable[[], Stretch]]:
        own, rows = slice(self.segment, self.segment + 1), self.cut.old.counts[self.segment] + 2
        self.nodes, width = dict(self.nodes), next_steps.width
        for index, units in self.nodes.items():
            if units.kinks is None and index in next_steps.areas:
                alone = Units(units.table[:, :rows, own], units.scales[:, own])
                self.nodes[index] = by_pixel(alone, next_steps.areas[index])
        if next_steps.is_local and all(units.kinks is not None for units in self.nodes.values()):
            pixels = self.nodes[self.activated].kinks
            assert pixels is not None
            share = (len(pixels.spots) + self.count) / (self.count * pixels.area)
            width = pixels.area + int(width * min(_SPREAD * share, 1))
        most = max(_PIXEL_ALLOWANCE * tuning.cells // width, tuning.least_part_rows)
        most = min(most, tuning.most_pixel_rows)
        return self.parts(most if self.count > 1.5 * most else self.count)

    def parts(self, most_rows: int) -> Iterator[Callable[[], Stretch]]:
        parts = -(-self.count // most_rows)
        for first, last in pairwise(self.count * part // parts for part in range(parts + 1)):
            yield partial(self._part, first, last)

    def _part(self, first: int, last: int) -> Stretch:
        """The knots after `first`, up to `last`."""
        chosen, systems = np.array([self.segment]), self.cut.guard.systems
        whole, nodes = self.cut.stretch(self.nodes, self.activated, chosen, range(first, last + 2))
        is_end = first == 0, last == self.count
        times, slack = whole.times, whole.slack
        partings = self._parting(times[0, :2, 0]), self._parting(times[0, -2:, 0])
        for row, parting, stays in zip((0, -1), partings, is_end, strict=True):
            if not stays:
                times[:, row, 0], slack[row] = parting, 0
        segments = Segments(
            whole.lines,
            np.array([last - first]),
            times,
            slack,
            (whole.tails[0] and is_end[0], whole.tails[1] and is_end[1]),
            (whole.ends[0] and is_end[0], whole.ends[1] and is_end[1]),
        )
        distances = systems.reduce(times[:, -1:, 0] - times[:, :-1, 0])
        weights = np.stack([distances, np.ones_like(distances)], axis=1)
        for index, (table, scales, _, pixels, _) in nodes.items():
            if first:
                table[:, :2, 0], scales[:] = self.starts[index]
            if not is_end[1]:
                ending = weights[..., : table.shape[1] - 1] @ table[:, 1:, 0]
                terms = table.shape[1]
                if pixels is not None:
                    terms += int(np.bincount(pixels.spots).max(initial=0))
                    for sums, pair, values in zip(ending, weights, pixels.values, strict=True):
                        sums += [pixels.sums(values[:-1], row[pixels.images + 1]) for row in pair]
                ending[:, 0] += table[:, 0, 0]
                onward = _onward(scales, ending[0], segments, terms)
                self.starts[index] = systems.reduce(ending), onward
        return Stretch(segments, nodes)

    def _parting(self, ends: Floats) -> Floats:
        """Its residues are arbitrary, as for a place at which no unit is zero by chance."""
        time, systems = ends[0] + PARTING * (ends[1] - ends[0]), self.cut.guard.systems
        digits = int(time.view(np.int64))
        return systems.reduce(
            np.array([time] * systems.floats + [digits % p for p in systems.primes])
        )


def _onward(scales: Floats, ending: Floats, segments: Segments, terms: int) -> Floats:
    """The scales for the next part, whose anchor is the end of this one: a sum of so many terms."""
    onward, rounding = scales.copy(), ROUNDOFF * (terms + 4)
    onward[:KINK_ERROR] += 2 * rounding * scales[VALUE_SIZE:]
    onward[VALUE_ERROR] += onward[SLOPE_ERROR] * abs(segments.distances[0, -1, 0])
    onward[VALUE_SIZE] = np.abs(ending[0])
    return onward
