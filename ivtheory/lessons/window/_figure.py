"""A figure that redraws only what moves, and scales with its window."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import TextPath, text_to_path
from matplotlib.transforms import Affine2D

from ivtheory.plots import Fonts

SIZE = (12.0, 7.0)

_Font = tuple[str, Any, tuple[str, ...]]
_LEAST_DPI = 30
_LINE_HEIGHT = 1.3
_CAP_HEIGHT = 0.73
_ALIGNMENT = {"left": 0.0, "center": 0.5, "right": 1.0}


class _UnseenCanvas(FigureCanvasAgg):
    """The canvas until a window opens. Each new slider would draw the whole figure on it."""

    def draw_idle(self, *args: object, **kwargs: object) -> None:
        pass


class LiveFigure(Figure):
    """Animated artists are drawn over a kept picture of all the others.

    This is blitting done inside `draw`, as the browser and notebook canvases do not offer it.
    """

    # The window has a fixed layout, so its text keeps the usual sizes.
    fonts = Fonts()

    def __init__(self, owner: object) -> None:
        # Matplotlib holds callbacks weakly, so a lesson in no variable would stop answering.
        self._owner = owner
        self._rescaling = False
        super().__init__(figsize=SIZE, dpi=100, facecolor="white")
        self.set_layout_engine("none")
        _UnseenCanvas(self)
        self._background: tuple[object, Any] | None = None
        self.canvas.mpl_connect("resize_event", self._rescale)

    def forget_background(self) -> None:
        self._background = None

    def draw(self, renderer: RendererBase) -> None:
        if self.canvas.is_saving():
            super().draw(renderer)
            return
        if isinstance(renderer, RendererAgg):
            self._draw_background(renderer)
        else:
            super().draw(renderer)
        for artist in self._moving():
            if type(artist) is Text and _is_simple(artist):
                _draw_outlines(artist, renderer)
            else:
                artist.draw(renderer)
        self.stale = False

    def _draw_background(self, renderer: Any) -> None:
        view = self.dpi, self.bbox.bounds
        if self._background is not None and self._background[0] == view:
            renderer.restore_region(self._background[1])
        else:
            super().draw(renderer)
            self._background = view, renderer.copy_from_bbox(self.bbox)

    def _moving(self) -> Iterator[Artist]:
        for ax in filter(Artist.get_visible, self.axes):
            shown = (a for a in ax.get_children() if a.get_animated() and a.get_visible())
            yield from sorted(shown, key=Artist.get_zorder)

    def _rescale(self, _: object) -> None:
        """Change the dots per inch and not the inches, so that text grows on a projector."""
        pixels = np.array(self.bbox.size) + 1e-6
        dpi = max(float(min(pixels / SIZE)), _LEAST_DPI)
        self._rescaling = True
        self.set_dpi(dpi)
        self.set_size_inches(*(pixels / dpi))
        self._rescaling = False

    def set_size_inches(self, w: Any, h: Any = None, forward: bool = True) -> None:
        super().set_size_inches(w, h, forward=forward and not self._rescaling)


def _is_simple(text: Text) -> bool:
    return not (text.get_rotation() or text.get_bbox_patch() or "$" in text.get_text())


def _draw_outlines(text: Text, renderer: RendererBase) -> None:
    """Fill kept outlines of the letters: matplotlib's own text takes most of a frame's time."""
    if not text.get_text().strip():
        return
    font = str(text.get_fontweight()), text.get_fontstyle(), tuple(text.get_fontfamily())
    path = _outline(text.get_text(), font, text.get_horizontalalignment())
    below = _LINE_HEIGHT * text.get_text().count("\n")
    rises = {"top": -_CAP_HEIGHT, "bottom": below + 0.2, "baseline": below}
    rise = rises.get(text.get_verticalalignment(), (below - _CAP_HEIGHT) / 2)
    size = np.asarray(renderer.points_to_pixels(float(text.get_fontsize()))).item()
    x, y = text.get_transform().transform(text.get_unitless_position())
    context = renderer.new_gc()
    context.set_linewidth(0)
    context.set_snap(False)
    place = Affine2D().scale(size).translate(round(x), round(y + rise * size))
    renderer.draw_path(context, path, place, to_rgba(text.get_color(), text.get_alpha()))
    context.restore()


@lru_cache(maxsize=512)
def _outline(text: str, font: _Font, alignment: str) -> Path:
    vertices, codes = [], []
    for row, line in enumerate(text.split("\n")):
        letters = [_letter(letter, font) for letter in line]
        x = -_ALIGNMENT[alignment] * sum(advance for _, _, advance in letters)
        for points, steps, advance in letters:
            vertices.append(points + np.array([x, -_LINE_HEIGHT * row]))
            codes.append(steps)
            x += advance
    return Path(np.concatenate(vertices), np.concatenate(codes))


@lru_cache(maxsize=1024)
def _letter(letter: str, font: _Font) -> tuple[Any, Any, float]:
    properties = FontProperties(weight=font[0], style=font[1], family=list(font[2]), size=1)
    between, without = (
        text_to_path.get_text_width_height_descent(sample, properties, ismath=False)[0]
        for sample in (f"|{letter}|", "||")
    )
    if letter.isspace():
        return np.empty((0, 2)), np.empty(0, dtype=Path.code_type), between - without
    path = TextPath((0, 0), letter, prop=properties)
    return path.vertices, path.codes, between - without
