"""Results drawn with matplotlib, in one style, without changing its global settings."""

from ivtheory.plots._function import plot_function
from ivtheory.plots._style import COLORS, new_figure, save_figure

__all__ = [
    "COLORS",
    "new_figure",
    "plot_function",
    "save_figure",
]
