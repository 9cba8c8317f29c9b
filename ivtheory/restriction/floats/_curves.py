"""A node's slopes and values on every piece, added up from its kinks, and the zeros they have."""

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices
from ivtheory.restriction.floats._guard import SCAN_ROWS, Guard, scan_errors
from ivtheory.restriction.floats._stretch import KINK_ERROR, Segments, Units
from ivtheory.restriction.floats._systems import Systems

_TRIANGLE = np.tri(SCAN_ROWS)


class Curves:
    """A cell is a flat index into (pieces, segments, units)."""

    def __init__(self, units: Units, segments: Segments, guard: Guard) -> None:
        self.table, self.segments, self.guard = units.table, segments, guard
        self.width = self.table.shape[3]
        self._lengths = guard.systems.reduce(np.diff(segments.times, axis=1))
        values, slopes = _added_up(self.table[:1], self._lengths[:1, ..., None], Systems())
        self.values, self.slopes = values[0], slopes[0]
        """In floats: (pieces + 1, segments, units) at the times, and a row less on the pieces."""
        self.scales = units.scales.copy()
        self.scales[:KINK_ERROR] += scan_errors(units.scales, segments, len(segments.slack))
        self.limits = guard.value_limits(self.scales, segments)

    def pieces(self, cells: Indices) -> Floats:
        """(systems, 2, *cells.shape): the value where each cell begins, and its slope."""
        found = np.empty((len(self.table), 2, *cells.shape))
        found[0, 0], found[0, 1] = self.values.take(cells), self.slopes.take(cells)
        if len(found) > 1 and cells.size:
            # The other systems are added up only for the few units that are asked for.
            rows, columns = np.divmod(cells, self.limits.size)
            is_wanted = np.zeros(self.limits.size, dtype=np.bool_)
            is_wanted[columns] = True
            wanted = np.flatnonzero(is_wanted)
            table = self.table[1:].reshape(len(found) - 1, -1, len(is_wanted)).take(wanted, axis=2)
            lengths = self._lengths[1:].take(wanted // self.width, axis=2)
            others = self.guard.systems._replace(twins=self.guard.systems.twins - 1)
            places = rows * len(wanted) + wanted.searchsorted(columns)
            for index, sums in enumerate(_added_up(table, lengths, others)):
                found[1:, index] = sums.reshape(len(sums), -1).take(places, axis=1)
        return found

    def values_at(self, lines: Floats, pieces: Indices, times: Floats) -> Floats:
        """`lines` are as `pieces` gives them, and `pieces` are indices into (pieces, segments)."""
        return self.guard.systems.reduce(lines[:, 0] + lines[:, 1] * (times - self.starts(pieces)))

    def starts(self, pieces: Indices) -> Floats:
        return self.segments.times.reshape(len(self.table), -1).take(pieces, axis=1)

    def zeros(self, lines: Floats, pieces: Indices, errors: Floats) -> tuple[Floats, Floats]:
        """Where lines with these errors of value and slope are zero, and the slack in that."""
        systems = self.guard.systems
        times = systems.reduce(self.starts(pieces) - systems.divide(lines[:, 0], lines[:, 1]))
        anchors = self.segments.times[0, 0].take(pieces, mode="wrap")
        least_slopes = np.maximum(np.abs(lines[0, 1]) - errors[1], 0)
        return times, (errors[0] + errors[1] * np.abs(times[0] - anchors)) / least_slopes


def running_sums(terms: Floats) -> Floats:
    """Cumulative sums along axis 1. Products with a triangle of ones are quicker than `cumsum`."""
    flat = terms.reshape(*terms.shape[:2], -1)
    sums = np.empty(flat.shape)
    count, rest = divmod(flat.shape[1], SCAN_ROWS)
    whole = count * SCAN_ROWS
    np.matmul(_TRIANGLE[:rest, :rest], flat[:, whole:], out=sums[:, whole:])
    if count:
        shape = len(flat), count, SCAN_ROWS, -1
        blocks = sums[:, :whole].reshape(shape)
        np.matmul(_TRIANGLE, flat[:, :whole].reshape(shape), out=blocks)
        totals = running_sums(blocks[:, :, -1])
        blocks[:, 1:] += totals[:, :-1, None]
        sums[:, whole:] += totals[:, -1:]
    return sums.reshape(terms.shape)


def _added_up(table: Floats, lengths: Floats, systems: Systems) -> tuple[Floats, Floats]:
    slopes = systems.reduce(running_sums(table[:, 1:]))
    steps = np.empty(table.shape)
    steps[:, 0] = table[:, 0]
    np.multiply(slopes, lengths, out=steps[:, 1:])
    return systems.reduce(running_sums(systems.reduce(steps))), slopes
