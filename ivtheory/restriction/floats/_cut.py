"""New knots merged into the old ones, and the longer tables made a bounded stretch at a time."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices
from ivtheory.restriction.floats._guard import ROUNDOFF, Guard
from ivtheory.restriction.floats._stretch import (
    KINK_ERROR,
    SLOPE_ERROR,
    VALUE_ERROR,
    VALUE_SIZE,
    Kinks,
    Segments,
    Stretch,
    Units,
)
from ivtheory.restriction.floats._systems import Flags

_MOST_PART_ROWS = 2**10
# Where in a piece a line is parted: a share that no later knot is likely to have.
_PARTING = 0.3819660112501051


class Cut:
    def __init__(self, old: Segments, kinks: Kinks, guard: Guard) -> None:
        self.old, self.guard = old, guard
        count, height = len(old.lines), len(old.slack)
        row = kinks.pieces // count
        places = (kinks.pieces - row * count) * height + row
        order = _along_lines(places, kinks.times[0])
        self.kinks, self.order, places = kinks, order, places.take(order)
        times, slack = kinks.times.take(order, axis=1), kinks.slack.take(order)
        self.owners = places // height
        rows = places - self.owners * height + 1
        owners = self.owners
        if (is_new := self._are_new(places, times, slack)) is None:
            rows += np.arange(len(rows))
        else:
            rows += is_new.cumsum() - 1
            times, slack, owners = times[:, is_new], slack[is_new], owners[is_new]
        added = np.bincount(owners, minlength=count)
        rows -= (added.cumsum() - added).take(self.owners)
        self.rows = rows
        """The knot of each kink, in the order along the lines."""

        counts = old.counts + added
        spots = (rows if is_new is None else rows[is_new]) * count + owners
        self.is_added = np.zeros((counts.max() + 2, count), dtype=np.bool_)
        self.is_added.put(spots, True)
        every_row = np.arange(len(self.is_added))[:, None]
        self.sources = np.minimum(every_row - self.is_added.cumsum(axis=0), height - 1)
        """For each time that is not added, its old row."""
        origins = self.sources * count + np.arange(count)
        origins.put(spots, np.arange(old.slack.size, old.slack.size + len(spots)))
        if old.tails[1]:
            origins = np.where(every_row > counts, origins[counts, np.arange(count)], origins)
        self.new = replace(
            old,
            counts=counts,
            times=np.append(old.times.reshape(len(times), -1), times, axis=1).take(origins, axis=1),
            slack=np.append(old.slack, slack).take(origins),
        )
        self._check_order()

    def _are_new(self, places: Indices, times: Floats, slack: Floats) -> Flags | None:
        """False for a kink at the very place of the one before. None if that cannot be known."""
        causes, systems = self.kinks.causes, self.guard.systems
        if causes is None and not systems.primes:
            return None
        is_same = systems.vanishes(np.diff(times, axis=1))
        is_same &= np.diff(times[0]) <= slack[1:] + slack[:-1]
        if causes is not None:
            is_same |= np.diff(causes.take(self.order)) == 0
        return np.append(np.ones(len(places[:1]), np.bool_), ~is_same | (np.diff(places) != 0))

    def _check_order(self) -> None:
        """The knots are in their true order only if their errors leave them apart."""
        new = self.new
        is_apart = np.diff(new.times[0], axis=0) > new.slack[1:] + new.slack[:-1]
        is_apart |= np.arange(len(is_apart))[:, None] > new.counts - new.tails[1]
        is_apart[0] |= new.tails[0]
        self.guard.doubt(new, ~(is_apart.all(axis=0) & np.isfinite(new.slack.sum(axis=0))))
        self.guard.check_pieces(new.lines, new.counts + 1)

    def stretches(
        self, nodes: dict[int, Units], bent: int, most_rows: int, least_part_rows: int
    ) -> Iterator[Callable[[], Stretch]]:
        """Makers of stretches of about `most_rows` rows in all, to be called in order.

        Node `bent` gets the new kinks. Lines in doubt are left out, and lines with about as many
        knots go together, so that little is padding.
        """
        counts = self.new.counts
        trusted = np.flatnonzero(~self.guard.doubtful[self.new.lines])
        part_rows = min(max(most_rows, least_part_rows), _MOST_PART_ROWS)
        is_long = counts[trusted] > 2 * part_rows
        for segment in trusted[is_long].tolist():
            yield from _Parting(self, nodes, bent, segment).parts(part_rows)
        rest = trusted[~is_long]
        if len(rest) * (counts[rest].max(initial=0) + 2) > 3 * most_rows // 2:
            rest = rest[np.argsort(-counts[rest], kind="stable")]
        while len(rest):
            height = int(counts[rest].max()) + 2
            fits = len(rest) * height <= 3 * most_rows // 2
            chosen, rest = np.split(rest, [len(rest) if fits else max(1, most_rows // height)])
            yield partial(self.stretch, nodes, bent, chosen, slice(0, height))

    def stretch(self, nodes: dict[int, Units], bent: int, chosen: Indices, rows: slice) -> Stretch:
        """These rows of the times and the tables, for these segments."""
        new, count = self.new, len(self.new.lines)
        segments = replace(
            new,
            lines=new.lines[chosen],
            counts=new.counts[chosen],
            times=new.times[:, rows].take(chosen, axis=2),
            slack=new.slack[rows].take(chosen, axis=1),
        )
        sources, is_blank = (array[rows].take(chosen, axis=1) for array in self._table_rows)
        sources = sources * count + chosen
        blanks, made = np.flatnonzero(is_blank), {}
        for index, (table, scales, columns) in nodes.items():
            flat = table.reshape(len(table), -1, table.shape[3]).take(sources.ravel(), axis=1)
            flat[:, blanks] = 0
            made[index] = Units(
                flat.reshape(len(table), *sources.shape, -1),
                scales.take(chosen, axis=1),
                None if columns is None else columns[chosen],
            )

        positions = np.full(count, -1)
        positions[chosen] = np.arange(len(chosen))
        owners, table = positions.take(self.owners), made[bent].table
        own = np.flatnonzero((owners >= 0) & (self.rows > rows.start) & (self.rows < rows.stop - 1))
        kinks = self.order.take(own)
        cells = (self.rows.take(own) + (1 - rows.start)) * len(chosen) + owners.take(own)
        cells = cells * table.shape[3] + self.kinks.units.take(kinks)
        for system, jumps in zip(table, self.kinks.jumps, strict=True):
            system.put(cells, jumps.take(kinks))
        return Stretch(segments, made)

    @cached_property
    def _table_rows(self) -> tuple[Indices, Flags]:
        """The old row of each row of the tables, and whether it has none."""
        last = len(self.old.slack) - 1
        sources, is_blank = np.zeros_like(self.sources), np.zeros_like(self.is_added)
        sources[1:] = np.minimum(self.sources[:-1] + 1, last)
        is_blank[1:] = self.is_added[:-1] | (self.sources[:-1] == last)
        return sources, is_blank


class _Parting:
    """A long segment as shorter ones. Each starts with the value and slope that the last left."""

    def __init__(self, cut: Cut, nodes: dict[int, Units], bent: int, segment: int) -> None:
        self.cut, self.nodes, self.bent, self.segment = cut, nodes, bent, segment
        self.count = int(cut.new.counts[segment])
        self.starts: dict[int, tuple[Floats, Floats]] = {}

    def parts(self, most_rows: int) -> Iterator[Callable[[], Stretch]]:
        parts = -(-self.count // most_rows)
        for first, last in pairwise(self.count * part // parts for part in range(parts + 1)):
            yield partial(self._part, first, last)

    def _part(self, first: int, last: int) -> Stretch:
        """The knots after `first`, up to `last`."""
        chosen, systems = np.array([self.segment]), self.cut.guard.systems
        whole, nodes = self.cut.stretch(self.nodes, self.bent, chosen, slice(first, last + 2))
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
        for index, (table, scales, _) in nodes.items():
            if first:
                table[:, :2, 0], scales[:] = self.starts[index]
            if not is_end[1]:
                ending = weights @ table[:, 1:, 0]
                ending[:, 0] += table[:, 0, 0]
                self.starts[index] = systems.reduce(ending), _onward(scales, ending[0], segments)
        return Stretch(segments, nodes)

    def _parting(self, ends: Floats) -> Floats:
        """Its residues are arbitrary, as for a place at which no unit is zero by chance."""
        time, systems = ends[0] + _PARTING * (ends[1] - ends[0]), self.cut.guard.systems
        digits = int(time.view(np.int64))
        return systems.reduce(
            np.array([time] * systems.floats + [digits % p for p in systems.primes])
        )


def _onward(scales: Floats, ending: Floats, segments: Segments) -> Floats:
    """The scales for the next part, whose anchor is the end of this one."""
    onward, rounding = scales.copy(), ROUNDOFF * (len(segments.slack) + 4)
    onward[:KINK_ERROR] += 2 * rounding * scales[VALUE_SIZE:]
    onward[VALUE_ERROR] += onward[SLOPE_ERROR] * (segments.reach + 2 * segments.back)
    onward[VALUE_SIZE] = np.abs(ending[0])
    return onward


def _along_lines(places: Indices, times: Floats) -> Indices:
    """As np.lexsort((times, places)), but several times quicker."""
    bits, by_time = len(times).bit_length(), np.argsort(times)
    keys = places.take(by_time).astype(np.int64, copy=False) << bits
    keys += np.arange(len(keys))
    keys.sort()
    return by_time.take((keys & ((1 << bits) - 1)).astype(np.intp, copy=False))
