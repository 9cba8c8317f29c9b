"""Choosing the cells and the cones on which a potential is to be linear."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ivtheory._support import LimitError
from ivtheory.proving.checking import (
    BendError,
    Cell,
    Cone,
    Goal,
    Ray,
    Split,
    affine_form,
    all_points,
    cells_of,
    opposite,
    primitive,
)

MAX_CELLS = 64
MAX_COORDINATES = 10
MAX_CONDITIONS = 400_000
FINENESSES = range(4)


class Partition(NamedTuple):
    tree: Split | None
    cells: dict[str, Cell]
    cones: dict[str, Split | None]
    most_conditions: int


def partition_of(goal: Goal, fineness: int, most_conditions: int = MAX_CONDITIONS) -> Partition:
    """Finer partitions prove more, and cost more.

    At fineness 0 a cell has one cone. At 1 it is cut by the planes normal to its walls and its
    gradients, and at 2 by those of every cell and the axes. At 3 every wall cuts every cell too.
    """
    size = len(goal.coordinates)
    if size > MAX_COORDINATES:
        raise LimitError(f"it needs {size} functions, and the limit is {MAX_COORDINATES}")
    walls: list[Ray] = []
    tree = _cut_at_bends(goal, all_points(size), walls)
    if fineness >= 3:
        tree = _cut_by(walls, all_points(size), MAX_CELLS)
    cells = cells_of(goal, tree)
    own = {
        name: [*(wall[1:] for wall in cell.points.walls), *map(primitive, cell.gradients.values())]
        for name, cell in cells.items()
    }
    every = [*(plane for planes in own.values() for plane in planes), *Cone.whole(size).lines]
    cones = {
        name: _cut_by([[], own[name], every][min(fineness, 2)], cell.velocities, 400)
        for name, cell in cells.items()
    }
    return Partition(tree, cells, cones, most_conditions)


def _cut_at_bends(goal: Goal, points: Cone, walls: list[Ray]) -> Split | None:
    try:
        for expression in goal.expressions:
            affine_form(expression, goal.coordinates, points)
    except BendError as bend:
        plane = max(bend.plane, opposite(bend.plane), key=lambda wall: wall[1:])
    else:
        return None
    walls.append(plane)
    if len(walls) >= MAX_CELLS:
        raise LimitError(f"its maxima and minima make more than {MAX_CELLS} cells")
    sides = (points.cut([wall]) for wall in (plane, opposite(plane)))
    return Split(plane, *(_cut_at_bends(goal, side, walls) for side in sides))


def _cut_by(planes: Iterable[Ray], whole: Cone, most: int) -> Split | None:
    count = 1

    def cut(left: Sequence[Ray], cone: Cone) -> Split | None:
        nonlocal count
        crossing = [p for p in left if not cone.is_above(p) and not cone.is_above(opposite(p))]
        if not crossing:
            return None
        if (count := count + 1) > most:
            raise LimitError(f"a finer potential would cut a space into more than {most} parts")
        plane, *rest = crossing
        return Split(plane, *(cut(rest, cone.cut([side])) for side in (plane, opposite(plane))))

    return cut(list(dict.fromkeys(max(plane, opposite(plane)) for plane in planes)), whole)
