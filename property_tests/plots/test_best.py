from dataclasses import replace
from fractions import Fraction

from ivtheory.plots import plot_best
from ivtheory.search import Best


def test_a_proved_upper_bound_is_drawn_where_there_is_one():
    narrow = Best("k2", width=2, depth=1, value=Fraction(1), case={})
    values, example = plot_best([narrow, replace(narrow, width=3, value=2, upper=5)]).axes
    assert [line.get_xydata().tolist() for line in values.lines] == [[[2, 1], [3, 2]], [[3, 5]]]
    assert "at most 5" in " ".join(example.get_title("left").split())
