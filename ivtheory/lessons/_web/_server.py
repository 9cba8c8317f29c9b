"""The course served to browsers on this machine."""

import asyncio
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.web import Application, HTTPError, RequestHandler
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from ivtheory._support import IVTheoryError, require_integer
from ivtheory.lessons._catalogue import Course
from ivtheory.lessons._web._page import INDEX, digest_of, outline_of, page_files
from ivtheory.lessons._web._session import Session

_ADDRESS = "127.0.0.1"
# A page elsewhere could point a name of its own at this address, so other names get nothing.
_HOSTS = r"(127\.0\.0\.1|localhost)"
_LAST_PORT = 65535
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


def serve(course: Course, ready: Callable[[str], object], *, ports: Sequence[int]) -> None:
    """Serve until interrupted, on the first free port; 0 is any. `ready` is given the address."""
    if _in_event_loop():
        raise IVTheoryError("in a notebook, run `%matplotlib widget` and then call show() instead")

    async def run() -> None:
        HTTPServer(_application(course)).add_socket(listener)
        ready(f"http://{_ADDRESS}:{listener.getsockname()[1]}/")
        await asyncio.Event().wait()

    with _listen(*ports) as listener:
        listener.setblocking(False)
        asyncio.run(run())


def _listen(port: int, *others: int) -> socket.socket:
    if require_integer(port, "port", least=0) > _LAST_PORT:
        raise IVTheoryError(f"port={port} must be at most {_LAST_PORT}")
    try:
        return socket.create_server((_ADDRESS, port))
    except OSError as error:
        if others:
            return _listen(*others)
        raise IVTheoryError(f"cannot listen on port {port}: {error.strerror}") from error


def _in_event_loop() -> bool:
    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False


def _application(course: Course) -> Application:
    outlines = [outline_of(opened.lesson) for opened in course.lessons.values()]
    edition = digest_of(outlines)
    files = page_files(outlines, first=course.first, edition=edition)
    application = Application(log_function=lambda _: None)
    routes: list[Any] = [
        ("/socket", _Socket, {"course": course, "edition": edition}),
        ("/(.*)", _File, {"files": files}),
    ]
    application.add_handlers(_HOSTS, routes)
    return application


class _File(RequestHandler):
    def initialize(self, files: dict[str, bytes]) -> None:
        self.files = files

    def get(self, path: str) -> None:
        path = path or INDEX
        if path not in self.files:
            raise HTTPError(404)
        self.set_header("Content-Type", f"{_TYPES[PurePosixPath(path).suffix]}; charset=utf-8")
        self.write(self.files[path])


class _Socket(WebSocketHandler):
    """It greets with the course's edition, so that a page from an earlier one loads again."""

    def initialize(self, course: Course, edition: str) -> None:
        self.session, self.edition = Session(course.build), edition

    def open(self, *args: str, **kwargs: str) -> None:
        self.set_nodelay(True)
        self.write_message(self.edition)

    def on_message(self, message: str | bytes) -> None:
        with suppress(WebSocketClosedError):
            self.write_message(self.session.answer(message))
