"""What is kept of an expression's values. Merging is exact, so its order cannot change a result."""

import math
from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from ivtheory._support import require_integer
from ivtheory.algebra import Floats, to_float

_DIGITS = 3
_CONFIDENCE = 0.95


@dataclass(frozen=True)
class Moments:
    """Float64 estimates. `counts` has the values to three digits, which is enough for quantiles."""

    counts: Counter[float] = field(default_factory=Counter)
    total: Fraction = Fraction()
    squares: Fraction = Fraction()
    undefined: int = 0

    @classmethod
    def of(cls, values: Floats) -> "Moments":
        """A value that is not finite counts as undefined."""
        finite = values[np.isfinite(values)]
        if not len(finite):
            return cls(undefined=len(values))
        # Centred and scaled, the squares neither cancel nor overflow.
        count, centre = len(finite), float(np.sort(finite)[len(finite) // 2])
        gaps = finite / 2 - centre / 2
        scale = 2.0 ** (math.frexp(np.abs(gaps).max())[1] - 1)
        middle, unit = Fraction(centre), 2 * Fraction(scale)
        first, second = (Fraction(math.fsum((gaps / scale) ** n)) * unit**n for n in (1, 2))
        return cls(
            Counter(float(f"{value:.{_DIGITS}g}") + 0.0 for value in finite.tolist()),
            count * middle + first,
            count * middle**2 + 2 * middle * first + second,
            len(values) - count,
        )

    @property
    def met(self) -> int:
        return self.counts.total()

    @property
    def nets(self) -> int:
        return self.met + self.undefined

    @property
    def mean(self) -> float:
        return to_float(self.total / self.met) if self.met else math.nan

    @property
    def confidence_interval(self) -> tuple[float, float]:
        """Student's 95% interval for the mean. It trusts that there are many values."""
        from scipy.special import stdtrit

        if (count := self.met) < 2:
            return -math.inf, math.inf
        variance = max(self.squares - self.total**2 / count, Fraction()) / (count - 1) / count
        logarithm = math.log(variance.numerator or 1) - math.log(variance.denominator)
        error = math.exp(logarithm / 2) if variance else 0.0
        margin = float(stdtrit(count - 1, (1 + _CONFIDENCE) / 2)) * error
        return self.mean - margin, self.mean + margin

    def quantile(self, share: float) -> float:
        """The least value that at least this share of the values do not exceed, to three digits."""
        needed, seen = share * self.met, 0
        for value in sorted(self.counts):
            seen += self.counts[value]
            if seen >= needed:
                return value
        return math.nan

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(
            self.counts + other.counts,
            self.total + other.total,
            self.squares + other.squares,
            self.undefined + other.undefined,
        )

    def to_json(self) -> dict[str, Any]:
        sums = {"total": str(self.total), "squares": str(self.squares)}
        counts = {repr(value): self.counts[value] for value in sorted(self.counts)}
        return {"counts": counts, **sums, "undefined": self.undefined}

    @classmethod
    def from_json(cls, entry: dict[str, Any]) -> "Moments":
        counts = {
            float(value): require_integer(count, "a count", least=1)
            for value, count in entry["counts"].items()
        }
        total, squares = (Fraction(*map(int, entry[x].split("/"))) for x in ("total", "squares"))
        undefined = require_integer(entry["undefined"], "undefined", least=0)
        return cls(Counter(counts), total, squares, undefined)
