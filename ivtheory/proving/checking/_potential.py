"""The exact check that a potential proves a goal. It trusts nothing in the potential.

The potential P is 0 at rest, and p . v on each cone of a cell's velocities. If no step raises P by
more than it costs, then the costs of a whole curve add up to at least 0, which is the goal.

A step costs the sum of its charges. Each is at least m x for any m in a range of its own, except
w |x| with w < 0, which is w x or -w x, so both are tried. With m fixed the cost is linear in the
two velocities, so it is enough to compare it with P on the generators of the two cones.

Within a cell, a step's cost depends only on the change of velocity, and is proportional to it. So
the step is a sum of steps that each stay in one cone, provided that P is continuous.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, product
from typing import NamedTuple, TypeAlias

from ivtheory._support import IVTheoryError
from ivtheory.proving.checking._cones import Cone, Ray, Split, Vector, dot, parts
from ivtheory.proving.checking._goal import Goal
from ivtheory.proving.checking._steps import (
    Cell,
    Charge,
    Passage,
    Side,
    cells_of,
    passages,
    phases,
)


class State(NamedTuple):
    cell: str
    cone: str
    paid: int = 0


Step: TypeAlias = tuple[State | None, State | None]
"""From one state to another. None is rest."""


class FlawError(IVTheoryError):
    """A certificate does not prove its claim."""


@dataclass(frozen=True)
class Potential:
    """`slopes` has each state's p, and `multipliers` each step's m for each choice of signs."""

    cells: Split | None
    cones: Mapping[str, Split | None]
    slopes: Mapping[State, Vector]
    multipliers: Mapping[Step, Sequence[Vector]]
    premise_weights: Vector = ()


def check_potential(goal: Goal, potential: Potential) -> None:
    """Raise an `IVTheoryError` unless the potential proves the goal."""
    weights, size = potential.premise_weights, len(goal.coordinates)
    _require(len(weights) == len(goal.premises), "each hypothesis needs one weight")
    _require(all(weight >= 0 for weight in weights), "a hypothesis has a negative weight")
    margins = [w for w, premise in zip(weights, goal.premises, strict=True) if premise.is_strict]
    _require(any(margins) or not goal.is_strict, "it does not show that the sides differ")
    terms = goal.less_premises(weights)
    _require(_fits(potential.cells, 1 + size), "a cell's wall has the wrong length")
    cells, cones, slopes = cells_of(goal, potential.cells), potential.cones, potential.slopes
    _require(cones.keys() == cells.keys(), "it does not have cones for just the cells")
    _require(all(_fits(tree, size) for tree in cones.values()), "a wall has the wrong length")
    states = set(states_of(cells, cones, phases(terms)))
    _require(slopes.keys() == states, "it does not have slopes for just the cones")
    _require(all(len(p) == size for p in slopes.values()), "a slope has the wrong length")
    for one, other, ray in seams(cells, cones, phases(terms)):
        _require(dot(slopes[one], ray) == dot(slopes[other], ray), "the potential jumps")
    for passage in passages(goal, terms, cells):
        choices = sign_choices(passage.charges)
        for step, *ends in steps_of(passage, cones):
            _require(states >= set(step) - {None}, "a step leaves the cones")
            given = potential.multipliers.get(step, ())
            _require(len(given) == len(choices), "a step lacks its multipliers")
            limits = conditions(passage.charges, step, ends, slopes)
            for fixed, m in zip(choices, given, strict=True):
                _require(is_allowed(passage.charges, fixed, m), "a multiplier is out of range")
                _require(meets(limits, m), "a step raises the potential by more than it costs")


def states_of(
    cells: Mapping[str, Cell], cones: Mapping[str, Split | None], paid: range
) -> Iterator[State]:
    for name, cell in cells.items():
        for (cone, _), phase in product(parts(cones[name], cell.velocities), paid):
            yield State(name, cone, phase)


def seams(
    cells: Mapping[str, Cell], cones: Mapping[str, Split | None], paid: range
) -> Iterator[tuple[State, State, Ray]]:
    """Two states of a cell, and a generator of the velocities that they share."""
    for name, cell in cells.items():
        for (one, first), (other, second) in combinations(parts(cones[name], cell.velocities), 2):
            for ray, phase in product(first.cut(second.walls).generators, paid):
                yield State(name, one, phase), State(name, other, phase), ray


def steps_of(
    passage: Passage, cones: Mapping[str, Split | None]
) -> Iterator[tuple[Step, Cone, Cone]]:
    """Each step of the passage that needs a check, with its velocities before and after."""

    def split(side: Side | None) -> list[tuple[State | None, Cone]]:
        if side is None:
            return [(None, Cone((), (), ()))]
        leaves = parts(cones[side.cell], side.velocities)
        return [(State(side.cell, name, side.paid), cone) for name, cone in leaves]

    for (old, before), (new, after) in product(split(passage.source), split(passage.target)):
        if not (old and new and old.cell == new.cell and old.cone != new.cone):
            yield (old, new), before, after


def sign_choices(charges: Sequence[Charge]) -> list[tuple[Fraction | None, ...]]:
    """The m of each charge in each case that must be tried, or None where m may be chosen."""

    def cases(charge: Charge) -> tuple[Fraction | None, ...]:
        if charge.kind == "signed":
            return (charge.weight,)
        return (charge.weight, -charge.weight) if charge.weight < 0 else (None,)

    return list(product(*map(cases, charges)))


def is_allowed(charges: Sequence[Charge], fixed: Sequence[Fraction | None], m: Vector) -> bool:
    return len(m) == len(charges) and all(
        own == given if given is not None else own <= 0 if kind == "rise" else abs(own) <= weight
        for (kind, weight, *_), given, own in zip(charges, fixed, m, strict=True)
    )


def conditions(
    charges: Sequence[Charge], step: Step, ends: Sequence[Cone], slopes: Mapping[State, Vector]
) -> list[tuple[Vector, Fraction]]:
    """Pairs (a, b) such that the step is paid for if a . m >= b for each."""
    (old, new), found = step, []
    for ray in ends[0].generators:
        assert old is not None
        found.append((tuple(-dot(c.before, ray) for c in charges), -dot(slopes[old], ray)))
    for ray in ends[1].generators:
        assert new is not None
        found.append((tuple(dot(c.after, ray) for c in charges), dot(slopes[new], ray)))
    return found


def meets(limits: Sequence[tuple[Vector, Fraction]], m: Vector) -> bool:
    return all(dot(row, m) >= least for row, least in limits)


def _fits(tree: Split | None, size: int) -> bool:
    return tree is None or (
        len(tree.plane) == size and _fits(tree.above, size) and _fits(tree.below, size)
    )


def _require(is_true: bool, flaw: str) -> None:
    if not is_true:
        raise FlawError(flaw)
