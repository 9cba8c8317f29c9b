import json
import pickle
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import sympy

import ivtheory as iv
from ivtheory.claims import Conjecture
from ivtheory.formulas import parse_expression, parse_formula

WITNESS = iv.examples.spectral_witness()
ZERO = iv.Network.from_weights([[[0], [0]], [[0, 0]]])
ON_WITNESS = {
    **{"I": 8, "V": 5, "pieces": 5, "lip": 2, "width": 2, "depth": 2, "units": 4},
    **{"k1": 4, "k2": sympy.sqrt(8), "kinf": 4, "path": 4},
}


def batch_of(net):
    layers = [np.column_stack(x).astype(float)[None] for x in zip(*net.to_weights(), strict=True)]
    return iv.conjecture("I <= 0").family.batch(layers, quick=False)


@pytest.mark.parametrize(
    "text",
    [
        *ON_WITNESS,
        "I - V - lip + 0.1",
        "I / V / 3 * 2",
        "-lip**2 + 2**-depth + 2**3**2",
        "(lip - k2)**2 + (lip - k2)**3 + (lip - k2)**-2",
        "min(k2, 3, I) * max(-k2, -V) / abs(lip - k2)",
        "sqrt(k2 + sqrt(2)) - k2**k2 + (1/3)**(V/7)",
        "I**(2/3) + sqrt(units/9) + 0**0 + width**((depth - 2)/2)",
    ],
)
def test_an_enclosure_holds_the_true_value_and_is_a_point_if_that_is_rational(text):
    low = iv.conjecture(f"{text} <= 0").check(WITNESS).left
    high = iv.conjecture(f"{text} >= 0").check(WITNESS).left
    values = {name: sympy.sympify(value) for name, value in ON_WITNESS.items()}
    true = sympy.sympify(text, locals=values, rational=True)
    assert sympy.Rational(low) <= true <= sympy.Rational(high)
    assert high - low <= (0 if true.is_rational else 1e-12)
    assert parse_expression(text).floats(batch_of(WITNESS)) == pytest.approx(float(true))


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("I <= 2*k2", False),
        ("2*k2 ≥ I", False),
        ("I ≤ 2·k_inf", True),
        ("I < 2*kinf", False),
        ("I == 2*kinf", True),
        ("I^2 <= 8*k₂^2", True),
        ("I <= sqrt(8)*k2", True),
        ("I >= sqrt(8)*k2", True),
        ("I <= sqrt(8)*k2 - 1e-15", False),
        ("0.1 + 0.2 == 0.3", True),
    ],
)
def test_only_sides_that_are_apart_are_a_violation(text, holds):
    assert iv.conjecture(text).check(WITNESS).holds is holds


@pytest.mark.parametrize(
    ("text", "net"),
    [
        ("I / k2 <= 3", ZERO),
        ("k2**-1 <= 3", ZERO),
        ("min(1 / I, 5) <= 3", ZERO),
        ("sqrt(V - I) <= -1", WITNESS),
        ("1 / (k2**2 - 8) <= 0", WITNESS),
    ],
)
def test_nothing_is_asserted_where_a_formula_is_undefined(text, net):
    assert iv.conjecture(text).check(net) == []


@pytest.mark.parametrize(
    "text", ["I <= 3*k2", "3*k2 > I", "I - 3*k2 <= 0", "I/k2 < 3", "0 <= 2*(-I + 3*k2)/k2"]
)
def test_closeness_does_not_depend_on_how_a_formula_is_arranged(text):
    expected = pytest.approx(8 / 3 / 8**0.5)
    assert parse_formula(text).closeness(batch_of(WITNESS)) == expected
    assert iv.conjecture(text).check(WITNESS).ratio == expected


