"""A lesson in a real Tk window and a real notebook kernel."""

import json
import os
import re
import select
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from PIL import ImageGrab

from ivtheory.lessons import open_lesson
from property_tests.lessons.browsing import PATIENCE, require
from property_tests.lessons.hosting import TEACH

NOTEBOOK = Path(__file__).parents[2] / "examples" / "lessons.ipynb"
# Without -noreset, Xvfb restarts as each xdotool call ends, and drops a lesson that is connecting.
VIRTUAL_SCREEN = ["Xvfb", "-noreset", "-displayfd", "1", "-screen", "0", "1600x1000x24"]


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
    plot, save = lesson.panels[0].ax.transData, lesson.mirror.sidebar.buttons["Save"].ax.transAxes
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
