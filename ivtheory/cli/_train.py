"""`ivtheory train`: a classifier, trained under a Lipschitz bound."""

import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from ivtheory._support import IVTheoryError, require_writable, show
from ivtheory.algebra import to_fraction
from ivtheory.cli._data_options import DataSource, data_options
from ivtheory.cli._options import PATH, Count, output_options, seed_option
from ivtheory.cli._output import notify, print_json, print_table, progress_bar, say
from ivtheory.networks import Network, describe

if TYPE_CHECKING:
    from ivtheory.training import Labelled, Settings, Trained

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
@seed_option
@output_options
def command(
    data: DataSource,
    out: Path,
    architecture: str,
    validation: int | None,
    radius: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Train a classifier, with a --margin loss or with the paper's --penalty.

    A checkpoint, OUT.checkpoint, is saved after each epoch and removed at the end. After an
    interruption, run the same command again to resume.
    """
    from ivtheory.formats import save_network
    from ivtheory.training import Labelled, settings_for, train

    parsers = {"hidden": _parse_widths, "p": float, "shift": _parse_size}
    given = {name: value for name, value in options.items() if value is not None}
    given |= {name: parse(given[name]) for name, parse in parsers.items() if name in given}
    if radius is not None and validation is None:
        raise IVTheoryError("--radius needs --validation")
    if radius and to_fraction(radius, "--radius") < 0:
        raise IVTheoryError(f"--radius {show(radius)} must not be negative")
    checkpoint = _checkpoint_beside(out, data)
    dataset = data.load()
    samples, held_out = Labelled.of(dataset.inputs, dataset.labels), None
    del dataset
    settings = settings_for(architecture, samples=len(samples), **given)
    radius = radius or str(settings.margin)
    if validation is not None:
        samples, held_out = samples.split(validation, settings.seed)

    with progress_bar("Training steps") as progress:
        trained = train(samples, settings, checkpoint=checkpoint, progress=progress)
    save_network(trained.network, out)
    checkpoint.unlink(missing_ok=True)
    notify(_doubts(trained, samples, settings))
    scores = None if held_out is None else _validate(trained.network, held_out, settings, radius)
    if as_json:
        epochs = [{"loss": epoch.loss, "accuracy": epoch.accuracy} for epoch in trained.history]
        print_json({"out": str(out), "epochs": epochs, "validation": scores})
        return
    say(f"{describe(trained.network)}, trained on {len(samples):,} samples.")
    _print_history(trained)
    if scores:
        _print_validation(scores)
    say(f"Wrote {out}. Certify it with --method {settings.certifying_method} --p {settings.p:g}.")


def _parse_widths(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\s*[0-9]{1,9}(\s*[,-]\s*[0-9]{1,9})*\s*", text):
        raise IVTheoryError(f"--hidden {show(text)} must list the hidden widths, such as 500,100")
    return tuple(map(int, re.findall("[0-9]+", text)))


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*[xX×,]\s*([0-9]{1,9})\s*", text)
    if not match:
        raise IVTheoryError(f"--shift {show(text)} must be the images' size, such as 28x28")
    return int(match[1]), int(match[2])


def _checkpoint_beside(out: Path, data: DataSource) -> Path:
    if not out.name.lower().endswith((".json", ".onnx", ".onnx.gz")):
        raise IVTheoryError(f"cannot write {out}: its name must end in .json, .onnx or .onnx.gz")
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    require_writable(out, data.path, data.labels)
    require_writable(checkpoint)
    return checkpoint


def _doubts(trained: "Trained", samples: "Labelled", settings: "Settings") -> list[str]:
    doubts = []
    if trained.resumed_epochs:
        doubts.append(f"resumed from the checkpoint of epoch {trained.resumed_epochs}.")
    if not settings.penalty and not settings.margin:
        doubts.append("with no --penalty or --margin, nothing kept the Lipschitz bound small.")
    counts = np.bincount(samples.labels)
    if not counts.all():
        absent = show(np.flatnonzero(counts == 0).tolist())
        doubts.append(f"labels index the outputs, and no sample trained the classes {absent}.")
    if trained.history[-1].accuracy <= counts.max() / len(samples) + 0.01:
        doubts.append(
            "the network is no better than always giving the commonest class; lower the penalty, "
            "the margin or the learning rate, or train for longer."
        )
    return doubts


def _validate(
    net: Network, samples: "Labelled", settings: "Settings", radius: str
) -> dict[str, Any]:
    from ivtheory.bounds import certify

    method = settings.certifying_method
    with progress_bar("Certifying") as progress:
        found = certify(
            net, samples.inputs, samples.labels, method, p=settings.p, progress=progress
        )
    notify(found.notices)
    return {
        "samples": len(samples),
        "accuracy": found.accuracy(),
        "radius": to_fraction(radius, "--radius"),
        "certified": found.accuracy(radius),
    }


def _print_history(trained: "Trained") -> None:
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


def _print_validation(scores: dict[str, Any]) -> None:
    from ivtheory.reproduction import percent

    text = f"Of {scores['samples']:,} held-out samples, {percent(scores['accuracy'])} are correct"
    if scores["radius"]:
        text += f", and {percent(scores['certified'])} certified at {float(scores['radius']):g}"
    say(f"{text}.")
