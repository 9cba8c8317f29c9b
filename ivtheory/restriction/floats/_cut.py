"""The ReLU step of the float engine: a row more at each crossing."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices
from ivtheory.restriction.floats._crossings import Crossings
from ivtheory.restriction.floats._stretch import Guard, Rows

_CELLS_PER_STRETCH = 2**20
_LEAST_ROWS = 8


class Part(NamedTuple):
    """One stretch of the rows after a ReLU."""

    rows: Rows
    sources: Indices
    """The old row that each row comes from."""
    segments: slice
    """The old segments that it touches."""


class Cut:
    """The rows after a ReLU, made a stretch at a time."""

    def __init__(self, old: Rows, crossings: Crossings, guard: Guard) -> None:
        self.old, self.guard = old, guard
        distinct, knots, cut_rows = crossings.is_distinct, crossings.knots, crossings.rows
        if distinct is None:
            self.switch_rows = places = cut_rows + np.arange(1, len(cut_rows) + 1)
        else:
            self.switch_rows = cut_rows + np.cumsum(distinct)
            knots, cut_rows = knots[:, :, distinct], cut_rows[distinct]
            places = self.switch_rows[distinct]
        count = len(old.segments)
        parts = np.bincount(cut_rows, minlength=count) + 1
        self.sources = np.repeat(np.arange(count), parts)
        self.count = len(self.sources)
        first_rows = np.append(0, np.cumsum(parts))
        origins = self.sources.copy()
        origins[places] = np.arange(count, self.count)
        self.lefts = np.concatenate([old.lefts, knots], axis=2).take(origins, axis=2)
        self.starts = first_rows[old.starts]

        # A unit keeps the state that it switches to until its old row ends.
        self.switch_ends = first_rows[crossings.rows + 1]
        self.switch_units = crossings.units
        self.switched = crossings.pieces * crossings.on_at_right.take(crossings.cells)

    def spans(self, cells_per_row: int) -> list[tuple[int, int]]:
        """The rows, in stretches of about equal and bounded size."""
        parts = -(-self.count // max(_LEAST_ROWS, _CELLS_PER_STRETCH // cells_per_row))
        return list(pairwise(self.count * part // parts for part in range(parts + 1)))

    def part(self, start: int, end: int) -> Part | None:
        """None if every line on these rows is already in doubt."""
        sources = self.sources[start:end]
        segments = self.old.segments[sources]
        span = slice(segments[0], segments[-1] + 1)
        lines = self.old.lines[span]
        if self.guard.doubtful[lines].all():
            return None
        ends = self.old.ends[:, :, span].copy()
        if end < self.starts[span.stop]:
            ends[:, :, -1] = self.lefts[:, :, end]
        starts = self.starts[span.start : span.stop + 1] - start
        starts[0], starts[-1] = 0, end - start
        rows = Rows(lines, starts, segments - span.start, self.lefts[..., start:end], ends)
        return Part(rows, sources, span)

    def switch(self, table: Floats, start: int, end: int, places: Indices | None = None) -> None:
        """Turn units on and off in a table that has each row as its source begins.

        `places` says where in the table each row is, if they are not in order.
        """
        inside = slice(
            self.switch_ends.searchsorted(start, side="right"), self.switch_rows.searchsorted(end)
        )
        firsts = np.maximum(self.switch_rows[inside], start)
        lengths = np.minimum(self.switch_ends[inside], end) - firsts
        rows = (firsts - start + lengths - lengths.cumsum()).repeat(lengths)
        rows += np.arange(len(rows))
        cells = (rows if places is None else places.take(rows)) * table.shape[-1]
        cells += self.switch_units[inside].repeat(lengths)
        planes = table.reshape(len(table) * table.shape[1], -1)
        for plane, values in zip(planes, self.switched.reshape(len(planes), -1), strict=True):
            plane[cells] = values[inside].repeat(lengths)
