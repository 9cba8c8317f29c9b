"""A lesson in a real Tk window, a real browser and a real notebook kernel."""

import json
import os
import re
import select
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from importlib.util import find_spec
from pathlib import Path

import pytest
from PIL import ImageGrab

from ivtheory.lessons import open_lesson

PATIENCE = 120
TEACH = [sys.executable, "-m", "ivtheory", "teach"]
NOTEBOOK = Path(__file__).parents[2] / "examples" / "lessons.ipynb"
# Without -noreset, Xvfb restarts as each xdotool call ends, and drops a lesson that is connecting.
VIRTUAL_SCREEN = ["Xvfb", "-noreset", "-displayfd", "1", "-screen", "0", "1600x1000x24"]
QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def require(*, programs=(), modules=()):
    missing = [name for name in programs if not shutil.which(name)]
    missing += [name for name in modules if not find_spec(name)]
    if missing:
        give_up = pytest.fail if os.environ.get("IVTHEORY_REQUIRE_GUI") == "1" else pytest.skip
        give_up(f"not installed: {', '.join(missing)}")


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return found


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def first_line(process):
    assert select.select([process.stdout], [], [], PATIENCE)[0], "the process printed nothing"
    return process.stdout.readline()


@pytest.fixture(scope="module")
def places():
    """Where things are in the variation lesson, as shares of its width and height from top left."""
    lesson = open_lesson("variation")
    to_figure = lesson.figure.transFigure.inverted()
    plot, save = lesson._panels[0].ax.transData, lesson._sidebar.buttons["Save"].ax.transAxes
    spots = {"peak": (plot, (0, 2)), "flat": (plot, (0, -0.5)), "save": (save, (0.5, 0.5))}
    shares = {name: (start + to_figure).transform(at) for name, (start, at) in spots.items()}
    return {name: (x, 1 - y) for name, (x, y) in shares.items()}


def test_dragging_in_a_tk_window_changes_the_picture_and_the_numbers(tmp_path, places):
    require(programs=["Xvfb", "xdotool"], modules=["_tkinter"])
    with running(VIRTUAL_SCREEN) as screen:
        display = f":{first_line(screen).strip()}"
        environment = {k: v for k, v in os.environ.items() if k != "WAYLAND_DISPLAY"}
        environment |= {"DISPLAY": display, "MPLBACKEND": "TkAgg"}

        def xdotool(*arguments):
            command = ["xdotool", *map(str, arguments)]
            return subprocess.run(command, env=environment, capture_output=True, text=True).stdout

        def pixel(name):
            box = dict(
                re.findall(r"(\w+)=(-?\d+)", xdotool("getwindowgeometry", "--shell", window))
            )
            x, y = places[name]
            left, top, width, height = (int(box[key]) for key in ("X", "Y", "WIDTH", "HEIGHT"))
            return round(left + x * width), round(top + y * height)

        def has_handle(name):
            x, y = pixel(name)
            around = ImageGrab.grab((x - 12, y - 12, x + 12, y + 12), xdisplay=display)
            darkest, lightest = around.convert("L").getextrema()
            return darkest < 50 and lightest == 255

        def find_window():
            assert lesson.poll() is None, "the lesson ended without a window"
            return xdotool("search", "--onlyvisible", "--name", "ivtheory: variation")

        with running([*TEACH, "variation"], env=environment, cwd=tmp_path) as lesson:
            window = wait_for(find_window, "the window").split()[0]
            wait_for(lambda: has_handle("peak"), "the first frame")
            assert not has_handle("flat")
            xdotool("mousemove", *pixel("peak"), "mousedown", 1)
            xdotool("mousemove", *pixel("flat"), "mouseup", 1)
            wait_for(lambda: has_handle("flat") and not has_handle("peak"), "the knot to move")
            xdotool("mousemove", *pixel("save"), "click", 1)
            wait_for((tmp_path / "variation-1.png").exists, "the saved picture")
    saved = json.loads((tmp_path / "variation-1.json").read_text())
    assert saved["controls"]["knots"] == [["-2", "-1"], ["0", "-1/2"], ["2", "0"]]
    assert saved["numbers"]["I(f′), their sum"] == "3"


@pytest.fixture
def served(tmp_path):
    def hear_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with running(
        [*TEACH, "variation", "--browser"], cwd=tmp_path, preexec_fn=hear_ctrl_c
    ) as server:
        yield server, int(re.search(r"http://127\.0\.0\.1:(\d+)/", first_line(server))[1])


def test_dragging_in_chromium_changes_the_picture_and_the_numbers(served, places):
    require(programs=["chromium"], modules=["playwright"])
    from playwright.sync_api import expect, sync_playwright

    has_handle = """([x, y]) => {
        const canvas = document.querySelector("canvas");
        const box = [x * canvas.width - 12, y * canvas.height - 12, 24, 24];
        const pixels = canvas.getContext("2d").getImageData(...box).data;
        return pixels.some((blue, i) => i % 4 == 2 && blue < 50 && pixels[i + 1] == 255);
    }"""
    with sync_playwright() as playwright:
        program = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program, args=QUIET_CHROMIUM)
        page = browser.new_page(viewport={"width": 1000, "height": 800})
        page.set_default_timeout(1000 * PATIENCE)
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"http://127.0.0.1:{served[1]}/")
        numbers = expect(page.get_by_role("status"))
        numbers.to_contain_text("their sum: 8;", timeout=1000 * PATIENCE)
        page.wait_for_function("document.querySelector('canvas').width == 980")
        page.wait_for_function(has_handle, arg=places["peak"])
        assert not page.evaluate(has_handle, places["flat"])
        box = page.locator("canvas").bounding_box()
        for name, then in (("peak", page.mouse.down), ("flat", page.mouse.up)):
            x, y = places[name]
            page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=5)
            then()
        numbers.to_contain_text("their sum: 3;", timeout=1000 * PATIENCE)
        page.wait_for_function(has_handle, arg=places["flat"])
        browser.close()
    assert errors == []


def test_the_server_answers_only_to_its_own_name_and_stops_on_ctrl_c(served):
    server, port = served
    statuses = []
    for host in (f"localhost:{port}", "lessons.invalid"):
        connection = HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
        connection.request("GET", "/", headers={"Host": host})
        statuses.append(connection.getresponse().status)
        connection.close()
    assert statuses == [200, 404]
    server.send_signal(signal.SIGINT)
    assert server.wait(PATIENCE) == 0


def test_the_example_notebook_runs_and_shows_a_live_lesson(tmp_path, monkeypatch):
    require(modules=["nbclient", "ipympl", "ipykernel"])
    import nbformat
    from nbclient import NotebookClient

    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    client = NotebookClient(notebook, timeout=PATIENCE, startup_timeout=PATIENCE)
    client.execute(cwd=tmp_path)
    outputs = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    assert sum("application/vnd.jupyter.widget-view+json" in output for output in outputs) == 2
    assert any("solved=True" in output.get("text/plain", "") for output in outputs)
