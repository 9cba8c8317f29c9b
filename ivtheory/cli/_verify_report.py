"""What `ivtheory verify` saves and says about each claim."""

import textwrap
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ivtheory._support import IVTheoryError, Notation, atomic_write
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
    row: list[str]

    def say(self) -> None:
        for text, style in self.lines:
            say(text, style=style)


@dataclass(frozen=True)
class Saving:
    """Where a counterexample or a proof goes, and in which forms."""

    out: Path | None
    plot_format: str
    lean: bool


def report_on(
    result: "Result", saving: Saving, *, is_named: bool, replayed: Path | None = None
) -> Report:
    """Also saves the counterexample or the proof, but never over the file that was replayed."""
    notices: list[str] = []
    files: list[Path] = []
    tightest = None if result.tightest is None else _case_json(result.tightest)
    if saving.out is not None and (is_named or not result or _built_in(result.claim) is None):
        for suffix, write in _writers(result, saving).items():
            path = saving.out / f"{result.claim.id}.{suffix}"
            if suffix == "json" and tightest is not None and "unsaved" in tightest:
                notices.append(f"{path} was not written: {tightest['unsaved']}")
                continue
            try:
                if replayed is None or path.resolve() != replayed.resolve():
                    write(path)
                files.append(path)
            except _UnstatedError as error:
                notices.append(f"{path} was not written: {error}")
    lines = _lines(result, files)
    detailed = is_named or not result.as_expected
    entry = _entry(result, tightest, files)
    return Report(
        entry,
        result.as_expected,
        lines if detailed else lines[:1],
        notices,
        _built_in(result.claim) is not None,
        _row(result.claim, entry),
    )


class _UnstatedError(Exception):
    pass


def _writers(result: "Result", saving: Saving) -> dict[str, Callable[[Path], None]]:
    """How to write each file, by the end of its name."""
    found, proof = result.counterexample, result.proof

    def draw(path: Path) -> None:
        from ivtheory.plots import plot_counterexample, save_figure

        save_figure(plot_counterexample(result), path)

    def state_in_lean(path: Path) -> None:
        from ivtheory.lean import lean_counterexample, lean_proof

        try:
            if found is not None:
                text = lean_counterexample(result.claim, found.case)
            elif proof is not None:
                text = lean_proof(proof)
            else:
                raise IVTheoryError("there is neither a proof nor a counterexample")
        except IVTheoryError as error:
            raise _UnstatedError(error) from None
        _write_text(path, text)

    writers: dict[str, Callable[[Path], None]] = {}
    if found is not None:
        writers = {"json": found.save, saving.plot_format: draw}
    elif proof is not None:
        writers = {"proof.json": proof.save, "tex": lambda path: _write_text(path, proof.latex())}
    return writers | ({"lean": state_in_lean} if saving.lean else {})


def _write_text(path: Path, text: str) -> None:
    with atomic_write(path) as stream:
        stream.write(text.encode())


def report_failure(claim: "Claim", error: Exception) -> Report:
    """A claim that could not be judged, among others that go on."""
    from ivtheory.search import title_of

    entry = _about(claim) | {"verdict": None, "proved": False, "error": str(error), "examples": 0}
    entry |= dict.fromkeys(["proof", "open"])
    entry |= dict.fromkeys(["spent", "coverage", "tightest_ratio", "tightest", "counterexample"])
    lines = [
        (f"NO VERDICT  {title_of(claim)}", "bold red"),
        (textwrap.indent(str(error), _INDENT), ""),
    ]
    is_built_in = _built_in(claim) is not None
    return Report(entry | {"files": []}, False, lines, [], is_built_in, _row(claim, entry))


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


def _is_a_question(claim: "Claim") -> bool:
    """Whether either verdict is an answer, as the claim has none to live up to."""
    return _built_in(claim) is None and claim.expected == "true"


def _about(claim: "Claim") -> dict[str, Any]:
    from ivtheory.claims import Conjecture

    proved = _built_in(claim)
    proofs = (None, (), ()) if proved is None else (proved.written, proved.symbolic, proved.lean)
    is_ours = proved is not None or type(claim) is Conjecture
    return {
        "id": claim.id,
        "statement": Notation(claim.statement) if is_ours else claim.statement,
        "source": claim.source,
        "expected": claim.expected,
        "proofs": dict(zip(("written", "sympy", "lean"), proofs, strict=True)),
    }


