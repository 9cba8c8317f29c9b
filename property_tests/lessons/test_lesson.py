"""The parts that all lessons share: saving, restoring, drawing frames and refusing bad input."""

import gc
import json
import weakref
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib.backend_bases import ResizeEvent

import ivtheory as iv
from ivtheory.lessons import Lesson, Report, open_lesson
from property_tests.plots.legibility import faults, words


def frame(lesson):
    lesson.figure.canvas.draw()
    return np.array(lesson.figure.canvas.buffer_rgba())


def blank(**options):
    return Lesson("mine", **({"title": "T", "explanation": "E", "challenge": "C"} | options))


def test_save_keeps_earlier_files_and_the_saved_lesson_opens_again(student):
    me = student("price")
    Path("price-1.png").write_text("mine")
    me.drag((-1, 1), (0.25, 2))
    me.slide("match on", "[−3, 3]")
    me.press("Save")
    assert "price-2.json" in me.notice
    assert Path("price-1.png").read_text() == "mine"
    assert Path("price-2.png").read_bytes().startswith(b"\x89PNG")
    again = student("price-2.json")
    assert again.numbers == me.numbers
    assert again.lesson["knots"].value == me.lesson["knots"].value
    assert again.lesson["match on"].value == "[−3, 3]"


def test_a_failed_save_is_reported_in_the_window(student, tmp_path, monkeypatch):
    me = student("sums")
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    me.press("Save")
    assert me.notice.startswith("Not saved")


@pytest.fixture(scope="module")
def variation():
    return open_lesson("variation")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "version 3"),
        ({"lesson": "sums"}, "from the lesson 'sums'"),
        ({"controls": []}, "an object"),
        ({"controls": {}}, "has the controls"),
        ({"right slope": "1/3"}, "in steps of 1/4"),
        ({"right slope": None}, "rational number"),
        ({"knots": [[0, 0], [0, 1]]}, "share an x"),
        ({"knots": []}, "1 to 12 points"),
        ({"knots": "12"}, "list of pairs"),
        ({"knots": [[99, 0]]}, "from -9/2 to 9/2"),
    ],
)
def test_a_damaged_file_is_refused_and_changes_nothing(variation, tmp_path, change, message):
    path = tmp_path / "saved.json"
    variation.save(path)
    document = json.loads(path.read_text())
    document["controls"]["left slope"] = "2"
    (document if set(change) <= set(document) else document["controls"]).update(change)
    path.write_text(json.dumps(document))
    with pytest.raises(iv.IVTheoryError, match=message):
        variation.restore(path)
    assert variation["left slope"].value == -0.5


def test_a_saved_file_cannot_name_a_script_to_run(tmp_path):
    path = tmp_path / "saved.json"
    document = {"format": "ivtheory-lesson", "version": 1, "lesson": "mine.py", "controls": {}}
    path.write_text(json.dumps(document))
    with pytest.raises(iv.IVTheoryError, match="not built in"):
        open_lesson(path)


def test_a_frame_over_the_kept_background_equals_a_fresh_one(student):
    me = student("variation")
    first = frame(me.lesson)
    me.drag((0, 2), (1.75, 3))
    me.slide("left slope", 2)
    quick = frame(me.lesson)
    me.lesson.figure.forget_background()
    assert (quick == frame(me.lesson)).all()
    assert (quick != first).any()
    me.press("Reset")
    assert (frame(me.lesson) == first).all()


def test_a_lesson_lives_as_long_as_its_figure():
    lesson = blank()
    figure, alive = lesson.figure, weakref.ref(lesson)
    del lesson
    gc.collect()
    assert alive().figure is figure


def test_a_title_set_while_drawing_reaches_the_frame():
    lesson = blank()
    panel, size = lesson.panel(1, xlim=(0, 1), ylim=(0, 1)), lesson.slider("n", 0, within=(0, 1, 1))

    @lesson.on_change
    def draw():
        panel.ax.set_title("big" if size.value else "small")
        return Report({})

    frame(lesson)
    size.value = 1
    quick = frame(lesson)
    lesson.figure.forget_background()
    assert (quick == frame(lesson)).all()


@pytest.mark.parametrize("pixels", [(1920, 1080), (800, 600)])
def test_a_resized_lesson_scales_its_text_and_still_takes_the_mouse(student, pixels):
    me = student("variation")
    figure = me.lesson.figure
    figure.set_size_inches(np.array(pixels) / figure.dpi)
    figure.canvas.callbacks.process("resize_event", ResizeEvent("resize_event", figure.canvas))
    assert frame(me.lesson).shape == (pixels[1], pixels[0], 4)
    assert figure.dpi == pytest.approx(min(pixels[0] / 12, pixels[1] / 7))
    me.drag((0, 2), (0, -0.5))
    assert me.numbers[3] == "3"
    assert faults(figure) == []


def test_a_teachers_text_stays_text_and_settings_stay_put():
    settings = dict(matplotlib.rcParams)
    odd = r"$\nonsense$"
    lesson = blank(title=odd, explanation=odd, challenge=odd)
    lesson.panel(1, title=odd)
    lesson.choice(odd, [odd, "b"])
    lesson.on_change(lambda: Report({odd: odd}, remark=odd))
    frame(lesson)
    assert words(lesson.figure).count(r"\$\nonsense\$") == 9
    assert dict(matplotlib.rcParams) == settings


def test_a_refusal_while_drawing_is_shown_and_no_stale_number_stays():
    lesson = blank()
    divisor = lesson.slider("d", 1, within=(0, 1, 1))
    lesson.on_change(lambda: Report({"f": (iv.PiecewiseLinear([(0, 1)]) / divisor.value)(0)}))
    divisor.value = 0
    assert lesson.report == Report({}, remark="cannot divide a function by zero")


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda lesson: lesson.slider("a", 5, within=(0, 1, 1)), "from 0 to 1"),
        (lambda lesson: lesson.slider("a", 0, within=(0, 1)), "least, greatest, step"),
        (lambda lesson: lesson.slider("a", 0, within=(0, 1, 0)), "0 < step"),
        (lambda lesson: lesson.slider("a", 0, within=(0, 1, "1e-9")), "10,000 steps"),
        (lambda lesson: [lesson.choice("a", "xy") for _ in "12"], "two controls"),
        (lambda lesson: lesson.panel(2), "cells 1 to 1"),
        (lambda lesson: lesson["a"], "no control"),
        (lambda lesson: lesson.on_change(lambda: None), "not a Report"),
        (lambda lesson: lesson.serve(print, port=70000), "at most 65535"),
    ],
)
def test_misuse_is_named(misuse, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        misuse(blank())


def test_a_float_step_means_the_decimal_that_was_typed():
    assert blank().slider("a", 0.3, within=(0, 1, 0.1)).value * 10 == 3


def test_a_lesson_opens_by_its_number():
    assert open_lesson(4).name == "budget"
    with pytest.raises(iv.IVTheoryError, match="there is no lesson"):
        open_lesson(None)
