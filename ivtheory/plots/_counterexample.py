"""A counterexample: both sides of the broken inequality, above the case that breaks it."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import chain
from math import copysign
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ivtheory._support import IVTheoryError, LimitError, show
from ivtheory.algebra import Interval, IntervalLike, PiecewiseLinear, to_float
from ivtheory.claims import Claim, Comparison, Conjecture
from ivtheory.formulas import Measure, functions_to_show
from ivtheory.linalg import LinearMap, Matrix
from ivtheory.networks import Network, describe, relu_layers
from ivtheory.plots._fitting import alone_if_narrow, fitted, is_small
from ivtheory.plots._fonts import fonts_of
from ivtheory.plots._function import draw_pair, stacked_axes, sum_of_terms
from ivtheory.plots._matrix import draw_entries, draw_image, has_plane_image
from ivtheory.plots._network import Traced, draw_keyed_network, draw_wiring, traced
from ivtheory.plots._paint import Repainting
from ivtheory.plots._style import (
    COLORS,
    axes_or_new,
    figure_of,
    fit_title,
    headline,
    legend_below,
    plot_figure,
    size_in_points,
    style_axes,
    wrapped,
)
from ivtheory.plots._text import as_label, shortened, typeset
from ivtheory.scenes import Curve, curve_of, equals, number, shared_window
from ivtheory.search import Counterexample, Result, case_text, title_of

_OPPOSITES = {"<=": ">", ">=": "<", "==": "≠", "<": "≥", ">": "≤"}
_MOST_IN_A_ROW, _MOST_ROWS = 3, 5
_LONGEST_NAME = 12
_STAND_INS = "uvwxyzpqrsdejkmo"
_MOST_LINES = 14
_LINE_HEIGHT = 16
_LONGEST_SUM = 30

_Exhibit = tuple[float, partial[None]]
"""A relative width, and how to draw it."""


@fitted
def plot_counterexample(
    found: Counterexample | Result,
    *,
    ax: Axes | None = None,
    title: str | None = None,
    math: bool = False,
) -> Figure:
    """Draw both sides of the comparison that fails, and under them the case.

    Functions, networks and matrices are drawn, and anything else is listed. A given `ax` is
    divided up. With `math`, the parts of `title` between dollar signs are typeset. The figure is
    returned.
    """
    if isinstance(found, Result):
        if found.counterexample is None:
            raise IVTheoryError(f"there is no counterexample to {found.claim.id} to draw")
        found = found.counterexample
    if not isinstance(found, Counterexample):
        raise IVTheoryError(f"found is {show(found)}, but must be what check or replay returns")
    exhibits = _exhibits(found, _MOST_IN_A_ROW * _MOST_ROWS - 2 if ax is None else 3)
    widths = [width for width, _ in exhibits]
    finding = f"False: “{typeset(found.claim.statement)}”"
    if interval := _interval_of(found.claim):
        finding += f" on ({', '.join(map(number, interval))})"
    heading = finding if title is None else as_label(title, math=math)
    main = next((i for i, (_, draw) in enumerate(exhibits) if draw.func is _draw_function), 0)
    if ax is None:
        count = -(-len(widths) // _MOST_IN_A_ROW) if len(widths) > _MOST_IN_A_ROW + 1 else 1
        length = -(-len(widths) // count)
        ratios = widths if count == 1 else [1.1] * length
        figure = plot_figure((float(np.clip(4 * sum(ratios), 7.5, 15)), 1.2 + 5.2 * count**0.8))
        rows = figure.add_gridspec(2, height_ratios=(1, 4.2 * count**0.8))
        above, below = figure.add_subfigure(rows[0]), figure.add_subfigure(rows[1])
        sides = above.add_subplot()
        grid = below.add_gridspec(count, length, width_ratios=ratios)
        places = [below.add_subplot(grid[index]) for index in range(len(widths))]
        alone_if_narrow(places[main])
        headline(figure, heading)
    else:
        if is_small(axes_or_new(ax, (0, 0))):
            exhibits, widths = [exhibits[main]], [1]
        sides, places = _divided(ax, widths)
        fit_title(ax, heading)
    _draw_sides(sides, found.comparison, found.claim)
    for place, (_, draw) in zip(places, exhibits, strict=True):
        draw(place)
    return figure_of(sides)


def _interval_of(claim: Claim) -> Interval | None:
    return claim.family.interval if isinstance(claim, Conjecture) else None


def _measures(claim: Claim) -> list[str]:
    """Those that a formula takes of its functions. Any other claim is taken to be about I."""
    if not isinstance(claim, Conjecture):
        return ["I"]
    names = (node.name for node in claim.formula.nodes if isinstance(node, Measure))
    return [name for name in dict.fromkeys(names) if name != "value"]


def _divided(ax: Axes, widths: list[float]) -> tuple[Axes, list[Axes]]:
    ax.set_axis_off()
    gap = 0.09
    shares = np.array(widths) / sum(widths) * (1 - gap * (len(widths) - 1))
    lefts = np.cumsum(shares + gap) - shares - gap
    places = [ax.inset_axes((left, 0, w, 0.6)) for left, w in zip(lefts, shares, strict=True)]
    return ax.inset_axes((0.2, 0.8, 0.8, 0.2 if is_small(ax) else 0.12)), places


def _draw_sides(ax: Axes, comparison: Comparison, claim: Claim) -> None:
    sides = comparison.left, comparison.right
    texts = _told_apart(comparison)
    left, right = (shortened(" ".join(typeset(side).split()), 60) for side in comparison.labels)
    style_axes(ax)
    fonts, broken = fonts_of(ax), f"{left} {_OPPOSITES[comparison.relation]} {right}"
    # A formula has no name, and the heading has its text.
    name = f" to {claim.id}" if title_of(claim) == claim.id else ""
    fit_title(ax, f"A counterexample{name}: here {broken}", short="")
    # Bars are shares of the larger side, as an exact side may be past the range of a float.
    scale = max((abs(side) for side in sides if isinstance(side, Fraction)), default=0) or 1
    lengths = [
        to_float(side / scale) if isinstance(side, Fraction) else copysign(1.25, side)
        for side in sides
    ]
    bars = ax.barh([1, 0], lengths, height=0.72, color=[COLORS.red, COLORS.blue])
    ax.bar_label(bars, texts, padding=5, size=fonts.title, weight="bold", color=COLORS.ink)
    ax.set_yticks([1, 0], [wrapped(side, 32, lines=2) for side in (left, right)], size=fonts.label)
    room = 0.08 + 0.02 * max(map(len, texts))
    ax.set_xlim(min(*lengths, 0) - room * (min(lengths) < 0), max(*lengths, 0) + room)
    ax.axvline(0, color=COLORS.grey, linewidth=0.8)
    ax.set_xticks([])
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    ax.grid(visible=False)


def _told_apart(comparison: Comparison) -> list[str]:
    """Both sides as text. Where rounding would hide their difference, the first says it."""
    left, right = comparison.left, comparison.right
    texts = [
        number(side if exact else to_float(side))
        for side, exact in zip((left, right), comparison.exact, strict=True)
    ]
    if left != right and texts[0].lstrip("≈") == texts[1].lstrip("≈"):
        texts[0] += (
            f" ({number(max(left, right) - min(left, right))} {'more' if left > right else 'less'})"
        )
    return texts


def _exhibits(found: Counterexample, most_functions: int) -> list[_Exhibit]:
    interval = _interval_of(found.claim)
    exhibits: list[_Exhibit] = []
    rest = dict(found.case)
    name, net = next(((k, v) for k, v in rest.items() if isinstance(v, Network)), ("", None))
    if net is not None:
        line = _line_through(net, {"interval": interval, **rest})
        if line is not None and not {"I", "V"} & {*_measures(found.claim)}:
            line = replace(line, has_gauges=False)
        exhibits.append((1.7, partial(_draw_net, net=net, line=line)))
        del rest[name]
    for name, value in list(rest.items()):
        matrix = _as_matrix(value)
        if matrix is not None and len(exhibits) < 2:
            exhibits.append((0.8, partial(draw_entries, name=name, matrix=matrix)))
            if has_plane_image(matrix):
                exhibits.append((1.2, partial(draw_image, matrix=matrix)))
            del rest[name]
    functions = list(found.functions.items())
    if len(functions) > most_functions:
        functions = [*functions[: most_functions - 1], functions[-1]]
    curves = _curves(dict(functions), interval)
    exhibits += [
        (1.1, partial(_draw_function, found=found, name=name, curves=curves)) for name in curves
    ]
    drawn = [found.functions[name] for name in curves]
    rest = {k: v for k, v in rest.items() if not (isinstance(v, PiecewiseLinear) and v in drawn)}
    if net is not None and line is not None and net.input_size == 1:
        rest = {k: v for k, v in rest.items() if not _is_plain_line(k, v)}
    if rest or not exhibits:
        exhibits.append((0.7, partial(_list_values, values=rest)))
    return exhibits


def _is_plain_line(name: str, value: object) -> bool:
    """The point 0 and the direction 1 need no mention: the input is just t."""
    usual = {"point": [0], "direction": [1]}
    return name in usual and np.ravel(np.array(value, dtype=object)).tolist() == usual[name]


def _line_through(net: Network, case: Mapping[str, Any]) -> Traced | None:
    """The net along the case's line, if it has one on which every unit can be drawn."""
    try:
        line = traced(net, case.get("point"), case.get("direction"), case.get("interval"))
    except IVTheoryError:
        return None
    units = {str(index): f for index, f in enumerate(chain.from_iterable(line.functions))}
    return line if _curves(units) else None


