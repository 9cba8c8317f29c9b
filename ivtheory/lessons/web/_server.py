"""The course served to browsers on this machine."""

import socket
from collections.abc import Callable, Sequence
from contextlib import suppress

from ivtheory._support import IVTheoryError, require_integer
from ivtheory.lessons.model import LessonModel
from ivtheory.lessons.web._page import outline_of

_ADDRESS = "127.0.0.1"
_LAST_PORT = 65535


def serve(
    lessons: Sequence[LessonModel],
    build: Callable[[str], LessonModel],
    ready: Callable[[str], object],
    *,
    first: str | None,
    ports: Sequence[int],
) -> None:
    """Serve until interrupted, on the first free port; 0 is any. `ready` is given the address.

    `build` gives each tab its own lesson of a name.
    """
    # An exported site imports this package too, and has no Tornado.
    import asyncio

    from tornado.httpserver import HTTPServer

    from ivtheory.lessons.web._handlers import application_of

    with suppress(RuntimeError):
        asyncio.get_running_loop()
        raise IVTheoryError("in a notebook, run `%matplotlib widget` and then call show() instead")

    async def run() -> None:
        HTTPServer(application_of(outlines, build, first)).add_socket(listener)
        ready(f"http://{_ADDRESS}:{listener.getsockname()[1]}/")
        await asyncio.Event().wait()

    with _listen(*ports) as listener:
        outlines = [outline_of(lesson) for lesson in lessons]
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
