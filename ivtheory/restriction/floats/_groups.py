"""Pools and sorts in the float engine: each unit follows whichever member holds its rank.

Where a group's order differs at the two ends of a piece, two members that swap are intersected.
The order at that place gives the kinks there, and splits the piece into two smaller cases.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices
from ivtheory.restriction._rounding import TINY
from ivtheory.restriction.floats._curves import Curves
from ivtheory.restriction.floats._guard import LEAST_REACH, Guard
from ivtheory.restriction.floats._stretch import (
    KINK_ERROR,
    Activated,
    Kinks,
    Segments,
    Units,
)
from ivtheory.restriction.floats._systems import Flags

_MEMBERS_AT_ONCE = 2**18


class Groups(NamedTuple):
    members: Indices
    """(groups, members). A shorter group repeats its last member."""
    outputs: Indices
    """(groups, ranks): the units that take the largest member, the next, and so on."""


class GroupStep(NamedTuple):
    parents: tuple[int, ...]
    """Their units are numbered in a row."""
    groups: tuple[Groups, ...]
    size: int
    """A unit that is no group's output takes the parent's unit of the same number."""

    def apply(self, parents: Sequence[Units], segments: Segments, guard: Guard) -> Activated:
        parent = parents[0]
        if len(parents) > 1:
            tables, limits = [p.table for p in parents], [p.scales for p in parents]
            parent = Units(np.concatenate(tables, axis=-1), np.concatenate(limits, axis=-1))
        curves = Curves(parent, segments, guard)
        deque(curves.add_up(), maxlen=0)
        pieces, count, width = curves.slopes.shape
        at_left, at_right = np.empty((2, pieces, count, self.size), dtype=np.intp)
        at_left[:] = at_right[:] = np.arange(self.size)
        swaps: list[tuple[Kinks, Indices]] = []
        for groups in self.groups:
            contest = _Contest(curves, groups)
            at_left[..., groups.outputs], at_right[..., groups.outputs] = ends = contest.at_ends()
            swaps += contest.swaps(*ends)
        parts, holders = zip(*swaps, strict=True)
        kinks = Kinks(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))

        row = count * width
        cells = at_left + width * np.arange(pieces * count).reshape(pieces, count, 1)
        flat = parent.table.reshape(len(parent.table), -1)
        table = flat.take(np.concatenate([cells[:1], cells + row]), axis=1)
        # Members that tie at a knot may swap there.
        is_knot = np.arange(1, pieces)[:, None] <= segments.counts
        tied = np.flatnonzero((at_left[1:] != at_right[:-1]) & is_knot[..., None])
        after, before = cells[1:].take(tied), tied // self.size * width + at_right.take(tied)
        jumps = guard.systems.reduce((curves.pieces(after) - curves.pieces(before))[:, 1])
        table.reshape(len(table), -1)[:, tied + 2 * count * self.size] = jumps

        segment = kinks.segments
        units = np.append(segment * self.size + kinks.units, tied % (count * self.size))
        sources = np.append(segment * width + np.concatenate(holders), after % row)
        incoming = parent.scales.reshape(len(parent.scales), -1)
        scales = incoming.take(cells[0], axis=1)
        for own, theirs in zip(scales, incoming, strict=True):
            np.maximum.at(own.reshape(-1), units, theirs.take(sources))
        changes = np.bincount(units, minlength=count * self.size).reshape(count, -1)
        scales[KINK_ERROR] *= 1 + changes
        sloped, given = None, [p.sloped for p in parents if p.sloped is not None]
        if len(given) == len(parents):
            outer = np.array([at_left[0], at_right[segments.counts, np.arange(count)]])
            sloped = np.take_along_axis(np.concatenate(given, axis=-1), outer, axis=2)
        return Activated(Units(table, scales, sloped=sloped), kinks, 2 * changes.astype(np.float64))


class _Cases(NamedTuple):
    """Parts of pieces on which a group's order changes."""

    pieces: Indices
    groups: Indices
    before: Indices
    after: Indices
    """(cases, ranks): the members that hold each rank at the two ends."""

    def only(self, chosen: Indices | Flags | slice) -> "_Cases":
        return _Cases(*(array[chosen] for array in self))


