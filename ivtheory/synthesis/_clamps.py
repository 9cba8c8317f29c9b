"""The cheapest ReLU network of any depth: a sum of clamps, in two hidden layers."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Extended, PiecewiseLinear
from ivtheory.linalg import Matrix
from ivtheory.networks import Network


class _Clamp(NamedTuple):
    """A function whose slope is `weight` between `start` and `end`, and 0 elsewhere."""

    start: Extended
    end: Extended
    weight: Fraction


class _Chain(NamedTuple):
    """The function weight * relu(gain * relu(facing * t + shift) + lift)."""

    facing: int
    shift: Fraction
    gain: int
    lift: Fraction
    weight: Fraction

    def at_zero(self) -> Fraction:
        zero = Fraction(0)
        return self.weight * max(zero, self.gain * max(zero, self.shift) + self.lift)


def clamp_network(f: PiecewiseLinear) -> Network:
    """Chains of two ReLUs, side by side. Both hidden layers have norm 1."""
    clamps = _splice_whole_line([*_level_sets(f, 1), *_level_sets(f, -1)])
    zero = Fraction(0)
    chains = [chain for clamp in clamps for chain in _chains(clamp)]
    chains = chains or [_Chain(1, zero, 1, zero, zero)]
    facings, shifts, gains, lifts, weights = zip(*chains, strict=True)
    units = np.arange(len(chains))
    middle = Matrix.from_triplets((len(units), len(units)), units, units, gains)
    constant = f(0) - sum(chain.at_zero() for chain in chains)
    return Network.from_weights(
        [np.array(facings)[:, None], middle, [weights]], [shifts, lifts, [constant]]
    )


def _level_sets(f: PiecewiseLinear, sign: int) -> Iterator[_Clamp]:
    """Cut the part of f' that has this sign into level slabs. Their heights add up to its rises.

    Each height is a difference of two slopes, so the weights need no more digits than f does.
    """
    open_slabs: list[tuple[Extended, Fraction]] = []
    top = Fraction(0)
    places: list[Extended] = [-math.inf, *f.knots, math.inf]
    for place, slope in zip(places, [*f.slopes, Fraction(0)], strict=True):
        level = max(sign * slope, Fraction(0))
        if level > top:
            open_slabs.append((place, top))
        while top > level:
            start, floor = open_slabs[-1]
            yield _Clamp(start, place, sign * (top - max(floor, level)))
            top = max(floor, level)
            if floor >= level:
                open_slabs.pop()
        top = level


def _splice_whole_line(clamps: list[_Clamp]) -> list[_Clamp]:
    """Trade the clamp to R, which costs double, and one to [a, b] for (-inf, b] and [a, inf)."""
    whole = [clamp for clamp in clamps if (clamp.start, clamp.end) == (-math.inf, math.inf)]
    if not whole:
        return clamps
    left = whole[0].weight
    spliced = []
    for start, end, weight in clamps:
        if left and isinstance(start, Fraction) and isinstance(end, Fraction):
            traded = min(left, weight, key=abs)
            spliced += [_Clamp(-math.inf, end, traded), _Clamp(start, math.inf, traded)]
            left, weight = left - traded, weight - traded
        if (start, end) != (-math.inf, math.inf):
            spliced.append(_Clamp(start, end, weight))
    return [clamp for clamp in (*spliced, _Clamp(-math.inf, math.inf, left)) if clamp.weight]


def _chains(clamp: _Clamp) -> list[_Chain]:
    start, end, weight = clamp
    zero = Fraction(0)
    if isinstance(start, Fraction) and isinstance(end, Fraction):
        return [_Chain(1, -start, -1, end - start, -weight)]
    if isinstance(start, Fraction):
        return [_Chain(1, -start, 1, zero, weight)]
    if isinstance(end, Fraction):
        return [_Chain(-1, end, 1, zero, -weight)]
    return [_Chain(1, zero, 1, zero, weight), _Chain(-1, zero, 1, zero, -weight)]
