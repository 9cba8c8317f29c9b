"""`ivtheory maximize`: the best constants for an expression, by width and depth."""

from decimal import ROUND_FLOOR, Context
from fractions import Fraction
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ivtheory._support import make_folder
from ivtheory.algebra import brief, exact_text, float_below
from ivtheory.cli._family_options import family_options
from ivtheory.cli._options import PATH, Count, output_options, seed_option
from ivtheory.cli._output import print_json, print_table, progress_bar, say

if TYPE_CHECKING:
    from ivtheory.search import Best

_PLOT = "best.png"
_DIGITS = Context(prec=6, rounding=ROUND_FLOOR)


@click.command()
@click.argument("expression")
@family_options(depths=(2,))
@click.option(
    "--seconds", type=float, metavar="S", help="Time for each width and depth. By default, 60."
)
@click.option(
    "--examples",
    type=Count(),
    metavar="N",
    help="Nets for each width and depth. Without --seconds, the seed then fixes the result.",
)
@seed_option
@click.option("--out", type=PATH, metavar="DIR", help="Save the best networks, and a plot.")
@output_options
def command(
    expression: str,
    widths: tuple[int, ...],
    depths: tuple[int, ...],
    activation: str,
    seconds: float | None,
    examples: int | None,
    seed: int,
    out: Path | None,
    as_json: bool,
) -> None:
    """Search for the largest value of an expression such as "I / (2*k2)".

    Each value is proved for the network that reaches it, so it is a lower bound on the supremum.
    Ctrl-C ends the search, and keeps the best so far.
    """
    from ivtheory.formats import save_network
    from ivtheory.formulas import Chains, parse_expression
    from ivtheory.search import maximize

    parsed, family = parse_expression(expression), Chains.of(widths, depths, activation)
    family.require_measurable(parsed)
    if out is not None:
        make_folder(out)
    found: list[Best] = []
    interrupted = False
    try:
        for depth, width in product(family.depths, family.widths):
            unit = "seconds" if examples is None else "nets"
            with progress_bar(f"Width {width}, depth {depth}, {unit}") as progress:
                best = maximize(
                    parsed.text,
                    width=width,
                    depth=depth,
                    activation=activation,
                    seconds=seconds,
                    examples=examples,
                    seed=seed,
                    progress=progress,
                )
                found.append(best)
            if out is not None:
                save_network(best.net, _file(out, best))
            if interrupted := best.interrupted:
                break
    except KeyboardInterrupt:
        if not found:
            raise
        interrupted = True
    if as_json:
        results = [_entry(best, out) for best in found]
        setting = {"expression": parsed.text, "activation": family.activation, "seed": seed}
        print_json({**setting, "lower_bound": True, "interrupted": interrupted, "results": results})
    else:
        _report(found, family.activation, out)
    if out is not None:
        from ivtheory.plots import plot_best, save_figure

        save_figure(plot_best(found), out / _PLOT)
    if interrupted:
        raise KeyboardInterrupt


def _file(folder: Path, best: "Best") -> Path:
    return folder / f"width-{best.width}-depth-{best.depth}.json"


def _entry(best: "Best", out: Path | None) -> dict[str, Any]:
    return {
        "width": best.width,
        "depth": best.depth,
        "value": float_below(best.value),
        "value_exact": exact_text(best.value),
        "examples": best.examples,
        "file": None if out is None else str(_file(out, best)),
    }


def _report(found: list["Best"], activation: str, out: Path | None) -> None:
    say(f"The largest {found[0].expression} found on {activation} chains", style="bold")
    say()
    print_table(
        ["width", "depth", "proved to reach", "nets tried"],
        ([str(b.width), str(b.depth), _rounded_down(b.value), f"{b.examples:,}"] for b in found),
    )
    say()
    say("Each value is a lower bound on the supremum: a longer search may find a larger one.")
    if out is None:
        say("Add --out DIR to save the networks and a plot.")
    else:
        say(f"The networks are in {out}, with the plot {_PLOT}.")


def _rounded_down(value: Fraction) -> str:
    text = brief(value)
    return f"{_DIGITS.divide(*value.as_integer_ratio()):g}" if "~" in text else text
