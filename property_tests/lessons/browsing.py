"""A student at the page, who uses only what the page shows, and the answers to the challenges."""

import os
import re
import shutil
from fractions import Fraction
from importlib.util import find_spec

import numpy as np
import pytest

from property_tests.lessons.hosting import SETTLED

PATIENCE = 300
LAPTOP = {"viewport": {"width": 1366, "height": 768}}
# A change of layout makes the page ask for new pictures, up to two frames later.
AT_REST = """async (settled) => {
    const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    for (let quiet = 0; quiet < 3; quiet = document.querySelector(settled) ? quiet + 1 : 0) {
        await frame();
    }
    return true;
}"""


def touch_screen(width, height):
    return {"viewport": {"width": width, "height": height}, "has_touch": True, "is_mobile": True}


def require(*, programs=(), modules=(), files=()):
    missing = [name for name in programs if not shutil.which(name)]
    missing += [name for name in modules if not find_spec(name)]
    missing += [str(path) for path in files if not path.exists()]
    if missing:
        give_up = pytest.fail if os.environ.get("IVTHEORY_REQUIRE_GUI") == "1" else pytest.skip
        give_up(f"not installed: {', '.join(missing)}")


def expect(locator):
    """Playwright's assertions, which try again until they hold."""
    from playwright.sync_api import expect

    expect.set_options(timeout=1000 * PATIENCE)
    return expect(locator)


class Tab:
    """Keys and the mouse reach the page before their call returns. A finger's events may come
    later, so what a touch does must be awaited with `expect`."""

    def __init__(self, context, address):
        self.page, self.address, self.errors, self.fetched = context.new_page(), address, [], []
        self.page.set_default_timeout(1000 * PATIENCE)
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("request", lambda request: self.fetched.append(request.url))
        self.page.on("dialog", lambda dialog: dialog.accept())

    def assert_all_went_well(self):
        """Since the last call, no script has failed and nothing was fetched from elsewhere."""
        faults = [*self.errors, *(url for url in self.fetched if not url.startswith(self.address))]
        self.errors, self.fetched = [], []
        assert faults == []

    def clear_work(self):
        self.page.goto(f"{self.address}#/")
        self.page.get_by_role("button", name="Clear my work").click()

    def glance_at(self, name):
        """Open a lesson, and on an exported site keep Python from ever loading."""
        self.page.route("**/worker.js", lambda route: route.fulfill(content_type="text/javascript"))
        self.page.goto(f"{self.address}#/{name}")
        self.page.wait_for_selector(f".lesson[data-name={name}]")
        return self

    def open(self, name):
        self.page.goto(f"{self.address}#/{name}")
        return self.arrive(name)

    def arrive(self, name):
        self.page.wait_for_selector(f"{SETTLED}[data-name={name}], #connection:text('failed')")
        assert self.text("#connection") == ""
        self.settle()
        return self

    def settle(self):
        self.page.bring_to_front()  # A tab behind another gets one frame a second.
        self.page.wait_for_function(AT_REST, arg=SETTLED)

    def text(self, selector):
        return self.page.locator(selector).text_content()

    def type(self, label, text):
        box = self.page.get_by_role("textbox", name=re.compile(f"^{re.escape(label)}"))
        box.fill(str(text))
        box.press("Enter")
        self.settle()

    def box(self, label):
        return self.page.get_by_role("textbox", name=f"{label}, exactly")

    def value(self, label):
        return self.box(label).input_value()

    def press(self, label):
        self.page.get_by_role("button", name=label, exact=True).click()
        self.settle()

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    @property
    def points(self):
        labels = self.page.locator(".handles button").evaluate_all("b => b.map(b => b.ariaLabel)")
        return [
            tuple(map(Fraction, re.search(r"\((.*), (.*)\)", label).groups())) for label in labels
        ]

    def pixel(self, point):
        """Where a point lies, judged by the rings on the screen."""
        self.page.locator(".handles").scroll_into_view_if_needed()
        boxes = [ring.bounding_box() for ring in self.page.locator(".handles button").all()]
        centres = np.array([(b["x"] + b["width"] / 2, b["y"] + b["height"] / 2) for b in boxes])
        data = np.array(self.points, dtype=float)
        return [np.polyval(np.polyfit(data[:, i], centres[:, i], 1), point[i]) for i in (0, 1)]

    def drag(self, start, end):
        start, end = self.pixel(start), self.pixel(end)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()
        self.settle()

    def click(self, point, **options):
        self.page.mouse.click(*self.pixel(point), **options)
        self.settle()

    def swipe(self, start, by):
        """A real finger, from which the browser makes its own pointer events and scrolling."""
        screen = self.page.context.new_cdp_session(self.page)
        path = np.array(start) + np.linspace(0, 1, 9)[:, None] * by
        for kind, pixels in [("Start", path[:1]), *(("Move", [p]) for p in path[1:]), ("End", [])]:
            if kind == "End":  # A finger that rests starts no fling, which would swallow a tap.
                self.page.wait_for_timeout(150)
            points = [{"x": x, "y": y} for x, y in pixels]
            screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
            self.page.evaluate("new Promise(requestAnimationFrame)")
        self.settle()

    def on_track(self, label, share):
        box = self.page.get_by_role("slider", name=label).bounding_box()
        return box["x"] + share * box["width"], box["y"] + box["height"] / 2

    def progress(self, name):
        """What the contents say of a lesson."""
        self.page.get_by_role("link", name="Contents").click()
        return self.text(f"li:has([href='#/{name}']) .verdict")

    @property
    def name_box(self):
        return self.page.get_by_label("Your name")

    def save(self, folder):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name="Save").click()
        path = folder / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def upload(self, path):
        with self.page.expect_file_chooser() as asked:
            self.page.get_by_role("button", name="Open").click()
        asked.value.set_files(path)
        self.page.wait_for_selector(f":is(.notice, .opened p):text('{path.name}')")
        self.settle()

    @property
    def status(self):
        return self.page.get_by_role("status").text_content()

    @property
    def solved(self):
        return self.text(".challenge .verdict") == "✓ Solved"


