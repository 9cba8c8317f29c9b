"""The strategy for piecewise-linear functions."""

from fractions import Fraction
from itertools import accumulate
from typing import Any

import numpy as np
from hypothesis import strategies as st

from ivtheory._support import require_integer
from ivtheory.algebra import PiecewiseLinear, require_function
from ivtheory.claims.strategies._numbers import sketched_rows
from ivtheory.claims.strategies._tabular import DrawFn, Numbers, Tables, Tabular, checked_numbers


def functions(
    *, max_knots: int = 6, numbers: Numbers | None = None
) -> st.SearchStrategy[PiecewiseLinear]:
    """Piecewise-linear functions, whose values, tail slopes and knots' gaps come from `numbers`.

    With the default, `rationals()`, two functions often share a knot, and one often touches zero
    without crossing it, or lies flat on it.
    """
    most = require_integer(max_knots, "max_knots", least=0)
    return Functions(most, checked_numbers(numbers, "numbers"))


class Functions(Tabular[PiecewiseLinear]):
    """One table has the two tail slopes. The other has the first point, then rows (gap, value)."""

    def __init__(self, max_knots: int, numbers: Numbers | None) -> None:
        super().__init__()
        self._max_knots, self._numbers = max_knots, numbers

    def sketch(self, draw: DrawFn) -> Tables:
        pairs = sketched_rows(2)
        tails = draw(pairs)
        points = draw(st.lists(pairs, min_size=1, max_size=max(self._max_knots, 1)))
        return np.array([tails]), np.array(points)

    def allows(self, tables: Tables) -> bool:
        return 1 <= len(tables[1]) <= max(self._max_knots, 1)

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

    def numbers(self, column: int) -> Numbers | None:
        return self._numbers

    def __repr__(self) -> str:
        return f"functions(max_knots={self._max_knots})"
