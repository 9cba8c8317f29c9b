"""A sketch's marks as matplotlib artists."""

from collections.abc import Iterator
from contextlib import contextmanager

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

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
    for mark in sketch.marks:
        if isinstance(mark, Line):
            ax.add_line(Line2D(mark.x, mark.y, **mark.style))
        elif isinstance(mark, Boxes):
            _paint_boxes(ax, mark)
        else:
            _paint_label(ax, mark)


def _paint_boxes(ax: Axes, mark: Boxes) -> None:
    corners = [[(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for x, y, w, h in mark.boxes]
    boxes = PolyCollection(corners, facecolors=list(mark.fills), edgecolors=mark.edge)
    boxes.set(linewidth=EDGE_WIDTH, alpha=mark.alpha, zorder=mark.zorder)
    ax.add_collection(boxes, autolim=False)


def _paint_label(ax: Axes, label: Label) -> None:
    style = dict(vars(label))
    x, y, text, shift = (style.pop(name) for name in ("x", "y", "text", "shift"))
    place = (
        offset_copy(ax.transData, figure_of(ax), shift, units="points") if shift else ax.transData
    )
    ax.text(x, y, plain(text), transform=place, in_layout=False, **style)
