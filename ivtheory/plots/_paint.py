"""A sketch's marks as matplotlib artists."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from ivtheory.plots._fitting import on_refit
from ivtheory.plots._fonts import fonts_of
from ivtheory.plots._style import figure_of, plain, size_in_points
from ivtheory.scenes import EDGE_WIDTH, Boxes, Label, Line, Sketch


@contextmanager
def sketching(ax: Axes, *, bare: bool = False) -> Iterator[Sketch]:
    """A blank sketch of the axes, then painted on them. Bare axes show only the unit square."""
    if bare:
        ax.set_axis_off()
        ax.set(xlim=(0, 1), ylim=(0, 1))
    sketch = Sketch(size_in_points(ax), ax.get_xlim(), ax.get_ylim())
    yield sketch
    scale = fonts_of(ax).scale
    for mark in sketch.marks:
        if isinstance(mark, Line):
            line = ax.add_line(Line2D(mark.x, mark.y, **mark.style))
            line.set_linewidth(scale * line.get_linewidth())
            line.set_markersize(scale * line.get_markersize())
        elif isinstance(mark, Boxes):
            _paint_boxes(ax, mark)
        else:
            _paint_label(ax, mark, scale)


class Repainting:
    """It paints now, and afresh whenever the plot is refitted."""

    def __init__(self, ax: Axes, paint: Callable[[], object]) -> None:
        self._ax, self._paint = ax, paint
        self._artists: set[Artist] = set()
        self()
        on_refit(ax, self)

    def __call__(self) -> None:
        for artist in self._artists.intersection(self._ax.get_children()):
            artist.remove()
        others = set(self._ax.get_children())
        self._paint()
        self._artists = set(self._ax.get_children()) - others


def _paint_boxes(ax: Axes, mark: Boxes) -> None:
    corners = [[(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for x, y, w, h in mark.boxes]
    boxes = PolyCollection(corners, facecolors=list(mark.fills), edgecolors=mark.edge)
    boxes.set(linewidth=EDGE_WIDTH, alpha=mark.alpha, zorder=mark.zorder)
    ax.add_collection(boxes, autolim=False)


def _paint_label(ax: Axes, label: Label, scale: float) -> None:
    style = dict(vars(label))
    style.update(size=scale * label.size, shift=scale * label.shift)
    x, y, text, shift = (style.pop(name) for name in ("x", "y", "text", "shift"))
    place = (
        offset_copy(ax.transData, figure_of(ax), shift, units="points") if shift else ax.transData
    )
    ax.text(x, y, plain(text), transform=place, in_layout=False, **style)
