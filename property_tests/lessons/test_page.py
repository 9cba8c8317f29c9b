"""The page in Chromium, served and exported."""

import json
import signal
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from ivtheory.lessons import LESSONS, open_lesson
from property_tests.lessons.browsing import PATIENCE, Tab, require, solve_the_course
from property_tests.lessons.hosting import chromium, hosted, served

ROOT = Path(__file__).parents[2]
AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"
LAPTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
START = [(-2, -1), (0, 2), (2, 0)]
MARKUP = "</script><img src=x onerror=alert(1)>"
OWN = f"""
from ivtheory.lessons import Lesson, Report
from ivtheory.plots import COLORS

def build():
    odd = {MARKUP!r}
    lesson = Lesson("own", title=odd, explanation=odd, challenge=f"`{{odd}}`", hint=odd)
    panel = lesson.panel(1, title=odd, x=odd, xlim=(0, 2))
    panel.key({{odd: {{"color": COLORS.red}}}})
    n, words, seen = lesson.slider("n", 1, within=(0, 2, 1)), lesson.text("words", odd), set()

    @lesson.on_change
    def draw():
        seen.add(n.value)
        numbers = {{odd: words.value, "seen": len(seen), "inverse": 1 / n.value}}
        return Report(numbers, remark=words.value, solved=n.value == 2)

    return lesson
"""
WITH_AXES = """
from ivtheory.lessons import Lesson, Report

def build():
    lesson = Lesson("axes", title="T", explanation="E", challenge="C")
    panel = lesson.panel(1, xlim=(0, 4), ylim=(0, 4))
    panel.ax.invert_xaxis()
    lesson.figure.text(0.5, 0.5, "a footnote")
    dots = lesson.points("dots", panel, [(1, 1), (3, 2)], x=(0, 4, 1), y=(0, 4, 1))

    @lesson.on_change
    def draw():
        panel.ax.annotate(f"top {max(y for _, y in dots.value)}", (2, 2))
        return Report({})

    return lesson
"""


@pytest.fixture(scope="module")
def browser():
    require(programs=["chromium"], modules=["playwright"])
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scripts")
    for name, text in {"own": OWN, "axes": WITH_AXES}.items():
        (folder / f"{name}.py").write_text(text)
    return folder


@pytest.fixture(scope="module")
def address(scripts):
    with served(scripts / "own.py", scripts / "axes.py") as (address, _):
        yield address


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


def assert_solved_again(run, folder, *scripts):
    """The files are solved, and their numbers are those that this Python finds."""
    marks = json.loads(run("teach", *scripts, "--check", folder, "--json").stdout)["files"]
    assert len(marks) == len(LESSONS) + len(scripts)
    for mark in marks:
        assert mark["solved"]
        assert mark["numbers"] == json.loads((folder / mark["file"]).read_bytes())["numbers"]


def test_every_challenge_is_solved_when_served(visit, address, run, tmp_path):
    tab = visit(address)
    solve_the_course(tab, list(LESSONS), tmp_path)
    assert_solved_again(run, tmp_path)
    tab.page.get_by_role("link", name="Contents").click()
    tab.page.get_by_text(f"{len(LESSONS)} of {len(LESSONS) + 2} solved").wait_for()


def test_every_challenge_is_solved_when_exported(visit, scripts, run, tmp_path):
    require(programs=["npm"])
    site, handed_in = tmp_path / "host" / "course", tmp_path / "work"
    result = run("teach", scripts / "own.py", "--export", site)
    assert result.exit_code == 0, result.output
    assert sum(path.stat().st_size for path in site.rglob("*")) < 45e6
    with hosted(site) as address:
        early = visit(address)
        early.page.route(
            "**/worker.js", lambda route: route.fulfill(content_type="text/javascript")
        )
        early.page.goto(f"{address}#/budget")
        assert (
            "Python is loading"
            in early.page.wait_for_selector("#connection:text('Python')").text_content()
        )
        assert early.page.get_by_role("img", name="The net").is_visible()
        assert early.page.get_by_role("slider").first.is_disabled()
        tab = visit(address)
        solve_the_course(tab, list(LESSONS), handed_in)
        tab.open("own").type("n", 2)
        tab.save(handed_in)
        tab.open("sums").press("Reset")
        tab.upload(handed_in / "sums.json")
        assert tab.solved
    assert_solved_again(run, handed_in, scripts / "own.py")


