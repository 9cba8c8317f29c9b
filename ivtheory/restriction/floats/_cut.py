"""New knots merged into the old ones, and the longer tables made a bounded stretch at a time."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ivtheory._support import require_memory
from ivtheory.algebra import Floats
from ivtheory.linalg import Indices, runs
from ivtheory.restriction.floats._guard import ROUNDOFF, Guard
from ivtheory.restriction.floats._local import by_pixel
from ivtheory.restriction.floats._stretch import (
    KINK_ERROR,
    SLOPE_ERROR,
    VALUE_ERROR,
    VALUE_SIZE,
    Kinks,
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
_NOWHERE = 2**30
# The padding that costs as much as the calls for one more stretch.
_CELLS_WORTH_A_SPLIT = 2**17
# Where in a piece a line is parted: a share that no later knot is likely to have.
PARTING = 0.3819660112501051


class Ahead(NamedTuple):
    """What the steps up to the next cut ask of a stretch."""

    width: int
    """About how many cells a row needs, written out."""
    areas: dict[int, int]
    """For the nodes that may have their kinks held by pixel."""
    is_local: bool
    """Whether no step has to write those out."""


class Cut:
    """The times of all segments in one list: each old one, and then the new knots in its piece."""

    def __init__(self, old: Segments, kinks: Kinks, guard: Guard) -> None:
        self.old, self.kinks, self.guard = old, kinks, guard
        places = kinks.segments * len(old.slack) + kinks.rows
        self.order = order = _along_lines(places, kinks.times[0])
        self.places = places = places.take(order)
        self.times, self.slack = kinks.times.take(order, axis=1), kinks.slack.take(order)
        self.runs: Indices | None = None
        """If some knots have several kinks: where in `order` each knot's begin, and their end."""
        self._check_ends()
        is_close = ~(np.diff(self.times[0]) > self.slack[1:] + self.slack[:-1])
        if len(close := np.flatnonzero(is_close & (places[1:] == places[:-1]))):
            self._merge(close)
        self.counts = old.counts + np.diff(self._bounds)
        guard.check_pieces(old.lines, self.counts + 1)

    def _check_ends(self) -> None:
        """A new knot is in its piece for certain only if the errors keep it from both ends."""
        old, (rows, segments, _, _, times, slack, _) = self.old, self.kinks
        count = len(old.lines)
        lows, highs = (old.times[0] + old.slack)[:-1], (old.times[0] - old.slack)[1:]
        if old.tails[0]:
            lows[0] = -np.inf
        if old.tails[1]:
            highs[old.counts, np.arange(count)] = np.inf
        pieces = rows * count + segments
        is_inside = (times[0] - slack > lows.take(pieces)) & (times[0] + slack < highs.take(pieces))
        self.guard.doubt(old, segments[~is_inside])

    def _merge(self, close: Indices) -> None:
        """Each of these kinks and the next are at one knot, or else their line is in doubt."""
        is_same = self.guard.systems.vanishes(self.times[:, close + 1] - self.times[:, close])
        if (causes := self.kinks.causes) is not None:
            is_same |= causes[self.order[close]] == causes[self.order[close + 1]]
        self.guard.doubt(self.old, self.places[close[~is_same]] // len(self.old.slack))
        if is_same.any():
            self.runs = np.delete(np.arange(len(self.order) + 1), close[is_same] + 1)
            firsts = self.runs[:-1]
            # One knot stands for all the kinks of its run, so its slack must reach each of them.
            heads = self.times[0, firsts].repeat(np.diff(self.runs))
            self.slack = np.maximum.reduceat(self.slack + np.abs(self.times[0] - heads), firsts)
            self.places, self.times = self.places[firsts], self.times[:, firsts]

    @cached_property
    def _bounds(self) -> Indices:
        """The first new knot of each segment, and then their number."""
        return self.places.searchsorted(np.arange(len(self.old.lines) + 1) * len(self.old.slack))

    @cached_property
    def _merged(self) -> tuple[Indices, Indices, Floats, Floats]:
        """Where each segment starts in the list, the list as indices, and what they index."""
        old, added = self.old, np.arange(len(self.places))
        height, count = old.slack.shape
        repeats = np.bincount(self.places, minlength=old.slack.size) + 1
        origins = np.arange(old.slack.size).reshape(height, count).T.repeat(repeats)
        origins[self.places + added + 1] = added + old.slack.size
        times = np.append(old.times.reshape(len(old.times), -1), self.times, axis=1)
        starts = np.arange(count) * height + self._bounds[:-1]
        return starts, origins, times, np.append(old.slack, self.slack)

    def segments(self) -> Segments:
        return self._segments(np.arange(len(self.counts)), range(self.counts.max() + 2))[0]

    def _segments(self, chosen: Indices, rows: range) -> tuple[Segments, Indices]:
        """These rows of these segments, and the origin of each time."""
        starts, origins, times, slack = self._merged
        counts, column = self.counts[chosen], np.arange(rows.start, rows.stop)[:, None]
        places = np.minimum(column, counts + 1 - self.old.tails[1])
        places += starts[chosen]
        origins = origins.take(places)
        found = times.take(origins, axis=1), slack.take(origins)
        segments = Segments(self.old.lines[chosen], counts, *found, self.old.tails, self.old.ends)
        origins[column > counts] = _NOWHERE
        return segments, origins

    def stretches(
        self, nodes: dict[int, Units], bent: int, ahead: Ahead, tuning: Tuning
    ) -> Iterator[Callable[[], Stretch]]:
        """Makers of stretches of bounded size, to be called in order.

        Node `bent` gets the new kinks, and lines in doubt are left out.
        """
        trusted, width = np.flatnonzero(~self.guard.doubtful[self.old.lines]), ahead.width
        counts = self.counts[trusted]
        if bent in ahead.areas and not any(self.old.tails):
            is_local = counts * width > tuning.least_pixel_cells
        else:
            is_local = np.zeros(len(trusted), dtype=np.bool_)
        is_local |= any(units.kinks is not None for units in nodes.values())
        for segment in trusted[is_local].tolist():
            yield from _Parting(self, nodes, bent, segment).by_pixel(ahead, tuning)
        part_rows = min(max(tuning.cells // width, tuning.least_part_rows), _MOST_PART_ROWS)
        largest = min(int(counts[~is_local].max(initial=0)), 2 * part_rows) + 2
        require_memory(8 * _TABLES_AT_ONCE * largest * width, "a stretch of this line in floats")
        is_long = counts > 2 * part_rows
        for segment in trusted[is_long & ~is_local].tolist():
            yield from _Parting(self, nodes, bent, segment).parts(part_rows)
        rest = trusted[~(is_long | is_local)]
        rest = rest[np.argsort(-self.counts[rest], kind="stable")]
        heights = self.counts[rest] + 2
        for span in _of_like_height(heights * width, tuning.cells):
            yield partial(self.stretch, nodes, bent, rest[span], range(heights[span.start]))

    def stretch(self, nodes: dict[int, Units], bent: int, chosen: Indices, rows: range) -> Stretch:
        """These rows of the times and the tables, for these segments."""
        segments, origins = self._segments(chosen, rows)
        # A table has the value where the times have the anchor, and each kink a row later.
        olds, origins = self.old.slack.size, origins[:-1].ravel()
        sources = np.append(chosen, origins + len(self.counts))
        blanks, made = np.flatnonzero(sources >= olds), {}
        places, kinks = self._new_kinks(origins, blanks - len(chosen))
        units, jumps = self.kinks.units.take(kinks), self.kinks.jumps.take(kinks, axis=1)
        for index, (table, scales, columns, pixels) in nodes.items():
            if pixels is not None:
                moves, kept = np.full(pixels.count, -1), np.flatnonzero(origins[1:] < olds)
                moves[origins[1:].take(kept) // len(self.counts) - 1] = kept
                # A part's first slope has taken in the kink just before it.
                own = (places > 0) & (index == bent)
                added = places[own] - 1, units[own]
                pixels = pixels.moved(moves, len(rows) - 2, *added)
                pixels = pixels.with_entries(*added, jumps[:, own]) if own.any() else pixels
                made[index] = Units(table.copy(), scales.copy(), kinks=pixels)
                continue
            flat = table.reshape(len(table), olds, -1).take(sources, axis=1, mode="clip")
            # Blanks were clipped to the last row, which is most often padding.
            if table[:, -1, -1].any():
                flat[:, blanks] = 0
            if index == bent:
                cells = (places + len(chosen)) * table.shape[3] + units
                for system, own_jumps in zip(flat, jumps, strict=True):
                    system.put(cells, own_jumps)
            made[index] = Units(
                flat.reshape(len(table), len(rows), len(chosen), -1),
                scales.take(chosen, axis=1),
                None if columns is None else columns[chosen],
            )
        return Stretch(segments, made)

    def _new_kinks(self, origins: Indices, places: Indices) -> tuple[Indices, Indices]:
        """For the kinks at these places among the origins: the place of each, and its number."""
        knots = origins.take(places)
        is_new = knots != _NOWHERE
        places, knots = places[is_new], knots[is_new] - self.old.slack.size
        if self.runs is not None:
            owners, knots = runs(self.runs, knots)
            places = places[owners]
        return places, self.order.take(knots)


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

    def __init__(self, cut: Cut, nodes: dict[int, Units], bent: int, segment: int) -> None:
        self.cut, self.nodes, self.bent, self.segment = cut, nodes, bent, segment
        self.count = int(cut.counts[segment])
        self.starts: dict[int, tuple[Floats, Floats]] = {}

    def by_pixel(self, ahead: Ahead, tuning: Tuning) -> Iterator[Callable[[], Stretch]]:
        own, rows = slice(self.segment, self.segment + 1), self.cut.old.counts[self.segment] + 2
        self.nodes, width = dict(self.nodes), ahead.width
        for index, units in self.nodes.items():
            if units.kinks is None and index in ahead.areas:
                alone = Units(units.table[:, :rows, own], units.scales[:, own])
                self.nodes[index] = by_pixel(alone, ahead.areas[index])
        if ahead.is_local and all(units.kinks is not None for units in self.nodes.values()):
            pixels = self.nodes[self.bent].kinks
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
        whole, nodes = self.cut.stretch(self.nodes, self.bent, chosen, range(first, last + 2))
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
        for index, (table, scales, _, pixels) in nodes.items():
            if first:
                table[:, :2, 0], scales[:] = self.starts[index]
            if not is_end[1]:
                ending = weights[..., : table.shape[1] - 1] @ table[:, 1:, 0]
                if pixels is not None:
                    for sums, pair, values in zip(ending, weights, pixels.values, strict=True):
                        sums += [pixels.sums(values[:-1], row[pixels.images + 1]) for row in pair]
                ending[:, 0] += table[:, 0, 0]
                self.starts[index] = systems.reduce(ending), _onward(scales, ending[0], segments)
        return Stretch(segments, nodes)

    def _parting(self, ends: Floats) -> Floats:
        """Its residues are arbitrary, as for a place at which no unit is zero by chance."""
        time, systems = ends[0] + PARTING * (ends[1] - ends[0]), self.cut.guard.systems
        digits = int(time.view(np.int64))
        return systems.reduce(
            np.array([time] * systems.floats + [digits % p for p in systems.primes])
        )


def _onward(scales: Floats, ending: Floats, segments: Segments) -> Floats:
    """The scales for the next part, whose anchor is the end of this one."""
    onward, rounding = scales.copy(), ROUNDOFF * (len(segments.slack) + 4)
    onward[:KINK_ERROR] += 2 * rounding * scales[VALUE_SIZE:]
    onward[VALUE_ERROR] += onward[SLOPE_ERROR] * abs(segments.distances[0, -1, 0])
    onward[VALUE_SIZE] = np.abs(ending[0])
    return onward


def _along_lines(places: Indices, times: Floats) -> Indices:
    """As np.lexsort((times, places)). Sorting packed integers is several times quicker."""
    index_bits = len(times).bit_length()
    time_bits = 62 - index_bits - int(places.max(initial=0)).bit_length()
    squashed = np.fmax(times / (1 + np.abs(times)), -1) + 1
    keys = (squashed * (0.499 * 2.0**time_bits)).astype(np.int64)
    keys += places.astype(np.int64, copy=False) << time_bits
    keys <<= index_bits
    keys += np.arange(len(keys))
    keys.sort()
    order: Indices = (keys & ((1 << index_bits) - 1)).astype(np.intp, copy=False)
    keys >>= index_bits
    if len(blurred := np.flatnonzero(keys[1:] == keys[:-1])):
        blurred = np.union1d(blurred, blurred + 1)
        among = order[blurred]
        order[blurred] = among[np.lexsort((times[among], keys[blurred]))]
    return order
