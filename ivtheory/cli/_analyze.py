"""`ivtheory analyze`: V, I and the ceilings of one model or several, along a line."""

import math
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

import click
import numpy as np

from ivtheory._support import IVTheoryError, require_writable, show
from ivtheory.algebra import Interval, brief, exact_text, to_interval
from ivtheory.cli import _analysis_report as report
from ivtheory.cli._analysis_report import Line
from ivtheory.cli._bound_options import late_progress_bar
from ivtheory.cli._data_options import DataSource, data_options
from ivtheory.cli._model_runs import listed_models
from ivtheory.cli._options import (
    PATH,
    Count,
    load_model,
    loading_options,
    output_options,
    parse_output,
    seed_option,
)
from ivtheory.cli._output import notify, print_json, progress_bar, say
from ivtheory.cli._table_options import along_option, line_from, point_from
from ivtheory.linalg import RationalArray
from ivtheory.networks import Network, as_vector, describe
from ivtheory.restriction import MAX_PIECES

if TYPE_CHECKING:
    from ivtheory.analysis import Survey
    from ivtheory.data import Dataset

_SEGMENT: Interval = (Fraction(0), Fraction(1))
_WHOLE_LINE: Interval = (-math.inf, math.inf)
_MOST_SEGMENTS = 10**7
_GRID = 256
_MOST_SHOWN = 4


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Let an interval be two words, as it may be for `synthesize`."""
        words = list(args)
        at = words.index("--interval") + 1 if "--interval" in words else len(words)
        if at + 1 < len(words) and "," not in words[at] and not words[at + 1].startswith("--"):
            words[at : at + 2] = [",".join(words[at : at + 2])]
        return super().parse_args(ctx, words)


@click.command("analyze", cls=_Command)
@click.argument("models", metavar="MODEL...", type=PATH, nargs=-1, required=True)
@loading_options
@click.option("--line", type=PATH, help="An npy or CSV file of two rows: point and direction.")
@along_option
@click.option("--from", "start", metavar="POINT", help='A file, or numbers such as "0, 1/2".')
@click.option("--to", "end", metavar="POINT", help="The other end of the segment.")
@data_options(required=False)
@click.option(
    "--segments",
    type=Count(1, _MOST_SEGMENTS),
    help="With --data: how many segments between classes. By default 1,000; fewer on big models.",
)
@click.option(
    "--interval",
    "ends",
    metavar="A,B",
    help="Take t from A to B. For a model of one input, t is that input.",
)
@click.option("--whole-line", is_flag=True, help="Take t over all of R, not [0, 1].")
@click.option("--output", metavar="I[,J]", help="Only output I, or the difference f_I - f_J.")
@click.option("--exact", is_flag=True, help="Use exact arithmetic, however long it takes.")
@click.option(
    "--max-pieces",
    type=Count(),
    default=MAX_PIECES,
    show_default=True,
    help="Refuse a line on which a layer has more pieces.",
)
@click.option("--plot", type=PATH, help="Draw h and h', or the comparison: PNG, SVG or PDF.")
@click.option("--plot-depth", type=PATH, help="Draw I beside its ceiling, layer by layer.")
@seed_option
@output_options
def command(
    models: tuple[Path, ...],
    line: Path | None,
    start: str | None,
    end: str | None,
    data: DataSource | None,
    segments: int | None,
    ends: str | None,
    whole_line: bool,
    output: str | None,
    exact: bool,
    max_pieces: int,
    plot: Path | None,
    plot_depth: Path | None,
    seed: int,
    as_json: bool,
) -> None:
    """Measure V and I of MODEL along h(t) = net(point + t * direction), beside their ceilings.

    Give the line with --line, with --from and --to, or with --data. Otherwise one is picked.
    Several models, or a folder of them, are compared in one table and one plot.
    """
    from ivtheory.analysis import analyze_line, only_output, spending_by_depth
    from ivtheory.formats import load_network

    _require_one_source(line, start, end, data, segments)
    interval = _WHOLE_LINE if whole_line else _SEGMENT
    if ends is not None:
        if whole_line or start is not None or data is not None:
            raise IVTheoryError(
                "--interval goes with none of --whole-line, --from, --to and --data"
            )
        interval = _parse_interval(ends)
    listed, steps = listed_models(models)
    if plot_depth is not None and len(listed) > 1:
        raise IVTheoryError("--plot-depth draws one model; --plot compares several")
    pictures = [path for path in (plot, plot_depth) if path is not None]
    for index, path in enumerate(pictures):
        from ivtheory.plots import figure_format

        figure_format(path)
        require_writable(path, *(model.path for model in listed), line, *pictures[:index])

    findings: list[report.Finding] = []
    datasets: dict[object, Dataset] = {}
    found, size = None, 0
    for model in listed:
        # Among several models, --activation and --biases are for the files that need them.
        is_whole = len(listed) > 1 and {".json", ".onnx", ".nnet"} & set(model.path.suffixes)
        loaded = (load_network if is_whole else load_model)(model.path)
        notify(f"{model.name}: " * (len(listed) > 1) + notice for notice in loaded.notices)
        if loaded.input_size != (size := size or loaded.input_size):
            raise IVTheoryError(
                f"{model.name} has {loaded.input_size:,} inputs and {listed[0].name} has "
                f"{size:,}, so they share no line"
            )
        chosen = parse_output(output, loaded.output_size)
        net = loaded if chosen is None else only_output(loaded, chosen)
        survey = None
        if data is not None:
            units = loaded.divisor, loaded.input_shape
            if units not in datasets:
                # Segments need only tell the classes apart, so the model's names do not matter.
                datasets[units] = data.load(replace(loaded, classes=()))
            segments = segments or _affordable_segments(net)
            survey, found = _survey(net, datasets[units], segments, interval, seed, max_pieces)
        elif found is None:
            found = _given_line(size, line, start, end)
            if found is None:
                if size > 1 and ends is not None:
                    raise IVTheoryError(
                        f"{model.name} has {size:,} inputs, so --interval needs --line"
                    )
                found = _picked_line(size, seed)
                interval = _WHOLE_LINE if size == 1 and ends is None else interval
        with late_progress_bar("along the line") as progress:
            analysis = analyze_line(
                net,
                found.point,
                found.direction,
                interval,
                force_exact=exact,
                max_pieces=max_pieces,
                progress=progress,
            )
        names = list(range(net.output_size)) if chosen is None else [chosen]
        findings.append(
            report.Finding(model, describe(loaded), names, analysis, survey, found, loaded.notices)
        )
        if plot_depth is not None:
            layers = spending_by_depth(net, found.point, found.direction, interval, max_pieces)
            report.draw_depth(plot_depth, model.name, layers)

    is_alone = len(findings) == 1
    if plot is not None and is_alone:
        report.draw(plot, findings[0], interval)
    elif plot is not None:
        report.draw_comparison(plot, findings, steps)
    if as_json:
        entries = [report.as_json(finding, interval) for finding in findings]
        print_json(entries[0] if is_alone else {"models": entries})
        return
    if is_alone:
        report.print_finding(findings[0], interval)
    else:
        report.print_comparison(findings, interval)
    for path in pictures:
        say(f"Wrote {path}")


def _parse_interval(text: str) -> Interval:
    ends = text.strip().strip("[]()").split(",")
    if len(ends) != 2:
        raise IVTheoryError(f"--interval {show(text)} must be two numbers, as in -4,4")
    return to_interval([end.strip() for end in ends])


def _require_one_source(
    line: Path | None, start: str | None, end: str | None, data: object, segments: int | None
) -> None:
    if (start is None) != (end is None):
        raise IVTheoryError("a segment needs both its ends: give --from and --to")
    if sum(source is not None for source in (line, start, data)) > 1:
        raise IVTheoryError("give the line one way: --line, --from and --to, or --data")
    if segments is not None and data is None:
        raise IVTheoryError("--segments needs --data")


def _given_line(size: int, line: Path | None, start: str | None, end: str | None) -> Line | None:
    if line is not None:
        point, direction = (
            as_vector(row, size, f"each row of {line}") for row in line_from(line, size)
        )
        return Line(point, direction, f"the point and direction in {line}")
    if start is None or end is None:
        return None
    first = as_vector(point_from(start, size), size, "--from")
    last = as_vector(point_from(end, size), size, "--to")
    if first == last:
        raise IVTheoryError("--from and --to are the same point, so the direction is zero")
    found = _between(first, last, f"from {_short(first)} at t = 0 to {_short(last)} at t = 1")
    length = abs(found.direction.fractions()[0])
    if size > 1 or length == 1:
        return found
    low, high = map(exact_text, sorted([first.fractions()[0], last.fractions()[0]]))
    return found._replace(
        remark=f"Slopes, V and I are per unit of t, so {brief(length)} times those per unit of the "
        f"input. For those, give --interval {low},{high}."
    )


def _short(point: RationalArray) -> str:
    values = [brief(value) for value in point[:_MOST_SHOWN].fractions()]
    if len(point) == 1:
        return f"x = {values[0]}"
    return f"({', '.join(values)}{', ...' * (len(point) > _MOST_SHOWN)})"


def _picked_line(size: int, seed: int) -> Line:
    if size == 1:
        return Line(RationalArray.of([0]), RationalArray.of([1]), "none was given, so x = t")
    random = np.random.default_rng(seed)
    first = random.integers(_GRID, size=size)
    last = (first + random.integers(1, _GRID, size=size)) % _GRID
    description = f"none was given, so it joins two random points of [0, 1]^{size} (--seed {seed})"
    return _between(RationalArray.of(first / _GRID), RationalArray.of(last / _GRID), description)


def _affordable_segments(net: Network) -> int:
    units = sum(net.sizes[1:])
    return 1000 if units < 5000 else 100 if units < 25_000 else 10


def _survey(
    net: Network,
    dataset: "Dataset",
    count: int,
    interval: Interval,
    seed: int,
    max_pieces: int,
) -> tuple["Survey", Line]:
    from ivtheory.analysis import survey_segments

    with progress_bar("segments") as progress:
        survey = survey_segments(
            net,
            dataset,
            count,
            interval=interval,
            seed=seed,
            max_pieces=max_pieces,
            progress=progress,
        )
    most = survey.intrinsic.argmax()
    rows = int(survey.starts[most]), int(survey.ends[most])
    first, last = (
        f"{dataset.describe_row(row)} of class {dataset.describe_label(row)}" for row in rows
    )
    description = f"the most variable, from {first} to {last}"
    return survey, _between(dataset.exact_row(rows[0]), dataset.exact_row(rows[1]), description)


def _between(first: RationalArray, last: RationalArray, description: str) -> Line:
    return Line(first, RationalArray.of(last.fractions() - first.fractions()), description)
