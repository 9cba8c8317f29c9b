"""The paper's Figures 2, 4 and 5."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ivtheory import examples
from ivtheory.algebra import PiecewiseLinear, slope_variability
from ivtheory.bounds import lipschitz_bound
from ivtheory.networks import Network
from ivtheory.plots._function import draw_pair, key_below, plot_function, stacked_axes
from ivtheory.plots._network import plot_network
from ivtheory.plots._style import COLORS, SMALL, bare_figure, set_title
from ivtheory.restriction import restrict
from ivtheory.scenes import curve_of, number


def function_of(net: Network) -> PiecewiseLinear:
    return restrict(net, [0], [1])[0]


def figure_2() -> Figure:
    net = examples.figure_2()
    h = function_of(net)
    variability = slope_variability(h)
    title = (
        f"|t| is {number(h.lipschitz_constant())}-Lipschitz, but its slope has "
        f"I = {number(variability)}, so every ReLU net for it has k∞ ≥ {number(variability / 2)}"
    )
    return _net_beside_function(net, title, "relu(t) + relu(−t)")[0]


def figure_4() -> Figure:
    net = examples.figure_4()
    h = function_of(net)
    title = (
        f"The paired bound is {number(lipschitz_bound(net, 'paired').value)} for this "
        f"{number(h.lipschitz_constant())}-Lipschitz net: it assumes both units can be on at once"
    )
    figure, top = _net_beside_function(net, title, "relu(t − 1) − relu(−t − 1)")
    low, high = top.get_xlim()
    for start, end, unit in (
        (low, float(h.knots[0]), "lower"),
        (float(h.knots[-1]), high, "upper"),
    ):
        top.axvspan(start, end, color=COLORS.sky, alpha=0.18, linewidth=0)
        height, edge = (0.95, "top") if unit == "lower" else (0.05, "bottom")
        place = top.get_xaxis_transform()
        note = f"only the {unit}\nunit is on"
        top.text((start + end) / 2, height, note, transform=place, ha="center", va=edge, size=SMALL)
    return figure


def _net_beside_function(net: Network, title: str, formula: str) -> tuple[Figure, Axes]:
    figure = bare_figure(size=(10, 4.8), title=title)
    left, right = figure.subplots(1, 2, width_ratios=(1.15, 1))
    atomic, paired = (number(lipschitz_bound(net, method).value) for method in ("atomic", "paired"))
    plot_network(net, ax=left, title=f"h(t) = {formula}\nk∞ = {atomic}, paired bound = {paired}")
    top, bottom = stacked_axes(right)
    plot_function(function_of(net), ax=(top, bottom), interval=(-3, 3), name="h")
    return figure, top


def figure_5() -> Figure:
    title = "A hidden unit has four forms: each pays for its one kink with a sloping tail"
    figure = bare_figure(size=(11, 4.6), title=title)
    formulas = {"a": "relu(t)", "b": "−relu(−t)", "c": "−relu(t)", "d": "relu(−t)"}
    curves = {form: curve_of(function_of(examples.figure_5(form))) for form in formulas}
    for (top, bottom), (form, curve) in zip(figure.subplots(2, 4).T, curves.items(), strict=True):
        draw_pair(top, bottom, curve, name="h", beside=[*curves.values()])
        before, after = curve.slopes
        path = "positive" if before + after > 0 else "negative"
        kink = "up" if after > before else "down"
        set_title(top, f"({form}) {formulas[form]}\n{path} path, kink {kink}")
        if form != "a":
            top.set_ylabel("")
            bottom.set_ylabel("")
    key_below(figure)
    return figure
