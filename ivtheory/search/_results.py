"""What a search finds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal

from ivtheory._support import PathLike, Tabular, write_document
from ivtheory.algebra import PiecewiseLinear, brief, nearest_column
from ivtheory.claims import Case, Claim, Comparison, Conjecture
from ivtheory.proving import Proof, Unproved
from ivtheory.search._case_json import number_text, write_value
from ivtheory.search._case_text import case_text
from ivtheory.search._coverage import Coverage

KIND, VERSION = "counterexample", 1


@dataclass(frozen=True, repr=False)
class CheckedCase(Tabular):
    """A case, as the keyword arguments of the claim's check, and a comparison that it gave."""

    claim: Claim
    case: Case
    comparison: Comparison

    @property
    def functions(self) -> Mapping[str, PiecewiseLinear]:
        """The functions to draw: those that the comparison names, or else those of the case."""
        return self.comparison.functions or {
            name: value for name, value in self.case.items() if isinstance(value, PiecewiseLinear)
        }

    def save(self, path: PathLike) -> None:
        """Write the case as exact JSON, for `replay`."""
        write_document(path, counterexample_to_json(self), kind=KIND, version=VERSION)

    def __str__(self) -> str:
        return f"{self.comparison}\n{case_text(self.case)}"

    def __repr__(self) -> str:
        return f"<Case of {title_of(self.claim)}: {self.comparison}>"

    def _columns(self) -> dict[str, object]:
        return {
            "claim": [self.claim.id],
            "comparison": [str(self.comparison)],
            "case": [case_text(self.case)],
        }


class Counterexample(CheckedCase):
    """A case, and the comparison that it fails."""

    def __repr__(self) -> str:
        return f"<Counterexample to {title_of(self.claim)}: {self.comparison}>"


@dataclass(frozen=True, repr=False)
class Result(Tabular):
    """The outcome of checking `examples` cases, not counting those tried while shrinking.

    `tightest` is the counterexample, or else the case that came closest to breaking the claim's
    first comparison; an equality has none. `spent` counts the cases by how they came about.
    `coverage` says how many met the hypotheses, and how large they were; a replay has none.
    A formula with no counterexample has a `proof`, or else `unproved` says why it is open.
    """

    claim: Claim
    examples: int
    tightest: CheckedCase | None
    spent: Mapping[str, int] = field(default_factory=dict)
    seconds: float = field(default=0, compare=False)
    notices: tuple[str, ...] = ()
    coverage: Coverage | None = None
    proof: Proof | None = None
    unproved: Unproved | None = field(default=None, compare=False)

    @property
    def proved(self) -> bool:
        return self.proof is not None

    @property
    def counterexample(self) -> Counterexample | None:
        return self.tightest if isinstance(self.tightest, Counterexample) else None

    @property
    def tightest_ratio(self) -> Fraction | None:
        if self.tightest is None or self.tightest.comparison.relation == "==":
            return None
        return self.tightest.comparison.ratio

    @property
    def verdict(self) -> Literal["no-counterexample", "counterexample"]:
        return "no-counterexample" if self.counterexample is None else "counterexample"

    @property
    def as_expected(self) -> bool:
        return (self.counterexample is None) == (self.claim.expected == "true")

    def __bool__(self) -> bool:
        """Whether the claim survived, so that `assert check(claim)` fails on a counterexample."""
        return self.counterexample is None

    def __str__(self) -> str:
        return "\n".join([f"{title_of(self.claim)}: {summary(self)}", *details(self)])

    def __repr__(self) -> str:
        return f"<Result for {title_of(self.claim)}: {summary(self)}>"

    def _columns(self) -> dict[str, object]:
        found = self.tightest
        return {
            "claim": [self.claim.id],
            "expected": [self.claim.expected],
            "verdict": [self.verdict],
            "proved": [self.proved],
            "examples": [self.examples],
            "tightest_ratio": nearest_column([self.tightest_ratio]),
            "comparison": [None if found is None else str(found.comparison)],
            "case": [None if found is None else case_text(found.case)],
        }


def title_of(claim: Claim) -> str:
    """A formula's id has a checksum, which suits a file's name and nothing else."""
    return claim.statement if type(claim) is Conjecture else claim.id


def checked_case(claim: Claim, case: Case, comparisons: list[Comparison]) -> CheckedCase | None:
    """The case with the comparison that it fails, or else with its first, if that has a slack."""
    for comparison in comparisons:
        if not comparison.holds:
            return Counterexample(claim, case, comparison)
    return None if comparisons[0].relation == "==" else CheckedCase(claim, case, comparisons[0])


def summary(result: Result) -> str:
    count = f"{result.examples:,} case{'s' * (result.examples != 1)}"
    ratio = result.tightest_ratio
    if result.counterexample is None:
        tightest = "" if ratio is None else f"; tightest ratio {brief(ratio)}"
        if result.proof is not None and isinstance(result.claim, Conjecture):
            return f"proved {result.proof.covers}{tightest}"
        ending = "; proved" if result.proved else "; not proved" if result.unproved else ""
        return f"no counterexample in {count}{tightest}{ending}"
    return f"counterexample after {count}" + ("" if ratio is None else f"; ratio {brief(ratio)}")


def details(result: Result) -> list[str]:
    """The proof or why there is none, the counterexample or the tightest case, and the search."""
    lines = str(result.proof or why_open(result)).splitlines()
    if result.tightest is not None:
        lines += f"{'The tightest case: ' * bool(result)}{result.tightest}".splitlines()
    if spent := [f"{count:,} {phase}" for phase, count in result.spent.items() if count]:
        lines.append(f"Cases: {', '.join(spent)}")
    if result and not result.proved and result.coverage is not None:
        lines.append(str(result.coverage))
    return [*lines, *result.notices]


def why_open(result: Result) -> str:
    if (unproved := result.unproved) is None:
        return ""
    if unproved.factor is None:
        kind = (
            "past the prover's limits"
            if unproved.reason == "limit"
            else "outside what the prover covers"
        )
        return f"It is {kind}: {unproved.detail}."
    least = (
        ""
        if result.tightest_ratio is None
        else f", and the tightest case needs {brief(result.tightest_ratio)}"
    )
    return f"It is proved only with the larger side multiplied by {brief(unproved.factor)}{least}."


def counterexample_to_json(found: CheckedCase) -> dict[str, Any]:
    comparison = found.comparison
    return {
        "claim": found.claim.id,
        "statement": found.claim.statement,
        **({"formula": found.claim.to_json()} if isinstance(found.claim, Conjecture) else {}),
        "left": number_text(comparison.left),
        "relation": comparison.relation,
        "right": number_text(comparison.right),
        "labels": list(comparison.labels),
        "exact": list(comparison.exact),
        "case": {name: write_value(value) for name, value in found.case.items()},
    }
