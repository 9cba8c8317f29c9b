"""V and I of each line, added up stretch by stretch, and the test of their accuracy."""

from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.restriction.floats._guard import Guard
from ivtheory.restriction.floats._systems import Flags
from ivtheory.restriction.floats._walk import Seen

# A little under the 1e-9 that is promised, which leaves room for the rounding of the sums here.
TOLERANCE = 0.99e-9


class Slopes(NamedTuple):
    """The units' slopes on one stretch."""

    rows: Floats
    """(pieces, segments, units): the first slope, and then the kinks."""
    is_zero: Flags | None
    """Where residues show that these are zero, if there are any."""
    errors: Floats
    """(segments, units): of any of these, or of any slope."""

    def bends(self, seen: Seen, guard: Guard) -> Flags:
        """Which kinks are not zero. Floats alone take only an exact 0.0 for a zero."""
        if self.is_zero is not None:
            return ~self.is_zero[1:]
        bends: Flags = self.rows[1:] != 0
        is_faint = bends & (np.abs(self.rows[1:]) <= self.errors)
        guard.doubt(seen.segments, np.nonzero(is_faint)[1])
        return bends


class Tally:
    def __init__(self, guard: Guard, units: int) -> None:
        self.guard, shape = guard, (len(guard.doubtful), units)
        self.total, self._total_errors, self._ends, self._end_errors = np.zeros((4, *shape))
        self._pieces = np.ones(len(guard.doubtful), dtype=np.intp)

    @property
    def intrinsic(self) -> Floats:
        return np.asarray(self.total + self._ends)

    def add(self, seen: Seen) -> Slopes:
        _, segments, units, hidden = seen
        lines, systems, rows = segments.lines, self.guard.systems, units.table[0, 1:]
        sizes = np.abs(units.table[0])
        _, first_errors, kink_errors = self.guard.result_errors(units, segments)
        errors, last_errors = first_errors + kink_errors, first_errors
        sums, is_zero = units.table[:, 1:].sum(axis=1), None
        last = sums[0]
        if systems.primes:
            is_zero = systems.vanishes(units.table[:, 1:]) & (sizes[1:] <= errors)
            is_flat = systems.vanishes(sums) & (np.abs(last) <= 2 * errors)
            rows, last = np.where(is_zero, 0, rows), np.where(is_flat, 0, last)
            sizes[1:][is_zero] = 0
            first_errors, last_errors = first_errors * ~is_zero[0], last_errors * ~is_flat
            kink_errors = kink_errors * ~is_zero[1:].all(axis=0)
        total = sizes[2:].sum(axis=0)
        if hidden is not None:
            total, last = total + hidden[0], last + hidden[1]
        self.total[lines] += total
        self._total_errors[lines] += kink_errors
        ends = (rows[0], first_errors), (last, last_errors)
        for is_end, (slopes, slope_errors) in zip(segments.ends, ends, strict=True):
            if is_end:
                self._ends[lines] += np.abs(slopes)
                self._end_errors[lines] += slope_errors
        self._pieces[lines] += segments.counts
        self.guard.check_pieces(lines, self._pieces[lines])
        return Slopes(rows, is_zero, errors)

    def check_outputs(self) -> None:
        """Put in doubt the lines on which rounding may have spoiled any V or I."""
        errors, intrinsic = self._total_errors + self._end_errors, self.intrinsic
        is_accurate = (self._total_errors <= TOLERANCE * self.total) & np.isfinite(intrinsic)
        self.guard.doubtful[~(is_accurate & (errors <= TOLERANCE * intrinsic)).all(axis=1)] = True

    def check_layer(self) -> None:
        """Some of many units nearly cancel by chance, so the measure is the layer's largest I."""
        errors, intrinsic = self._total_errors + self._end_errors, self.intrinsic
        is_accurate = errors <= TOLERANCE * intrinsic.max(axis=1, keepdims=True)
        is_accurate &= np.isfinite(intrinsic) & ((intrinsic == 0) | (intrinsic > errors))
        self.guard.doubtful[~is_accurate.all(axis=1)] = True
