"""A panel as one SVG picture of any size, with its axes and the points that can be dragged."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from html import escape
from typing import Any

import numpy as np

from ivtheory.lessons.model import (
    HANDLE,
    HEADROOM,
    LEVELS,
    Layout,
    LessonModel,
    PanelModel,
    Points,
    blaming,
    unmarked,
)
from ivtheory.lessons.web._svg import NeedsMatplotlibError, Picture, svg_of
from ivtheory.scenes import COLORS, NORMAL, Pair, Sketch, tick_text

_LEAST_SIDE = 30
_TICK_ROOM = 36, 20
_SWATCH = 22, 12


def pictures_of(lesson: LessonModel, sizes: Sequence[Pair]) -> dict[PanelModel, Picture]:
    panels = zip(lesson.panels, sizes, strict=True)
    with blaming(lesson.script_line):  # A script's own matplotlib calls can fail this late.
        return {panel: _picture(lesson, panel, size) for panel, size in panels}


def _picture(lesson: LessonModel, panel: PanelModel, size: Pair) -> Picture:
    """Matplotlib draws a panel whose axes the lesson can reach, or with a style unknown here."""
    try:
        if not (panel.is_drawn_on_directly or lesson.is_drawn_on_directly):
            return _own_picture(lesson, panel, size)
    except NeedsMatplotlibError:
        pass
    from ivtheory.lessons.web._matplotlib import matplotlib_picture

    return matplotlib_picture(lesson, panel, size)


def require_page_style(style: Mapping[str, Any]) -> None:
    """Refuse a style of line that only matplotlib draws."""
    swatch = Sketch(_SWATCH)
    every = style.get("markevery")
    swatch.line([0], [0], **{**style, "markevery": None if isinstance(every, list) else every})
    svg_of(swatch)


def _own_picture(lesson: LessonModel, panel: PanelModel, size: Pair) -> Picture:
    layout = panel.layout
    is_bare = any(drawing.is_bare for drawing in panel.drawings)
    has_axes = layout.xlim is not None and not is_bare
    left, bottom = (44 if layout.y else 30, 32 if layout.x else 18) if has_axes else (4, 4)
    top, right = 5, 8 if has_axes else 4
    width, height = (
        max(side, _LEAST_SIDE) for side in (size[0] - left - right, size[1] - top - bottom)
    )
    sketch = Sketch((width, height))
    if not is_bare:
        reach = HEADROOM * panel.reach
        sketch.xlim = layout.xlim or (0, 1)
        sketch.ylim = layout.ylim or ((-reach, reach) if layout.follows else (0, 1))
    axes = _axes(layout, sketch.size, sketch.xlim, sketch.ylim) if has_axes else ""
    for drawing in panel.drawings:
        drawing.sketch(sketch)
    for control in lesson.controls.values():
        if isinstance(control, Points) and control.panel is panel:
            sketch.line(*np.array(control.value, dtype=float).T, **HANDLE)

    def share(point: Pair) -> Pair:
        across, up = sketch.in_points(*point)
        return (left + across) / size[0], (top + height - up) / size[1]

    def data(at: Pair) -> Pair:
        return sketch.in_data(
            (at[0] * size[0] - left) / width, 1 - (at[1] * size[1] - top) / height
        )

    drawn, axes = (
        f'<g transform="translate({left} {top})">{x}</g>' for x in (svg_of(sketch), axes)
    )
    key = "".join(_key_entry(name, style) for name, style in panel.legend.items())
    return Picture(size, drawn, f"<strong>{escape(layout.title)}</strong>{key}", share, data, axes)


def framed(picture: Picture, panel: PanelModel) -> str:
    title = " ".join(unmarked(panel.layout.title).split())
    words = ". ".join(filter(None, [title, *(drawing.words for drawing in panel.drawings)]))
    view = f'viewBox="0 0 {picture.size[0]:.1f} {picture.size[1]:.1f}"'
    return (
        f'<svg {view} aria-hidden="true">{picture.axes}</svg>'
        f'<svg {view} role="img" aria-label="{escape(words or "A picture")}">{picture.drawn}</svg>'
    )


@lru_cache(maxsize=64)
def _axes(layout: Layout, size: Pair, xlim: Pair, ylim: Pair) -> str:
    sketch, grid = Sketch(size, xlim, ylim), {"color": COLORS.pale, "linewidth": 0.6}
    (left, right), (bottom, top), (width, height) = xlim, ylim, size
    for x in _ticks(xlim, width / _TICK_ROOM[0]):
        sketch.line([x, x], [bottom, top], **grid)
        sketch.label(x, sketch.in_data(0, -10 / height)[1], tick_text(x))
    levels = [level * top / HEADROOM for level in LEVELS]
    for y in levels if layout.follows else _ticks(ylim, height / _TICK_ROOM[1]):
        sketch.line([left, right], [y, y], **grid)
        sketch.label(left, y, tick_text(y), ha="right", shift=-5)
    sketch.line([left, left, right], [top, bottom, bottom], color=COLORS.grey, linewidth=1.6)
    sketch.label(*sketch.in_data(0.5, -24 / height), layout.x, size=NORMAL)
    sketch.label(*sketch.in_data(0, 0.5), layout.y, size=NORMAL, rotation=90, shift=-36)
    return svg_of(sketch)


def _ticks(limits: Pair, most: float) -> list[float]:
    """Round values within the limits, at most about this many."""
    low, high = sorted(limits)
    least = (high - low) / min(max(most, 4), 10)
    decade = 10.0 ** math.floor(math.log10(least))
    step = next(decade * digit for digit in (1, 2, 5, 10) if decade * digit >= least)
    return [
        n * step for n in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    ]


def _key_entry(name: str, style: Mapping[str, Any]) -> str:
    swatch = Sketch(_SWATCH)
    swatch.line([0, 0.5, 1], [0.5] * 3, **{**style, "markevery": [1]})
    view = f'viewBox="0 0 {_SWATCH[0]} {_SWATCH[1]}" aria-hidden="true"'
    return f"<span><svg {view}>{svg_of(swatch)}</svg>{escape(name)}</span>"
