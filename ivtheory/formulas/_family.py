"""What the search, sweeps, plots and Lean may ask of the cases that a formula ranges over."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import Floats, Interval, brief, exact_text
from ivtheory.formulas._batch import Batch
from ivtheory.formulas._chain_options import ChainOptions
from ivtheory.formulas._member import Member

Case: TypeAlias = dict[str, Any]
Population: TypeAlias = list[Floats]
"""Cases of one size, as arrays whose first axis runs over the cases. `one` lacks that axis."""


def is_outside(array: Floats, limit: float) -> NDArray[np.bool_]:
    """For each case, whether its largest entry is neither 0 nor between 1 / limit and limit."""
    sizes = np.abs(array).max(axis=tuple(range(1, array.ndim)), initial=0)
    return np.asarray((sizes > 0) & (sizes < 1 / limit) | ~(sizes <= limit))


class Start(NamedTuple):
    """Where a run of the annealer begins: at random cases of this size, or at a given one.

    `population` is how many cases suit a run, and `heat` scales its temperature. A run that
    `has_ties` needs the evaluator that guards against rounding.
    """

    shape: tuple[int, ...]
    style: str
    population: int
    heat: float = 1
    has_ties: bool = False
    given: Sequence[Floats] = ()
    parts: tuple["Start", ...] = ()


class Stratum(NamedTuple):
    """Random cases of one law and size: nets with these hidden widths, or else so many knots."""

    law: str
    shape: tuple[int, ...]
    has_net: bool = True

    def to_json(self) -> dict[str, Any]:
        if not self.has_net:
            return {"law": self.law, "knots": self.shape[0]}
        return {"law": self.law, "depth": len(self.shape), "width": max(self.shape)}

    def __str__(self) -> str:
        if not self.has_net:
            return f"{self.law}, {self.shape[0]} knot{'s' * (self.shape[0] != 1)}"
        return f"{self.law} {'-'.join(map(str, (1, *self.shape, 1)))}"


class Family(ABC):
    """Measures and hypotheses are read on its `interval`, or on R if that is None."""

    interval: Interval | None

    @property
    @abstractmethod
    def chains(self) -> ChainOptions | None:
        """The options of the net in its cases, if they have one."""

    def options(self) -> dict[str, Any]:
        """Keywords for `family_for` that give this family again, as JSON."""
        if self.interval is None:
            return {}
        return {
            "interval": [
                exact_text(x) if isinstance(x, Fraction) else str(x) for x in self.interval
            ]
        }

    @abstractmethod
    def member(self, case: Case) -> Member:
        """A case from outside is refused, as it would otherwise pass for a counterexample."""

    @abstractmethod
    def batch(self, population: Population, *, quick: bool = True, compiled: bool = False) -> Batch:
        """Float estimates. A `quick` batch may misjudge a case, so it only ever proposes.

        So does one whose nets go to `compiled` code. That gives up on ties if it is `quick`
        too, and otherwise takes a near tie for a true one.
        """

    @abstractmethod
    def case(self, one: Population) -> Case:
        """The exact member that these floats stand for."""

    @property
    @abstractmethod
    def laws(self) -> tuple[str, ...]:
        """The laws by which a sweep can draw its cases."""

    @abstractmethod
    def strata(self, laws: Sequence[str]) -> list[Stratum]: ...

    @abstractmethod
    def sample(self, stratum: Stratum, random: np.random.Generator, count: int) -> Population: ...

    @abstractmethod
    def starts(self, given: Sequence[Case] = ()) -> list[Start]:
        """Those at the given cases, and then random ones, the smallest first."""

    @abstractmethod
    def draw(self, start: Start, random: np.random.Generator, count: int) -> Population: ...

    @abstractmethod
    def moved(
        self, start: Start, population: Population, random: np.random.Generator, finest: float
    ) -> Population:
        """A random change to each case, of at least the size `finest`.

        An array that it leaves alone comes back as the same object.
        """

    @abstractmethod
    def roundings(self, one: Population) -> Population:
        """Cases near this one, the simplest first."""

    @property
    def _where(self) -> str:
        return "" if self.interval is None else f", on ({', '.join(map(brief, self.interval))})"
