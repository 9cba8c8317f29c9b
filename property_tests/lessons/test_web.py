"""What goes to the page, and what export refuses. No browser is needed."""

import hashlib
import sys
from xml.etree import ElementTree

import pytest

import ivtheory as iv
from ivtheory.lessons import LESSONS, Lesson, course_of
from ivtheory.lessons._web._export import outlines_in_trial
from ivtheory.lessons._web._mathml import typeset
from ivtheory.lessons._web._picture import framed, pictures_of
from ivtheory.lessons._web._runtime import Package, fetched

SCRIPT = """import ivtheory as iv
from ivtheory.lessons import Lesson, Report
def build():
    lesson = Lesson("mine", title="T", explanation="E", challenge="C")
    panel = lesson.panel(1, xlim=(0, 1))
    {}
    return lesson
"""


def test_every_lesson_runs_with_only_the_modules_that_a_browser_has():
    assert [outline["name"] for outline in outlines_in_trial(course_of([]))] == list(LESSONS)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("if False: panel.ax.grid()", "mine.py, line 6, uses .ax"),
        ("if False: from matplotlib import cm", "mine.py, line 6, uses matplotlib"),
        ("import scipy.special", "uses scipy.special"),
        ("iv.PiecewiseLinear([(0, 0)]).to_sympy()", "mine.py, line 6: .* needs sympy"),
        ("panel.line([(0, 0)], drawstyle='steps')", "only matplotlib draws .* drawstyle="),
    ],
)
def test_export_refuses_by_name_what_a_browser_cannot_run(tmp_path, line, reason):
    (tmp_path / "mine.py").write_text(SCRIPT.format(line))
    with pytest.raises(iv.IVTheoryError, match=f"the lesson 'mine': .*{reason}"):
        course_of([tmp_path / "mine.py"], only=True).export(tmp_path / "site", print)
    assert not (tmp_path / "site").exists()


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
    (curve,) = ElementTree.fromstring(framed(picture, panel)).findall(".//path[@stroke='red']")
    assert curve.get("d") == "M0.0 0.0L75.0 75.0L100.0 25.0"
    assert curve.get("stroke-dasharray") == "37.0 16.0"
    assert picture.share((1, 1)) == pytest.approx((105 / 138, 80 / 123))
    assert picture.data((105 / 138, 80 / 123)) == pytest.approx((1, 1))
