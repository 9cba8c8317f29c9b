"""The one style. It is set artist by artist, so that no global matplotlib setting changes."""

import io
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.ticker import AutoLocator
from matplotlib.transforms import Transform, blended_transform_factory, offset_copy

from ivtheory._support import IVTheoryError, PathLike, atomic_write, show
from ivtheory.plots._fitting import (
    SparingLocator,
    Wrapping,
    figure_of as figure_of,
    is_narrow,
    is_small,
    on_refit,
    refit,
)
from ivtheory.plots._fonts import fonts_of, users_fonts, users_setting
from ivtheory.plots._text import as_label, plain as plain, wrapped as wrapped
from ivtheory.scenes import COLORS as COLORS, SMALL as SMALL

SERIES = COLORS[:6]
DASHES = ("-", "--", "-.", ":")
MARKERS = ("o", "s", "^", "D", "v", "P")

# A date would make two drawings of one figure differ.
_METADATA: dict[str, dict[str, Any]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}
FORMATS = tuple(_METADATA)
_DOTS_PER_INCH = 150
_HEADLINE_LETTERS_PER_INCH = 9.2
_TITLE_LETTER_WIDTH = 6
_PADS_BELOW = 11
_LINE_SPACING = 1.2
_EXPONENT_HEIGHT = 0.45
TIGHT_LEGEND = {
    "columnspacing": 0.9,
    "handlelength": 1.3,
    "handletextpad": 0.5,
    "labelspacing": 0.2,
    "borderpad": 0,
    "borderaxespad": 0.3,
}
# Many publishers refuse matplotlib's usual Type 3 fonts.
_TRUETYPE: Any = {"pdf.fonttype": 42, "ps.fonttype": 42}


class _PlotFigure(Figure):
    """It is refitted when resized, and Jupyter shows it although pyplot does not know of it."""

    def __init__(self, size: tuple[float, float]) -> None:
        super().__init__(figsize=size, facecolor="white")
        self.fonts = users_fonts()
        FigureCanvasAgg(self)
        self.set_layout_engine("constrained", w_pad=0.08, h_pad=0.07)

    def set_size_inches(self, *size: Any, **options: Any) -> None:
        before = tuple(self.get_size_inches())
        super().set_size_inches(*size, **options)
        if tuple(self.get_size_inches()) != before:
            refit(self)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with matplotlib.rc_context(_TRUETYPE):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        stream = io.BytesIO()
        self.savefig(stream, format="png")
        return stream.getvalue()


class _StyledFigure(_PlotFigure):
    """Axes that a user adds to it have the style."""

    def add_subplot(self, *arguments: Any, **options: Any) -> Any:
        return _styled(super().add_subplot(*arguments, **options))

    def add_axes(self, *arguments: Any, **options: Any) -> Any:
        return _styled(super().add_axes(*arguments, **options))


def _styled(ax: Axes) -> Axes:
    if users_setting("axes.prop_cycle") is None:
        ax.set_prop_cycle(color=SERIES)
    if ax.name == "rectilinear":
        _dress(ax)
    return ax


def new_figure(
    *, size: tuple[float, float] = (7, 4.5), title: str | None = None, math: bool = False
) -> Figure:
    """An empty figure of `size` inches, whose axes will have our colours, frame and grid.

    It has constrained layout, and needs no display or closing.
    """
    return _titled(_StyledFigure(size), None if title is None else as_label(title, math=math))


def bare_figure(*, size: tuple[float, float], title: str | None = None) -> Figure:
    """A figure whose axes are each styled by what draws on them."""
    return _titled(_PlotFigure(size), title)


def _titled(figure: Figure, title: str | None) -> Figure:
    on_refit(figure, partial(_pad, figure))
    if title is not None:
        headline(figure, title)
    return figure


def plot_figure(size: tuple[float, float] = (7, 4.5), title: str | None = None) -> Figure:
    """A new figure of the size that suits the plot, unless the user has set figure.figsize."""
    return bare_figure(size=users_setting("figure.figsize") or size, title=title)


def _pad(figure: Figure) -> None:
    engine = figure.get_layout_engine()
    if isinstance(engine, ConstrainedLayoutEngine) and is_small(figure):
        engine.set(w_pad=0.03, h_pad=0.025)


def save_figure(figure: Figure, path: PathLike) -> None:
    """Write the figure atomically, as PNG, SVG or PDF according to the path's suffix."""
    if not isinstance(figure, Figure):
        raise IVTheoryError(f"figure is {show(figure)}, but must be a matplotlib Figure")
    kind = figure_format(path)
    dots = users_setting("savefig.dpi") or _DOTS_PER_INCH
    with atomic_write(path) as stream, matplotlib.rc_context(_TRUETYPE):
        figure.savefig(stream, format=kind, dpi=dots, metadata=_METADATA[kind])


