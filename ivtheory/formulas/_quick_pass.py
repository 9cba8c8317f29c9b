"""A quick look at small nets, with only a rough guard on rounding. It only ever proposes.

The batch evaluator's guard costs milliseconds a call, and a run makes thousands of small calls.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ivtheory.algebra import Floats, PiecewiseLinear, to_float
from ivtheory.linalg import Indices
from ivtheory.networks import Nonlinearity, piece_offsets

_MOST_ENTRIES = 2**22
_NEAR, _ROUNDING = 1e-9, 1e-14


def quick_measures(
    weights: Sequence[Floats], biases: Sequence[Floats], activation: Nonlinearity
) -> Floats | None:
    """A row for each of `MEASURES` of the chains on R, or None if they are too large for this.

    A net gets NaN where rounding would decide its I: if two knots nearly coincide, or if at one of
    them a later unit is within rounding of bending.
    """
    count = len(weights[0])
    # A row is one piece of one net: its left end, and its units' slopes and offsets.
    owners, lefts = np.arange(count), np.full(count, -np.inf)
    table = np.broadcast_to([[1.0], [0.0]], (count, 2, 1))
    sizes, is_doubtful = np.zeros((count, 1)), np.zeros(count, np.bool_)
    for weight, bias in zip(weights[:-1], biases, strict=False):
        if len(owners) * weight.shape[1] ** 2 > _MOST_ENTRIES:
            return None
        table = table @ np.ascontiguousarray(weight.transpose(0, 2, 1)).take(owners, axis=0)
        table[:, 1] += bias.take(owners, axis=0)
        sizes = np.einsum("nij,nj->ni", np.abs(weight), sizes) + np.abs(bias)
        gaps, slopes = _gaps(table, activation)
        limits, sizes = _passed_on(sizes, activation)
        distances = np.abs(gaps - slopes * lefts[:, None])
        is_close = (distances < _ROUNDING * limits.take(owners, axis=0)) & (slopes != 0)
        is_doubtful[owners.take(np.flatnonzero(is_close) // gaps.shape[1])] = True
        rows, lefts = _cut(lefts, gaps / slopes)
        owners = owners.take(rows)
        table = _activated(table.take(rows, axis=0), _middles(lefts), activation)
    slopes = np.einsum("pi,pi->p", table[:, 0], weights[-1][:, 0].take(owners, axis=0))
    return np.where(is_doubtful, np.nan, _measures(owners, lefts, slopes))


def _gaps(table: Floats, activation: Nonlinearity) -> tuple[Floats, Floats]:
    """If each piece went on for ever, a unit would bend at every t = gap / slope."""
    if not isinstance(activation, PiecewiseLinear):
        leads = table[:, :, ::2] - table[:, :, 1::2]
        return -leads[:, 1], leads[:, 0]
    knots = activation.knots or (0,)
    gaps = np.hstack([to_float(knot) - table[:, 1] for knot in knots])
    return gaps, np.tile(table[:, 0], len(knots))


def _passed_on(sizes: Floats, activation: Nonlinearity) -> tuple[Floats, Floats]:
    """From the sizes of the terms in each unit's offset: those of `_gaps`, and of the outputs."""
    if not isinstance(activation, PiecewiseLinear):
        both = sizes[:, ::2] + sizes[:, 1::2]
        return both, both.repeat(2, axis=1)
    _, slopes, offsets = _pieces(activation)
    outputs = np.abs(slopes).max() * sizes + np.abs(offsets).max()
    return np.tile(sizes, len(activation.knots) or 1), outputs


@lru_cache(maxsize=8)
def _pieces(activation: PiecewiseLinear) -> tuple[Floats, Floats, Floats]:
    parts = activation.knots, activation.slopes, piece_offsets(activation)
    knots, slopes, offsets = (np.array([to_float(x) for x in part]) for part in parts)
    return knots, slopes, offsets


def _cut(lefts: Floats, bends: Floats) -> tuple[Indices, Floats]:
    """The row that each new piece comes from, and its left end."""
    inside = (bends > lefts[:, None]) & (bends < _rights(lefts)[:, None])
    ends = np.column_stack([lefts, np.where(inside, bends, np.inf)])
    ends.sort(axis=1)
    places = np.flatnonzero(ends < np.inf)
    return places // ends.shape[1], ends.take(places)


def _rights(lefts: Floats) -> Floats:
    following = np.roll(lefts, -1)
    return np.where(following == -np.inf, np.inf, following)


def _middles(lefts: Floats) -> Floats:
    rights = _rights(lefts)
    before, after = rights - 1 - np.abs(rights), lefts + 1 + np.abs(lefts)
    t = np.where(lefts == -np.inf, before, np.where(rights == np.inf, after, (lefts + rights) / 2))
    return np.where(np.isnan(t), 0, t)


def _activated(table: Floats, t: Floats, activation: Nonlinearity) -> Floats:
    values = table[:, 0] * t[:, None] + table[:, 1]
    if not isinstance(activation, PiecewiseLinear):
        swapped = np.repeat(values[:, ::2] < values[:, 1::2], 2, axis=1)
        return np.where(swapped[:, None], table[:, :, np.arange(table.shape[2]) ^ 1], table)
    knots, slopes, offsets = _pieces(activation)
    pieces = sum((values > knot for knot in knots), np.zeros(1, np.intp))
    table *= slopes.take(pieces)[..., None, :]
    if offsets.any():
        table[:, 1] += offsets.take(pieces)
    return table


def _measures(owners: Indices, lefts: Floats, slopes: Floats) -> Floats:
    firsts = np.flatnonzero(lefts == -np.inf)
    sizes, jumps = np.abs(slopes), np.abs(slopes - np.roll(slopes, 1))
    jumps[firsts] = 0
    lip, total = np.maximum.reduceat(sizes, firsts), np.add.reduceat(jumps, firsts)
    pieces = 1.0 + np.bincount(owners, jumps > _NEAR * lip.take(owners))
    left, right = slopes[firsts], slopes[np.roll(firsts, -1) - 1]
    found = np.array([total + np.abs(left) + np.abs(right), total, pieces, lip, left, right])
    found[:, owners[_rights(lefts) - lefts < _NEAR * (1 + np.abs(lefts))]] = np.nan
    return found
