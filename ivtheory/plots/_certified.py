"""Certified accuracy against radius."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ivtheory.bounds import Certificates
from ivtheory.plots._style import DASHES, SERIES, legend_below, new_figure, plain, style_axes

_LOGARITHMIC_SPREAD = 8
# Matplotlib's ticks overflow near the ends of the floats.
_PLAIN_RANGE = 1e-100, 1e100


def plot_certified_accuracy(results: Mapping[str, Certificates], *, p: float, title: str) -> Figure:
    """A falling step curve for each method, on a logarithmic axis if the radii lie far apart."""
    figure = new_figure(title=title)
    ax = figure.add_subplot()
    drops = {
        name: np.sort(result.radii[result.correct & (result.radii < math.inf)])
        for name, result in results.items()
    }
    positive = [found for radii in drops.values() if len(found := radii[radii > 0])]
    largest = max((float(radii[-1]) for radii in positive), default=1.0)
    medians = [float(radii[len(radii) // 2]) for radii in positive]
    is_logarithmic = largest / _LOGARITHMIC_SPREAD > min(medians, default=largest)
    is_plain = _PLAIN_RANGE[0] < largest < _PLAIN_RANGE[1]
    unit = 1.0 if is_plain else largest
    start, end = 0.0, largest / unit * 1.08
    if is_logarithmic:
        ax.set_xscale("log")
        least = min(float(radii[len(radii) // 100]) for radii in positive)
        start, end = max(least / unit / 2, _PLAIN_RANGE[0] ** 2), end * 1.5

    for index, (name, result) in enumerate(results.items()):
        places = np.clip([start, *(drops[name] / unit), end], start, end)
        lost = np.minimum(np.arange(len(places)), len(drops[name]))
        ax.step(
            places,
            (result.correct.sum() - lost) / len(result.radii),
            where="post",
            label=plain(name),
            color=SERIES[index % len(SERIES)],
            linestyle=DASHES[index % len(DASHES)],
            linewidth=2,
        )
    norm = "∞" if p == math.inf else f"{p:g}"
    units = "" if is_plain else f", in units of {unit:.4g}"
    style_axes(ax, x=f"radius, in the {norm}-norm{units}", y="samples proved correct")
    ax.set(xlim=(start, end), ylim=(-0.02, 1.02))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    legend_below(ax, columns=len(results))
    return figure
