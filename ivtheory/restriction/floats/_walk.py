"""One pass of lines through a program: depth first, in stretches of bounded size."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import partial
from itertools import chain
from math import prod
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats, Interval, to_float
from ivtheory.linalg import Indices, RationalArray
from ivtheory.restriction.floats._affine import AffineStep
from ivtheory.restriction.floats._cut import Cut
from ivtheory.restriction.floats._guard import ROUNDOFF, UNDERFLOW, Guard, sizes_of
from ivtheory.restriction.floats._program import Program
from ivtheory.restriction.floats._relu import ReluStep
from ivtheory.restriction.floats._stretch import (
    KINK_ERROR,
    SLOPE_SIZE,
    VALUE_SIZE,
    Bent,
    Segments,
    Stretch,
    Units,
)
from ivtheory.restriction.floats._systems import Systems, primes_for

# Past the first looseness, worst-case bounds may fail on ordinary lines. Past the second, most do.
_LOOSE, _HOPELESS = 1e3, 1e5
_MOST_UNITS_FOR_TWO_TWINS = 128
# Knots come close by chance as the square of their number, so larger nets afford less safety.
_SAFETY_BY_UNITS_SQUARED, _LEAST_SAFETY, _MOST_SAFETY = 2**30, 8, 2**14


class Seen(NamedTuple):
    """The output, or a layer, on a stretch."""

    value: int
    segments: Segments
    units: Units
    hidden: tuple[Floats, Floats] | None = None
    """(segments, units): the sum of the sizes, and the sum, of kinks that have no rows."""


def quick_systems(program: Program) -> list[Systems]:
    """The passes in floats alone that are worth trying, in turn."""
    looseness = program.looseness()
    bounded, measured = [Systems()], [Systems(_twins(program))]
    return bounded * (looseness < _HOPELESS) + measured * (looseness > _LOOSE)


def careful_systems(
    program: Program, lines: Indices | slice, inputs: Iterable[RationalArray], interval: Interval
) -> Systems:
    """With residues, for these lines and their points and directions."""
    ends = RationalArray.of([end for end in interval if isinstance(end, Fraction)])
    return Systems(_twins(program), primes_for(chain(program.numbers(lines), inputs, [ends])))


def _twins(program: Program) -> int:
    return 2 if max(program.bent_sizes, default=0) <= _MOST_UNITS_FOR_TWO_TWINS else 1


class Pass:
    """A program made ready for some number systems. Only a stack's depends on the lines."""

    def __init__(
        self,
        program: Program,
        systems: Systems,
        lines: Indices | slice = slice(None),
    ) -> None:
        self.program, self.systems = program, systems
        steps = program.steps(systems, lines)
        self._steps = list(steps.items())
        self._last_reads = {
            parent: index for index, step in enumerate(steps.values()) for parent in step.parents
        }
        gains = (step.gain() for step in steps.values() if isinstance(step, AffineStep))
        self._floor = UNDERFLOW * prod(gains) if systems.twins else 0.0

    def guard(self, lines: int, max_pieces: int) -> Guard:
        affordable = _SAFETY_BY_UNITS_SQUARED / (1 + sum(self.program.bent_sizes)) ** 2
        safety = min(max(affordable, _LEAST_SAFETY), _MOST_SAFETY)
        return Guard(self.systems, safety, self._floor, max_pieces, np.zeros(lines, dtype=np.bool_))

    def walk(
        self,
        points: RationalArray,
        directions: RationalArray,
        interval: Interval,
        guard: Guard,
        *,
        sums_only: bool,
    ) -> Iterator[Seen]:
        """Each line from left to right, until it is in doubt. With `sums_only`, kinks may hide."""
        watched = {self.program.output, *self.program.layers}
        pending: list[tuple[int, int, Callable[[], Stretch]]] = [
            (0, 0, partial(_whole_lines, points, directions, interval, guard))
        ]
        while pending:
            index, value, make = pending.pop()
            segments, nodes = make()
            del make
            if guard.doubtful[segments.lines].all():
                continue
            while True:
                if value in watched:
                    yield Seen(value, segments, nodes[value])
                if index == len(self._steps):
                    break
                value, step = self._steps[index]
                parents = [nodes[parent] for parent in step.parents]
                nodes = {v: u for v, u in nodes.items() if self._last_reads.get(v, -1) > index}
                index += 1
                if isinstance(step, AffineStep):
                    nodes[value] = step.apply(parents, segments, guard, seed=value)
                    continue
                bent = step.apply(parents, segments, guard)
                del parents
                cut = Cut(segments, bent.kinks, guard)
                guard.after_cut(bent, segments, cut.new)
                if sums_only and (last := self._last_map(index)) is not None:
                    yield _through_last_map(self.program.output, last, bent, cut.new, guard)
                else:
                    nodes[value] = bent.units
                    rows = self._most_rows(index, nodes), self.program.tuning.least_part_rows
                    makers = cut.stretches(nodes, value, *rows)
                    pending += reversed([(index, value, maker) for maker in makers])
                del bent, cut
                break

    def _most_rows(self, index: int, nodes: dict[int, Units]) -> int:
        """How many rows fit a stretch that holds these nodes, until it is cut again."""
        width = sum(units.table.shape[3] for units in nodes.values())
        for value, step in self._steps[index:]:
            width = max(width, self.program.sizes[value])
            if not isinstance(step, AffineStep):
                break
        return self.program.tuning.cells // (width * self.systems.size)

    def _last_map(self, index: int) -> AffineStep | None:
        """The step at `index`, if it makes the output from the ReLU before it and nothing else."""
        if index != len(self._steps) - 1 or self.systems.twins or self.program.layers:
            return None
        (relu, before), (_, last) = self._steps[-2:]
        is_plain = isinstance(before, ReluStep) and last.parents == (relu,)
        return last if is_plain and isinstance(last, AffineStep) else None


