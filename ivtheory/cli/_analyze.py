"""`ivtheory analyze`: V, I and the ceilings of a model along a line."""

import math
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

import click
import numpy as np

from ivtheory._support import IVTheoryError, require_writable
from ivtheory.algebra import Interval
from ivtheory.cli._bound_options import late_progress_bar
from ivtheory.cli._data_options import DataSource, data_options
from ivtheory.cli._options import (
    PATH,
    Count,
    load_model,
    model_options,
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

_SEGMENT: Interval = (Fraction(0), Fraction(1))
_WHOLE_LINE: Interval = (-math.inf, math.inf)
_MOST_SEGMENTS = 10**7
_GRID = 256


@dataclass(frozen=True)
class _Line:
    point: RationalArray
    direction: RationalArray
    description: str


@click.command("analyze")
@model_options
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
@click.option("--plot", type=PATH, help="Draw h and h' to this PNG, SVG or PDF file.")
@click.option("--plot-depth", type=PATH, help="Draw I beside its ceiling, layer by layer.")
@seed_option
@output_options
def command(
    model: Path,
    line: Path | None,
    start: str | None,
    end: str | None,
    data: DataSource | None,
    segments: int | None,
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
    """
    from ivtheory.analysis import analyze_line, only_output, spending_by_depth
    from ivtheory.cli import _analysis_report as report

    _require_one_source(line, start, end, data, segments)
    pictures = [path for path in (plot, plot_depth) if path is not None]
    for index, path in enumerate(pictures):
        from ivtheory.plots import figure_format

        figure_format(path)
        require_writable(path, model, line, *pictures[:index])
    loaded = load_model(model)
    notify(loaded.notices)
    chosen = parse_output(output, loaded.output_size)
    net = loaded if chosen is None else only_output(loaded, chosen)
    names = list(range(net.output_size)) if chosen is None else [chosen]

    is_bare_scalar = net.input_size == 1 and (line, start, data) == (None, None, None)
    interval = _WHOLE_LINE if whole_line or is_bare_scalar else _SEGMENT
    survey = None
    if data is not None:
        survey, found = _survey(net, data, segments, interval, seed, max_pieces)
    else:
        found = _given_line(net, line, start, end) or _picked_line(net, seed)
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

    if plot is not None:
        report.draw(plot, model.name, analysis, names, interval, survey)
    if plot_depth is not None:
        layers = spending_by_depth(net, found.point, found.direction, interval, max_pieces)
        report.draw_depth(plot_depth, model.name, layers)
    if as_json:
        where = {
            "description": found.description,
            "point": found.point.floats,
            "direction": found.direction.floats,
            "interval": interval,
        }
        print_json(
            report.as_json(analysis, names, survey) | {"line": where, "notices": loaded.notices}
        )
        return
    say(f"{model.name}: {describe(loaded)}")
    if survey is not None:
        report.print_survey(survey)
    say(f"Line: {found.description}, for t in {'[0, 1]' if interval == _SEGMENT else 'all of R'}.")
    report.print_analysis(analysis, names)
    for path in pictures:
        say(f"Wrote {path}")


def _require_one_source(
    line: Path | None, start: str | None, end: str | None, data: object, segments: int | None
) -> None:
    if (start is None) != (end is None):
        raise IVTheoryError("a segment needs both its ends: give --from and --to")
    if sum(source is not None for source in (line, start, data)) > 1:
        raise IVTheoryError("give the line one way: --line, --from and --to, or --data")
    if segments is not None and data is None:
        raise IVTheoryError("--segments needs --data")


def _given_line(
    net: Network, line: Path | None, start: str | None, end: str | None
) -> _Line | None:
    if line is not None:
        point, direction = (
            as_vector(row, net.input_size, f"each row of {line}")
            for row in line_from(line, net.input_size)
        )
        return _Line(point, direction, f"the point and direction in {line}")
    if start is None or end is None:
        return None
    first = as_vector(point_from(start, net.input_size), net.input_size, "--from")
    last = as_vector(point_from(end, net.input_size), net.input_size, "--to")
    if first == last:
        raise IVTheoryError("--from and --to are the same point, so the direction is zero")
    return _between(first, last, "from --from at t = 0 to --to at t = 1")


def _picked_line(net: Network, seed: int) -> _Line:
    if net.input_size == 1:
        return _Line(RationalArray.of([0]), RationalArray.of([1]), "none was given, so x = t")
    random = np.random.default_rng(seed)
    first = random.integers(_GRID, size=net.input_size)
    last = (first + random.integers(1, _GRID, size=net.input_size)) % _GRID
    description = (
        f"none was given, so it joins two random points of [0, 1]^{net.input_size} (--seed {seed})"
    )
    return _between(RationalArray.of(first / _GRID), RationalArray.of(last / _GRID), description)


def _survey(
    net: Network,
    data: DataSource,
    count: int | None,
    interval: Interval,
    seed: int,
    max_pieces: int,
) -> tuple["Survey", _Line]:
    from ivtheory.analysis import survey_segments

    dataset = data.load()
    as_vector(dataset.inputs[0], net.input_size, f"each sample of {data.path}")
    if count is None:
        units = sum(net.sizes[1:])
        count = 1000 if units < 5000 else 100 if units < 25_000 else 10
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
    first, last = (f"{dataset.describe_row(row)} of class {dataset.labels[row]}" for row in rows)
    description = f"the most variable, from {first} to {last}"
    return survey, _between(dataset.exact_row(rows[0]), dataset.exact_row(rows[1]), description)


def _between(first: RationalArray, last: RationalArray, description: str) -> _Line:
    return _Line(first, RationalArray.of(last.fractions() - first.fractions()), description)
