"""One chunk of a sweep: floats screen every case, and exact arithmetic judges the suspects."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from ivtheory._support import LimitError
from ivtheory.algebra import Floats, to_float
from ivtheory.claims import Case
from ivtheory.formulas import Batch, Expression, Population
from ivtheory.linalg import Undefined
from ivtheory.networks import WEIGHT_LAWS
from ivtheory.search._case_json import write_value
from ivtheory.search.sweeps._moments import Moments
from ivtheory.search.sweeps._plan import Chunk, chunk_size
from ivtheory.search.sweeps._swept import Swept
from ivtheory.search.sweeps._tally import BINS_PER_UNIT, KEPT, LAST_BIN, Candidate, Tally

Outcome: TypeAlias = dict[str, tuple[Any, list[Candidate]]]
"""For each claim, its `Tally` and tightest cases. For an expression, its `Moments` under VALUES."""

VALUES = "values"

# The batch evaluator is good to 1e-9. Ratios are rounded past that, so that a tie reads as 1.
_ERROR, _DECIMALS = 1e-9, 8
_NEARLY_MET = -1e-5
# Sharp claims tie on a tenth of small nets, and an exact check costs as much as 200 in floats.
_TIES_CHECKED_IN_A_SWEEP = 5000


def run_chunk(chunk: Chunk) -> Outcome:
    plan, population = chunk.plan, draw_chunk(chunk)
    case_at = cache(lambda index: plan.family.case([array[index] for array in population]))
    batch = plan.family.batch(population, quick=False)
    if isinstance(plan.statement, Expression):
        return {VALUES: (Moments.of(_values(plan.statement, batch, case_at, chunk)), [])}
    return {
        name: judge(swept, *_screened(swept, batch), case_at, chunk)
        for name, swept in plan.claims.items()
    }


def draw_chunk(chunk: Chunk) -> Population:
    law, shape, _ = chunk.stratum
    key = WEIGHT_LAWS.index(law), len(shape), max(shape), chunk.number
    random = np.random.default_rng(np.random.SeedSequence(chunk.plan.seed, spawn_key=key))
    return chunk.plan.family.sample(chunk.stratum, random, chunk.nets)


def _values(
    expression: Expression, batch: Batch, case_at: Callable[[int], Case], chunk: Chunk
) -> Floats:
    """A case that floats give no value is computed exactly, unless it fails a hypothesis."""
    values = np.array(expression.floats(batch))
    with np.errstate(all="ignore"):
        unknown = np.isnan(values) & ~(batch.shortfall(expression.hypotheses) > -_NEARLY_MET)
    for index in np.flatnonzero(unknown).tolist():
        member = chunk.plan.family.member(case_at(index))
        with suppress(Undefined):
            if member.meets(expression.hypotheses):
                values[index] = to_float(member.value(expression.term).low)
    if np.isinf(values).any():
        raise LimitError(f"{expression.text} is too large for a float on some {chunk.plan.noun}s")
    return values


def _screened(swept: Swept, batch: Batch) -> tuple[Floats, Any]:
    """Each case's closeness, and whether errors in its measures could put that on either side of 1.

    A formula may magnify those errors without limit, as `abs(I - V)` does, so it is tried on
    measures that are off by as much as they may be.
    """
    found = swept.formula.closeness(batch) * np.ones(len(batch))
    is_close = (np.round(found, _DECIMALS) == 1) | ((found > _NEARLY_MET) & (found < 0))
    with np.errstate(all="ignore"):
        for other in map(swept.formula.closeness, batch.with_errors(_ERROR)):
            shift = np.abs(np.log(other / found))
            is_close |= (other >= 1) != (found >= 1)
            is_close |= np.isfinite(shift) & (np.abs(np.log(found)) <= 2 * shift)
    return found, is_close


def judge(
    swept: Swept, closeness: Floats, is_close: Any, case_at: Callable[[int], Case], chunk: Chunk
) -> tuple[Tally, list[Candidate]]:
    """Floats only choose the cases that are checked exactly, and those left open are counted.

    Every case that seems to break the claim is checked, even one that floats give no value. So are
    the closest calls, and if one of those is a violation, all the others.
    """
    least = np.where(closeness > 0, 10.0**-_DECIMALS, 0)
    ratios = np.maximum(np.round(closeness, _DECIMALS), least)
    apparent = ~(ratios < 1 if swept.formula.is_strict else ratios <= 1)
    undefined, undecided = closeness < 0, is_close | apparent
    violates, checked = np.zeros((2, chunk.nets), dtype=np.bool_)

    def check(indices: Any) -> None:
        for index in indices[~checked[indices]].tolist():
            checked[index] = True
            try:
                found = swept.comparison(case_at(index))
            except LimitError:
                undecided[index], ratios[index] = True, 0
                continue
            undefined[index] = found is None
            undecided[index] = found is not None and not found.is_decided
            if found is None:
                ratios[index] = 0
            elif found.holds:
                ratios[index] = round(float(min(found.ratio or 0, 1)), _DECIMALS)
            else:
                violates[index], ratios[index] = True, np.fmax(ratios[index], 1)

    check(np.flatnonzero(apparent))
    close = np.flatnonzero(is_close & ~apparent)
    share = _TIES_CHECKED_IN_A_SWEEP / chunk.plan.nets if chunk.plan.formula else 0
    check(close[np.argsort(-closeness[close])[: KEPT + math.ceil(share * chunk.nets)]])
    if violates[close].any():
        check(close)
    scaled = np.round(np.minimum(ratios, LAST_BIN / BINS_PER_UNIT) * BINS_PER_UNIT, _DECIMALS)
    tally = Tally(
        tuple(np.bincount(np.ceil(scaled).astype(np.intp)).tolist()),
        int(np.count_nonzero(ratios == 1)),
        int(np.count_nonzero((apparent | violates) & ~undefined)),
        int(np.count_nonzero(violates)),
        float(ratios.max()),
        int(np.count_nonzero(undefined)),
        int(np.count_nonzero(undecided)),
    )
    unfit = undefined | (undecided & (ratios == 0))
    start = chunk.number * chunk_size(chunk.stratum)
    return tally, [
        Candidate(
            bool(violates[index]),
            float(ratios[index]),
            chunk.stratum,
            start + index,
            {name: write_value(value) for name, value in case_at(index).items()},
        )
        for index in np.lexsort((unfit, -ratios, ~violates))[:KEPT].tolist()
        if not unfit[index]
    ]