def _through_last_map(
    output: int, step: AffineStep, bent: Bent, segments: Segments, guard: Guard
) -> Seen:
    """A kink of one unit bends each output by its size times a weight, so it needs no row."""
    (weights,), (units, kinks, switches) = step.weights, bent
    cells = kinks.pieces % len(switches) * switches.shape[1] + kinks.units
    sums = np.bincount(cells, kinks.jumps[0], switches.size).reshape(switches.shape).astype(float)
    units.scales[KINK_ERROR] += ROUNDOFF * (weights.fan_in + switches + 4) * sums
    hidden = weights.both_images(sums, units.columns, segments.lines)
    return Seen(output, segments, step.apply([units], segments, guard, seed=0), hidden)


def _whole_lines(
    points: RationalArray, directions: RationalArray, interval: Interval, guard: Guard
) -> Stretch:
    count, systems = len(points), guard.systems
    finite = [end for end in interval if isinstance(end, Fraction)] or [Fraction()]
    ends = finite[0], finite[-1]
    times = systems.times(RationalArray.of(ends))
    slack = np.array(
        [0 if to_float(end) == end else ROUNDOFF * abs(to_float(end)) + UNDERFLOW for end in ends]
    )
    segments = Segments(
        np.arange(count),
        np.zeros(count, dtype=np.intp),
        times[..., None].repeat(count, axis=2),
        slack[:, None].repeat(count, axis=1),
        (not isinstance(interval[0], Fraction), not isinstance(interval[1], Fraction)),
    )
    table = np.empty((systems.size, 2, *points.shape))
    table[:, 0], table[:, 1] = systems.numbers(points), systems.numbers(directions)
    scales = np.zeros((SLOPE_SIZE + 1, *points.shape))
    scales[VALUE_SIZE], scales[SLOPE_SIZE] = sizes_of(points), sizes_of(directions)
    if ends[0]:
        table[:, 0] += table[:, 1] * times[:, :1, None]
        scales[VALUE_SIZE] += scales[SLOPE_SIZE] * (abs(times[0, 0]) + UNDERFLOW**0.5)
    units = Units(systems.reduce(table), scales)
    guard.after_map(units, segments, np.zeros((1, 1)), seed=0)
    return Stretch(segments, {0: units})
