"""How long each lesson takes to redraw after a move: `python -m benchmarks.lessons`.

A frame is one mouse event, the lesson's exact arithmetic, and the finished picture in memory. For a
browser it is also encoded as PNG. Times are this process's CPU time, so that other work on the
machine counts for little; showing the picture on a screen is not included.
"""

import argparse
import platform
import random
import time
from collections.abc import Iterator
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backend_bases import MouseButton, MouseEvent

from ivtheory.lessons import LESSONS, Lesson, open_lesson
from ivtheory.lessons._browser import web_manager
from ivtheory.lessons._controls import Points

TARGET_MS = 50
MOVES_PER_DRAG = 10


def drags(lesson: Lesson, chance: random.Random) -> Iterator[tuple[str, Any]]:
    """Endless mouse events at random places on every control. They fill a sketch with points."""
    controls = list(lesson._controls.values())
    while True:
        for control in controls:
            ax = control._ax if isinstance(control, Points) else control._widget.ax
            for _ in range(3 if isinstance(control, Points) else 1):
                for kind in ["button_press", *["motion_notify"] * MOVES_PER_DRAG, "button_release"]:
                    yield kind, ax.transAxes.transform((chance.random(), chance.random()))
            if isinstance(control, Points):
                yield "button_press", ax.transData.transform(np.array(control.value[0], float))
                for _ in range(MOVES_PER_DRAG):
                    yield (
                        "motion_notify",
                        ax.transAxes.transform((chance.random(), chance.random())),
                    )
                yield "button_release", (0, 0)


def measure(name: str, frames: int) -> tuple[list[float], list[float]]:
    """Milliseconds for each frame in a window, and in a browser. Idle events are not frames."""
    lesson = open_lesson(name)
    canvas = web_manager(lesson.figure).canvas
    canvas.draw()
    canvas.get_diff_image()
    window: list[float] = []
    browser: list[float] = []
    events = drags(lesson, random.Random(0))
    while len(window) < frames:
        kind, (x, y) = next(events)
        before, start = lesson.report, time.process_time()
        event = MouseEvent(f"{kind}_event", canvas, x, y, MouseButton.LEFT)
        canvas.callbacks.process(event.name, event)
        if lesson.report is not before:
            canvas.draw()
            window.append(1000 * (time.process_time() - start))
            canvas.get_diff_image()
            browser.append(1000 * (time.process_time() - start))
    return window, browser


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=150)
    frames = parser.parse_args().frames
    print(f"Python {platform.python_version()}, matplotlib {matplotlib.__version__}, 1200 × 700")
    print(f"CPU ms a frame, median (95th percentile) of {frames}; the aim is under {TARGET_MS}\n")
    print("| lesson | window | browser |\n| --- | --- | --- |")
    for name in LESSONS:
        cells = (
            f"{np.median(ms):.0f} ({np.percentile(ms, 95):.0f})" for ms in measure(name, frames)
        )
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
