"""Fits to an expression that are proved on a whole interval, not only at samples.

Ball arithmetic bounds the slope in [m, M] on each cell between samples. On a cell of width h, the
function then stays within (M - m) h / 4 of its chord. The worst cell is halved until that gap is
under eps / 1000, or there are 8,192 cells; with no eps, the aim is 1e-5 of the values' range. A net
within eps less the gap at the samples is within eps everywhere, which gives the upper end. A net
within eps everywhere is so at the samples, which gives the lower end.
"""

import heapq
import math
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

from flint import arb, ctx

from ivtheory._support import IVTheoryError
from ivtheory.algebra import Extended, PiecewiseLinear, brief, to_float, to_fmpq, to_interval
from ivtheory.syntax import Expression, exact_function, parse_expression
from ivtheory.synthesis._evaluation import enclose, has_variable
from ivtheory.synthesis._fit import Fit, best_fit, least_fit_bound

MAX_CELLS = 8_192

_FIRST_CELLS = 16
_MOST_HALVINGS = 32
_SHARE_OF_EPS = 1e-3
_SHARE_OF_RANGE = 1e-5
_BITS = 192
_END_DIGITS = 12


@dataclass(frozen=True)
class Sampling:
    """Samples of a function, which is within `rounding` of each, and within `gap` of their chords.

    A net that is near the function is near the samples, which gives a fit's lower end. A fit with
    its knots at the samples is as near the chords as it is to the samples, which gives the upper.
    """

    points: tuple[tuple[Fraction, Fraction], ...]
    rounding: Fraction = Fraction(0)
    gap: Fraction = Fraction(0)

    def least_fit_bound(self, family: str, eps: Fraction) -> Fit:
        if not self.gap:
            return least_fit_bound(self.points, family, eps=eps)
        fit = least_fit_bound(self.points, family, eps=eps - self.gap)
        lower = least_fit_bound(self.points, family, eps=eps + self.rounding).lower
        return replace(fit, lower=lower, error=fit.error + self.gap)

    def best_fit(self, family: str, k: Fraction) -> Fit:
        fit = best_fit(self.points, family, k=k)
        lower, error = max(fit.lower - self.rounding, Fraction(0)), fit.error + self.gap
        return replace(fit, value=error, lower=lower, error=error)


def sample_expression(
    expression: Expression, interval: tuple[Fraction, Fraction], *, eps: Fraction | None
) -> Sampling:
    """Halve the worst cell until the chords are far nearer than eps, or `MAX_CELLS` are used."""
    if (f := exact_function(expression)) is not None:
        return _corners(f, interval)
    low, high = interval
    places = [low + (high - low) * i / _FIRST_CELLS for i in range(_FIRST_CELLS + 1)]
    narrowest = (high - low) / _FIRST_CELLS / 2**_MOST_HALVINGS
    with ctx.workprec(_BITS):
        samples = {t: _sample(expression, t) for t in places}
        values = [value for value, _ in samples.values()]
        spread = max(values) - min(values)
        target = to_float(eps) * _SHARE_OF_EPS if eps else spread * _SHARE_OF_RANGE
        cells = [(-_chord_error(expression, a, b), a, b) for a, b in pairwise(places)]
        heapq.heapify(cells)
        while -cells[0][0] > target and len(cells) < MAX_CELLS:
            _, a, b = cells[0]
            if b - a <= narrowest:
                break
            middle = (a + b) / 2
            samples[middle] = _sample(expression, middle)
            heapq.heapreplace(cells, (-_chord_error(expression, a, middle), a, middle))
            heapq.heappush(cells, (-_chord_error(expression, middle, b), middle, b))
    rounding = max(error for _, error in samples.values())
    gap, near = math.nextafter(rounding - cells[0][0], math.inf), f"{to_float(cells[0][1]):.6g}"
    if gap == math.inf:
        raise IVTheoryError(
            f"the expression cannot be bounded near t = {near}; has it a pole there?"
        )
    if eps is not None and gap >= eps:
        raise IVTheoryError(
            f"eps={brief(eps)} is too small to prove: with {len(samples):,} samples, the "
            f"expression is known only to within {gap:.3g}, near t = {near}. Raise eps, or shorten "
            "the interval"
        )
    points = tuple((t, Fraction(value)) for t, (value, _) in sorted(samples.items()))
    return Sampling(points, Fraction(rounding), Fraction(gap))


def parse_interval(start: str, end: str) -> tuple[Extended, Extended, bool]:
    """Ends such as "-inf" and "2*pi", and whether either was irrational, so rounded outward."""
    (low, low_is_rounded), (high, high_is_rounded) = _parse_end(start, -1), _parse_end(end, 1)
    return *to_interval((low, high)), low_is_rounded or high_is_rounded


def _parse_end(text: str, outward: int) -> tuple[Extended | str, bool]:
    if text.strip().lstrip("+-−").lower() in ("inf", "infinity", "oo", "∞"):
        return text, False
    expression = parse_expression(text)
    if has_variable(expression):
        raise IVTheoryError(f"the interval's end {text.strip()} must be a constant")
    if expression.number is not None:
        return expression.number, False
    with ctx.workprec(_BITS):
        beyond = _above(outward * enclose(expression, arb(0))[0])
    if not math.isfinite(beyond):
        raise IVTheoryError(f"the interval's end {text.strip()} is not a finite number")
    step = Fraction(10) ** (math.floor(math.log10(abs(beyond) or 1)) - _END_DIGITS)
    return outward * math.ceil(Fraction(beyond) / step) * step, True


def _corners(f: PiecewiseLinear, interval: tuple[Fraction, Fraction]) -> Sampling:
    low, high = interval
    return Sampling(tuple((t, f(t)) for t in (low, *(t for t in f.knots if low < t < high), high)))


def _sample(expression: Expression, t: Fraction) -> tuple[float, float]:
    """A float near the value, and a bound on how near."""
    ball = enclose(expression, arb(to_fmpq(t)))[0]
    value = float(ball.mid())
    if not (ball.is_finite() and math.isfinite(value)):
        raise IVTheoryError(f"the expression is undefined, or too large, at t = {brief(t)}")
    return value, _above(abs(ball - arb(value)))


def _chord_error(expression: Expression, start: Fraction, end: Fraction) -> float:
    """Slopes in [m, M] over a width h keep a function within (M - m) h / 4 of its chord."""
    value, slope = enclose(expression, arb(to_fmpq(start)).union(arb(to_fmpq(end))))
    if not value.is_finite():
        return math.inf
    by_slope = _above(slope.rad() * to_fmpq(end - start) / 2) if slope.is_finite() else math.inf
    return min(by_slope, _above(2 * value.rad()))


def _above(ball: arb) -> float:
    return math.nextafter(float(ball.upper()), math.inf) if ball.is_finite() else math.inf