TYPED = {
    "variation": {"left slope": 0, "right slope": "0.0"},
    "sums": {"w₂": 1, "w₃": "−1"},
    "relu": {"lift": -1, "tilt": "-0.5"},
    "budget": {"bias d": 0, "d→h": "2/2"},
    "price": {"left tail": -1, "right tail": 1},
    "spectral": {"width": 6},
    "proof": {"f < 0, falling": 1, "f < 0, rising": 1},
    "playground": {"inequality": "I ≤ 2.5k₂", "b→c": 1, "a→d": -1},
}
CLICKED = {"variation": [(-1, 1), (1, 1), (3, 1)], "certificates": [(-3, -1)], "sorting": [(4, 0)]}
DRAGGED = {
    "variation": [((-2, -1), (-2, 0)), ((0, 2), (0, 0))],
    "certificates": [
        ((-2, -1), (-2, 1)),
        ((2, 1), (-1, -1)),
        ((0, -1), (0, 1)),
        ((4, -1), (1, -1)),
    ],
    "sorting": [((-1, 1), (0, 0))],
}


def solve_the_course(tab, names, folder):
    """Follow Next through the lessons, solving each and saving it in the folder."""
    tab.open(names[0])
    for name in names:
        if name != names[0]:
            tab.page.get_by_role("link", name="Next").click()
            tab.arrive(name)
        assert not tab.solved, name
        for point in CLICKED.get(name, ()):
            tab.click(point)
        for start, end in DRAGGED.get(name, ()):
            tab.drag(start, end)
        for label, text in TYPED.get(name, {}).items():
            tab.type(label, text)
        assert tab.solved, f"{name}: {tab.status} {tab.text('.notice')}"
        tab.save(folder)
