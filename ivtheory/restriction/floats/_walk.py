"""One pass of lines through a program: depth first, in stretches of bounded size."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import chain, pairwise
from math import prod

import numpy as np

from ivtheory._support import thread_pool
from ivtheory.algebra import Floats, Interval, to_float
from ivtheory.linalg import Indices, RationalArray
from ivtheory.restriction._rounding import ROUNDOFF, SPARE_TERMS, TINY
from ivtheory.restriction.floats._affine import AffineStep
from ivtheory.restriction.floats._cut import Cut
from ivtheory.restriction.floats._guard import FAINT, UNDERFLOW_LOSS, Guard, sizes_of
from ivtheory.restriction.floats._local import LocalStep, as_read_by, written_out
from ivtheory.restriction.floats._portions import PARTING, NextSteps, stretches
from ivtheory.restriction.floats._program import Program
from ivtheory.restriction.floats._relu import ReluStep
from ivtheory.restriction.floats._shortcuts import FirstStep, ScreenedStep
from ivtheory.restriction.floats._stretch import (
    KINK_ERROR,
    SLOPE_ERROR,
    SLOPE_SIZE,
    VALUE_SIZE,
    Activated,
    Segments,
    Stretch,
    Units,
    Watched,
)
from ivtheory.restriction.floats._systems import Systems

_SHARES = 7
# Knots come close by chance as the square of their number, so larger nets afford less safety.
_SAFETY_BY_UNITS_SQUARED, _LEAST_SAFETY, _MOST_SAFETY = 2**27, 8, 2**14
_MOST_RESULT_SAFETY = 256
# All shadows must miss an error at once, so with one more a smaller factor is as safe.
_WORTH_OF_A_SHADOW = 6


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
        self._watched: dict[int, list[int]] = defaultdict(list)
        for layer, value in [*enumerate(program.layers), (-1, program.output)]:
            self._watched[value].append(layer)
        self._areas = {
            parent: area
            for step in steps.values()
            if isinstance(step, LocalStep)
            for parent, area in zip(step.parents, step.input_areas(), strict=True)
        }
        gains = [step.gains() for step in steps.values() if isinstance(step, AffineStep)]
        may_underflow = systems.shadows or prod(least for least, _ in gains) < TINY
        self._floor = UNDERFLOW_LOSS * prod(most for _, most in gains) if may_underflow else 0.0

    def guard(self, lines: int, max_pieces: int) -> Guard:
        affordable = _SAFETY_BY_UNITS_SQUARED / (1 + sum(self.program.nonlinear_sizes)) ** 2
        safety = min(max(affordable, _LEAST_SAFETY), _MOST_SAFETY)
        safeties = np.array([safety, min(8 * safety, _MOST_RESULT_SAFETY)], dtype=float)
        if self.systems.primes:
            safeties /= _WORTH_OF_A_SHADOW
        doubtful = np.zeros(lines, dtype=np.bool_)
        return Guard(self.systems, safeties[0], safeties[1], self._floor, max_pieces, doubtful)

    def walk(
        self,
        lines: tuple[RationalArray, RationalArray],
        interval: Interval,
        guard: Guard,
        threads: int = 0,
    ) -> Iterator[Watched]:
        """Each line from left to right, until it is in doubt. `lines` are points and directions.

        Any `threads` take a share of the interval each.
        """

        def along(share: Interval) -> Iterator[Watched]:
            ends = share[0] == interval[0], share[1] == interval[1]
            segments = replace(_segments(len(lines[0]), share, self.systems), ends=ends)
            return self._walk(partial(self._inputs, *lines, segments, guard), guard)

        def collected(share: Interval) -> list[Watched]:
            with np.errstate(all="ignore"):
                return list(along(share))

        low, high = interval
        if not (threads and isinstance(low, Fraction) and isinstance(high, Fraction)):
            yield from along(interval)
            return
        inner = (low + (high - low) * (i + Fraction(PARTING)) / _SHARES for i in range(_SHARES))
        with thread_pool(threads) as pool:
            try:
                yield from chain.from_iterable(pool.map(collected, pairwise([low, *inner, high])))
            except BaseException:
                guard.doubtful[:] = True  # That stops the other threads.
                raise

    def _walk(self, start: Callable[[], Stretch], guard: Guard) -> Iterator[Watched]:
        pending = [(0, 0, start)]
        while pending:
            index, value, make = pending.pop()
            segments, nodes = make()
            del make
            if guard.doubtful[segments.lines].all():
                continue
            while True:
                for layer in self._watched.get(value, ()):
                    yield Watched(layer, segments, written_out(nodes[value]))
                if index == len(self._steps):
                    break
                value, step = self._steps[index]
                parents = [nodes[parent] for parent in step.parents]
                if not isinstance(step, ReluStep):
                    parents = [as_read_by(step, units, guard) for units in parents]
                nodes = {v: u for v, u in nodes.items() if self._last_reads.get(v, -1) > index}
                index += 1
                if isinstance(step, AffineStep):
                    nodes[value] = step.apply(parents, segments, guard, seed=value)
                    continue
                activated = step.apply(parents, segments, guard)
                del parents
                cut = Cut(segments, activated.kinks, guard)
                guard.after_cut(activated, segments, cut.segments)
                nodes[value] = activated.units
                if (last := self._last_map(index)) is not None:
                    made, cut.as_rows = _through_last_map(last, activated, segments, guard)
                    index, value = index + 1, self.program.output
                    nodes = {value: made}
                    del made
                next_steps = self._next_steps(index, nodes)
                makers = stretches(cut, nodes, value, next_steps, self.program.tuning)
                pending += reversed([(index, value, maker) for maker in makers])
                del activated, cut
                break

    def _inputs(
        self, points: RationalArray, directions: RationalArray, segments: Segments, guard: Guard
    ) -> Stretch:
        systems = self.systems
        table = np.empty((systems.size, 2, *points.shape))
        systems.numbers(points, out=table[:, 0])
        systems.numbers(directions, out=table[:, 1])
        if self._steps and isinstance(self._steps[0][1], FirstStep):
            sizes = np.sqrt(np.vecdot(table[0], table[0]))[..., None] + TINY
        else:
            sizes = np.array([sizes_of(points), sizes_of(directions)])
        if segments.anchor or segments.slack[0, 0]:
            table[:, 0] += table[:, 1] * segments.times[:, :1, :1]
            sizes[0] += sizes[1] * (abs(segments.anchor) + TINY)
        units = Units(systems.reduce(table), np.zeros((SLOPE_SIZE + 1, *sizes.shape[1:])))
        units.scales[VALUE_SIZE:] = sizes
        if any(segments.tails):
            units = units._replace(sloped=np.array([directions.nonzero()] * 2, dtype=np.float64))
        terms = np.full((1, 1), 2.0)
        guard.after_map(units.scales, segments, terms)
        guard.nudge(units, segments, terms, seed=0)
        return Stretch(segments, {0: units})

    def _next_steps(self, index: int, nodes: dict[int, Units]) -> NextSteps:
        width = sum(units.table.shape[3] for units in nodes.values())
        is_local = not self.program.layers and self.program.output not in nodes
        for value, step in self._steps[index:]:
            if isinstance(step, ScreenedStep) and nodes[max(nodes)].columns is not None:
                break
            width = max(width, self.program.sizes[value])
            is_local &= isinstance(step, LocalStep | ReluStep) and value not in self._watched
            if not isinstance(step, AffineStep):
                break
        return NextSteps(width * self.systems.size, self._areas, is_local)

    def _last_map(self, index: int) -> AffineStep | None:
        """The step at `index`, if it makes the output from the ReLU before it and nothing else."""
        if index != len(self._steps) - 1 or self.systems.size > 1 or self.program.layers:
            return None
        (relu, before), (_, last) = self._steps[-2:]
        is_plain = isinstance(before, ReluStep) and last.parents == (relu,)
        return (
            last if is_plain and isinstance(last, AffineStep) and last.weights[0].is_full else None
        )


def _through_last_map(
    step: AffineStep, activated: Activated, segments: Segments, guard: Guard
) -> tuple[Units, Callable[[Indices], Floats]]:
    """A new kink bends each output by its size times a weight, so it needs no row until then."""
    (weights,), (units, kinks, switches) = step.weights, activated
    cells = kinks.segments * switches.shape[1] + kinks.units
    sums = np.bincount(cells, kinks.jumps[0], switches.size).reshape(switches.shape).astype(float)
    units.scales[SLOPE_ERROR : KINK_ERROR + 1] += ROUNDOFF * SPARE_TERMS * sums
    inputs = kinks.units if units.columns is None else units.columns.take(cells)
    made = written_out(step.apply([as_read_by(step, units, guard)], segments, guard, seed=0))
    made.scales[SLOPE_SIZE] += weights.bound(sums[None], units.columns, segments.lines)[0]

    def as_rows(chosen: Indices) -> Floats:
        rows, sizes = weights.of_inputs(inputs.take(chosen), segments.lines[kinks.segments[chosen]])
        rows *= kinks.jumps[0].take(chosen)[:, None]
        return rows if rows.all() else np.where((rows == 0) & (sizes != 0), FAINT, rows)

    return made, as_rows


def _segments(count: int, interval: Interval, systems: Systems) -> Segments:
    finite = [end for end in interval if isinstance(end, Fraction)] or [Fraction()]
    ends = finite[0], finite[-1]
    times = systems.times(RationalArray.of(ends))
    slack = np.array(
        [
            0 if to_float(end) == end else ROUNDOFF * abs(to_float(end)) + UNDERFLOW_LOSS
            for end in ends
        ]
    )
    return Segments(
        np.arange(count),
        np.zeros(count, dtype=np.intp),
        times[..., None].repeat(count, axis=2),
        slack[:, None].repeat(count, axis=1),
        (not isinstance(interval[0], Fraction), not isinstance(interval[1], Fraction)),
    )
