from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import ivtheory as iv
from ivtheory.algebra import ABS, IDENTITY, clamp
from ivtheory.synthesis import exact_function, parse_expression, parse_interval, sample_expression

T = IDENTITY


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("abs(t)", ABS),
        ("f(x) = |x|", ABS),
        ("max(t, 2*t - 1)", iv.maximum(T, 2 * T - 1)),
        ("ReLU(2t − 0.1)/3", (2 * T - Fraction(1, 10)).relu() / 3),
        ("||t| - 1|", abs(ABS - 1)),
        ("-2^2 * t**1 + 2^-1 - 2^3^2", -4 * T + Fraction(1, 2) - 512),
        ("1 - 2 - 3 + t/2/4", T / 8 - 4),
        ("clip(t, -1, 1e1)", clamp((-1, 10))),
        ("2(t + 1) * min(3, 4)", 6 * T + 6),
        ("7", 0 * T + 7),
        ("t*t", None),
        ("pi*t", None),
        ("1/t", None),
    ],
)
def test_exact_meaning(text, expected):
    assert exact_function(parse_expression(text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "at its end"),
        ("abs(t", r"expected '\)'"),
        ("t + x", "one variable"),
        ("sine(t)", "did you mean sin"),
        ("max(t)", "2 or more arguments"),
        ("t / (1 - 1)", "divides by zero"),
        ("0^-1", "divides by zero"),
        ("1/2t", "could mean either"),
        ("e^2t", "could mean either"),
        ("0,5*t", "at ','"),
        ("__import__('os')", "the functions are"),
        ("t.real", "at '.'"),
        ("9^9^9", "exponent"),
        ("(9^9999)^9999", "bits"),
        ("1e99999", "exponent"),
        ("(" * 60 + "t" + ")" * 60, "nested"),
        ("t+" * 6000, "letters"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(text, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        parse_expression(text)


def test_doubling_knots_are_stopped(monkeypatch):
    monkeypatch.setattr("ivtheory.syntax._function.MAX_WORK", 2_000)
    with pytest.raises(iv.LimitError, match="knots"):
        exact_function(parse_expression("abs(2*" * 40 + "t" + "-1)" * 40))


def joined(parts):
    def combine(form, operation):
        return st.builds(
            lambda a, b: (form.format(a[0], b[0]), operation(a[1], b[1])), parts, parts
        )

    return st.one_of(
        combine("({} - {})", lambda f, g: f - g),
        combine("max({}, {})", iv.maximum),
        combine("min({},{})", iv.minimum),
        combine("(-|{}| + 3*{}/2)", lambda f, g: 3 * g / 2 - abs(f)),
    )


@settings(max_examples=60)
@given(st.recursive(st.sampled_from([("t", T), ("2", 0 * T + 2), ("-.5", 0 * T - 0.5)]), joined))
def test_text_means_the_function_that_was_built_beside_it(case):
    text, expected = case
    assert exact_function(parse_expression(text)) == expected


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("sin(3*t) + t^2/4", lambda t: np.sin(3 * t) + t**2 / 4),
        ("(t - 0.1)^3", lambda t: (t - 0.1) ** 3),
        ("sqrt(abs(t - 0.3))", lambda t: np.sqrt(abs(t - 0.3))),
        (
            "5 * min(exp(t), 1/(t + 2), cos(t))",
            lambda t: 5 * np.min([np.exp(t), 1 / (t + 2), np.cos(t)], 0),
        ),
        ("exp(-(300*(t - 0.217))^2)", lambda t: np.exp(-((300 * (t - 0.217)) ** 2))),
        ("sigmoid(4t) * atan(t) - 2^t", lambda t: np.arctan(t) / (1 + np.exp(-4 * t)) - 2**t),
        ("tan(t) * tanh(t) + log(t + 2)", lambda t: np.tan(t) * np.tanh(t) + np.log(t + 2)),
        ("sinh(t) - cosh(2t) / pi", lambda t: np.sinh(t) - np.cosh(2 * t) / np.pi),
    ],
)
def test_a_fit_holds_between_the_samples(text, function):
    eps = Fraction(1, 5)
    sampling = sample_expression(parse_expression(text), (Fraction(-1), Fraction(1)), eps=eps)
    grid = np.linspace(-1, 1, 100_001)
    chords = iv.PiecewiseLinear(sampling.points).sample(grid)
    assert abs(chords - function(grid)).max() <= sampling.gap
    fit = sampling.least_fit_bound("atomic", eps)
    assert abs(fit.function.sample(grid) - function(grid)).max() <= fit.error <= eps
    assert 0.99 * fit.value < fit.lower < fit.value


def test_the_enclosure_holds_a_known_optimum():
    # The cheapest fit to t^2 on [-1, 1] leaves each end along a tangent of slope 2 - sqrt(8 eps).
    eps = Fraction(1, 8)
    sampling = sample_expression(parse_expression("t^2"), (Fraction(-1), Fraction(1)), eps=eps)
    fit = sampling.least_fit_bound("maxmin", eps)
    assert fit.lower <= 1 <= fit.value < 1.001
    closest = sampling.best_fit("maxmin", Fraction(1))
    assert closest.lower <= eps <= closest.value < 0.1252


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1/(t - 0.3)", "pole"),
        ("atan(1/(t - 0.3))", "pole"),
        ("log(t)", "undefined"),
        ("exp(exp(exp(9 + t)))", "too large"),
    ],
)
def test_what_cannot_be_proved_is_refused(text, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        sample_expression(parse_expression(text), (Fraction(0), Fraction(1)), eps=Fraction(1))


def test_irrational_ends_are_rounded_outward():
    assert parse_interval("-pi", "e") == (
        Fraction("-3.14159265359"),
        Fraction("2.71828182846"),
        True,
    )
    assert parse_interval("1/3", "inf") == (Fraction(1, 3), np.inf, False)
