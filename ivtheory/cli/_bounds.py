"""`ivtheory bounds`: every Lipschitz bound that applies, beside the steepest slope found."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

from ivtheory._support import IVTheoryError, Notation, require_writable
from ivtheory.algebra import exact_text, float_above, rounded_down, rounded_up
from ivtheory.bounds import (
    METHODS,
    SECONDS,
    TIMED_METHODS,
    Bracket,
    Output,
    lipschitz_bounds,
    steepest_slopes,
)
from ivtheory.cli._bound_options import METHOD, json_below, late_progress_bar, norm_option
from ivtheory.cli._box_options import box_options, chosen_box
from ivtheory.cli._options import (
    PATH,
    load_model,
    model_options,
    output_options,
    parse_output,
    seed_option,
)
from ivtheory.cli._output import notify, print_json, print_table, say
from ivtheory.linalg import Bound
from ivtheory.networks import Network, describe

_DEFAULT_OUTPUTS = 10
_WHAT_TIME_BUYS = {
    "sdp": "sdp, which is often far tighter",
    "exact": "exact, which finds the true constant of a small network or box",
}


@click.command("bounds")
@model_options
@click.option(
    "--output",
    "output_texts",
    metavar="I[,J]",
    multiple=True,
    help="Output I, f_I - f_J, or all as one vector. May be repeated. By default, the first ten.",
)
@click.option(
    "--method",
    "methods",
    type=METHOD,
    multiple=True,
    help="May be repeated. By default, all the quick ones that apply.",
)
@click.option(
    "--seconds",
    type=float,
    metavar="S",
    help="Add sdp and exact. Each search gets at most this time.",
)
@norm_option
@box_options
@seed_option
@click.option("--plot", type=PATH, help="Draw the ladder of bounds to this PNG, SVG or PDF file.")
@output_options
def command(
    model: Path,
    output_texts: tuple[str, ...],
    methods: tuple[str, ...],
    seconds: float | None,
    p: float,
    seed: int,
    plot: Path | None,
    as_json: bool,
    **box_texts: str | None,
) -> None:
    """Bound the Lipschitz constant of MODEL, and show how loose each bound may be.

    Each method's value is a proved upper bound. The steepest slope found is a proved lower bound.
    """

    if plot is not None:
        from ivtheory.plots import figure_format

        figure_format(plot)
        require_writable(plot, model, box_texts["box"], box_texts["around"])
    net = load_model(model)
    notify(net.notices)
    outputs = _chosen_outputs(output_texts, net.output_size)
    box = chosen_box(net.input_size, **box_texts)
    allowed = SECONDS if seconds is None else seconds
    found: dict[str, tuple[Bound, ...]] = {}
    refused: dict[str, str] = {}
    for method in dict.fromkeys(methods or METHODS + (() if seconds is None else TIMED_METHODS)):
        try:
            with late_progress_bar(method) as progress:
                found[method] = lipschitz_bounds(
                    net, method, outputs, p=p, box=box, seconds=allowed, progress=progress
                )
        except IVTheoryError as error:
            # The first method takes every network, so what it refuses is the arguments.
            if methods or not found:
                raise
            refused[method] = str(error)
    notify(dict.fromkeys(text for row in found.values() for bound in row for text in bound.notices))
    with late_progress_bar("steepest slope") as progress:
        chords = steepest_slopes(
            net, outputs, p=p, box=box, seed=seed, seconds=seconds, progress=progress
        )
    rows = [dict(zip(found, row, strict=True)) for row in zip(*found.values(), strict=True)]
    slopes = [
        max([chord.slope, *(bound.lower for bound in row.values() if isinstance(bound, Bracket))])
        for chord, row in zip(chords, rows, strict=True)
    ]

    scope = "" if box is None else ", within the box"
    if plot is not None:
        from ivtheory.plots import plot_ladder, save_figure

        rungs = {
            method: method + ", cut short" * any(isinstance(b, Bracket) and b.notices for b in row)
            for method, row in found.items()
        }
        ladders = {
            _name(output): {"steepest chord": slope} | {rungs[m]: b.value for m, b in row.items()}
            for output, slope, row in zip(outputs, slopes, rows, strict=True)
        }
        title = f"Bounds on the Lipschitz constant of {model.name}{scope}"
        save_figure(plot_ladder(ladders, p=p, title=title), plot)
    if as_json:
        entries = list(map(_entry, outputs, slopes, rows))
        print_json({"p": str(p), "outputs": entries, "not_applicable": refused})
        return
    say(f"{model.name}: {describe(net)}. Lipschitz bounds for p = {p}{scope}.")
    say()
    _print_bounds(outputs, slopes, rows)
    for method, reason in refused.items():
        say(f"{method} does not apply: {reason}.")
    if not methods and seconds is None and (gains := _gains(net, p)):
        say(f"--seconds {SECONDS} would add {', and '.join(gains)}.")
    if plot is not None:
        say(f"Wrote {plot}")


def _gains(net: Network, p: float) -> list[str]:
    gains = []
    for method in TIMED_METHODS:
        with suppress(IVTheoryError):
            # With no outputs, this only refuses a method that does not apply.
            lipschitz_bounds(net, method, [], p=p)
            gains.append(_WHAT_TIME_BUYS[method])
    return gains


def _name(output: Output) -> str:
    if isinstance(output, tuple):
        return f"f_{output[0]} - f_{output[1]}"
    return output if isinstance(output, str) else f"f_{output}"


def _chosen_outputs(texts: Sequence[str], count: int) -> list[Output]:
    if texts:
        parsed: list[Output | None] = [
            "all" if text.strip().lower() == "all" else parse_output(text, count) for text in texts
        ]
        return [output for output in parsed if output is not None]
    if count > _DEFAULT_OUTPUTS:
        notify([f"showing the first {_DEFAULT_OUTPUTS} of {count:,} outputs; choose with --output"])
    return list(range(min(count, _DEFAULT_OUTPUTS)))


def _entry(output: Output, slope: Fraction, bounds: Mapping[str, Bound]) -> dict[str, Any]:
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
    outputs: Sequence[Output], slopes: Sequence[Fraction], rows: Sequence[Mapping[str, Bound]]
) -> None:
    lines = [
        [
            Notation(_name(output)),
            rounded_down(slope),
            *(_cell(bound.value, slope) for bound in row.values()),
        ]
        for output, slope, row in zip(outputs, slopes, rows, strict=True)
    ]
    print_table(["output", "steepest slope found", *rows[0]], lines)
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
