"""The enclosure that a user gets: a proved upper bound, and how far below it the number may lie."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from ivtheory._support import Tabular
from ivtheory.algebra import brief, float_above, lower_column, upper_column
from ivtheory.linalg._enclosure import Enclosure


@dataclass(frozen=True, repr=False)
class Bound(Enclosure, Tabular):
    """A proved upper bound, `value`, on a Lipschitz constant.

    The number that the method defines lies in [`lower`, `value`]. The two differ only where that
    number is irrational or the optimum of a semidefinite program. `lower` is no bound on the
    network's own Lipschitz constant. `notices` says why an enclosure is unusually wide.

    Bounds and numbers combine by +, -, *, /, ** and `sqrt()` into a Bound that encloses the result.
    """

    value: Fraction
    lower: Fraction
    notices: tuple[str, ...] = ()
    _square: Fraction | None = field(default=None, compare=False, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_parts", (self.lower, self.value, self._square))

    def __repr__(self) -> str:
        return f"<Bound: {brief(self.value)}, {'exact' if self.is_exact else 'rounded up'}>"

    def __float__(self) -> float:
        return float_above(self.value)

    def _columns(self) -> dict[str, object]:
        return {
            "value": upper_column([self.value]),
            "lower": lower_column([self.lower]),
            "is_exact": [self.is_exact],
        }

    def _result(self, parts: tuple[Fraction, Fraction, Fraction | None], *operands: object) -> Any:
        notices = (text for x in (self, *operands) if isinstance(x, Bound) for text in x.notices)
        return Bound(parts[1], parts[0], tuple(dict.fromkeys(notices)), _square=parts[2])


def exactly(value: Fraction) -> Bound:
    return Bound(value, value)


def square_root(square: Fraction) -> Bound:
    """An enclosure of the root, to 64 bits, and exact if the root is rational."""
    return exactly(square).sqrt()
