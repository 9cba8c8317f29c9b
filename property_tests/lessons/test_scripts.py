"""A mistake in a teacher's script is named with its file and line, however the script is used."""

import json

import pytest

import ivtheory as iv
from ivtheory.lessons import open_lesson

SCRIPT = """import ivtheory as iv
from ivtheory.lessons import Lesson, Report
def build():
    lesson = Lesson("mine", title="T", explanation="E", challenge="C")
    panel = lesson.panel(1, xlim=(0, 1))
    a = lesson.slider("a", 0, within=(0, 2, 1))
    @lesson.on_change
    def draw():
        panel.line([(0, a.value)], color="blue")
        return Report({"a": lesson["a"].value}, solved=a.value == 1)
    return lesson
"""
LINE = 'panel.line([(0, a.value)], color="blue")'


def written(folder, old, new):
    assert old in SCRIPT
    (folder / "mine.py").write_text(SCRIPT.replace(old, new))
    return folder / "mine.py"


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("color=", "colour=", 9, "no style 'colour'"),
        ('"blue"', '"bleu"', 9, "'bleu' is not a valid"),
        ('color="blue"', 'linewidth="thick"', 9, "thick"),
        (LINE, "panel.curve(3)", 9, "PiecewiseLinear"),
        (LINE, 'panel.shade(x=("a", 1))', 9, ""),
        (LINE, "iv.intrinsic_variability(3)", 9, ""),
        (LINE, 'panel.key({"a": {"colr": "red"}})', 9, "no style 'colr'"),
        ('lesson["a"].value', "None", 10, "'a' is None"),
        ('lesson["a"]', 'lesson["b"]', 10, "no control is 'b'"),
        ("a.value == 1", '"no"', 10, "must be True or False"),
        ("return Report", "Report", 7, "returned None"),
        ('title="T"', "title=3", 4, "title=3 must be text"),
        ("xlim=(0, 1)", "xlim=(1, 1)", 5, "two different"),
        ("xlim=(0, 1)", "x=None", 5, "x=None must be text"),
        ('slider("a"', "slider(1", 6, "label=1"),
        ("    @lesson.on_change\n", "", 4, "never draws"),
        ("    return lesson\n", "", 3, "must return a Lesson"),
    ],
)
def test_a_mistake_names_its_line(tmp_path, old, new, line, words):
    with pytest.raises(iv.IVTheoryError, match=rf"^\S*mine.py, line {line}: .*{words}"):
        open_lesson(written(tmp_path, old, new))


@pytest.mark.parametrize("use", [["--browser"], ["--export", "site"], ["--check", "."], []])
def test_every_use_stops_at_a_mistake(run, tmp_path, monkeypatch, use):
    monkeypatch.chdir(tmp_path)
    written(tmp_path, 'lesson["a"]', 'lesson["b"]')
    result = run("teach", "mine.py", *use)
    assert (result.exit_code, len(result.output.splitlines())) == (2, 1)
    assert "mine.py, line 10" in result.output
    assert not (tmp_path / "site").exists()


def test_a_mistake_that_only_a_move_reaches_gives_no_verdict(run, student, tmp_path):
    good = open_lesson(written(tmp_path, LINE, LINE))
    good["a"].value = 2
    (tmp_path / "work").mkdir()
    good.save(tmp_path / "work" / "a.json")
    script = written(tmp_path, LINE, 'a.value == 2 and lesson["b"]')
    (mark,) = json.loads(run("teach", script, "--check", "work", "--json").stdout)["files"]
    assert (mark["solved"], "mine.py, line 9" in mark["note"]) == (None, True)
    me = student(script)
    me.slide("a", 1)
    me.slide("a", 2)
    assert (me.solved, "line 9" in me.lesson.report.remark) == (False, True)


def test_a_matplotlib_call_that_fails_only_as_it_is_drawn_names_the_drawing_function(run, tmp_path):
    result = run(
        "teach", written(tmp_path, LINE, 'panel.ax.text(0, 0, "$a^^$")'), "--browser", "--port", 0
    )
    assert (result.exit_code, "mine.py, line 7: ValueError" in result.output) == (2, True)


def test_a_lesson_may_start_at_values_that_it_refuses(tmp_path):
    lesson = open_lesson(written(tmp_path, LINE, "iv.PiecewiseLinear([(0, 1)]) / a.value"))
    assert "by zero" in lesson.report.remark
    lesson["a"].value = 1
    assert lesson.report.solved
