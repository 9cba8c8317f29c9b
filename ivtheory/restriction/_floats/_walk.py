"""Lines through a network, depth first, in stretches of pieces that fit the cache."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Extended, Floats, Interval, to_float
from ivtheory.networks import RationalArray
from ivtheory.restriction._floats._crossings import Crossings, as_words, find_crossings
from ivtheory.restriction._floats._plan import AffineStep, Plan, ReluStep, carried_scales, sizes_of
from ivtheory.restriction._floats._residues import number_systems
from ivtheory.restriction._floats._stretch import TINY, Flags, Guard, Rows, Units

_CELLS_PER_STRETCH = 2**17
_LEAST_ROWS = 8


class Stretch(NamedTuple):
    rows: Rows
    nodes: dict[int, Units]
    """The nodes that are still to be read."""


class Outputs(NamedTuple):
    """The outputs on a stretch. Its rows may hide the knots of the last ReLU."""

    rows: Rows
    entering: Floats
    leaving: Floats
    """(systems, rows, outputs): the slopes just inside each end of a row."""
    scales: Floats
    """(segments, outputs)."""
    pieces: np.ndarray
    """How many each segment has."""
    hidden_variation: Floats | None = None
    """(segments, outputs): the variation of the slope inside the rows."""
    offsets: Floats | None = None


def walk(
    plan: Plan, points: RationalArray, directions: RationalArray, interval: Interval, guard: Guard
) -> Iterator[Outputs]:
    """The outputs along each line in turn, less stretches whose lines are all in doubt."""
    steps = plan.steps
    last_reader = {parent: index for index, step in enumerate(steps) for parent in step.parents}
    height = max(_LEAST_ROWS, _CELLS_PER_STRETCH // plan.width)
    pending: list[tuple[int, Callable[[], Stretch | None]]] = [
        (0, partial(_first_stretch, points, directions, interval, guard))
    ]
    while pending:
        index, make = pending.pop()
        if (stretch := make()) is None:
            continue
        rows, nodes = stretch
        while index < len(steps) and isinstance(step := steps[index], AffineStep):
            nodes[index + 1] = step.apply([nodes[parent] for parent in step.parents], rows, guard)
            index += 1
            nodes = {
                n: u for n, u in nodes.items() if n == index or last_reader.get(n, -1) >= index
            }
        if index == len(steps):
            table, scales = nodes[index].made(), np.abs(nodes[index].scales[0])
            slopes, pieces = table[:, 0], np.diff(rows.starts)
            yield Outputs(rows, slopes, slopes, scales, pieces, offsets=table[0, 1])
            continue
        parent = nodes[steps[index].parents[0]]
        table = parent.made()
        sizes = np.abs(parent.scales) if guard.measured else parent.scales
        crossings = find_crossings(table, sizes, rows, guard)
        gated = Units(table, np.where(crossings.live, parent.scales, 0))
        if (last := _last_step(plan, index)) is not None:
            yield _fused_outputs(last, gated, crossings, rows, guard)
            continue
        kept = {
            n: Units(units.made(), units.scales)
            for n, units in nodes.items()
            if last_reader.get(n, -1) > index
        }
        cut = _Cut(Stretch(rows, {**kept, index + 1: gated}), index + 1, crossings, guard)
        edges = np.linspace(0, cut.count, -(-cut.count // height) + 1).astype(int).tolist()
        pending += [(index + 1, partial(cut.stretch, *ends)) for ends in pairwise(edges)][::-1]


def _first_stretch(
    points: RationalArray, directions: RationalArray, interval: Interval, guard: Guard
) -> Stretch:
    count = len(points)
    systems = [number_systems(values, careful=guard.careful) for values in (directions, points)]
    table = np.array(list(zip(*systems, strict=True)))
    left, right = (_end_knot(end, guard).repeat(count, axis=2) for end in interval)
    lines = np.arange(count)
    rows = Rows(lines, np.arange(count + 1), lines, left, right)
    return Stretch(rows, {0: Units(table, np.array([sizes_of(directions), sizes_of(points)]))})


def _end_knot(end: Extended, guard: Guard) -> Floats:
    exact = RationalArray.of([end if isinstance(end, Fraction) else 0, 1])
    knot = np.array(number_systems(exact, careful=guard.careful))
    t = to_float(end)
    knot[0] = t, 0 if t == end else guard.margin * abs(t) + TINY
    if not np.isfinite(knot[0, 1]):
        guard.doubtful[:] = True
    return knot[..., None]


def _last_step(plan: Plan, relu: int) -> AffineStep | None:
    """The output map, if it follows this ReLU, reads nothing else, and ties are not expected."""
    last = plan.steps[-1]
    if plan.careful or relu != len(plan.steps) - 2 or isinstance(last, ReluStep):
        return None
    return last if last.parents == (relu + 1,) else None


def _fused_outputs(
    step: AffineStep, units: Units, crossings: Crossings, rows: Rows, guard: Guard
) -> Outputs:
    """The last ReLU needs no rows of its own: a lone crossing bends by |slope| |weight|."""
    (linear,) = step.maps
    slopes = units.table[0, 0]
    sides = np.empty((1, 2, *slopes.shape))
    np.multiply(slopes, crossings.on_at_left, out=sides[0, 0])
    np.multiply(slopes, crossings.on_at_right, out=sides[0, 1])
    image, peaks = linear.image(Units(sides, units.scales), rows, measured=guard.measured)
    peaks = None if peaks is None else peaks.max(axis=0, keepdims=True)
    scales = np.abs(carried_scales(linear, units.scales[:1], peaks, rows)[0])
    segments, shape = rows.segments[crossings.rows], crossings.live.shape
    kinks = np.bincount(
        segments * shape[1] + crossings.units, crossings.slopes, shape[0] * shape[1]
    )
    hidden = linear.per_segment(abs(linear.systems[0]), kinks.reshape(1, *shape), rows)[0]
    pieces = np.diff(rows.starts) + np.bincount(segments, minlength=shape[0])
    return Outputs(rows, image[:, 0], image[:, 1], scales, pieces, hidden)


class _Cut:
    """A stretch with a row added at each crossing of a ReLU, to be made a part at a time."""

    def __init__(self, old: Stretch, relu: int, crossings: Crossings, guard: Guard) -> None:
        self.old, self.relu, self.crossings, self.guard = old, relu, crossings, guard
        distinct, knots, cut_rows = crossings.is_distinct, crossings.knots, crossings.rows
        if distinct is None:
            self.crossing_rows = places = cut_rows + np.arange(1, len(cut_rows) + 1)
        else:
            self.crossing_rows = cut_rows + np.cumsum(distinct)
            knots, cut_rows = knots[:, :, distinct], cut_rows[distinct]
            places = self.crossing_rows[distinct]
        count = len(old.rows.segments)
        parts = np.bincount(cut_rows, minlength=count) + 1
        self.sources = np.repeat(np.arange(count), parts)
        self.first_rows = np.cumsum(parts) - parts
        self.count = len(self.sources)
        origins = self.sources.copy()
        origins[places] = np.arange(count, self.count)
        self.lefts = np.concatenate([old.rows.lefts, knots], axis=2).take(origins, axis=2)
        self.starts = np.append(self.first_rows[old.rows.starts[:-1]], self.count)

    def stretch(self, start: int, end: int) -> Stretch | None:
        old = self.old.rows
        sources = self.sources[start:end]
        segments = old.segments[sources]
        span = slice(segments[0], segments[-1] + 1)
        if self.guard.doubtful[old.lines[span]].all():
            return None
        ends = old.ends[:, :, span].copy()
        if end < self.starts[span.stop]:
            ends[:, :, -1] = self.lefts[:, :, end]
        starts = self.starts[span.start : span.stop + 1] - start
        starts[0], starts[-1] = 0, end - start
        rows = Rows(
            old.lines[span], starts, segments - span.start, self.lefts[..., start:end], ends
        )
        nodes = {
            index: Units(units.table, units.scales[:, span], sources)
            for index, units in self.old.nodes.items()
        }
        nodes[self.relu] = nodes[self.relu]._replace(gates=self._gates(start, end))
        return Stretch(rows, nodes)

    def _gates(self, start: int, end: int) -> Flags:
        """Which units are on in each row: a running XOR of where they switch."""
        crossings = self.crossings
        first, last = self.sources[start], self.sources[end - 1]
        width = crossings.on_at_left.shape[1]
        entering = as_words(crossings.on_at_left[first : last + 1])
        switches = np.zeros((end - start, entering.shape[1]), dtype=np.uint64)
        switches[0] = entering[0]
        switches[self.first_rows[first + 1 : last + 1] - start] = entering[1:] ^ as_words(
            crossings.on_at_right[first:last]
        )
        low, high = np.searchsorted(self.crossing_rows, [self.first_rows[first], end])
        flags = switches.view(np.bool_)
        places = np.maximum(self.crossing_rows[low:high] - start, 0) * flags.shape[1]
        flags.reshape(-1)[places + crossings.units[low:high]] ^= True
        np.bitwise_xor.accumulate(switches, axis=0, out=switches)
        return flags[:, :width]
