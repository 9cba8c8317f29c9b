"""The page in Chromium, served and exported, and once in Firefox."""

import json
import re
import signal
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from ivtheory.lessons import LESSONS, course_of, open_lesson, script_of
from property_tests.lessons.browsing import (
    PATIENCE,
    TYPED,
    expect,
    require,
    solve_the_course,
    touch_screen,
)
from property_tests.lessons.hosting import SETTLED, firefox, hosted, served

ROOT = Path(__file__).parents[2]
AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"
PHONE = touch_screen(390, 844)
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
def scripts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scripts")
    for name, text in {"own": OWN, "axes": WITH_AXES}.items():
        (folder / f"{name}.py").write_text(text)
    return folder


@pytest.fixture(scope="module")
def address(scripts):
    with served(scripts / "own.py", scripts / "axes.py") as (address, _):
        yield address


def assert_solved_again(run, folder, *scripts):
    """The files are solved, and their numbers are those that this Python finds."""
    marks = json.loads(run("teach", *scripts, "--check", folder, "--json").stdout)["files"]
    assert len(marks) == len(LESSONS) + len(scripts)
    for mark in marks:
        assert mark["solved"]
        assert mark["numbers"] == json.loads((folder / mark["file"]).read_bytes())["numbers"]


def test_every_challenge_is_solved_when_served(revisit, address, run, tmp_path):
    tab = revisit(address)
    solve_the_course(tab, list(LESSONS), tmp_path)
    assert_solved_again(run, tmp_path)
    tab.page.get_by_role("link", name="Contents").click()
    tab.page.get_by_text(f"{len(LESSONS)} of {len(LESSONS) + 2} solved").wait_for()


@pytest.fixture(scope="module")
def site(scripts, tmp_path_factory):
    require(programs=["npm"])
    folder = tmp_path_factory.mktemp("host") / "course"
    assert course_of([scripts / "own.py"]).export(folder, print) < 45e6
    with hosted(folder) as address:
        yield address


@pytest.fixture(params=["address", "site"], ids=["served", "exported"])
def either(request):
    return request.getfixturevalue(request.param)


def test_every_challenge_is_solved_when_exported(visit, revisit, site, scripts, run, tmp_path):
    tab = revisit(site)
    solve_the_course(tab, list(LESSONS), tmp_path)
    tab.open("own").type("n", 2)
    tab.save(tmp_path)
    assert_solved_again(run, tmp_path, scripts / "own.py")
    tab.type("n", 0)
    assert "own.py, line 15: ZeroDivisionError" in tab.text(".notice")
    early = visit(site, beside=tab).glance_at("budget")
    early.page.wait_for_selector("#connection:text('Python is loading')")
    assert early.page.get_by_role("img", name="The net").is_visible()
    assert early.page.get_by_role("slider").first.is_disabled()
    assert (early.value("bias d"), early.solved) == ("0", True)


@pytest.mark.parametrize(
    ("file", "status"),
    [("pyodide.asm.wasm", 404), ("python_stdlib.zip", 404), ("pyodide-lock.json", 200)],
)
def test_a_file_that_the_site_lacks_is_named(visit, site, file, status):
    tab = visit(site)
    tab.page.context.route(f"**/{file}*", lambda route: route.fulfill(status=status, body="<p>"))
    tab.page.goto(f"{site}#/sums")
    assert file in tab.page.wait_for_selector("#connection:text('failed')").text_content()


@pytest.mark.parametrize("way", ["address", "site"])
def test_a_lesson_is_solved_in_firefox(way, request):
    require(programs=["firefox-esr", "geckodriver"], modules=["selenium"])
    from selenium.webdriver import Keys
    from selenium.webdriver.support.wait import WebDriverWait

    def find(selector):
        return WebDriverWait(page, PATIENCE).until(
            lambda _: page.find_element("css selector", selector)
        )

    with firefox() as page:
        page.get(f"{request.getfixturevalue(way)}#/relu")
        find(SETTLED)
        assert find(".verdict").text == "not yet"
        find("[type=range]").send_keys(Keys.LEFT, Keys.LEFT)
        find("[aria-label='tilt, exactly']").send_keys(Keys.END, Keys.BACKSPACE, "-1/2", Keys.ENTER)
        assert find(f"{SETTLED}.solved .verdict").text == "✓ Solved"
        assert find("[aria-label='lift, exactly']").get_property("value") == "-1"


def test_an_opened_file_is_not_the_viewers_work(revisit, either, tmp_path):
    tab, lesson, path = revisit(either), open_lesson("sums"), tmp_path / "hers.json"
    lesson["w₂"].value, lesson["w₃"].value = 1, -1
    path.write_text(json.dumps(lesson.work().document() | {"student": "Zoë"}))
    tab.open("sums").type("w₁", 2)
    tab.name_box.fill("Teacher")
    tab.upload(path)
    assert (tab.solved, tab.value("w₁"), tab.name_box.input_value()) == (True, "1", "Zoë")
    assert "hers.json, by Zoë." in tab.text(".opened")
    assert tab.progress("sums") == "started"
    tab.open("sums").press("Back to my work")
    assert (tab.solved, tab.value("w₁"), tab.name_box.input_value()) == (False, "2", "Teacher")
    tab.upload(path)
    tab.press("Make it my work")
    assert tab.progress("sums") == "solved"


