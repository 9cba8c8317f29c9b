"""The cheapest ReLU network with one hidden layer, for the atomic and the paired bound alike."""

from fractions import Fraction
from itertools import pairwise

from ivtheory.algebra import Interval, PiecewiseLinear
from ivtheory.networks import Network

_Unit = tuple[int, Fraction, Fraction]
"""(facing, knot, weight) stands for weight * relu(facing * (t - knot))."""


def shallow_network(f: PiecewiseLinear, interval: Interval) -> Network:
    """A unit for each kink. Kinks face left while that supplies the first slope, at no cost."""
    units: list[_Unit] = []
    owed = f.slopes[0]
    for knot, (before, after) in zip(f.knots, pairwise(f.slopes), strict=True):
        kink = after - before
        turned = min(kink, -owed, key=abs) if kink * owed < 0 else Fraction(0)
        owed += turned
        units += [(-1, knot, turned), (1, knot, kink - turned)]
    units = [unit for unit in units + _straight_units(owed, interval) if unit[2]]
    units = units or [(1, Fraction(0), Fraction(0))]
    inside = next((t for t in (*f.knots, *interval) if isinstance(t, Fraction)), Fraction(0))
    reaches = ((weight, facing * (inside - knot)) for facing, knot, weight in units)
    constant = f(inside) - sum(weight * reach for weight, reach in reaches if reach > 0)
    return Network.from_weights(
        [[[facing] for facing, _, _ in units], [[weight for _, _, weight in units]]],
        [[-facing * knot for facing, knot, _ in units], [constant]],
    )


def _straight_units(slope: Fraction, interval: Interval) -> list[_Unit]:
    """Units with this slope all over the interval: one if it has an end, else two."""
    low, high = interval
    if isinstance(low, Fraction):
        return [(1, low, slope)]
    if isinstance(high, Fraction):
        return [(-1, high, -slope)]
    return [(1, Fraction(0), slope), (-1, Fraction(0), -slope)]
