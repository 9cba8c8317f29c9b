"""Where along its depth a network spends its budget of variability."""

from fractions import Fraction
from typing import NamedTuple

from ivtheory.algebra import Interval, to_float
from ivtheory.bounds import scaled_ceilings
from ivtheory.linalg import RationalArray
from ivtheory.networks import Activation, Network, Sort
from ivtheory.restriction import batch_variability


class Spending(NamedTuple):
    """Sums over the units of one layer."""

    name: str
    intrinsic: float
    """A float64 result."""
    ceiling: Fraction

    @property
    def share(self) -> float:
        """The ceiling may be past the range of floats."""
        is_known = self.ceiling and self.intrinsic < float("inf")
        return to_float(Fraction(self.intrinsic) / self.ceiling) if is_known else 0.0


def spending_by_depth(
    net: Network,
    point: RationalArray,
    direction: RationalArray,
    interval: Interval,
    max_pieces: int,
) -> list[Spending]:
    """For each activation or sort in turn, and then for the outputs."""
    line = point.reshape(1, -1), direction.reshape(1, -1)
    result = batch_variability(net, *line, interval=interval, per_layer=True, max_pieces=max_pieces)
    ceilings = [
        Fraction(units.integers.sum(), units.denominator)
        for units in scaled_ceilings(net, direction)
    ]
    nonlinear = [
        index for index, node in enumerate(net.nodes) if isinstance(node, Activation | Sort)
    ]
    layers = [
        Spending(str(number), float(units.sum()), ceilings[index])
        for number, (index, units) in enumerate(zip(nonlinear, result.layers, strict=True), start=1)
    ]
    return [*layers, Spending("out", float(result.intrinsic.sum()), ceilings[-1])]