def test_passing_through_the_answer_solves_nothing(revisit, either):
    tab = revisit(either)
    tab.open("spectral").page.get_by_role("slider").focus()
    tab.keys(*["ArrowRight"] * 3)
    assert tab.solved
    tab.keys("ArrowRight")
    assert tab.progress("spectral") == "started"


def test_typed_text_stays_with_its_point(revisit, either):
    tab = revisit(either).open("variation")
    for act, expected in [
        (lambda: tab.drag((0, 2), (0, 1)), [(0, 1), (2, 0), (4, -1)]),
        (lambda: tab.click((0, 2), button="right"), [(2, 0), (4, -1)]),
    ]:
        tab.click((-2, -1))
        tab.page.get_by_role("textbox", name="x of").fill("4")
        act()
        assert tab.points == expected
        tab.press("Reset")


def test_undo_works_in_a_box(revisit, either):
    tab = revisit(either)
    tab.open("variation").page.get_by_role("textbox", name="right slope").select_text()
    tab.keys("2", "Enter")
    assert "their sum: 10;" in tab.status
    tab.keys("Control+z")
    assert (tab.value("right slope"), "their sum: 8;" in tab.status) == ("1", True)


def test_a_served_file_is_shown_and_a_changed_challenge_is_not_solved(visit, tmp_path):
    script, hers = tmp_path / "mine.py", tmp_path / "hers.json"
    script.write_bytes(script_of("sums").read_bytes().replace(b"but one.", b"but two."))
    hers.write_text(json.dumps(open_lesson("sums").work().document() | {"student": "Zoë"}))
    with served("sums", "--only") as (address, _):
        tab, port = visit(address).open("sums"), urlsplit(address).port
        tab.type("w₂", 1)
        tab.type("w₃", -1)
    with served(hers, "--only", port=port):
        tab.page.wait_for_selector(".opened :text('hers.json, by Zoë')")
        tab.arrive("sums")
        assert (tab.solved, tab.value("w₂")) == (False, "1/2")
        tab.type("w₁", 0)
        assert tab.progress("sums") == "solved"
    with served(script, "--only", "--restore", hers, port=port):
        tab.page.wait_for_selector(".verdict:text('started')")
        assert "another challenge" in tab.open("sums").text(".opened")
        assert (tab.text(".challenge .verdict"), tab.value("w₁")) == ("unchecked", "1")


def test_an_open_tab_keeps_to_itself_until_all_work_is_cleared(visit, revisit, either):
    other = revisit(either).open("sums")
    one = visit(either, beside=other).glance_at("relu")
    other.name_box.fill("Zoë")
    other.type("w₁", 2)
    one.page.unroute_all()
    one.page.reload()
    assert (one.open("sums").value("w₁"), one.name_box.input_value()) == ("1", "")
    later = visit(either, beside=one).glance_at("sums")
    assert later.value("w₁") == "2"
    later.page.close()
    with other.page.expect_navigation():
        one.clear_work()
    for tab in (other.arrive("sums"), visit(either, beside=one).glance_at("sums")):
        assert (tab.value("w₁"), tab.name_box.input_value()) == ("1", "")


def test_a_swipe_scrolls_the_sliders_and_only_a_slide_or_a_tap_sets_one(revisit, either):
    tab = revisit(either, touch_screen(390, 720)).open("budget")
    tab.swipe(tab.on_track("t→a", 0.75), by=(-300, 5))
    expect(tab.box("t→a")).to_have_value("-2")
    tab.page.touchscreen.tap(*tab.on_track("t→b", 0.5))
    expect(tab.box("t→b")).to_have_value("0")
    tab.swipe(tab.on_track("bias b", 0.9), by=(4, -100))
    expect(tab.page.locator(".controls")).not_to_have_js_property("scrollTop", 0)
    tab.settle()
    assert tab.value("bias b") == "0"


def test_a_small_screen_counts_the_hidden_controls_and_stays_put_while_typing(revisit, either):
    tab = revisit(either, touch_screen(320, 640)).open("budget")
    box = tab.box("t→a").bounding_box()
    tab.page.touchscreen.tap(box["x"] + box["width"] - 4, box["y"] + 9)
    expect(tab.box("t→a")).to_be_focused()
    tab.keys("Backspace", "2", "Enter", "Tab", "Tab")
    assert (tab.value("t→a"), tab.page.evaluate("scrollY")) == ("2", 0)
    tab.page.get_by_role("button", name="8 more controls").tap()
    tab.page.get_by_role("button", name=re.compile("[1-7] more controls")).wait_for()


