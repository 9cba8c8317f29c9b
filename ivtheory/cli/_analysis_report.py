"""What `ivtheory analyze` found, as text, as JSON and as a picture."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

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
from ivtheory.cli._output import print_table, say

Name = int | tuple[int, int]

_PERCENTILES = {"least": 0, "5%": 5, "25%": 25, "median": 50, "75%": 75, "95%": 95, "greatest": 100}


def print_survey(survey: Survey) -> None:
    say(
        f"The greatest I(h') of an output, in float64, on {len(survey.intrinsic):,} segments "
        f"between classes ({survey.rechecked:,} rechecked):"
    )
    say()
    print_table(list(_PERCENTILES), [[brief(value) for value in _percentiles(survey)]])
    say()


def print_analysis(analysis: Analysis, names: Sequence[Name]) -> None:
    if analysis.is_exact:
        say("Arithmetic: exact. A number behind ~ is rounded for display; ceilings are rounded up.")
    else:
        say("Arithmetic: float64, as exact would be slow (--exact forces it). Ceilings are exact.")
    say()
    is_covered = analysis.obstacle is None
    ceilings = ["2 k_inf max|d|", "used", "path ceiling"] if is_covered else ["ceiling"]
    print_table(
        ["output", "pieces", "steepest", "V(h')", "I(h')", *ceilings, "used"],
        [_row(name, output) for name, output in zip(names, analysis.outputs, strict=True)],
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
    index = _most_variable(analysis)
    least, subject = analysis.outputs[index].least_atomic, _label(names[index])
    if not least:
        say("h is constant here, so this line rules out no network.")
    elif analysis.is_exact:
        say(f"No ReLU network with k_inf under {rounded_down(least)} computes output {subject}.")
    else:
        say(f"By this estimate, a ReLU network needs k_inf of {brief(least)} for output {subject}.")


def as_json(analysis: Analysis, names: Sequence[Name], survey: Survey | None) -> dict[str, Any]:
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
        "arithmetic": "exact" if analysis.is_exact else "float64",
        "theorem_applies": analysis.obstacle is None,
        "outputs": outputs,
        "segments": segments,
    }


def draw(
    path: Path,
    model: str,
    analysis: Analysis,
    names: Sequence[Name],
    interval: Interval,
    survey: Survey | None,
) -> None:
    from ivtheory.plots import plot_function, plot_survey, save_figure

    index = _most_variable(analysis)
    output, subject = analysis.outputs[index], f"Output {_label(names[index])}"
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


def _row(name: Name, output: OutputAnalysis) -> list[str]:
    cells = [_label(name), f"{output.pieces:,}"]
    cells += map(brief, (output.steepest, output.total, output.intrinsic))
    for ceiling in (output.theorem_ceiling, output.path_ceiling):
        if ceiling is not None:
            cells += [rounded_up(ceiling), _percent(output.share_of(ceiling))]
    return cells


def _percentiles(survey: Survey) -> list[float]:
    return [*np.percentile(survey.intrinsic, [*_PERCENTILES.values()], method="nearest")]


def _most_variable(analysis: Analysis) -> int:
    return max(range(len(analysis.outputs)), key=lambda index: analysis.outputs[index].intrinsic)


def _label(name: Name) -> str:
    return str(name) if isinstance(name, int) else f"{name[0]} - {name[1]}"


def _percent(share: Extended) -> str:
    return f"{100 * to_float(share):.3g}%"


def _exact(value: Extended) -> str | None:
    return exact_text(value) if isinstance(value, Fraction) else None
