"""`ivtheory certify`: certified accuracy against radius."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from ivtheory._support import require_writable
from ivtheory.algebra import Floats, rounded_down, rounded_up
from ivtheory.bounds import SECONDS, Attack, Certificates, attack, certify, lipschitz_bounds
from ivtheory.cli._bound_options import METHOD, late_progress_bar, norm_option, parse_radius
from ivtheory.cli._data_options import DataSource, data_options
from ivtheory.cli._options import PATH, load_model, model_options, output_options, seed_option
from ivtheory.cli._output import notify, print_json, print_table, say
from ivtheory.networks import Network, describe

if TYPE_CHECKING:
    from ivtheory.data import Dataset

_TABLE_ROWS = 12
_NEAR_CHANCE = 0.2


@click.command("certify")
@model_options
@data_options(required=True)
@click.option(
    "--method",
    "methods",
    type=METHOD,
    multiple=True,
    default=["atomic"],
    show_default=True,
    help="The Lipschitz bound. Repeat it to compare several.",
)
@norm_option
@click.option(
    "--radius",
    "radius_texts",
    metavar="NUMBER",
    multiple=True,
    help="A radius for the table, such as 0.1 or 2/255. May be repeated. By default, a range.",
)
@click.option(
    "--local",
    metavar="NUMBER",
    help="Bound the network only within this distance of each sample. No radius exceeds it.",
)
@click.option(
    "--seconds",
    type=float,
    default=SECONDS,
    show_default=True,
    metavar="S",
    help="The most time for sdp or exact; with --local, for each sample.",
)
@click.option(
    "--attack", "with_attack", is_flag=True, help="Also find a nearby point of another class."
)
@seed_option
@click.option("--plot", type=PATH, help="Draw certified accuracy to this PNG, SVG or PDF file.")
@output_options
def command(
    model: Path,
    data: DataSource,
    methods: tuple[str, ...],
    p: float,
    radius_texts: tuple[str, ...],
    local: str | None,
    seconds: float,
    with_attack: bool,
    seed: int,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Prove, for each sample, a radius within which MODEL keeps the right class.

    Labels are indices of outputs, or the names of the model's classes. With one output, 1 means
    positive, and 0 or -1 negative.
    """

    asked = {text.strip(): parse_radius(text) for text in radius_texts}
    reach = None if local is None else parse_radius(local, "--local")
    if reach is not None and any(radius >= reach for radius in asked.values()):
        notify([f"--local {local} certifies only radii below it, so make it a little larger"])
    if plot is not None:
        from ivtheory.plots import figure_format

        figure_format(plot)
        require_writable(plot, model, data.path, data.labels)
    net = load_model(model)
    notify(net.notices)
    for method in methods:
        # With no outputs, this only refuses a method that does not apply.
        lipschitz_bounds(net, method, [], p=p, seconds=seconds)
    dataset = data.load(net)
    results: dict[str, Certificates] = {}
    for method in dict.fromkeys(methods):
        with late_progress_bar(method) as progress:
            results[method] = certify(
                net,
                dataset,
                dataset.labels,
                method,
                p=p,
                local=reach,
                seconds=seconds,
                progress=progress,
            )
        notify(results[method].notices)
    accuracy = results[methods[0]].accuracy()
    notify(_doubts(net, dataset, accuracy))
    found = None
    if with_attack:
        with late_progress_bar("attack") as progress:
            found = attack(net, dataset, dataset.labels, p=p, seed=seed, progress=progress)

    radii = asked or _round_radii([each.radii for each in (*results.values(), found) if each])
    if plot is not None:
        from ivtheory.plots import plot_certified_accuracy, save_figure

        title = f"Certified accuracy of {model.name} on {len(dataset):,} samples"
        save_figure(plot_certified_accuracy(results, p=p, title=title, attack=found), plot)
    if as_json:
        entries = {method: _entry(result, radii) for method, result in results.items()}
        report = {"p": str(p), "samples": len(dataset), "accuracy": accuracy, "methods": entries}
        print_json(report | ({"attack": _entry(found, radii)} if found else {}))
        return
    say(f"{model.name}: {describe(net)}. Certified accuracy for p = {p}.")
    say(f"{results[methods[0]].correct.sum():,} of {len(dataset):,} samples are correct.")
    say()
    _print_accuracies(results, found, radii)
    if plot is not None:
        say(f"Wrote {plot}")


