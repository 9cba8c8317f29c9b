"""`ivtheory train`: a classifier, trained under a Lipschitz bound."""

import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ivtheory._support import IVTheoryError, require_writable, show
from ivtheory.algebra import to_fraction
from ivtheory.cli._data_options import DataSource, data_options
from ivtheory.cli._options import PATH, Count, output_options, seed_option
from ivtheory.cli._output import notify, print_json, print_table, progress_bar, say
from ivtheory.networks import describe

if TYPE_CHECKING:
    from ivtheory.training import Training, Validation

_TABLE_ROWS = 10


@click.command("train")
@data_options(required=True, default_split="train")
@click.option("--out", type=PATH, required=True, help="The network's file: .json or .onnx.")
@click.option(
    "--architecture",
    default="relu",
    metavar="NAME",
    help="relu, the default; min-max, for L-inf; or maxmin, for L2. It sets the other defaults.",
)
@click.option(
    "--hidden",
    metavar="WIDTHS",
    help="The hidden layers, such as 500,100. For min-max, the units of each class, "
    "and then any number of such nets to average.",
)
@click.option(
    "--method",
    type=click.Choice(["atomic", "path", "paired-sdp"]),
    help="For relu, the bound that the loss uses. By default, atomic.",
)
@click.option(
    "--p", "-p", type=click.Choice(["2", "inf"]), help="For relu, the norm. By default, inf."
)
@click.option(
    "--penalty", type=float, metavar="LAMBDA", help="For relu, add LAMBDA times the bound."
)
@click.option("--margin", type=float, metavar="EPS", help="Train to certify the radius EPS.")
@click.option("--epochs", type=Count(0), help="Passes over the data.")
@click.option("--batch-size", type=Count(0), help="Samples in a step of Adam.")
@click.option("--learning-rate", type=float, help="Adam's first step size; it falls to 0.")
@click.option(
    "--ramp", type=float, help="The share of steps over which the penalty or margin rises."
)
@click.option(
    "--shift",
    metavar="HEIGHTxWIDTH",
    help="The samples are images of this size: move half of each batch by a pixel.",
)
@click.option(
    "--validation", type=Count(), help="Hold out this many samples, and certify them at the end."
)
@click.option("--radius", metavar="NUMBER", help="For --validation. By default, the margin.")
@click.option("--snapshots", type=PATH, metavar="DIR", help="Also save each epoch's network here.")
@seed_option
@output_options
def command(data: DataSource, out: Path, as_json: bool, **options: Any) -> None:
    """Train a classifier, with a --margin loss or with the paper's --penalty.

    A checkpoint, OUT.checkpoint, is saved after each epoch and removed at the end. After an
    interruption, run the same command again to resume.
    """
    from ivtheory.training import checkpoint_beside, train

    for name, parse in {"hidden": _parse_widths, "p": float, "shift": _parse_size}.items():
        options[name] = None if options[name] is None else parse(options[name])
    if options["radius"] is not None:
        options["radius"] = to_fraction(options["radius"], "--radius")
    checkpoint_beside(out)
    require_writable(out, data.path, data.labels)
    dataset = data.load()
    with progress_bar("Training steps") as progress:
        run = train(dataset, out=out, progress=progress, **options)
    notify(notice for notice in run.notices if notice not in dataset.notices)
    if as_json:
        epochs = [{"loss": epoch.loss, "accuracy": epoch.accuracy} for epoch in run.history]
        scores = None if run.validation is None else run.validation._asdict()
        print_json({"out": str(out), "epochs": epochs, "validation": scores})
        return
    say(f"{describe(run.network)}, trained on {run.samples:,} samples.")
    _print_history(run)
    if run.validation:
        _print_validation(run.validation)
    method, p = run.settings.certifying_method, run.settings.p
    say(f"Wrote {out}. Certify it with --method {method} --p {p:g}.")


def _parse_widths(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\s*[0-9]{1,9}(\s*[,-]\s*[0-9]{1,9})*\s*", text):
        raise IVTheoryError(f"--hidden {show(text)} must list the hidden widths, such as 500,100")
    return tuple(map(int, re.findall("[0-9]+", text)))


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*[xX×,]\s*([0-9]{1,9})\s*", text)
    if not match:
        raise IVTheoryError(f"--shift {show(text)} must be the images' size, such as 28x28")
    return int(match[1]), int(match[2])


def _print_history(trained: "Training") -> None:
    count = len(trained.history)
    stride = math.ceil(count / _TABLE_ROWS)
    rows = (
        [str(number), f"{epoch.loss:.4g}", f"{epoch.accuracy:.2%}"]
        for number, epoch in enumerate(trained.history, start=1)
        if (count - number) % stride == 0
    )
    say()
    print_table(["epoch", "loss", "accuracy"], rows)
    say()
    if (trained.settings.penalty or trained.settings.margin) and trained.settings.ramp:
        goal = "margin" if trained.settings.margin else "penalty"
        say(
            f"The {goal} rises over the first {trained.settings.ramp:.0%} of the steps, and the "
            "loss may rise with it."
        )


def _print_validation(scores: "Validation") -> None:
    from ivtheory.reproduction import percent

    text = f"Of {scores.samples:,} held-out samples, {percent(scores.accuracy)} are correct"
    if scores.radius:
        text += f", and {percent(scores.certified)} certified at {float(scores.radius):g}"
    say(f"{text}.")