def _entry(result: "Result", tightest: dict[str, Any] | None, files: list[Path]) -> dict[str, Any]:
    proof = result.proof
    return _about(result.claim) | {
        "verdict": result.verdict,
        "proved": result.proved,
        "proof": proof and {"covers": proof.covers, "text": str(proof), "latex": proof.latex()},
        "open": result.unproved and asdict(result.unproved),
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
    mark, colour = ("ok", "green") if result.as_expected else ("UNEXPECTED", "red")
    if _is_a_question(claim):
        mark = _outcome(result.verdict, result.proved).upper()
        colour = {"PROVED": "green", "REFUTED": "red", "OPEN": "yellow"}[mark]
    about = f"{claim.statement}  [{claim.source}; expected {claim.expected}]"
    detail = [(_wrapped(about if title_of(claim) == claim.id else f"This is {claim.source}."), "")]
    if result.proved and proved is None:
        detail.clear()
    detail += [(line, "" if result else "yellow") for line in details(result)]
    if files:
        detail.append((f"Saved {' and '.join(map(str, files))}", ""))
    if proved is not None:
        detail.append((_wrapped(_proofs(proved)), "dim"))
    headline = f"{mark}  {title_of(claim)}: {summary(result)}", f"bold {colour}"
    return [headline, *((textwrap.indent(text, _INDENT), style) for text, style in detail)]


def _outcome(verdict: str | None, is_proved: bool) -> str:
    if verdict is None:
        return "with no verdict"
    return "proved" if is_proved else "refuted" if verdict == "counterexample" else "open"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH - len(_INDENT), break_on_hyphens=False)


def _proofs(claim: "BuiltIn") -> str:
    places = [claim.written]
    lean = f"Lean, in part ({claim.lean_covers})" if claim.lean_covers else "Lean"
    for tool, names in (("SymPy", claim.symbolic), (lean, claim.lean)):
        if names:
            places.append(f"{tool}: {', '.join(names)}")
    return f"{'Proved' if claim.expected == 'true' else 'Refuted'} in {'; '.join(places)}"


def _row(claim: "Claim", entry: dict[str, Any]) -> list[str]:
    """A typed formula has no name, and only a claim that was given a verdict expects one."""
    from ivtheory.claims import LITERATURE
    from ivtheory.search import title_of

    verdict, ratio = entry["verdict"], entry["tightest_ratio"]
    # A built-in claim's row gives the search's verdict, as its proof is known beforehand.
    if verdict and _built_in(claim) is None:
        verdict = _outcome(verdict, entry["proved"])
    return [
        claim.id if title_of(claim) == claim.id else "",
        entry["statement"],
        "" if _is_a_question(claim) and claim not in LITERATURE.values() else claim.expected,
        verdict or "no verdict",
        str(entry["examples"]),
        "" if ratio is None else brief(ratio),
    ]


def _print_rows(reports: list[Report]) -> None:
    columns = zip(_COLUMNS, *(report.row for report in reports), strict=True)
    headers, *rows = zip(*(column for column in columns if any(column[1:])), strict=True)
    print_table(headers, rows)


def _tally(reports: list[Report]) -> list[tuple[str, str]]:
    """Built-in claims have verdicts to live up to. For a user's own, either one is an answer."""
    known = [report for report in reports if report.is_built_in]
    entries = (report.entry for report in reports if not report.is_built_in)
    own = Counter(_outcome(entry["verdict"], entry["proved"]) for entry in entries)
    lines = []
    if known:
        surprises = [report.entry["id"] for report in known if not report.as_expected]
        lines.append((f"{len(known) - len(surprises)} of {len(known)} as expected.", "bold"))
        if surprises:
            lines.append((f"Not as expected: {', '.join(surprises)}.", "bold red"))
    if own.total() > 1:
        counts = (f"{count} {outcome}" for outcome, count in sorted(own.items()))
        lines.append((f"Of {own.total()} claims: {', '.join(counts)}.", "bold"))
    elif own["proved"]:
        lines.append(("The claim is true: its proof was checked exactly.", "bold"))
    elif own["refuted"]:
        lines.append(("The claim is false: its counterexample was checked exactly.", "bold"))
    return lines


def conclude(reports: list[Report], out: Path | None) -> None:
    entries = [report.entry for report in reports]
    standing = [x for x in entries if _outcome(x["verdict"], x["proved"]) == "open"]
    if table_format():
        _print_rows(reports)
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
    if out is None and any(
        x.entry["proved"] and x.entry["spent"] and not x.is_built_in for x in reports
    ):
        say("Add --out DIR to save each proof, as a certificate and as LaTeX.")
    if any(len(report.lines) == 1 for report in reports):
        say("Name a claim to see its statement, and its tightest case or its counterexample.")
