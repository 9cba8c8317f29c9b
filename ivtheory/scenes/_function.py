"""The marks that draw a function, and its slope."""

from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import Any

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.scenes._curve import MOST_LABELLED, Curve, size_of
from ivtheory.scenes._numbers import equals, number
from ivtheory.scenes._sketch import COLORS, SMALL, Sketch, spelt_out

_MOST_DOTTED = 40
_LETTER_WIDTH = 0.6
_GAP = 4


def sketch_curve(sketch: Sketch, curve: Curve, *, dots: bool = True, **options: Any) -> None:
    knots = len(curve.t) - 2
    style: dict[str, Any] = {"color": COLORS.blue, "zorder": 3}
    style["linewidth"] = max(_line_width(knots), 1.1)
    if dots and 0 < knots <= _MOST_DOTTED:
        style |= {"marker": "o", "markersize": 4, "markevery": slice(1, -1)}
    sketch.line(curve.t, curve.y, **(style | spelt_out(options)))


def sketch_slope(
    sketch: Sketch, curve: Curve, *, color: str = COLORS.blue, measures: Collection[str] = ("I",)
) -> None:
    """The slope's steps, with marks on what the measures read: I reads the jumps and both tails."""
    has_jumps = "I" in measures or "V" in measures
    sides = [end for end, name in ((0, "left"), (-1, "right")) if {"I", name} & {*measures}]
    ends = [end for end in sides if not curve.unseen[end]]
    t, levels = curve.t, curve.levels
    width = _line_width(len(t) - 2)
    sketch.line(t[[0, -1]], [0, 0], color=COLORS.grey, linewidth=0.8)
    _segments(sketch, (t[:-1], t[1:]), (levels, levels), color=color, linewidth=width, zorder=4)
    jumps = (t[1:-1], t[1:-1]), (levels[:-1], levels[1:])
    if has_jumps:
        label = f"jumps: V {equals(curve.variation)}"
        _segments(sketch, *jumps, color=COLORS.orange, linewidth=1.3 * width, label=label)
    else:
        _segments(sketch, *jumps, color=COLORS.grey, linewidth=0.6)
    if sides:
        label = f"tail terms: {' and '.join(map(number, curve.tails))}"
        _segments(
            sketch,
            (t[ends], t[ends]),
            (np.zeros(len(ends)), levels[ends]),
            color=COLORS.green,
            linewidth=5,
            label=label if "I" in measures else f"tail slope{'s' * (len(sides) > 1)}",
        )
    # The steepest piece may be one that is out of view.
    if "lip" in measures and not any(curve.unseen):
        most = max(map(size_of, curve.slopes))
        at = np.flatnonzero([size_of(slope) == most for slope in curve.slopes])
        style = {"color": COLORS.purple, "linewidth": 3 * width, "label": "steepest"}
        _segments(sketch, (t[at], t[at + 1]), (levels[at], levels[at]), **style)
    _count_unseen(sketch, curve)
    if len(t) - 2 <= MOST_LABELLED:
        low, high = sketch.ylim
        shortest = (SMALL + 2) * (high - low) / sketch.size[1]
        walls = np.column_stack([t, np.append(0, levels), np.append(levels, 0)])
        _label_points(sketch, _size_labels(curve, ends, has_jumps, shortest), walls)


def _count_unseen(sketch: Sketch, curve: Curve) -> None:
    style: dict[str, Any] = {"va": "bottom", "color": COLORS.grey, "zorder": 6}
    before, after = curve.unseen
    if before:
        sketch.label(*sketch.in_data(0.02, 0.01), f"← {_knots(before)}", ha="left", **style)
    if after:
        sketch.label(*sketch.in_data(0.98, 0.01), f"{_knots(after)} →", ha="right", **style)


def _knots(count: int) -> str:
    return f"{count:,} knot{'s' * (count > 1)}"


def _size_labels(
    curve: Curve, ends: list[int], has_jumps: bool, shortest: float
) -> list[tuple[float, float, str]]:
    t, levels = curve.t, curve.levels
    marks = [(t[end], levels[end] / 2, curve.tails[end]) for end in ends]
    sizes = [size_of(after - before) for before, after in pairwise(curve.slopes)]
    jumps = zip(t[1:-1], map(_clear_of_zero, pairwise(levels)), sizes, strict=True)
    marks += sorted(jumps, key=lambda jump: -jump[2]) if has_jumps else []
    # The title says that an estimate is one, so its many labels need not.
    shown = number if curve.exact else lambda size: number(size).lstrip("≈")
    return [(x, y, shown(size)) for x, y, size in marks if size >= shortest]


def _clear_of_zero(ends: tuple[float, float]) -> float:
    """The middle of a jump, or of its longer part if it crosses the axis."""
    return (max(ends, key=abs) if min(ends) < 0 < max(ends) else sum(ends)) / 2


def _label_points(
    sketch: Sketch, labels: Iterable[tuple[float, float, str]], walls: Floats
) -> None:
    """Write each text beside its point (x, y). One that finds no room is left out.

    No text crosses a wall, which is a row (x, y, other y).
    """
    width, height = sketch.size
    wall_x, ends = sketch.in_points(walls[:, 0], walls[:, 1:])
    lowest, highest = ends.min(axis=1), ends.max(axis=1)
    taken: list[tuple[float, float, float]] = []
    for x, y, text in labels:
        across, up = sketch.in_points(x, y)
        length = _LETTER_WIDTH * SMALL * len(text)
        for side, start in ((1, across + _GAP), (-1, across - _GAP - length)):
            crowded = any(
                start < right + _GAP
                and left - _GAP < start + length
                and abs(up - level) < SMALL + 4
                for left, right, level in taken
            )
            in_span = (start - 2 < wall_x) & (wall_x < start + length + 2)
            crossed = (in_span & (lowest < up + _GAP) & (up - _GAP < highest)).any()
            if not crowded and not crossed and 0 <= start <= width - length and 0 <= up <= height:
                taken.append((start, start + length, up))
                ha = "left" if side > 0 else "right"
                sketch.label(x, y, text, ha=ha, shift=side * _GAP, zorder=6)
                break


def _segments(
    sketch: Sketch, x: tuple[Floats, Floats], y: tuple[Floats, Floats], **style: Any
) -> None:
    gaps = np.full(len(x[0]), np.nan)
    xs, ys = (np.column_stack([*ends, gaps]).ravel() for ends in (x, y))
    style.setdefault("zorder", 3)
    style["solid_capstyle"] = "butt" if len(gaps) <= _MOST_DOTTED else "projecting"
    sketch.line(xs, ys, **style)


def _line_width(knots: int) -> float:
    return float(np.clip(2.2 * (_MOST_DOTTED / max(knots, 1)) ** 0.4, 0.6, 2.2))
