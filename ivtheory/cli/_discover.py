"""`ivtheory discover`: all the linear inequalities among a few measures."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ivtheory._support import Notation, make_folder
from ivtheory.algebra import brief
from ivtheory.cli._family_options import chosen, family_options
from ivtheory.cli._options import PATH, output_options, seed_option
from ivtheory.cli._output import print_json, print_table, progress_bar, say

if TYPE_CHECKING:
    from ivtheory.search import Discovery


@click.command()
@click.argument("measures", metavar="MEASURE...", nargs=-1, required=True)
@click.option(
    "--seconds",
    type=float,
    default=120,
    show_default=True,
    metavar="S",
    help="Stop after this long.",
)
@seed_option
@family_options()
@click.option("--out", type=PATH, metavar="DIR", help="Save each proof, for verify --replay.")
@output_options
def command(
    measures: tuple[str, ...],
    seconds: float,
    seed: int,
    out: Path | None,
    as_json: bool,
    **family: Any,
) -> None:
    """List and prove all the linear inequalities among up to five measures.

    A MEASURE is an expression such as "I(f)" or "I(relu(f))".
    """
    from ivtheory.search import discover

    if out is not None:
        make_folder(out)
    with progress_bar("Seconds") as progress:
        found = discover(measures, seconds=seconds, seed=seed, progress=progress, **chosen(family))
    files = [] if out is None else _save(found, out)
    if as_json:
        print_json(_document(found) | {"files": [str(path) for path in files]})
    else:
        _report(found)
        if files:
            say(f"The proofs are in {out}.")


def _save(found: "Discovery", out: Path) -> list[Path]:
    from ivtheory.claims import Conjecture

    files = []
    for proof in found.proofs.values():
        files.append(out / f"{Conjecture(proof.formula, proof.family).id}.proof.json")
        proof.save(files[-1])
    return files


def _document(found: "Discovery") -> dict[str, Any]:
    from ivtheory.search import write_value

    witnesses = [
        {
            "case": {name: write_value(value) for name, value in case.items()},
            "values": [str(value) for value in values],
            "repeated": is_repeated,
        }
        for case, values, is_repeated in found.witnesses
    ]
    return {
        "measures": found.measures,
        "inequalities": found.inequalities,
        "formulas": [found.formula(c) for c in found.inequalities],
        "open": found.open,
        "complete": found.complete,
        "witnesses": witnesses,
    }


def _report(found: "Discovery") -> None:
    from ivtheory.search import case_text

    outcomes = {"proved": found.inequalities, "open": found.open}
    rows = [[Notation(found.formula(c)), word] for word, each in outcomes.items() for c in each]
    print_table(["inequality", "verdict"], rows)
    say()
    say("Each witness is a case that rules out stronger inequalities. These are its measures:")
    say()
    print_table(
        ["witness", *found.measures],
        (
            [f"{number}{', repeated' * witness.is_repeated}", *map(brief, witness.values)]
            for number, witness in enumerate(found.witnesses, start=1)
        ),
    )
    say()
    for number, witness in enumerate(found.witnesses, start=1):
        say(f"{number}: {'; '.join(case_text(witness.case).splitlines())}")
    if any(witness.is_repeated for witness in found.witnesses):
        say(
            "A repeated witness runs through its functions back and forth, n times. Its row is the "
            "limit of the measures divided by n, so those that do not grow with n are 0."
        )
    say()
    if found.complete:
        say("The list is complete: any other inequality follows from it, or fails on a witness.")
    else:
        say("The list may be incomplete: the open inequalities were neither proved nor refuted.")
