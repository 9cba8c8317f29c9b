"""`ivtheory separation`: how far each sample is from another class."""

import math
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ivtheory._support import IVTheoryError, Notation, atomic_write, require_writable
from ivtheory.algebra import Extended, brief, to_fraction
from ivtheory.cli._data_options import DataSource, data_options
from ivtheory.cli._options import PATH, output_options
from ivtheory.cli._output import print_json, print_table, progress_bar, say

if TYPE_CHECKING:
    from ivtheory.data import Dataset
    from ivtheory.separation import Separation

_CONFLICTS_SHOWN = 10


@click.command()
@data_options(required=True, positional=True)
@click.option(
    "--p",
    "-p",
    "norms",
    metavar="P",
    multiple=True,
    help="The norm: a number from 1, or inf. Repeat it for several. By default, 1, 2 and inf.",
)
@click.option(
    "--percentile",
    default="5",
    show_default=True,
    metavar="PERCENT",
    help="The percentile of the distances to take as c.",
)
@click.option("--out", type=PATH, help="Save each sample's distance and neighbour as CSV.")
@output_options
def command(
    data: DataSource, norms: tuple[str, ...], percentile: str, out: Path | None, as_json: bool
) -> None:
    """Measure how far apart the classes of a data set are.

    For each sample it finds the nearest of another class, exactly. Where classes are c apart,
    Proposition 2.2 gives a classifier that is certified up to the radius c/2. On MNIST with
    --split train, this is Table 1 of the paper.
    """
    from ivtheory.separation import class_separation, require_p

    chosen = {_name(p): p for p in map(require_p, norms or ("1", "2", "inf"))}
    percent = to_fraction(percentile, "--percentile")
    if not 0 <= percent <= 100:
        raise IVTheoryError(f"--percentile {brief(percent)} must be from 0 to 100")
    if out is not None:
        _check_out(out, data)
    dataset = data.load()
    results = {}
    for name, p in chosen.items():
        with progress_bar(f"Nearest other class, p = {name}") as progress:
            results[name] = class_separation(dataset, p=p, progress=progress)
    if out is not None:
        _save(out, dataset, results)
    rows = [_summary(name, result, percent) for name, result in results.items()]
    conflicts = next(iter(results.values())).conflicts.tolist()
    report = {
        "samples": len(dataset),
        "classes": len(set(dataset.labels.tolist())),
        "percentile": percent,
        "norms": rows,
        "conflicts": conflicts,
    }
    if as_json:
        print_json(report)
        return
    _print_summary(report)
    _print_conflicts(dataset, conflicts)
    if out is not None:
        say(f"Saved each sample's distances in {out}.")


def _name(p: Extended) -> str:
    return "inf" if p == math.inf else f"{float(p):.15g}"


def _summary(name: str, result: "Separation", percent: Fraction) -> dict[str, Any]:
    c, row = result.percentile(percent), int(result.distances.argmin())
    return {
        "p": name,
        "distance": c,
        "radius": c / 2,
        "samples_as_far": int((result.distances >= c).sum()),
        "least": result.distances[row],
        "least_radius": result.distances[row] / 2,
        "closest_rows": [row, int(result.nearest[row])],
    }


def _print_summary(report: dict[str, Any]) -> None:
    say(
        f"Distance to the nearest sample of another class: {report['samples']:,} samples, "
        f"{report['classes']:,} classes\n"
    )
    at = f"c, percentile {float(report['percentile']):g}"
    print_table(
        ["norm", at, "radius c/2", "samples at least c away", "least", "least/2", "closest rows"],
        (
            [
                Notation("L-inf" if row["p"] == "inf" else f"L{row['p']}"),
                *(f"{row[key]:.5g}" for key in ("distance", "radius")),
                f"{row['samples_as_far']:,}",
                *(f"{row[key]:.5g}" for key in ("least", "least_radius")),
                "{} and {}".format(*row["closest_rows"]),
            ]
            for row in report["norms"]
        ),
    )
    say(
        "\nBy Proposition 2.2, a classifier exists that is certified within c/2 of the samples "
        "that are at least c away.\n"
        "Distances are exact, and rounded for display. Rows count from 0."
    )


def _print_conflicts(dataset: "Dataset", conflicts: list[list[int]]) -> None:
    pairs = sorted({(min(pair), max(pair)) for pair in conflicts})
    if pairs:
        say("\nEqual samples with different labels, which no classifier separates:", style="bold")
    for pair in pairs[:_CONFLICTS_SHOWN]:
        first, second = (
            f"{dataset.describe_row(i)}, label {dataset.describe_label(i)}" for i in pair
        )
        say(f"  {first}, and {second}")
    if len(pairs) > _CONFLICTS_SHOWN:
        say(f"  and {len(pairs) - _CONFLICTS_SHOWN:,} more; --json lists every row")


def _check_out(out: Path, data: DataSource) -> None:
    if out.suffix.lower() != ".csv":
        raise IVTheoryError(f"--out {out} must end in .csv")
    require_writable(out, data.path, data.labels)


def _save(out: Path, dataset: "Dataset", results: dict[str, "Separation"]) -> None:
    columns = {"row": list(range(len(dataset))), "label": dataset.labels.tolist()}
    for name, result in results.items():
        columns[f"distance_{name}"] = result.distances.tolist()
        columns[f"nearest_{name}"] = result.nearest.tolist()
    lines = [tuple(columns), *zip(*columns.values(), strict=True)]
    with atomic_write(out) as stream:
        stream.writelines(",".join(map(str, line)).encode() + b"\n" for line in lines)
