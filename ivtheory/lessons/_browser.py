"""A lesson served to a browser on this machine, through matplotlib's WebAgg canvas."""

import asyncio
import json
import socket
from collections.abc import Callable
from contextlib import suppress
from html import escape
from typing import Any

from matplotlib.backends.backend_webagg_core import FigureCanvasWebAggCore, FigureManagerWebAgg
from matplotlib.figure import Figure
from tornado.httpserver import HTTPServer
from tornado.web import Application, RequestHandler
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from ivtheory._errors import IVTheoryError, require_integer

_ADDRESS = "127.0.0.1"
# A page elsewhere could point a name of its own at this address, so other names get nothing.
_HOSTS = r"(127\.0\.0\.1|localhost)"
_LAST_PORT = 65535

_PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<title>TITLE</title>
<link rel="icon" href="data:,">
<style>
  body { margin: 0; font: 14px sans-serif; color: #707070; }
  .ui-dialog-titlebar { display: none; }
  #numbers { margin: 4px 14px; }
</style>
<script src="mpl.js"></script>
<div id="lesson"></div>
<p id="numbers" role="status"></p>
<script>
  mpl.figure.prototype._init_toolbar = function () { this.buttons = {}; };
  const socket = new WebSocket(`ws://${location.host}/socket`);
  const figure = new mpl.figure(1, socket, () => {}, document.getElementById("lesson"));
  const numbers = document.getElementById("numbers");
  figure.handle_numbers = (_, message) => { numbers.textContent = message.text; };
  socket.onclose = () => { numbers.textContent = "The lesson has stopped."; };
  function fit() {
    const width = Math.max(600, Math.min(innerWidth - 20, (innerHeight - 50) * RATIO));
    figure._resize_canvas(Math.round(width), Math.round(width / RATIO), true);
  }
  figure.handle_welcome = fit;
  addEventListener("resize", fit);
</script>
</html>
"""


def serve(
    figure: Figure,
    title: str,
    numbers: Callable[[], str],
    port: int,
    ready: Callable[[str], object],
) -> None:
    """Serve until interrupted. `ready` gets the address once it answers; port 0 is any free one."""
    if require_integer(port, "port", least=0) > _LAST_PORT:
        raise IVTheoryError(f"port={port} must be at most {_LAST_PORT}")
    if _in_event_loop():
        raise IVTheoryError("in a notebook, run `%matplotlib widget` and then call show() instead")
    try:
        listener = socket.create_server((_ADDRESS, port))
    except OSError as error:
        raise IVTheoryError(f"cannot listen on port {port}: {error.strerror}") from error
    listener.setblocking(False)

    async def run() -> None:
        server = HTTPServer(_application(figure, title, numbers))
        server.add_socket(listener)
        ready(f"http://{_ADDRESS}:{listener.getsockname()[1]}/")
        await asyncio.Event().wait()

    with listener:
        asyncio.run(run())


def web_manager(figure: Figure) -> Any:
    canvas: Any = FigureCanvasWebAggCore
    manager: Any = FigureManagerWebAgg
    return manager(canvas(figure), 1)


def _in_event_loop() -> bool:
    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False


def _application(figure: Figure, title: str, numbers: Callable[[], str]) -> Application:
    manager = web_manager(figure)
    ratio = figure.get_figwidth() / figure.get_figheight()
    page = _PAGE.replace("RATIO", str(ratio)).replace("TITLE", escape(title))
    application = Application(log_function=lambda _: None)
    routes: list[Any] = [
        ("/", _Content, {"text": page, "kind": "text/html"}),
        ("/mpl.js", _Content, {"text": manager.get_javascript(), "kind": "text/javascript"}),
        ("/socket", _Socket, {"manager": manager, "numbers": numbers}),
    ]
    application.add_handlers(_HOSTS, routes)
    return application


class _Content(RequestHandler):
    def initialize(self, text: str, kind: str) -> None:
        self.text, self.kind = text, kind

    def get(self) -> None:
        self.set_header("Content-Type", f"{self.kind}; charset=utf-8")
        self.write(self.text)


class _Socket(WebSocketHandler):
    def initialize(self, manager: Any, numbers: Callable[[], str]) -> None:
        self.manager, self.numbers = manager, numbers

    def open(self, *args: str, **kwargs: str) -> None:
        self.set_nodelay(True)
        self.manager.add_web_socket(self)
        self.send_json({"type": "welcome"})

    def on_close(self) -> None:
        self.manager.web_sockets.discard(self)

    def on_message(self, message: str | bytes) -> None:
        event = json.loads(message)
        if event["type"] != "supports_binary":
            self.manager.handle_json(event)

    def send_json(self, content: object) -> None:
        with suppress(WebSocketClosedError):
            self.write_message(json.dumps(content))

    def send_binary(self, picture: bytes) -> None:
        with suppress(WebSocketClosedError):
            self.write_message(picture, binary=True)
        self.send_json({"type": "numbers", "text": self.numbers()})
