from contextlib import ExitStack
from unittest.mock import patch

import pytest
from matplotlib.backend_bases import KeyEvent, MouseButton, MouseEvent

from ivtheory.lessons import open_lesson
from property_tests.lessons.browsing import LAPTOP, Tab, require
from property_tests.lessons.hosting import chromium

# Each new window would load the browser's own menus as pages, and each tab would optimise Pyodide.
# This list takes the place of Playwright's, so it begins with those of its features that matter.
UNWANTED_FEATURES = """
    AvoidUnnecessaryBeforeUnloadCheckSync DestroyProfileOnBrowserClose HttpsUpgrades PaintHolding
    MediaRouter OptimizationHints NetworkTimeServiceQuerying AimEnabled PreconnectToSearch
    WebUIOmniboxPopup WebUIOmniboxAimPopup WebUIOmniboxFullPopup WebUIReloadButton InitialWebUI
    PreloadTopChromeWebUI SpareRendererForSitePerProcess"""
FRUGAL = f"--disable-features={','.join(UNWANTED_FEATURES.split())}", "--js-flags=--liftoff-only"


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
    with chromium(*FRUGAL) as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Open a tab, in a browser of its own unless it is `beside` another."""
    with ExitStack() as stack:

        def visit(address, device=LAPTOP, beside=None):
            context = beside.page.context if beside else browser.new_context(**device)
            tab = Tab(context, address)
            stack.callback(tab.assert_all_went_well)
            stack.callback((tab.page if beside else context).close)
            return tab

        yield visit


@pytest.fixture(scope="module")
def open_tabs():
    return {}


@pytest.fixture
def revisit(browser, open_tabs):
    """A tab that tests share, as Python is slow to load in it. Its work has just been cleared."""

    def revisit(address, device=LAPTOP):
        key = address, device.get("has_touch")
        if key not in open_tabs:
            open_tabs[key] = Tab(browser.new_context(**device), address)
        tab = open_tabs[key]
        tab.clear_work()
        tab.page.set_viewport_size(device["viewport"])
        return tab

    yield revisit
    for tab in open_tabs.values():
        tab.assert_all_went_well()
