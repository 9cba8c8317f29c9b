"""The family of free functions and free numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from ivtheory.algebra import Floats, Interval, require_function, to_float, to_fraction
from ivtheory.formulas._batch import Batch
from ivtheory.formulas._construction import conformed, shapes_of
from ivtheory.formulas._curve_moves import CURVE_STYLES, NUMBER_MOVES, CurveChange
from ivtheory.formulas._curves import Curves
from ivtheory.formulas._family import Case, Family, Population, Start, Stratum
from ivtheory.formulas._member import Member
from ivtheory.formulas._statements import Statement
from ivtheory.formulas._terms import (
    FUNCTION_NAMES,
    NUMBER_NAMES,
    Compared,
    Condition,
    Constant,
    Measure,
    Variable,
    nodes,
)
from ivtheory.formulas._traces import TIE

_KNOTS = (1, 2, 3, 4, 6, 8, 12)
_MOST_KNOTS = 256
_POPULATION, _HEAT = 256, 3
_LARGEST = 2.0**200
_LEAST_GAP = 2.0**-24
"""As a share of the distance of the farthest knot from 0."""
_STEPS_TO_A_LEVEL = 16
_GRIDS = 2.0 ** np.array([*range(9), 10, 12, 16, 20, 24, 32, 48])


@dataclass(frozen=True)
class Functions(Family):
    """All piecewise-linear functions and all numbers, under these names.

    A population is the four arrays of `Curves`. The other fields only guide the search: `levels`
    are the constants in the formula's functions, and `knots` the sizes of curve to try.
    """

    functions: tuple[str, ...]
    numbers: tuple[str, ...]
    interval: Interval | None = None
    hypotheses: tuple[Condition, ...] = ()
    levels: tuple[Fraction, ...] = ()
    knots: tuple[int, ...] = _KNOTS

    @classmethod
    def of(cls, statement: Statement, interval: Interval | None) -> "Functions":
        functions, numbers = (
            tuple(name for name in names if name in statement.variables)
            for names in (FUNCTION_NAMES, NUMBER_NAMES)
        )
        constants = (x.value for x in statement.nodes if isinstance(x, Constant))
        levels = tuple(sorted({abs(x) for x in constants if isinstance(x, Fraction) and x}))
        knots = {*_KNOTS, *_sizes_named(statement)} if functions else {1}
        return cls(functions, numbers, interval, statement.hypotheses, levels, tuple(sorted(knots)))

    @property
    def chains(self) -> None:
        return None

    def shapes_of(self, name: str) -> list[str]:
        """What the hypotheses say that a function is, such as "convex"."""
        return shapes_of(Variable(name), self.hypotheses)

    def member(self, case: Case) -> Member:
        functions = {name: require_function(case.get(name), name) for name in self.functions}
        numbers = {name: to_fraction(case.get(name), name) for name in self.numbers}
        return Member(self.interval, None, functions, numbers)

    def batch(self, population: Population, *, quick: bool = True, compiled: bool = False) -> Batch:
        curves = Curves(*population)
        return Batch(self.interval, curves=curves, functions=self.functions, numbers=self.numbers)

    def case(self, one: Population) -> Case:
        exactly = np.vectorize(_meant, otypes=[object])
        curves = Curves(*(exactly(array[None]) for array in one))
        knots = curves.knots
        for end in self.interval or ():
            # The floats took a knot that rounding left just inside for one at the end.
            knots[np.abs(knots - end) <= TIE * np.abs(knots).max()] = end
        curves = self._conformed(curves._replace(gaps=np.diff(knots, prepend=0)))
        functions = {name: curves.function(0, i) for i, name in enumerate(self.functions)}
        return functions | dict(zip(self.numbers, curves.numbers[0], strict=True))

    @property
    def laws(self) -> tuple[str, ...]:
        return "gaussian", "integer"

    def strata(self, laws: Sequence[str]) -> list[Stratum]:
        return [Stratum(law, (size,), has_net=False) for law in laws for size in self.knots]

    def sample(self, stratum: Stratum, random: np.random.Generator, count: int) -> Population:
        style = "grid" if stratum.law == "integer" else "free"
        return self.draw(Start(stratum.shape, style, count), random, count)

    def starts(self, given: Sequence[Case] = ()) -> list[Start]:
        places = [self._as_floats(self.member(case)) for case in given]
        sized = [(len(one[0]), one) for one in places] + [(size, []) for size in self.knots]
        styles = list(CURVE_STYLES) if self.functions else ["free"]
        return [
            Start((size,), style, _POPULATION, _HEAT, given=one)
            for size, one in sized
            for style in styles
        ]

    def draw(self, start: Start, random: np.random.Generator, count: int) -> Population:
        (knots,), size = start.shape, len(self.functions)
        shapes = (count, knots, size), (count, 2, size), (count, len(self.numbers))
        values, tails, numbers = (
            random.integers(-2, 3, shape) * 1.0
            if start.style == "grid"
            else 2 * random.standard_normal(shape)
            for shape in shapes
        )
        reach = max(self.levels, default=1) / self._unit
        values *= to_float(self._unit) * np.ceil(
            to_float(reach) ** random.random((count, 1, 1)) / 2
        )
        drawn = [self._gaps(random, count, knots), values, tails, numbers]
        for array, given in zip(drawn, start.given, strict=False):
            array[: (count + 1) // 2] = given
        return list(self._conformed(Curves(*drawn)))

    def moved(
        self, start: Start, population: Population, random: np.random.Generator, finest: float
    ) -> Population:
        moves = CURVE_STYLES[start.style] * bool(self.functions) + NUMBER_MOVES * 2 * len(
            self.numbers
        )
        change = CurveChange(
            random, Curves(*population), to_float(self._unit), self._levels, finest
        )
        moves[random.integers(len(moves))](change)
        return self._in_range(self._conformed(change.new), population)

    def roundings(self, one: Population) -> Population:
        """Speeds keep ever more leading bits, and points go on ever finer grids."""
        gaps, values, tails, numbers = one
        fine, coarse = np.meshgrid(_GRIDS, _GRIDS)
        order = np.argsort((fine * coarse).ravel(), kind="stable")
        bits, steps = (
            fine.ravel()[order, None],
            coarse.ravel()[order, None, None] / to_float(self._unit),
        )
        speeds = np.abs(tails).max(axis=1, keepdims=True, initial=0)
        rounded = Curves(
            _leading(gaps, gaps, bits),
            np.round(values * steps) / steps,
            _leading(tails, speeds, bits[..., None]),
            _leading(numbers, numbers, bits),
        )
        return self._in_range(self._conformed(rounded), [array[None] for array in one])

    @cached_property
    def _unit(self) -> Fraction:
        """The step of a grid that holds every level, unless that would be too fine."""
        levels = [x for x in self.levels if 1 / _LARGEST < x < _LARGEST] or [Fraction(1)]
        tops, bottoms = zip(*(level.as_integer_ratio() for level in levels), strict=True)
        step = Fraction(math.gcd(*tops), math.lcm(*bottoms))
        return step if levels[0] <= _STEPS_TO_A_LEVEL * step else levels[0]

    @cached_property
    def _levels(self) -> Floats:
        return np.array([0.0, *(sign * to_float(x) for x in self.levels for sign in (1, -1))])

    def _gaps(self, random: np.random.Generator, count: int, knots: int) -> Floats:
        """Knots inside the interval. On a finite one, half the curves have a knot at each end."""
        gaps: Floats = np.ldexp(1.0, random.integers(-2, 3, (count, knots)))
        low, high = map(to_float, self.interval or (-math.inf, math.inf))
        if high - low < math.inf:
            lengths = 2 ** np.ceil(np.log2(gaps.sum(axis=1) + 0.25))
            if knots > 2:
                gaps[::2, 0] = 0
                lengths[::2] = gaps[::2].sum(axis=1)
            gaps *= (high - low) / lengths[:, None]
        if low > -math.inf:
            gaps[:, 0] += low
        elif high < math.inf:
            gaps[:, 0] += high - 1 - gaps.sum(axis=1)
        else:
            gaps[:, 0] -= np.ceil(gaps.sum(axis=1) / 2) + 1
        return gaps

    def _conformed(self, curves: Curves) -> Curves:
        return conformed(curves, self.hypotheses, self.functions, self.numbers, self.interval)

    def _in_range(self, curves: Curves, otherwise: Population) -> Population:
        sizes = np.abs(np.hstack([array.reshape(len(array), -1) for array in curves]))
        least_gap = _LEAST_GAP * np.abs(curves.knots).max(axis=1, keepdims=True)
        fits = ((sizes < _LARGEST) & ((sizes > 1 / _LARGEST) | (sizes == 0))).all(axis=1)
        fits &= (curves.gaps[:, 1:] > least_gap).all(axis=1)
        return [
            np.where(fits.reshape(-1, *[1] * (new.ndim - 1)), new, old)
            for new, old in zip(curves, otherwise, strict=True)
        ]

    def _as_floats(self, member: Member) -> Population:
        curves = Curves.of([*member.functions.values()], [*member.numbers.values()])
        as_floats = np.vectorize(to_float, otypes=[float])
        one = [as_floats(array[0]).clip(-_LARGEST, _LARGEST) for array in curves]
        one[0][1:] = one[0][1:].clip(1 / _LARGEST)
        return one

    def __str__(self) -> str:
        kinds = {"piecewise-linear function": self.functions, "number": self.numbers}
        return (
            " and ".join(
                f"the {kind}{'s' * (len(names) > 1)} {', '.join(names)}"
                for kind, names in kinds.items()
                if names
            )
            + self._where
        )


def _sizes_named(statement: Statement) -> list[int]:
    """Counts of knots on both sides of a whole number that pieces are compared with."""
    pairs = [(x.left, x.right) for x in statement.hypotheses if isinstance(x, Compared)]
    sizes = []
    for pair in (*pairs, statement.terms):
        parts = [node for side in pair for node in nodes(side)]
        if any(isinstance(x, Measure) and x.name == "pieces" for x in parts):
            sizes += [int(x) - less for x in pair if isinstance(x, Fraction) for less in (0, 1)]
    return [size for size in sizes if 1 <= size <= _MOST_KNOTS]


def _leading(numbers: Floats, sizes: Floats, grids: Floats) -> Floats:
    """The numbers on a grid whose steps are shares of their sizes."""
    steps = 2.0 ** (np.frexp(sizes)[1] - 1) / grids
    return np.asarray(np.round(numbers / steps) * steps)


def _meant(number: float) -> Fraction:
    """A simple fraction that rounds to the float, such as 1/3, or else the float's own value."""
    exact = Fraction(number)
    simple = exact.limit_denominator(10_000)
    return simple if abs(simple - exact) <= abs(exact) / 2**46 else exact
