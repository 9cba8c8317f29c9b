"""Several models side by side: what each spends, under its ceiling."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from ivtheory.plots._fitting import fitted
from ivtheory.plots._style import COLORS, legend_below, plain, plot_figure, style_axes
from ivtheory.plots._text import shortened

_LONGEST_NAME = 24
_MOST_NAMES = 25


class Measured(NamedTuple):
    """`step` is the model's number in a run. `median` is over segments, if there were many."""

    name: str
    step: int | None
    intrinsic: float
    ceiling: float
    median: float | None


@fitted
def plot_models(models: Sequence[Measured], *, title: str, steps: str) -> Figure:
    """A run is drawn along its steps, which `steps` names. Other models get a row each."""
    is_run = all(model.step is not None for model in models)
    height = 4.2 if is_run else 1.9 + 0.3 * min(len(models), _MOST_NAMES)
    figure = plot_figure((7, height), title=title)
    ax = figure.add_subplot()
    places = np.array([model.step for model in models] if is_run else range(len(models)), float)
    series = [
        ("ceiling", [model.ceiling for model in models], COLORS.red, "s", "--"),
        ("I(h′)", [model.intrinsic for model in models], COLORS.blue, "o", "-"),
    ]
    if medians := [model.median for model in models if model.median is not None]:
        series[1] = ("greatest I(h′)", *series[1][1:])
        series.append(("median I(h′)", medians, COLORS.green, "^", ":"))
    drawn = np.array([values for _, values, *_ in series])
    drawn[drawn > 1e300] = np.nan
    finite = drawn[np.isfinite(drawn)]
    # A logarithmic axis would lose a model whose I is 0.
    scale = "log" if len(finite) and 0 < 20 * finite.min() < finite.max() else "linear"
    for values, (label, _, color, marker, dashes) in zip(drawn, series, strict=True):
        points = (places, values) if is_run else (values, places)
        ax.plot(
            *points,
            color=color,
            marker=marker,
            ls=dashes if is_run else "",
            label=label,
            ms=5,
            clip_on=False,
        )
    quantity = "intrinsic variability"
    if is_run:
        ax.set_yscale(scale)
        style_axes(ax, x=steps, y=quantity, short_y="I(h′)")
        ax.locator_params("x", integer=True)
    else:
        ax.set_xscale(scale)
        style_axes(ax, x=quantity)
        names = {row: plain(shortened(m.name, _LONGEST_NAME)) for row, m in enumerate(models)}
        ax.set_yticks(places[:: -(-len(models) // _MOST_NAMES)])
        ax.yaxis.set_major_formatter(FuncFormatter(lambda row, _: names.get(round(row), "")))
        ax.set_ylim(len(models) - 0.5, -0.5)
    if scale == "linear":
        (ax.set_ylim if is_run else ax.set_xlim)(0, 1.05 * finite.max(initial=0) or 1)
    (ax.yaxis if is_run else ax.xaxis).set_minor_formatter(NullFormatter())
    legend_below(ax, columns=3)
    return figure
