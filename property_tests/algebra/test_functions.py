import copy
import math
import pickle
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
import sympy
from hypothesis import given, settings, strategies as st

import ivtheory as iv
from ivtheory.algebra import _pieces

numbers = st.builds(Fraction, st.integers(-6, 6), st.integers(1, 3))
functions = st.builds(
    iv.PiecewiseLinear,
    st.dictionaries(numbers, numbers, min_size=1, max_size=5).map(dict.items),
    left_slope=numbers | st.just(0),
    right_slope=numbers | st.just(0),
)
ABS = iv.PiecewiseLinear([(0, 0)], left_slope=-1, right_slope=1)


def probes(*parts):
    knots = sorted({Fraction(0), *(knot for part in parts for knot in part.knots)})
    ends = [knots[0] - 1000, knots[0] - 1, knots[-1] + 1, knots[-1] + 1000]
    return sorted([*knots, *((a + b) / 2 for a, b in pairwise(knots)), *ends])


def is_canonical(f):
    return all(a < b for a, b in pairwise(f.knots)) and all(a != b for a, b in pairwise(f.slopes))


@given(functions, functions, numbers)
def test_every_operation_acts_pointwise_and_stays_canonical(f, g, c):
    cases = [
        (f + g, lambda t: f(t) + g(t)),
        (f - g, lambda t: f(t) - g(t)),
        (c - f, lambda t: c - f(t)),
        (c * f, lambda t: c * f(t)),
        (f / 3, lambda t: f(t) / 3),
        (abs(f), lambda t: abs(f(t))),
        (f.relu(), lambda t: max(f(t), 0)),
        (f.compose(g), lambda t: f(g(t))),
        (iv.maximum(f, g, c), lambda t: max(f(t), g(t), c)),
        (iv.minimum(f, g), lambda t: min(f(t), g(t))),
    ]
    for result, expected in cases:
        assert is_canonical(result)
        assert all(result(t) == expected(t) for t in probes(f, g, result))


@given(functions, functions)
def test_equal_functions_are_equal_and_hash_alike(f, g):
    again = (f + g) - g
    assert again == f
    assert hash(again) == hash(f)
    assert f + 1 != f
    assert pickle.loads(pickle.dumps(f)) == copy.deepcopy(f) == f
    assert eval(repr(f), {"PiecewiseLinear": iv.PiecewiseLinear}) == f


def test_an_affine_function_has_no_knots_but_keeps_its_height():
    line = iv.PiecewiseLinear([(2, 5), (0, 1), (1, 3), (1, 3)], left_slope=2, right_slope=2)
    assert (line.knots, line.values, line.slopes, line(0)) == ((), (), (2,), 1)
    assert len({line, line + 1, line + 0}) == 2


def test_functions_are_immutable():
    with pytest.raises(AttributeError, match="immutable"):
        ABS.knots = (1,)


@given(functions)
def test_zeros_are_exactly_where_the_function_vanishes(f):
    zeros = f.zeros()
    assert all(a[1] < b[0] for a, b in pairwise(zeros))
    for t in probes(f, abs(f)):
        assert (f(t) == 0) == any(low <= t <= high for low, high in zeros)


@given(functions, numbers, numbers)
def test_variation_of_the_slope_is_that_of_the_chords(f, a, b):
    for interval in [None, *([(a, b), (a, math.inf), (-math.inf, b)] if a < b else [])]:
        low, high = interval or (-math.inf, math.inf)
        points = sorted(t for t in {*probes(f), a, b} if low <= t <= high)
        chords = [(f(v) - f(u)) / (v - u) for u, v in pairwise(points)]
        jumps = sum(abs(v - u) for u, v in pairwise(chords))
        assert iv.total_variation(f.derivative(), interval=interval) == jumps
        ends = abs(chords[0]) + abs(chords[-1])
        assert iv.intrinsic_variability(f.derivative(), interval=interval) == jumps + ends


def test_variation_of_the_function_itself():
    assert iv.total_variation(ABS) == iv.intrinsic_variability(ABS) == math.inf
    assert iv.total_variation(ABS, interval=(-1, 2)) == 3
    assert iv.intrinsic_variability(ABS, interval=(-1, 2)) == 6
    assert iv.intrinsic_variability(ABS.relu() * 0 + 3) == 6
    assert iv.total_variation(iv.minimum(ABS, 1), interval=("-inf", 0)) == 1


def test_the_derivative_has_no_value_at_a_knot():
    assert ABS.derivative() == iv.StepFunction([-3, 0], [-1, -1, 1])
    assert ABS.derivative()("1/3") == 1
    with pytest.raises(iv.IVTheoryError, match="jumps from -1 to 1"):
        ABS.derivative()(0)


@given(functions)
def test_sampling_agrees_with_exact_values(f):
    t = np.array([float(t) for t in probes(f)])
    assert f.sample(t) == pytest.approx([float(f(x)) for x in t], abs=1e-12)


def test_sampling_is_not_spoiled_by_far_knots():
    f = iv.PiecewiseLinear([(-(10**400), -(10**400)), (10**30, 10**30)])
    assert f.sample([[0.25, math.inf]]).tolist() == [[0.25, 1e30]]


