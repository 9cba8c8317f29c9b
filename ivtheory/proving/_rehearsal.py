"""Trying a potential that a person has chosen, with no solver."""

from collections.abc import Callable
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from ivtheory.formulas import parse_formula
from ivtheory.proving._finding import with_multipliers
from ivtheory.proving._partition import partition_of
from ivtheory.proving.checking import (
    Cone,
    FlawError,
    Passage,
    State,
    Step,
    Vector,
    check_potential,
    dot,
    opposite,
    parts,
    parts_of,
    passages,
    primitive,
    steps_of,
)


class BrokenStep(NamedTuple):
    """At `point` the velocity changes from `before` to `after`, where None is rest.

    `source` and `target` are points inside the cells on each side. The potential gains `rise`,
    which is more than the step's `cost`.
    """

    point: Vector
    source: Vector | None
    target: Vector | None
    before: Vector | None
    after: Vector | None
    rise: Fraction
    cost: Fraction


def broken_step(text: str, slope: Callable[[Vector, Vector], Vector]) -> BrokenStep | None:
    """A step that the potential does not pay for, or None if the exact checker accepts it.

    `text` is an inequality in I and V, with no hypotheses. The potential is slope(x, v) . v, on the
    cone of velocities that has v inside it, in the cell that has x inside it.
    """
    [(_, goal)] = parts_of(parse_formula(text), None)
    partition = partition_of(goal, 1)
    inside = {name: _point(cell.points) for name, cell in partition.cells.items()}
    slopes = {
        State(name, leaf): slope(inside[name], _inside(cone))
        for name, cell in partition.cells.items()
        for leaf, cone in parts(partition.cones[name], cell.velocities)
    }
    try:
        check_potential(goal, with_multipliers(goal, partition, slopes))
    except FlawError:
        for passage in passages(goal, goal.terms, partition.cells):
            for step, *ends in steps_of(passage, partition.cones):
                for before, after, rise, cost in _extremes(passage, step, ends, slopes):
                    if rise > cost:
                        old, new = (state and inside[state.cell] for state in step)
                        return BrokenStep(
                            _point(passage.points),
                            old,
                            new,
                            old and before,
                            new and after,
                            rise,
                            cost,
                        )
        raise
    return None


def _extremes(
    passage: Passage, step: Step, ends: list[Cone], slopes: dict[State, Vector]
) -> list[tuple[Vector, Vector, Fraction, Fraction]]:
    """The pairs of velocities among which the rise most exceeds the cost, with those two."""
    size = len(passage.points.rays[0]) - 1
    zero, axes = (0,) * size, Cone.whole(size).generators
    old, new = (end.walls if state else axes for end, state in zip(ends, step, strict=True))
    pairs = Cone.whole(2 * size).cut([*(w + zero for w in old), *(zero + w for w in new)])
    changes = [(*(-x for x in charge.before), *charge.after) for charge in passage.charges]
    p, q = (slopes[state] if state else zero for state in step)
    found = []
    for sides in product(*((primitive(x), opposite(primitive(x))) for x in changes)):
        for ray in pairs.cut(sides).generators:
            cost = sum(
                c.weight * abs(dot(x, ray)) for c, x in zip(passage.charges, changes, strict=True)
            )
            before, after = tuple(map(Fraction, ray[:size])), tuple(map(Fraction, ray[size:]))
            found.append((before, after, dot(q, after) - dot(p, before), Fraction(cost)))
    return found


def _inside(cone: Cone) -> Vector:
    return tuple(Fraction(sum(entries)) for entries in zip(*cone.generators, strict=True))


def _point(points: Cone) -> Vector:
    scale, *point = _inside(points)
    return tuple(entry / scale for entry in point)
