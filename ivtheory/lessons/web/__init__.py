"""The course as a web page: served from this Python, or exported to run under Pyodide.

The page keeps each tab's values. It sends them with every move, and a `Session` answers with the
new values and all that is to be shown: SVG for the panels, and MathML for the mathematics.
"""

from ivtheory.lessons.web._export import export
from ivtheory.lessons.web._page import outline_of
from ivtheory.lessons.web._picture import require_page_style
from ivtheory.lessons.web._server import serve
from ivtheory.lessons.web._session import Session

__all__ = ["Session", "export", "outline_of", "require_page_style", "serve"]
