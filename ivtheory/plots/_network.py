"""A network as a graph, with each unit's I beside its ceiling."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ivtheory._support import IVTheoryError, LimitError
from ivtheory.algebra import Extended, IntervalLike, PiecewiseLinear, slope_variability, to_float
from ivtheory.bounds import variability_ceilings
from ivtheory.networks import Network, require_network
from ivtheory.plots._curve import curve_of, shared_window
from ivtheory.plots._style import (
    COLORS,
    SMALL,
    axes_or_new,
    figure_of,
    fit_title,
    headline,
    legend_below,
    plain,
    size_in_points,
)
from ivtheory.plots._text import equals, number
from ivtheory.plots._wiring import Unit, Wiring, draw_edges, edge_ends, wiring_of
from ivtheory.restriction import trace

_MOST_COLUMNS = 64
_MOST_WEIGHTS_WRITTEN = 16
_LETTER = 0.6 * SMALL
_CAPTION = 16
_ROW = 11


@dataclass(frozen=True)
class Traced:
    """A network along a line: per node and unit, its function and the ceiling on its I."""

    net: Network
    functions: Sequence[Sequence[PiecewiseLinear]]
    ceilings: Sequence[Sequence[Extended]]
    interval: IntervalLike

    @cached_property
    def wiring(self) -> Wiring:
        return wiring_of(self.net, lambda unit: to_float(self.used(unit)))

    def used(self, unit: Unit) -> Fraction:
        return slope_variability(self.functions[unit[0]][unit[1]])

    def ceiling(self, unit: Unit) -> Extended:
        return self.ceilings[unit[0]][unit[1]]

    def share(self, unit: Unit) -> float:
        return to_float(self.used(unit) / Fraction(self.ceiling(unit) or 1))


def traced(
    net: Network, point: object = None, direction: object = None, interval: IntervalLike = None
) -> Traced:
    size = require_network(net).input_size
    if direction is None and size > 1:
        raise IVTheoryError(f"the network has {size:,} inputs, so it needs a direction to follow")
    point, direction = (
        [0] * size if point is None else point,
        [1] if direction is None else direction,
    )
    functions = trace(net, point, direction, interval=interval)
    return Traced(net, functions, variability_ceilings(net, direction), interval)


def plot_network(
    net: Network,
    point: object = None,
    direction: object = None,
    *,
    ax: Axes | None = None,
    interval: IntervalLike = None,
    title: str | None = None,
) -> Figure:
    """Draw the network along the line point + t direction, each unit with its I and its ceiling.

    The point is 0 by default, and with one input the direction is 1. Units too small to write in
    are dots, filled by the share of the ceiling that they use. The figure is returned.
    """
    line = traced(net, point, direction, interval)
    columns = len(line.wiring.columns)
    if columns > _MOST_COLUMNS:
        raise LimitError(f"cannot draw {columns:,} layers; the limit is {_MOST_COLUMNS}")
    size = np.clip((2.1 * columns, 1.6 + 1.1 * line.wiring.tallest), (7, 3.6), (14, 8))
    axes = axes_or_new(ax, tuple(size))
    add_key(axes, cards=draw_network(axes, line))
    output = max(((len(net.nodes) - 1, i) for i in range(net.output_size)), key=line.share)
    name = "The output" if net.output_size == 1 else f"Output {output[1]}"
    finding = (
        f"{name} has I {equals(line.used(output))}; its ceiling is {number(line.ceiling(output))}"
    )
    if ax is None:
        headline(figure_of(axes), finding if title is None else title)
    else:
        fit_title(axes, finding if title is None else title)
    return figure_of(axes)


def add_key(ax: Axes, *, cards: bool) -> None:
    used = "in each unit: I ≤ its ceiling" if cards else "I / ceiling; on top, the largest I"
    handles = [
        Line2D([], [], color=COLORS.blue, label="positive weight"),
        Line2D([], [], color=COLORS.red, linestyle="--", label="negative"),
        Line2D([], [], color=COLORS.orange, linewidth=4, solid_capstyle="butt", label=used),
    ]
    legend_below(ax, columns=3, handles=handles)


def draw_network(ax: Axes, line: Traced, *, names: Sequence[str] = ()) -> bool:
    """Draw each unit as a card if there is room, and say whether there was."""
    _prepare(ax)
    wiring, (width, height) = line.wiring, size_in_points(ax)
    units = [unit for column in wiring.columns for unit in column.units]
    labels = {unit: f"{number(line.used(unit))} ≤ {number(line.ceiling(unit))}" for unit in units}
    room = width / len(wiring.columns), (height - _CAPTION) / wiring.tallest
    rows = 1 if _LETTER * max(map(len, labels.values())) + 6 <= 0.62 * room[0] else 2
    if rows == 2:
        labels = {unit: label.replace(" ≤", "\n≤") for unit, label in labels.items()}
    letters = max(len(row) for label in labels.values() for row in label.split("\n"))
    card, foot = max(_LETTER * letters + 6, min(0.5 * room[0], 66)), 9 + _ROW * rows
    if card > 0.85 * room[0] or room[1] < foot + 26:
        _draw_dots(ax, wiring, line)
        return False
    half = card / width / 2, min(room[1] - 16, foot + 34) / height / 2
    places = wiring.places(half[0] + 0.005, _CAPTION / height, 1)
    draw_edges(ax, wiring.edges, places, half[0])
    _draw_cards(ax, line, places, half, foot)
    for unit, (x, y) in places.items():
        middle = y - half[1] + (foot + 3) / 2 / height
        _write(ax, x, middle, labels[unit], weight="bold", size=SMALL - 0.5)
    for name, (x, y) in zip(names, places.values(), strict=False):
        _write(ax, x, y + half[1] + 6.5 / height, plain(name), weight="bold")
    if len(wiring.edges) <= _MOST_WEIGHTS_WRITTEN and room[0] - card > 30:
        _write_weights(ax, wiring, places, half, biases=not names)
    _write_captions(ax, wiring, places)
    return True


def draw_wiring(ax: Axes, net: Network) -> None:
    """Draw only the units and their edges."""
    _prepare(ax)
    _draw_dots(ax, wiring_of(net), None)


def _prepare(ax: Axes) -> None:
    ax.set_axis_off()
    ax.set(xlim=(0, 1), ylim=(0, 1))


def _draw_dots(ax: Axes, wiring: Wiring, line: Traced | None) -> None:
    width, height = size_in_points(ax)
    is_cut = any(column.size > len(column.units) for column in wiring.columns)
    caption = 2 * _CAPTION if line or is_cut else 0
    free = height - caption * (2 if line else 1)
    size = max(min(0.8 * free / wiring.tallest, 0.4 * width / len(wiring.columns), 16), 1)
    margin = 28 if caption else size
    places = wiring.places(margin / width, caption / height, (caption + free) / height)
    draw_edges(ax, wiring.edges, places, 0)
    x, y = np.array(list(places.values())).T
    dot: dict[str, Any] = {"marker": "o", "ls": "none", "mfc": "white", "mec": COLORS.ink}
    ax.add_line(Line2D(x, y, markersize=size if line else min(size, 7), mew=0.8, zorder=2, **dot))
    if caption:
        _write_captions(ax, wiring, places)
    if line:
        areas = [(size - 0.8) ** 2 * line.share(unit) for unit in places]
        ax.scatter(x, y, s=areas, color=COLORS.orange, linewidths=0, zorder=3)
        largest = [max(column.units, key=line.used) for column in wiring.columns]
        texts = [f"I {equals(line.used(u))}\n≤ {number(line.ceiling(u))}" for u in largest]
        _write_across(ax, [places[unit][0] for unit in largest], 1 - _CAPTION / height, texts)


def _draw_cards(
    ax: Axes,
    line: Traced,
    places: dict[Unit, tuple[float, float]],
    half: tuple[float, float],
    foot: float,
) -> None:
    """Each card has a gauge, `foot` points for that and its label, and a sketch above."""
    point = 1 / size_in_points(ax)[1]
    functions = {unit: line.functions[unit[0]][unit[1]] for unit in places}
    window = shared_window(functions.values(), line.interval)
    cards, tracks, gauges, sketches = [], [], [], []
    for unit, (x, y) in places.items():
        left, bottom = x - half[0], y - half[1]
        cards.append(_box(left, bottom, 2 * half[0], 2 * half[1]))
        tracks.append(_box(left, bottom, 2 * half[0], 4 * point))
        gauges.append(_box(left, bottom, 2 * half[0] * line.share(unit), 4 * point))
        curve = curve_of(functions[unit], view=window)
        across = _rescaled(curve.t, x - 0.8 * half[0], x + 0.8 * half[0])
        up = _rescaled(curve.y, bottom + foot * point, y + half[1] - 4 * point)
        sketches.append(np.column_stack([across, up]))
    fills = np.repeat(["white", COLORS.pale, COLORS.orange], len(cards)).tolist()
    for collection in (
        PolyCollection([*cards, *tracks, *gauges], facecolors=fills, linewidths=0, zorder=2),
        PolyCollection(cards, facecolors="none", edgecolors=COLORS.grey, linewidths=0.8, zorder=3),
        LineCollection(sketches, colors=COLORS.ink, linewidths=1.3, zorder=3),
    ):
        ax.add_collection(collection, autolim=False)


def _write_weights(
    ax: Axes,
    wiring: Wiring,
    places: dict[Unit, tuple[float, float]],
    half: tuple[float, float],
    *,
    biases: bool,
) -> None:
    width, height = size_in_points(ax)
    backing, taken = [], np.empty((0, 2))
    for edge in wiring.edges:
        if edge.entries is None:
            continue
        text = number(edge.entries[edge.entry].fractions().item())
        start, end = np.array(edge_ends(edge, places, half[0]))
        box = np.array([(_LETTER * len(text) + 3) / width, (SMALL + 2) / height])
        crosses = any(
            (places[other.source][1] - start[1]) * (places[other.target][1] - end[1]) < 0
            for other in wiring.edges
            if (other.source[0], other.target[0]) == (edge.source[0], edge.target[0])
        )
        for share in (0.28, 0.72, 0.5) if crosses else (0.5, 0.3, 0.7):
            x, y = centre = start + share * (end - start)
            if not (np.abs(taken - centre) < box * (1.3, 1)).all(axis=1).any():
                taken = np.vstack([taken, centre])
                backing.append(_box(*(centre - box / 2), *box))
                _write(ax, x, y, text)
                break
    ax.add_collection(PolyCollection(backing, color="white", lw=0, zorder=1.5), autolim=False)
    for unit, bias in wiring.biases.items() if biases else ():
        if bias:
            x, y = places[unit]
            _write(ax, x, y + half[1] + 6.5 / height, f"bias {number(bias)}", size=SMALL - 1)


def _write_captions(ax: Axes, wiring: Wiring, places: dict[Unit, tuple[float, float]]) -> None:
    captions = [
        column.kind
        + (f"\n{len(column.units)} of {column.size:,}" if column.size > len(column.units) else "")
        for column in wiring.columns
    ]
    middle = 13 if any("\n" in caption for caption in captions) else 7
    across = [places[column.units[0]][0] for column in wiring.columns]
    _write_across(ax, across, middle / size_in_points(ax)[1], captions, color=COLORS.grey)


def _write_across(ax: Axes, across: list[float], y: float, texts: list[str], **style: Any) -> None:
    """Write a text for each column, or for as many as fit, always with the last of most rows."""
    longest = max(len(row) for text in texts for row in text.split("\n"))
    apart = min(np.abs(np.diff(across)).min(initial=1), 1 / len(texts)) * size_in_points(ax)[0]
    every = int(_LETTER * (longest + 1) / max(apart, 1)) + 1
    kept = max(reversed(range(len(texts))), key=lambda index: texts[index].count("\n"))
    for x, text in list(zip(across, texts, strict=True))[kept % every :: every]:
        _write(ax, x, y, text, **style)


def _write(ax: Axes, x: float, y: float, text: str, **options: Any) -> None:
    options.setdefault("size", SMALL)
    options.setdefault("color", COLORS.ink)
    ax.text(x, y, text, ha="center", va="center", zorder=4, **options)


def _box(left: float, bottom: float, width: float, height: float) -> list[tuple[float, float]]:
    right, top = left + width, bottom + height
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def _rescaled(values: Any, low: float, high: float) -> Any:
    spread = np.ptp(values)
    return low + (high - low) * ((values - values.min()) / spread if spread else values * 0 + 0.5)
