"""`ivtheory maximize`: the best constants for an expression, by width and depth."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ivtheory.algebra import brief, exact_text, float_above, float_below
from ivtheory.cli._family_options import chosen, family_options
from ivtheory.cli._options import PATH, Count, output_options, plot_format_option, seed_option
from ivtheory.cli._output import print_json, print_table, progress_bar, say

if TYPE_CHECKING:
    from ivtheory.formulas import Family
    from ivtheory.search import Best

_DIGITS = 6


@click.command()
@click.argument("expression")
@family_options(depths="2")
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
@click.option(
    "--out",
    type=PATH,
    metavar="DIR",
    help="Save the best networks as they come, and a plot. A later run goes on from them.",
)
@plot_format_option
@output_options
def command(
    expression: str,
    seconds: float | None,
    examples: int | None,
    seed: int,
    out: Path | None,
    plot_format: str,
    as_json: bool,
    **flags: Any,
) -> None:
    """Search for the largest value of an expression such as "I / (2*k2)" or "I(abs(f)) / I(f)".

    Each value is proved for the case that reaches it, so it is a lower bound on the supremum.
    Ctrl-C ends the search, and keeps the best so far.
    """
    from ivtheory.formulas import family_for, parse_expression
    from ivtheory.search import maximize

    parsed, options = parse_expression(expression), chosen(flags)
    if "net" in parsed.variables and "shape" not in options:
        options.setdefault("depths", (2,))
    family = family_for(parsed, **options)
    options = {key: x for key, x in options.items() if key not in ("widths", "depths")}
    found: list[Best] = []
    interrupted = False
    try:
        for size in _sizes(family):
            unit = "seconds" if examples is None else "cases"
            label = ", ".join([*(f"{name} {count}" for name, count in size.items()), unit])
            with progress_bar(label.capitalize()) as progress:
                budget = {"seconds": seconds, "examples": examples, "seed": seed}
                search: dict[str, Any] = {**size, **budget, **options}
                found.append(maximize(parsed.text, out=out, progress=progress, **search))
            if interrupted := found[-1].interrupted:
                break
    except KeyboardInterrupt:
        if not found:
            raise
        interrupted = True
    plot = None if out is None else out / f"best.{plot_format}"
    if as_json:
        setting = {"expression": parsed.text, "activation": None, **family.options(), "seed": seed}
        results = [_entry(best) for best in found]
        print_json({**setting, "lower_bound": True, "interrupted": interrupted, "results": results})
    else:
        _report(found, family, plot)
    for best in found:
        if best.proof is not None and best.file is not None:
            best.proof.save(best.file.with_suffix(".proof.json"))
    if plot is not None:
        from ivtheory.plots import plot_best, save_figure

        save_figure(plot_best(found), plot)
    if interrupted:
        raise KeyboardInterrupt


def _sizes(family: "Family") -> list[dict[str, int]]:
    if family.chains is None or family.chains.shape:
        return [{}]
    sizes = product(family.chains.depths, family.chains.widths)
    return [{"width": width, "depth": depth} for depth, width in sizes]


def _entry(best: "Best") -> dict[str, Any]:
    return {
        "width": best.width,
        "depth": best.depth,
        "value": float_below(best.value),
        "value_exact": exact_text(best.value),
        "upper": None if best.proof is None else float_above(best.upper),
        "upper_exact": None if best.proof is None else exact_text(Fraction(best.upper)),
        "examples": best.examples,
        "file": None if best.file is None else str(best.file),
    }


def _report(found: list["Best"], family: "Family", plot: Path | None) -> None:
    from ivtheory.search import case_text

    say(f"The largest {found[0].expression} found on {family}", style="bold")
    say()
    first = 0 if family.chains else 2
    print_table(
        ["width", "depth", "proved to reach", "proved at most", "cases tried"][first:],
        ([str(b.width), str(b.depth), *_ends(b), f"{b.examples:,}"][first:] for b in found),
    )
    say()
    if family.chains is None:
        say(case_text(found[0].case))
    if all(best.value == best.upper for best in found):
        say("Each value is the supremum, as it is both reached and proved to be the most.")
    else:
        say("Each value is a lower bound on the supremum: a longer search may find a larger one.")
    if plot is None:
        say("Add --out DIR to save the cases and a plot, and to go on from them later.")
    else:
        say(f"The cases are in {plot.parent}, with the plot {plot.name}.")


def _ends(best: "Best") -> tuple[str, str]:
    upper = "-" if best.proof is None else _rounded(Fraction(best.upper), ROUND_CEILING)
    return _rounded(best.value, ROUND_FLOOR), upper


def _rounded(value: Fraction, way: str) -> str:
    text = brief(value)
    digits = Context(prec=_DIGITS, rounding=way)
    return (
        f"{digits.divide(*value.as_integer_ratio()):g}"
        if value.denominator > 1000 or "~" in text
        else text
    )
