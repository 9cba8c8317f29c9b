"""Many segments between classes, and the most variable of them."""

import numpy as np
from matplotlib.figure import Figure

from ivtheory.algebra import Floats, Interval, PiecewiseLinear
from ivtheory.plots._fitting import alone_if_narrow, fitted
from ivtheory.plots._function import plot_function
from ivtheory.plots._style import COLORS, legend_below, plot_figure, style_axes
from ivtheory.scenes import Estimate


@fitted
def plot_survey(
    intrinsic: Floats,
    function: PiecewiseLinear | Estimate,
    *,
    interval: Interval,
    title: str,
    segment: str,
) -> Figure:
    figure = plot_figure((11, 5.2), title=title)
    grid = figure.add_gridspec(2, 2, width_ratios=(2, 3))
    histogram, top = figure.add_subplot(grid[:, 0]), figure.add_subplot(grid[0, 1])
    bottom = figure.add_subplot(grid[1, 1], sharex=top)
    finite = intrinsic[np.isfinite(intrinsic)]
    low, high = finite.min(initial=np.inf), finite.max(initial=0)
    # NumPy cannot bin values that differ only by rounding.
    span = (low, high) if high > 1.001 * low else (0, 2 * high or 1)
    histogram.hist(finite, bins=min(40, len(finite) // 4 + 5), range=span, color=COLORS.sky)
    histogram.axvline(high, color=COLORS.red, linestyle="--", label="the most variable")
    style_axes(
        histogram, title="All segments (float64)", x="greatest I(h′) of an output", y="segments"
    )
    legend_below(histogram, columns=1)
    alone_if_narrow(histogram)
    plot_function(function, ax=(top, bottom), interval=interval, name="h", title=segment)
    return figure
