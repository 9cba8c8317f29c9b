"""A lesson in a desktop window or a notebook, whichever pyplot has."""

from typing import Any

import matplotlib
from matplotlib.backend_bases import key_press_handler
from matplotlib.figure import Figure

from ivtheory._support import IVTheoryError

_FULL_SCREEN_AND_QUIT = ("f", "q")
_NOTEBOOK_DPI = 80


def open_window(figure: Figure, name: str) -> None:
    from matplotlib import pyplot

    try:
        if any(word in matplotlib.get_backend().lower() for word in ("ipympl", "widget")):
            figure.set_dpi(_NOTEBOOK_DPI)
        with matplotlib.rc_context({"toolbar": "none"}), pyplot.ioff():
            existing: Any = lambda **_: figure  # noqa: E731
            pyplot.figure(FigureClass=existing)
    except (ImportError, RuntimeError) as error:
        raise IVTheoryError(f"{_advice()}\n(matplotlib says: {error})") from error
    canvas: Any = figure.canvas
    if type(canvas).__module__.startswith("ipympl"):
        canvas.header_visible = canvas.footer_visible = canvas.toolbar_visible = False
    elif canvas.required_interactive_framework is None:
        pyplot.close(figure)
        raise IVTheoryError(_advice())
    canvas.manager.set_window_title(f"ivtheory: {name}")
    # The other default keys would put a panel on a log scale, or pan it.
    canvas.mpl_disconnect(canvas.manager.key_press_handler_id)
    canvas.mpl_connect("key_press_event", _on_key)
    pyplot.show()


def _on_key(event: Any) -> None:
    if event.key in _FULL_SCREEN_AND_QUIT:
        key_press_handler(event)


def _advice() -> str:
    if "inline" in matplotlib.get_backend():
        return (
            "this notebook shows still pictures. Install ipympl, run `%matplotlib widget`, and "
            "open the lesson again"
        )
    return (
        "cannot open a window: there is no display, or Python has neither Tk nor Qt.\n"
        "To use a browser instead, add --browser to `ivtheory teach`. It takes a lesson's name, "
        "its script or its saved file."
    )