def _doubts(net: Network, dataset: "Dataset", accuracy: float) -> list[str]:
    """Signs that labels, though each is in range, do not belong to this network."""
    classes, present = max(net.output_size, 2), len(np.unique(dataset.labels))
    doubts = []
    if present < classes:
        doubts.append(f"the labels name only {present:,} of the network's {classes:,} classes")
    if accuracy < 1 / classes + _NEAR_CHANCE * (1 - 1 / classes):
        doubts.append(
            f"only {accuracy:.1%} of the samples are correct, where guessing gets "
            f"{1 / classes:.1%}; check that label i means output i, and that the inputs are "
            "scaled and ordered as in training"
        )
    return doubts


def _round_radii(radii: Sequence[Floats]) -> dict[str, Fraction]:
    """Round radii that span where the curves fall: even steps, or 1, 2, 5, 10 if they are apart."""
    finite = [found for row in radii if len(found := row[(row > 0) & (row < math.inf)])]
    if not finite:
        return {"0": Fraction()}
    medians = [Fraction(np.quantile(row, 0.5, method="lower")) for row in finite]
    high = Fraction(max(np.quantile(row, 0.99, method="higher") for row in finite))
    decades = range(math.floor(math.log10(min(medians))) - 2, math.ceil(math.log10(high)) + 1)
    ladder = [digit * Fraction(10) ** power for power in decades for digit in (1, 2, 5)]
    spacing = next(step for step in ladder if _TABLE_ROWS * step >= high)
    if spacing < min(medians):
        steps = [spacing * index for index in range(1, math.ceil(high / spacing) + 1)]
    else:
        steps = [step for step in ladder if min(medians) / 5 < step <= high]
        if len(steps) > _TABLE_ROWS:
            steps = steps[:: 3 * math.ceil(len(steps) / _TABLE_ROWS / 3)]
    return {rounded_down(step): step for step in [Fraction(), *steps]}


def _median(result: Certificates | Attack) -> float:
    return float(np.sort(result.radii)[(len(result.radii) - 1) // 2])


def _entry(result: Certificates | Attack, radii: Mapping[str, Fraction]) -> dict[str, Any]:
    table = [{"radius": radius, "accuracy": result.accuracy(radius)} for radius in radii.values()]
    name = "unbroken" if isinstance(result, Attack) else "certified"
    return {name: table, "median_radius": _median(result), "radii": result.radii}


def _print_accuracies(
    results: Mapping[str, Certificates], found: Attack | None, radii: Mapping[str, Fraction]
) -> None:
    def percent(result: Certificates | Attack, radius: Fraction) -> str:
        count = len(result.radii)
        hundredths = Fraction(10_000 * round(result.accuracy(radius) * count), count)
        return f"{(math.ceil if result is found else math.floor)(hundredths) / 100:.2f}%"

    columns: dict[str, Certificates | Attack] = {**results, **({"attack": found} if found else {})}
    rows = [
        [text, *(percent(result, radius) for result in columns.values())]
        for text, radius in sorted(radii.items(), key=lambda item: item[1])
    ]
    print_table(["radius", *columns], rows)
    say()
    medians = (f"{rounded_down(_median(result), 4)} ({name})" for name, result in results.items())
    say(f"Median radius: {', '.join(medians)}. Radii are proved, and rounded down.")
    if found:
        say(f"The attack changes half the samples within {rounded_up(_median(found), 4)}.")
        say("The share that truly stay correct lies between the methods' and the attack's.")
