"""The lesson that a teacher builds: the model, with a way into each front end."""

from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from ivtheory.lessons.model import Layout, LessonModel, PanelModel

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_HAS_MATPLOTLIB = find_spec("matplotlib") is not None


class Panel(PanelModel):
    """Made by `Lesson.panel`."""

    def __init__(self, layout: Layout, lesson: LessonModel) -> None:
        super().__init__(layout)
        self._lesson = lesson

    @property
    def ax(self) -> "Axes":
        """The matplotlib axes, for any other call. A lesson that uses them cannot be exported."""
        from ivtheory.lessons.window import window_of

        self.is_drawn_on_directly = True
        return window_of(self._lesson).axes[self].ax

    def _require_style(self, style: Mapping[str, Any]) -> None:
        if _HAS_MATPLOTLIB:
            from ivtheory.lessons.window import require_line_style

            require_line_style(style)
        else:
            from ivtheory.lessons.web import require_page_style

            require_page_style(style)


class Lesson(LessonModel):
    """Add panels and controls, then give `on_change` a drawing function.

    `grid` is the rows and columns of panels. `name` names the files that Save writes. In the
    sentences, mathematics goes between backticks.
    """

    def panel(
        self,
        place: int | tuple[int, int],
        *,
        title: str = "",
        x: str = "",
        y: str = "",
        xlim: tuple[float, float] | None = None,
        ylim: tuple[float, float] | None = None,
    ) -> Panel:
        """Add axes in a cell of the grid, counted from 1 along the rows, or over (first, last).

        Without `xlim` there are no axis lines, as for a network. Without `ylim`, the height
        follows what is drawn.
        """
        panel = Panel(Layout.of(place, self.grid, title, x, y, xlim, ylim), self)
        self._add_panel(panel)
        return panel

    @property
    def figure(self) -> "Figure":
        """The lesson as a matplotlib figure, which is made on first use."""
        from ivtheory.lessons.window import window_of

        self.is_drawn_on_directly = True
        return window_of(self).figure

    def show(self) -> None:
        """Open a window, or after `%matplotlib widget` show the lesson in the notebook."""
        from ivtheory.lessons.window import open_window

        open_window(self.figure, self.name)

    def serve(self, ready: Callable[[str], object], *, port: int = 0) -> None:
        """Serve to browsers on this machine until interrupted. `ready` is given the address."""
        from ivtheory.lessons.web import serve

        serve([self], lambda _: self, ready, first=self.name, ports=[port])