def figure_format(path: PathLike) -> str:
    """The format that the path's suffix names. Call it before a long job."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise IVTheoryError(f"cannot save a figure as {path}: it must end in .png, .svg or .pdf")
    return kind


def headline(figure: Figure, title: str) -> None:
    """Put the finding, as plain text, at the top of the figure."""
    letters = _HEADLINE_LETTERS_PER_INCH * figure.get_figwidth()
    style: dict[str, Any] = {"ha": "left", "weight": "bold", "color": COLORS.ink}
    text = figure.suptitle(wrapped(title, letters, lines=3), x=0.01, **style)
    _size_heading(text, "headline")
    wrap = Wrapping(text, title, figure)
    if is_small(figure) or fonts_of(figure).scale != 1:
        wrap()
    on_refit(figure, partial(_size_heading, text, "headline"))
    on_refit(figure, wrap)


def _size_heading(text: Text, role: str) -> None:
    fonts = fonts_of(text)
    size = getattr(fonts, role)
    text.set_fontsize(min(size, fonts.normal) if is_small(text) else size)


def style_axes(
    ax: Axes, *, title: str = "", x: str = "", y: str = "", short_y: str | None = None
) -> None:
    """Give the axes the style, and their title and labels. `short_y` is for a small figure."""
    _dress(ax)
    for axis, label in ((ax.xaxis, x), (ax.yaxis, y)):
        if type(axis.get_major_locator()) is AutoLocator:
            axis.set_major_locator(SparingLocator())
        text = axis.set_label_text(plain(label))
        on_refit(ax, Wrapping(text, label, ax, short=short_y if axis is ax.yaxis else None))
    set_title(ax, title)


def _dress(ax: Axes) -> None:
    fonts = fonts_of(ax)
    for side, spine in ax.spines.items():
        spine.set(visible=side in ("left", "bottom"), color=COLORS.grey)
    for axis, size in ((ax.xaxis, fonts.x_tick), (ax.yaxis, fonts.y_tick)):
        axis.set_tick_params(which="both", color=COLORS.grey, labelcolor=COLORS.ink, labelsize=size)
        axis.label.set(size=fonts.label, color=COLORS.ink)
    ax.grid(color=COLORS.pale, linewidth=0.6)
    ax.set_axisbelow(True)


def set_title(ax: Axes, title: str, *, short: str | None = None) -> None:
    _set_title(ax, title, plain(title), short)


def fit_title(ax: Axes, title: str, *, short: str | None = None) -> None:
    """Set a title of any length, wrapped to the axes' width. `short` is for a small figure."""
    _set_title(
        ax, title, wrapped(title, size_in_points(ax)[0] / _TITLE_LETTER_WIDTH, lines=3), short
    )


def _set_title(ax: Axes, title: str, shown: str, short: str | None) -> None:
    text = ax.set_title(shown, loc="left", size=fonts_of(ax).title, color=COLORS.ink)
    on_refit(ax, partial(_size_heading, text, "title"))
    on_refit(ax, Wrapping(text, title, ax, short=short))


def add_legend(ax: Axes, **options: Any) -> Legend:
    defaults = {"fontsize": fonts_of(ax).legend, "edgecolor": "none", "framealpha": 0.85}
    return ax.legend(**(defaults | options))


def legend_below(ax: Axes, *, columns: int, handles: Sequence[Artist] = ()) -> None:
    """A legend under the axis label, where it can hide no data."""
    if handles := handles or ax.get_legend_handles_labels()[0]:
        on_refit(ax, _LegendBelow(ax, columns, handles).refit)


class _LegendBelow:
    def __init__(self, ax: Axes, columns: int, handles: Sequence[Artist]) -> None:
        self._ax, self._columns, self._handles = ax, columns, handles
        self._place(ax.transAxes, None)

    def refit(self) -> None:
        ax, figure = self._ax, figure_of(self._ax)
        if ax.get_legend() is not self._legend or not self._legend.get_visible():
            return
        if is_narrow(ax) and ax.bbox.width > 0.4 * figure.bbox.width:
            centred = blended_transform_factory(figure.transFigure, ax.transAxes)
            self._place(centred, 0.96 * figure.bbox.width)
        else:
            self._place(ax.transAxes, 1.15 * ax.bbox.width)

    def _place(self, frame: Transform, room: float | None) -> None:
        ax, fonts = self._ax, fonts_of(self._ax)
        label = fonts.label * (1 + _LINE_SPACING * ax.get_xlabel().count("\n"))
        drop = _PADS_BELOW + fonts.x_tick + label if ax.axison else 0
        if is_small(ax) and ax.get_xscale() == "log":
            drop += _EXPONENT_HEIGHT * fonts.x_tick
        anchor = offset_copy(frame, figure_of(ax), y=-drop, units="points")
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": anchor}
        spacing = TIGHT_LEGEND if is_small(ax) else {"columnspacing": 1.4, "handlelength": 1.6}
        for columns in range(self._columns, 0, -1):
            if columns == 1 < self._columns and is_small(ax):
                # Now there is room to tell a dashed line from a solid one.
                spacing = spacing | {"handlelength": 2.4}
            self._legend = add_legend(ax, handles=self._handles, ncols=columns, **place, **spacing)
            if room is None or self._legend.get_window_extent().width <= room:
                break


def axes_or_new(ax: object, size: tuple[float, float]) -> Axes:
    if ax is None:
        return plot_figure(size).add_subplot()
    if not isinstance(ax, Axes):
        raise IVTheoryError(f"ax is {show(ax)}, but must be a matplotlib Axes")
    return ax


def size_in_points(ax: Axes) -> tuple[float, float]:
    """As if the text had its usual size."""
    scale = 72 / figure_of(ax).dpi / fonts_of(ax).scale
    return ax.bbox.width * scale, ax.bbox.height * scale
