"""A lesson drawn by matplotlib: in a window, a notebook or a saved picture."""

from ivtheory.lessons.window._axes import require_line_style
from ivtheory.lessons.window._show import open_window
from ivtheory.lessons.window._window import window_of

__all__ = ["open_window", "require_line_style", "window_of"]
