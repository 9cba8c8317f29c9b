"""A lesson served to a browser on this machine, through matplotlib's WebAgg canvas."""

import asyncio
import json
import socket
import struct
import zlib
from collections.abc import Callable
from contextlib import suppress
from html import escape
from typing import Any

import numpy as np
from matplotlib.backends.backend_webagg_core import FigureCanvasWebAggCore, FigureManagerWebAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray
from tornado.httpserver import HTTPServer
from tornado.web import Application, RequestHandler
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from ivtheory._support import IVTheoryError, require_integer

_ADDRESS = "127.0.0.1"
# A page elsewhere could point a name of its own at this address, so other names get nothing.
_HOSTS = r"(127\.0\.0\.1|localhost)"
_LAST_PORT = 65535

# It speaks WebAgg's messages. Matplotlib's own page can drop a frame, which leaves stale pixels,
# and loses a drag that ends outside the picture.
_PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<title>TITLE</title>
<link rel="icon" href="data:,">
<style>
  body { margin: 8px; font: 13px sans-serif; color: #707070; }
  canvas { display: block; margin: auto; touch-action: none; }
  p { margin: 4px; text-align: center; }
</style>
<canvas></canvas>
<p role="status"></p>
<script>
  const canvas = document.querySelector("canvas"), numbers = document.querySelector("p");
  const socket = new WebSocket(`ws://${location.host}/socket`);
  const send = (message) => socket.readyState == 1 && socket.send(JSON.stringify(message));
  let waiting = false, frames = Promise.resolve();

  function fit() {
    const shown = Math.max(600, Math.min(innerWidth - 20, (innerHeight - 45) * RATIO));
    const width = Math.round(Math.min(shown * devicePixelRatio, 1920));
    canvas.style.width = `${shown}px`;
    send({ type: "resize", width, height: Math.round(width / RATIO) });
  }

  async function paint(picture) {
    const frame = await createImageBitmap(picture);
    if (canvas.width != frame.width || canvas.height != frame.height) {
      [canvas.width, canvas.height] = [frame.width, frame.height];
    }
    canvas.getContext("2d").drawImage(frame, 0, 0);
    frame.close();
  }

  function forward(type) {
    return (event) => {
      const scale = canvas.width / canvas.clientWidth;
      if (type == "button_press") canvas.setPointerCapture(event.pointerId);
      send({
        type, x: event.offsetX * scale, y: event.offsetY * scale, buttons: event.buttons,
        button: Math.max(event.button, 0), modifiers: event.shiftKey ? ["shift"] : [],
      });
    };
  }

  socket.onmessage = ({ data }) => {
    if (data instanceof Blob) {
      waiting = false;
      frames = frames.then(() => paint(data));
      return;
    }
    const message = JSON.parse(data);
    if (message.type == "numbers") numbers.textContent = message.text;
    if (message.type == "draw" && !waiting) {
      waiting = true;
      send({ type: "draw" });
    }
  };
  socket.onclose = () => { numbers.textContent = "The lesson has stopped."; };
  socket.onopen = window.onresize = fit;
  canvas.onpointerdown = forward("button_press");
  canvas.onpointermove = forward("motion_notify");
  canvas.onpointerup = forward("button_release");
  canvas.oncontextmenu = (event) => event.preventDefault();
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


_WebAggCanvas: Any = FigureCanvasWebAggCore  # Matplotlib gives it no types.


class _Canvas(_WebAggCanvas):  # type: ignore[misc]
    """WebAgg's canvas, but with a quicker PNG encoder: Pillow's takes longer than the drawing."""

    _sent: NDArray[np.uint32] | None = None

    def handle_event(self, event: dict[str, Any]) -> None:
        if event["type"] == "resize":
            self._sent = None
        super().handle_event(event)

    def get_diff_image(self) -> bytes:
        """The frame, transparent wherever it is as it was."""
        pixels = np.array(self.buffer_rgba()).view(np.uint32)[:, :, 0]
        before, self._sent = self._sent, pixels
        is_change = before is not None and before.shape == pixels.shape
        return _png(pixels * (pixels != before) if is_change else pixels)


def _png(pixels: NDArray[np.uint32]) -> bytes:
    height, width = pixels.shape
    rows = np.zeros((height, 1 + 4 * width), dtype=np.uint8)
    rows[:, 1:] = pixels.view(np.uint8)
    header = struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(rows.data, 1), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def web_manager(figure: Figure) -> Any:
    manager: Any = FigureManagerWebAgg
    return manager(_Canvas(figure), 1)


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
        ("/", _Page, {"page": page}),
        ("/socket", _Socket, {"manager": manager, "numbers": numbers}),
    ]
    application.add_handlers(_HOSTS, routes)
    return application


class _Page(RequestHandler):
    def initialize(self, page: str) -> None:
        self.page = page

    def get(self) -> None:
        self.write(self.page)


class _Socket(WebSocketHandler):
    def initialize(self, manager: Any, numbers: Callable[[], str]) -> None:
        self.manager, self.numbers = manager, numbers

    def open(self, *args: str, **kwargs: str) -> None:
        self.set_nodelay(True)
        self.manager.add_web_socket(self)

    def on_close(self) -> None:
        self.manager.web_sockets.discard(self)

    def on_message(self, message: str | bytes) -> None:
        self.manager.handle_json(json.loads(message))

    def send_json(self, content: object) -> None:
        with suppress(WebSocketClosedError):
            self.write_message(json.dumps(content))

    def send_binary(self, picture: bytes) -> None:
        with suppress(WebSocketClosedError):
            self.write_message(picture, binary=True)
        self.send_json({"type": "numbers", "text": self.numbers()})
