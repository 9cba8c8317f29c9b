"""Each lesson, worked with the mouse. Comments give the slopes behind the numbers."""

import ast
import itertools
import random
from fractions import Fraction

import pytest
from matplotlib.backend_bases import MouseButton
from scipy.spatial.distance import pdist

import ivtheory
from ivtheory.lessons import LESSONS, open_lesson
from ivtheory.lessons._catalogue import script_of
from ivtheory.lessons._scripts.sorting import min_max_layers
from ivtheory.lessons.model import Points
from property_tests.plots.legibility import faults, words


def test_variation_follows_a_knot_past_its_neighbour(student):
    me = student("variation")
    assert me.numbers == ["1/2", "13/2", "1", "8", "3/2"]  # -1/2, 3/2, -1, 1
    me.drag((0, 2), (1, 2), (2, 2), (3, 2))
    assert me.lesson["knots"].value == [(-2, -1), (2, 0), (3, 2)]
    assert me.numbers == ["1/2", "7/2", "1", "5", "2"]  # -1/2, 1/4, 2, 1


def test_a_knot_dropped_on_its_neighbour_keeps_its_place_and_takes_the_height(student):
    me = student("variation")
    me.drag((0, 2), (1, 1), (2, 3))
    assert me.lesson["knots"].value == [(-2, -1), (1, 3), (2, 0)]
    assert me.numbers == ["1/2", "61/6", "1", "35/3", "3"]  # -1/2, 4/3, -3, 1


def test_a_knot_dragged_off_the_panel_stops_at_the_edge(student):
    me = student("variation")
    me.drag((2, 0), (40, -40))
    assert me.lesson["knots"].value[-1] == (4.5, -3)


def test_knots_can_be_removed_down_to_one_and_added_up_to_the_limit(student):
    me = student("variation")
    me.right_click((0, 2))
    me.click((2, 0), modifiers=["shift"])
    assert me.numbers == ["1/2", "3/2", "1", "3", "1"]  # -1/2, 1
    me.right_click((-2, -1))
    assert "at least 1" in me.notice
    for t in range(-8, 9):
        me.click((t / 2, 3))
    assert len(me.lesson["knots"].value) == 12
    assert "room for 12" in me.notice


def test_a_click_above_a_knot_leaves_it_and_says_so(student):
    me = student("variation")
    me.drag((0, -1), (1, -2))
    assert me.lesson["knots"].value == [(-2, -1), (0, 2), (2, 0)]
    assert "at 0 already" in me.notice


def test_only_the_left_button_presses_reset(student):
    me = student("sums")
    me.slide("w₁", 2)
    me.press("Reset", button=MouseButton.RIGHT)
    assert me.lesson["w₁"].value == 2
    me.press("Hint")
    assert me.notice.startswith("Only w₂ can")


def test_a_drag_that_never_ends_does_not_block_the_buttons(student, tmp_path):
    me = student("sums")
    me.send("button_press", me.window.widgets["w₁"].ax.transAxes.transform((0.5, 0.5)))
    me.press("Save")
    assert (tmp_path / "sums-1.json").exists()


def test_variation_challenge(student):
    me = student("variation")
    me.slide("left slope", 0)
    me.slide("right slope", 0)
    me.drag((-2, -1), (-2, 0))
    me.drag((0, 2), (0, 0))
    assert me.numbers == ["0"] * 5
    for t in (-1, 1, 3):
        assert not me.solved
        me.click((t, 1))
    assert me.numbers == ["0", "10", "0", "10", "1"]
    assert me.solved


def test_sums(student):
    me = student("sums")
    assert me.numbers == ["4", "7", "3", "3"]  # -1/2, 0, -1, 1/2
    me.slide("w₂", 1)
    me.slide("w₃", -1)
    assert me.numbers == ["4", "10", "6", "1"]  # -1, 1
    assert me.solved
    me.slide("w₁", 0)
    me.slide("w₃", 0)
    assert me.numbers == ["4", "4", "0", "1"]
    assert me.remark.startswith("Tight")
    assert not me.solved
    me.slide("w₂", 0)
    assert me.numbers == ["0"] * 4


def test_relu_loses_a_peak_as_soon_as_it_touches_zero(student):
    me = student("relu")
    for lift, expected in [
        ("-3/4", ["24", "24", "0", "0"]),
        (-1, ["24", "20", "4", "2"]),
        (-2, ["24", "12", "12", "6"]),
        (-4, ["24", "0", "24", "12"]),
    ]:
        me.slide("lift", lift)
        assert me.numbers == expected
        assert not me.solved
    me.slide("lift", -1)
    me.slide("tilt", "-1/2")
    assert me.numbers == ["25", "17", "8", "4"]
    assert me.solved


