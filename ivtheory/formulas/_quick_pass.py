"""A quick look at small nets, with no guard on rounding. It only ever proposes.

The batch evaluator's guard costs milliseconds a call, and a run makes thousands of small calls.
"""

from collections.abc import Sequence

import numpy as np

from ivtheory.algebra import Floats, PiecewiseLinear, to_float
from ivtheory.linalg import Indices
from ivtheory.networks import Nonlinearity

_MOST_ENTRIES = 2**22
_NEAR = 1e-9


def quick_measures(
    weights: Sequence[Floats], biases: Sequence[Floats], activation: Nonlinearity
) -> Floats | None:
    """A row for each of `MEASURES` of the chains on R, or None if they are too large for this.

    A net with two knots that nearly coincide gets NaN, as rounding would decide its I.
    """
    count = len(weights[0])
    # A row is one piece of one net: its left end, and its units' slopes and offsets.
    owners, lefts = np.arange(count), np.full(count, -np.inf)
    table = np.broadcast_to([[1.0], [0.0]], (count, 2, 1))
    for weight, bias in zip(weights[:-1], biases, strict=False):
        if len(owners) * weight.shape[1] ** 2 > _MOST_ENTRIES:
            return None
        table = table @ np.ascontiguousarray(weight.transpose(0, 2, 1)).take(owners, axis=0)
        table[:, 1] += bias.take(owners, axis=0)
        rows, lefts = _cut(lefts, _bends(table, activation))
        owners = owners.take(rows)
        table = _activated(table.take(rows, axis=0), _middles(lefts), activation)
    slopes = np.einsum("pi,pi->p", table[:, 0], weights[-1][:, 0].take(owners, axis=0))
    return _measures(owners, lefts, slopes)


def _bends(table: Floats, activation: Nonlinearity) -> Floats:
    """For each piece, every t at which a unit would bend if the piece went on for ever."""
    if not isinstance(activation, PiecewiseLinear):
        gaps = table[:, :, ::2] - table[:, :, 1::2]
        return np.asarray(-gaps[:, 1] / gaps[:, 0])
    knots = activation.knots or (0,)
    return np.hstack([(to_float(knot) - table[:, 1]) / table[:, 0] for knot in knots])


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
    knots, slopes = activation.knots or (0,), activation.slopes
    # A point of each piece of the activation, from which to take its offset.
    anchors = (knots[0], *knots)
    offsets = [to_float(activation(x) - s * x) for x, s in zip(anchors, slopes, strict=False)]
    pieces = sum(((values > to_float(knot)) for knot in activation.knots), np.zeros(1, np.intp))
    table *= np.array([to_float(slope) for slope in slopes]).take(pieces)[..., None, :]
    if any(offsets):
        table[:, 1] += np.take(offsets, pieces)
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