def test_a_sum_of_many_functions_costs_n_log_n(monkeypatch):
    handled = []
    add = _pieces.add

    def counting(terms):
        handled.extend(len(term.slopes) for term in terms)
        return add(terms)

    monkeypatch.setattr(_pieces, "add", counting)
    count = 2000
    total = sum(iv.PiecewiseLinear([(j, 0)], right_slope=1) for j in range(count))
    assert total.slopes == tuple(range(count + 1))
    assert sum(handled) < 4 * count * math.log2(count)


@settings(max_examples=40)
@given(functions)
def test_round_trip_through_sympy(f):
    t = sympy.Symbol("t", real=True)
    expression = f.to_sympy()
    assert iv.PiecewiseLinear.from_sympy(expression) == f
    assert all(expression.subs(t, x) == f(x) for x in f.knots)


def test_sympy_forms():
    x = sympy.Symbol("x", real=True)
    read = iv.PiecewiseLinear.from_sympy
    assert read(sympy.Abs(x)) == read(sympy.Max(x, -x)) == read(-sympy.Min(x, -x)) == ABS
    tent = sympy.Piecewise((1 - abs(x), (x > -1) & (x < 1)), (0, True))
    assert read(tent) == read(sympy.Piecewise((0, abs(x) >= 1), (1 - abs(x), True)))
    assert read(tent) == (1 - ABS).relu()
    assert read(0.1 * x).slopes == (Fraction(0.1),)
    refusals = {
        x**2: "not piecewise linear",
        x * abs(x): "not piecewise linear",
        sympy.pi * x: "rational",
        x + sympy.Symbol("y"): "one symbol",
        sympy.Piecewise((0, x < 0), (1, True)): "jumps at t = 0",
        sympy.Piecewise((1, sympy.Eq(x, 2)), (0, True)): "jumps at t = 2",
        sympy.Piecewise((x, x > 0)): "no value",
    }
    for expression, message in refusals.items():
        with pytest.raises(iv.IVTheoryError, match=message):
            read(expression)


def test_a_sympy_spline_on_its_interval():
    t, read = sympy.Symbol("t"), iv.PiecewiseLinear.from_sympy
    spline = sympy.interpolating_spline(1, t, [0, 1, 3, 4], [0, 2, 1, 5])
    assert read(spline, interval=(0, 4)) == iv.PiecewiseLinear([(0, 0), (1, 2), (3, 1), (4, 5)])
    assert read(spline, interval=(2, 3)) == iv.PiecewiseLinear([(2, 1.5), (3, 1)])
    for interval in None, (0, 5):
        with pytest.raises(iv.IVTheoryError, match=r"no value.*interval="):
            read(spline, interval=interval)
    with pytest.raises(iv.IVTheoryError, match=r"jumps at t = 3.*rounding error"):
        read(sympy.Piecewise((0.1 * t, t < 3), (0.3, True)))
    with pytest.raises(iv.IVTheoryError, match=r"must be continuous$"):
        read(sympy.Piecewise((0.1 * t, t < 3), (0.4, True)))


def test_terms_may_jump_if_their_total_does_not():
    x = sympy.Symbol("x", real=True)
    read, step = iv.PiecewiseLinear.from_sympy, sympy.Heaviside
    assert read(x * step(x)) == read(x * step(x, 1) * step(x + 1)) == (ABS + read(x)) / 2
    assert read(x * sympy.sign(x)) == read(abs(x) * abs(sympy.sign(x + abs(x) + 1))) == ABS
    assert read(step(x) + step(-x)) == read(sympy.Max(step(x, 1), step(-x, 1))) == ABS * 0 + 1
    inner = sympy.Piecewise((x, x > -1))
    assert read(sympy.Piecewise((inner, x > 0), (-x, True), evaluate=False)) == ABS
    refusals = {
        x * step(x - 1): "jumps at t = 1",
        step(x, 0) + step(-x, 0): "jumps at t = 0",
        x * step(x, sympy.nan): "no value at t = 0",
        x * x * step(x): "not piecewise linear",
        x * (x + 1) * step(x): "not piecewise linear",
    }
    for expression, message in refusals.items():
        with pytest.raises(iv.IVTheoryError, match=message):
            read(expression)


@settings(max_examples=25)
@given(functions, functions, numbers)
def test_two_halves_that_meet_make_one_function(f, g, cut):
    t, g = sympy.Symbol("t", real=True), g - g(cut) + f(cut)
    halves = f.to_sympy() * sympy.Heaviside(cut - t) + g.to_sympy() * sympy.Heaviside(t - cut)
    whole = iv.PiecewiseLinear.from_sympy(halves)
    assert all(whole(x) == (f if x < cut else g)(x) for x in probes(f, g, whole))


def test_long_functions_print_briefly():
    f = iv.PiecewiseLinear([(j, j % 2) for j in range(1000)] + [(10**5000, 1)])
    assert "more" in repr(f)
    assert r"\vdots" in f._repr_latex_()
    assert r"-t & t \le 0" in ABS._repr_latex_()


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([], "at least one point"),
        ([(1, 2), (1, 3)], "two values, 2 and 3, are given at t = 1"),
        ([(1, 2, 3)], "must be a pair"),
        ([(0, math.nan)], "must be finite"),
        (5, "list of pairs"),
        (np.array(5), "list of pairs"),
    ],
)
def test_bad_points_are_refused(points, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        iv.PiecewiseLinear(points)