def test_relu_says_when_a_knot_is_out_of_view(student):
    me = student("relu")
    me.slide("lift", -2)
    me.slide("tilt", "1/4")
    assert "1 knot →" in words(me.lesson.figure)


def test_budget(student):
    me = student("budget")
    assert me.numbers == ["3/2", "3", "3", "4"]
    me.slide("bias d", 0)
    me.slide("d→h", "1/2")
    me.slide("b→d", 2)
    assert me.numbers == ["3", "6", "4", "4"]
    assert "wasted" in me.remark
    assert not me.solved
    me.slide("b→d", 1)
    me.slide("d→h", 1)
    assert me.numbers == ["2", "4", "4", "4"]
    assert me.solved
    assert "4 ≤ 4" in words(me.lesson.figure)


def test_budget_with_every_weight_zero(student):
    me = student("budget")
    for label in me.lesson.controls:
        me.slide(label, 0)
    assert me.numbers == ["0", "0", "0", "4"]
    assert words(me.lesson.figure).count("0 ≤ 0") == 5


def test_price(student):
    me = student("price")
    assert me.numbers == ["6", "3", "6", "3", "1"]  # 0, 1, -1, 1, 0
    assert not me.solved
    me.slide("left tail", -1)
    me.slide("right tail", 1)
    assert me.numbers == ["8", "4", "6", "3", "1"]  # -1, 1, -1, 1
    assert me.solved
    for point in [(-2, 0), (-1, 1), (1, -1)]:
        me.right_click(point)
    me.slide("left tail", 1)
    assert me.numbers == ["2", "2", "2", "2", "1"]  # a line, on R
    assert "over I/2" in me.remark
    me.slide("match on", "[−3, 3]")
    assert me.numbers == ["2", "1", "1", "1", "1"]


def test_price_stays_legible_with_long_fractions_and_a_wide_net(student):
    lesson = student("price").lesson
    quarters = [(-18, -3), (-17, 8), (-10, 7), (-3, -6), (8, 1), (13, 9), (15, 5), (18, 10)]
    lesson["knots"].value = [(Fraction(t, 4), Fraction(y, 4)) for t, y in quarters]
    lesson["left tail"].value, lesson["right tail"].value = "7/4", 2
    assert "4643/140" in words(lesson.figure)
    assert faults(lesson.figure) == []
    ax = lesson.panels[-1].ax
    (dots,) = (line for line in ax.lines if line.get_marker() == "o")
    centres = ax.transData.transform(dots.get_xydata()) * 72 / lesson.figure.dpi
    assert len(centres) > 40
    assert pdist(centres).min() > dots.get_markersize() + 1 > 5


def test_spectral(student):
    me = student("spectral")
    for width, ratio, fails in [(5, "≈0.8929", False), (6, "≈1.024", True), (8, "≈1.223", True)]:
        me.slide("width", width)
        assert me.numbers[-1] == ratio
        assert ("fails" in me.remark, me.solved) == (fails, width == 6)


def test_certificates(student):
    me = student("certificates")
    assert me.numbers == ["3", "3", "1/3", "1", "1/3"]
    me.drag((0, -1), (1, -1), (2, -1), (3, -1))
    assert me.numbers == ["3", "7/2", "2/7", "1/2", "4/7"]  # gaps 2, 4, 1
    me.drag((-4, 1), (-4, -1))
    me.drag((2, 1), (2, -1))
    assert me.numbers == ["0"]
    assert "one class" in me.remark
    me.right_click((3, -1))
    for t in (-3, -1):
        me.click((t, 1))
    me.click((-5, 1))
    assert not me.solved
    me.drag((2, -1), (0, -1))
    assert me.numbers == ["5", "10", "1/10", "1/2", "1/5"]
    assert me.solved


def test_sorting(student):
    me = student("sorting")
    assert me.numbers == ["1", "2", "8", "4"]  # -1, 1, -1, 1: the middle cone is hidden
    me.drag((-1, 1), (0, 0))
    assert me.numbers == ["1", "2", "12", "6"]
    assert not me.solved
    me.click((4, 0))
    assert me.numbers == ["1", "2", "16", "8"]
    assert me.solved
    me.slide("activation", "ReLU")
    assert me.numbers == ["1", "2", "2", "1"]
    assert not me.solved


