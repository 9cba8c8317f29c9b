"""The largest I / 2k_2 that is known at each width and depth, under the proved ceiling."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ivtheory.formats import load_network
from ivtheory.formulas import Chains, parse_expression
from ivtheory.networks import Network
from ivtheory.plots._best import draw_best, draw_values
from ivtheory.plots._style import COLORS, SMALL, add_legend, bare_figure
from ivtheory.scenes import number
from ivtheory.search.annealing import Best, reached

_RATIO = parse_expression("I / (2*k2)")


def records() -> list[Best]:
    """Each value is computed afresh from its saved network."""
    paths = (Path(__file__).parent / "records").glob("*.json")
    found = [_record(load_network(path)) for path in paths]
    return sorted(found, key=lambda best: (best.depth, best.width))


def spectral_records() -> Figure:
    found = records()
    title = "With two hidden layers, the best nets found come near the ceiling on I / 2k₂"
    figure = bare_figure(size=(11, 5), title=title)
    ax, example = figure.subplots(1, 2, width_ratios=(1.25, 1))
    for depth, color in draw_values(ax, found).items():
        widths = np.linspace(2, max(best.width or 0 for best in found if best.depth == depth))
        ceiling = (np.sqrt(widths) + np.sqrt(2)) * widths ** ((depth - 2) / 2) / 2
        ax.plot(widths, ceiling, "--", color=color, label=f"ceiling for {depth}")
    for best in found:
        place, text = (best.width or 0, float(best.value)), number(best.value)
        ax.annotate(text, place, (4, -12), textcoords="offset points", size=SMALL, color=COLORS.ink)
    ax.set(xlim=(1.7, 9), ylim=(1.2, None))
    add_legend(ax, loc="upper right")
    draw_best(example, max(found, key=lambda best: best.value))
    return figure


def _record(net: Network) -> Best:
    width, depth = net.sizes[1], len(net.to_weights()[0]) - 1
    best = reached(_RATIO, Chains.of(width, depth, "relu"), {"net": net})
    assert best is not None
    return best
