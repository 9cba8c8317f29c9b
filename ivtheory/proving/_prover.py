"""Proving a formula, or finding out why that cannot be done."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ivtheory._support import IVTheoryError, LimitError
from ivtheory.algebra import PiecewiseLinear
from ivtheory.formulas import (
    FUNCTION_NAMES,
    NUMBER_NAMES,
    Case,
    Composition,
    Family,
    Formula,
    Measure,
    Statement,
)
from ivtheory.proving._curves import Curve
from ivtheory.proving._deriving import find_derivation
from ivtheory.proving._finding import Contest, find_potential, least_ratio
from ivtheory.proving._partition import FINENESSES, MAX_CONDITIONS, Partition, partition_of
from ivtheory.proving._program import Solution
from ivtheory.proving._proof import Proof
from ivtheory.proving._walks import witnesses
from ivtheory.proving.checking import SCOPES, Goal, OutsideError, Potential, parts_of, tasks_of

QUICK_CONDITIONS = 30_000
"""A program of this size takes a second or two."""


@dataclass(frozen=True)
class Unproved:
    """Why there is no proof: "outside" the prover's reach, past a "limit", or in a "gap".

    In a gap, the formula can be proved once its larger side is multiplied by `factor`.
    """

    reason: str
    detail: str
    factor: Fraction | None = None


class Effort(NamedTuple):
    """`deadline` is on `time.monotonic`, and `on_stage` is called as each program begins.

    `offer` takes a case that may refute the formula, and says whether it does.
    """

    deadline: float
    most_conditions: int = MAX_CONDITIONS
    offer: Callable[[Case], bool] = lambda case: False
    on_stage: Callable[[], None] = lambda: None


class _RefutedError(Exception):
    pass


def prove(formula: Formula, family: Family, effort: Effort) -> Proof | Unproved:
    failure = Unproved("outside", _beyond(formula))
    methods = [_by_potentials, _by_facts]
    for method in methods if is_about_curves(formula) else methods[::-1]:
        try:
            found = method(formula, family, effort)
        except _RefutedError:
            break
        except TimeoutError:
            return Unproved("limit", "its time ran out")
        except LimitError as error:
            found = Unproved("limit", str(error))
        except IVTheoryError as error:
            found = Unproved("outside", str(error))
        if isinstance(found, Proof):
            return found
        if found is not None and (method is _by_potentials) == is_about_curves(formula):
            failure = found
    return failure


def is_about_curves(statement: Statement) -> bool:
    """Whether potentials speak of all that the statement does."""
    return (
        "net" not in statement.variables
        and not {"pieces", "value"} & statement.names
        and not any(isinstance(node, Composition) for node in statement.nodes)
    )


def _beyond(formula: Formula) -> str:
    if "net" in formula.variables:
        return "it does not follow from the table of facts about networks"
    if any(isinstance(node, Measure) for node in formula.nodes):
        return "no potential reaches pieces, values or compositions, and no facts give it"
    return "it measures no function, and is not plain from its signs"


def _by_facts(formula: Formula, family: Family, effort: Effort) -> Proof | None:
    for scope in SCOPES if family.chains else SCOPES[:1]:
        derivations = []
        try:
            for task in tasks_of(formula, family, scope):
                if time.monotonic() > effort.deadline:
                    raise TimeoutError
                if (uses := find_derivation(task)) is None:
                    break
                derivations.append(tuple(uses))
            else:
                return Proof(formula, family, derivations=tuple(derivations), scope=scope)
        except OutsideError:
            if scope == SCOPES[-1] or not family.chains:
                raise
    return None


def _by_potentials(formula: Formula, family: Family, effort: Effort) -> Proof | Unproved:
    """Neither reading of a number's range proves all that the other does."""

    def goals(uses_ranges: bool) -> list[Goal]:
        return [part.goal for part in parts_of(formula, family.interval, uses_ranges)]

    plain = goals(False)
    may_have_ranges = formula.hypotheses and set(formula.variables) & set(NUMBER_NAMES)
    if may_have_ranges and (ranged := goals(True)) != plain:
        with suppress(LimitError):
            if potentials := _settle_all(ranged, formula, effort, FINENESSES[:2]):
                return Proof(formula, family, potentials, uses_ranges=True)
    finenesses = FINENESSES if is_about_curves(formula) else FINENESSES[:1]
    if potentials := _settle_all(plain, formula, effort, finenesses):
        return Proof(formula, family, potentials)
    return Unproved("outside", "no potential that was tried proves it")


def _settle_all(
    goals: list[Goal], formula: Formula, effort: Effort, finenesses: range
) -> tuple[Potential, ...]:
    potentials: dict[Goal, Potential] = {}
    for goal in dict.fromkeys(goals):
        if (found := _settle(goal, formula, effort, finenesses)) is None:
            return ()
        potentials[goal] = found
    return tuple(potentials[goal] for goal in goals)


def _settle(goal: Goal, formula: Formula, effort: Effort, finenesses: range) -> Potential | None:
    """Finer and finer potentials take turns with the search for a witness."""
    contest, deadline = Contest.of(goal), effort.deadline
    for fineness in finenesses:
        effort.on_stage()
        partition = partition_of(goal, fineness, effort.most_conditions)
        if (potential := find_potential(goal, partition, deadline)) is not None:
            return potential
        # A ratio of just under 1 lets in the ties, which refute a strict formula.
        solution = least_ratio(contest, partition, deadline)
        if any(
            map(effort.offer, cases_for(contest, formula, partition, solution, 1 - 1e-6, deadline))
        ):
            raise _RefutedError
    return None


def cases_for(
    contest: Contest,
    statement: Statement,
    partition: Partition,
    solution: Solution | None,
    ratio: float,
    deadline: float,
) -> Iterator[Case]:
    """Witnesses as cases of the statement, if its only variables are functions."""
    names = contest.goal.coordinates
    if (
        names
        and partition.cells
        and is_about_curves(statement)
        and set(statement.variables) <= set(FUNCTION_NAMES)
    ):
        hints = solution.velocities if solution else np.zeros((0, len(names)))
        for curve in witnesses(contest, partition, hints, ratio, deadline):
            yield _case(curve, names, statement)


def _case(curve: Curve, names: tuple[str, ...], statement: Statement) -> Case:
    times, speed = curve.times, Fraction(1)
    if "t" in names and curve.first[names.index("t")]:
        speed = curve.first[names.index("t")]
        times = [point[names.index("t")] for point in curve.points]
    case = dict.fromkeys(statement.variables, PiecewiseLinear([(0, 0)]))
    for axis, name in enumerate(names):
        if name in case:
            points = zip(times, (point[axis] for point in curve.points), strict=True)
            left, right = curve.first[axis] / speed, curve.last[axis] / speed
            case[name] = PiecewiseLinear(points, left_slope=left, right_slope=right)
    return case