def test_playground(student):
    me = student("playground")
    assert me.numbers[0] == "4"  # abs, whose I is 2 k2 exactly
    assert me.numbers[2] == "keeps it"
    me.slide("b→c", 1)
    me.slide("a→d", -1)
    assert me.numbers == ["6", "≈5.657", "breaks it"]  # -2, 1, against 4 sqrt(2)
    assert me.solved
    me.type("inequality", "I <= 2*kinf")
    assert me.numbers == ["6", "8", "keeps it"]
    assert "Your inequality holds" in me.remark
    assert "“Solved” is for the challenge" in me.remark
    me.lesson["inequality"].value = "I ≤ 2k₂"
    assert me.numbers == ["6", "≈5.657", "breaks it"]
    me.lesson["inequality"].value = "I / 2k₂ ≤ 1"
    assert "needs its *" in me.lesson.report.remark
    me.type("inequality", "I / (V - 3) < 1")
    assert "undefined" in me.remark
    me.type("inequality", "open('x', 'w')")
    assert (me.numbers, me.remark.startswith("cannot read the formula")) == ([], True)
    me.press("Reset")
    me.type("inequality", "I < 0")
    assert (me.numbers[2], me.solved) == ("breaks it", False)
    me.slide("kind", "maxmin")
    assert me.numbers == ["0", "0", "breaks it"]  # max(t, -t) + min(t, -t)


def test_playground_takes_two_functions_to_drag(student):
    me = student("playground")
    me.type("inequality", "I(max(f, g)) <= I(f)")
    assert me.numbers == ["7", "4", "breaks it"]  # -1/2, 1, -1, 1, against 1, -1
    assert faults(me.lesson.figure) == []
    g = me.window.widgets["g"].ax.transData
    me.stroke([g.transform(point) for point in [(1, -1), (1, 1)]])
    assert me.numbers == ["4", "4", "keeps it"]  # g = 1 leaves the peak of f: 0, 1, -1, 0
    me.type("inequality", "I(f) <= k2")
    assert me.remark.startswith("Use either")
    me.press("Reset")
    assert (me.numbers[0], me.window.widgets["g"].ax.get_visible()) == ("4", False)


def test_proof(student):
    me = student("proof")
    assert me.numbers == ["rejects", "0", "−1"]  # A crossing makes a kink in relu(f) alone.
    me.slide("f < 0, falling", 1)
    assert not me.solved
    me.slide("f < 0, rising", 1)
    assert (me.numbers, me.solved) == (["accepts"], True)
    assert faults(me.lesson.figure) == []


def test_one_potential_proves_the_lemma_and_each_near_it_is_shown_a_step_that_breaks_it():
    lesson = open_lesson("proof")
    for slopes in itertools.product(["3/4", 1, 2], [-1, 1, "5/4"], [0, "1/4"], ["-1/4", 0]):
        lesson.set_all(dict(zip(lesson.controls, slopes, strict=True)))
        _, *rise_and_cost = lesson.report.numbers.values()
        assert lesson.report.solved == (slopes == (1, 1, 0, 0))
        assert lesson.report.solved or rise_and_cost[0] > rise_and_cost[1]


@pytest.mark.parametrize("count", range(1, 7))
def test_the_sorting_net_is_the_least_of_its_cones(count):
    chance = random.Random(count)
    tips = [(t, Fraction(chance.randint(-4, 4), 4)) for t in chance.sample(range(-4, 5), count)]
    cones = [ivtheory.PiecewiseLinear([tip], left_slope=-1, right_slope=1) for tip in tips]
    (h,) = ivtheory.restrict(ivtheory.maxmin_network(*min_max_layers(tips)), [0], [1])
    assert h == ivtheory.minimum(*cones)


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_stays_legible_after_random_moves_and_resets(student, name):
    me, chance = student(name), random.Random(1)
    start = me.numbers
    assert not me.solved
    assert faults(me.lesson.figure) == []
    for label, control in me.lesson.controls.items():
        ax = me.window.widgets[label].ax
        if not ax.get_visible():
            continue
        for _ in range(6 if isinstance(control, Points) else 1):
            me.stroke([ax.transAxes.transform((chance.random(), chance.random())) for _ in "ab"])
    if name == "sorting":  # Its numbers only count valleys, so random tips often leave them alone.
        me.slide("activation", "ReLU")
    assert me.numbers not in (start, [])
    assert faults(me.lesson.figure) == []
    if name == "relu":
        assert Fraction(me.numbers[2]) == 2 * Fraction(me.numbers[3])
    me.press("Reset")
    assert me.numbers == start


@pytest.mark.parametrize("name", LESSONS)
def test_a_script_uses_public_names_only(name):
    public = {
        "iv": ivtheory,
        "ivtheory.lessons": ivtheory.lessons,
        "ivtheory.plots": ivtheory.plots,
    }
    for node in ast.walk(ast.parse(script_of(name).read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and "ivtheory" in node.module:
            assert {alias.name for alias in node.names} <= set(public[node.module].__all__)
        if isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_")
