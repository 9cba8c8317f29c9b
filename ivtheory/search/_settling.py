"""Settling a formula: the prover and the search take turns, and each is a check on the other."""

import math
import time
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from ivtheory._support import IVTheoryError, Progress
from ivtheory.claims import CLAIMS, Case, Conjecture
from ivtheory.formulas import Expression
from ivtheory.proving import (
    QUICK_CONDITIONS,
    Effort,
    Proof,
    Unproved,
    is_about_curves,
    prove,
    proved_factor,
)
from ivtheory.search._budget import Budget
from ivtheory.search._results import Result, title_of
from ivtheory.search._search import search
from ivtheory.search._trials import NoVerdict, comparisons_of

_PROVER_SECONDS = 30
_CASES_BESIDE_A_PROOF = 2_000


def settle(claim: Conjecture, budget: Budget, seed: int, start: list[Case]) -> Result:
    """Small programs come first, then the search, and then large programs.

    A budget with neither cases nor seconds leaves the length of the search to this function.
    """
    refuting: list[Case] = []

    def offer(case: Case) -> bool:
        with suppress(IVTheoryError):
            refuting.extend([case] * (not all(comparisons_of(claim, case))))
        return bool(refuting)

    def effort(share: float) -> Effort:
        left = (
            _PROVER_SECONDS if budget.seconds is None else max(budget.seconds - budget.elapsed, 1)
        )
        return Effort(time.monotonic() + share * left, offer=offer)

    def searched(found: Proof | Unproved, share: float = 1) -> Result:
        cases = budget.examples
        if cases is None and budget.seconds is None:
            cases = _CASES_BESIDE_A_PROOF if isinstance(found, Proof) else claim.examples
        return search(claim, budget.portion(cases, share), seed, [*start, *refuting])

    found = prove(
        claim.formula, claim.family, effort(0.7)._replace(most_conditions=QUICK_CONDITIONS)
    )
    if isinstance(found, Proof):
        try:
            return _with_proof(searched(found), found)
        except NoVerdict:
            _require_possible_hypotheses(claim)
            note = "Note: the proof holds, but the search found few or no cases that test it."
            return Result(claim, 0, None, seconds=budget.elapsed, notices=(note,), proof=found)
    # The rest of the time is for the large programs, or only to measure the gap.
    result = searched(found, 0.5 if found.reason == "limit" else 0.85)
    if not result:
        return result
    if found.reason == "limit":
        found = prove(claim.formula, claim.family, _shown(effort(0.7), budget.progress))
    if isinstance(found, Proof):
        return replace(_with_proof(result, found), seconds=budget.elapsed)
    if not refuting and (factor := proved_factor(claim.formula, claim.family, effort(1))):
        found = Unproved("gap", found.detail, factor)
    if refuting:
        return search(claim, Budget(len(refuting), None), seed, refuting)
    return replace(result, unproved=found, seconds=budget.elapsed)


def with_own_proof(result: Result) -> Result:
    """A built-in claim that is one formula about functions gets the prover's certificate too.

    A counterexample to one is a fault in the algebra, which is what its search is there to show.
    """
    claim = CLAIMS.get(result.claim.id)
    if claim is not result.claim or len(claim.formulas) != 1 or not result:
        return result
    [stated] = claim.formulas
    if not is_about_curves(stated.formula):
        return result
    found = prove(stated.formula, stated.family, Effort(math.inf, QUICK_CONDITIONS))
    return replace(result, proof=found) if isinstance(found, Proof) and found.potentials else result


def _shown(effort: Effort, progress: Progress | None) -> Effort:
    if progress is None:
        return effort
    begun = time.monotonic()
    total = max(math.ceil(effort.deadline - begun), 1)
    return effort._replace(
        on_stage=lambda: progress(min(int(time.monotonic() - begun), total), total)
    )


def _with_proof(result: Result, proof: Proof) -> Result:
    if result.counterexample is not None:
        raise AssertionError(
            f"internal error: {title_of(result.claim)} has both a proof and a counterexample, so "
            f"there is no verdict. Please report this.\n{proof}\n{result.counterexample}"
        )
    return replace(result, proof=proof)


def _require_possible_hypotheses(claim: Conjecture) -> None:
    """Anything follows from a contradiction, and to call that proved would mislead."""
    zero, one = (Expression(str(number), Fraction(number)) for number in (0, 1))
    for left, relation in ((zero, "<"), (one, "<=")):
        absurd = replace(claim.formula, left=left, relation=relation, right=zero)
        effort = Effort(time.monotonic() + _PROVER_SECONDS, QUICK_CONDITIONS)
        if isinstance(prove(absurd, claim.family, effort), Proof):
            raise NoVerdict(f"{title_of(claim)} has no verdict: no case can meet its hypotheses")
