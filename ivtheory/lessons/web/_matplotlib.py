"""For a lesson that makes its own matplotlib calls: parts of its figure, cut out as SVG."""

import io
from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D, Bbox

from ivtheory.lessons.model import LessonModel, PanelModel
from ivtheory.lessons.web._svg import Picture
from ivtheory.lessons.window import window_of
from ivtheory.scenes import NORMAL, Pair

_POINTS_PER_INCH = 72
# Left, bottom, right and top, in points: room for ticks, labels and a title of two lines.
_MARGINS = 48, 36, 10, 32


def matplotlib_picture(lesson: LessonModel, panel: PanelModel, size: Pair) -> Picture:
    """The panel's axes and any over them, moved for a moment to where they fill the picture."""
    window = window_of(lesson)
    ax, figure = window.axes[panel].ax, window.figure
    home = ax.get_position(original=True)
    stacked = [
        other for other in figure.axes if other.get_position(original=True).bounds == home.bounds
    ]
    left, bottom, right, top = _MARGINS if ax.axison else (4, 4, 4, _MARGINS[3])
    right = left if len(stacked) > 1 else right
    place = Bbox.from_extents(
        left, bottom, max(size[0] - right, left + 1), max(size[1] - top, bottom + 1)
    )
    points = Affine2D().scale(figure.dpi / _POINTS_PER_INCH)
    ax.set_position(place.transformed(points + figure.transFigure.inverted()))
    try:
        drawn = _cut_out(figure, stacked, Bbox.from_bounds(0, 0, *size))
        shares = Affine2D().scale(1 / size[0], -1 / size[1]).translate(0, 1)
        to_share: Any = (ax.transData + points.inverted() + shares).frozen()
    finally:
        ax.set_position(home)
    return Picture(
        size,
        drawn,
        "",
        lambda point: tuple(to_share.transform(point).tolist()),
        lambda at: tuple(to_share.inverted().transform(at).tolist()),
    )


def rest_of_figure(lesson: LessonModel) -> str:
    """What the lesson put on its figure outside the panels, such as a colour bar, or nothing."""
    window = window_of(lesson)
    figure, added = window.figure, window.added_artists()
    boxes = [box for artist in added if (box := artist.get_tightbbox()) and box.width > 0]
    if not boxes:
        return ""
    box = Bbox.union(boxes).transformed(Affine2D().scale(_POINTS_PER_INCH / figure.dpi)).padded(2)
    view = f'viewBox="0 0 {box.width:.1f} {box.height:.1f}" width="{box.width / NORMAL:.1f}em"'
    drawn = _cut_out(figure, added, box)
    return f'<svg {view} role="img" aria-label="More of the picture">{drawn}</svg>'


def _cut_out(figure: Figure, artists: Sequence[Artist], points: Bbox) -> str:
    hidden = [a for a in figure.get_children() if a.get_visible() and a not in artists]
    stream = io.StringIO()
    try:
        for artist in hidden:
            artist.set_visible(False)
        inches = points.transformed(Affine2D().scale(1 / _POINTS_PER_INCH))
        figure.savefig(stream, format="svg", bbox_inches=inches)
    finally:
        for artist in hidden:
            artist.set_visible(True)
    # The first <defs> holds a style sheet, which would apply to the whole page.
    return stream.getvalue().partition("</defs>")[2].rpartition("</svg>")[0]
