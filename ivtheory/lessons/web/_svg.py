"""A sketch's marks as SVG, in points from the top left."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from ivtheory._support import show
from ivtheory.lessons.model import ScriptError
from ivtheory.scenes import EDGE_WIDTH, Boxes, Label, Line, Pair, Sketch


@dataclass(frozen=True)
class Picture:
    """`share` takes data to shares of the `size` from the top left, and `data` goes back."""

    size: Pair
    drawn: str
    caption: str
    share: Callable[[Pair], Pair]
    data: Callable[[Pair], Pair]
    axes: str = ""
    """Kept apart from what is drawn, so that the browser need not set their text again."""


class NeedsMatplotlibError(ScriptError):
    """Something that only matplotlib can draw."""


# A line's style is matplotlib's, so these are its defaults, names and shapes.
_STYLE: dict[str, Any] = {
    **{"color": "C0", "alpha": None, "linewidth": 1.5, "linestyle": "-", "label": "", "zorder": 2},
    **{"solid_capstyle": "projecting", "marker": None, "markersize": 6, "markevery": None},
    **{"markerfacecolor": None, "markeredgecolor": None, "markeredgewidth": 1},
}
_NOTHING = (None, "none", "None", "", " ")
_DASHES = {
    **dict.fromkeys(("-", "solid"), ()),
    **dict.fromkeys(("--", "dashed"), (3.7, 1.6)),
    **dict.fromkeys((":", "dotted"), (1, 1.65)),
    **dict.fromkeys(("-.", "dashdot"), (6.4, 1.6, 1, 1.6)),
}
_CAPS = {"butt": "butt", "round": "round", "projecting": "square"}
_TABLEAU = {
    **{"blue": "#1f77b4", "orange": "#ff7f0e", "green": "#2ca02c", "red": "#d62728"},
    **{"purple": "#9467bd", "brown": "#8c564b", "pink": "#e377c2", "gray": "#7f7f7f"},
    **{"olive": "#bcbd22", "cyan": "#17becf"},
}
_COLORS = {
    **{f"tab:{name}": color for name, color in _TABLEAU.items()},
    **{f"C{index}": color for index, color in enumerate(_TABLEAU.values())},
    **{"b": "blue", "g": "green", "r": "red", "k": "black", "w": "white"},
    **{"c": "#00bfbf", "m": "#bf00bf", "y": "#bfbf00"},
}
_CSS_COLOR = re.compile(r"#[0-9a-f]{3,8}|[a-z]{3,}", re.IGNORECASE)
# Paths from a marker's centre: {r} is half its size, and {d} all of it.
_MARKERS = {
    "o": "m-{r} 0a{r} {r} 0 1 0 {d} 0a{r} {r} 0 1 0-{d} 0z",
    "s": "m-{r}-{r}h{d}v{d}h-{d}z",
    "^": "m0-{r}l{r} {d}h-{d}z",
    "v": "m0 {r}l{r}-{d}h-{d}z",
    "<": "m-{r} 0l{d} {r}v-{d}z",
    ">": "m{r} 0l-{d} {r}v-{d}z",
    "D": "m0-{r}l{r} {r}l-{r} {r}l-{r}-{r}z",
    "+": "m-{r} 0h{d}m-{r}-{r}v{d}",
    "x": "m-{r}-{r}l{d} {d}m0-{d}l-{d} {d}",
    "|": "m0-{r}v{d}",
    "_": "m-{r} 0h{d}",
}
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}
_LINE_HEIGHT, _CAP_HEIGHT, _DESCENT = 1.2, 0.72, 0.22


def svg_of(sketch: Sketch) -> str:
    """Lines and boxes are clipped to the sketch, and its labels lie over them."""
    marks = sorted(sketch.marks, key=lambda mark: mark.zorder)
    shapes = "".join(
        _line(sketch, mark) if isinstance(mark, Line) else _boxes(sketch, mark)
        for mark in marks
        if not isinstance(mark, Label)
    )
    labels = "".join(_label(sketch, mark) for mark in marks if isinstance(mark, Label))
    width, height = sketch.size
    return f'<svg width="{width:.1f}" height="{height:.1f}">{shapes}</svg>{labels}'


def _place(sketch: Sketch, x: Any, y: Any) -> tuple[Any, Any]:
    across, up = sketch.in_points(x, y)
    return across, sketch.size[1] - up


def _line(sketch: Sketch, line: Line) -> str:
    if unknown := line.style.keys() - _STYLE.keys():
        raise NeedsMatplotlibError(f"only matplotlib draws a line with {min(unknown)}=")
    style = _STYLE | dict(line.style)
    across, down = _place(sketch, line.x, line.y)
    places = [
        f"{x:.1f} {y:.1f}" if math.isfinite(x + y) else ""
        for x, y in zip(across.tolist(), down.tolist(), strict=True)
    ]
    drawn = "" if style["linestyle"] in _NOTHING else _stroke(places, style)
    if style["marker"] not in _NOTHING:
        drawn += _markers(places, style)
    return _faded(drawn, style["alpha"])


def _stroke(places: list[str], style: Mapping[str, Any]) -> str:
    steps = zip(["", *places], places, strict=False)
    path = "".join(f"{'L' if before else 'M'}{place}" for before, place in steps if place)
    width = float(style["linewidth"])
    dashes = " ".join(f"{width * size:.1f}" for size in _known(_DASHES, style, "linestyle"))
    cap = _known(_CAPS, style, "solid_capstyle")
    kind = f'stroke-dasharray="{dashes}"' if dashes else f'stroke-linecap="{cap}"'
    color = _color(style["color"])
    return f'<path d="{path}" fill="none" stroke="{color}" stroke-width="{width:.2f}" {kind}/>'


def _markers(places: list[str], style: Mapping[str, Any]) -> str:
    size, every = float(style["markersize"]), style["markevery"]
    if style["marker"] == ".":
        size, style = size / 2, {**style, "marker": "o"}
    if not isinstance(every, int | slice | list | None):
        raise NeedsMatplotlibError(f"only matplotlib draws a line with markevery={show(every)}")
    marked = np.array(places)[every if isinstance(every, slice | list) else slice(0, None, every)]
    shape = _known(_MARKERS, style, "marker").format(r=f"{size / 2:.2f}", d=f"{size:.2f}")
    path = "".join(f"M{place}{shape}" for place in marked.tolist() if place)
    fill, edge = (
        _color(style[f"marker{part}color"] or style["color"]) for part in ("face", "edge")
    )
    width = float(style["markeredgewidth"])
    return f'<path d="{path}" fill="{fill}" stroke="{edge}" stroke-width="{width:.2f}"/>'


def _boxes(sketch: Sketch, mark: Boxes) -> str:
    drawn = []
    for index, (x, y, width, height) in enumerate(mark.boxes):
        (left, bottom), (right, top) = _place(sketch, x, y), _place(sketch, x + width, y + height)
        path = f"M{left:.1f} {bottom:.1f}H{right:.1f}V{top:.1f}H{left:.1f}z"
        drawn.append(f'<path d="{path}" fill="{_color(mark.fills[index % len(mark.fills)])}"/>')
    edge = f'stroke="{_color(mark.edge)}" stroke-width="{EDGE_WIDTH}"'
    return _faded(f"<g {edge}>{''.join(drawn)}</g>", mark.alpha)


def _label(sketch: Sketch, label: Label) -> str:
    rows = label.text.split("\n")
    below = _LINE_HEIGHT * (len(rows) - 1)
    first = {"top": _CAP_HEIGHT, "center": (_CAP_HEIGHT - below) / 2, "bottom": -below - _DESCENT}
    x, y = _place(sketch, label.x, label.y)
    x += label.shift
    # Browsers are slow at text with spans or a transform, so each row is a text of its own.
    turn = f' transform="rotate({-label.rotation} {x:.1f} {y:.1f})"' if label.rotation else ""
    return "".join(
        f'<text x="{x:.1f}" y="{y + label.size * (first[label.va] + _LINE_HEIGHT * index):.1f}" '
        f'font-size="{label.size}" font-weight="{label.weight}" fill="{label.color}" '
        f'text-anchor="{_ANCHORS[label.ha]}"{turn}>{escape(row)}</text>'
        for index, row in enumerate(rows)
    )


def _faded(drawn: str, alpha: float | None) -> str:
    return drawn if alpha in (None, 1) else f'<g opacity="{float(alpha or 0)}">{drawn}</g>'


def _known(table: Mapping[str, Any], style: Mapping[str, Any], name: str) -> Any:
    if not isinstance(style[name], str) or style[name] not in table:
        raise NeedsMatplotlibError(f"only matplotlib draws a line with {name}={show(style[name])}")
    return table[style[name]]


def _color(color: object) -> str:
    if isinstance(color, str) and (color in _COLORS or _CSS_COLOR.fullmatch(color)):
        return _COLORS.get(color, color)
    raise NeedsMatplotlibError(f"only matplotlib draws the colour {show(color)}")
