"""How many of a search's cases met the hypotheses, how large they were, and if that is enough."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ivtheory.algebra import PiecewiseLinear
from ivtheory.claims import Case, Comparison
from ivtheory.networks import Network, own_layers, product_count
from ivtheory.restriction import restrict

LEAST_SHARE, _FEWEST_TO_JUDGE, _PLENTY = 0.05, 40, 10_000
_SELDOM, _MOST = 0.25, 0.75


@dataclass(frozen=True)
class Coverage:
    """Of the cases `tried`, those that `met` the hypotheses, and their sizes.

    A case's size is the count of numbers in it. `largest` gives the shape of the largest.
    """

    tried: int
    met: int
    median_size: int
    largest_size: int
    largest: str

    def __str__(self) -> str:
        shape = f" ({self.largest})" if self.largest else ""
        share = f"The claim applied to {self.met:,} of the {self.tried:,} cases tried. "
        return (
            f"{share * (self.met < self.tried)}The median case had {self.median_size:,} "
            f"number{'s' * (self.median_size != 1)}, and the largest {self.largest_size:,}{shape}."
        )


class Census:
    """Counts cases as they come. A search is judged by its `fair` ones.

    Those are the cases that were not chosen for being like one that met the hypotheses. A climb
    from the only case that met them would otherwise make up the numbers.
    """

    def __init__(self) -> None:
        self._sizes: Counter[int] = Counter()
        self._largest = 0, ""
        self._tried = self._fair = self._fair_met = self._trivial = 0
        self._rejected_draws: list[int] = []
        self._longest_draw = 0
        self._has_substance = False

    def accept(self, case: Case, comparisons: Sequence[Comparison], *, fair: bool) -> None:
        # Triviality costs a trace, so it is no longer asked once it cannot change the verdict.
        if fair and self._fair_met - self._trivial <= 2 * LEAST_SHARE * self._fair + 5:
            self._trivial += self.note_checked(case, comparisons)
        self.add(case, tried=1, met=1, fair=fair)

    def note_checked(self, case: Case, comparisons: Sequence[Comparison]) -> bool:
        """Whether a case that met the hypotheses is trivial."""
        trivial = is_trivial(case, comparisons)
        self._has_substance |= not trivial
        return trivial

    def add(self, like: Case, *, tried: int, met: int, fair: bool) -> None:
        """Count cases that have the shape of this one."""
        self._tried += tried
        self._fair += tried * fair
        self._fair_met += met * fair
        if met:
            self._sizes[size := _size(like)] += met
            if size > self._largest[0]:
                self._largest = size, ", ".join(filter(None, (_shape(*x) for x in like.items())))

    def note_draw(self, numbers: int, *, met: bool, fair: bool) -> None:
        """`numbers` is how many the strategy drew, which is known even if it gave no case."""
        if met:
            self._longest_draw = max(self._longest_draw, numbers)
        else:
            self.add({}, tried=1, met=0, fair=fair)
            self._rejected_draws += [numbers] * fair

    def coverage(self) -> Coverage:
        sizes, counts = np.array(sorted(self._sizes.items()) or [(0, 0)]).T
        median = sizes[np.searchsorted(2 * counts.cumsum(), counts.sum())]
        return Coverage(self._tried, int(counts.sum()), int(median), *self._largest)

    def shortfall(self) -> str | None:
        """Why finding no counterexample would mean next to nothing, if so."""
        fair, met = self._fair, self._fair_met
        if fair < _FEWEST_TO_JUDGE:
            return None
        larger = sum(numbers > self._longest_draw for numbers in self._rejected_draws)
        only_small = met < _SELDOM * fair and larger > _MOST * fair
        if met < _PLENTY and (met < LEAST_SHARE * fair or only_small):
            largest = f", and the largest had {self._largest[1]}" if self._largest[1] else ""
            return (
                f"only {met:,} of {fair:,} cases met its hypotheses{largest}. Meet them by "
                'construction instead, with an option such as layers="orthogonal", or with a map'
            )
        if met - self._trivial < min(LEAST_SHARE * fair, _PLENTY) or not self._has_substance:
            return (
                f"of {fair:,} cases, {met:,} met its hypotheses, but nearly all of those that were "
                "checked exactly were trivial: every function and network in them was constant"
            )
        return None


def is_trivial(case: Case, comparisons: Sequence[Comparison]) -> bool:
    shown = [f for comparison in comparisons for f in comparison.functions.values()]
    for value in case.values():
        if isinstance(value, PiecewiseLinear):
            shown.append(value)
        elif isinstance(value, Network) and not shown:
            line = range(1, value.input_size + 1)
            shown += restrict(value, [0] * value.input_size, list(line))
    return bool(shown) and not any(any(f.slopes) for f in shown)


def _size(value: object) -> int:
    if isinstance(value, Network):
        layers = own_layers(value)
        return product_count(layers) + sum(len(layer.bias) for layer in layers)
    if isinstance(value, PiecewiseLinear):
        return 2 * len(value.knots) + 2
    if isinstance(value, Mapping):
        return sum(map(_size, value.values()))
    if isinstance(value, list | tuple | set | frozenset):
        return sum(map(_size, value))
    return value.size if isinstance(value, np.ndarray) else 1


def _shape(name: str, value: object) -> str:
    if isinstance(value, Network):
        widths = [value.input_size, *(len(layer.bias) for layer in own_layers(value))]
        return f"{name} {'-'.join(map(str, widths))}"
    if isinstance(value, PiecewiseLinear):
        return f"{name} with {len(value.knots)} knot{'s' * (len(value.knots) != 1)}"
    return ""
