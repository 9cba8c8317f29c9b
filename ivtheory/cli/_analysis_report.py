"""What `ivtheory analyze` found, as text, as JSON and as a picture."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ivtheory.algebra import (
    Extended,
    Interval,
    brief,
    exact_text,
    float_above,
    rounded_down,
    rounded_up,
    to_float,
)
from ivtheory.analysis import Analysis, OutputAnalysis, Spending, Survey
from ivtheory.cli._bound_options import json_below
from ivtheory.cli._model_runs import Model
from ivtheory.cli._output import print_table, say
from ivtheory.linalg import RationalArray

Name = int | tuple[int, int]

_MEASURES = ("output", "pieces", "steepest", "V(h')", "I(h')")
_PERCENTILES = {"least": 0, "5%": 5, "25%": 25, "median": 50, "75%": 75, "95%": 95, "greatest": 100}


class Line(NamedTuple):
    point: RationalArray
    direction: RationalArray
    description: str
    remark: str = ""


class Finding(NamedTuple):
    """What one model gave. `network` describes it."""

    model: Model
    network: str
    names: Sequence[Name]
    analysis: Analysis
    survey: Survey | None
    line: Line
    notices: tuple[str, ...]

    @property
    def most_variable(self) -> tuple[Name, OutputAnalysis]:
        pairs = zip(self.names, self.analysis.outputs, strict=True)
        return max(pairs, key=lambda pair: pair[1].intrinsic)

    @property
    def median(self) -> float | None:
        return None if self.survey is None else _percentiles(self.survey)[3]


def print_finding(found: Finding, interval: Interval) -> None:
    say(f"{found.model.name}: {found.network}")
    if found.survey is not None:
        _print_survey(found.survey)
    _print_line(found.line, interval)
    _print_analysis(found)


def print_comparison(findings: Sequence[Finding], interval: Interval) -> None:
    first = findings[0]
    if first.survey is None:
        _print_line(first.line, interval)
    else:
        say(
            f"Every model is measured on the same {len(first.survey.intrinsic):,} segments between "
            "classes. The median is over those, in float64. The rest is for its most variable one."
        )
    say()
    rows = []
    for found in findings:
        name, output = found.most_variable
        median = [] if found.median is None else [brief(found.median)]
        ceiling = [rounded_up(output.ceiling), _percent(output.share_of(output.ceiling))]
        rows.append([found.model.name, *median, *_measures(name, output), *ceiling])
    headers = [*["median I(h')"] * (first.survey is not None), *_MEASURES, "ceiling", "used"]
    print_table(["model", *headers], rows)
    say()
    if any(len(found.names) > 1 for found in findings):
        say("Each row is for the model's most variable output; --output chooses one.")
    say("A number behind ~ is rounded. Ceilings are exact, and rounded up.")
    if estimated := [found.model.name for found in findings if not found.analysis.is_exact]:
        say(f"In float64, as exact would be slow (--exact forces it): {', '.join(estimated)}.")
    say("The ceiling is 2 k_inf max|d|, by Theorem 4.9.")
    if others := [found.model.name for found in findings if found.analysis.obstacle]:
        say(f"That does not cover {', '.join(others)}, whose ceiling is the one along its paths.")


def _print_line(line: Line, interval: Interval) -> None:
    low, high = map(brief, interval)
    span = "all of R" if (low, high) == ("-inf", "inf") else f"[{low}, {high}]"
    say(f"Line: {line.description}, for t in {span}.")
    if line.remark:
        say(line.remark)


def _print_survey(survey: Survey) -> None:
    say(
        f"The greatest I(h') of an output, in float64, on {len(survey.intrinsic):,} segments "
        f"between classes ({survey.rechecked:,} rechecked):"
    )
    say()
    print_table(list(_PERCENTILES), [[brief(value) for value in _percentiles(survey)]])
    say()


def _print_analysis(found: Finding) -> None:
    analysis = found.analysis
    if analysis.is_exact:
        say("Arithmetic: exact. A number behind ~ is rounded for display; ceilings are rounded up.")
    else:
        say("Arithmetic: float64, as exact would be slow (--exact forces it). Ceilings are exact.")
    say()
    is_covered = analysis.obstacle is None
    ceilings = (
        ["2 k_inf max|d|", "used", "path ceiling", "path used"]
        if is_covered
        else ["ceiling", "used"]
    )
    print_table(
        [*_MEASURES, *ceilings],
        [_row(name, output) for name, output in zip(found.names, analysis.outputs, strict=True)],
    )
    say()
    if is_covered:
        norm = brief(analysis.direction_norm)
        say(f"Theorem 4.9 applies: I(h') <= 2 k_inf max|d|, and max|d| is {norm}.")
    else:
        say(
            f"Theorem 4.9 does not cover this network: {analysis.obstacle}. The ceiling is the one "
            "that the claims `maximum` and `composition` give."
        )
    name, output = found.most_variable
    least, subject = output.least_atomic, _label(name)
    if not least:
        say("h is constant here, so this line rules out no network.")
    elif analysis.is_exact:
        say(f"No ReLU network with k_inf under {rounded_down(least)} computes output {subject}.")
    else:
        say(f"By this estimate, a ReLU network needs k_inf of {brief(least)} for output {subject}.")


def as_json(found: Finding, interval: Interval) -> dict[str, Any]:
    analysis, names, survey = found.analysis, found.names, found.survey
    outputs = [
        {
            "output": name,
            "pieces": output.pieces,
            "steepest": output.steepest,
            "total": output.total,
            "total_exact": _exact(output.total),
            "intrinsic": output.intrinsic,
            "intrinsic_exact": _exact(output.intrinsic),
            "atomic": float_above(output.atomic),
            "ceiling": float_above(output.ceiling),
            "path_ceiling": float_above(output.path_ceiling),
            "used": output.share_of(output.ceiling),
            "least_atomic": json_below(output.least_atomic),
        }
        for name, output in zip(names, analysis.outputs, strict=True)
    ]
    segments = None
    if survey is not None:
        segments = {
            "from": survey.starts,
            "to": survey.ends,
            "intrinsic": survey.intrinsic,
            "rechecked": survey.rechecked,
        }
    return {
        "model": found.model.name,
        "arithmetic": "exact" if analysis.is_exact else "float64",
        "theorem_applies": analysis.obstacle is None,
        "outputs": outputs,
        "segments": segments,
        "line": {
            "description": found.line.description,
            "point": found.line.point.floats,
            "direction": found.line.direction.floats,
            "interval": interval,
        },
        "notices": found.notices,
    }


def draw_comparison(path: Path, findings: Sequence[Finding], steps: str) -> None:
    from ivtheory.plots import Measured, plot_models, save_figure

    models = []
    for found in findings:
        output = found.most_variable[1]
        spent, ceiling = to_float(output.intrinsic), float_above(output.ceiling)
        models.append(Measured(found.model.name, found.model.step, spent, ceiling, found.median))
    survey = findings[0].survey
    where = "along one line" if survey is None else f"on {len(survey.intrinsic):,} segments"
    title = f"What {len(models):,} models spend {where}"
    save_figure(plot_models(models, title=title, steps=steps), path)


def draw(path: Path, found: Finding, interval: Interval) -> None:
    from ivtheory.plots import plot_function, plot_survey, save_figure

    (name, output), model, survey = found.most_variable, found.model.name, found.survey
    subject = f"Output {_label(name)}"
    use = f"uses {_percent(output.share_of(output.ceiling))} of its ceiling"
    if survey is None:
        title = f"{subject} of {model} {use}"
        figure = plot_function(output.function, interval=interval, name="h", title=title)
    else:
        title = f"{model}: the most variable of {len(survey.intrinsic):,} segments {use}"
        figure = plot_survey(
            survey.intrinsic, output.function, interval=interval, title=title, segment=subject
        )
    save_figure(figure, path)


def draw_depth(path: Path, model: str, layers: Sequence[Spending]) -> None:
    from ivtheory.plots import plot_depth, save_figure

    title = f"Along this line, {model} uses {_percent(layers[-1].share)} of its outputs' ceilings"
    save_figure(plot_depth(layers, title=title), path)


def _measures(name: Name, output: OutputAnalysis) -> list[str]:
    values = output.steepest, output.total, output.intrinsic
    return [_label(name), f"{output.pieces:,}", *map(brief, values)]


def _row(name: Name, output: OutputAnalysis) -> list[str]:
    cells = _measures(name, output)
    for ceiling in (output.theorem_ceiling, output.path_ceiling):
        if ceiling is not None:
            cells += [rounded_up(ceiling), _percent(output.share_of(ceiling))]
    return cells


def _percentiles(survey: Survey) -> list[float]:
    return [*np.percentile(survey.intrinsic, [*_PERCENTILES.values()], method="nearest")]


def _label(name: Name) -> str:
    return str(name) if isinstance(name, int) else f"{name[0]} - {name[1]}"


def _percent(share: Extended) -> str:
    return f"{100 * to_float(share):.3g}%"


def _exact(value: Extended) -> str | None:
    return exact_text(value) if isinstance(value, Fraction) else None
