"""Lines through a network, depth first, in stretches of pieces that fit the cache."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Interval
from ivtheory.linalg import RationalArray
from ivtheory.restriction.floats._affine import AffineStep
from ivtheory.restriction.floats._crossings import find_crossings
from ivtheory.restriction.floats._cut import Cut
from ivtheory.restriction.floats._maps import sizes_of
from ivtheory.restriction.floats._outputs import Outputs, fused_outputs
from ivtheory.restriction.floats._plan import Plan, ReluStep
from ivtheory.restriction.floats._residues import number_systems
from ivtheory.restriction.floats._stretch import Guard, Rows, Units, whole_lines


class _Stretch(NamedTuple):
    rows: Rows
    nodes: dict[int, Units]
    """The nodes that are still to be read."""


def walk(
    plan: Plan, points: RationalArray, directions: RationalArray, interval: Interval, guard: Guard
) -> Iterator[Outputs]:
    """The outputs along each line in turn, less stretches whose lines are all in doubt."""
    steps = plan.steps
    last_reader = {parent: index for index, step in enumerate(steps) for parent in step.parents}

    def read_after(index: int, nodes: dict[int, Units]) -> dict[int, Units]:
        return {node: units for node, units in nodes.items() if last_reader.get(node, -1) > index}

    pending: list[tuple[int, Callable[[], _Stretch | None]]] = [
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
            (linear,) = last.reading(parent, rows).maps
            yield fused_outputs(linear, parent.table[0, 0], crossings, rows, guard)
            continue
        nodes = read_after(index, nodes)
        spare = None if source in nodes else parent.table
        gated = np.multiply(parent.table, crossings.on_at_left, out=spare)
        nodes[index + 1] = Units(gated, crossings.scales, parent.columns)
        cut = Cut(rows, crossings, guard)
        width = plan.width_after(index) + sum(units.table.shape[-1] for units in nodes.values())
        pending += [
            (index + 1, partial(_after_relu, cut, nodes, index + 1, *span))
            for span in reversed(cut.spans(width * len(gated)))
        ]


def _after_relu(
    cut: Cut, gated: dict[int, Units], relu: int, start: int, end: int
) -> _Stretch | None:
    """`gated[relu]` holds each old row as it is just inside its left end."""
    if (part := cut.part(start, end)) is None:
        return None
    rows, sources, span = part
    nodes = {
        index: Units(
            table.take(sources, axis=2), scales[:, span], None if kept is None else kept[span]
        )
        for index, (table, scales, kept) in gated.items()
    }
    cut.switch(nodes[relu].table, start, end)
    return _Stretch(rows, nodes)


def _first_stretch(
    points: RationalArray, directions: RationalArray, interval: Interval, guard: Guard
) -> _Stretch:
    systems = [number_systems(values, careful=guard.careful) for values in (directions, points)]
    table = np.array(list(zip(*systems, strict=True)))
    rows = whole_lines(len(points), interval, guard)
    return _Stretch(rows, {0: Units(table, np.array([sizes_of(directions), sizes_of(points)]))})


def _last_step(plan: Plan, relu: int) -> AffineStep | None:
    """The output map, if it follows this ReLU, reads nothing else, and ties are not expected."""
    last = plan.steps[-1]
    if plan.careful or relu != len(plan.steps) - 2 or isinstance(last, ReluStep):
        return None
    return last if last.parents == (relu + 1,) else None
