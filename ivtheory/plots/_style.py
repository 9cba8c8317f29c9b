"""The one style. It is set artist by artist, so that no global matplotlib setting changes."""

import io
import textwrap
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from ivtheory._support import IVTheoryError, PathLike, atomic_write, show
from ivtheory.scenes import COLORS as COLORS, LARGE as LARGE, NORMAL as NORMAL, SMALL as SMALL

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
_TITLE_LETTERS_PER_INCH = 9.2
_TITLE_LETTER_WIDTH = 6


class _NotebookFigure(Figure):
    """Jupyter shows it although pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        stream = io.BytesIO()
        self.savefig(stream, format="png")
        return stream.getvalue()


def new_figure(*, size: tuple[float, float] = (7, 4.5), title: str | None = None) -> Figure:
    """An empty figure of `size` inches, with constrained layout. It needs no display or closing."""
    figure = _NotebookFigure(figsize=size, facecolor="white")
    FigureCanvasAgg(figure)
    figure.set_layout_engine("constrained", w_pad=0.08, h_pad=0.07)
    if title is not None:
        headline(figure, title)
    return figure


def save_figure(figure: Figure, path: PathLike) -> None:
    """Write the figure atomically, as PNG, SVG or PDF according to the path's suffix."""
    if not isinstance(figure, Figure):
        raise IVTheoryError(f"figure is {show(figure)}, but must be a matplotlib Figure")
    kind = figure_format(path)
    with atomic_write(path) as stream:
        figure.savefig(stream, format=kind, dpi=_DOTS_PER_INCH, metadata=_METADATA[kind])


def figure_format(path: PathLike) -> str:
    """The format that the path's suffix names. Call it before a long job."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise IVTheoryError(f"cannot save a figure as {path}: it must end in .png, .svg or .pdf")
    return kind


def plain(text: str) -> str:
    """The text as matplotlib will show it letter for letter: no mathtext, no control characters."""
    printable = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
    return printable.replace("$", r"\$")


def wrapped(text: str, letters: float, *, lines: int | None = None) -> str:
    """Plain text in lines of at most `letters`, with each paragraph cut to `lines` of them."""
    width = max(int(letters), 12)
    rows = (textwrap.fill(row, width, max_lines=lines) for row in text.split("\n"))
    return plain("\n".join(rows))


def headline(figure: Figure, title: str) -> None:
    """Put the finding, as plain text, at the top of the figure."""
    text = wrapped(title, _TITLE_LETTERS_PER_INCH * figure.get_figwidth(), lines=3)
    figure.suptitle(text, x=0.01, ha="left", size=LARGE, weight="bold", color=COLORS.ink)


def style_axes(ax: Axes, *, title: str = "", x: str = "", y: str = "") -> None:
    """Give the axes the style, and their title and labels as plain text."""
    for side, spine in ax.spines.items():
        spine.set(visible=side in ("left", "bottom"), color=COLORS.grey)
    ax.tick_params(which="both", color=COLORS.grey, labelcolor=COLORS.ink, labelsize=SMALL)
    ax.grid(color=COLORS.pale, linewidth=0.6)
    ax.set_axisbelow(True)
    ax.set_xlabel(plain(x), size=NORMAL, color=COLORS.ink)
    ax.set_ylabel(plain(y), size=NORMAL, color=COLORS.ink)
    set_title(ax, title)


def set_title(ax: Axes, title: str) -> None:
    ax.set_title(plain(title), loc="left", size=NORMAL + 1, color=COLORS.ink)


def fit_title(ax: Axes, title: str) -> None:
    """Set a title of any length, wrapped to the axes' width."""
    text = wrapped(title, size_in_points(ax)[0] / _TITLE_LETTER_WIDTH, lines=3)
    ax.set_title(text, loc="left", size=NORMAL + 1, color=COLORS.ink)


def add_legend(ax: Axes, **options: Any) -> None:
    defaults = {"fontsize": SMALL, "edgecolor": "none", "framealpha": 0.85}
    ax.legend(**(defaults | options))


def legend_below(ax: Axes, *, columns: int, **options: Any) -> None:
    """A legend under the axis label, where it can hide no data."""
    drop = 30 if ax.axison else 0
    anchor = offset_copy(ax.transAxes, figure_of(ax), y=-drop, units="points")
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": anchor}
    add_legend(ax, ncols=columns, columnspacing=1.4, handlelength=1.6, **place, **options)


def figure_of(ax: Axes) -> Figure:
    figure: Any = ax.figure
    root: Figure = figure.figure
    return root


def axes_or_new(ax: object, size: tuple[float, float]) -> Axes:
    if ax is None:
        return new_figure(size=size).add_subplot()
    if not isinstance(ax, Axes):
        raise IVTheoryError(f"ax is {show(ax)}, but must be a matplotlib Axes")
    return ax


def size_in_points(ax: Axes) -> tuple[float, float]:
    scale = 72 / figure_of(ax).dpi
    return ax.bbox.width * scale, ax.bbox.height * scale
