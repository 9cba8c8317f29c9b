"""How long each lesson takes to redraw after a move: `python -m benchmarks.lessons`.

The mouse drags every control to random places, and fills a panel with points. A move counts if it
changes a value. In a window, its time is this process's CPU time until the picture is in memory. In
Chromium it is the wall time from the mouse's event until the page has painted Python's answer.
"""

import argparse
import platform
import random
import tempfile
import time
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backend_bases import MouseButton, MouseEvent
from playwright.sync_api import Browser, Page

from ivtheory.lessons import LESSONS, course_of, open_lesson
from ivtheory.lessons.window import window_of
from property_tests.lessons.hosting import SETTLED, chromium, hosted, served

MOVES_PER_DRAG = 4
DRAGS_PER_PANEL = 4

# A task queued from an animation frame runs once that frame has been laid out and painted. The
# benchmark awaits a promise, since polling the page would take a core from the work that it times.
STOPWATCH = """() => {
    const lesson = document.querySelector(".lesson");
    const values = () => Object.entries(sessionStorage).filter(([k]) => !/ frame /.test(k)).join();
    let start, before, answered, lap, last;
    const begin = (event) => {
        [start, before] = [event.timeStamp, values()];
        lap = new Promise((done) => { answered = done; });
    };
    addEventListener("pointermove", begin, true);
    addEventListener("pointerdown", begin, true);
    new MutationObserver(() => {
        if (lesson.ariaBusy === "true") return;
        const [done, hasChanged] = [answered, values() !== before];
        last = lap;
        const stop = () => done?.(hasChanged && performance.now() - start);
        requestAnimationFrame(() => setTimeout(stop));
    }).observe(lesson, { attributeFilter: ["aria-busy"] });
    window.settled = () => (lesson.ariaBusy === "true" || last === lap) && lap;
}"""

Box = tuple[float, float, float, float]


def drags(tracks: list[Box], panels: list[Box]) -> Iterator[tuple[str, float, float]]:
    """Endless mouse events at random pixels of the boxes (left, bottom or top, width, height)."""
    chance = random.Random(0)
    while True:
        for x, y, width, height in tracks + panels * DRAGS_PER_PANEL:
            for kind in ["button_press", *["motion_notify"] * MOVES_PER_DRAG, "button_release"]:
                yield kind, x + width * chance.random(), y + height * chance.random()


def in_window(name: str) -> Iterator[float]:
    lesson = open_lesson(name)
    canvas = lesson.figure.canvas
    canvas.draw()
    boxes: dict[str, list[Box]] = {"Track": [], "Handles": [], "TextLine": []}
    for widget in window_of(lesson).widgets.values():
        if widget.ax.get_visible():
            boxes[type(widget).__name__].append(widget.ax.bbox.bounds)
    for count, (kind, x, y) in enumerate(drags(boxes["Track"], boxes["Handles"])):
        if count % 120 == 119:
            lesson.reset()
        before, start = lesson.report, time.process_time()
        event = MouseEvent(f"{kind}_event", canvas, round(x), round(y), MouseButton.LEFT)
        canvas.callbacks.process(event.name, event)
        if lesson.report is not before:
            canvas.draw()
            yield 1000 * (time.process_time() - start)


def in_page(page: Page, address: str, name: str) -> Iterator[float]:
    page.goto(f"{address}#/{name}")
    page.wait_for_selector(f"{SETTLED}[data-name={name}]")
    page.evaluate(STOPWATCH)
    tracks, panels = (
        [_box(part.bounding_box()) for part in page.locator(selector).all()]
        for selector in ("[type=range]:visible", ".handles:visible")
    )
    for count, (kind, x, y) in enumerate(drags(tracks, panels)):
        if count % 120 == 119:
            page.get_by_role("button", name="Reset").dispatch_event("click")
            page.wait_for_selector(SETTLED)
        page.mouse.move(x, y)
        if lap := page.evaluate("settled()"):
            yield lap
        if kind != "motion_notify":
            (page.mouse.down if kind == "button_press" else page.mouse.up)()
            page.wait_for_selector(SETTLED)


def measure_page(browser: Browser, address: str, moves: int) -> tuple[float, list[list[float]]]:
    """Seconds until a lesson is live in a browser with no cache, and each lesson's times."""
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        page = context.new_page()
        page.set_default_timeout(300_000)
        start = time.perf_counter()
        page.goto(f"{address}#/budget")
        page.wait_for_selector(SETTLED)
        seconds, cells = time.perf_counter() - start, []
        for name in LESSONS:
            cells.append([*islice(in_page(page, address, name), moves)])
            page.mouse.up()
        return seconds, cells


def _box(box: Any) -> Box:
    return box["x"], box["y"], box["width"], box["height"]


def _summary(times: list[float]) -> str:
    median, slow = np.percentile(times, [50, 95])
    return f"{median:.0f} ({slow:.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moves", type=int, default=40)
    parser.add_argument("--site", type=Path, help="an export to use, in place of a new one")
    options = parser.parse_args()
    moves = options.moves
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        # Meanwhile Chromium gets over its own start, which is no part of a move.
        rows = {"window": [[*islice(in_window(name), moves)] for name in LESSONS]}
        site = options.site or Path(scratch, "site")
        if not options.site:
            course_of([]).export(site, print)
        size = sum(path.stat().st_size for path in site.rglob("*") if path.is_file())
        with served() as (address, _):
            _, rows["served"] = measure_page(browser, address, moves)
        with hosted(site) as address:
            seconds, rows["exported"] = measure_page(browser, address, moves)
        print(f"Python {platform.python_version()}, matplotlib {matplotlib.__version__}, ", end="")
        print(f"Chromium {browser.version}")
    print(f"The exported site has {size / 1e6:.1f} MB, and a lesson is live in {seconds:.1f} s.")
    print(f"Milliseconds a move: median (95th percentile) of {moves}\n")
    print(f"| | all | {' | '.join(LESSONS)} |\n{'| --- ' * (len(LESSONS) + 2)}|")
    for way, times in rows.items():
        print(f"| {way} | {' | '.join(map(_summary, [[*chain(*times)], *times]))} |")


if __name__ == "__main__":
    main()
