"""A whole sweep, from its plan to its findings."""

from dataclasses import dataclass
from pathlib import Path

from ivtheory._support import IVTheoryError, Progress, core_count, make_folder
from ivtheory.claims import Comparison
from ivtheory.formats import network_from_json
from ivtheory.networks import Network
from ivtheory.search._results import Counterexample
from ivtheory.search.sweeps._plan import Family, SweepPlan
from ivtheory.search.sweeps._state import State
from ivtheory.search.sweeps._swept import Swept
from ivtheory.search.sweeps._tally import Candidate, Tally, merged
from ivtheory.search.sweeps._workers import dask_workers, local_workers

CHECKPOINT = "sweep.json"

# A process takes longer to start than about this many small nets take to check.
_NETS_PER_PROCESS = 20_000


@dataclass(frozen=True)
class Finding:
    """One of the tightest nets, with both sides of the claim computed exactly."""

    family: Family
    net: Network
    comparison: Comparison


@dataclass(frozen=True)
class Sweep:
    """`tallies` and `tightest` are by claim. `resumed` counts the nets found in the checkpoint."""

    plan: SweepPlan
    tallies: dict[str, dict[Family, Tally]]
    tightest: dict[str, list[Finding]]
    resumed: int

    def total(self, name: str, *, law: str | None = None) -> Tally:
        return merged(t for family, t in self.tallies[name].items() if law in (None, family.law))

    def counterexample(self, name: str) -> Counterexample | None:
        swept = self.plan.claims[name]
        for found in self.tightest[name]:
            if not found.comparison.holds:
                return Counterexample(swept.claim, swept.case(found.net), found.comparison)
        return None

    def __bool__(self) -> bool:
        """Whether no claim was violated."""
        return not any(self.total(name).violations for name in self.tallies)


def run_sweep(
    plan: SweepPlan,
    *,
    folder: Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """Run the plan, or what a checkpoint in `folder` has left of it, and update that each chunk."""
    path = None if folder is None else make_folder(folder) / CHECKPOINT
    state = State.load(path, plan) if path is not None and path.exists() else State(plan)
    resumed = state.nets
    chunks = (chunk for chunk in plan.chunks() if not state.has(chunk))
    count = workers or _default_workers(plan)
    with local_workers(count) if scheduler is None else dask_workers(scheduler) as pool:
        for chunk, outcome in pool.outcomes(chunks):
            state.add(chunk, outcome)
            if path is not None:
                state.save(path)
            if progress is not None:
                progress(state.nets, plan.nets)
    return Sweep(
        plan,
        {name: {f: s.tallies[name] for f, s in state.families.items()} for name in plan.claims},
        {name: _findings(swept, state.tightest[name]) for name, swept in plan.claims.items()},
        resumed,
    )


def _default_workers(plan: SweepPlan) -> int:
    is_small = plan.nets <= _NETS_PER_PROCESS and max(plan.widths) * max(plan.depths) <= 32
    return 1 if is_small else core_count()


def _findings(swept: Swept, candidates: list[Candidate]) -> list[Finding]:
    findings = []
    for candidate in candidates:
        net = network_from_json(candidate.net)
        if (comparison := swept.comparison(net)) is not None:
            findings.append(Finding(candidate.family, net, comparison))
    if not findings:
        raise IVTheoryError(
            f"{swept.formula.text} has no verdict: it divides by zero or takes the root of a "
            "negative number, even on the tightest nets"
        )
    return findings
