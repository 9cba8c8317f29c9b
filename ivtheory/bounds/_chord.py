"""Results that carry a witness."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ivtheory._support import Tabular
from ivtheory.algebra import brief, float_below, lower_column, nearest_column
from ivtheory.linalg import Bound, Objects


class _Fields(NamedTuple):
    slope: Fraction
    start: Objects
    end: Objects


class Chord(_Fields, Tabular):
    """Two points, as arrays of Fraction, between which the output changes at least this steeply."""

    __slots__ = ()
    _row_name = "input"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, tuple) or len(other) != len(self):
            return False
        return all(map(np.array_equal, self, other))  # type: ignore[arg-type]

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.slope)

    def __float__(self) -> float:
        return float_below(self.slope)

    def _columns(self) -> dict[str, object]:
        return {
            "slope": lower_column([self.slope] * self.start.size),
            "start": nearest_column(self.start.ravel()),
            "end": nearest_column(self.end.ravel()),
        }


@dataclass(frozen=True, repr=False)
class Bracket(Bound):
    """The true Lipschitz constant lies in [`lower`, `value`], and `chord` has the slope `lower`."""

    chord: Chord = field(kw_only=True)

    def __repr__(self) -> str:
        if self.notices:
            return f"<Bound: the constant is between {brief(self.lower)} and {brief(self.value)}>"
        return super().__repr__()
