"""What a sweep finds: of claims, or of an expression."""

from dataclasses import dataclass

from ivtheory._support import Tabular, require_choice
from ivtheory.claims import Case, Comparison
from ivtheory.formulas import Stratum
from ivtheory.search._results import Counterexample
from ivtheory.search.sweeps._moments import Moments
from ivtheory.search.sweeps._plan import SweepPlan
from ivtheory.search.sweeps._tally import Tally

QUANTILES = (0, 0.05, 0.25, 0.5, 0.75, 0.95, 1)


@dataclass(frozen=True)
class Finding:
    """One of the tightest cases, with both sides of the claim computed exactly."""

    stratum: Stratum
    case: Case
    comparison: Comparison


@dataclass(frozen=True, repr=False)
class Sweep(Tabular):
    """`tallies` and `tightest` are by claim. `resumed` counts the cases found in the checkpoint.

    `settled_by_proof` names the claims whose unchecked ties a proof has shown to be no violations.
    A method that takes the `name` of a claim needs none if one formula was swept.
    """

    plan: SweepPlan
    tallies: dict[str, dict[Stratum, Tally]]
    tightest: dict[str, list[Finding]]
    resumed: int
    settled_by_proof: tuple[str, ...] = ()

    def total(self, name: str | None = None, *, law: str | None = None) -> Tally:
        tallies = self.tallies[self._named(name)]
        return sum((t for stratum, t in tallies.items() if law in (None, stratum.law)), Tally())

    def violations(self, name: str | None = None) -> tuple[int, int]:
        """The least and the most that the count of violations can be."""
        total = self.total(name)
        found = sum(not x.comparison.holds for x in self.tightest[self._named(name)])
        least = max(total.violations, found)
        return least, max(least, total.violations + total.undecided)

    def counterexample(self, name: str | None = None) -> Counterexample | None:
        swept = self.plan.claims[self._named(name)]
        for found in self.tightest[self._named(name)]:
            if not found.comparison.holds:
                return Counterexample(swept.claim, swept.case(found.case), found.comparison)
        return None

    def _named(self, name: str | None) -> str:
        if name is None and len(self.tallies) == 1:
            return next(iter(self.tallies))
        return require_choice(name, "name", self.tallies)

    def __bool__(self) -> bool:
        """Whether no violation was found."""
        return not any(self.violations(name)[0] for name in self.tallies)

    def __repr__(self) -> str:
        counts = (
            f"{self.plan.formula or name} has {range_text(*self.violations(name))} violations"
            for name in self.tallies
        )
        return f"<Sweep of {self.plan.nets:,} {self.plan.noun}s: {'; '.join(counts)}>"

    def _columns(self) -> dict[str, object]:
        return _by_column(
            [
                {"claim": self.plan.formula or name, **stratum.to_json(), **tally_figures(tally)}
                for name, tallies in self.tallies.items()
                for stratum, tally in tallies.items()
            ]
        )


@dataclass(frozen=True, repr=False)
class Averages(Tabular):
    """The `Moments` of an expression in each of the `families`, as float64 estimates."""

    plan: SweepPlan
    families: dict[Stratum, Moments]
    resumed: int

    def __repr__(self) -> str:
        plan, count = self.plan, len(self.families)
        return f"<Averages of {plan.formula} over {plan.nets:,} {plan.noun}s in {count} families>"

    def _columns(self) -> dict[str, object]:
        return _by_column(
            [
                {
                    **stratum.to_json(),
                    "nets": found.nets,
                    "undefined": found.undefined,
                    "mean": found.mean,
                    **dict(zip(("mean_low", "mean_high"), found.confidence_interval, strict=True)),
                    **{f"{share:.0%}": found.quantile(share) for share in QUANTILES},
                }
                for stratum, found in self.families.items()
            ]
        )


def tally_figures(tally: Tally) -> dict[str, object]:
    return {
        "nets": tally.nets,
        "apparent_violations": tally.apparent,
        "violations": tally.violations,
        "violations_at_most": tally.violations + tally.undecided,
        "ties": tally.ties,
        "undefined": tally.undefined,
        "median_ratio": tally.quantile(0.5),
        "largest_ratio": tally.largest,
    }


def range_text(least: int, most: int) -> str:
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def _by_column(rows: list[dict[str, object]]) -> dict[str, object]:
    return {key: [row[key] for row in rows] for key in rows[0]}
