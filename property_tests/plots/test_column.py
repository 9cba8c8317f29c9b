from fractions import Fraction

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import ivtheory as iv
from ivtheory import plots
from ivtheory.claims import CLAIMS
from ivtheory.plots._fitting import alone_if_narrow
from ivtheory.plots._style import legend_below
from ivtheory.search import Counterexample
from property_tests.plots.legibility import faults, words

COLUMN = 3.3, 2.5
NET = iv.examples.spectral_witness()
(H,) = iv.restrict(NET, [0], [1])
BROKEN = iv.Comparison(8, "<=", 5, labels=("I(h')", "2 k_2"), functions={"h": H})
FOUND = Counterexample(CLAIMS["relu-preserves"], {"net": NET}, BROKEN)
RADII = np.linspace(0, 0.13, 50)
TITLE = "A title that is far too long for one line of a column"
PLOTS = {
    "function": lambda **options: plots.plot_function(H * 1000, title=TITLE, **options),
    "network": lambda **options: plots.plot_network(NET, **options),
    "counterexample": lambda **options: plots.plot_counterexample(FOUND, **options),
    "certified": lambda: plots.plot_certified_accuracy(
        {"atomic": iv.Certificates(RADII, RADII > 0)}, p=2, title=TITLE
    ),
    "ladder": lambda: plots.plot_ladder(
        {"f_0": {"steepest chord": Fraction(31), "atomic": Fraction(120)}}, p=2, title=TITLE
    ),
    "survey": lambda: plots.plot_survey(RADII, H, interval=(-1, 1), title=TITLE, segment="One"),
}


@pytest.mark.parametrize("name", PLOTS)
def test_a_plot_is_legible_at_the_users_figure_size(name):
    with matplotlib.rc_context({"figure.figsize": COLUMN}):
        figure = PLOTS[name]()
    assert tuple(figure.get_size_inches()) == COLUMN
    assert faults(figure) == []


@pytest.mark.parametrize("name", ["function", "network", "counterexample"])
def test_a_plot_is_legible_when_resized_and_on_the_users_axes(name):
    resized, own = PLOTS[name](), Figure(figsize=COLUMN)
    resized.set_size_inches(*COLUMN)
    PLOTS[name](ax=own.add_subplot())
    assert faults(resized) == faults(own) == []
    assert own.get_layout_engine() is None


def test_resizing_keeps_the_users_changes():
    figure = plots.plot_function(H)
    figure.suptitle("Mine")
    figure.axes[1].get_legend().remove()
    line = figure.axes[1].axhline(1)
    figure.set_size_inches(*COLUMN)
    assert (figure.get_suptitle(), figure.axes[1].get_legend()) == ("Mine", None)
    assert line in figure.axes[1].lines


def test_a_panel_left_alone_has_the_numbers_of_its_shared_axis():
    figure = plots.new_figure()
    _, right = figure.subplots(1, 2, sharey=True)
    right.set_yticks([0.5], ["half"])
    alone_if_narrow(right)
    figure.set_size_inches(*COLUMN)
    assert "half" in words(figure)


def test_a_legend_in_one_column_shows_more_than_one_dash():
    figure = plots.new_figure()
    ax = figure.add_subplot()
    for dashes in ("-", "--"):
        ax.plot([0, 1], dashes, label="a label that fills a column")
    legend_below(ax, columns=2)
    figure.set_size_inches(*COLUMN)
    assert ax.get_legend().handlelength > 2


def test_a_legend_clears_a_label_of_two_lines():
    figure = plots.new_figure()
    ax = figure.add_subplot()
    ax.plot([0, 1], label="a line")
    plots.style_axes(ax, x=TITLE)
    legend_below(ax, columns=1)
    figure.set_size_inches(*COLUMN)
    assert "\n" in ax.get_xlabel()
    assert faults(figure) == []


def test_a_counterexample_with_long_numbers_is_legible():
    f = iv.PiecewiseLinear([(-1, 0), (0, 0.8123), (1, 0.9)], left_slope=0.5697, right_slope=-0.3495)
    broken = iv.Comparison(8, "<=", 5, functions={"h": f})
    with matplotlib.rc_context({"figure.figsize": COLUMN}):
        figure = plots.plot_counterexample(Counterexample(CLAIMS["spectral-limit"], {}, broken))
    assert faults(figure) == []


def test_an_attack_does_not_hide_a_certificate_that_it_meets():
    net, inputs, labels = iv.Network.from_weights([[[1], [-1]]]), [[1], [-2]], [0, 1]
    proved, found = iv.certify(net, inputs, labels), iv.attack(net, inputs, labels)
    figure = plots.plot_certified_accuracy({"atomic": proved}, p=2, title="", attack=found)
    under, over = figure.axes[0].lines
    assert over.get_linewidth() < under.get_linewidth()


def test_text_follows_the_users_font_sizes():
    with matplotlib.rc_context({"font.size": 7, "legend.fontsize": 5}):
        slope = plots.plot_function(H).axes[1]
    texts = slope.xaxis.label, slope.get_xticklabels()[0], slope.texts[0]
    sizes = [text.get_fontsize() for text in (*texts, slope.get_legend().get_texts()[0])]
    assert sizes == pytest.approx([7, 6.3, 6.3, 5])


def test_a_pdf_has_no_type_3_font(tmp_path):
    own = Figure()
    own.text(0, 0, "a")
    plots.save_figure(own, tmp_path / "own.pdf")
    plots.new_figure(title="$x^2$", math=True).savefig(tmp_path / "ours.pdf")
    for path in tmp_path.iterdir():
        assert b"/FontFile2" in path.read_bytes()
        assert b"/Type3" not in path.read_bytes()
    assert matplotlib.rcParams["pdf.fonttype"] == 3


def test_mathematics_is_typeset_only_on_request():
    name, formula = r"$h_\theta$", r"$a + b + c + d = e$"
    with matplotlib.rc_context({"figure.figsize": COLUMN}):
        typeset = words(plots.plot_function(H, name=name, title=f"{formula} " * 4, math=True))
    assert f"{name}(t)" in typeset
    assert max(text.count(formula) for text in typeset) == 4
    with matplotlib.rc_context({"text.usetex": True}):
        label = plots.plot_function(H, name=name).axes[0].yaxis.label
    assert (label.get_text(), label.get_usetex()) == (r"\$h_\theta\$(t)", False)
    with pytest.raises(iv.IVTheoryError, match="cannot typeset"):
        plots.plot_network(NET, title=r"$\nothing$", math=True)


def test_a_users_own_curve_gets_our_style():
    ax = plots.new_figure().subplots(1, 2)[1]
    colours = [ax.plot([0, 1])[0].get_color() for _ in range(2)]
    assert colours == [plots.COLORS.blue, plots.COLORS.orange]
    assert not ax.spines["top"].get_visible()


def test_the_ladder_rounds_outward_as_its_table_does():
    rungs = {"steepest chord": Fraction(2, 3), "atomic": Fraction(10, 3)}
    figure = plots.plot_ladder({"0": rungs}, p=2, title="Bounds")
    assert [text.get_text() for text in figure.axes[0].texts] == ["0.666666", "3.33334"]
