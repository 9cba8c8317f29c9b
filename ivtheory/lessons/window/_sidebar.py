"""The right of a lesson: its numbers, its challenge and its buttons."""

from collections.abc import Callable, Mapping
from typing import Any

from matplotlib.backend_bases import MouseButton
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.widgets import Button

from ivtheory.lessons.model import MOST_NUMBERS, Report, shown_numbers, unmarked
from ivtheory.plots import plain, wrapped
from ivtheory.scenes import COLORS, NORMAL, SMALL

_LETTERS = 36
_ROW = 0.06
_LEFT, _RIGHT = 0.05, 0.95


class Sidebar:
    def __init__(self, figure: Figure, challenge: str, actions: Mapping[str, Callable[[], object]]):
        self.ax = figure.add_axes((0.715, 0.02, 0.275, 0.815), navigate=False, label="sidebar")
        self.ax.set_axis_off()
        for bottom, height, color in ((0.435, 0.565, "#F4F4F4"), (0.165, 0.255, "#FFF6E0")):
            self.ax.add_patch(Rectangle((0, bottom), 1, height, color=color, linewidth=0))
        heights = [0.955 - row * _ROW for row in range(MOST_NUMBERS)]
        self.names = [self._text(_LEFT, y, va="center") for y in heights]
        self.values = [
            self._text(_RIGHT, y, ha="right", va="center", size=14, weight="bold") for y in heights
        ]
        self.remark = self._text(_LEFT, 0.452, va="bottom", style="italic")
        self._text(_LEFT, 0.4, weight="bold", animated=False).set_text("Challenge")
        self._text(_LEFT, 0.355, animated=False).set_text(wrapped(challenge, _LETTERS, lines=5))
        self.verdict = self._text(_RIGHT, 0.4, ha="right", weight="bold")
        self.notice = self._text(0, 0.075, size=SMALL, color=COLORS.grey)
        self.buttons = {
            label: _button(figure, index, len(actions), label, action)
            for index, (label, action) in enumerate(actions.items())
        }

    def write(self, report: Report) -> None:
        rows = list(shown_numbers(report).items())
        rows += [("", "")] * (MOST_NUMBERS - len(rows))
        for (name, value), left, right in zip(rows, self.names, self.values, strict=True):
            left.set_text(plain(name))
            right.set_text(plain(value))
        self.remark.set_text(wrapped(unmarked(report.remark), _LETTERS, lines=4))
        self.verdict.set_text("✓ Solved" if report.solved else "not yet")
        self.verdict.set_color("#00704F" if report.solved else COLORS.grey)

    def tell(self, notice: str) -> None:
        self.notice.set_text(wrapped(notice, _LETTERS + 10, lines=3))

    def _text(self, x: float, y: float, **options: Any) -> Text:
        style: dict[str, Any] = {"size": NORMAL + 1, "color": COLORS.ink, "va": "top"}
        options.setdefault("animated", True)
        return self.ax.text(x, y, "", **(style | options))


def _button(
    figure: Figure, index: int, buttons: int, label: str, action: Callable[[], object]
) -> Button:
    def clicked(event: Any) -> None:
        if event.button == MouseButton.LEFT:
            action()

    width = 0.285 / buttons
    ax = figure.add_axes((0.715 + width * index, 0.092, width - 0.01, 0.048), label=label)
    button = Button(ax, label, color=COLORS.pale, hovercolor=COLORS.pale, useblit=False)
    button.label.set(size=NORMAL + 1, color=COLORS.ink)
    ax.spines[:].set_color(COLORS.grey)
    button.on_clicked(clicked)
    return button