def test_two_clients_keep_their_own_work_through_a_reload(visit, address):
    one, other = visit(address).open("variation"), visit(address, PHONE).open("variation")
    beside = visit(address, beside=one).open("variation")
    one.drag((0, 2), (0, -0.5))
    beside.type("left slope", 2)
    other.type("right slope", 2)
    other.press("Reset")
    for tab, total in ((one, 3), (beside, 8), (other, 8)):
        tab.page.reload()
        tab.arrive("variation")
        assert f"their sum: {total};" in tab.status
    assert [tab.value("left slope") for tab in (one, beside)] == ["-1/2", "2"]
    one.press("Undo")
    assert one.points == START
    one.press("Redo")
    assert "their sum: 3;" in one.status
    one.open("own").type("n", 2)
    assert "seen: 2;" in one.status
    assert "seen: 1;" in other.open("own").status


def test_a_reload_in_the_middle_of_a_drag_loses_nothing(visit, address, tmp_path):
    tab = visit(address).open("sums")
    box = tab.page.get_by_role("slider", name="w₂").bounding_box()
    tab.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    tab.page.mouse.down()
    tab.page.mouse.move(box["x"] + box["width"] + 50, box["y"], steps=3)
    tab.settle()
    tab.page.reload()
    tab.arrive("sums")
    tab.page.mouse.up()
    tab.page.get_by_label("Your name").fill("Zoë ../B")
    saved = tab.save(tmp_path)
    assert (saved.name, open_lesson(saved)["w₂"].value) == ("sums-Zoë-B.json", 2)
    tab.press("Undo")
    assert tab.value("w₂") == "1/2"


def test_touch_moves_adds_and_removes_points_and_a_cancelled_touch_ends(visit, address):
    tab = visit(address, PHONE).open("variation")
    screen = tab.page.context.new_cdp_session(tab.page)

    def touch(kind, *pixels):
        points = [{"x": x, "y": y} for x, y in pixels]
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})

    def tap(pixel, then):
        tab.page.touchscreen.tap(*pixel)
        tab.page.wait_for_selector(then)
        tab.settle()

    x, y = tab.pixel((0, 2))
    tap((x + 12, y + 10), then=".points :text('point 2')")
    assert tab.points == START
    target = tab.pixel((1, -2))
    touch("Start", (x, y))
    touch("Move", target)
    tab.page.get_by_role("button", name="at (1, -2)").wait_for()
    touch("Cancel")
    tap(tab.pixel((-4, 2)), then="[aria-label*='at (-4, 2)']")
    assert tab.points == [(-4, 2), (-2, -1), (1, -2), (2, 0)]
    tab.page.get_by_role("button", name="Remove point").tap()
    tab.page.get_by_role("button", name="at (-4, 2)").wait_for(state="detached")
    assert tab.points == [(-2, -1), (1, -2), (2, 0)]


def test_the_keyboard_alone_solves_a_lesson_and_goes_on(visit, address):
    tab = visit(address).open("variation")

    def tab_to(role, name, key="Tab"):
        target = tab.page.get_by_role(role, name=name)
        for _ in range(40):
            tab.keys(key)
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"the keyboard cannot reach {name}")

    tab_to("button", "Point 1")
    tab.keys("ArrowUp", *["ArrowRight"] * 8)
    assert tab.points == [(0, 2), (0.25, -0.75), (2, 0)]
    tab.keys("Delete", "Control+z", "Control+y", *["ArrowDown"] * 8)
    assert tab.points == [(0, 0), (2, 0)]
    for x, y in ((1, 1), (-1, 1), (-2, 0), (3, 1)):
        tab_to("button", "Add point")
        tab.keys("Enter", "Shift+Tab", "Shift+Tab", str(y), "Shift+Tab", *str(x), "Enter")
    tab_to("slider", "left slope")
    tab.keys("ArrowRight", "ArrowRight")
    tab_to("textbox", "right slope")
    tab.keys("0", "Enter")
    assert tab.solved
    tab_to("link", "Next", key="Shift+Tab")
    tab.page.keyboard.press("Enter")
    assert tab.arrive("sums").text(":focus").startswith("2. Sums")


