"""Strategies for exact numbers, intervals and functions."""

import math
from fractions import Fraction
from functools import cache, lru_cache

from hypothesis import strategies as st

from ivtheory._support import require_integer
from ivtheory.algebra import Extended, PiecewiseLinear, to_fraction
from ivtheory.claims._claim import require_strategy

Numbers = st.SearchStrategy[Fraction] | st.SearchStrategy[int]

# In the order of shrinking. Few values, often repeated, are what make knots coincide and sides tie.
_COMMON = [
    *[Fraction(0)] * 3,
    *[Fraction(1)] * 6,
    *[Fraction(-1)] * 6,
    *map(Fraction, [2, 2, -2, -2, 3, -3]),
    *map(Fraction, ["1/2", "-1/2", "3/2", "-3/2", "1/3", "-2/3", "1/10"]),
]
_PICKS = st.sampled_from([*_COMMON, None])

# Hypothesis mixes the large integers of all loaded modules into its draws. Staying under 100 keeps
# a seed's cases the same in every program.
_RARE = st.builds(
    lambda top, bottom, power: Fraction(top, bottom) * Fraction(1000) ** power,
    st.integers(-99, 99),
    st.integers(1, 99),
    st.sampled_from([0, 0, 0, 0, 1, -1, 3, -3]),
)


@cache
def rationals() -> st.SearchStrategy[Fraction]:
    """Fractions: mostly 0, ±1 and other small ones, now and then a very large or very small one."""
    return st.composite(draw_number)(None)


def draw_number(draw: st.DrawFn, numbers: Numbers | None = None) -> Fraction:
    """One of `numbers`, or of `rationals()`, at half the cost of nesting that strategy."""
    if numbers is not None:
        return to_fraction(draw(numbers), "a drawn number")
    common = draw(_PICKS)
    return draw(_RARE) if common is None else common


def positive_rationals() -> st.SearchStrategy[Fraction]:
    return rationals().map(lambda number: abs(number) or Fraction(1))


def checked_numbers(numbers: Numbers | None, name: str) -> Numbers | None:
    if numbers is not None:
        require_strategy(numbers, name)
    return numbers


def intervals() -> st.SearchStrategy[tuple[Extended, Extended]]:
    """Pairs (a, b) with a < b: the whole line, bounded intervals and half-lines."""
    return _intervals()


@st.composite
def _intervals(draw: st.DrawFn) -> tuple[Extended, Extended]:
    kind = draw(st.sampled_from(["line", "line", "bounded", "bounded", "right", "left"]))
    start = draw(rationals())
    end = start + draw(positive_rationals())
    return (
        -math.inf if kind in ("line", "left") else start,
        math.inf if kind in ("line", "right") else end,
    )


def functions(
    *, max_knots: int = 6, numbers: Numbers | None = None
) -> st.SearchStrategy[PiecewiseLinear]:
    """Piecewise-linear functions, whose values, tail slopes and knots' gaps come from `numbers`.

    With the default, `rationals()`, two functions often share a knot, and one often touches zero
    without crossing it, or lies flat on it.
    """
    most = require_integer(max_knots, "max_knots", least=0)
    return _functions(most, checked_numbers(numbers, "numbers"))


@st.composite
def _functions(draw: st.DrawFn, max_knots: int, numbers: Numbers | None) -> PiecewiseLinear:
    left_slope, right_slope, t, value = (draw_number(draw, numbers) for _ in range(4))
    points = [(t, value)]
    for gap, value in draw(st.lists(rows(2, numbers), max_size=max(max_knots - 1, 0))):
        t += abs(gap) or 1
        points.append((t, value))
    return PiecewiseLinear(
        points, left_slope=left_slope, right_slope=right_slope if max_knots else left_slope
    )


@lru_cache
@st.composite
def rows(draw: st.DrawFn, length: int, numbers: Numbers | None = None) -> list[Fraction]:
    return [draw_number(draw, numbers) for _ in range(length)]
