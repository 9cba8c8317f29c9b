"""The comparison of families as a page of Markdown, and as JSON values."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ivtheory._support import atomic_write
from ivtheory.algebra import exact_text, float_above, float_below
from ivtheory.reproduction._documents import markdown_table, percent, picture, write_pages
from ivtheory.reproduction._families import TrainedFamily
from ivtheory.reproduction._study import NORM_NAMES

FAMILIES_FIGURE = "families"
FAMILIES_FILES = ("families.md", "families.json")
FAMILIES_HEADERS = (
    "family",
    "norm, radius",
    "clean",
    "certified",
    "median I / 2k",
    "largest I / 2k",
    "its k",
    "a ReLU net needs k∞ ≥",
)


def families_summary(families: Sequence[TrainedFamily]) -> list[dict[str, Any]]:
    return [
        {
            "family": family.label,
            "name": family.name,
            "method": family.settings.certifying_method,
            "p": f"{family.settings.p:g}",
            "radius": family.settings.margin,
            "accuracy": family.certificates.accuracy(),
            "certified": family.certified,
            "ratios": family.segments.ratios.tolist(),
            "segment": {
                "output": list(family.segments.best.pair),
                "intrinsic": float(family.segments.best.intrinsic),
                "intrinsic_exact": exact_text(family.segments.best.intrinsic),
                "bound": float_above(family.segments.best.bound),
                "least_relu_bound": float_below(family.least_relu_bound),
            },
        }
        for family in families
    ]


def families_rows(families: Sequence[TrainedFamily]) -> list[list[str]]:
    return [
        [
            family.label,
            f"{NORM_NAMES[family.settings.p]}, {family.settings.margin:g}",
            percent(family.certificates.accuracy()),
            percent(family.certified),
            f"{np.median(family.segments.ratios):.2f}",
            f"{float(family.segments.best.ratio):.2f}",
            f"{float(family.segments.best.bound):.2f}",
            f"{family.least_relu_bound * 100 // 1 / 100:.2f}",
        ]
        for family in families
    ]


def write_families(
    families: Sequence[TrainedFamily], folder: Path, body: dict[str, Any], plot_format: str
) -> None:
    """`body` is the JSON report. Each network's best segment is saved beside it."""
    commands = []
    for family in families:
        line, stem = family.segments.best, f"networks/{family.name}"
        with atomic_write(folder / f"{stem}.npy") as stream:
            np.save(stream, [line.point, line.direction])
        output = "{},{}".format(*line.pair)
        commands.append(f"ivtheory analyze {stem}.json --line {stem}.npy --output {output} --exact")
    sections = (
        "# What each family spends between classes",
        f"**Data: {body['data']}.** The seed is {body['seed']}. Each network is trained with the "
        f"margin loss for {families[0].settings.epochs} epochs. Certified shares are proved, and "
        "are for the test split. This comparison is not in the paper.",
        markdown_table(FAMILIES_HEADERS, families_rows(families)),
        f"Each of {len(families[0].segments.ratios)} segments joins two test samples, of classes i "
        "and j. Along it, h = f_i - f_j, and k is the proved bound on f_i - f_j that certifies the "
        "network. I / 2k is I(h') over 2k times the segment's length, in the network's norm. It is "
        "computed in float64, to 1e-9, and the largest again exactly. Theorem 4.9 keeps it at most "
        "1 for every ReLU network under its atomic L∞ bound. In L2, that ceiling holds only with "
        "one hidden layer.",
        "The last column is I(h') over twice the max-norm length of that largest segment, rounded "
        "down. No ReLU network, of any depth or width, computes that f_i - f_j with a smaller "
        "atomic bound k∞.",
        picture("I / 2k on each segment", f"{FAMILIES_FIGURE}.{plot_format}"),
        "To check the largest segments, from this folder:",
        "\n".join(["```sh", *commands, "```"]),
    )
    write_pages(folder / "families", sections, body, kind="families")
