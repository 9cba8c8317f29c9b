"""Checking a claim: on random cases, or on a saved one."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ivtheory._support import (
    IVTheoryError,
    PathLike,
    Progress,
    is_of_kind,
    read_document,
    require_integer,
    show,
)
from ivtheory.claims import CLAIMS, Case, Claim, Conjecture, claim_named
from ivtheory.proving import PROOF_KIND, PROOF_VERSION, proof_from_json
from ivtheory.search._budget import Budget
from ivtheory.search._case_json import read_value
from ivtheory.search._results import KIND, VERSION, CheckedCase, Result, checked_case
from ivtheory.search._search import search
from ivtheory.search._settling import settle, with_own_proof
from ivtheory.search._trials import as_case, comparisons_of


def check(
    claim: Claim | str,
    *,
    examples: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    start: Iterable[Any] = (),
    progress: Progress | None = None,
) -> Result:
    """Prove the claim, or search for a counterexample and shrink it.

    `claim` is a `Claim`, a formula, or the id of a built-in claim. Only a formula can be proved,
    and one that is proved is searched briefly, for its tightest case. The search ends after
    `examples` cases or after `seconds`; with neither, after the claim's own count. `start` lists
    cases to climb from. Finding no counterexample is evidence, not a proof. A check that raises,
    and a search with no valid case, raise `IVTheoryError`. `progress` is called with (done, in
    all), in cases, or in seconds if those are the only budget.
    """
    claim = _resolved(claim)
    if examples is None and seconds is None and not isinstance(claim, Conjecture):
        examples = claim.examples
    budget = Budget(examples, seconds, progress)
    seed, cases = require_integer(seed, "seed", least=0), _start_cases(claim, start)
    if isinstance(claim, Conjecture):
        return settle(claim, budget, seed, cases)
    return with_own_proof(search(claim, budget, seed, cases))


def replay(path: PathLike, *, claim: Claim | str | None = None) -> Result:
    """Check a saved case, or a saved proof, afresh. Nothing in the file is trusted.

    `claim` is by default the formula that the file holds, or the built-in claim that it names.
    """
    document = read_document(path, kind=KIND, version=VERSION, others={PROOF_KIND: PROOF_VERSION})
    if is_of_kind(document, PROOF_KIND):
        return _replay_proof(document, path, claim)
    name, saved = document.get("claim"), document.get("case")
    if not isinstance(name, str) or not isinstance(saved, dict):
        raise IVTheoryError(f'{path} needs "claim", an id, and "case", an object')
    if claim is None and "formula" not in document and name not in CLAIMS:
        raise IVTheoryError(
            f"{path} is for {show(name)}, which is no built-in claim. Say where it is defined: "
            "ivtheory verify mine.py --replay FILE, or ivtheory.replay(path, claim=your_claim)"
        )
    try:
        if claim is None and "formula" in document:
            claim = Conjecture.from_json(document["formula"])
        claim = _resolved(name if claim is None else claim)
        case = {key: read_value(value) for key, value in saved.items()}
        _require_arguments(claim, case, "its case")
        # The check gets a case of its own, as it may change it.
        comparisons = comparisons_of(claim, {key: read_value(x) for key, x in saved.items()})
    except IVTheoryError as error:
        raise IVTheoryError(f"cannot replay {path}: {error}") from error
    if not comparisons:
        raise IVTheoryError(f"cannot replay {path}: the check of {claim.id} rejects its case")
    return Result(claim, 1, checked_case(claim, case, comparisons))


def _replay_proof(document: Mapping[str, Any], path: PathLike, claim: Claim | str | None) -> Result:
    try:
        claim = Conjecture.from_json(document.get("formula")) if claim is None else _resolved(claim)
        if not isinstance(claim, Conjecture):
            raise IVTheoryError(f"a certificate proves a formula, and {claim.id} is not one")
        proof = proof_from_json(document, claim.formula, claim.family)
    except IVTheoryError as error:
        raise IVTheoryError(f"{path} is no proof: {error}") from error
    return Result(claim, 0, None, proof=proof)


def saved_claim(path: PathLike, claims: Sequence[Claim]) -> Claim:
    """The one of these claims that a saved case is for."""
    name = read_document(path, kind=KIND, version=VERSION).get("claim")
    for claim in claims:
        if claim.id == name:
            return claim
    ids = " or ".join(claim.id for claim in claims)
    raise IVTheoryError(f"{path} is for {show(name)}, and not for {ids}")


def _resolved(claim: object) -> Claim:
    if isinstance(claim, str):
        return claim_named(claim)
    if not isinstance(claim, Claim):
        raise IVTheoryError(f"claim is {show(claim)}, but must be a Claim, or a built-in one's id")
    return claim


def _require_arguments(claim: Claim, case: Case, name: str) -> None:
    try:
        inspect.signature(claim.check).bind(**case)
    except TypeError as error:
        raise IVTheoryError(f"{name} does not fit {claim.id}: {error}") from None


def _start_cases(claim: Claim, start: object) -> list[Case]:
    if not isinstance(start, Iterable) or isinstance(start, Mapping | str):
        raise IVTheoryError(f"start={show(start)} must be a list of cases, as in start=[case]")
    cases = [item.case if isinstance(item, CheckedCase) else as_case(claim, item) for item in start]
    for index, case in enumerate(cases):
        _require_arguments(claim, case, f"start[{index}]")
    return cases
