"""Rows laid out in blocks, so that a few whole-array sums turn their slopes into values."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices
from ivtheory.restriction.floats._stretch import Rows

BLOCK_ROWS = 10


class Blocks(NamedTuple):
    """Consecutive rows of one segment make a block. Tables are (height, blocks, units).

    A segment's last block is filled with copies of its last row that have no length.
    """

    rows: Rows
    places: Indices
    """(rows,): flat indices into (height, blocks)."""
    owners: Indices
    """(height, blocks): the row at each place."""
    knots: Floats
    """(2, height + 1, blocks): t and a limit on its error, at the ends of each place."""

    @staticmethod
    def of(rows: Rows) -> "Blocks":
        lengths = np.diff(rows.starts)
        height = min(BLOCK_ROWS, int(lengths.max()))
        counts = -(-lengths // height)
        segments = np.arange(len(counts)).repeat(counts)
        padding = (np.cumsum(counts) - counts) * height - rows.starts[:-1]
        firsts = np.arange(len(segments)) * height - padding[segments]
        stops = rows.starts[1:][segments]
        unbounded = firsts + np.arange(height + 1)[:, None]
        is_row = unbounded < stops
        sources = np.where(is_row, unbounded, len(rows.segments) + segments)
        knots = np.concatenate([rows.lefts[0], rows.ends[0]], axis=1).take(sources, axis=1)
        real = np.flatnonzero(is_row[:-1])
        places = np.empty_like(real)
        places[unbounded.take(real)] = real
        return Blocks(rows, places, np.minimum(unbounded[:-1], stops - 1), knots)

    def ends(self, places: Indices) -> Floats:
        """(2, 2, places): t at the left and right of each place, and then their errors."""
        return self.knots.reshape(2, -1).take([places, places + self.owners.shape[1]], axis=1)

    def values(self, anchors: Floats, slopes: Floats) -> Floats:
        """(height + 1, blocks, units): at every knot, from the values where the blocks begin."""
        values = np.empty((len(slopes) + 1, *anchors.shape))
        values[0] = anchors
        np.multiply(slopes, np.diff(self.knots[0], axis=0)[..., None], out=values[1:])
        for before, after in pairwise(values):
            after += before
        return values
