"""`ivtheory verify`: check the claims on random cases."""

import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ivtheory._support import IVTheoryError, make_folder
from ivtheory.cli._options import PATH, json_option, seed_option
from ivtheory.cli._output import print_json, progress_bar, say

if TYPE_CHECKING:
    from ivtheory.claims import Claim
    from ivtheory.search import Result

_WIDTH = 100
_INDENT = " " * 4
_LONG_SEARCH = 5000


@click.command()
@click.argument("names", metavar="[CLAIM]...", nargs=-1)
@click.option(
    "--examples",
    type=click.IntRange(min=1),
    metavar="N",
    help="Cases for each claim. By default 2,000 for the main three, fewer for the other true "
    "ones, and up to 20,000 for a false one.",
)
@seed_option
@click.option("--out", type=PATH, metavar="DIR", help="Save each counterexample, and its plot.")
@click.option("--replay", "saved", type=PATH, metavar="FILE", help="Check a saved case again.")
@json_option
def command(
    names: tuple[str, ...],
    examples: int | None,
    seed: int,
    out: Path | None,
    saved: Path | None,
    as_json: bool,
) -> None:
    """Check claims, exactly, on random cases: all, or those named.

    A true claim should meet no counterexample, and a false one should meet one. The exit status is
    1 if any does not.
    """
    from ivtheory.claims import CLAIMS, find_claim
    from ivtheory.search import replay

    claims = [find_claim(name) for name in dict.fromkeys(names or CLAIMS)]
    if saved is not None:
        _refuse_search_options(names)
    replayed = None if saved is None else replay(saved)
    if out is not None:
        make_folder(out)
    searches = (_search(claim, examples, seed) for claim in claims)
    results = searches if replayed is None else [replayed]

    entries, surprises = [], []
    for result in results:
        files = [] if out is None else _save(result, out, saved)
        entries.append(_entry(result, files))
        if not result.as_expected:
            surprises.append(result.claim.id)
        if not as_json:
            _report(result, files)
    if as_json:
        print_json({"seed": seed if saved is None else None, "claims": entries})
    else:
        _conclude(entries, surprises, hint_at_out=out is None)
    if surprises:
        raise click.exceptions.Exit(1)


def _refuse_search_options(names: tuple[str, ...]) -> None:
    source = click.get_current_context().get_parameter_source
    given = [
        f"--{name}" for name in ("examples", "seed") if source(name) != ParameterSource.DEFAULT
    ]
    if given or names:
        raise IVTheoryError(
            f"--replay checks the one case and claim in its file, so it takes no "
            f"{given[0] if given else 'CLAIM'}"
        )


def _search(claim: "Claim", examples: int | None, seed: int) -> "Result":
    from ivtheory.search import check

    with progress_bar(claim.id) as progress:
        shown = (examples or 0) >= _LONG_SEARCH or sys.stderr.isatty()
        return check(claim, examples=examples, seed=seed, progress=progress if shown else None)


def _save(result: "Result", folder: Path, replayed: Path | None) -> list[Path]:
    if result.counterexample is None:
        return []
    from ivtheory.plots import plot_counterexample, save_figure

    case, plot = (folder / f"{result.claim.id}.{suffix}" for suffix in ("json", "png"))
    if replayed is None or case.resolve() != replayed.resolve():
        result.counterexample.save(case)
    save_figure(plot_counterexample(result.counterexample), plot)
    return [case, plot]


def _entry(result: "Result", files: list[Path]) -> dict[str, Any]:
    from ivtheory.claims import CLAIMS
    from ivtheory.search import counterexample_to_json

    claim, ratio, found = result.claim, result.tightest_ratio, result.counterexample
    evidence = CLAIMS[claim.id]
    return {
        "id": claim.id,
        "statement": claim.statement,
        "source": claim.source,
        "expected": claim.expected,
        "verdict": result.verdict,
        "examples": result.examples,
        "tightest_ratio": ratio,
        "proofs": {"written": evidence.written, "sympy": evidence.symbolic, "lean": evidence.lean},
        "counterexample": None if found is None else counterexample_to_json(found),
        "files": [str(path) for path in files],
    }


def _report(result: "Result", files: list[Path]) -> None:
    from ivtheory.search import summary

    claim = result.claim
    mark, colour = ("ok", "green") if result.as_expected else ("UNEXPECTED", "red")
    say(f"{mark}  {claim.id}: {summary(result)}", style=f"bold {colour}")
    _say_wrapped(f"{claim.statement}  [{claim.source}; expected {claim.expected}]")
    if result.counterexample is not None:
        say(textwrap.indent(str(result.counterexample), _INDENT), style="yellow")
    if files:
        say(f"{_INDENT}Saved {files[0]} and {files[1]}")
    _say_wrapped(_proofs(claim), style="dim")


def _say_wrapped(text: str, style: str = "") -> None:
    lines = textwrap.wrap(text, _WIDTH - len(_INDENT), break_on_hyphens=False)
    say("\n".join(_INDENT + line for line in lines), style=style)


def _proofs(claim: "Claim") -> str:
    from ivtheory.claims import CLAIMS

    evidence = CLAIMS[claim.id]
    places = [evidence.written] if evidence.written else []
    for tool, names in (("SymPy", evidence.symbolic), ("Lean", evidence.lean)):
        if names:
            places.append(f"{tool}: {', '.join(names)}")
    return f"{'Proved' if claim.expected == 'true' else 'Refuted'} in {'; '.join(places)}"


def _conclude(entries: list[dict[str, Any]], surprises: list[str], *, hint_at_out: bool) -> None:
    fallen = [entry["id"] for entry in entries if entry["counterexample"]]
    say()
    say(f"{len(entries) - len(surprises)} of {len(entries)} as expected.", style="bold")
    if surprises:
        say(f"Not as expected: {', '.join(surprises)}.", style="bold red")
    if any(entry["expected"] == "false" and not entry["counterexample"] for entry in entries):
        say("A false claim can survive a few cases; the default search tries up to 20,000.")
    if len(fallen) < len(entries):
        say("Finding no counterexample is evidence; the proofs are in ivtheory's repository.")
    if fallen and hint_at_out:
        say("Add --out DIR to save each counterexample, with a plot.")