def _curves(
    functions: dict[str, PiecewiseLinear], interval: IntervalLike = None
) -> dict[str, Curve]:
    try:
        window = shared_window(functions.values(), interval)
        return {name: curve_of(f, interval, view=window) for name, f in functions.items()}
    except LimitError:
        return {}


def _as_matrix(value: object) -> LinearMap | None:
    try:
        return Matrix.of(value)
    except IVTheoryError:
        return None


def _draw_net(ax: Axes, net: Network, line: Traced | None) -> None:
    fit_title(ax, f"The net: {describe(net)}" if relu_layers(net) else "The net")
    if line is None:
        Repainting(ax, partial(draw_wiring, ax, net))
    else:
        draw_keyed_network(ax, line)


def _draw_function(ax: Axes, found: Counterexample, name: str, curves: dict[str, Curve]) -> None:
    top, bottom = stacked_axes(ax)
    long_names = [other for other in curves if len(other) > _LONGEST_NAME]
    short = _STAND_INS[long_names.index(name)] if name in long_names else name
    curve, measures = curves[name], _measures(found.claim)
    draw_pair(top, bottom, curve, name=short, beside=[*curves.values()], measures=measures)
    others = [
        f"{measure}({short}{'′' * (measure == 'V')}) {equals(value)}"
        for measure, value in _values_besides_variability(found, name).items()
    ]
    terms = ", ".join([sum_of_terms(curve, short)] * ("I" in measures) + others) or short
    # The legend has the terms too, and a second line would squeeze the panels.
    total = ", ".join([f"I({short}′) {equals(curve.intrinsic)}"] * ("I" in measures) + others)
    meaning = f"{short} = {shortened(name, 80)}: " * (short != name)
    fit_title(
        ax, meaning + terms, short=meaning + total if len(meaning + terms) > _LONGEST_SUM else None
    )
    legend_below(bottom, columns=2)


def _values_besides_variability(found: Counterexample, name: str) -> dict[str, Fraction]:
    claim = found.claim
    if not isinstance(claim, Conjecture):
        return {}
    member, function = claim.family.member(found.case), functions_to_show(claim.formula)[name]
    return {x: member.value(Measure(x, function)).low for x in _measures(claim) if x != "I"}


def _list_values(ax: Axes, values: dict[str, Any]) -> None:
    ax.set_axis_off()
    fit_title(ax, "The case")
    Repainting(ax, partial(_write_values, ax, values))


def _write_values(ax: Axes, values: dict[str, Any]) -> None:
    width, height = size_in_points(ax)
    most = int(np.clip(height / _LINE_HEIGHT, 2, _MOST_LINES))
    text = wrapped(case_text(values), width / 6.2, lines=6).split("\n")
    shown = text if len(text) <= most else [*text[: most - 1], "…"]
    size = fonts_of(ax).normal
    ax.text(0, 0.97, "\n".join(shown), va="top", size=size, linespacing=1.5, color=COLORS.ink)