class _Ranking(NamedTuple):
    members: Indices
    """(cases, leaders): by falling value, all that may hold a rank."""
    is_close: Flags
    """(cases, leaders - 1): whether floats cannot tell a member from the next."""

    def only(self, chosen: Indices) -> "_Ranking":
        return _Ranking(self.members[chosen], self.is_close[chosen])


class _Contest:
    def __init__(self, curves: Curves, groups: Groups) -> None:
        self.curves, self.segments, self.guard = curves, curves.segments, curves.guard
        self.members, self.outputs = groups
        self.ranks, self.count = self.outputs.shape[1], len(self.segments.lines)
        repeats = np.diff(self.members, axis=1, prepend=-1) == 0
        self.padding = np.where(repeats, -1e300, 0) if repeats.any() else None
        # For each segment and group, these limit the difference of two members.
        self.value_errors, self.slope_limits, self.slope_sizes = (
            2 * scale.take(self.members.T, axis=1).max(axis=1)
            for scale in (*curves.errors, curves.slope_sizes)
        )
        self.value_limits = self.guard.value_limits(
            np.array([self.value_errors, self.slope_limits]), self.slope_sizes, self.segments
        )

    def _limits(
        self, cases: tuple[Indices, Indices] | slice, times: Floats, slack: Floats
    ) -> Floats:
        """How far apart two members may seem at these times, though they are equal there."""
        distances = np.abs(times - self.segments.anchor) + LEAST_REACH
        limits: Floats = self.value_errors[cases] + self.slope_limits[cases] * distances
        return limits + self.slope_sizes[cases] * slack if self.guard.systems.primes else limits

    def at_ends(self) -> tuple[Indices, Indices]:
        """(pieces, segments, groups, ranks): who holds each rank just inside each end."""
        values, counts, size = self.curves.values, self.segments.counts, len(self.members)
        places, groups = np.divmod(np.arange(len(values) * self.count * size), size)
        keys = values.take(self.members, axis=2).reshape(len(places), -1)
        times, slack = self.segments.times[0, ..., None], self.segments.slack[..., None]
        ranking = self._ranked(keys, groups, self._limits(slice(None), times, slack).ravel())
        tied = np.flatnonzero(ranking.is_close.any(axis=1))
        row, segment = np.divmod(places[tied], self.count)
        ends = []
        for side, tail in enumerate((np.zeros_like(counts), counts)):
            is_tail = self.segments.tails[side]
            holders = ranking.members[:, : self.ranks].copy()
            is_end = (side <= row) & (row - side <= counts[segment])
            if len(cases := tied[is_end & ~(is_tail & (row - side == tail[segment]))]):
                pieces = places[cases] - side * self.count
                close = ranking.only(cases)
                times = self.curves.times(places[cases])
                holders[cases] = self._untied(close, pieces, groups[cases], times)[1 - side]
            holders = holders.reshape(len(values), self.count, size, -1)[side:][: len(values) - 1]
            if is_tail:
                holders[tail, np.arange(self.count)] = self._at_infinity(tail, 2 * side - 1)
            ends.append(holders)
        return ends[0], ends[1]

    def swaps(self, at_left: Indices, at_right: Indices) -> Iterator[tuple[Kinks, Indices]]:
        """The kinks inside the pieces, each with the member that takes over there."""
        is_piece = np.arange(len(at_left))[:, None] <= self.segments.counts
        differs = (at_left != at_right).any(axis=3) & is_piece[..., None] & (self.value_limits != 0)
        chosen = np.flatnonzero(differs)
        ends = (end.reshape(-1, self.ranks)[chosen] for end in (at_left, at_right))
        pending = [_Cases(*np.divmod(chosen, len(self.members)), *ends)]
        most, found = max(1, _MEMBERS_AT_ONCE // self.members.shape[1]), np.zeros(self.count, int)
        while pending:
            cases = pending.pop()
            if len(cases.pieces) > most:
                pending.append(cases.only(slice(most, None)))
                cases = cases.only(slice(most))
            left, right, times, slack, causes = self._split(cases)
            segment = cases.pieces % self.count
            is_stuck = (left == cases.after).all(axis=1) | (right == cases.before).all(axis=1)
            self.guard.doubt(self.segments, segment[is_stuck])
            case, rank = np.nonzero(left != right)
            pieces, holders = cases.pieces[case], right[case, rank]
            lines = self._gaps(pieces, holders, left[case, rank])
            units = self.outputs[cases.groups[case], rank]
            yield (
                Kinks(
                    *np.divmod(pieces, self.count),
                    units,
                    lines[:, 1],
                    times[:, case],
                    slack[case],
                    causes[case],
                ),
                holders,
            )

            halves = cases._replace(after=left), cases._replace(before=right)
            rest = _Cases(*map(np.concatenate, zip(*halves, strict=True)))
            is_trusted = ~self.guard.doubtful[self.segments.lines[rest.pieces % self.count]]
            if (is_open := (rest.before != rest.after).any(axis=1) & is_trusted).any():
                pending.append(rest.only(is_open))
            if self.ranks > 1:
                # The swaps of a sort grow as the square of its size, so they are counted early.
                found += np.bincount(segment, minlength=self.count)
                self.guard.check_pieces(self.segments.lines, found // len(self.members))

    def _split(self, cases: _Cases) -> tuple[Indices, Indices, Floats, Floats, Indices]:
        """Where a pair that swaps meets: the holders on each side, the place, and the pair."""
        curves, (pieces, groups, before, after) = self.curves, cases
        rank = (before != after).argmax(axis=1)[:, None]
        first, second = (np.take_along_axis(end, rank, axis=1) for end in (before, after))
        segment = pieces % self.count
        errors = curves.errors[:, segment, first[:, 0]] + curves.errors[:, segment, second[:, 0]]
        times, slack = curves.zeros(self._gaps(pieces, first[:, 0], second[:, 0]), pieces, errors)

        cells = self.members[groups] + (pieces * curves.width)[:, None]
        keys = curves.slopes.take(cells)
        keys *= (times[0] - curves.origins(pieces)[0])[:, None]
        keys += curves.bases.take(cells)
        ranking = self._ranked(keys, groups, self._limits((segment, groups), times[0], slack))
        is_pair = (ranking.members == first) | (ranking.members == second)
        left, right = self._untied(ranking, pieces, groups, times, is_pair[:, 1:] & is_pair[:, :-1])
        causes = np.minimum(first, second).astype(np.int64) * curves.width + np.maximum(
            first, second
        )
        return left, right, times, slack, causes[:, 0]

    def _gaps(self, pieces: Indices, members: Indices, others: Indices) -> Floats:
        lines = self.curves.pieces(np.array([members, others]) + pieces * self.curves.width)
        return self.guard.systems.reduce(lines[:, :, 0] - lines[:, :, 1])

    def _ranked(self, keys: Floats, groups: Indices, limits: Floats) -> _Ranking:
        """A group with no error is all zeros, so any order will do."""
        if self.padding is not None:
            keys += self.padding[groups]
        size, limits = keys.shape[1], np.where(limits == 0, -1, limits)[:, None]
        if size == 2:
            order = (keys[:, :1] < keys[:, 1:]) ^ np.array([0, 1])
        elif self.ranks > 1:
            order = np.argsort(-keys, axis=1)
        else:
            order = _leaders(keys, limits)
        order += size * np.arange(len(keys))[:, None]
        sorted_keys = keys.take(order)
        is_close = ~(sorted_keys[:, :-1] - sorted_keys[:, 1:] > limits)
        if self.ranks == 1:
            is_close = np.logical_and.accumulate(is_close, axis=1)
        order += size * (groups - np.arange(len(keys)))[:, None]
        return _Ranking(self.members.take(order), is_close)

    def _untied(
        self,
        ranking: _Ranking,
        pieces: Indices,
        groups: Indices,
        times: Floats,
        is_known: Flags | bool = False,
    ) -> tuple[Indices, Indices]:
        """The holders just before and after times at which close members must be equal."""
        lines = self.curves.pieces(ranking.members + (pieces * self.curves.width)[:, None])
        values = self.curves.values_at(lines, pieces[:, None], times[..., None])
        self._confirm(pieces, values, ranking.is_close & ~np.asarray(is_known))
        limits = self.slope_limits[pieces % self.count, groups]
        left, right = (self._by(ranking, pieces, side * lines[:, 1], limits) for side in (-1, 1))
        return left, right

    def _at_infinity(self, rows: Indices, side: int) -> Indices:
        """(segments, groups, ranks): far out, slopes decide, and then values."""
        segment, groups = np.divmod(np.arange(self.value_limits.size), len(self.members))
        pieces = rows[segment] * self.count + segment
        slopes = self.curves.slopes[rows, np.arange(self.count)].take(self.members, axis=1)
        limits = (self.slope_limits + np.minimum(self.value_limits, TINY)).ravel()
        ranking = self._ranked(side * slopes.reshape(len(groups), -1), groups, limits)
        holders = ranking.members[:, : self.ranks]
        if len(tied := np.flatnonzero(ranking.is_close.any(axis=1))):
            close, pieces = ranking.only(tied), pieces[tied]
            lines = self.curves.pieces(close.members + (pieces * self.curves.width)[:, None])
            is_sloped = self.slope_limits.take(tied)[:, None] != 0
            self._confirm(pieces, lines[:, 1], close.is_close & is_sloped)
            holders[tied] = self._by(close, pieces, lines[:, 0], self.value_limits.take(tied))
        return holders.reshape(self.count, len(self.members), -1)

    def _by(self, ranking: _Ranking, pieces: Indices, keys: Floats, limits: Floats) -> Indices:
        """The holders, where `keys` break ties. Members that tie in those too go by number."""
        members, is_close = ranking
        order = np.lexsort((-keys[0], _runs(is_close)))
        keys, members = (
            np.take_along_axis(keys, order[None], 2),
            np.take_along_axis(members, order, 1),
        )
        is_same = is_close & ~(keys[0, :, :-1] - keys[0, :, 1:] > limits[:, None])
        if is_same.any():
            self._confirm(pieces, keys, is_same)
            members = np.take_along_axis(members, np.lexsort((members, _runs(is_same))), axis=1)
        return members[:, : self.ranks]

    def _confirm(self, pieces: Indices, keys: Floats, is_close: Flags) -> None:
        case, rank = np.nonzero(is_close)
        gaps = keys[:, case, rank] - keys[:, case, rank + 1]
        is_tie = self.guard.systems.vanishes(gaps) & np.isfinite(gaps[0])
        self.guard.doubt(self.segments, pieces[case[~is_tie]] % self.count)


def _runs(is_close: Flags) -> Indices:
    """For each member, the number of its run of close ones."""
    runs = np.zeros((len(is_close), is_close.shape[1] + 1), dtype=np.intp)
    np.cumsum(~is_close, axis=1, out=runs[:, 1:])
    return runs


def _leaders(keys: Floats, limits: Floats) -> Indices:
    """The places of the largest keys in order, for as long as some case has a close call."""
    cases, first = np.arange(len(keys)), keys.argmax(axis=1)
    highest = keys[cases, first]
    is_near = ~(keys < highest[:, None] - limits)
    is_near[cases, first] = True
    if np.count_nonzero(is_near) == len(keys):
        return np.asarray(first[:, None])
    if (most := is_near.sum(axis=1).max()) > 2:
        return np.argsort(-keys, axis=1)[:, :most]
    keys[cases, first] = -np.inf
    second = keys.argmax(axis=1)
    keys[cases, first] = highest
    return np.stack([first, second], axis=1)
