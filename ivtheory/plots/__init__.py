"""Results drawn with matplotlib, in one style, without changing its global settings."""

from ivtheory.plots._counterexample import plot_counterexample
from ivtheory.plots._function import plot_function
from ivtheory.plots._network import plot_network
from ivtheory.plots._style import COLORS, new_figure, save_figure

__all__ = [
    "COLORS",
    "new_figure",
    "plot_counterexample",
    "plot_function",
    "plot_network",
    "save_figure",
]
