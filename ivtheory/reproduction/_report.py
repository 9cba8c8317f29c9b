"""The paper's experiments as a page of Markdown, and as JSON values."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ivtheory._support import atomic_write
from ivtheory.algebra import exact_text, float_above
from ivtheory.reproduction._documents import markdown_table, percent, picture, write_pages
from ivtheory.reproduction._findings import findings
from ivtheory.reproduction._lines import DATA_LINES, Line
from ivtheory.reproduction._results import PAIRED, Outcome, Reproduction, best_by_group
from ivtheory.reproduction._study import NORM_NAMES

FIGURES = ("figure-1", "figure-3a", "figure-3b")
REPORT_FILES = ("report.md", "report.json", "line.npy")


def write_report(
    result: Reproduction, folder: Path, body: dict[str, Any], plot_format: str
) -> None:
    """`body` is the JSON report."""
    with atomic_write(folder / "line.npy") as stream:
        np.save(stream, [result.paired_line.point, result.paired_line.direction])
    sections = (
        _introduction(result, body["data"]),
        _findings(result),
        _separation(result),
        _figures(result, plot_format),
        _variability(result),
        _networks(result),
    )
    write_pages(folder / "report", sections, body, kind="reproduction")


def summary(result: Reproduction) -> dict[str, Any]:
    chosen = best_by_group(result.outcomes).values()
    return {
        "samples": dict(result.counts),
        "findings": [asdict(finding) for finding in findings(result)],
        "separation": [
            {"split": split, "p": f"{p:g}", **asdict(distances)}
            for (split, p), distances in result.separation.items()
        ],
        "networks": [_entry(outcome, outcome in chosen) for outcome in result.outcomes],
        "line": {
            "network": result.best(PAIRED).run.name,
            "output": list(result.paired_line.pair),
            "intrinsic": float(result.paired_line.intrinsic),
            "intrinsic_exact": exact_text(result.paired_line.intrinsic),
            "bound": float_above(result.paired_line.bound),
        },
    }


def _entry(outcome: Outcome, is_chosen: bool) -> dict[str, Any]:
    return {
        "name": outcome.run.name,
        "method": outcome.bound,
        "p": f"{outcome.p:g}",
        "radius": float(outcome.radius),
        "chosen": is_chosen,
        **{
            split: {
                "accuracy": outcome.accuracy(split),
                "certified": outcome.certified(split),
                "mean_radius": outcome.mean_radius(split),
            }
            for split in outcome.certificates
        },
    }


def _introduction(result: Reproduction, data: str) -> str:
    counts, study = result.counts, result.study
    shapes = {
        run.depth: "-".join(map(str, [result.inputs, *run.settings.hidden, result.classes]))
        for run in study.runs
    }
    return (
        "# The paper's experiments, reproduced\n\n"
        "Huster, Chiang and Chadha, *Limitations of the Lipschitz constant as a defense against "
        "adversarial examples* (arXiv 1807.09705), Sections 2, 4.1 and 5.\n\n"
        f"**Data: {data}.** {counts['train']:,} samples train, {counts['validation']:,} validate "
        f"and {counts['test']:,} test. The seed is {study.seed}. Shallow networks are "
        f"{shapes['shallow']}, and deep ones {shapes['deep']}.\n\n"
        "Certified shares are proved, and are for the test split unless they say otherwise. The "
        "mean radius is the area under the curve of certified accuracy, out to "
        f"{study.reach(math.inf):g} in L∞ and {study.reach(2):g} in L2. Each λ is chosen by its "
        "mean radius on the validation split, among networks that get most of that split right. "
        "Every network is trained once, so a small difference may turn round with another seed."
    )


def _findings(result: Reproduction) -> str:
    rows = (
        [finding.paper, finding.rule, finding.seen, "yes" if finding.agrees else "**no**"]
        for finding in findings(result)
    )
    return "## Findings\n\n" + markdown_table(
        ["the paper says", "rule", "seen here", "agrees"], rows
    )


def _separation(result: Reproduction) -> str:
    rows = (
        [split, NORM_NAMES[p], f"{distances.percentile:.5g}", f"{distances.least:.5g}"]
        for (split, p), distances in result.separation.items()
    )
    return (
        "## Table 1: the distance to another class\n\n"
        "95% of samples are at least c from every sample of another class in their split. Here "
        "the training split includes the validation samples.\n\n"
        + markdown_table(["split", "norm", "c", "least"], rows)
    )


def _figures(result: Reproduction, plot_format: str) -> str:
    captions = "Certified accuracy for each λ", "Paired and atomic networks", "h along the line"
    pictures = [*map(picture, captions, (f"{name}.{plot_format}" for name in FIGURES))]
    line, name = result.paired_line, result.best(PAIRED).run.name
    first, second = line.pair
    meaning = (
        "I > 2k, compared exactly, so by Theorem 4.9 no ReLU network of any depth with atomic "
        "bound k computes h on the whole line."
        if line.ratio > 1
        else "The search found no line with I > 2k. That does not show that there is none."
    )
    return (
        f"## Figure 1: atomic penalties\n\n{pictures[0]}\n\n"
        f"## Figure 3a: paired against atomic\n\n{pictures[1]}\n\n"
        "The margin loss and the path bound are not in the paper. A network trained on its path "
        "bound is rescaled until its atomic bound equals that, so it belongs to the atomic "
        "family.\n\n"
        f"## Figure 3b: a line through the input space\n\n{pictures[2]}\n\n"
        f"For h = f_{first} - f_{second} of `{name}`, along a direction of max-norm 1 through the "
        f"first test sample, I(h') ≈ {float(line.intrinsic):.6g}, and the verified paired-sdp "
        f"bound is k ≈ {float(line.bound):.6g}. {meaning} To check it, from this folder:\n\n"
        "```sh\n"
        f"ivtheory analyze networks/{name}.json --line line.npy --whole-line "
        f"--output {first},{second}\n"
        f"ivtheory bounds networks/{name}.json --method paired-sdp --output {first},{second}\n"
        "```"
    )


def _variability(result: Reproduction) -> str:
    def cell(line: Line | None) -> str:
        return "" if line is None else f"{float(line.ratio):.4f}"

    rows = (
        [each.outcome.description, each.outcome.bound, *map(cell, each.lines)]
        for each in result.variability.values()
    )
    return (
        "## The exact I of the trained networks\n\n"
        "Each entry is I(h') / 2k on a whole line, for h = f_i - f_j and a direction of max-norm "
        "1, computed exactly and then rounded. Theorem 4.9 keeps it at most 1 where k is atomic. "
        f"One column takes the best of {DATA_LINES} lines through two test samples, of classes i "
        "and j; the other searches for a direction, which needs one hidden layer.\n\n"
        + markdown_table(["network", "k", "through samples", "searched"], rows)
    )


def _networks(result: Reproduction) -> str:
    chosen = best_by_group(result.outcomes)
    rows = (
        [
            f"**{outcome.description}**" if outcome is best else outcome.description,
            str(outcome.run.settings.epochs),
            percent(outcome.accuracy()),
            outcome.radius,
            *(percent(outcome.certified(split)) for split in ("test", "validation", "train")),
            f"{outcome.mean_radius():.3g}",
        ]
        for group, best in chosen.items()
        for outcome in result.members(group)
    )
    headers = ["network", "epochs", "clean", "radius", "certified", "validation", "training"]
    return (
        "## Every network\n\nBold marks the chosen one of each kind. The training column certifies "
        "as many training samples as there are test samples. The files are in `networks/`.\n\n"
        + markdown_table([*headers, "mean radius"], rows)
    )
