"""Numbers as short text, and labels that keep clear of each other."""

from collections.abc import Iterable
from fractions import Fraction

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy

from ivtheory.algebra import Extended, Floats, brief, to_float
from ivtheory.plots._style import COLORS, SMALL, figure_of, size_in_points

_LONGEST_EXACT = 9
_LETTER_WIDTH = 0.6
_GAP = 4


def number(value: Extended | int) -> str:
    """Exact text where that is short. A rounded value, and any float, is marked "≈"."""
    if isinstance(value, float):
        text = _rounded(value)
        return _typeset(text if "inf" in text else f"≈{text}")
    exact = Fraction(value)
    text = brief(exact)
    if "~" in text or len(text) > _LONGEST_EXACT:
        rounded = to_float(exact)
        text = f"~{_rounded(rounded)}" if 1e-300 < abs(rounded) < 1e300 else text
    return _typeset(text)


def equals(value: Extended | int) -> str:
    """The text "= 3/2" or "≈ 1.414", to follow a name."""
    text = number(value)
    return f"≈ {text[1:]}" if text.startswith("≈") else f"= {text}"


def shortened(text: str, letters: int) -> str:
    return text if len(text) <= letters else f"{text[: letters - 1]}…"


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e7 else f"{value:.4g}"


def _typeset(text: str) -> str:
    return text.replace("~", "≈").replace("-", "−").replace("inf", "∞")


def label_points(ax: Axes, labels: Iterable[tuple[float, float, str]], walls: Floats) -> None:
    """Write each text beside its point (x, y). One that finds no room is left out.

    No text crosses a wall, which is a row (x, y, other y). The axes' limits must be final.
    """
    width, height = size_in_points(ax)
    to_axes = ax.transData + ax.transAxes.inverted()
    (wall_x, one_end), (_, other_end) = (
        (to_axes.transform(walls[:, [0, end]]) * (width, height)).T for end in (1, 2)
    )
    lowest, highest = np.minimum(one_end, other_end), np.maximum(one_end, other_end)
    taken: list[tuple[float, float, float]] = []
    for x, y, text in labels:
        across, up = to_axes.transform((x, y)) * (width, height)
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
                ax.text(
                    x,
                    y,
                    text,
                    transform=offset_copy(ax.transData, figure_of(ax), side * _GAP, units="points"),
                    ha="left" if side > 0 else "right",
                    va="center",
                    size=SMALL,
                    color=COLORS.ink,
                    in_layout=False,
                    zorder=6,
                )
                break