@pytest.mark.parametrize(
    ("text", "message", "marked"),
    [
        ("I <= 3*kinff", "did you mean kinf?", "kinff"),
        ("i <= 3*k2", "did you mean I?", "i"),
        ("I <= 3k2", "a product needs its *", "k2"),
        ("I =< 3*k2", "one of <= < >= > ==", "=<"),
        ("I <= 2,5*k2", "expected an operator", ","),
        ("V <= I <= k2", "one relation", "<="),
        ("I <= (3*k2", "or )", ""),
        ("I <= 3*", "expected a number", ""),
        ("I <= max(k2)", "two or more", "max"),
        ("I <= k2/(1 - 1)", "divides by zero", "/"),
        ("I <= sqrt(-2)", "negative number", "sqrt"),
        ("I <= 9**9**9**9", "limit on an exponent", "**"),
        ("I <= 1e400", "1e300", "1e400"),
        ("__import__('os').getcwd() <= 1", "expected a number", "__import__"),
        ("I <= \x1b[2J", "expected a number", "?"),
        ("I(f) <= 2*relu(g - 1)", "g is a function, and a number is needed", "g"),
        ("I(f) <= I(1/t)", "t is a function", "t"),
        ("I(f**2) <= 1", "f is a function", "f"),
        ("I(2*f*g) <= 1", "a product of two functions", "*"),
        ("I(net/k2) <= 2", "must be rational", "/"),
        ("I(f + sqrt(2)) <= 2", "must be rational", "+"),
        ("lip(f') <= 1", "only I and V take a derivative", "'"),
        ("I(relu(f')) <= 1", "only I and V take a derivative", "'"),
        ("I(f, g) <= 1", "one argument", "I"),
        ("I(clip(f, 1, 0)) <= 1", "reversed", "clip"),
        ("I <= k2(2)", "a product needs its *", "k2"),
        ("I <= norm(W3, 2)", "a net of depth 1 has no W3", "W3"),
        ("I <= n2", "a net of depth 1 has no n2", "n2"),
        ("I <= W1", "Take its norm", "W1"),
        ("I <= norm(W1 @ W2, 2)", "the one before it", "@"),
        ("I <= norm(W2 * W1, 2)", "norm takes layers", "*"),
        ("I <= norm(W1, 3)", "1, 2 or inf", "3"),
        ("I <= n + 1", "inside prod or sum", "n"),
        ("I <= prod(n*norm(W, 2))", "either W or n", "prod"),
        ("I <= sum(2)", "either W or n", "sum"),
        ("I(f) <= 1 if f", "a hypothesis is a comparison", "f"),
        ("I(f) <= 1 if", "expected a number", ""),
        ("I(f) <= 1 if a < 1 if b < 1", "there is one if", "if"),
        ("I(f) <= 1 and a < 1", "one relation", "and"),
        ("convex(f) <= 1", "comes after if", "convex"),
    ],
)
def test_a_typo_is_pointed_at(text, message, marked):
    with pytest.raises(iv.IVTheoryError) as refusal:
        iv.conjecture(text)
    fault, shown, marks = str(refusal.value).split("\n")
    assert message in fault
    assert shown[marks.index("^") : len(marks)] == marked


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("I <= " + "(" * 40 + "1" + ")" * 40, {}, "nested over"),
        ("I <= " + "1+" * 10**6, {}, "over the limit"),
        ("I <= 1e300**1000", {}, "bits"),
        (None, {}, "must be text"),
        ("I <= k2", {"widths": ()}, "is empty"),
        ("I <= k2", {"widths": "2,3"}, "whole numbers"),
        ("I <= k2", {"depths": range(1, 10**12)}, "over the limit of 8"),
        ("I <= k2", {"activation": "tanh"}, "piecewise linear"),
        ("I <= k2", {"activation": "maxmin", "widths": (2, 3)}, "must be even"),
        ("I <= paired", {"activation": "maxmin"}, "not defined"),
        ("I <= paired", {"widths": (40,)}, "limit on the width"),
        ("I <= path", {"skip": True}, "not defined with skip"),
        ("I <= k2", {"activation": "t*t"}, "not piecewise linear"),
        ("I <= k2", {"shape": (3, 2), "skip": True}, "one width"),
        ("I <= k2", {"shape": (3, 2), "depths": 3}, "leave those out"),
        ("I <= k2", {"shape": (2, 3, 4), "activation": "maxmin"}, "must be even"),
        ("I <= k2", {"shape": (1,) * 9}, "over the limit of 8"),
        ("I <= k2", {"biases": "none"}, "biases"),
        ("I <= k2", {"skip": "no"}, "True or False"),
        ("I <= k2", {"interval": (1, 0)}, "reversed"),
        ("I <= k2", {"interval": (10**9 - 1, 10**9)}, "length"),
        ("I(f) <= 1", {"activation": "abs"}, "says nothing of the net"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_refused(text, options, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        iv.conjecture(text, **options)


def test_the_longest_formulas_are_evaluated_or_refused():
    assert iv.conjecture("I<=" + "+".join("I" * 249)).check(WITNESS).ratio == Fraction(1, 249)
    for text in ("I**I**I <= 1", "k2**k2**(I*I) <= 1"):
        with pytest.raises(iv.LimitError, match="bits"):
            iv.conjecture(text).check(WITNESS)


@pytest.mark.parametrize(
    "options",
    [
        {"widths": (3,)},
        {"depths": (1, 3)},
        {"activation": "abs"},
        {"activation": "maxmin"},
        {"shape": (2, 3)},
        {"biases": "zero"},
        {"layers": "orthogonal"},
        {"skip": True},
    ],
)
def test_a_net_outside_the_family_is_no_counterexample(options):
    with pytest.raises(iv.IVTheoryError, match="the formula is about"):
        iv.conjecture("I <= 0", **options).check(WITNESS)


def test_a_conjecture_survives_json_and_pickle_and_has_no_truth_value():
    claim = iv.conjecture(" .5*I <=\tk2 ", widths=[4, 2], depths=2, activation="leaky_relu:1/3")
    assert claim.id == "5-I-le-k2-3cc4d794"
    for copy in (Conjecture.from_json(claim.to_json()), pickle.loads(pickle.dumps(claim))):
        assert (copy.id, copy.formula, copy.family) == (claim.id, claim.formula, claim.family)
    assert iv.Claim(claim.id, "", strategy={}, check=claim.check).id == claim.id
    with pytest.raises(iv.IVTheoryError, match="ivtheory.check"):
        bool(claim)


def test_the_exact_check_needs_only_numpy_and_flint():
    absent = ["hypothesis", "scipy", "sympy", "matplotlib", "threadpoolctl", "_multiprocessing"]
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({absent})); import ivtheory as iv;"
        "assert not iv.conjecture('I <= 2*k2').check(iv.examples.spectral_witness())"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "text", ["2*kinf - I >= 0", "I - 2*kinf <= 0", "0 <= -I + 2*kinf", "0 >= I - kinf - kinf"]
)
def test_a_side_of_zero_takes_the_subtracted_terms_so_that_a_tie_has_the_ratio_1(text):
    tie = iv.conjecture(text).check(net=WITNESS)
    assert (tie.left, tie.right, tie.ratio) == (0, 0, 1)


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("I**2 < 8*k2**2", False),
        ("k2 < sqrt(8)", False),
        ("k2 + k2 > sqrt(32)", False),
        ("k2 == 2*sqrt(2)", True),
        ("k2 <= sqrt(8 - 1e-60)", False),
        ("k2 < sqrt(8 + 1e-60)", True),
    ],
)
def test_an_irrational_tie_is_decided_where_the_squares_are_rational(text, holds):
    found = iv.conjecture(text).check(WITNESS)
    assert (found.holds, found.is_decided) == (holds, True)


