"""What the server answers: the page's files, and a socket for each tab."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from tornado.web import Application, HTTPError, RequestHandler
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from ivtheory.lessons.model import LessonModel
from ivtheory.lessons.web._page import INDEX, digest_of, page_files
from ivtheory.lessons.web._session import Session

# A page elsewhere could point a name of its own at this address, so other names get nothing.
_HOSTS = r"(127\.0\.0\.1|localhost)"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}

Build = Callable[[str], LessonModel]


def application_of(outlines: list[dict[str, Any]], build: Build, first: str | None) -> Application:
    edition = digest_of(outlines)
    files = page_files(outlines, first=first, edition=edition)
    application = Application(log_function=lambda _: None)
    routes: list[Any] = [
        ("/socket", _Socket, {"build": build, "edition": edition}),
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

    def initialize(self, build: Build, edition: str) -> None:
        self.session, self.edition = Session(build), edition

    def open(self, *args: str, **kwargs: str) -> None:
        self.set_nodelay(True)
        self.write_message(self.edition)

    def on_message(self, message: str | bytes) -> None:
        with suppress(WebSocketClosedError):
            self.write_message(self.session.answer(message))