def test_the_playground_swaps_its_net_for_two_functions(revisit, either):
    tab = revisit(either).open("playground")
    for label, text in TYPED["playground"].items():
        tab.type(label, text)
    assert re.search("Your inequality holds.*“Solved” is for the challenge", tab.text(".remark"))
    tab.type("inequality", "I(max(f, g)) ≤ I(f)")
    assert (tab.page.get_by_role("slider").count(), "breaks it" in tab.status) == (0, True)
    tab.page.get_by_role("button", name="Point 2 of g").focus()
    tab.keys(*["ArrowUp"] * 8)
    assert "left side: 4; right side: 4;" in tab.status


def test_tabbing_to_remove_point_removes_the_chosen_one(revisit, either):
    tab = revisit(either).open("variation")
    tab.click((-2, -1))
    tab.keys(*["Tab"] * 5)
    assert tab.text(":focus") == "Remove point"
    tab.keys("Enter")
    assert tab.points == START[1:]


def test_a_notice_covers_no_button_and_can_be_dismissed(revisit, either):
    tab = revisit(either, touch_screen(768, 1024)).open("variation")
    tab.type("left slope", "1/3")
    notice = tab.page.locator(".noticeboard").bounding_box()
    for name in ("Undo", "Reset", "Save"):
        button = tab.page.get_by_role("button", name=name).bounding_box()
        assert notice["y"] + notice["height"] < button["y"]
    tab.page.get_by_role("button", name="Dismiss").tap()
    expect(tab.page.locator(".notice")).to_have_text("")
    tab.settle()
    assert tab.points == START


def test_a_hung_server_leaves_no_verdict_beside_changed_values(visit, tmp_path):
    with served("spectral", "--only") as (address, server):
        tab = visit(address)
        tab.page.clock.install()
        tab.open("spectral").type("width", 6)
        server.send_signal(signal.SIGSTOP)
        try:
            tab.page.get_by_role("slider").press("ArrowRight")
            tab.page.clock.fast_forward("00:05")
            tab.page.wait_for_selector("#connection:text('not answering')")
            expect(tab.page.locator(".challenge .verdict")).to_have_text("checking…")
            assert open_lesson(tab.save(tmp_path))["width"].value == 6
        finally:
            server.send_signal(signal.SIGCONT)
        assert tab.arrive("spectral").text(".challenge .verdict") == "not yet"


def test_a_late_answer_does_not_bring_back_cleared_work(visit):
    with served("sums", "--only") as (address, server):
        tab = visit(address)
        tab.page.clock.install()
        tab.open("sums").type("w₁", 2)
        server.send_signal(signal.SIGSTOP)
        try:
            for _ in range(2):
                tab.page.get_by_role("slider", name="w₂").press("ArrowRight")
            tab.page.clock.fast_forward("00:05")
            tab.page.wait_for_selector("#connection:text('not answering')")
            tab.clear_work()
        finally:
            server.send_signal(signal.SIGCONT)
        expect(tab.page.locator("#connection")).to_have_text("")
        assert (tab.open("sums").value("w₁"), tab.value("w₂")) == ("1", "1/2")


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


def test_a_reload_in_the_middle_of_a_drag_loses_nothing(revisit, address, tmp_path):
    tab = revisit(address).open("sums")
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


def test_touch_moves_adds_and_removes_points_and_a_cancelled_touch_ends(revisit, address):
    tab = revisit(address, PHONE).open("variation")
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
            tab.page.keyboard.press(key)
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


def test_a_move_that_cannot_be_made_is_explained(revisit, address, tmp_path):
    tab = revisit(address).open("variation")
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
    assert "own.py, line 15: ZeroDivisionError" in tab.text(".notice")
    assert tab.value("n") == "1"


def test_text_stays_text(revisit, address, tmp_path):
    tab = revisit(address).open("own")
    saved = tab.save(tmp_path)
    saved.write_text(json.dumps(json.loads(saved.read_bytes()) | {"student": MARKUP}))
    tab.upload(saved.rename(tmp_path / "again.json"))
    assert tab.page.locator("img").count() == 0
    for selector in ("h1", ".explanation", ".remark", "figcaption span", "dd >> nth=0"):
        assert tab.text(selector) == MARKUP
    assert MARKUP in tab.text(".opened")


def test_a_lesson_with_matplotlib_calls_is_served(revisit, address):
    tab = revisit(address).open("axes")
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


@pytest.mark.parametrize("width", [320, 768, 1920])
def test_every_page_fits_and_is_accessible(revisit, address, width):
    require(files=[AXE])
    tab = revisit(address, {"viewport": {"width": width, "height": 1024}})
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
        assert min(tab.page.locator("figure:visible svg text").evaluate_all(sizes), default=99) > 11
