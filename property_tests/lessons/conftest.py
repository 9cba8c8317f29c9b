from unittest.mock import patch

import pytest
from matplotlib.backend_bases import KeyEvent, MouseButton, MouseEvent

from ivtheory.lessons import open_lesson
from property_tests.lessons.browsing import LAPTOP, Tab, require
from property_tests.lessons.hosting import chromium


class Student:
    """Works a lesson with mouse events alone, and reads the text that it shows."""

    def __init__(self, lesson):
        self.lesson, self.canvas = lesson, lesson.figure.canvas
        self.window = lesson.mirror

    def send(self, kind, pixel, button=MouseButton.LEFT, **options):
        event = MouseEvent(f"{kind}_event", self.canvas, *pixel, button, **options)
        self.canvas.callbacks.process(event.name, event)

    def pixel(self, point):
        return self.lesson.panels[0].ax.transData.transform([float(x) for x in point])

    def stroke(self, pixels, button=MouseButton.LEFT, **options):
        self.send("button_press", pixels[0], button, **options)
        for pixel in pixels[1:]:
            self.send("motion_notify", pixel, button)
        self.send("button_release", pixels[-1], button)

    def drag(self, *points):
        self.stroke([self.pixel(point) for point in points])

    def click(self, point, **options):
        self.stroke([self.pixel(point)], **options)

    def right_click(self, point):
        self.click(point, button=MouseButton.RIGHT)

    def slide(self, label, value):
        slider, track = self.lesson[label], self.window.widgets[label].ax
        places = [slider.options.index(slider.read(end)) for end in (slider.value, value)]
        self.stroke([track.transData.transform((place, 0.5)) for place in places])

    def type(self, label, text):
        self.stroke([self.window.widgets[label].ax.transAxes.transform((0.9, 0.5))])
        with patch.object(self.canvas, "draw"):  # The widget draws the whole figure for each key.
            for key in [*["backspace"] * len(self.lesson[label].value), *text, "enter"]:
                self.canvas.callbacks.process("key_press_event", KeyEvent("", self.canvas, key))
        self.stroke([(1, 1)])

    def press(self, label, **options):
        self.stroke(
            [self.window.sidebar.buttons[label].ax.transAxes.transform((0.5, 0.5))], **options
        )

    @property
    def numbers(self):
        return [text.get_text() for text in self.window.sidebar.values if text.get_text()]

    @property
    def solved(self):
        return self.window.sidebar.verdict.get_text() == "✓ Solved"

    @property
    def remark(self):
        return self.window.sidebar.remark.get_text().replace("\n", " ")

    @property
    def notice(self):
        return self.window.sidebar.notice.get_text().replace("\n", " ")


@pytest.fixture
def student(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda source: Student(open_lesson(source))


@pytest.fixture(scope="module")
def browser():
    require(programs=["chromium"], modules=["playwright"])
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Open a tab, in a browser of its own unless it is `beside` another."""
    tabs = []

    def visit(address, device=LAPTOP, beside=None):
        tabs.append(Tab(beside.page.context if beside else browser.new_context(**device), address))
        return tabs[-1]

    yield visit
    for tab in tabs:
        tab.page.context.close()
    assert [error for tab in tabs for error in tab.errors] == []
    assert [url for tab in tabs for url in tab.fetched if not url.startswith(tab.address)] == []
