"""Checking a claim: on random cases, or on a saved one."""

import inspect
from collections.abc import Callable

from ivtheory._support import IVTheoryError, PathLike, read_document, require_integer, show
from ivtheory.claims import CLAIMS, Case, Claim, find_claim
from ivtheory.search._case_json import read_value
from ivtheory.search._results import KIND, VERSION, Counterexample, Result
from ivtheory.search._search import comparisons_of, ratio_of, search


def check(
    claim: Claim | str,
    *,
    examples: int | None = None,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Result:
    """Search up to `examples` random cases for a counterexample, and shrink the one found.

    `claim` is a `Claim`, or the id of a built-in one. `examples` is by default the claim's own.
    Finding no counterexample is evidence, not a proof. A check that raises, and a search with no
    valid case, raise `IVTheoryError`. `progress` is called with (cases done, cases in all).
    """
    claim = _resolved(claim)
    count = require_integer(claim.examples if examples is None else examples, "examples", least=1)
    return search(claim, count, require_integer(seed, "seed", least=0), progress)


def replay(path: PathLike, *, claim: Claim | str | None = None) -> Result:
    """Check a saved case afresh; the sides in the file are not trusted.

    `claim` is by default the built-in claim that the file names.
    """
    document = read_document(path, kind=KIND, version=VERSION)
    name, saved = document.get("claim"), document.get("case")
    if not isinstance(name, str) or not isinstance(saved, dict):
        raise IVTheoryError(f'{path} needs "claim", an id, and "case", an object')
    if claim is None and name not in CLAIMS:
        raise IVTheoryError(
            f"{path} is for {show(name)}, which is no built-in claim. Replay your own conjecture "
            "in Python: ivtheory.replay(path, claim=your_claim)"
        )
    claim = _resolved(name if claim is None else claim)
    try:
        case = {key: read_value(value) for key, value in saved.items()}
        _require_arguments(claim, case)
        comparisons = comparisons_of(claim, case)
    except IVTheoryError as error:
        raise IVTheoryError(f"cannot replay {path}: {error}") from error
    if not comparisons:
        raise IVTheoryError(f"cannot replay {path}: the check of {claim.id} rejects its case")
    for comparison in comparisons:
        if not comparison.holds:
            return Result(claim, 1, ratio_of(comparison), Counterexample(claim, case, comparison))
    return Result(claim, 1, ratio_of(comparisons[0]), None)


def _resolved(claim: object) -> Claim:
    if isinstance(claim, str):
        return find_claim(claim)
    if not isinstance(claim, Claim):
        raise IVTheoryError(f"claim is {show(claim)}, but must be a Claim, or a built-in one's id")
    return claim


def _require_arguments(claim: Claim, case: Case) -> None:
    try:
        inspect.signature(claim.check).bind(**case)
    except TypeError as error:
        raise IVTheoryError(f"its case does not fit {claim.id}: {error}") from None
