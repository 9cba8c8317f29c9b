"""Results drawn with matplotlib, in one style, without changing its global settings.

`__all__` is public. The other names are for the lessons and the commands.
"""

from ivtheory.plots._best import plot_best as plot_best
from ivtheory.plots._certified import plot_certified_accuracy as plot_certified_accuracy
from ivtheory.plots._counterexample import plot_counterexample
from ivtheory.plots._depth import plot_depth as plot_depth
from ivtheory.plots._fonts import Fonts as Fonts
from ivtheory.plots._function import plot_function
from ivtheory.plots._gallery import GALLERY as GALLERY
from ivtheory.plots._ladder import plot_ladder as plot_ladder
from ivtheory.plots._models import Measured as Measured, plot_models as plot_models
from ivtheory.plots._network import plot_network
from ivtheory.plots._paint import sketching as sketching
from ivtheory.plots._reproduction import (
    plot_families as plot_families,
    plot_line as plot_line,
    plot_paired_against_atomic as plot_paired_against_atomic,
    plot_penalties as plot_penalties,
)
from ivtheory.plots._style import (
    COLORS,
    add_legend as add_legend,
    figure_format as figure_format,
    figure_of as figure_of,
    new_figure,
    plain as plain,
    save_figure,
    style_axes as style_axes,
    wrapped as wrapped,
)
from ivtheory.plots._survey import plot_survey as plot_survey
from ivtheory.plots._sweep import plot_sweep as plot_sweep

__all__ = [
    "COLORS",
    "new_figure",
    "plot_counterexample",
    "plot_function",
    "plot_network",
    "save_figure",
]
