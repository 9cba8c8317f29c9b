"""Certified accuracy against radius."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ivtheory.bounds import Attack, Certificates
from ivtheory.plots._fitting import fitted
from ivtheory.plots._style import (
    COLORS,
    DASHES,
    SERIES,
    legend_below,
    plain,
    plot_figure,
    style_axes,
)

_LOGARITHMIC_SPREAD = 8
# Matplotlib's ticks overflow near the ends of the floats.
_PLAIN_RANGE = 1e-100, 1e100


@fitted
def plot_certified_accuracy(
    results: Mapping[str, Certificates], *, p: float, title: str, attack: Attack | None = None
) -> Figure:
    """A falling step curve for each method, on a logarithmic axis if the radii lie far apart.

    An attack adds a curve above them all. The true robust accuracy lies in the band between.
    """
    figure = plot_figure(title=title)
    ax = figure.add_subplot()
    drops = {
        name: np.sort(result.radii[result.correct & (result.radii < math.inf)])
        for name, result in results.items()
    }
    broken = np.sort([] if attack is None else attack.radii[attack.radii < math.inf])
    positive = [found for radii in (*drops.values(), broken) if len(found := radii[radii > 0])]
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
    if attack is not None:
        proved = np.sort(np.max([result.radii for result in results.values()], axis=0))
        places = np.unique(np.clip([start, *(proved / unit), *(broken / unit), end], start, end))
        below, above = (
            1 - np.searchsorted(radii / unit, places, side="right") / len(proved)
            for radii in (proved, broken)
        )
        # Thin, so that a certificate that meets it still shows.
        ax.step(places, above, where="post", label="attack", color=COLORS.ink, linewidth=0.9)
        band = {
            "color": COLORS.grey,
            "alpha": 0.2,
            "linewidth": 0,
            "label": "the truth lies between",
        }
        ax.fill_between(places, below, above, step="post").set(**band)
    norm = "∞" if p == math.inf else f"{p:g}"
    units = "" if is_plain else f", in units of {unit:.4g}"
    style_axes(
        ax,
        x=f"radius, in the {norm}-norm{units}",
        y="samples proved correct" if attack is None else "samples that stay correct",
        short_y="proved correct" if attack is None else "stay correct",
    )
    ax.set(xlim=(start, end), ylim=(-0.02, 1.02))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    legend_below(ax, columns=min(len(results) + 2 * bool(attack), 4))
    return figure
