"""Finding a potential in floats, and making it rational."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from ivtheory.algebra import Floats
from ivtheory.proving._partition import Partition
from ivtheory.proving._program import Program, Solution
from ivtheory.proving.checking import (
    Charge,
    Cone,
    FlawError,
    Goal,
    Potential,
    State,
    Step,
    Term,
    Vector,
    check_potential,
    conditions,
    is_allowed,
    meets,
    opposite,
    passages,
    sign_choices,
    steps_of,
    vertices,
)


class Contest(NamedTuple):
    """Two sums, under a goal's hypotheses. How large a c makes c costs + gains at least 0?

    So a gain is a term of negative weight, and c is the largest ratio of the gains to the costs.
    """

    goal: Goal
    costs: tuple[Term, ...]
    gains: tuple[Term, ...]

    @classmethod
    def of(cls, goal: Goal) -> "Contest":
        costs = tuple(term for term in goal.terms if term.weight > 0)
        return cls(goal, costs, tuple(term for term in goal.terms if term.weight < 0))


def least_ratio(contest: Contest, partition: Partition, deadline: float) -> Solution | None:
    """Its first scale is the least c that a potential on this partition proves, in floats."""
    sums = [contest.gains, contest.costs, *_negated_premises(contest.goal)]
    return Program(contest.goal, sums, partition, deadline).solve(shrink=[1])


def find_potential(goal: Goal, partition: Partition, deadline: float) -> Potential | None:
    """A checked potential on this partition, or None. Raises TimeoutError at the deadline."""
    weights: Vector = ()
    if goal.premises:
        strict = [i + 1 for i, p in enumerate(goal.premises) if p.is_strict and goal.is_strict]
        program = Program(goal, [goal.terms, *_negated_premises(goal)], partition, deadline)
        rest = [] if strict else range(1, len(goal.premises) + 1)
        if (found := program.solve(grow=strict, shrink=rest)) is None:
            return None
        weights = nearest_simple(found.scales)
    terms = goal.less_premises(weights)
    for found in _solutions(goal, terms, partition, deadline):
        slopes = {state: nearest_simple(p) for state, p in found.slopes.items()}
        potential = with_multipliers(goal, partition, slopes, weights, found.multipliers, deadline)
        with suppress(FlawError):
            check_potential(goal, potential)
            return potential
    return None


def _solutions(
    goal: Goal, terms: Sequence[Term], partition: Partition, deadline: float
) -> Iterator[Solution]:
    """Floats lose a weight with many digits, so a stronger goal with fewer then comes first."""
    tried = set()
    is_short = all(term.weight.denominator <= 1000 and term.weight < 10**6 for term in terms)
    for digits in (None,) if is_short else (0, 2, 4, None):
        shorter = tuple(_shortened(term, digits) for term in terms)
        if shorter not in tried:
            tried.add(shorter)
            program = Program(goal, [shorter], partition, deadline)
            sizes = () if any(partition.cones.values()) else program.prefer_small_slopes()
            if found := program.solve(shrink=sizes):
                yield found


def _shortened(term: Term, digits: int | None) -> Term:
    if digits is None or term.measure in ("left", "right"):
        return term
    weight = Fraction(min(term.weight, 10**6) * 10**digits // 1, 10**digits)
    return term._replace(weight=weight)


def _negated_premises(goal: Goal) -> list[list[Term]]:
    return [[t._replace(weight=-t.weight) for t in premise.terms] for premise in goal.premises]


def with_multipliers(
    goal: Goal,
    partition: Partition,
    slopes: Mapping[State, Vector],
    weights: Vector = (),
    guesses: Mapping[Step, Sequence[Floats]] | None = None,
    deadline: float = float("inf"),
) -> Potential:
    """The potential with these slopes. A step that no multipliers pay for is left without any."""
    multipliers: dict[Step, list[Vector]] = {}
    for passage in passages(goal, goal.less_premises(weights), partition.cells):
        if time.monotonic() > deadline:
            raise TimeoutError
        charges, choices = passage.charges, sign_choices(passage.charges)
        for step, *ends in steps_of(passage, partition.cones):
            limits, found = conditions(charges, step, ends, slopes), []
            for place, fixed in enumerate(choices):
                guess = (guesses or {}).get(step, ())
                m = nearest_simple(guess[place]) if place < len(guess) else None
                if m is None or not (is_allowed(charges, fixed, m) and meets(limits, m)):
                    m = _exact_multipliers(charges, fixed, limits)
                if m is None:
                    break
                found.append(m)
            else:
                multipliers[step] = found
    return Potential(partition.tree, partition.cones, slopes, multipliers, weights)


def nearest_simple(numbers: Iterable[float]) -> Vector:
    """For each number, a fraction of small denominator that is within a solver's error of it."""

    def simple(number: float) -> Fraction:
        if abs(number - round(number)) < 1e-9:
            return Fraction(round(number))
        for digits in (2, 4, 6, 9):
            near = Fraction(number).limit_denominator(10**digits)
            if abs(near - number) < 1e-9 * (1 + abs(number)):
                break
        return near

    return tuple(simple(float(number)) for number in numbers)


def _exact_multipliers(
    charges: Sequence[Charge],
    fixed: Sequence[Fraction | None],
    limits: Sequence[tuple[Vector, Fraction]],
) -> Vector | None:
    """A vertex of the polyhedron of all the m that pay for a step."""
    ranges = []
    for axis, charge, given in zip(Cone.whole(len(charges)).lines, charges, fixed, strict=True):
        low, high = (-charge.weight, charge.weight) if given is None else (given, given)
        ranges += [(opposite(axis), -high), (axis, low)][: 1 + (charge.kind != "rise")]
    return next(iter(vertices([*ranges, *limits], len(charges))), None)
