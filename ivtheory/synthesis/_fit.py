"""The cheapest fit to samples within a given error, and the closest fit within a given bound.

The problem is a linear program in the fitted values, whose float solution is only a proposal. For
the upper end, the solver proposes the first and last values, and the taut string between them
through the tube of half-width eps is computed and measured exactly. `_program` proves the lower
end. The program holds only the samples that a string has touched, and grows until a string touches
no other. `best_fit` follows the lower ends to the least error by Newton's method.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from flint import fmpq

from ivtheory._support import IVTheoryError, Tabular
from ivtheory.algebra import (
    Number,
    PiecewiseLinear,
    brief,
    float_above,
    float_below,
    from_fmpq,
    lower_column,
    to_fmpq,
    to_fraction,
    upper_column,
)
from ivtheory.networks import Network
from ivtheory.synthesis._least import cost, least_bound, require_family, synthesize
from ivtheory.synthesis._program import Floor, propose
from ivtheory.synthesis._tube import Corner, Tube

_CLOSE_ENOUGH = fmpq(1, 10**11)
_MOST_ROUNDS = 60
_LONG_BITS = 256


@dataclass(frozen=True)
class Fit(Tabular):
    """The optimum of a fit lies in [`lower`, `value`]. Both ends are proved.

    `function` attains `value`. On `interval`, which the samples span, its least bound in the family
    is `bound`; its largest error at a sample is `error`.
    """

    value: Fraction
    lower: Fraction
    function: PiecewiseLinear
    family: str
    interval: tuple[Fraction, Fraction] | None
    bound: Fraction
    error: Fraction

    @property
    def is_exact(self) -> bool:
        return self.lower == self.value

    def network(self) -> Network:
        """A network of the family that equals `function` on `interval`, and has the `bound`."""
        return synthesize(self.function, self.family, interval=self.interval)

    def __float__(self) -> float:
        return float_above(self.value)

    def _columns(self) -> dict[str, object]:
        return {
            "family": [self.family],
            "value": upper_column([self.value]),
            "lower": lower_column([self.lower]),
            "is_exact": [self.is_exact],
            "bound": upper_column([self.bound]),
            "error": upper_column([self.error]),
        }


def least_fit_bound(
    points: Iterable[Iterable[Number]], family: str = "atomic", *, eps: Number = 0
) -> Fit:
    """The least bound of any net of the family that is within eps of each pair (t, value)."""
    tube, allowed = Tube.of(points), _nonnegative(eps, "eps")
    require_family(family)
    errors = tube.least_errors()
    if allowed < max(errors):
        at = errors.index(max(errors))
        t, low, high = (brief(from_fmpq(c[at])) for c in (tube.places, tube.lowest, tube.highest))
        raise IVTheoryError(
            f"the values {low} and {high} are both given at t = {t}, so no function is within "
            f"eps={brief(from_fmpq(allowed))} of both; eps must be at least "
            f"{brief(from_fmpq(errors[at]))}"
        )
    if not allowed:
        function = _function(tube, list(enumerate(tube.lowest)))
        interval, bound, error = _measure(function, tube, family)
        return Fit(bound, bound, function, family, interval, bound, error)
    corners, floor = _cheapest(tube, allowed, family)
    function = _function(tube, corners)
    interval, bound, error = _measure(function, tube, family)
    return Fit(bound, from_fmpq(floor.at(allowed)), function, family, interval, bound, error)


def best_fit(points: Iterable[Iterable[Number]], family: str = "atomic", *, k: Number) -> Fit:
    """The least largest error at the pairs (t, value) of any net of the family with bound <= k.

    The least bound is convex in eps, and each floor is a tangent. So Newton's method climbs to the
    least error through values that are all proved to be lower bounds.
    """
    tube, budget = Tube.of(points), _nonnegative(k, "k")
    require_family(family)
    eps = max(tube.least_errors())
    for _ in range(_MOST_ROUNDS):
        corners, floor = _cheapest(tube, eps, family)
        if floor.at(eps) <= budget:
            break
        before, eps = eps, (floor.height - budget) / floor.fall
        if eps.q.bit_length() > _LONG_BITS and before < _shortened(eps):
            eps = _shortened(eps)
        if eps - before < eps * _CLOSE_ENOUGH**2:
            break
    price = _price(tube, corners, family)
    if price > budget:
        middle, share = (max(tube.highest) + min(tube.lowest)) / 2, _shortened(budget / price)
        corners = [(index, middle + (value - middle) * share) for index, value in corners]
    function = _function(tube, corners)
    interval, bound, error = _measure(function, tube, family)
    return Fit(error, from_fmpq(eps), function, family, interval, bound, error)


def _cheapest(tube: Tube, eps: fmpq, family: str) -> tuple[list[Corner], Floor]:
    """The corners of the cheapest fit, and the floor under it.

    Once its two ends are chosen, the cheapest fit is the taut string. The linear program chooses
    them, and sees only the samples that some string has touched: a floor for those holds for all.
    """
    final, top, bottom = len(tube.places) - 1, max(tube.highest), min(tube.lowest)
    if top - bottom <= 2 * eps or not final:
        return [(0, (top + bottom) / 2)], Floor()
    first, last = (tube.nearest_within(index, eps, (top + bottom) / 2) for index in (0, final))
    strings = [tube.taut_string(eps, first, last)]
    best, floor = strings[0], Floor()
    touched: set[int] = set()
    for _ in range(_MOST_ROUNDS):
        fresh = {index for string in strings for index, _ in string} - touched
        if not fresh:
            break
        touched |= fresh
        proposal = propose(tube.part(sorted(touched)), eps, family)
        strings = [tube.taut_string(eps, *ends) for ends in dict.fromkeys(proposal.ends)]
        best = min([best, *strings], key=lambda string: _price(tube, string, family))
        floor = max(floor, proposal.floor, key=lambda floor: floor.at(eps))
        if _price(tube, best, family) <= floor.at(eps) * (1 + _CLOSE_ENOUGH):
            break
    return best, floor


def _slopes(tube: Tube, corners: Sequence[Corner]) -> list[Fraction]:
    chords = ((b - a) / (tube.places[j] - tube.places[i]) for (i, a), (j, b) in pairwise(corners))
    return list(map(from_fmpq, chords)) or [Fraction(0)]


def _price(tube: Tube, corners: Sequence[Corner], family: str) -> fmpq:
    return to_fmpq(cost(_slopes(tube, corners), family))


def _function(tube: Tube, corners: Sequence[Corner]) -> PiecewiseLinear:
    return PiecewiseLinear([(from_fmpq(tube.places[i]), from_fmpq(y)) for i, y in corners])


def _measure(
    function: PiecewiseLinear, tube: Tube, family: str
) -> tuple[tuple[Fraction, Fraction] | None, Fraction, Fraction]:
    """The samples' interval, and the function's bound and error, worked out afresh."""
    places = list(map(from_fmpq, tube.places))
    interval = (places[0], places[-1]) if len(places) > 1 else None
    values = (to_fmpq(function(t)) for t in places)
    samples = zip(values, tube.lowest, tube.highest, strict=True)
    error = max(max(value - low, high - value) for value, low, high in samples)
    return interval, least_bound(function, family, interval=interval), from_fmpq(error)


def _nonnegative(value: Number, name: str) -> fmpq:
    exact = to_fraction(value, name)
    if exact < 0:
        raise IVTheoryError(f"{name}={brief(exact)} must be at least 0")
    return to_fmpq(exact)


def _shortened(value: fmpq) -> fmpq:
    """A number no greater, with few digits."""
    if value.q.bit_length() <= _LONG_BITS:
        return value
    return to_fmpq(Fraction(float_below(from_fmpq(value))))
