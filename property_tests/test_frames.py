import math
import sys
from fractions import Fraction

import numpy as np
import pytest
from bs4 import BeautifulSoup
from hypothesis import strategies as st

import ivtheory as iv
from ivtheory.bounds import Attack, Chord
from ivtheory.search import Best

NET = iv.examples.figure_2()
THIRD, TENTH = Fraction(1, 3), Fraction(1, 10)


def shown(result):
    page = BeautifulSoup(result._repr_html_(), "html.parser")
    return [[cell.text for cell in row] for row in page.find_all("tr")]


@pytest.mark.parametrize(
    "value", [THIRD, TENTH, Fraction(2), Fraction(1, 10**400), Fraction(10**400)]
)
def test_a_float_errs_on_the_safe_side_by_at_most_one_step(value):
    f, ends = iv.PiecewiseLinear([(0, 0)]), np.array([value])
    fit = type(iv.best_fit([(0, 0), (1, 1)], k=1))(value, value, f, "atomic", None, value, value)
    for above in (iv.Bound(value, value), fit):
        assert math.nextafter(float(above), 0) < value <= float(above)
    for below in (Chord(value, ends, ends), Best("I", 2, 1, value, {"net": NET})):
        assert float(below) <= value < math.nextafter(float(below), math.inf)


def test_a_bounds_columns_are_rounded_outward():
    pytest.importorskip("pandas")
    [row] = iv.Bound(THIRD, TENTH).to_frame().to_dict("records")
    assert row == {
        "value": math.nextafter(1 / 3, 1),
        "lower": math.nextafter(0.1, 0),
        "is_exact": False,
    }


def test_the_display_is_rounded_outward_too():
    assert shown(iv.Bound(THIRD, THIRD))[1] == ["0.333334", "0.333333", "True"]
    radii = np.array([2 / 3, 1 / 3, math.inf])
    assert [row[1] for row in shown(iv.Certificates(radii, radii > 0))[1:]] == [
        "0.666666",
        "0.333333",
        "inf",
    ]
    assert [row[1] for row in shown(Attack(radii, radii))[1:]] == ["0.666667", "0.333334", "inf"]


def test_a_batch_has_a_row_for_each_line_and_output():
    pytest.importorskip("pandas")
    net = iv.Network.from_weights([[[1], [-1]], [[1, 1], [3, 0]]])
    frame = iv.batch_variability(net, [[0], [0]], [[1], [2]]).to_frame()
    assert frame[["line", "output", "intrinsic", "total"]].to_numpy().tolist() == [
        [0, 0, 4, 2],
        [0, 1, 6, 3],
        [1, 0, 8, 4],
        [1, 1, 12, 6],
    ]


def test_every_result_has_the_same_columns_in_its_frame_and_its_display():
    pytest.importorskip("pandas")
    samples = np.array([[0.0], [1], [3]]), np.array([0, 1, 0])
    refuted = iv.check(
        iv.Claim("no", "no", strategy={"n": st.just(2)}, check=lambda n: iv.Comparison(n, "<=", 1))
    )
    results = [
        (iv.steepest_slope(NET), "slope", [1]),
        (iv.class_separation(*samples), "distance", [1, 1, 2]),
        (iv.fit_min_max(*samples), "radius", [0.5]),
        (iv.best_radius([(0, 0), (1, 1)]), "ceiling", [0.5]),
        (iv.least_fit_bound([(0, 0), (1, 2)], eps=0), "value", [2]),
        (Best("I", 2, 1, Fraction(4), {"net": NET}), "value", [4]),
        (refuted, "tightest_ratio", [2]),
        (refuted.counterexample, "case", ["n = 2"]),
    ]
    for result, column, expected in results:
        frame, (header, *rows) = result.to_frame(), shown(result)
        assert frame[column].tolist() == pytest.approx(expected)
        assert header[-frame.shape[1] :] == list(frame.columns)
        assert len(rows) == len(frame)


def test_the_display_is_short_keeps_text_as_text_and_needs_no_pandas(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    radii = np.arange(100_000.0)
    many = iv.Certificates(radii, radii > 0, ("<b>" * 10_000,))
    assert [row[0] for row in shown(many)[5:8]] == ["4", "…", "99995"]
    assert len(many._repr_html_()) < 3000
    assert "<b>" not in many._repr_html_()
    assert shown(Best("<i>&amp;", 2, 1, THIRD, {"net": NET}))[1][0] == "<i>&amp;"
    with pytest.raises(iv.IVTheoryError, match="pip install pandas"):
        many.to_frame()
