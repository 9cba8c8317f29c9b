"""The least upper bound on an expression that can be proved, and cases that come near it."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial

from ivtheory._support import IVTheoryError, LimitError
from ivtheory.formulas import (
    Call,
    Case,
    Compared,
    Expression,
    Family,
    Formula,
    parse_formula,
    written,
)
from ivtheory.proving._deriving import least_factor
from ivtheory.proving._finding import Contest, least_ratio, nearest_simple
from ivtheory.proving._partition import FINENESSES, partition_of
from ivtheory.proving._proof import Proof
from ivtheory.proving._prover import Effort, cases_for, is_about_curves, prove
from ivtheory.proving.checking import (
    Branch,
    CurveReader,
    Fact,
    Reading,
    facts_for,
    in_each_branch,
    known_in,
    sizes_in,
)

_LEAST_RATIO = 1e-6


def approach(expression: Expression, family: Family, deadline: float) -> Iterator[Proof | Case]:
    """Proofs of `expression <= c` for falling c, in turn with cases for the caller to measure.

    `proved_bound` reads the c of a proof. The caller stops once the two sides meet.
    """
    upper: Fraction | float = math.inf
    with suppress(IVTheoryError, TimeoutError):
        for found in _estimates(expression, family, deadline):
            if isinstance(found, dict):
                yield found
            elif found < upper and (proof := _proof_near(found, expression, family, deadline)):
                upper = proved_bound(proof)
                yield proof


def proved_factor(formula: Formula, family: Family, effort: Effort) -> Fraction | None:
    """A number above 1 by which to multiply the formula's larger side, so that it can be proved."""
    if formula.relation == "==":
        return None
    factor = None
    for found in approach(ratio_of(formula), family, effort.deadline):
        if isinstance(found, Proof):
            factor = proved_bound(found)
        elif effort.offer(found):
            return None
    if factor is None or factor <= 1:
        return None
    if factor.denominator > 1000:
        factor = Fraction(math.ceil(factor * 1000), 1000)
    # A bound on the ratio says nothing where the larger side is 0, or below it.
    smaller, larger = formula.sides
    widened = replace(larger, term=Call("*", (factor, larger.term)))
    claim = replace(formula, left=smaller, relation="<=", right=widened)
    return factor if isinstance(prove(claim, family, effort), Proof) else None


def ratio_of(formula: Formula) -> Expression:
    """The smaller side over the larger."""
    ratio = Call("/", tuple(side.term for side in formula.sides))
    return Expression(written(ratio), ratio, formula.hypotheses)


def proved_bound(proof: Proof) -> Fraction:
    assert isinstance(proof.formula.right.term, Fraction)
    return proof.formula.right.term


def _estimates(
    expression: Expression, family: Family, deadline: float
) -> Iterator[Fraction | Case]:
    if not is_about_curves(expression):
        yield from _by_facts(expression, family, deadline)

    def read(branch: Branch) -> Contest:
        above, below = branch.number(expression.term)
        reader = CurveReader(branch)
        costs, gains = reader.terms(below), reader.terms(-above)
        goal = reader.goal(costs + gains, expression.hypotheses, family.interval)
        return Contest(goal, costs, gains)

    contests = list(in_each_branch(read, Reading(expression.hypotheses, keeps_tails_signed=True)))
    for fineness in FINENESSES if is_about_curves(expression) else FINENESSES[:1]:
        partitions = [partition_of(contest.goal, fineness) for contest in contests]
        solutions = [
            least_ratio(*pair, deadline) for pair in zip(contests, partitions, strict=True)
        ]
        if all(solutions):
            yield max(nearest_simple(solution.scales[0] for solution in solutions if solution))
        for contest, partition, solution in zip(contests, partitions, solutions, strict=True):
            if not solution and not fineness:
                continue
            # The finer programs are slow, but the finer walks are slower, and find little more.
            share = time.monotonic() + (deadline - time.monotonic()) / 3
            yield from cases_for(contest, expression, partition, solution, _LEAST_RATIO, share)


def _by_facts(expression: Expression, family: Family, deadline: float) -> Iterator[Fraction]:
    try:
        every = sizes_in("shapes", expression, family)
    except LimitError:
        every = sizes_in("depths", expression, family)
    largest = Fraction()
    for sizes in every:
        read = partial(_least_factor, expression, list(facts_for(expression, family, sizes.depth)))
        for factor in in_each_branch(read, Reading(expression.hypotheses, sizes)):
            if factor is None or time.monotonic() > deadline:
                return
            largest = max(largest, factor)
    yield largest


def _least_factor(expression: Expression, facts: list[Fact], branch: Branch) -> Fraction | None:
    return least_factor(*branch.number(expression.term), known_in(branch, facts))


def _proof_near(
    estimate: Fraction, expression: Expression, family: Family, deadline: float
) -> Proof | None:
    """At the estimate itself if it is a simple number, and otherwise a little above it."""
    hypotheses = " and ".join(map(written, expression.hypotheses))
    ending = f" if {hypotheses}" if hypotheses else ""
    rounded = [Fraction(math.ceil(estimate * 10**digits), 10**digits) for digits in (6, 3)]
    for bound in dict.fromkeys([estimate] * (estimate.denominator < 10**5) + rounded):
        text = written(Compared(expression.term, "<=", bound)) + ending
        if isinstance(proof := prove(parse_formula(text), family, Effort(deadline)), Proof):
            return proof
    return None
