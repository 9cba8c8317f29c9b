"""The annealer's part in checking a conjecture."""

from collections.abc import Generator, Sequence

from ivtheory.claims import Case, Conjecture
from ivtheory.search.annealing._run import Objective
from ivtheory.search.annealing._schedule import News, anneal

# The batch evaluator is good to 1e-9, so a closeness this near 1 may be a tie.
_NOISE = 1e-8


def proposals(
    claim: Conjecture,
    *,
    nets: int | None,
    seconds: float | None,
    seed: int,
    start: Sequence[Case] = (),
    workers: int | None = None,
) -> Generator[News]:
    formula, family = claim.formula, claim.family
    enough = 1 - _NOISE if formula.is_strict else 1 + _NOISE
    objective, starts = (
        Objective(family, formula.closeness, enough, formula.hypotheses),
        family.starts(start),
    )
    yield from anneal(objective, starts, nets=nets, seconds=seconds, seed=seed, workers=workers)
