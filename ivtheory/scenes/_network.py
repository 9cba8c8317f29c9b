"""A network as a graph, with each unit's I beside its ceiling. Limits are the unit square."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ivtheory._support import IVTheoryError
from ivtheory.algebra import Extended, IntervalLike, PiecewiseLinear, slope_variability, to_float
from ivtheory.bounds import variability_ceilings
from ivtheory.networks import Network, require_network
from ivtheory.restriction import trace
from ivtheory.scenes._curve import curve_of, shared_window
from ivtheory.scenes._numbers import equals, number
from ivtheory.scenes._sketch import COLORS, SMALL, Boxes, Pair, Sketch
from ivtheory.scenes._wiring import (
    MOST_PER_COLUMN,
    Unit,
    Wiring,
    edge_paths,
    sketch_edges,
    wiring_of,
    without_idle_units,
)

_MOST_WEIGHTS_WRITTEN = 16
_LETTER = 0.6 * SMALL
_CAPTION = 16
_ROW = 11
_LEAST_ROW = 5


@dataclass(frozen=True)
class Traced:
    """A network along a line: per node and unit, its function and the ceiling on its I.

    Only one that `has_gauges` is drawn with those two numbers.
    """

    net: Network
    functions: Sequence[Sequence[PiecewiseLinear]]
    ceilings: Sequence[Sequence[Extended]]
    interval: IntervalLike
    has_gauges: bool = True
    _used: dict[Unit, Fraction] = field(default_factory=dict)

    @cached_property
    def wiring(self) -> Wiring:
        return wiring_of(self.net, lambda unit: to_float(self.used(unit)))

    @cached_property
    def labels(self) -> dict[Unit, str]:
        units = (unit for column in self.wiring.columns for unit in column.units)
        if not self.has_gauges:
            return dict.fromkeys(units, "")
        return {unit: f"{number(self.used(unit))} ≤ {number(self.ceiling(unit))}" for unit in units}

    def used(self, unit: Unit) -> Fraction:
        if unit not in self._used:
            self._used[unit] = slope_variability(self.functions[unit[0]][unit[1]])
        return self._used[unit]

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


def sketch_network(sketch: Sketch, line: Traced, *, names: Sequence[str] = ()) -> bool:
    """Draw each unit as a card if there is room, and say whether there was."""
    wiring, (width, height) = line.wiring, sketch.size
    labels = line.labels
    room = width / len(wiring.columns), (height - _CAPTION) / wiring.tallest
    rows = 1 if _LETTER * max(map(len, labels.values())) + 6 <= 0.62 * room[0] else 2
    if rows == 2:
        labels = {unit: label.replace(" ≤", "\n≤") for unit, label in labels.items()}
    letters = max(len(row) for label in labels.values() for row in label.split("\n"))
    card = max(_LETTER * letters + 6, min(0.5 * room[0], 66))
    foot = 9 + _ROW * rows if line.has_gauges else 4
    if card > 0.85 * room[0] or room[1] < foot + 26:
        _sketch_dots(sketch, wiring, line if line.has_gauges else None)
        return False
    half = card / width / 2, min(room[1] - 16, foot + 34) / height / 2
    places = wiring.places(half[0] + 0.005, _CAPTION / height, 1)
    sketch_edges(sketch, wiring.edges, places, half[0])
    _sketch_cards(sketch, line, places, half, foot)
    for unit, (x, y) in places.items():
        middle = y - half[1] + (foot + 3) / 2 / height
        sketch.label(x, middle, labels[unit], weight="bold", size=SMALL - 0.5)
    for name, (x, y) in zip(names, places.values(), strict=False):
        sketch.label(x, y + half[1] + 6.5 / height, name, weight="bold")
    if len(wiring.edges) <= _MOST_WEIGHTS_WRITTEN and room[0] - card > 30:
        _write_weights(sketch, wiring, places, half, biases=not names)
    _write_captions(sketch, wiring, places)
    return True


def sketch_wiring(sketch: Sketch, net: Network) -> None:
    """Draw only the units and their edges."""
    most = max(MOST_PER_COLUMN, int(sketch.size[1] / _LEAST_ROW))
    _sketch_dots(sketch, without_idle_units(wiring_of(net, most=most)), None)


def _sketch_dots(sketch: Sketch, wiring: Wiring, line: Traced | None) -> None:
    width, height = sketch.size
    is_cut = any(column.size > len(column.units) for column in wiring.columns)
    caption = 2 * _CAPTION if line or is_cut else 0
    free = height - caption * (2 if line else 1)
    size = max(min(0.8 * free / wiring.tallest, 0.4 * width / len(wiring.columns), 16), 1)
    margin = 28 if caption else size
    places = wiring.places(margin / width, caption / height, (caption + free) / height)
    sketch_edges(sketch, wiring.edges, places, 0)
    x, y = np.array(list(places.values())).T
    dot: dict[str, Any] = {"marker": "o", "ls": "none", "mfc": "white", "mec": COLORS.ink}
    sketch.line(x, y, markersize=size if line else min(size, 7), mew=0.8, **dot)
    if caption:
        _write_captions(sketch, wiring, places)
    if line:
        fills = np.round((size - 0.8) * np.sqrt([*map(line.share, places)]), 1)
        for fill in np.unique(fills):
            style = dot | {"markersize": fill, "mfc": COLORS.orange, "mew": 0, "zorder": 3}
            sketch.line(x[fills == fill], y[fills == fill], **style)
        largest = [max(column.units, key=line.used) for column in wiring.columns]
        texts = [f"I {equals(line.used(u))}\n≤ {number(line.ceiling(u))}" for u in largest]
        _write_across(sketch, [places[unit][0] for unit in largest], 1 - _CAPTION / height, texts)


def _sketch_cards(
    sketch: Sketch,
    line: Traced,
    places: dict[Unit, Pair],
    half: Pair,
    foot: float,
) -> None:
    """Each card has a gauge, `foot` points for that and its label, and the function above."""
    point = 1 / sketch.size[1]
    functions = {unit: line.functions[unit[0]][unit[1]] for unit in places}
    window = shared_window(functions.values(), line.interval)
    cards, tracks, gauges, curves = [], [], [], []
    for unit, (x, y) in places.items():
        left, bottom = x - half[0], y - half[1]
        cards.append((left, bottom, 2 * half[0], 2 * half[1]))
        tracks.append((left, bottom, 2 * half[0], 4 * point))
        gauges.append((left, bottom, 2 * half[0] * line.share(unit), 4 * point))
        t, values = _thumbnail(functions[unit], window)
        low, high = bottom + foot * point, y + half[1] - 4 * point
        across, up = x + half[0] * (1.6 * t - 0.8), low + (high - low) * values
        curves += [np.array([across, up]), np.full((2, 1), np.nan)]
    sketch.line(*np.hstack(curves), color=COLORS.ink, linewidth=1.3, zorder=3)
    fills = np.repeat(["white", COLORS.pale, COLORS.orange], len(cards)).tolist()
    boxes = [*cards, *tracks, *gauges] if line.has_gauges else cards
    sketch.marks.append(Boxes(boxes, fills[: len(boxes)], zorder=2))
    sketch.marks.append(Boxes(cards, ["none"], edge=COLORS.grey, zorder=3))


def _write_weights(
    sketch: Sketch,
    wiring: Wiring,
    places: dict[Unit, Pair],
    half: Pair,
    *,
    biases: bool,
) -> None:
    width, height = sketch.size
    backing, taken = [], np.empty((0, 2))
    for edge, path in zip(wiring.edges, edge_paths(wiring.edges, places, half[0]), strict=True):
        if edge.entries is None:
            continue
        text = number(edge.entries[edge.entry].fractions().item())
        start, end = np.array(path[-2:])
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
                backing.append((*(centre - box / 2), *box))
                sketch.label(x, y, text)
                break
    sketch.marks.append(Boxes(backing, ["white"], zorder=1.5))
    for unit, bias in wiring.biases.items() if biases else ():
        if bias:
            x, y = places[unit]
            sketch.label(x, y + half[1] + 6.5 / height, f"bias {number(bias)}", size=SMALL - 1)


def _write_captions(sketch: Sketch, wiring: Wiring, places: dict[Unit, Pair]) -> None:
    captions = [
        column.kind
        + (f"\n{len(column.units)} of {column.size:,}" if column.size > len(column.units) else "")
        for column in wiring.columns
    ]
    middle = 13 if any("\n" in caption for caption in captions) else 7
    across = [places[column.units[0]][0] for column in wiring.columns]
    _write_across(sketch, across, middle / sketch.size[1], captions, color=COLORS.grey)


def _write_across(
    sketch: Sketch, across: list[float], y: float, texts: list[str], **style: Any
) -> None:
    """Write a text for each column, or for as many as fit, always with the last of most rows."""
    longest = max(len(row) for text in texts for row in text.split("\n"))
    apart = min(np.abs(np.diff(across)).min(initial=1), 1 / len(texts)) * sketch.size[0]
    every = int(_LETTER * (longest + 1) / max(apart, 1)) + 1
    kept = max(reversed(range(len(texts))), key=lambda index: texts[index].count("\n"))
    for x, text in list(zip(across, texts, strict=True))[kept % every :: every]:
        sketch.label(x, y, text, **style)


@lru_cache(maxsize=64)
def _thumbnail(function: PiecewiseLinear, window: tuple[Fraction, Fraction]) -> tuple[Any, Any]:
    """The function's corners in the unit square. A lesson draws most of them again and again."""
    curve = curve_of(function, view=window)
    return _rescaled(curve.t), _rescaled(curve.y)


def _rescaled(values: Any) -> Any:
    spread = np.ptp(values)
    return (values - values.min()) / spread if spread else values * 0 + 0.5
