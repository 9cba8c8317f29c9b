"""A lesson drawn by matplotlib: in a window, a notebook or a saved picture."""

from ivtheory.lessons._window._axes import PanelAxes
from ivtheory.lessons._window._show import open_window
from ivtheory.lessons._window._window import Window

__all__ = ["PanelAxes", "Window", "open_window"]
