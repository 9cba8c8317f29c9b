"""The best radius that a family's bound can certify at labelled points on a line.

The score must cross each gap d between the classes at a slope of 2/d or more, so for the family
`atomic` the radius is 1 / (2 sum(1/d)).
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from ivtheory._support import IVTheoryError, Tabular, show
from ivtheory.algebra import (
    Extended,
    Number,
    PiecewiseLinear,
    brief,
    float_below,
    lower_column,
    upper_column,
)
from ivtheory.networks import Network
from ivtheory.synthesis._least import least_bound, require_family, synthesize
from ivtheory.synthesis._tube import exact_pairs


@dataclass(frozen=True)
class Separator(Tabular):
    """The best certified `radius`, exactly, and a score `function` that attains it.

    The score is at least 1 at the larger label, and at most -1 at the smaller. `ceiling` is half
    the least gap between the classes, which no classifier can pass.
    """

    radius: Extended
    ceiling: Extended
    function: PiecewiseLinear
    family: str
    interval: tuple[Fraction, Fraction] | None

    def network(self) -> Network:
        """The score as a network of the family, whose bound is 1 / `radius`."""
        return synthesize(self.function, self.family, interval=self.interval)

    def __float__(self) -> float:
        return float_below(self.radius)

    def _columns(self) -> dict[str, object]:
        return {
            "family": [self.family],
            "radius": lower_column([self.radius]),
            "ceiling": upper_column([self.ceiling]),
        }


def best_radius(points: Iterable[Iterable[Number]], family: str = "atomic") -> Separator:
    """The largest radius that any net of the family certifies at all the pairs (t, label).

    There are at most two labels. A score with margin 1 must cross each gap d between the classes
    at a slope of 2/d or more, and with alternating signs. The zigzag that does just that is the
    cheapest, so for "atomic" the radius is 1 / (2 * the sum of 1/d). With one label it is infinite.
    """
    require_family(family)
    pairs = sorted(exact_pairs(points, "label"))
    labels = sorted({label for _, label in pairs})
    if len(labels) > 2:
        raise IVTheoryError(
            f"the points have {len(labels)} labels, {show([brief(label) for label in labels])}, "
            "but the best radius is for two classes; take one class against the rest"
        )
    signs = (
        {labels[-1]: 1, labels[0]: -1} if len(labels) == 2 else {labels[0]: 2 * (labels[0] > 0) - 1}
    )
    crossings = [(a, b) for a, b in pairwise(pairs) if a[1] != b[1]]
    if not crossings:
        constant = PiecewiseLinear([(0, signs[labels[0]])])
        return Separator(math.inf, math.inf, constant, family, None)
    for (start, _), (end, _) in crossings:
        if start == end:
            raise IVTheoryError(f"t = {brief(start)} has both labels, so nothing separates them")
    slopes = [2 * signs[label] / (end - start) for (start, _), (end, label) in crossings]
    score = PiecewiseLinear(
        [(t, signs[label]) for crossing in crossings for t, label in crossing],
        left_slope=slopes[0],
        right_slope=slopes[-1],
    )
    interval = pairs[0][0], pairs[-1][0]
    radius = 1 / least_bound(score, family, interval=interval)
    return Separator(radius, 1 / score.lipschitz_constant(), score, family, interval)
