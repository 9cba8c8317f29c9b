"""`ivtheory figures`: draw the gallery."""

from pathlib import Path

import click

from ivtheory._support import IVTheoryError, make_folder, show
from ivtheory.cli._options import PATH
from ivtheory.cli._output import say


@click.command("figures")
@click.argument("names", nargs=-1)
@click.option(
    "--out", type=PATH, default="figures", show_default=True, metavar="DIR", help="Where to write."
)
@click.option(
    "--format",
    "kind",
    type=click.Choice(["png", "svg", "pdf"], case_sensitive=False),
    default="png",
    show_default=True,
    help="The kind of file.",
)
@click.option("--list", "listing", is_flag=True, help="Print the figures' names, and draw nothing.")
def command(names: tuple[str, ...], out: Path, kind: str, listing: bool) -> None:
    """Draw the gallery from computed values, or only the figures in NAMES."""
    from ivtheory.plots import GALLERY, save_figure

    for name in names:
        if name not in GALLERY:
            raise IVTheoryError(
                f"there is no figure {show(name)}; choose from {', '.join(GALLERY)}"
            )
    chosen = dict.fromkeys(names or GALLERY)
    if listing:
        say("\n".join(chosen))
        return
    folder = make_folder(out)
    for name in chosen:
        path = folder / f"{name}.{kind}"
        save_figure(GALLERY[name](), path)
        say(f"Wrote {path}")