@pytest.mark.parametrize("relation", ["<", "<=", "==", ">"])
def test_any_other_tie_is_called_undecided(relation):
    found = iv.conjecture(f"k2 + 1 {relation} 1 + k2").check(WITNESS)
    assert (found.holds, found.is_decided) == (True, False)
    assert "too close" in str(found)


def test_a_bound_is_a_side():
    k = iv.lipschitz_bound(WITNESS, "atomic", p=2)
    assert iv.Comparison(k**2, "==", 8).is_decided
    assert iv.Comparison(k, "<=", k).ratio == 1
    assert not iv.Comparison(k, "<", k)
    assert not iv.Comparison(k, ">=", k.value)
    assert iv.Comparison(k, "<", float("inf")).is_decided


@pytest.mark.parametrize("text", ["I - 4*kinf <= 1", "-1 - 4*kinf <= -I", "(4*kinf - I)/-1 <= 1"])
def test_the_ratio_moves_negative_terms_across(text):
    assert iv.conjecture(text).check(WITNESS).ratio == Fraction(8, 17)


def test_where_every_ratio_is_0_the_least_gap_is_the_tightest():
    check = iv.conjecture("I >= -1").check
    assert check(ZERO).closeness > check(WITNESS).closeness
    sides = [
        (1, "<=", float("inf")),
        (5, ">=", -1),
        (1, "<=", 2),
        (-1, "<=", -1),
        (2, "<=", 1),
        (1, "<=", -1),
    ]
    keys = [iv.Comparison(*three).closeness for three in sides]
    assert keys == sorted(set(keys))


HAT = iv.PiecewiseLinear([(-1, 0), (0, 1), (1, 0)])


@pytest.mark.parametrize(
    ("hypothesis", "interval", "is_met"),
    [
        ("f >= 0", None, True),
        ("f > 0", None, False),
        ("f > 0", ("-1/2", "1/2"), True),
        ("f > 0", ("-1/2", 1), False),
        ("f <= 1 - t", None, False),
        ("f <= 1 - t", ("-inf", 1), True),
        ("f == 1 - t", (0, 1), True),
        ("concave(f)", None, False),
        ("concave(f)", (-1, 1), True),
        ("increasing(f) and convex(f)", ("-inf", 0), True),
        ("0 < f(1/2) < 1 <= lip(f)", None, True),
        ("1/(I(f) - 4) > 0", None, False),
    ],
)
def test_a_hypothesis_is_read_on_the_interval(hypothesis, interval, is_met):
    claim = iv.conjecture(f"I(f') <= 0 if {hypothesis}", interval=interval)
    assert (claim.check(f=HAT) != []) is is_met


@pytest.mark.parametrize(
    "options",
    [
        {"activation": iv.PiecewiseLinear([(-1, 0.1), (1, 0)], left_slope="1/3", right_slope=-1)},
        {"activation": iv.PiecewiseLinear([(0, 2)])},
        {"shape": (3, 3), "skip": True, "biases": "zero", "layers": "orthogonal"},
        {"interval": ("1/3", float("inf"))},
    ],
)
def test_a_family_survives_json(options):
    claim = iv.conjecture("I(f(net)) <= a if a > 0", **options)
    copy = Conjecture.from_json(json.loads(json.dumps(claim.to_json())))
    assert (copy, copy.family) == (claim, claim.family)
    assert copy != iv.conjecture(claim.statement)
    if "activation" in options:
        assert copy.family.chains.nonlinearity == options["activation"]


@pytest.mark.parametrize("change", [{"skips": True}, {"widths": None}])
def test_a_saved_formula_with_a_key_too_many_or_too_few_is_refused(change):
    saved = {key: x for key, x in (iv.conjecture("I <= 1").to_json() | change).items() if x}
    with pytest.raises(iv.IVTheoryError, match="needs"):
        Conjecture.from_json(saved)
