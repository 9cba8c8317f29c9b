"""The strategy for piecewise-linear functions."""

from collections.abc import Collection
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from hypothesis import strategies as st

from ivtheory._support import IVTheoryError, require_choice, require_integer
from ivtheory.algebra import PiecewiseLinear, require_function
from ivtheory.claims.strategies._numbers import random_rows
from ivtheory.claims.strategies._tabular import (
    DrawFn,
    Numbers,
    Tables,
    TableStrategy,
    checked_numbers,
)

_SHAPES = ("convex", "concave", "increasing", "decreasing")


def functions(
    *,
    min_knots: int = 0,
    max_knots: int | None = None,
    numbers: Numbers | None = None,
    shape: str | Collection[str] = (),
) -> st.SearchStrategy[PiecewiseLinear]:
    """Piecewise-linear functions, whose values, tail slopes and knots' gaps come from `numbers`.

    With the default, `rationals()`, two functions often share a knot, and one often touches zero
    without crossing it, or lies flat on it. `max_knots` is by default 6, or `min_knots` if that is
    more. `shape` is "convex", "concave", "increasing" or "decreasing", or a tuple of them.
    """
    least = require_integer(min_knots, "min_knots", least=0)
    most = (
        max(least, 6) if max_knots is None else require_integer(max_knots, "max_knots", least=least)
    )
    shapes = tuple(shape) if isinstance(shape, list | tuple | set | frozenset) else (shape,)
    for name in shapes:
        require_choice(name, "shape", _SHAPES)
    for pair in (_SHAPES[:2], _SHAPES[2:]):
        if set(pair) <= set(shapes):
            raise IVTheoryError(f"shape cannot be both {' and '.join(pair)}")
    if numbers is not None and (shapes or least):
        raise IVTheoryError("shape and min_knots change the values, so they cannot go with numbers")
    return FunctionStrategy(least, most, checked_numbers(numbers, "numbers"), shapes)


class FunctionStrategy(TableStrategy[PiecewiseLinear]):
    """One table has the two tail slopes. The other has the first point, then rows (gap, value)."""

    def __init__(
        self, min_knots: int, max_knots: int, numbers: Numbers | None, shapes: tuple[object, ...]
    ) -> None:
        super().__init__()
        self._min_knots, self._shapes = min_knots, shapes
        self._max_knots, self._numbers = max_knots, numbers

    def random_tables(self, draw: DrawFn) -> Tables:
        pairs = random_rows(2)
        tails = draw(pairs)
        points = draw(
            st.lists(pairs, min_size=max(self._min_knots, 1), max_size=max(self._max_knots, 1))
        )
        return np.array([tails]), np.array(points)

    def filled(self, tables: Tables, draw: DrawFn) -> Tables:
        (tails,), points = tables = super().filled(tables, draw)
        if self._shapes or self._min_knots:
            gaps = np.array([abs(gap) or Fraction(1) for gap in points[1:, 0]], dtype=object)
            slopes = self._shaped([tails[0], *np.diff(points[:, 1]) / gaps, tails[1]])
            if sum(a != b for a, b in pairwise(slopes)) < self._min_knots:
                slopes = self._shaped(self._distinct(slopes))
            tails[:] = slopes[0], slopes[-1]
            points[1:, 1] = points[0, 1] + np.cumsum(gaps * slopes[1:-1])
        return tables

    def _shaped(self, slopes: list[Fraction]) -> list[Fraction]:
        if sign := ("increasing" in self._shapes) - ("decreasing" in self._shapes):
            slopes = [sign * abs(slope) for slope in slopes]
        if bend := ("convex" in self._shapes) - ("concave" in self._shapes):
            slopes = sorted(slopes, reverse=bend < 0)
        return slopes

    def _distinct(self, slopes: list[Fraction]) -> list[Fraction]:
        found: list[Fraction] = []
        for slope in slopes:
            while slope in found:
                slope += -1 if "decreasing" in self._shapes else 1
            found.append(slope)
        return found

    def allows(self, tables: Tables) -> bool:
        return max(self._min_knots, 1) <= len(tables[1]) <= max(self._max_knots, 1)

    def build(self, tables: Tables) -> PiecewiseLinear:
        ((left, right),), (steps, values) = tables[0], tables[1].T
        places = accumulate((abs(gap) or 1 for gap in steps[1:]), initial=steps[0])
        return PiecewiseLinear(
            zip(places, values, strict=True),
            left_slope=left,
            right_slope=right if self._max_knots else left,
        )

    def tables_of(self, value: Any) -> Tables:
        f = require_function(value, "the function")
        places = f.knots or (Fraction(0),)
        steps = np.diff(np.array([Fraction(0), *places]))
        return np.array([[f.slopes[0], f.slopes[-1]]]), np.array([steps, [*map(f, places)]]).T

    def numbers(self, *, last_column: bool) -> Numbers | None:
        return self._numbers

    def __repr__(self) -> str:
        return f"functions(max_knots={self._max_knots})"
