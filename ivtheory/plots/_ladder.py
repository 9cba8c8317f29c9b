"""The ladder of bounds on a Lipschitz constant, from the steepest chord to the norm product."""

import math
from collections.abc import Mapping
from fractions import Fraction

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from ivtheory.algebra import rounded_down, rounded_up
from ivtheory.plots._fitting import fitted, is_small
from ivtheory.plots._fonts import fonts_of
from ivtheory.plots._style import (
    COLORS,
    MARKERS,
    SERIES,
    legend_below,
    plain,
    plot_figure,
    style_axes,
)

# Matplotlib's ticks overflow near the ends of the floats.
_DECADES = 100
_MOST_LABELS = 12


@fitted
def plot_ladder(ladders: Mapping[str, Mapping[str, Fraction]], *, p: float, title: str) -> Figure:
    """For each output, a value at each rung. The first is a lower bound, and the rest upper."""
    logs = {
        name: {rung: _log(value) for rung, value in row.items()} for name, row in ladders.items()
    }
    floor, *rungs = next(iter(ladders.values()))
    rungs = [floor, *sorted(rungs, key=lambda rung: sum(row[rung] for row in ladders.values()))]
    finite = [log for row in logs.values() for log in row.values() if log > -math.inf] or [0.0]
    shift = 0 if max(map(abs, finite)) < _DECADES else math.floor(max(finite))
    least, most = max(min(finite) - shift, -2 * _DECADES), max(finite) - shift
    room = max(most - least, 1)
    start, end = 10 ** (least - 0.08 * room), 10 ** (most + 0.25 * room)

    figure = plot_figure((7, 2.2 + 0.4 * len(rungs)), title=title)
    ax = figure.add_subplot(xscale="log", xlim=(start, end), ylim=(-0.6, len(rungs) - 0.4))
    for index, (name, row) in enumerate(logs.items()):
        places = [max(10 ** (row[rung] - shift), start) for rung in rungs]
        ax.plot(
            places,
            range(len(rungs)),
            color=SERIES[index % len(SERIES)],
            marker=MARKERS[(index + index // len(SERIES)) % len(MARKERS)],
            linewidth=1,
            label=plain(name) if index < _MOST_LABELS else None,
            clip_on=False,
        )
    if len(ladders) == 1:
        band = "the true constant lies in this band"
        ax.axvspan(places[0], places[1], color=COLORS.sky, alpha=0.25, label=band)
        for height, (rung, place) in enumerate(zip(rungs, places, strict=True)):
            text = (rounded_up if height else rounded_down)(ladders[name][rung])
            ax.annotate(
                text, (place, height), (9, -7), textcoords="offset points", size=fonts_of(ax).small
            )
    norm = "∞" if p == math.inf else f"{p:g}"
    style_axes(ax, x=f"slope, in the {norm}-norm" + f", in units of 1e{shift}" * bool(shift))
    ax.set_yticks(range(len(rungs)), [plain(rung) for rung in rungs])
    if is_small(ax):
        # The labels of a decade's minor ticks would overlap.
        ax.set_xlim(start, max(end, 10 * start))
        ax.xaxis.set_minor_locator(LogLocator(subs=[3]))
    legend_below(ax, columns=min(len(ladders) + 1, 6))
    return figure


def _log(value: Fraction) -> float:
    return math.log10(value.numerator) - math.log10(value.denominator) if value else -math.inf
