"""The matplotlib axes that mirror a panel."""

from collections.abc import Mapping
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import offset_copy

from ivtheory._support import did_you_mean, show
from ivtheory.lessons.model import HEADROOM, LEVELS, Drawing, PanelModel, ScriptError
from ivtheory.plots import add_legend, figure_of, plain, sketching, style_axes
from ivtheory.scenes import COLORS, SMALL, Pair, tick_text

_LINE_OPTIONS = [name.removeprefix("set_") for name in dir(Line2D) if name.startswith("set_")]


def require_line_style(style: Mapping[str, Any]) -> None:
    for name in style.keys() - _LINE_OPTIONS:
        raise ScriptError(f"a line has no style {show(name)}{did_you_mean(name, _LINE_OPTIONS)}")
    # Matplotlib takes any zorder, and fails only as it draws.
    float(Line2D([], [], **style).get_zorder())


class PanelAxes:
    """Whatever appears on the axes between `erase` and `finish` moves, and is erased next time."""

    def __init__(self, ax: Axes, panel: PanelModel) -> None:
        self.ax, self._panel = ax, panel
        layout = panel.layout
        style_axes(ax, title=layout.title, x=layout.x, y=layout.y)
        ax.set(xlim=layout.xlim or (0, 1), ylim=layout.ylim or (0, 1))
        if layout.xlim is None:
            ax.set_axis_off()
        self._scale = {level: self._grid_line(level) for level in LEVELS if layout.follows}
        if layout.follows:
            # Matplotlib's ticks are slow to redraw, so the grid stays and only its labels change.
            ax.set_yticks([])
            ax.yaxis.labelpad = 26
        self._still: set[Artist] = set()
        self._moving: list[Artist] = []
        self._background = self._fixed_parts()

    def add(self, drawing: Drawing) -> None:
        if not drawing.needs_limits:
            self._paint(drawing)

    def xlim(self) -> Pair:
        return self.ax.get_xlim()

    def add_key(self) -> None:
        key = self._panel.legend
        handles = [Line2D([], [], **style) for style in key.values()]
        place = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
        spacing = {"ncols": len(handles), "columnspacing": 1, "handletextpad": 0.5}
        add_legend(self.ax, handles=handles, labels=[*map(plain, key)], **place, **spacing)

    def erase(self) -> None:
        for artist in self._moving:
            artist.remove()
        self._still, self._moving = set(self.ax.get_children()), []

    def finish(self) -> bool:
        """Draw what had to wait for the height, and say whether the background has changed."""
        if self._scale:
            reach = self._panel.reach
            self.ax.set_ylim(-HEADROOM * reach, HEADROOM * reach)
            for level, label in self._scale.items():
                label.set_text(tick_text(level * reach))
        for drawing in self._panel.drawings:
            if drawing.needs_limits:
                self._paint(drawing)
        self._moving = [artist for artist in self.ax.get_children() if artist not in self._still]
        for artist in self._moving:
            artist.set_animated(True)
        before, self._background = self._background, self._fixed_parts()
        return before != self._background

    def _paint(self, drawing: Drawing) -> None:
        with sketching(self.ax, bare=drawing.is_bare) as sketch:
            drawing.sketch(sketch)

    def _grid_line(self, level: float) -> Text:
        """Draw the line, and return its label."""
        ax, height = self.ax, (1 + level / HEADROOM) / 2
        ax.add_line(Line2D([0, 1], [height] * 2, color=COLORS.pale, lw=0.6, transform=ax.transAxes))
        beside = offset_copy(ax.transAxes, figure_of(ax), -5, units="points")
        style: dict[str, Any] = {"ha": "right", "va": "center", "size": SMALL, "color": COLORS.ink}
        return ax.text(0, height, "", transform=beside, animated=True, **style)

    def _fixed_parts(self) -> object:
        """What the kept background shows of this panel, and a drawing function might change."""
        ax = self.ax
        words = ax.get_title("left"), ax.get_title(), ax.get_xlabel(), ax.get_ylabel()
        return words, ax.get_xlim(), bool(self._scale) or ax.get_ylim()
