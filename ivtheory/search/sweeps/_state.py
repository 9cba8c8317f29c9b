"""How far a sweep has come, and the checkpoint that holds it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ivtheory._support import IVTheoryError, read_document, require_integer, write_document
from ivtheory.formats import network_from_json
from ivtheory.search.sweeps._chunk import Outcome
from ivtheory.search.sweeps._plan import Chunk, Family, SweepPlan
from ivtheory.search.sweeps._tally import Candidate, Tally, merged, tightest

_KIND, _VERSION = "sweep", 1


@dataclass
class FamilyState:
    """The first `done` chunks are in, and so are those `ahead`, which finished out of turn."""

    tallies: dict[str, Tally]
    done: int = 0
    ahead: set[int] = field(default_factory=set)


class State:
    def __init__(self, plan: SweepPlan) -> None:
        self.plan = plan
        self.nets = 0
        self.families = {f: FamilyState(dict.fromkeys(plan.claims, Tally())) for f in plan.shares}
        self.tightest: dict[str, list[Candidate]] = {name: [] for name in plan.claims}

    def has(self, chunk: Chunk) -> bool:
        state = self.families[chunk.family]
        return chunk.number < state.done or chunk.number in state.ahead

    def add(self, chunk: Chunk, outcome: Outcome) -> None:
        state = self.families[chunk.family]
        state.ahead.add(chunk.number)
        while state.done in state.ahead:
            state.ahead.remove(state.done)
            state.done += 1
        for name, (tally, candidates) in outcome.items():
            state.tallies[name] = merged([state.tallies[name], tally])
            self.tightest[name] = tightest([*self.tightest[name], *candidates])
        self.nets += chunk.nets

    def save(self, path: Path) -> None:
        families = [
            {
                "done": state.done,
                "ahead": sorted(state.ahead),
                "tallies": {name: vars(tally) for name, tally in state.tallies.items()},
            }
            for state in self.families.values()
        ]
        kept = {name: [c._asdict() for c in found] for name, found in self.tightest.items()}
        body = {"plan": asdict(self.plan), "families": families, "tightest": kept}
        write_document(path, body, kind=_KIND, version=_VERSION)

    @classmethod
    def load(cls, path: Path, plan: SweepPlan) -> "State":
        document = read_document(path, kind=_KIND, version=_VERSION)
        state = cls(plan)
        try:
            saved = SweepPlan(**document["plan"])
            if saved == plan:
                state._restore(document)
                return state
        except (IVTheoryError, AttributeError, KeyError, TypeError, ValueError) as error:
            raise IVTheoryError(
                f"{path} is damaged ({type(error).__name__}: {error}); delete it to start again"
            ) from error
        name, value = next(
            item for item in asdict(saved).items() if item not in asdict(plan).items()
        )
        text = ",".join(map(str, value)) if isinstance(value, tuple) else value
        differs = f"--{name} {text}"
        if name == "formula":
            differs = "no formula" if value is None else f'the formula "{value}"'
        raise IVTheoryError(
            f"{path} is of another sweep, with {differs}. Give the same options to resume it, or "
            "another --out"
        )

    def _restore(self, document: dict[str, Any]) -> None:
        for (family, share), entry in zip(
            self.plan.shares.items(), document["families"], strict=True
        ):
            done = require_integer(entry["done"], "done", least=0)
            ahead = {require_integer(n, "ahead", least=done + 1) for n in entry["ahead"]}
            size = family.chunk_size
            nets = min(share, done * size) + sum(min(size, share - n * size) for n in ahead)
            tallies = {name: _read_tally(entry["tallies"][name]) for name in self.plan.claims}
            if any(tally.nets != nets for tally in tallies.values()):
                raise ValueError(f"the counts for {family} do not add up")
            self.families[family] = FamilyState(tallies, done, ahead)
            self.nets += nets
        for name in self.plan.claims:
            self.tightest[name] = [self._read_candidate(c) for c in document["tightest"][name]]
            undefined = sum(state.tallies[name].undefined for state in self.families.values())
            if self.nets > undefined and not self.tightest[name]:
                raise ValueError(f"{name} has no tightest net")

    def _read_candidate(self, entry: dict[str, Any]) -> Candidate:
        family = Family(*entry["family"])
        if family not in self.families:
            raise ValueError("a tightest net is of no family in the sweep")
        network_from_json(entry["net"])
        place = require_integer(entry["place"], "place", least=0)
        return Candidate(
            bool(entry["violates"]), float(entry["ratio"]), family, place, entry["net"]
        )


def _read_tally(entry: dict[str, Any]) -> Tally:
    counts = entry["ties"], entry["apparent"], entry["violations"], entry.get("undefined", 0)
    ties, apparent, violations, undefined, *histogram = (
        require_integer(count, "a count", least=0) for count in (*counts, *entry["histogram"])
    )
    return Tally(tuple(histogram), ties, apparent, violations, float(entry["largest"]), undefined)
