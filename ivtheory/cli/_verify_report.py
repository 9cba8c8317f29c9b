"""What `ivtheory verify` saves and says about each claim."""

import textwrap
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ivtheory._support import IVTheoryError, atomic_write
from ivtheory.algebra import brief
from ivtheory.cli._output import print_table, say, table_format

if TYPE_CHECKING:
    from ivtheory.claims import BuiltIn, Claim
    from ivtheory.search import CheckedCase, Result

_COLUMNS = ("claim", "statement", "expected", "verdict", "cases", "tightest ratio")
_WIDTH = 100
_INDENT = " " * 4


@dataclass(frozen=True)
class Report:
    """Plain data, which can leave a worker whatever the claim's cases are made of."""

    entry: dict[str, Any]
    as_expected: bool
    lines: list[tuple[str, str]]
    """Text, with its style."""
    notices: list[str]

    def say(self) -> None:
        for text, style in self.lines:
            say(text, style=style)


def report_on(
    result: "Result",
    out: Path | None,
    *,
    is_named: bool,
    replayed: Path | None = None,
    lean: bool = False,
) -> Report:
    """Also saves the counterexample in `out`, but never over the file that was replayed."""
    notices: list[str] = []
    files: list[Path] = []
    tightest = None if result.tightest is None else _case_json(result.tightest)
    if result.counterexample is not None and out is not None:
        from ivtheory.plots import plot_counterexample, save_figure

        case, plot = (out / f"{result.claim.id}.{suffix}" for suffix in ("json", "png"))
        if tightest is not None and "unsaved" in tightest:
            notices.append(f"{case} was not written: {tightest['unsaved']}")
        else:
            files.append(case)
            if replayed is None or case.resolve() != replayed.resolve():
                result.counterexample.save(case)
        save_figure(plot_counterexample(result), plot)
        files.append(plot)
        if lean:
            from ivtheory.lean import lean_theorem

            theorem = out / f"{result.claim.id}.lean"
            try:
                text = lean_theorem(result.claim, result.counterexample.case["net"])
            except IVTheoryError as error:
                notices.append(f"{theorem} was not written: {error}")
            else:
                with atomic_write(theorem) as stream:
                    stream.write(text.encode())
                files.append(theorem)
    lines = _lines(result, files)
    detailed = is_named or not result.as_expected
    return Report(
        _entry(result, tightest, files),
        result.as_expected,
        lines if detailed else lines[:1],
        notices,
    )


def _case_json(found: "CheckedCase") -> dict[str, Any]:
    from ivtheory.search import counterexample_to_json

    try:
        return counterexample_to_json(found)
    except IVTheoryError as error:
        return counterexample_to_json(replace(found, case={})) | {
            "case": None,
            "unsaved": str(error),
        }


def _built_in(claim: "Claim") -> "BuiltIn | None":
    """A user's altered copy of a built-in claim has none of its proofs."""
    from ivtheory.claims import CLAIMS

    return CLAIMS[claim.id] if CLAIMS.get(claim.id) is claim else None


def _entry(result: "Result", tightest: dict[str, Any] | None, files: list[Path]) -> dict[str, Any]:
    claim, proved = result.claim, _built_in(result.claim)
    proofs = (None, (), ()) if proved is None else (proved.written, proved.symbolic, proved.lean)
    return {
        "id": claim.id,
        "statement": claim.statement,
        "source": claim.source,
        "expected": claim.expected,
        "verdict": result.verdict,
        "examples": result.examples,
        "spent": dict(result.spent),
        "tightest_ratio": result.tightest_ratio,
        "tightest": tightest,
        "proofs": dict(zip(("written", "sympy", "lean"), proofs, strict=True)),
        "counterexample": None if result else tightest,
        "files": [str(path) for path in files],
    }


def _lines(result: "Result", files: list[Path]) -> list[tuple[str, str]]:
    """A headline, and then the detail."""
    from ivtheory.search import details, summary

    claim, proved = result.claim, _built_in(result.claim)
    surprise = "UNEXPECTED" if result or proved is not None else "REFUTED"
    mark, colour = ("ok", "green") if result.as_expected else (surprise, "red")
    detail = [(_wrapped(f"{claim.statement}  [{claim.source}; expected {claim.expected}]"), "")]
    detail += [(line, "" if result else "yellow") for line in details(result)]
    if files:
        detail.append((f"Saved {' and '.join(map(str, files))}", ""))
    if proved is not None:
        detail.append((_wrapped(_proofs(proved)), "dim"))
    headline = f"{mark}  {claim.id}: {summary(result)}", f"bold {colour}"
    return [headline, *((textwrap.indent(text, _INDENT), style) for text, style in detail)]


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH - len(_INDENT), break_on_hyphens=False)


def _proofs(claim: "BuiltIn") -> str:
    places = [claim.written]
    lean = f"Lean, in part ({claim.lean_covers})" if claim.lean_covers else "Lean"
    for tool, names in (("SymPy", claim.symbolic), (lean, claim.lean)):
        if names:
            places.append(f"{tool}: {', '.join(names)}")
    return f"{'Proved' if claim.expected == 'true' else 'Refuted'} in {'; '.join(places)}"


def _row(entry: dict[str, Any]) -> list[str]:
    ratio = entry["tightest_ratio"]
    words = (entry[key] for key in ("id", "statement", "expected", "verdict", "examples"))
    return [*map(str, words), "" if ratio is None else brief(ratio)]


def conclude(reports: list[Report], out: Path | None) -> None:
    entries = [report.entry for report in reports]
    surprises = [report.entry["id"] for report in reports if not report.as_expected]
    standing = [entry for entry in entries if entry["counterexample"] is None]
    if table_format():
        print_table(_COLUMNS, map(_row, entries))
    say()
    say(f"{len(entries) - len(surprises)} of {len(entries)} as expected.", style="bold")
    if surprises:
        say(f"Not as expected: {', '.join(surprises)}.", style="bold red")
    if any(entry["expected"] == "false" for entry in standing):
        say("A false claim can survive a short search; try more --examples or --seconds.")
    if standing:
        has_proofs = all(entry["proofs"]["written"] for entry in standing)
        rest = "; the proofs are in ivtheory's repository" if has_proofs else ", not a proof"
        say(f"Finding no counterexample is evidence{rest}.")
    if len(standing) < len(entries):
        hint = "Add --out DIR to save each counterexample, with a plot."
        say(hint if out is None else f"The counterexamples and their plots are in {out}.")
    if any(len(report.lines) == 1 for report in reports):
        say("Name a claim to see its statement, and its tightest case or its counterexample.")
