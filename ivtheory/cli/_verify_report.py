"""What `ivtheory verify` saves and says about each claim."""

import textwrap
from collections import Counter
from dataclasses import asdict, dataclass, replace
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
    is_built_in: bool

    def say(self) -> None:
        for text, style in self.lines:
            say(text, style=style)


@dataclass(frozen=True)
class Saving:
    """Where a counterexample goes, and in which forms."""

    out: Path | None
    plot_format: str
    lean: bool


def report_on(
    result: "Result", saving: Saving, *, is_named: bool, replayed: Path | None = None
) -> Report:
    """Also saves the counterexample, but never over the file that was replayed."""
    out = saving.out
    notices: list[str] = []
    files: list[Path] = []
    tightest = None if result.tightest is None else _case_json(result.tightest)
    if result.counterexample is not None and out is not None:
        from ivtheory.plots import plot_counterexample, save_figure

        case, plot = (
            out / f"{result.claim.id}.{suffix}" for suffix in ("json", saving.plot_format)
        )
        if tightest is not None and "unsaved" in tightest:
            notices.append(f"{case} was not written: {tightest['unsaved']}")
        else:
            files.append(case)
            if replayed is None or case.resolve() != replayed.resolve():
                result.counterexample.save(case)
        save_figure(plot_counterexample(result), plot)
        files.append(plot)
        if saving.lean:
            from ivtheory.lean import lean_counterexample

            theorem = out / f"{result.claim.id}.lean"
            try:
                text = lean_counterexample(result.claim, result.counterexample.case)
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
        _built_in(result.claim) is not None,
    )


def report_failure(claim: "Claim", error: Exception) -> Report:
    """A claim that could not be judged, among others that go on."""
    from ivtheory.search import title_of

    entry = _about(claim) | {"verdict": None, "error": str(error), "examples": 0}
    entry |= dict.fromkeys(["spent", "coverage", "tightest_ratio", "tightest", "counterexample"])
    lines = [
        (f"NO VERDICT  {title_of(claim)}", "bold red"),
        (textwrap.indent(str(error), _INDENT), ""),
    ]
    return Report(entry | {"files": []}, False, lines, [], _built_in(claim) is not None)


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


def _about(claim: "Claim") -> dict[str, Any]:
    proved = _built_in(claim)
    proofs = (None, (), ()) if proved is None else (proved.written, proved.symbolic, proved.lean)
    return {
        "id": claim.id,
        "statement": claim.statement,
        "source": claim.source,
        "expected": claim.expected,
        "proofs": dict(zip(("written", "sympy", "lean"), proofs, strict=True)),
    }


def _entry(result: "Result", tightest: dict[str, Any] | None, files: list[Path]) -> dict[str, Any]:
    return _about(result.claim) | {
        "verdict": result.verdict,
        "examples": result.examples,
        "spent": dict(result.spent),
        "coverage": None if result.coverage is None else asdict(result.coverage),
        "tightest_ratio": result.tightest_ratio,
        "tightest": tightest,
        "counterexample": None if result else tightest,
        "files": [str(path) for path in files],
    }


def _lines(result: "Result", files: list[Path]) -> list[tuple[str, str]]:
    """A headline, and then the detail."""
    from ivtheory.search import details, summary, title_of

    claim, proved = result.claim, _built_in(result.claim)
    surprise = "UNEXPECTED" if result or proved is not None else "REFUTED"
    mark, colour = ("ok", "green") if result.as_expected else (surprise, "red")
    about = f"{claim.statement}  [{claim.source}; expected {claim.expected}]"
    detail = [(_wrapped(about if title_of(claim) == claim.id else f"This is {claim.source}."), "")]
    detail += [(line, "" if result else "yellow") for line in details(result)]
    if files:
        detail.append((f"Saved {' and '.join(map(str, files))}", ""))
    if proved is not None:
        detail.append((_wrapped(_proofs(proved)), "dim"))
    headline = f"{mark}  {title_of(claim)}: {summary(result)}", f"bold {colour}"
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
    words = (entry[key] for key in ("id", "statement", "expected"))
    verdict, cases = entry["verdict"] or "no verdict", str(entry["examples"])
    return [*words, verdict, cases, "" if ratio is None else brief(ratio)]


def _tally(reports: list[Report]) -> list[tuple[str, str]]:
    """Built-in claims have verdicts to live up to. For a user's own, either one is an answer."""
    known = [report for report in reports if report.is_built_in]
    own = Counter(report.entry["verdict"] for report in reports if not report.is_built_in)
    lines = []
    if known:
        surprises = [report.entry["id"] for report in known if not report.as_expected]
        lines.append((f"{len(known) - len(surprises)} of {len(known)} as expected.", "bold"))
        if surprises:
            lines.append((f"Not as expected: {', '.join(surprises)}.", "bold red"))
    if own.total() > 1:
        words = {
            "counterexample": "refuted",
            "no-counterexample": "not refuted",
            None: "with no verdict",
        }
        counts = (f"{own[verdict]} {word}" for verdict, word in words.items() if own[verdict])
        lines.append((f"Of {own.total()} claims: {', '.join(counts)}.", "bold"))
    elif own["counterexample"]:
        lines.append(("The claim is false: its counterexample was checked exactly.", "bold"))
    return lines


def conclude(reports: list[Report], out: Path | None) -> None:
    entries = [report.entry for report in reports]
    standing = [entry for entry in entries if entry["verdict"] == "no-counterexample"]
    if table_format():
        print_table(_COLUMNS, map(_row, entries))
    say()
    for text, style in _tally(reports):
        say(text, style=style)
    if any(entry["expected"] == "false" for entry in standing):
        say("A false claim can survive a short search; try more --examples or --seconds.")
    if standing:
        has_proofs = all(entry["proofs"]["written"] for entry in standing)
        rest = "; the proofs are in ivtheory's repository" if has_proofs else ", not a proof"
        say(f"Finding no counterexample is evidence{rest}.")
    if any(entry["counterexample"] for entry in entries):
        hint = "Add --out DIR to save each counterexample, with a plot."
        say(hint if out is None else f"The counterexamples and their plots are in {out}.")
    if any(len(report.lines) == 1 for report in reports):
        say("Name a claim to see its statement, and its tightest case or its counterexample.")
