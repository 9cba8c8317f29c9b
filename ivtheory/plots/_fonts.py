"""Sizes of text in points, which follow matplotlib's settings."""

from typing import Any, NamedTuple

import matplotlib
from matplotlib.artist import Artist
from matplotlib.font_manager import FontProperties

from ivtheory.scenes import LARGE, NORMAL, SMALL


class Fonts(NamedTuple):
    normal: float = NORMAL
    small: float = SMALL
    label: float = NORMAL
    x_tick: float = SMALL
    y_tick: float = SMALL
    legend: float = SMALL
    title: float = NORMAL + 1
    headline: float = LARGE

    @property
    def scale(self) -> float:
        return self.normal / NORMAL


_SETTINGS = {
    "label": "axes.labelsize",
    "x_tick": "xtick.labelsize",
    "y_tick": "ytick.labelsize",
    "legend": "legend.fontsize",
    "title": "axes.titlesize",
    "headline": "figure.titlesize",
}


def users_setting(name: Any) -> Any:
    """The value in rcParams, or None if that is matplotlib's default."""
    value = matplotlib.rcParams[name]
    return None if value == matplotlib.rcParamsDefault[name] else value


def users_fonts() -> Fonts:
    """All in proportion to font.size, but for those that the user has set."""
    scale = matplotlib.rcParams["font.size"] / NORMAL
    chosen = {
        role: FontProperties(size=size).get_size_in_points()
        for role, name in _SETTINGS.items()
        if (size := users_setting(name))
    }
    return Fonts(*(scale * size for size in Fonts()))._replace(**chosen)


def fonts_of(artist: Artist) -> Fonts:
    """A figure may keep its own, as `fonts`."""
    figure: Any = artist.figure
    fonts = getattr(figure.figure, "fonts", None)
    return fonts if isinstance(fonts, Fonts) else users_fonts()
