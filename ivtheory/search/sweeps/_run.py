"""A whole sweep, from its plan to its findings."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ivtheory._support import make_folder
from ivtheory.claims import CLAIMS, Comparison
from ivtheory.formats import network_from_json
from ivtheory.networks import Network
from ivtheory.search._results import Counterexample
from ivtheory.search.sweeps._chunk import case_of, exact_comparison
from ivtheory.search.sweeps._plan import SWEPT, Family, Plan
from ivtheory.search.sweeps._state import State
from ivtheory.search.sweeps._tally import Candidate, Tally, merged
from ivtheory.search.sweeps._workers import core_count, run_locally, run_on_dask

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

    plan: Plan
    tallies: dict[str, dict[Family, Tally]]
    tightest: dict[str, list[Finding]]
    resumed: int

    def total(self, name: str, *, law: str | None = None) -> Tally:
        return merged(t for family, t in self.tallies[name].items() if law in (None, family.law))

    def counterexample(self, name: str) -> Counterexample | None:
        for found in self.tightest[name]:
            if not found.comparison.holds:
                return Counterexample(CLAIMS[name], case_of(found.net), found.comparison)
        return None


def run_sweep(
    plan: Plan,
    *,
    folder: Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Sweep:
    """Run the plan, or what a checkpoint in `folder` has left of it, and update that each chunk."""
    path = None if folder is None else make_folder(folder) / CHECKPOINT
    state = State.load(path, plan) if path is not None and path.exists() else State(plan)
    resumed = state.nets
    chunks = (chunk for chunk in plan.chunks() if not state.has(chunk))
    with ExitStack() as stack:
        if scheduler is None:
            outcomes = run_locally(chunks, workers or _default_workers(plan), stack)
        else:
            outcomes = run_on_dask(chunks, scheduler, stack)
        for chunk, outcome in outcomes:
            state.add(chunk, outcome)
            if path is not None:
                state.save(path)
            if progress is not None:
                progress(state.nets, plan.nets)
    return Sweep(
        plan,
        {name: {f: part.tallies[name] for f, part in state.families.items()} for name in SWEPT},
        {name: [_finding(name, found) for found in state.tightest[name]] for name in SWEPT},
        resumed,
    )


def _default_workers(plan: Plan) -> int:
    is_small = plan.nets <= _NETS_PER_PROCESS and max(plan.widths) * max(plan.depths) <= 32
    return 1 if is_small else core_count()


def _finding(name: str, candidate: Candidate) -> Finding:
    net = network_from_json(candidate.net)
    return Finding(candidate.family, net, exact_comparison(name, net))
