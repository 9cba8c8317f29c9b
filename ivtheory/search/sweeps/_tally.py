"""What is kept of many networks. Merging is exact, so its order cannot change a result."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple

from ivtheory.search.sweeps._plan import Family

BINS_PER_UNIT = 50
LAST_BIN = 4 * BINS_PER_UNIT + 1
KEPT = 3


class Candidate(NamedTuple):
    """One of the tightest nets: where it was drawn, and its `network_to_json`."""

    violates: bool
    ratio: float
    family: Family
    place: int
    net: dict[str, Any]


@dataclass(frozen=True)
class Tally:
    """One claim on some nets.

    `histogram[i]` counts the ratios r with i - 1 < r * BINS_PER_UNIT <= i. So the first bin holds
    the constant functions, and LAST_BIN holds every ratio over 4. `ties` counts the ratios that
    floats cannot tell from 1, `apparent` those above them, and `violations` the apparent ones that
    exact arithmetic confirmed. A net on which the formula is `undefined` is in the first bin.
    """

    histogram: tuple[int, ...] = ()
    ties: int = 0
    apparent: int = 0
    violations: int = 0
    largest: float = 0.0
    undefined: int = 0

    @property
    def nets(self) -> int:
        return sum(self.histogram)

    def quantile(self, share: float) -> float:
        """The top of the bin that holds this quantile, or the largest ratio if that is less."""
        needed, seen = share * self.nets, 0
        for index, count in enumerate(self.histogram[:LAST_BIN]):
            seen += count
            if seen >= needed:
                return min(index / BINS_PER_UNIT, self.largest)
        return self.largest


def merged(tallies: Iterable[Tally]) -> Tally:
    parts = list(tallies)
    return Tally(
        tuple(map(sum, zip_longest(*(part.histogram for part in parts), fillvalue=0))),
        sum(part.ties for part in parts),
        sum(part.apparent for part in parts),
        sum(part.violations for part in parts),
        max((part.largest for part in parts), default=0.0),
        sum(part.undefined for part in parts),
    )


def tightest(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda c: (not c.violates, -c.ratio, c.family, c.place))[:KEPT]
