"""The free functions and numbers of many cases, as arrays of floats or of Fractions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import PiecewiseLinear

Array = NDArray[Any]


class Curves(NamedTuple):
    """A case's m functions share K knots, so together they are one curve in m dimensions.

    `gaps` is (cases, K): the first knot, and then the distance to each next one. `values` is
    (cases, K, m), `tails` has the left and right slopes as (cases, 2, m), and `numbers` is
    (cases, p). So a gap sets the curve's speed on one stretch, and leaves its path alone.
    """

    gaps: Array
    values: Array
    tails: Array
    numbers: Array

    @classmethod
    def of(cls, functions: Sequence[PiecewiseLinear], numbers: Sequence[object]) -> "Curves":
        """One case, exactly."""
        knots: list[Any] = sorted({t for f in functions for t in f.knots}) or [0]
        values = [[f(t) for f in functions] for t in knots]
        tails = [[f.slopes[end] for f in functions] for end in (0, -1)]
        gaps = np.diff(np.array([0, *knots], dtype=object))
        return cls(*(np.array([x], dtype=object) for x in (gaps, values, tails, numbers)))

    @property
    def knots(self) -> Array:
        return np.cumsum(self.gaps, axis=1)

    @property
    def slopes(self) -> Array:
        """As (cases, K + 1, m)."""
        inner = np.diff(self.values, axis=1) / self.gaps[:, 1:, None]
        return np.concatenate([self.tails[:, :1], inner, self.tails[:, 1:]], axis=1)

    def function(self, case: int, index: int) -> PiecewiseLinear:
        left, right = self.tails[case, :, index]
        points = zip(self.knots[case], self.values[case, :, index], strict=True)
        return PiecewiseLinear(points, left_slope=left, right_slope=right)
