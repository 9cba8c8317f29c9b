"""The least bound at which each family of networks computes a function, and a net that has it."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

from ivtheory._support import require_choice
from ivtheory.algebra import (
    Interval,
    IntervalLike,
    PiecewiseLinear,
    clamp,
    from_fmpq,
    require_function,
    to_fmpq,
    to_interval,
)
from ivtheory.networks import Network
from ivtheory.synthesis._clamps import clamp_network
from ivtheory.synthesis._lattice import lattice_network
from ivtheory.synthesis._shallow import shallow_network

FAMILIES = ("atomic", "atomic-shallow", "paired", "maxmin")


def least_bound(
    f: PiecewiseLinear, family: str = "atomic", *, interval: IntervalLike = None
) -> Fraction:
    """The least bound of any chain of layers in the family that equals f on the interval.

    With slopes s_0 ... s_n on the interval, their V and I, and S = abs(s_0 + s_n), it is:

        family           on R                              on an interval or half-line
        atomic           max(I/2, abs(s_0) + abs(s_n))     I/2
        atomic-shallow   max(V, S)                         (V + max(V, S)) / 2
        paired           (max(V, S) + S) / 2               (V + S) / 2
        maxmin           the largest abs(s_i)              the same
    """
    ends = to_interval(interval)
    slopes = _part_on(require_function(f, "f"), ends).slopes
    return cost(slopes, require_family(family), whole_line=ends == (-math.inf, math.inf))


def synthesize(
    f: PiecewiseLinear, family: str = "atomic", *, interval: IntervalLike = None
) -> Network:
    """A network of the family that equals f on the interval, and whose bound is `least_bound`.

    The bound is `lipschitz_bound(net, "paired")` for the family "paired", and otherwise
    `lipschitz_bound(net, "atomic")`. The number of weights is linear in the number of knots.
    """
    require_function(f, "f")
    require_family(family)
    ends = to_interval(interval)
    if family == "atomic":
        return clamp_network(f.compose(clamp(ends)))
    if family == "maxmin":
        return lattice_network(_part_on(f, ends))
    return shallow_network(_part_on(f, ends), ends)


def cost(slopes: Sequence[Fraction], family: str, *, whole_line: bool = False) -> Fraction:
    """The formulas of `least_bound`."""
    if family == "maxmin":
        return max(map(abs, slopes))
    jumps = (abs(after - before) for before, after in pairwise(map(to_fmpq, slopes)))
    variation = from_fmpq(sum(jumps, to_fmpq(0)))
    tails, tilt = abs(slopes[0]) + abs(slopes[-1]), abs(slopes[0] + slopes[-1])
    if family == "atomic":
        return max((variation + tails) / 2, tails if whole_line else Fraction(0))
    shallow = max(variation, tilt)
    if family == "atomic-shallow":
        return shallow if whole_line else (variation + shallow) / 2
    return ((shallow if whole_line else variation) + tilt) / 2


def require_family(family: object) -> str:
    return require_choice(family, "family", FAMILIES)


def _part_on(f: PiecewiseLinear, interval: Interval) -> PiecewiseLinear:
    """f on the interval, continued along its first and last pieces there."""
    first, last = bisect_right(f.knots, interval[0]), bisect_left(f.knots, interval[1])
    if (first, last) == (0, len(f.knots)):
        return f
    places = f.knots[first:last] or [end for end in interval if isinstance(end, Fraction)]
    return PiecewiseLinear(
        [(t, f(t)) for t in places], left_slope=f.slopes[first], right_slope=f.slopes[last]
    )
