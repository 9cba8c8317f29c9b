"""The cheapest MaxMin network: a maximum of minima of lines, none steeper than f."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate

from ivtheory.algebra import PiecewiseLinear
from ivtheory.linalg import Matrix
from ivtheory.networks import Network, maxmin_network

_Line = tuple[Fraction, Fraction]
"""A slope, and the value at 0."""

_LARGER, _SMALLER = 0, 1


def lattice_network(f: PiecewiseLinear) -> Network:
    """The first layer computes the lines. Each later row selects one unit, so has norm 1."""
    tents = _tents(f)
    lines = [line for tent in tents for line in tent]
    ends = accumulate(map(len, tents))
    groups = [list(range(end - len(tent), end)) for tent, end in zip(tents, ends, strict=True)]
    rounds = []
    while max(map(len, groups)) > 1:
        picks, groups = _play_round(groups, _SMALLER)
        rounds.append(picks)
    groups = [[unit for (unit,) in groups]]
    while len(groups[0]) > 1 or not rounds:
        picks, groups = _play_round(groups, _LARGER)
        rounds.append(picks)
    first = [lines[index] for index in rounds[0]]
    selections = [
        Matrix.from_selection(picks, len(before))
        for before, picks in zip(rounds, [*rounds[1:], groups[0]], strict=True)
    ]
    return maxmin_network(
        [[[slope] for slope, _ in first], *selections],
        [[offset for _, offset in first], *[None] * len(selections)],
    )


def _tents(f: PiecewiseLinear) -> list[list[_Line]]:
    """For each piece, lines whose minimum equals f on the piece, and is at most f elsewhere.

    Past an end of the piece, its line is cut off by one that falls away at f's steepest slope.
    That is needless where the piece's own line stays below f.
    """
    slopes, steepest = f.slopes, f.lipschitz_constant()
    corners = list(zip(f.knots, f.values, strict=True)) or [(Fraction(0), f(0))]

    def through(corner: int, slope: Fraction) -> _Line:
        t, value = corners[corner]
        return slope, value - slope * t

    own = [through(max(piece - 1, 0), slope) for piece, slope in enumerate(slopes)]
    if list(slopes) == sorted(slopes, reverse=True):
        return [own]
    highest_so_far = list(accumulate(slopes, max))
    lowest_to_come = list(accumulate(reversed(slopes), min))[::-1]
    tents = [[line] for line in own]
    for piece, slope in enumerate(slopes):
        if slope < highest_so_far[piece]:
            tents[piece].append(through(piece - 1, steepest))
        if slope > lowest_to_come[piece]:
            tents[piece].append(through(piece, -steepest))
    return tents


def _play_round(groups: Sequence[Sequence[int]], winner: int) -> tuple[list[int], list[list[int]]]:
    """Pair off each group's units, an odd one with itself: the layer's picks, and the winners."""
    picks: list[int] = []
    winners = []
    for group in groups:
        start = len(picks)
        picks += [*group, *group[len(group) & ~1 :]]
        winners.append(list(range(start + winner, len(picks), 2)))
    return picks, winners
