import math
from fractions import Fraction

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import ivtheory as iv
from ivtheory.plots import COLORS, new_figure, plot_function, save_figure
from ivtheory.plots._survey import plot_survey
from ivtheory.scenes import number
from property_tests.plots.legibility import faults, words

ABS = iv.PiecewiseLinear([(0, 0)], left_slope=-1, right_slope=1)
WIGGLE = iv.PiecewiseLinear([(0, 0), (1, 2), (2, 1)], left_slope="-1/2", right_slope=1)


def marked_length(ax, color):
    (line,) = (line for line in ax.lines if line.get_color() == color)
    ends = np.reshape(line.get_ydata(), (-1, 3))
    return np.abs(ends[:, 1] - ends[:, 0]).sum()


@pytest.mark.parametrize(
    ("interval", "title", "jumps", "tails"),
    [
        (None, "I(f′) = 1/2 + 15/2 + 1 = 9", 7.5, 1.5),
        ((0, 2), "I(f′) = 2 + 3 + 1 = 6", 3, 3),
        (("3/2", math.inf), "I(f′) = 1 + 2 + 1 = 4", 2, 2),
        ((5, 6), "I(f′) = 1 + 0 + 1 = 2", 0, 2),
    ],
)
def test_the_marks_add_up_to_the_title(interval, title, jumps, tails):
    figure = plot_function(WIGGLE, interval=interval)
    slope = figure.axes[1]
    assert figure.get_suptitle() == title
    assert (marked_length(slope, COLORS.orange), marked_length(slope, COLORS.green)) == (
        jumps,
        tails,
    )
    assert faults(figure) == []


def test_an_estimate_draws_the_same_curve_and_says_what_it_is():
    figure = plot_function(([0, 1, 2], [-0.5, 2, -1, 1], [0, 0, 3, -1]), name="h")
    assert figure.get_suptitle() == "I(h′) ≈ 0.5 + 7.5 + 1 ≈ 9 (float64 estimate)"
    exact = plot_function(WIGGLE).axes[0].lines[0]
    assert np.allclose(figure.axes[0].lines[0].get_xydata(), exact.get_xydata())


def test_ten_thousand_knots_are_legible_and_far_ones_still_count():
    points = [(t, t % 2) for t in range(9_999)] + [(10**12, 10**12 - 9_998)]
    figure = plot_function(iv.PiecewiseLinear(points))
    assert figure.get_suptitle() == "I(f′) = 0 + 19998 + 0 = 19998"
    assert figure.axes[1].get_xlim()[1] < 12_000
    assert "1 knot →" in words(figure)
    assert faults(figure) == []


def test_draws_on_given_axes_and_leaves_settings_alone(tmp_path):
    settings = dict(matplotlib.rcParams)
    figure = Figure(figsize=(10, 5), layout="constrained")
    axes = figure.subplot_mosaic("ab;ac")
    assert plot_function(ABS, ax=axes["a"], title="$\\no$\x1b") is figure
    plot_function(WIGGLE, ax=(axes["b"], axes["c"]))
    assert "\\$\\no\\$\\x1b I(f′) = 1 + 2 + 1 = 4" in words(figure)
    assert faults(figure) == []
    save_figure(figure, tmp_path / "both.svg")
    assert dict(matplotlib.rcParams) == settings


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (3, {}, "must be a PiecewiseLinear"),
        (([0], [1], [1]), {}, "shapes"),
        (([1, 0], [0, 1, 0], [0, 0, 0]), {}, "increasing"),
        (([0], [0, math.nan], [0, 0]), {}, "finite"),
        (ABS * 10**400, {}, "cannot draw"),
        (ABS, {"interval": (1, 1 + Fraction(1, 10**30))}, "narrow"),
        (ABS, {"ax": "left"}, "matplotlib Axes"),
    ],
)
def test_refusals(function, options, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        plot_function(function, **options)


def test_a_failed_save_keeps_the_old_file(tmp_path):
    path = tmp_path / "old.png"
    path.write_text("old")
    figure = new_figure()
    figure.text(0, 0, r"$\nonsense$")
    with pytest.raises(ValueError, match="nonsense"):
        save_figure(figure, path)
    with pytest.raises(iv.IVTheoryError, match="must end in"):
        save_figure(figure, tmp_path / "new.jpg")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("old.png", "old")]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Fraction(-3, 2), "−3/2"),
        (Fraction(0.1), "≈0.1"),
        (2.0, "≈2"),
        (Fraction(10**5000, 3), "≈3.33333e+4999"),
        (-math.inf, "−∞"),
    ],
    ids=range(5),
)
def test_only_an_exact_number_goes_unmarked(value, text):
    assert number(value) == text


def test_swapped_arguments_to_save_figure_are_refused():
    with pytest.raises(iv.IVTheoryError, match="must be a matplotlib Figure"):
        save_figure("slope.png", new_figure())


def test_a_surveys_legend_hides_no_data():
    figure = plot_survey(np.arange(20.0), ABS, interval=(-1, 1), title="All", segment="One")
    assert faults(figure) == []
    histogram = figure.axes[0]
    assert not histogram.get_legend().get_window_extent().overlaps(histogram.bbox)
