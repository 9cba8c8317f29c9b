"""New knots merged into the old ones, in the times and in the tables."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices, runs
from ivtheory.restriction.floats._guard import Guard
from ivtheory.restriction.floats._stretch import (
    Kinks,
    Segments,
    Stretch,
    Units,
)

_NOWHERE = 2**30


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
        self.as_rows: Callable[[Indices], Floats] | None = None
        """If the tables have already been through a map: the images of these new kinks."""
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

    def stretch(
        self, nodes: dict[int, Units], activated: int, chosen: Indices, rows: range
    ) -> Stretch:
        """These rows of the times and the tables, for these segments."""
        segments, origins = self._segments(chosen, rows)
        # A table has the value where the times have the anchor, and each kink a row later.
        olds, origins = self.old.slack.size, origins[:-1].ravel()
        sources = np.append(chosen, origins + len(self.counts))
        blanks, made = np.flatnonzero(sources >= olds), {}
        places, kinks = self._new_kinks(origins, blanks - len(chosen))
        units, jumps = self.kinks.units.take(kinks), self.kinks.jumps.take(kinks, axis=1)
        for index, (table, scales, columns, pixels, sloped) in nodes.items():
            if pixels is not None:
                moves, kept = np.full(pixels.count, -1), np.flatnonzero(origins[1:] < olds)
                moves[origins[1:].take(kept) // len(self.counts) - 1] = kept
                # A part's first slope has taken in the kink just before it.
                own = (places > 0) & (index == activated)
                added = places[own] - 1, units[own]
                pixels = pixels.moved(moves, len(rows) - 2, *added)
                pixels = pixels.with_entries(*added, jumps[:, own]) if own.any() else pixels
                made[index] = Units(table.copy(), scales.copy(), kinks=pixels)
                continue
            flat = table.reshape(len(table), olds, -1).take(sources, axis=1, mode="clip")
            # Blanks were clipped to the last row, which is most often padding.
            if table[:, -1, -1].any():
                flat[:, blanks] = 0
            if self.as_rows is not None:
                flat[0, places + len(chosen)] = self.as_rows(kinks)
            elif index == activated:
                cells = (places + len(chosen)) * table.shape[3] + units
                for system, own_jumps in zip(flat, jumps, strict=True):
                    system.put(cells, own_jumps)
            made[index] = Units(
                flat.reshape(len(table), len(rows), len(chosen), -1),
                scales.take(chosen, axis=1),
                None if columns is None else columns[chosen],
                sloped=None if sloped is None else sloped.take(chosen, axis=1),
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
