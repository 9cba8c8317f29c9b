"""`ivtheory bounds`: every Lipschitz bound that applies, beside the steepest slope found."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ivtheory._support import IVTheoryError
from ivtheory.algebra import exact_text, float_above
from ivtheory.cli._bound_options import (
    METHOD,
    json_below,
    late_progress_bar,
    norm_option,
    rounded_down,
    rounded_up,
)
from ivtheory.cli._options import json_option, model_options, parse_output, seed_option
from ivtheory.cli._output import notify, print_json, print_table, say
from ivtheory.networks import describe

if TYPE_CHECKING:
    from ivtheory.bounds import Output
    from ivtheory.linalg import Bound

_DEFAULT_OUTPUTS = 10


@click.command("bounds")
@model_options
@click.option(
    "--output",
    "output_texts",
    metavar="I[,J]",
    multiple=True,
    help="Output I, or f_I - f_J. May be repeated. By default, each of the first ten outputs.",
)
@click.option(
    "--method",
    "methods",
    type=METHOD,
    multiple=True,
    help="May be repeated. By default, all that apply.",
)
@norm_option
@seed_option
@json_option
def command(
    model: Path,
    activation: str | None,
    output_texts: tuple[str, ...],
    methods: tuple[str, ...],
    p: float,
    seed: int,
    as_json: bool,
) -> None:
    """Bound the Lipschitz constant of MODEL, and show how loose each bound may be.

    Each method's value is a proved upper bound. The steepest slope found is a proved lower bound.
    """
    from ivtheory.bounds import METHODS, lipschitz_bounds, steepest_slope
    from ivtheory.formats import load_network

    net = load_network(model, activation=activation)
    notify(net.notices)
    outputs = _chosen_outputs(output_texts, net.output_size)
    found: dict[str, tuple[Bound, ...]] = {}
    refused: dict[str, str] = {}
    for method in dict.fromkeys(methods or METHODS):
        try:
            with late_progress_bar(method) as progress:
                found[method] = lipschitz_bounds(net, method, outputs, p=p, progress=progress)
        except IVTheoryError as error:
            if methods:
                raise
            refused[method] = str(error)
    notify(dict.fromkeys(text for row in found.values() for bound in row for text in bound.notices))
    slopes = []
    with late_progress_bar("steepest slope") as progress:
        for output in outputs:
            slopes.append(steepest_slope(net, p=p, output=output, seed=seed).slope)
            progress(len(slopes), len(outputs))

    if as_json:
        entries = [
            _entry(output, slopes[index], {method: row[index] for method, row in found.items()})
            for index, output in enumerate(outputs)
        ]
        print_json({"p": str(p), "outputs": entries, "not_applicable": refused})
        return
    say(f"{model.name}: {describe(net)}. Lipschitz bounds for p = {p}.")
    say()
    _print_bounds(outputs, slopes, found)
    for method, reason in refused.items():
        say(f"{method} does not apply: {reason}.")


def _chosen_outputs(texts: Sequence[str], count: int) -> list["Output"]:
    if texts:
        parsed = (parse_output(text, count) for text in texts)
        return [output for output in parsed if output is not None]
    if count > _DEFAULT_OUTPUTS:
        notify([f"showing the first {_DEFAULT_OUTPUTS} of {count:,} outputs; choose with --output"])
    return list(range(min(count, _DEFAULT_OUTPUTS)))


def _entry(output: "Output", slope: Fraction, bounds: Mapping[str, "Bound"]) -> dict[str, Any]:
    return {
        "output": output,
        "steepest_slope": json_below(slope),
        "bounds": {
            method: {
                "value": float_above(bound.value),
                "value_exact": exact_text(bound.value) if bound.is_exact else None,
            }
            for method, bound in bounds.items()
        },
    }


def _print_bounds(
    outputs: Sequence["Output"], slopes: Sequence[Fraction], found: Mapping[str, Sequence["Bound"]]
) -> None:
    rows = [
        [
            f"f_{output[0]} - f_{output[1]}" if isinstance(output, tuple) else f"f_{output}",
            rounded_down(slope),
            *(_cell(row[index].value, slope) for row in found.values()),
        ]
        for index, (output, slope) in enumerate(zip(outputs, slopes, strict=True))
    ]
    print_table(["output", "steepest slope found", *found], rows)
    say()
    say("The Lipschitz constant is at least the slope, which is confirmed exactly, and at most")
    say("each bound, which is proved and rounded up. In brackets: the bound over the slope.")


def _cell(value: Fraction, slope: Fraction) -> str:
    if not slope:
        return rounded_up(value)
    ratio = value / slope
    # To nearest, so that a bound that is tight but for rounding reads as 1x.
    return (
        f"{rounded_up(value)} ({f'{float(ratio):.3g}' if ratio < 999 else rounded_up(ratio, 3)}x)"
    )
