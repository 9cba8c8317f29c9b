"""The measures of each line, added up stretch by stretch, and the test of their accuracy."""

from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.restriction._rounding import ROUNDOFF, is_accurate, is_accurate_in_layer
from ivtheory.restriction.floats._curves import running_sums
from ivtheory.restriction.floats._guard import Guard
from ivtheory.restriction.floats._stretch import Watched
from ivtheory.restriction.floats._systems import Flags


class Slopes(NamedTuple):
    """The units' slopes on one stretch."""

    rows: Floats
    """(pieces, segments, units): the first slope, and then the kinks."""
    bends: Flags
    """Which kinks are not zero. It is certain only for the output."""


class Tally:
    def __init__(self, guard: Guard, units: int, *, is_output: bool = False) -> None:
        self._guard, self._is_output, shape = guard, is_output, (len(guard.doubtful), units)
        self._total, self._bends, self._lip, *self._ends = np.zeros((5, *shape))
        self._total_errors, self._end_errors, self._slope_errors = np.zeros((3, *shape))
        self._pieces = np.ones(len(guard.doubtful), dtype=np.intp)

    def add(self, watched: Watched) -> Slopes:
        _, segments, units = watched
        lines, systems, rows = segments.lines, self._guard.systems, units.table[0, 1:]
        sizes = np.abs(rows)
        _, slope_errors, kink_errors = self._guard.result_errors(units, segments)
        errors, first_errors, last_errors = slope_errors + kink_errors, slope_errors, slope_errors
        sums, is_faint = units.table[:, 1:].sum(axis=1), sizes[1:] <= kink_errors
        last, bends = sums[0], sizes[1:] != 0
        if systems.primes:
            is_zero = systems.vanishes(units.table[:, 1:]) & (sizes <= errors)
            is_flat = systems.vanishes(sums) & (np.abs(last) <= 2 * errors)
            rows, last, bends = np.where(is_zero, 0, rows), np.where(is_flat, 0, last), ~is_zero[1:]
            sizes[is_zero] = 0
            first_errors, last_errors = first_errors * ~is_zero[0], last_errors * ~is_flat
            kink_errors = kink_errors * bends.any(axis=0)
            slope_errors = slope_errors * ~is_zero.all(axis=0)
            is_faint &= ~systems.is_not_zero(units.table[:, 2:])
        self._total[lines] += sizes[1:].sum(axis=0)
        self._total_errors[lines] += kink_errors
        ends = (rows[0], first_errors), (last, last_errors)
        for is_end, found, (slopes, own) in zip(segments.ends, self._ends, ends, strict=True):
            if is_end:
                found[lines] = slopes
                self._end_errors[lines] += own
        if self._is_output:
            if (is_faint := is_faint & bends).any():
                self._guard.doubt(segments, is_faint.any(axis=(0, 2)))
            self._bends[lines] += bends.sum(axis=0)
            slopes = running_sums(rows.reshape(len(rows), -1))
            lip = np.abs(slopes, out=slopes).max(axis=0).reshape(last.shape)
            self._lip[lines] = np.maximum(self._lip[lines], lip)
            slope_errors = (
                self._guard.slope_errors(units, slope_errors) + 2 * ROUNDOFF * len(rows) * lip
            )
            self._slope_errors[lines] = np.maximum(self._slope_errors[lines], slope_errors)
        self._pieces[lines] += segments.counts
        self._guard.check_pieces(lines, self._pieces[lines])
        return Slopes(rows, bends)

    def checked_measures(self) -> list[Floats]:
        """As in `MeasuresJob`. Lines on which rounding may have spoiled one are put in doubt."""
        total, intrinsic, lip = self._total, self._intrinsic(), self._lip
        is_sure = is_accurate(
            total, self._total_errors, intrinsic, self._end_errors, lip, self._slope_errors
        )
        self._guard.doubtful[~is_sure.all(axis=1)] = True
        return [intrinsic, total, self._bends + 1, lip, *self._ends]

    def checked_layer(self) -> Floats:
        """I of each unit, likewise."""
        errors, intrinsic = self._total_errors + self._end_errors, self._intrinsic()
        is_sure = is_accurate_in_layer(intrinsic, errors, intrinsic.max(axis=1, keepdims=True))
        self._guard.doubtful[~is_sure.all(axis=1)] = True
        return intrinsic

    def _intrinsic(self) -> Floats:
        return np.asarray(self._total + np.abs(self._ends).sum(axis=0))
