import math
from fractions import Fraction

import pytest
from hypothesis import strategies as st

import ivtheory as iv
from ivtheory.claims import Claim, Comparison
from ivtheory.plots import new_figure, plot_counterexample
from ivtheory.search import Counterexample, check
from property_tests.plots.legibility import faults, words

ABS = iv.PiecewiseLinear([(0, 0)], left_slope=-1, right_slope=1)
WIDE = iv.Network.from_weights([[[1, 2], [3, 4]], [[1, 1]]])
BROKEN = Comparison(2, "<=", 1)


def found(case, comparison=BROKEN, statement="it holds"):
    claim = Claim("mine", statement, strategy=st.just(case), check=lambda **_: comparison)
    return Counterexample(claim, case, comparison)


def test_a_users_conjecture_gets_both_sides_and_its_function():
    def flat(f):
        return Comparison(iv.total_variation(f.derivative()), "==", 0, labels=("V", "none"))

    result = check(Claim("flat", "V = 0", strategy={"f": st.just(ABS)}, check=flat))
    figure = plot_counterexample(result)
    expected = {
        "False: “V = 0”",
        "A counterexample to flat: here V ≠ none",
        "I(f′) = 1 + 2 + 1 = 4",
    }
    assert expected <= set(words(figure))
    assert [bar.get_width() for bar in figure.axes[0].patches] == [1, 0]


@pytest.mark.parametrize(
    ("counterexample", "expected"),
    [
        (found({"n": 7, "word": "$x^$"}, statement="$\\no$ " * 80), "n = 7"),
        (found({}), "2"),
        (found({"W": [[1, Fraction(1, 3)], [0, -2], [5, 5]]}), "1/3"),
        (found({"W": [[i - j for i in range(12)] for j in range(12)]}), "W: 12 × 12"),
        (found({"net": WIDE}), "2-2-1"),
        (found({"net": iv.Network.from_weights([[[10**400]], [[1]]])}), "1-1-1"),
        (found({"net": WIDE, "point": [0, 1], "direction": [1, 0]}), "direction = [1, 0]"),
        (found({name: ABS * size for size, name in enumerate("abcde")}), "I(e′) = 4 + 8 + 4 = 16"),
        (found({"f": ABS * 10**400}, Comparison(10**400, "<", -math.inf)), "−∞"),
        (
            found(
                {"n": 1},
                Comparison(
                    Fraction(1, 3) + Fraction(1, 10**30), "<=", Fraction(1, 3) + Fraction(1, 10**40)
                ),
            ),
            "more",
        ),
        (found({"n": 1}, Comparison(2, "<=", (1, Fraction(3, 2)))), "≈1.5"),
    ],
)
def test_any_case_is_drawn_legibly(counterexample, expected):
    figure = plot_counterexample(counterexample)
    assert any(expected in text for text in words(figure))
    assert faults(figure) == []


def test_draws_on_given_axes():
    figure = new_figure(size=(10, 7))
    case = found({"net": iv.examples.figure_2(), "h": ABS})
    assert plot_counterexample(case, ax=figure.add_subplot()) is figure
    assert "I(h′) = 1 + 2 + 1 = 4" in words(figure)
    assert faults(figure) == []


def test_refuses_when_there_is_nothing_to_draw():
    with pytest.raises(iv.IVTheoryError, match="no counterexample to lemma-4.7"):
        plot_counterexample(check("lemma-4.7", examples=2))
    with pytest.raises(iv.IVTheoryError, match="what check or replay returns"):
        plot_counterexample("lemma-4.7")


def test_a_formula_is_drawn_with_the_measures_that_it_uses():
    claim, case = iv.conjecture("pieces*lip <= kinf/2"), {"net": iv.examples.figure_2()}
    shown = words(plot_counterexample(Counterexample(claim, case, claim.check(**case))))
    assert {"pieces(h) = 2, lip(h) = 1", "steepest"} <= set(shown)
    assert not [text for text in shown if "I" in text or "jumps" in text]
