"""Random changes to every curve in a population. None knows what is being climbed.

An extreme curve often runs along a wall, where a max or a min changes sides, or through a corner
of several. Real numbers never hit those, so most moves keep the points on a coarse grid, and leave
free only the speed on each stretch, which may differ from the next by many decades.
"""

from collections.abc import Callable

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.formulas._curves import Curves
from ivtheory.linalg import Indices


class CurveChange:
    """Its moves alter `new`. `unit` is the grid's step, and `levels` the formula's constants."""

    def __init__(
        self,
        random: np.random.Generator,
        curves: Curves,
        unit: float,
        levels: Floats,
        finest: float,
    ) -> None:
        self._random, self._unit, self._levels, self._finest = random, unit, levels, finest
        self.new = Curves(*(array.copy() for array in curves))
        self._count, self._knots, self._size = curves.values.shape
        self._cases = np.arange(self._count)

    def step_value(self) -> None:
        self.new.values[self._value()] += self._unit * self._choice(-2, -1, -1, -0.5, 0.5, 1, 1, 2)

    def step_point(self) -> None:
        self.new.values[self._cases, self._pick(self._knots)] += self._unit * self._directions()

    def step_rest(self) -> None:
        """Shift the curve from one knot on, which changes only one stretch."""
        later = np.arange(self._knots) >= self._pick(self._knots)[:, None]
        self.new.values[:] += self._unit * later[..., None] * self._directions()[:, None]

    def snap_value(self) -> None:
        place = self._value()
        rounded = self._unit * np.round(self.new.values[place] / self._unit)
        level = self._levels[self._pick(len(self._levels))]
        self.new.values[place] = np.where(self._pick(2), rounded, level)

    def copy_value(self) -> None:
        """From the next knot, which makes a flat stretch, or from another function."""
        cases, knots, functions = self._value()
        source = (knots + self._pick(3) - 1).clip(0, self._knots - 1), self._pick(self._size)
        self.new.values[cases, knots, functions] = self.new.values[cases, *source]

    def nudge_value(self) -> None:
        self.new.values[self._value()] += self._steps() * self._reach()

    def nudge_point(self) -> None:
        """Along the stretch on one side of it, so that a curve on a wall stays there."""
        cases, knots = self._cases, self._pick(self._knots)
        stretches = knots + self._pick(2)
        velocity = self.new.slopes[cases, stretches]
        inner = (stretches > 0) & (stretches < self._knots)
        own = stretches.clip(max=self._knots - 1)
        spans = np.where(inner, self.new.gaps[cases, own], self._span())
        times = self._steps().clip(-0.9, 0.9) * spans
        self.new.values[cases, knots] += velocity * times[:, None]
        self.new.gaps[cases, own] += inner * np.where(stretches == knots, times, -times)

    def scale_values(self) -> None:
        factors = 2.0 ** np.round(3 * self._steps(0.2))[:, None, None]
        self.new.values[:] *= factors
        self.new.tails[:] *= factors

    def change_speed(self) -> None:
        self.new.gaps[self._cases, self._pick(self._knots)] *= np.exp(3 * self._steps())

    def double_speed(self) -> None:
        self.new.gaps[self._cases, self._pick(self._knots)] *= self._choice(0.25, 0.5, 2, 4)

    def change_pace(self) -> None:
        """Speed up a run of stretches together, tails included."""
        ends = np.sort(self._random.integers(-1, self._knots + 2, (2, self._count, 1)), axis=0)
        stretches = np.arange(self._knots + 1)
        chosen = (ends[0] <= stretches) & (stretches <= ends[1])
        factors = np.where(chosen, np.exp(3 * self._steps())[:, None], 1)
        self.new.gaps[:] /= factors[:, :-1]
        self.new.tails[:] *= factors[:, [0, -1], None]

    def match_speed(self) -> None:
        """Give one function the same steepness on both sides of a knot."""
        cases, knots, functions = self._value()
        side, slopes = self._pick(2), np.abs(self.new.slopes)
        ratios = slopes[cases, knots + 1 - side, functions] / slopes[cases, knots + side, functions]
        factors = np.ones((self._count, self._knots + 1))
        factors[cases, knots + side] = np.where((ratios > 0) & np.isfinite(ratios), ratios, 1)
        self.new.gaps[:, 1:] /= factors[:, 1:-1]
        self.new.tails[:] *= factors[:, [0, -1], None]

    def shift_knots(self) -> None:
        first = self.new.gaps[:, 0]
        stepped = self._unit * (np.round(first / self._unit) + self._choice(-1, -0.5, 0, 0.5, 1))
        first[:] = np.where(self._pick(2), stepped, first + self._steps() * self._span())

    def aim_tail(self) -> None:
        ends = self._pick(2)
        speeds = np.abs(
            self.new.slopes[self._cases, ends * self._knots + self._pick(2) * (1 - 2 * ends)]
        ).max(axis=1)
        directions = self._directions() * self._random.choice(
            (1, 1, 1, 2), (self._count, self._size)
        )
        self.new.tails[self._cases, ends] = directions * np.where(speeds > 0, speeds, 1)[:, None]

    def continue_tail(self) -> None:
        """Let some of the functions run straight on past the first or the last knot."""
        ends = self._pick(2)
        inner = self.new.slopes[self._cases, 1 + ends * (self._knots - 2)]
        chosen = self._random.random((self._count, self._size)) < 0.7
        self.new.tails[self._cases, ends] = np.where(
            chosen, inner, self.new.tails[self._cases, ends]
        )

    def scale_tail(self) -> None:
        self.new.tails[self._cases, self._pick(2)] *= np.exp(3 * self._steps())[:, None]

    def nudge_tail(self) -> None:
        steepest = np.abs(self.new.slopes).max(axis=(1, 2))
        place = self._cases, self._pick(2), self._pick(self._size)
        self.new.tails[place] += self._steps() * np.where(steepest > 0, steepest, 1)

    def move_knot(self) -> None:
        """Add a knot that changes nothing, and take another away."""
        cases, knots, (gaps, values, tails, _) = self._cases[:, None], self._knots, self.new
        reach = self._unit / np.abs(tails).max(axis=2)
        reach = np.where(np.isfinite(reach), reach, self._span()[:, None])
        outer = values[:, [0, -1]] + tails * (2 * reach * [-1, 1])[..., None]
        points = np.concatenate([outer[:, :1], values, outer[:, 1:]], axis=1)
        spans = np.column_stack([2 * reach[:, 0], gaps[:, 1:], 2 * reach[:, 1]])
        added, slots = self._pick(knots + 1)[:, None], np.arange(knots + 1)
        # The new knot halves stretch `added`. A knot's gap is that of the stretch before it.
        points = (
            points[cases, slots + (slots < added)] + points[cases, slots + (slots <= added)]
        ) / 2
        spans = spans[cases, slots - (slots > added)] / (
            1 + ((slots == added) | (slots == added + 1))
        )
        spans[:, 0] = gaps[:, 0] - (added[:, 0] == 0) * reach[:, 0]
        dropped, slots = self._pick(knots + 1)[:, None], slots[:-1]
        values[:] = points[cases, slots + (slots >= dropped)]
        gaps[:] = (
            spans[cases, slots + (slots >= dropped)] + (slots == dropped) * spans[cases, dropped]
        )

    def step_number(self) -> None:
        place = self._cases, self._pick(self.new.numbers.shape[1])
        self.new.numbers[place] = (
            np.round(2 * self.new.numbers[place] + self._choice(-2, -1, 0, 1, 2)) / 2
        )

    def nudge_number(self) -> None:
        place = self._cases, self._pick(self.new.numbers.shape[1])
        numbers, steps = self.new.numbers[place], self._steps()
        self.new.numbers[place] = np.where(
            self._pick(2), numbers + steps, numbers * np.exp(3 * steps)
        )

    def _pick(self, count: int) -> Indices:
        return self._random.integers(0, count, (self._count,))

    def _choice(self, *numbers: float) -> Floats:
        return np.array(numbers)[self._pick(len(numbers))]

    def _value(self) -> tuple[Indices, Indices, Indices]:
        return self._cases, self._pick(self._knots), self._pick(self._size)

    def _directions(self) -> Indices:
        return self._random.integers(-1, 2, (self._count, self._size))

    def _steps(self, least: float | None = None) -> Floats:
        """Sizes are spread over the decades up to 1, as no one size suits every case."""
        sizes = (least or self._finest) ** self._random.random(self._count)
        return np.asarray(sizes * self._random.standard_normal(self._count))

    def _reach(self) -> Floats:
        return np.asarray(np.abs(self.new.values).max(axis=(1, 2), initial=self._unit))

    def _span(self) -> Floats:
        return np.asarray(
            self.new.gaps[:, 1:].mean(axis=1) if self._knots > 1 else np.ones(self._count)
        )


CurveMove = Callable[[CurveChange], None]

_ON_THE_GRID = (
    *[CurveChange.step_value, CurveChange.step_point, CurveChange.change_speed] * 2,
    *[CurveChange.match_speed, CurveChange.aim_tail, CurveChange.move_knot] * 2,
    CurveChange.step_rest,
    CurveChange.snap_value,
    CurveChange.copy_value,
    CurveChange.double_speed,
    CurveChange.change_pace,
    CurveChange.continue_tail,
    CurveChange.scale_tail,
    CurveChange.scale_values,
    CurveChange.shift_knots,
)
CURVE_STYLES: dict[str, tuple[CurveMove, ...]] = {
    "grid": _ON_THE_GRID,
    "free": (
        *_ON_THE_GRID,
        *[CurveChange.nudge_value, CurveChange.nudge_point, CurveChange.nudge_tail] * 4,
    ),
}
NUMBER_MOVES: tuple[CurveMove, ...] = (CurveChange.step_number, CurveChange.nudge_number)
