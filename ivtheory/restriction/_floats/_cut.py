"""The ReLU step of the float engine: a row more at each crossing."""

from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.restriction._floats._crossings import Crossings
from ivtheory.restriction._floats._stretch import Guard, Rows, Units


class Stretch(NamedTuple):
    rows: Rows
    nodes: dict[int, Units]
    """The nodes that are still to be read."""


class Cut:
    """The rows after a ReLU, made a stretch at a time.

    `old.nodes[relu]` holds each old row as it is just inside its left end.
    """

    def __init__(self, old: Stretch, relu: int, crossings: Crossings, guard: Guard) -> None:
        self.old, self.relu, self.guard = old, relu, guard
        distinct, knots, cut_rows = crossings.is_distinct, crossings.knots, crossings.rows
        if distinct is None:
            self.switch_rows = places = cut_rows + np.arange(1, len(cut_rows) + 1)
        else:
            self.switch_rows = cut_rows + np.cumsum(distinct)
            knots, cut_rows = knots[:, :, distinct], cut_rows[distinct]
            places = self.switch_rows[distinct]
        count = len(old.rows.segments)
        parts = np.bincount(cut_rows, minlength=count) + 1
        self.sources = np.repeat(np.arange(count), parts)
        self.count = len(self.sources)
        first_rows = np.append(0, np.cumsum(parts))
        origins = self.sources.copy()
        origins[places] = np.arange(count, self.count)
        self.lefts = np.concatenate([old.rows.lefts, knots], axis=2).take(origins, axis=2)
        self.starts = first_rows[old.rows.starts]

        # A unit keeps the state that it switches to until its old row ends.
        self.switch_ends = first_rows[crossings.rows + 1]
        self.switch_units = crossings.cells - crossings.rows * crossings.on_at_left.shape[1]
        self.switched = crossings.pieces * crossings.on_at_right.take(crossings.cells)

    def stretch(self, start: int, end: int) -> Stretch | None:
        """None if every line on these rows is already in doubt."""
        old = self.old.rows
        sources = self.sources[start:end]
        segments = old.segments[sources]
        span = slice(segments[0], segments[-1] + 1)
        if self.guard.doubtful[old.lines[span]].all():
            return None
        ends = old.ends[:, :, span].copy()
        if end < self.starts[span.stop]:
            ends[:, :, -1] = self.lefts[:, :, end]
        starts = self.starts[span.start : span.stop + 1] - start
        starts[0], starts[-1] = 0, end - start
        rows = Rows(
            old.lines[span], starts, segments - span.start, self.lefts[..., start:end], ends
        )
        nodes = {
            index: Units(
                table.take(sources, axis=2), scales[:, span], None if kept is None else kept[span]
            )
            for index, (table, scales, kept) in self.old.nodes.items()
        }
        self._switch(nodes[self.relu].table, start, end)
        return Stretch(rows, nodes)

    def _switch(self, table: Floats, start: int, end: int) -> None:
        inside = slice(
            self.switch_ends.searchsorted(start, side="right"), self.switch_rows.searchsorted(end)
        )
        firsts = np.maximum(self.switch_rows[inside], start)
        lengths = np.minimum(self.switch_ends[inside], end) - firsts
        width = table.shape[-1]
        bases = (firsts - start + lengths - lengths.cumsum()) * width + self.switch_units[inside]
        cells = bases.repeat(lengths)
        cells += np.arange(0, len(cells) * width, width)
        planes = table.reshape(2 * len(table), -1)
        for plane, values in zip(planes, self.switched.reshape(len(planes), -1), strict=True):
            plane[cells] = values[inside].repeat(lengths)
