"""Where a node's units turn on and off."""

from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices
from ivtheory.restriction.floats._residues import vanishes
from ivtheory.restriction.floats._signs import SignJudge
from ivtheory.restriction.floats._stretch import Flags, Guard, Rows, Units

_LEAST_KEY_BITS = 28


class Crossings(NamedTuple):
    """The zeros of a node's units inside its rows, in order along the lines."""

    on_at_left: Flags
    on_at_right: Flags
    """(rows, units): whether the unit is on just inside that end of the row."""
    scales: Floats
    """The scales after the ReLU, which are zero for a unit that stays off."""
    rows: Indices
    units: Indices
    cells: Indices
    """Flat indices into (rows, units)."""
    pieces: Floats
    """(systems, 2, crossings): the slope and offset of the unit that crosses."""
    knots: Floats
    is_distinct: Flags | None
    """False for a zero at the same place as the one before. None if all are distinct."""


def find_crossings(units: Units, rows: Rows, guard: Guard) -> Crossings:
    table, width = units.table, units.table.shape[-1]
    scales = np.abs(units.scales) if guard.measured else units.scales
    judge = SignJudge(scales, rows.lines, guard)
    on_at_left, on_at_right, ties = _states(table, rows, judge)

    cells = np.flatnonzero(on_at_left != on_at_right)
    row = cells // width
    flat_table = table.reshape(len(table), 2, -1)
    slopes, offsets = flat_table[0].take(cells, axis=1)
    cells = cells[root_order(row, offsets / -slopes, guard)]
    unit = cells - row * width
    segment_cells = rows.segments[row] * width + unit

    pieces = flat_table.take(cells, axis=2)
    knots = np.empty(pieces.shape)
    knots[1:, 0], knots[1:, 1] = -pieces[1:, 1], pieces[1:, 0]
    slopes, offsets = pieces[0]
    t = np.divide(offsets, -slopes, out=knots[0, 0])
    slope_scales, offset_scales = scales.reshape(2, -1).take(segment_cells, axis=1)
    knots[0, 1] = (slope_scales * np.abs(t) + offset_scales) * guard.margin / np.abs(slopes)
    is_distinct = distinct_roots(knots, row, rows, guard)

    live = judge.may_be_on | on_at_left.take(rows.starts[:-1], axis=0)
    live.reshape(-1)[segment_cells] = True
    live[rows.segments[ties[0]], ties[1]] |= on_at_left[ties]
    return Crossings(
        on_at_left, on_at_right, units.scales * live, row, unit, cells, pieces, knots, is_distinct
    )


def _states(
    table: Floats, rows: Rows, judge: SignJudge
) -> tuple[Flags, Flags, tuple[Indices, Indices]]:
    """Which units are on at the left and right of each row, and the ties at the left."""
    left, ties = judge.signs(table, rows.lefts, rows.segments)
    lasts = rows.starts[1:] - 1
    last_rows = table if len(lasts) == len(left) else table.take(lasts, axis=2)
    at_ends, (end_segments, end_units) = judge.signs(last_rows, rows.ends, np.arange(len(lasts)))
    right = np.empty_like(left)
    right[:-1] = left[1:]
    right[lasts] = at_ends
    if len(ties[0]) or len(end_units):
        # A row that is zero at one end has the sign of its other end throughout.
        is_inner = ties[0] != rows.starts[rows.segments[ties[0]]]
        right_ties = (
            np.append(ties[0][is_inner] - 1, lasts[end_segments]),
            np.append(ties[1][is_inner], end_units),
        )
        left[ties], right[right_ties] = right[ties], left[right_ties]
    return left, right, ties


def root_order(row: Indices, t: Floats, guard: Guard) -> Indices:
    """Sorts the roots by row, and then along it."""
    if not len(row):
        return row
    index_bits = len(row).bit_length()
    key_bits = 62 - index_bits - int(row.max()).bit_length()
    if guard.careful or key_bits < _LEAST_KEY_BITS:
        return np.lexsort((t, row))
    # Sorting packed integers is several times quicker. Roots that the blurred key puts out of
    # order fail the test of gaps.
    squashed = np.fmax(t / (1 + np.abs(t)), -1) + 1
    keys: Indices = (squashed * (0.499 * 2.0**key_bits)).astype(np.intp)
    keys += row << key_bits
    keys <<= index_bits
    keys += np.arange(len(row))
    keys.sort()
    return keys & ((1 << index_bits) - 1)


def distinct_roots(knots: Floats, row: Indices, rows: Rows, guard: Guard) -> Flags | None:
    t, slack = knots[0]
    if not np.isfinite(slack.sum()):
        guard.judge(rows.lines[rows.segments[row[~np.isfinite(slack)]]], None)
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
