"""The signs of units at knots, and whether floats can be trusted to give them."""

from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices
from ivtheory.restriction.floats._residues import vanishes
from ivtheory.restriction.floats._stretch import Flags, Guard


class Signs(NamedTuple):
    positive: Flags
    """(rows, units)."""
    ties: tuple[Indices, Indices]
    """The rows and units that are zero at the knot, or too near it to call."""


class SignJudge:
    """Judges one node on one stretch. `scales` are sizes, without signs."""

    def __init__(self, scales: Floats, lines: Indices, guard: Guard) -> None:
        self.scales, self.lines, self.guard = scales, lines, guard
        self.steepest, self.highest = scales.max(axis=(1, 2))
        self.may_be_on = np.zeros(scales.shape[1:], dtype=np.bool_)

    def signs(self, table: Floats, knots: Floats, segments: Indices) -> Signs:
        """Each row at its knot. At an infinite one, its slope decides, or if flat its offset."""
        slopes, offsets = table[0]
        tails = np.flatnonzero(np.isinf(knots[0, 0]))
        sides = np.sign(knots[0, 0, tails])
        if len(tails):
            knots = knots.copy()
            knots[:, :, tails] = 0
            knots[1:, 1, tails] = 1
        values = slopes * knots[0, 0, :, None]
        values += offsets
        if len(tails):
            is_flat = self._flat_tails(table[:, 0, tails], segments[tails])
            outward = np.copysign(np.inf, slopes[tails] * sides[:, None])
            values[tails] = np.where(is_flat, values[tails], outward)

        positive, near = self._sieve(values, knots[0])
        row, unit = np.divmod(near, values.shape[1])
        if not len(near):
            return Signs(positive, (row, unit))
        t, slack = knots[0][:, row]
        slope_scales, offset_scales = self.scales[:, segments[row], unit]
        error = self.guard.margin * (slope_scales * np.abs(t) + offset_scales)
        error += np.abs(slopes[row, unit]) * slack
        value = values[row, unit]
        positive[row, unit] = value > error
        is_tied = ~(np.abs(value) > error)
        is_unsure = is_tied & (error != 0)
        if is_unsure.any():
            self._judge_ties(table, knots, segments, row[is_unsure], unit[is_unsure])
        return Signs(positive, (row[is_tied], unit[is_tied]))

    def _sieve(self, values: Floats, knots: Floats) -> tuple[Flags, Indices]:
        """Where values are clearly positive, and the few cells that need a closer look."""
        clearance = self.guard.clearance(knots, self.steepest, self.highest)
        # Comparing with one number is several times quicker than with a column of them.
        sample = np.sort(clearance[:: len(clearance) // 16 + 1])
        usual = 256 * sample[len(sample) // 2]
        positive, negative = values > usual, values < -usual
        unusual = np.flatnonzero(~(clearance <= usual))
        if len(unusual):
            part, limits = values[unusual], clearance[unusual, None]
            positive[unusual], negative[unusual] = part > limits, part < -limits
        return positive, np.flatnonzero(np.equal(positive, negative, out=negative))

    def _judge_ties(
        self, table: Floats, knots: Floats, segments: Indices, row: Indices, unit: Indices
    ) -> None:
        is_tie = None
        if self.guard.careful:
            is_tie = vanishes((table[1:, :, row, unit] * knots[1:, :, row]).sum(axis=1))
        self.guard.judge(self.lines[segments[row]], is_tie)

    def _flat_tails(self, slopes: Floats, segments: Indices) -> Flags:
        errors = self.guard.margin * self.scales[0, segments]
        is_flat: Flags = ~(np.abs(slopes[0]) > errors)
        if self.guard.careful:
            is_unsure = is_flat & (slopes[1:] != 0).any(axis=0)
        else:
            # A slope that rounded to zero changes the result by no more than its own error, so
            # it is enough that the unit's error is carried on.
            is_unsure = is_flat & (slopes[0] != 0)
            self.may_be_on[segments] |= is_flat & (errors != 0)
        self.guard.judge(self.lines[segments[np.flatnonzero(is_unsure) // is_flat.shape[1]]], None)
        return is_flat
