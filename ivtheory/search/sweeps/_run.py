"""A whole sweep, from its plan to its findings."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ivtheory._support import (
    IVTheoryError,
    PathLike,
    Progress,
    core_count,
    make_folder,
    require_integer,
)
from ivtheory.formats import save_network
from ivtheory.proving import QUICK_CONDITIONS, Effort, Proof, prove
from ivtheory.search._case_json import read_value
from ivtheory.search._coverage import LEAST_SHARE, is_trivial
from ivtheory.search._results import CheckedCase
from ivtheory.search.sweeps._chunk import VALUES
from ivtheory.search.sweeps._plan import SweepPlan
from ivtheory.search.sweeps._results import Averages, Finding, Sweep
from ivtheory.search.sweeps._state import State
from ivtheory.search.sweeps._swept import Swept
from ivtheory.search.sweeps._tally import Candidate
from ivtheory.search.sweeps._workers import dask_workers, local_workers

CHECKPOINT = "sweep.json"

# A process takes longer to start than about this many small nets take to check.
_NETS_PER_PROCESS = 20_000
_PROVER_SECONDS = 30
_WORK_PER_SAVING = 20
"""Saving the checkpoint takes at most one part in this many of the time."""


def sweep(
    formula: str | None = None,
    *,
    nets: int = 200_000,
    laws: Sequence[str] | None = None,
    seed: int = 0,
    out: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **family: Any,
) -> Sweep | Averages:
    """Test a formula on many random cases, or average an expression over them.

    With no formula, test Theorem 4.9, the path ceiling and the spectral limit. The other keywords
    are those of `conjecture`. The folder `out` gets the tightest cases, and a checkpoint from which
    the same call resumes.
    """
    plan = SweepPlan.of(formula, nets=nets, laws=laws, seed=seed, **family)
    return run_sweep(plan, folder=out, workers=workers, scheduler=scheduler, progress=progress)


def run_sweep(
    plan: SweepPlan,
    *,
    folder: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Sweep | Averages:
    """Run the plan, or what a checkpoint in `folder` has left of it, and keep that up to date."""
    if workers is not None and scheduler is not None:
        raise IVTheoryError("--workers counts local processes, so it cannot go with --scheduler")
    count = (
        _default_workers(plan) if workers is None else require_integer(workers, "workers", least=1)
    )
    path = None if folder is None else make_folder(folder) / CHECKPOINT
    state = State.load(path, plan) if path is not None and path.exists() else State(plan)
    resumed, next_saving = state.nets, 0.0
    chunks = (chunk for chunk in plan.chunks() if not state.has(chunk))
    with local_workers(count) if scheduler is None else dask_workers(scheduler) as pool:
        for chunk, outcome in pool.outcomes(chunks):
            state.add(chunk, outcome)
            now = time.monotonic()
            if path is not None and (now >= next_saving or state.nets == plan.nets):
                state.save(path)
                next_saving = now + _WORK_PER_SAVING * (time.monotonic() - now)
            if progress is not None:
                progress(state.nets, plan.nets)
    if not plan.claims:
        moments = {stratum: part.tallies[VALUES] for stratum, part in state.strata.items()}
        if not any(found.met for found in moments.values()):
            raise IVTheoryError(f"{plan.formula} has no value on any {plan.noun} that was drawn")
        return Averages(plan, moments, resumed)
    found = Sweep(
        plan,
        {name: {s: part.tallies[name] for s, part in state.strata.items()} for name in plan.claims},
        {name: _findings(swept, state.tightest[name]) for name, swept in plan.claims.items()},
        resumed,
    )
    _require_verdicts(found)
    if path is not None:
        _save_cases(found, path.parent)
    return _with_ties_settled(found)


def _default_workers(plan: SweepPlan) -> int:
    is_small = all(sum(stratum.shape) <= 32 for stratum in plan.shares)
    return 1 if is_small and plan.nets <= _NETS_PER_PROCESS else core_count()


def _findings(swept: Swept, candidates: list[Candidate]) -> list[Finding]:
    findings = []
    for candidate in candidates:
        case = {name: read_value(value) for name, value in candidate.case.items()}
        if (comparison := swept.comparison(case)) is not None:
            findings.append(Finding(candidate.stratum, case, comparison))
    return sorted(findings, key=lambda found: found.comparison.holds)


def _require_verdicts(found: Sweep) -> None:
    for name, swept in found.plan.claims.items():
        total, why = found.total(name), None
        if not found.tightest[name] or total.met < LEAST_SHARE * total.nets:
            why = (
                f"only {total.met:,} of {total.nets:,} {found.plan.noun}s gave it a value. The "
                "rest fail a hypothesis, divide by zero or take the root of a negative number"
            )
        elif (
            swept.formula.hypotheses
            and all(is_trivial(x.case, [x.comparison]) for x in found.tightest[name])
            and total.histogram[0] == total.nets
        ):
            why = "its hypotheses left only ratios of 0, and the tightest cases were constant"
        if why and not found.violations(name)[0]:
            raise IVTheoryError(f"{swept.formula.text} has no verdict: {why}")


def _with_ties_settled(found: Sweep) -> Sweep:
    """A proof for the whole family settles at once every tie that was not checked."""
    tallies, settled = dict(found.tallies), []
    for name, swept in found.plan.claims.items():
        least, most = found.violations(name)
        effort = Effort(time.monotonic() + _PROVER_SECONDS, QUICK_CONDITIONS)
        if least == 0 < most and isinstance(prove(swept.formula, found.plan.family, effort), Proof):
            tallies[name] = {s: replace(tally, undecided=0) for s, tally in tallies[name].items()}
            settled.append(name)
    return replace(found, tallies=tallies, settled_by_proof=tuple(settled))


def _save_cases(found: Sweep, folder: Path) -> None:
    for name, findings in found.tightest.items():
        for rank, finding in enumerate(findings, start=1):
            path = folder / f"tightest-{name}-{rank}.json"
            if finding.case.keys() == {"net"}:
                save_network(finding.case["net"], path)
            else:
                claim = found.plan.claims[name].claim
                CheckedCase(claim, finding.case, finding.comparison).save(path)
        if (counterexample := found.counterexample(name)) is not None:
            counterexample.save(folder / f"violation-{name}.json")