def test_a_move_that_cannot_be_made_is_explained(visit, address, tmp_path):
    tab = visit(address).open("variation")
    tab.type("left slope", "1/3")
    assert "in steps of 1/4" in tab.text(".notice")
    assert tab.value("left slope") == "-1/2"
    tab.drag((0, -2), (1, -2))
    assert "at 0 already" in tab.text(".notice")
    tab.page.get_by_role("button", name="Reset").click(button="right")
    open_lesson("sums").save(tmp_path / "other.json")
    tab.upload(tmp_path / "other.json")
    assert "from the lesson 'sums'" in tab.text(".notice")
    assert tab.points == START
    tab.click((0, 2), button="right")
    assert tab.points == [(-2, -1), (2, 0)]
    tab.open("own").type("n", 0)
    assert "ZeroDivisionError" in tab.text(".notice")
    assert tab.value("n") == "1"


def test_text_stays_text(visit, address, tmp_path):
    tab = visit(address).open("own")
    saved = tab.save(tmp_path)
    saved.write_text(json.dumps(json.loads(saved.read_bytes()) | {"student": MARKUP}))
    tab.upload(saved.rename(tmp_path / "again.json"))
    assert tab.page.locator("img").count() == 0
    for selector in ("h1", ".explanation", ".remark", "figcaption span", "dd >> nth=0"):
        assert tab.text(selector) == MARKUP
    assert MARKUP in tab.text(".notice")


def test_a_lesson_with_matplotlib_calls_is_served(visit, address):
    tab = visit(address).open("axes")
    assert tab.pixel((3, 0))[0] < tab.pixel((1, 0))[0]
    tab.drag((3, 2), (2, 3))
    assert tab.points == [(1, 1), (2, 3)]
    # Matplotlib's SVG draws letters as paths, and names them in comments.
    drawn = tab.page.locator(".picture").inner_html()
    assert ("top 3" in drawn, "top 2" in drawn, "Challenge" in drawn) == (True, False, False)
    assert "a footnote" in tab.page.locator(".rest").inner_html()


def test_a_dead_page_says_so_and_goes_on_when_the_server_returns(visit, tmp_path):
    with served("sums", "--only") as (address, _):
        tab = visit(address)
        tab.page.goto(address)
        tab.arrive("sums").type("w₂", 1)
    tab.page.wait_for_selector("#connection:text('stopped')")
    assert tab.page.get_by_role("slider").first.is_disabled()
    assert open_lesson(tab.save(tmp_path))["w₂"].value == 1
    with served("sums", "--only", port=urlsplit(address).port):
        tab.arrive("sums").type("w₃", -1)
        assert tab.solved


def test_the_server_answers_only_to_its_own_name_and_stops_on_ctrl_c():
    with served("variation", "--only") as (address, server):
        port, statuses = urlsplit(address).port, []
        for host in (f"localhost:{port}", "lessons.invalid"):
            connection = HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
            connection.request("GET", "/", headers={"Host": host})
            statuses.append(connection.getresponse().status)
            connection.close()
        assert statuses == [200, 404]
        server.send_signal(signal.SIGINT)
        assert server.wait(PATIENCE) == 0


@pytest.mark.parametrize("width", [390, 768, 1920])
def test_every_page_fits_and_is_accessible(visit, address, width):
    require(files=[AXE])
    tab = visit(address, {"viewport": {"width": width, "height": 1024}})
    tab.page.goto(f"{address}#/")
    tab.page.evaluate(AXE.read_text(encoding="utf-8"))
    for name in ["", *LESSONS]:
        if name:
            tab.open(name)
        found = tab.page.evaluate(
            "axe.run({ resultTypes: ['violations'] }).then(r => r.violations)"
        )
        assert [(name, rule["id"], rule["nodes"][0]["html"]) for rule in found] == []
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= width
        sizes = "t => t.map(t => t.getAttribute('font-size') * t.getScreenCTM().d || 99)"
        assert min(tab.page.locator("svg text").evaluate_all(sizes), default=99) > 11
