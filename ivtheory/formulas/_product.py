"""The family of a statement that has both a net and free variables, and the choice of a family."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import cycle
from typing import Any

import numpy as np

from ivtheory._support import IVTheoryError, LimitError
from ivtheory.algebra import Interval, IntervalLike, to_interval
from ivtheory.formulas._batch import Batch
from ivtheory.formulas._chain_options import DEPTHS, WIDTHS
from ivtheory.formulas._chains import Chains
from ivtheory.formulas._curves import Curves
from ivtheory.formulas._family import Case, Family, Population, Start, Stratum
from ivtheory.formulas._functions import Functions
from ivtheory.formulas._member import Member
from ivtheory.formulas._quantities import FloatNets
from ivtheory.formulas._statements import Expression, Formula

_CURVES = len(Curves._fields)
_FARTHEST_END, _LEAST_LENGTH = 10**9, Fraction(1, 10**6)


def family_for(
    statement: Formula | Expression,
    *,
    widths: object = WIDTHS,
    depths: object = DEPTHS,
    activation: object = "relu",
    interval: IntervalLike = None,
    **options: Any,
) -> Family:
    """The cases that a statement ranges over. The keywords are those of `conjecture`."""
    ends = _checked_interval(interval)
    chains = Chains.of(widths, depths, activation, interval=ends, **options)
    if "net" not in statement.variables:
        usual = Chains.of(interval=ends).options()
        if chosen := [key for key, value in chains.options().items() if value != usual.get(key)]:
            raise IVTheoryError(
                f"{statement.text} says nothing of the net, so {' and '.join(chosen)} cannot apply"
            )
        return Functions.of(statement, ends)
    chains.require_measurable(statement)
    return (
        chains
        if statement.variables == ("net",)
        else Product(chains, Functions.of(statement, ends), ends)
    )


@dataclass(frozen=True)
class Product(Family):
    """A population has the layers of the nets, and then the arrays of the curves."""

    nets: Chains
    free: Functions
    interval: Interval | None = None

    @property
    def chains(self) -> Chains:
        return self.nets

    def options(self) -> dict[str, Any]:
        return self.nets.options()

    def member(self, case: Case) -> Member:
        free = self.free.member(case)
        return Member(self.interval, self.nets.member(case).chain, free.functions, free.numbers)

    def batch(self, population: Population, *, quick: bool = True, compiled: bool = False) -> Batch:
        return Batch(
            self.interval,
            nets=FloatNets(population[:-_CURVES], self.nets.nonlinearity, skip=self.nets.skip),
            quick=quick and self.nets.biases == "any",
            compiled=compiled,
            curves=Curves(*population[-_CURVES:]),
            functions=self.free.functions,
            numbers=self.free.numbers,
        )

    def case(self, one: Population) -> Case:
        return self.nets.case(one[:-_CURVES]) | self.free.case(one[-_CURVES:])

    @property
    def laws(self) -> tuple[str, ...]:
        return self.nets.laws

    def strata(self, laws: Sequence[str]) -> list[Stratum]:
        return self.nets.strata(laws)

    def sample(self, stratum: Stratum, random: np.random.Generator, count: int) -> Population:
        """The functions have as many knots as the net's widest layer has units."""
        curves = Stratum(stratum.law, (max(stratum.shape),), has_net=False)
        return self.nets.sample(stratum, random, count) + self.free.sample(curves, random, count)

    def starts(self, given: Sequence[Case] = ()) -> list[Start]:
        """Each start of one factor comes once, as there are too many pairs."""
        groups = [[case] for case in given] + [[]]
        found = []
        for cases in groups:
            firsts, seconds = (
                [start for start in family.starts(cases) if bool(start.given) == bool(cases)]
                for family in (self.nets, self.free)
            )
            count = max(len(firsts), len(seconds))
            for _, first, second in zip(range(count), cycle(firsts), cycle(seconds)):
                found.append(first._replace(parts=(first, second)))
        return found

    def draw(self, start: Start, random: np.random.Generator, count: int) -> Population:
        first, second = start.parts
        return self.nets.draw(first, random, count) + self.free.draw(second, random, count)

    def moved(
        self, start: Start, population: Population, random: np.random.Generator, finest: float
    ) -> Population:
        layers, curves = population[:-_CURVES], population[-_CURVES:]
        if random.integers(2):
            return self.nets.moved(start.parts[0], layers, random, finest) + curves
        return layers + self.free.moved(start.parts[1], curves, random, finest)

    def roundings(self, one: Population) -> Population:
        arrays = self.nets.roundings(one[:-_CURVES]) + self.free.roundings(one[-_CURVES:])
        shares = np.linspace(0, 1, max(map(len, arrays)))
        return [array[np.round(shares * (len(array) - 1)).astype(np.intp)] for array in arrays]

    def __str__(self) -> str:
        return f"{self.nets.description}, and {self.free}"


def _checked_interval(interval: IntervalLike) -> Interval | None:
    low, high = to_interval(interval)
    sizes = [abs(end) for end in (low, high) if isinstance(end, Fraction)]
    if sizes and (
        max(sizes) > _FARTHEST_END or high - low < _LEAST_LENGTH * max([Fraction(1), *sizes])
    ):
        raise LimitError(
            "an interval's finite ends must be within 1e9 of 0, and its length at least 1e-6 "
            "and a millionth of each"
        )
    return None if (low, high) == (-math.inf, math.inf) else (low, high)
