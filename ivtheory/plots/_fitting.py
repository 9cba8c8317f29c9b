"""Fitting a finished plot to a figure that is small, has been resized, or has other fonts.

Whatever depends on the room leaves a step on its axes, which `refit` runs once the room is known.
"""

import warnings
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, ParamSpec

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.ticker import AutoLocator

from ivtheory.plots._fonts import Fonts, fonts_of, users_setting
from ivtheory.plots._text import wrapped

_Arguments = ParamSpec("_Arguments")

# In inches, at the usual size of text.
_NARROW, _LOW = 5, 2.9
# In ems.
_THIN_LETTER, _DIGIT = 0.45, 0.64
_PASSES = 3
# TeX would run text from files, and without mathtext an escaped dollar would show its backslash.
_PLAIN_TEXT: Any = {"text.usetex": False, "text.parse_math": True}


class _Step(Artist):
    def __init__(self, run: Callable[[], None]) -> None:
        super().__init__()
        self.run = run
        self.set(visible=False, in_layout=False)


def on_refit(owner: Axes | Figure, run: Callable[[], None]) -> None:
    owner.add_artist(_Step(run))


def figure_of(ax: Artist) -> Figure:
    figure: Any = ax.figure
    root: Figure = figure.figure
    return root


def is_narrow(part: Artist) -> bool:
    return figure_of(part).get_figwidth() < _NARROW * max(fonts_of(part).scale, 1)


def is_small(part: Artist) -> bool:
    return is_narrow(part) or figure_of(part).get_figheight() < _LOW * max(fonts_of(part).scale, 1)


def fitted(plot: Callable[_Arguments, Figure]) -> Callable[_Arguments, Figure]:
    """Make a plot follow the user's sizes, of figure and of text."""

    @wraps(plot)
    def draw(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> Figure:
        with matplotlib.rc_context(_PLAIN_TEXT):
            figure = plot(*arguments, **options)
        if is_small(figure) or fonts_of(figure) != Fonts() or users_setting("figure.figsize"):
            refit(figure)
        return figure

    return draw


def refit(figure: Figure) -> None:
    steps = figure.findobj(_Step)
    # A lone plot would spill from the fixed margins. The figure keeps no engine of ours.
    cells = {ax.get_subplotspec() for ax in figure.axes}
    is_lone = None not in cells and all(ax.findobj(_Step) for ax in figure.axes)
    needs_layout = is_lone and is_small(figure) and figure.get_layout_engine() is None
    with matplotlib.rc_context(_PLAIN_TEXT), warnings.catch_warnings():
        # What is not fitted yet may leave no room. If that lasts, drawing will warn again.
        warnings.filterwarnings("ignore", "constrained_layout not applied")
        for index in range(_PASSES if steps else 0):
            if index:
                figure.draw_without_rendering()
            for step in steps:
                step.run()
            if needs_layout:
                ConstrainedLayoutEngine().execute(figure)


def alone_if_narrow(main: Axes) -> None:
    """In a narrow figure, the axes take the place of all the others of their grid."""
    on_refit(main, partial(_take_grid, main, main.get_subplotspec()))


def _take_grid(main: Axes, cell: Any) -> None:
    grid, is_alone = cell.get_gridspec(), is_narrow(main)
    main.set_subplotspec(grid[:, :] if is_alone else cell)
    figure = figure_of(main)
    others = [ax for ax in figure.axes if ax is not main and ax.get_gridspec() is grid]
    for other in others:
        other.set(visible=not is_alone, in_layout=not is_alone)
    if is_alone:
        figure.legends.clear()
        # A shared axis has its numbers only on the leftmost panel.
        main.tick_params(labelleft=True)


class Wrapping:
    """A step that wraps a text to the length of its axes or figure, until the user changes it."""

    def __init__(
        self, text: Text, words: str, owner: Axes | Figure, *, short: str | None = None
    ) -> None:
        self._text, self._words, self._owner, self._short = (
            text,
            words,
            owner,
            words if short is None else short,
        )
        self._shown = text.get_text()

    def __call__(self) -> None:
        text = self._text
        if text.get_text() != self._shown or not self._words:
            return
        words = self._short if is_small(text) else self._words
        along = int(text.get_rotation() == 90)
        room = self._owner.bbox.size[along] * (1.15 if along else 0.98)
        em = float(text.get_fontsize()) * figure_of(text).dpi / 72
        for letters in range(max(int(room / em / _THIN_LETTER), 12), 10, -2):
            text.set_text(wrapped(words, letters, lines=3))
            if text.get_window_extent().size[along] <= room:
                break
        self._shown = text.get_text()


class SparingLocator(AutoLocator):
    """It leaves out ticks whose labels would touch."""

    def __call__(self) -> Any:
        ticks = np.asarray(super().__call__())
        axis: Any = self.axis
        if len(ticks) < 3:
            return ticks
        fonts, step = fonts_of(axis), ticks[1] - ticks[0]
        if axis.axis_name == "y":
            length, needed = axis.axes.bbox.height, 1.15 * fonts.y_tick
        else:
            letters = max(map(len, axis.get_major_formatter().format_ticks(ticks)))
            length, needed = axis.axes.bbox.width, (_DIGIT * min(letters, 8) + 0.3) * fonts.x_tick
        apart = step / np.ptp(axis.get_view_interval()) * length * 72 / figure_of(axis).dpi
        every = next((count for count in (1, 2, 4, 5) if count * apart >= needed), 10)
        return ticks[np.round(ticks / step) % every == 0]
