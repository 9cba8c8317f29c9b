"""A picture as plain data: lines, shapes and labels, which matplotlib or a browser then draws."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ivtheory.algebra import Floats


class Colors(NamedTuple):
    """Okabe and Ito's colours, which stay apart for colour-blind readers, then three neutrals."""

    blue: str = "#0072B2"
    orange: str = "#E69F00"
    green: str = "#009E73"
    red: str = "#D55E00"
    purple: str = "#CC79A7"
    sky: str = "#56B4E9"
    ink: str = "#222222"
    grey: str = "#707070"
    pale: str = "#E4E4E4"


COLORS = Colors()
SMALL, NORMAL, LARGE = 9, 10, 13
EDGE_WIDTH = 0.8

Pair: TypeAlias = tuple[float, float]

_ALIASES = {
    "c": "color",
    "ls": "linestyle",
    "lw": "linewidth",
    "mec": "markeredgecolor",
    "mew": "markeredgewidth",
    "mfc": "markerfacecolor",
    "ms": "markersize",
}


@dataclass(frozen=True)
class Line:
    """Points to join, with a gap at each NaN. `style` is as for a matplotlib line."""

    x: Floats
    y: Floats
    style: Mapping[str, Any]

    @property
    def zorder(self) -> float:
        return float(self.style.get("zorder", 2))


@dataclass(frozen=True)
class Boxes:
    """Rectangles (left, bottom, width, height), which take the `fills` in turn."""

    boxes: Sequence[tuple[float, float, float, float]]
    fills: Sequence[Any]
    edge: str = "none"
    alpha: float | None = None
    zorder: float = 1


@dataclass(frozen=True)
class Label:
    """Plain text. `shift` moves it to the right, in points."""

    x: float
    y: float
    text: str
    ha: str = "center"
    va: str = "center"
    size: float = SMALL
    color: str = COLORS.ink
    weight: str = "normal"
    rotation: float = 0
    shift: float = 0
    zorder: float = 4


@dataclass
class Sketch:
    """Marks on axes that are `size` points wide and high, and show these limits."""

    size: Pair
    xlim: Pair = (0, 1)
    ylim: Pair = (0, 1)
    marks: list[Line | Boxes | Label] = field(default_factory=list)

    def line(self, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
        self.marks.append(Line(np.asarray(x, float), np.asarray(y, float), spelt_out(style)))

    def label(self, x: float, y: float, text: str, **style: Any) -> None:
        self.marks.append(Label(x, y, text, **style))

    def in_points(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Where data lies, from the bottom left."""
        (left, right), (bottom, top), (width, height) = self.xlim, self.ylim, self.size
        return (x - left) / (right - left) * width, (y - bottom) / (top - bottom) * height

    def in_data(self, across: float, up: float) -> Pair:
        """The data at these shares of the width and the height."""
        (left, right), (bottom, top) = self.xlim, self.ylim
        return left + across * (right - left), bottom + up * (top - bottom)


def spelt_out(style: Mapping[str, Any]) -> dict[str, Any]:
    """A line's style, with "linewidth" for "lw" and so on."""
    return {_ALIASES.get(name, name): value for name, value in style.items()}
