"""Standard output and error that may be full, closed, or unable to spell every character."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO

_BROKEN_PIPE = 141


class _Guarded:
    """A stream that keeps its first failure, and drops all that follows.

    So a command still finishes its work and saves its files, whichever library was printing.
    """

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.failure: OSError | None = None

    def write(self, text: str) -> int:
        try:
            return self._stream.write(text)
        except OSError as error:
            self._give_up(error)
            return len(text)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except OSError as error:
            self._give_up(error)

    def _give_up(self, error: OSError) -> None:
        self.failure = self.failure or error
        # Python would otherwise try the buffer again as it exits, and print a traceback.
        with suppress(OSError), open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), self._stream.fileno())

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def guarded_streams(status: int) -> Iterator[None]:
    """If standard output fails, say so at the end and exit with `status`.

    A reader that has gone, as `head` does, gets no message, and the status that shells give.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected output on Windows is not UTF-8.
        sys.stdout.reconfigure(errors="backslashreplace")
    errors: Any = _Guarded(sys.stderr or io.StringIO())
    output: Any = _Guarded(sys.stdout or _Closed())
    try:
        with redirect_stdout(output), redirect_stderr(errors):
            yield
    finally:
        output.flush()
        if isinstance(output.failure, BrokenPipeError):
            sys.exit(_BROKEN_PIPE)
        if output.failure:
            errors.write(f"Error: cannot write to standard output: {output.failure.strerror}\n")
            errors.flush()
            sys.exit(status)


class _Closed(io.StringIO):
    def write(self, text: str) -> int:
        if text:
            raise OSError(0, "it is closed")
        return super().write(text)
