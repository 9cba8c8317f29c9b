"""How far a sweep has come, and the checkpoint that holds it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ivtheory._support import IVTheoryError, read_document, require_integer, write_document
from ivtheory.formulas import Stratum
from ivtheory.search._case_json import read_value
from ivtheory.search._options import difference
from ivtheory.search.sweeps._chunk import VALUES, Outcome
from ivtheory.search.sweeps._moments import Moments
from ivtheory.search.sweeps._plan import Chunk, SweepPlan, chunk_size
from ivtheory.search.sweeps._tally import Candidate, Tally, tightest

_KIND, _VERSION = "sweep", 2


@dataclass
class StratumState:
    """The first `done` chunks are in, and so are those `ahead`, which finished out of turn."""

    tallies: dict[str, Any]
    done: int = 0
    ahead: set[int] = field(default_factory=set)


class State:
    def __init__(self, plan: SweepPlan) -> None:
        self.plan = plan
        self.nets = 0
        self._names = list(plan.claims) or [VALUES]
        self._kind: type[Tally | Moments] = Tally if plan.claims else Moments
        self.strata = {
            stratum: StratumState(dict.fromkeys(self._names, self._kind()))
            for stratum in plan.shares
        }
        self.tightest: dict[str, list[Candidate]] = {name: [] for name in self._names}

    def has(self, chunk: Chunk) -> bool:
        state = self.strata[chunk.stratum]
        return chunk.number < state.done or chunk.number in state.ahead

    def add(self, chunk: Chunk, outcome: Outcome) -> None:
        state = self.strata[chunk.stratum]
        state.ahead.add(chunk.number)
        while state.done in state.ahead:
            state.ahead.remove(state.done)
            state.done += 1
        for name, (tally, candidates) in outcome.items():
            state.tallies[name] += tally
            self.tightest[name] = tightest([*self.tightest[name], *candidates])
        self.nets += chunk.nets

    def save(self, path: Path) -> None:
        families = [
            {
                "done": state.done,
                "ahead": sorted(state.ahead),
                "tallies": {name: tally.to_json() for name, tally in state.tallies.items()},
            }
            for state in self.strata.values()
        ]
        kept = {name: list(map(_candidate_json, found)) for name, found in self.tightest.items()}
        body = {"plan": self.plan.to_json(), "families": families, "tightest": kept}
        write_document(path, body, kind=_KIND, version=_VERSION)

    @classmethod
    def load(cls, path: Path, plan: SweepPlan) -> "State":
        document = read_document(path, kind=_KIND, version=_VERSION)
        state, wanted = cls(plan), plan.to_json()
        try:
            saved = SweepPlan.of(**document["plan"]).to_json()
            if saved == wanted:
                state._restore(document)
                return state
        except (
            IVTheoryError,
            ArithmeticError,
            AttributeError,
            LookupError,
            TypeError,
            ValueError,
        ) as error:
            raise IVTheoryError(
                f"{path} is damaged ({type(error).__name__}: {error}); delete it to start again"
            ) from error
        raise IVTheoryError(
            f"{path} is of another sweep, with {difference(saved, wanted)}. Give the same options "
            "to resume it, or another --out"
        )

    def _restore(self, document: dict[str, Any]) -> None:
        for (stratum, share), entry in zip(
            self.plan.shares.items(), document["families"], strict=True
        ):
            done = require_integer(entry["done"], "done", least=0)
            ahead = {require_integer(n, "ahead", least=done + 1) for n in entry["ahead"]}
            size = chunk_size(stratum)
            nets = min(share, done * size) + sum(min(size, share - n * size) for n in ahead)
            tallies = {name: self._kind.from_json(entry["tallies"][name]) for name in self._names}
            if any(tally.nets != nets for tally in tallies.values()):
                raise ValueError(f"the counts for {stratum} do not add up")
            self.strata[stratum] = StratumState(tallies, done, ahead)
            self.nets += nets
        for name in self.plan.claims:
            self.tightest[name] = [self._read_candidate(c) for c in document["tightest"][name]]
            if any(s.tallies[name].met for s in self.strata.values()) and not self.tightest[name]:
                raise ValueError(f"{name} has no tightest net")

    def _read_candidate(self, entry: dict[str, Any]) -> Candidate:
        (stratum,) = (s for s in self.strata if _label(s) == entry["family"])
        case = {"net": {"network": entry["net"]}} if "net" in entry else entry["case"]
        self.plan.family.member({name: read_value(value) for name, value in case.items()})
        place = require_integer(entry["place"], "place", least=0)
        return Candidate(bool(entry["violates"]), float(entry["ratio"]), stratum, place, case)


def _label(stratum: Stratum) -> list[object]:
    return [stratum.law, len(stratum.shape), max(stratum.shape)]


def _candidate_json(found: Candidate) -> dict[str, Any]:
    entry = found._asdict()
    return {"family": _label(entry.pop("stratum")), **entry}
