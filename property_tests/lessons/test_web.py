"""What goes to the page, and what export refuses. No browser is needed."""

import hashlib
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import ivtheory as iv
from ivtheory.lessons import Lesson, course_of, open_lesson
from ivtheory.lessons.web import outline_of
from ivtheory.lessons.web._mathml import typeset
from ivtheory.lessons.web._picture import framed, pictures_of
from ivtheory.lessons.web._runtime import Package, fetched
from property_tests.lessons.browsing import require

SCRIPT = """import ivtheory as iv
from ivtheory.lessons import Lesson, Report
def build():
    lesson = Lesson("{}", title="T", explanation="E", challenge="C")
    panel = lesson.panel(1, xlim=(0, 1))
    {}
    lesson.on_change(lambda: Report(dict()))
    return lesson
"""


def refusal_of(folder, **lines):
    for name, line in lines.items():
        (folder / f"{name}.py").write_text(SCRIPT.format(name, line))
    with pytest.raises(iv.IVTheoryError) as refused:
        course_of(sorted(folder.iterdir()), only=True).export(folder / "site", print)
    assert not (folder / "site").exists()
    return str(refused.value).replace(f"{folder}/", "")


@pytest.mark.parametrize(
    ("line", "need"),
    [
        ("if False: panel.ax.grid()", ".ax"),
        ("if False: from matplotlib import cm", "matplotlib"),
        ("import json, scipy.special", "scipy.special"),
    ],
)
def test_export_refuses_by_name_a_script_that_could_need_more_than_a_browser_has(
    tmp_path, line, need
):
    assert f"the lesson 'mine': mine.py, line 6, uses {need}" in refusal_of(tmp_path, mine=line)


def test_export_refuses_by_name_the_lessons_that_fail_under_pyodide(tmp_path):
    require(programs=["npm", "node"])
    first, second, _ = refusal_of(
        tmp_path,
        algebra="iv.PiecewiseLinear([(0, 0)]).to_sympy()",
        fine="panel.line([(0, 0)], marker='x')",
        steps="panel.line([(0, 0)], drawstyle='steps')",
    ).splitlines()
    assert "'algebra': algebra.py, line 6: ModuleNotFoundError: No module named 'sympy'" in first
    assert "'steps': steps.py, line 6: only matplotlib draws a line with drawstyle=" in second


def test_export_leaves_someone_elses_index(tmp_path):
    (tmp_path / "index.html").write_text("My home page")
    with pytest.raises(iv.IVTheoryError, match="not from an earlier export"):
        course_of(["sums"], only=True).export(tmp_path, print)


def test_a_package_is_fetched_once_and_kept_only_with_the_right_checksum(tmp_path):
    def package(program):
        return Package("p.whl", (sys.executable, "-c", program), hashlib.sha256(b"1").hexdigest())

    right, wrong = (package(f"open('p.whl', 'w').write('{digit}')") for digit in "12")
    for broken, message in ((wrong, "wrong checksum"), (package("exit('offline')"), "offline")):
        with pytest.raises(iv.IVTheoryError, match=message):
            fetched(broken, tmp_path, print)
        assert list(tmp_path.iterdir()) == []
    notices = []
    for content in (b"damaged", b"1"):
        (tmp_path / "p.whl").write_bytes(content)
        assert fetched(right, tmp_path, notices.append).read_bytes() == b"1"
    assert notices == ["Fetching p.whl"]


@pytest.mark.parametrize(
    ("formula", "elements"),
    [
        ("2k∞ ≥ 13/2", "mn:2 msub: mi:k mn:∞ mo:≥ mfrac: mn:13 mn:2"),
        ("w₁f₁<c/2", "msub: mi:w mn:1 msub: mi:f mn:1 mo:< mi:c mo:/ mn:2"),
        ("relu(−t), ≈1.5e−07", "mi:relu mo:( mo:− mi:t mo:) mo:, mo:≈ mn:1.5e−07"),
        ("1/25.5", "mn:1 mo:/ mn:25.5"),
    ],
)
def test_mathematics_between_backticks_is_typeset(formula, elements):
    sentence = ElementTree.fromstring(f"<p>{typeset(f'a < $b$ `{formula}` & `c')}</p>")
    assert (sentence.text, sentence[0].tail) == ("a < $b$ ", " & `c")
    assert " ".join(f"{e.tag}:{e.text or ''}" for e in [*sentence[0].iter()][1:]) == elements


def test_a_curve_is_drawn_where_its_numbers_say():
    lesson = Lesson("mine", title="T", explanation="E", challenge="C")
    panel = lesson.panel(1, xlim=(-2, 2), ylim=(0, 4))
    panel.curve(iv.PiecewiseLinear([(1, 1)], left_slope=-1, right_slope=2), c="r", ls="--", lw=10)
    picture = pictures_of(lesson, [(138, 123)])[panel]  # 100 by 100, within the margins
    layers = ElementTree.fromstring(f"<div>{framed(picture, panel)}</div>")
    (curve,) = layers.findall(".//path[@stroke='red']")
    assert curve.get("d") == "M0.0 0.0L75.0 75.0L100.0 25.0"
    assert curve.get("stroke-dasharray") == "37.0 16.0"
    assert picture.share((1, 1)) == pytest.approx((105 / 138, 80 / 123))
    assert picture.data((105 / 138, 80 / 123)) == pytest.approx((1, 1))


def test_a_browser_finds_the_work_that_it_kept_for_a_released_lesson():
    released = Path(__file__).parents[1] / "released" / "lessons" / "browser-keys.txt"
    for key in released.read_text().split():
        assert outline_of(open_lesson(key.partition("-")[0]))["key"] == key
