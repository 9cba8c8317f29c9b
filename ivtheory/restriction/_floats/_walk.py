"""Lines through a network, depth first, in stretches of pieces that fit the cache."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Extended, Floats, Interval, to_float
from ivtheory.networks import Indices, RationalArray
from ivtheory.restriction._floats._affine import AffineStep, image_scales
from ivtheory.restriction._floats._crossings import Crossings, find_crossings
from ivtheory.restriction._floats._cut import Cut, Stretch
from ivtheory.restriction._floats._maps import LinearMap, StackedMap, sizes_of
from ivtheory.restriction._floats._plan import Plan, ReluStep
from ivtheory.restriction._floats._residues import number_systems
from ivtheory.restriction._floats._stretch import TINY, Guard, Rows, Units

_CELLS_PER_STRETCH = 2**20
_LEAST_ROWS = 8


class Outputs(NamedTuple):
    """The outputs on a stretch. Its rows may hide the knots of the last ReLU."""

    rows: Rows
    entering: Floats
    leaving: Floats
    """(systems, rows, outputs): the slopes just inside each end of a row."""
    scales: Floats
    """(segments, outputs)."""
    pieces: Indices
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

    def read_after(index: int, nodes: dict[int, Units]) -> dict[int, Units]:
        return {node: units for node, units in nodes.items() if last_reader.get(node, -1) > index}

    pending: list[tuple[int, Callable[[], Stretch | None]]] = [
        (0, partial(_first_stretch, points, directions, interval, guard))
    ]
    while pending:
        index, make = pending.pop()
        if (stretch := make()) is None:
            continue
        rows, nodes = stretch
        del stretch, make
        while index < len(steps) and isinstance(step := steps[index], AffineStep):
            made = step.apply([nodes[parent] for parent in step.parents], rows, guard)
            nodes = read_after(index, nodes) | {index + 1: made}
            index += 1
        if index == len(steps):
            table, scales, _ = nodes[index]
            slopes, pieces = table[:, 0], np.diff(rows.starts)
            yield Outputs(rows, slopes, slopes, np.abs(scales[0]), pieces, offsets=table[0, 1])
            continue
        source = steps[index].parents[0]
        parent = nodes[source]
        crossings = find_crossings(parent, rows, guard)
        if (last := _last_step(plan, index)) is not None:
            yield _fused_outputs(last.reading(parent, rows), parent.table, crossings, rows, guard)
            continue
        nodes = read_after(index, nodes)
        spare = None if source in nodes else parent.table
        gated = np.multiply(parent.table, crossings.on_at_left, out=spare)
        nodes[index + 1] = Units(gated, crossings.scales, parent.columns)
        cut = Cut(Stretch(rows, nodes), index + 1, crossings, guard)
        width = plan.width_after(index) + sum(units.table.shape[-1] for units in nodes.values())
        height = max(_LEAST_ROWS, _CELLS_PER_STRETCH // (width * len(gated)))
        parts = -(-cut.count // height)
        edges = [cut.count * part // parts for part in range(parts + 1)]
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
    step: AffineStep, table: Floats, crossings: Crossings, rows: Rows, guard: Guard
) -> Outputs:
    """The last ReLU needs no rows of its own: a lone crossing bends by |slope| |weight|."""
    (linear,) = step.maps
    slopes = table[0, 0]
    entering, leaving = _end_slopes(linear, slopes, crossings, rows)
    scales = crossings.scales[:1]
    if guard.measured:
        slopes = slopes * (crossings.on_at_left | crossings.on_at_right)
    output_scales = np.abs(image_scales(linear, slopes[None], scales, rows, guard)[0])
    segments = rows.segments[crossings.rows]
    segment_cells = crossings.cells + (segments - crossings.rows) * slopes.shape[1]
    kinks = np.bincount(segment_cells, np.abs(crossings.pieces[0, 0]), scales.size).astype(float)
    hidden = linear.per_segment(abs(linear.systems[0]), kinks.reshape(scales.shape), rows)[0]
    pieces = np.diff(rows.starts) + np.bincount(segments, minlength=len(rows.lines))
    return Outputs(rows, entering, leaving, output_scales, pieces, hidden)


def _end_slopes(linear: LinearMap, slopes: Floats, crossings: Crossings, rows: Rows) -> Floats:
    """(2, 1, rows, outputs): the outputs' slopes just inside the left and right of each row."""
    if isinstance(linear, StackedMap):
        sides = slopes * np.array([[crossings.on_at_left, crossings.on_at_right]])
        return linear.image(sides, rows).swapaxes(0, 1)
    (matrix,), crossed = linear.systems, np.flatnonzero(np.bincount(crossings.rows))
    ends: Floats = np.array([[(slopes * crossings.on_at_left) @ matrix]] * 2)
    ends[1, 0, crossed] = (slopes[crossed] * crossings.on_at_right[crossed]) @ matrix
    return ends
