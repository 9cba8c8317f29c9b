"""What is kept of a claim on many cases. Merging is exact, so its order cannot change a result."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple

from ivtheory._support import require_integer
from ivtheory.formulas import Stratum

BINS_PER_UNIT = 50
LAST_BIN = 4 * BINS_PER_UNIT + 1
KEPT = 3


class Candidate(NamedTuple):
    """One of the tightest cases: where it was drawn, and its values as JSON."""

    violates: bool
    ratio: float
    stratum: Stratum
    place: int
    case: dict[str, Any]


@dataclass(frozen=True)
class Tally:
    """One claim on some cases.

    `histogram[i]` counts the ratios r with i - 1 < r * BINS_PER_UNIT <= i. So the first bin holds
    the constant functions, and LAST_BIN holds every ratio over 4. It also holds the cases that are
    `undefined`, or outside the hypotheses. `ties` counts the ratios that floats cannot tell from 1.

    Exact arithmetic confirmed `violations` of the `apparent` ones. Up to `undecided` more cases
    may be violations too: they are too close for floats, and no exact check has settled them.
    """

    histogram: tuple[int, ...] = ()
    ties: int = 0
    apparent: int = 0
    violations: int = 0
    largest: float = 0.0
    undefined: int = 0
    undecided: int = 0

    @property
    def nets(self) -> int:
        return sum(self.histogram)

    @property
    def met(self) -> int:
        return self.nets - self.undefined

    def quantile(self, share: float) -> float:
        """Of the cases that have a ratio: the top of the quantile's bin, or the largest ratio."""
        needed, seen = share * self.met, -self.undefined
        for index, count in enumerate(self.histogram[:LAST_BIN]):
            seen += count
            if seen >= needed:
                return min(index / BINS_PER_UNIT, self.largest)
        return self.largest

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            tuple(map(sum, zip_longest(self.histogram, other.histogram, fillvalue=0))),
            self.ties + other.ties,
            self.apparent + other.apparent,
            self.violations + other.violations,
            max(self.largest, other.largest),
            self.undefined + other.undefined,
            self.undecided + other.undecided,
        )

    def to_json(self) -> dict[str, Any]:
        return vars(self)

    @classmethod
    def from_json(cls, entry: dict[str, Any]) -> "Tally":
        # Version 1 checked no tie exactly.
        given = {"undefined": 0, "undecided": entry["ties"]} | entry
        names = "ties", "apparent", "violations", "undefined", "undecided"
        return cls(
            histogram=tuple(require_integer(n, "a count", least=0) for n in entry["histogram"]),
            largest=float(entry["largest"]),
            **{name: require_integer(given[name], name, least=0) for name in names},
        )


def tightest(candidates: Iterable[Candidate]) -> list[Candidate]:
    def rank(found: Candidate) -> tuple[object, ...]:
        law, shape, _ = found.stratum
        return not found.violates, -found.ratio, law, len(shape), shape, found.place

    return sorted(candidates, key=rank)[:KEPT]
