"""Browsers, and the course for them to visit, for the lessons' tests and their benchmark."""

import re
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from playwright.sync_api import Browser
    from selenium.webdriver.firefox.webdriver import WebDriver

TEACH = [sys.executable, "-m", "ivtheory", "teach"]
SETTLED = ".lesson.live[aria-busy=false]"
"""Selects a lesson's page once it shows the answer to every move."""

_QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]


@contextmanager
def chromium(*flags: str) -> Iterator["Browser"]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        program, flags = shutil.which("chromium"), (*_QUIET, *flags)
        with playwright.chromium.launch(executable_path=program, args=flags) as browser:
            yield browser


def firefox() -> "WebDriver":
    """Playwright drives only its own build of Firefox, so the system's is driven by Selenium."""
    from selenium.webdriver.firefox import options, service, webdriver

    settings = options.Options()
    settings.binary_location = str(shutil.which("firefox-esr"))
    settings.add_argument("-headless")
    return webdriver.WebDriver(settings, service.Service(shutil.which("geckodriver")))


@contextmanager
def served(*arguments: str | Path, port: int = 0) -> Iterator[tuple[str, "subprocess.Popen[str]"]]:
    """The address that `ivtheory teach --browser` prints, and its process."""
    command = [*TEACH, *map(str, arguments), "--browser", "--port", str(port)]
    hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c
    ) as server:
        try:
            assert server.stdout is not None
            yield re.findall(r"http://\S+", server.stdout.readline())[0], server
        finally:
            server.terminate()


class _PlainHost(SimpleHTTPRequestHandler):
    def guess_type(self, path: object) -> str:
        """Like an old host, it knows neither WebAssembly nor .mjs."""
        types = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
        return types.get(Path(str(path)).suffix, "application/octet-stream")

    def handle(self) -> None:
        with suppress(ConnectionError):  # A page that has failed drops its other downloads.
            super().handle()

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def hosted(site: Path) -> Iterator[str]:
    """The address of a folder, as a sub-folder of a plain web host."""
    handler = partial(_PlainHost, directory=str(site.parent))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{host.server_port}/{site.name}/"
        finally:
            host.shutdown()
