"""Where units turn on and off, and whether floats can be trusted to say so."""

from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.networks import Indices
from ivtheory.restriction._floats._residues import vanishes
from ivtheory.restriction._floats._stretch import Flags, Guard, Rows


class Crossings(NamedTuple):
    """The zeros of a node's units inside its rows, in order along the lines."""

    on_at_left: Flags
    on_at_right: Flags
    """(rows, units): whether the unit is on just inside that end of the row."""
    live: Flags
    """(segments, units): whether the unit is on anywhere, or may be."""
    rows: Indices
    units: Indices
    slopes: Floats
    knots: Floats
    is_distinct: Flags | None
    """False for a zero at the same place as the one before. None if all are distinct."""


def find_crossings(table: Floats, scales: Floats, rows: Rows, guard: Guard) -> Crossings:
    """`scales` are the sizes of the units' scales."""
    width = table.shape[-1]
    lasts = rows.starts[1:] - 1
    judge = _SignJudge(scales, rows.lines, guard)
    above, below = judge.signs(table, rows.lefts, rows.segments)
    above_right, below_right = np.empty((2, *above.shape), dtype=np.bool_)
    above_right[:-1], below_right[:-1] = above[1:], below[1:]
    last_rows = table if len(lasts) == len(above) else table.take(lasts, axis=2)
    above_right[lasts], below_right[lasts] = judge.signs(
        last_rows, rows.ends, np.arange(len(lasts))
    )
    on_at_left = above | (above_right > below)
    on_at_right = above_right | (above > below_right)

    cells = np.flatnonzero(on_at_left != on_at_right)
    row = cells // width
    segment_cells = cells + (rows.segments[row] - row) * width
    live = judge.live
    live |= _any_per_segment(above | above_right, rows)

    # The residues of the root -offset / slope are its numerator and denominator.
    slopes, offsets = table.reshape(len(table), 2, -1).take(cells, axis=2).swapaxes(0, 1)
    knots = np.empty((len(table), 2, len(cells)))
    knots[1:, 0], knots[1:, 1] = -offsets[1:], slopes[1:]
    t = np.divide(offsets[0], -slopes[0], out=knots[0, 0])
    slope_scales, offset_scales = scales.reshape(2, -1).take(segment_cells, axis=1)
    distance, steepness = np.abs(t), np.abs(slopes[0])
    knots[0, 1] = (slope_scales * distance + offset_scales) * guard.margin / steepness

    if guard.careful:
        order = np.lexsort((t, row))
    else:
        # One sort on a blurred key is quicker. Roots that it misorders fail the test of gaps.
        order = np.argsort(4.0 * row + np.fmax(t / (1 + distance), -1))
    knots = knots.take(order, axis=2)
    is_distinct = _distinct_roots(knots, row, rows, guard)
    units = (cells - row * width)[order]
    return Crossings(
        on_at_left, on_at_right, live, row, units, steepness[order], knots, is_distinct
    )


def _any_per_segment(flags: Flags, rows: Rows) -> Flags:
    if len(flags) == len(rows.lines):
        return flags
    width = flags.shape[1]
    words = np.bitwise_or.reduceat(as_words(flags), rows.starts[:-1], axis=0)
    return np.asarray(words.view(np.bool_)[:, :width])


def as_words(flags: Flags) -> np.ndarray:
    """Flags eight to a word, as NumPy is slow at running down columns."""
    count, width = flags.shape
    if width % 8:
        padded = np.zeros((count, width + -width % 8), dtype=np.bool_)
        padded[:, :width] = flags
        flags = padded
    return flags.view(np.uint64)


def _distinct_roots(knots: Floats, row: Indices, rows: Rows, guard: Guard) -> Flags | None:
    t, slack = knots[0]
    unplaced = ~np.isfinite(slack)
    if unplaced.any():
        guard.judge(rows.lines[rows.segments[row[unplaced]]], None)
    close = np.flatnonzero((t[1:] - t[:-1] <= slack[1:] + slack[:-1]) & (row[1:] == row[:-1]))
    if not len(close):
        return None
    lines = rows.lines[rows.segments[row[close]]]
    if not guard.careful:
        guard.judge(lines, None)
        return None
    first, second = knots[1:, :, close], knots[1:, :, close + 1]
    guard.judge(lines, vanishes(first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]))
    is_distinct = np.ones(len(row), dtype=np.bool_)
    is_distinct[close + 1] = False
    return is_distinct


class _SignJudge:
    def __init__(self, scales: Floats, lines: Indices, guard: Guard) -> None:
        self.scales, self.lines, self.guard = scales, lines, guard
        self.greatest = scales.max(axis=2)
        self.live = np.zeros(scales.shape[1:], dtype=np.bool_)

    def signs(self, table: Floats, knots: Floats, segments: Indices) -> tuple[Flags, Flags]:
        """Where each row is above and below zero at its knot. It is neither at a tie."""
        slopes, offsets = table[0]
        t, slack = knots[0]
        tails = np.flatnonzero(np.isinf(t))
        if len(tails):
            sides = np.sign(t[tails])
            knots = knots.copy()
            knots[:, :, tails] = 0
            knots[1:, 1, tails] = 1
            t, slack = knots[0]
        values = slopes * t[:, None]
        values += offsets
        steepest, highest = self.greatest.take(segments, axis=1)
        reach = self.guard.margin * np.abs(t)
        clearance = (steepest * (slack + reach) + self.guard.margin * highest)[:, None]
        above, below = values > clearance, values < -clearance
        if len(tails):
            outward = slopes[tails] * sides[:, None]
            is_flat = self._flat_tails(table[:, 0, tails], segments[tails])
            above[tails] = np.where(is_flat, above[tails], outward > 0)
            below[tails] = np.where(is_flat, below[tails], outward < 0)

        near = np.flatnonzero(above == below)
        if len(near):
            row, unit = np.divmod(near, values.shape[1])
            slope_scales, offset_scales = self.scales[:, segments[row], unit]
            error = slope_scales * reach[row] + self.guard.margin * offset_scales
            error += np.abs(slopes[row, unit]) * slack[row]
            value = values[row, unit]
            above[row, unit], below[row, unit] = value > error, value < -error
            undecided = ~(np.abs(value) > error) & (error != 0)
            row, unit = row[undecided], unit[undecided]
            is_tie = None
            if self.guard.careful:
                is_tie = vanishes((table[1:, :, row, unit] * knots[1:, :, row]).sum(axis=1))
            self.guard.judge(self.lines[segments[row]], is_tie)
        return above, below

    def _flat_tails(self, slopes: Floats, segments: Indices) -> Flags:
        errors = self.guard.margin * self.scales[0, segments]
        is_flat = ~(np.abs(slopes[0]) > errors)
        if self.guard.careful:
            is_unsure = is_flat & (slopes[1:] != 0).any(axis=0)
        else:
            # A slope that rounded to zero changes the result by no more than its own error, so
            # it is enough that the unit's error is carried on.
            is_unsure = is_flat & (slopes[0] != 0)
            self.live[segments] |= is_flat & (errors != 0)
        self.guard.judge(self.lines[segments[np.flatnonzero(is_unsure) // is_flat.shape[1]]], None)
        return is_flat
