"""A node's slopes and values on every piece, added up from its kinks, and the zeros they have."""

from collections.abc import Iterator

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices
from ivtheory.restriction.floats._guard import SCAN_ROWS, Guard, block_rows, scan_errors
from ivtheory.restriction.floats._stretch import SLOPE_SIZE, VALUE_SIZE, Segments, Units

_TRIANGLE = np.tri(2 * SCAN_ROWS)


class Curves:
    """A piece is a flat index into (pieces, segments); a cell, into (pieces, segments, units)."""

    def __init__(self, units: Units, segments: Segments, guard: Guard) -> None:
        self.table, self.segments, self.guard = units.table, segments, guard
        self.count, self.width = self.table.shape[2:]
        self.slope_sizes = units.scales[SLOPE_SIZE]
        self.errors = np.empty((2, self.count, self.width))
        """Of those values and slopes, as in `Units.scales`."""
        for row, added in enumerate(scan_errors(units.scales, segments, len(segments.slack))):
            np.add(units.scales[row], added, out=self.errors[row])
        self.limits = guard.value_limits(self.errors, self.slope_sizes, segments)
        # An overflow would keep its sign through all the later sums.
        highest = self.slope_sizes.max() * segments.reach + units.scales[VALUE_SIZE].max()
        if not np.isfinite(2 * highest).all():
            highest = self.slope_sizes * segments.reach + units.scales[VALUE_SIZE]
            guard.doubt(segments, np.nonzero(~np.isfinite(2 * highest))[0])
        self.values = np.empty(self.table.shape[1:])
        """In floats, at each of the times."""
        self.slopes = np.empty((len(self.values) - 1, self.count, self.width))
        # Sums of rises that came from far out on a tail would bring large roundings with them.
        self._from_anchor = segments.tails[0]
        self.bases = np.empty(self.slopes.shape) if self._from_anchor else self.values[:-1]
        """The value of each piece at its origin, which is its left end or else the anchor."""
        times = segments.times
        runs = times[:, :1] - times[:, :-1] if self._from_anchor else times[:, 1:] - times[:, :-1]
        self._runs = guard.systems.reduce(runs)

    def add_up(self) -> Iterator[slice]:
        """Fill in the values and slopes, and yield each block of rows while it is in the cache."""
        table, values, slopes, bases = (
            array.reshape(len(array), -1)
            for array in (self.table[0], self.values, self.slopes, self.bases)
        )
        values[0] = table[0]
        step = block_rows(self.limits.size)
        for start in range(0, len(slopes), step):
            pieces, ends = slice(start, start + step), slice(start + 1, start + step + 1)
            running_sums(table[ends], slopes[start - 1] if start else None, slopes[pieces])
            rises = self._runs[0, pieces].repeat(self.width, axis=1)
            if self._from_anchor:
                rises *= table[ends]
                running_sums(rises, bases[start - 1] if start else table[0], bases[pieces])
                rises = self.segments.distances[0, ends].repeat(self.width, axis=1)
                rises *= slopes[pieces]
                np.add(bases[pieces], rises, out=values[ends])
            else:
                rises *= slopes[pieces]
                running_sums(rises, values[start], values[ends])
            yield slice(start + (start > 0), ends.stop)

    def pieces(self, cells: Indices) -> Floats:
        """(systems, 2, *cells.shape): the base and the slope of each cell."""
        found = np.empty((len(self.table), 2, *cells.shape))
        found[0, 0], found[0, 1] = self.bases.take(cells), self.slopes.take(cells)
        if len(found) > 1 and cells.size:
            # The other systems are added up only for the few units that are asked for.
            rows = cells // self.limits.size
            columns = cells - rows * self.limits.size
            is_wanted = np.zeros(self.limits.size, dtype=np.bool_)
            is_wanted[columns] = True
            wanted = np.flatnonzero(is_wanted)
            table = self.table[1:].reshape(len(found) - 1, -1, len(is_wanted)).take(wanted, axis=2)
            others = self.guard.systems._replace(shadows=self.guard.systems.shadows - 1)
            slopes = others.reduce(running_sums(table[:, 1:]))
            if not self._from_anchor:
                table[:, 1:] = slopes
            table[:, 1:] *= self._runs[1:].take(wanted // self.width, axis=2)
            bases = running_sums(others.reduce(table))[:, int(self._from_anchor) :]
            places = rows * len(wanted) + (is_wanted.cumsum() - 1).take(columns)
            for index, sums in enumerate((bases, slopes)):
                found[1:, index] = sums.reshape(len(sums), -1).take(places, axis=1)
        return self.guard.systems.reduce(found)

    def times(self, places: Indices) -> Floats:
        """At flat indices into (pieces + 1, segments)."""
        return self.segments.times.reshape(len(self.table), -1).take(places, axis=1)

    def origins(self, pieces: Indices) -> Floats:
        if self._from_anchor:
            return self.segments.times[:, 0, 0].reshape(-1, *[1] * pieces.ndim)
        return self.times(pieces)

    def values_at(self, lines: Floats, pieces: Indices, times: Floats) -> Floats:
        """`lines` are bases and slopes, as `pieces` gives them."""
        return self.guard.systems.reduce(lines[:, 0] + lines[:, 1] * (times - self.origins(pieces)))

    def zeros(self, lines: Floats, pieces: Indices, errors: Floats) -> tuple[Floats, Floats]:
        """Where lines with these errors of value and slope are zero, and the slack in that."""
        systems = self.guard.systems
        times = systems.reduce(self.origins(pieces) - systems.divide(lines[:, 0], lines[:, 1]))
        slack = np.abs(times[0] - self.segments.anchor)
        slack *= errors[1]
        slack += errors[0]
        slack /= np.maximum(np.abs(lines[0, 1]) - errors[1], 0)
        return times, slack


def running_sums(terms: Floats, before: Floats | None = None, out: Floats | None = None) -> Floats:
    """Cumulative sums down (..., rows, columns), from a row `before` them if there is one.

    Products with triangles of ones beat `cumsum`.
    """
    *systems, rows, columns = terms.shape
    sums = np.empty(terms.shape) if out is None else out
    if rows == 1:
        return np.add(terms, 0 if before is None else before, out=sums)
    whole = 0 if rows <= 2 * SCAN_ROWS else rows - rows % SCAN_ROWS
    rest = sums[..., whole:, :]
    np.matmul(_TRIANGLE[: rows - whole, : rows - whole], terms[..., whole:, :], out=rest)
    if whole:
        shape = *systems, -1, SCAN_ROWS, columns
        blocks = sums[..., :whole, :].reshape(shape)
        np.matmul(
            _TRIANGLE[:SCAN_ROWS, :SCAN_ROWS], terms[..., :whole, :].reshape(shape), out=blocks
        )
        totals = running_sums(blocks[..., -1, :], before)
        blocks[..., 1:, :, :] += totals[..., :-1, None, :]
        rest += totals[..., -1:, :]
        rest = blocks[..., 0, :, :]
    if before is not None:
        rest += before
    return sums
