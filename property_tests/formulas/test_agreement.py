"""Random formulas: their float values, their exact ones, and a direct use of the algebra."""

import math
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from random import Random

import numpy as np
import pytest

import ivtheory as iv
from ivtheory.algebra import IDENTITY, clamp
from ivtheory.formulas import family_for, parse_expression, written

SOFT = "relu(t - 1) - relu(-t - 1)"
NUMBERS = [Fraction(x) for x in ("1", "-1", "2", "1/2", "0", "1/3", "-3/2")]


def random_number(random, names):
    if "a" in names and random.random() < 0.3:
        return "a", lambda case: case["a"]
    number = random.choice(NUMBERS)
    return f"({number})", lambda case: number


def random_function(random, names, depth):
    """Text, and how to build the same function with no formula."""
    free = [name for name in names if name != "a"]
    if not depth:
        name = random.choice([*free * 4, "t"])
        return name, lambda case: case[name]
    (x, first), (y, second) = (
        random_function(random, names, random.randrange(depth)) for _ in "xy"
    )
    (k, number), outer = random_number(random, names), random.choice(free)
    text, build = random.choice(
        [
            (f"({x} + {y})", lambda f, g, *_: f + g),
            (f"({x} - {k}*{y})", lambda f, g, n, _: f - n * g),
            (f"({k} - {x}/2)", lambda f, g, n, _: n - f / 2),
            (f"relu({x} + {k})", lambda f, g, n, _: (f + n).relu()),
            (f"abs({x})", lambda f, *_: abs(f)),
            (f"max({x}, {y})", lambda f, g, *_: iv.maximum(f, g)),
            (f"min({x}, {k}, -{y})", lambda f, g, n, _: iv.minimum(f, n, -g)),
            (f"clip({x}, -1, 1/2)", lambda f, *_: clamp((-1, "1/2")).compose(f)),
            (f"{outer}({x})", lambda f, g, n, case: case[outer].compose(f)),
        ]
    )
    return text, lambda case: build(first(case), second(case), number(case), case)


def measured(name, f, interval):
    """By chords between the knots, so that it shares nothing with the formulas' own measures."""
    low, high = interval or (-math.inf, math.inf)
    inside = [t for t in f.knots if low < t < high]
    first = low if low > -math.inf else min([*inside, high, 0]) - 1
    places = [first, *inside, high if high < math.inf else max([*inside, first]) + 1]
    slopes = [(f(b) - f(a)) / (b - a) for a, b in pairwise(places)]
    jumps = sum(abs(b - a) for a, b in pairwise(slopes))
    return {
        "I": abs(slopes[0]) + jumps + abs(slopes[-1]),
        "V": jumps,
        "pieces": len(slopes),
        "lip": max(map(abs, slopes)),
        "left": slopes[0],
        "right": slopes[-1],
    }[name]


def walked(family, random, count):
    """Cases as the annealer meets them: drawn, and then moved about."""
    generator = np.random.default_rng(random.getrandbits(32))
    start = random.choice(family.starts()[:12])
    population = family.draw(start, generator, count)
    with np.errstate(all="ignore"):
        for _ in range(steps := random.choice([0, 5, 20])):
            population = family.moved(start, population, generator, 0.1)
    if steps and family.chains and family.chains.layers == "any":
        # A move may line two knots up but for rounding. On a grid, a tie is exact or is none.
        layers = len(start.shape) + 1
        population[:layers] = [np.round(layer * 4096) / 4096 for layer in population[:layers]]
    cases = [family.case([array[index] for array in population]) for index in range(count)]
    return family.batch(population, quick=not start.has_ties and not steps), cases


FAMILIES = [
    (("f",), {}),
    (("f", "g", "a"), {}),
    (("f", "g", "h"), {"interval": (-1, 2)}),
    (("f", "a"), {"interval": (Fraction(1, 3), math.inf)}),
    (("net",), {"activation": SOFT}),
    (("net",), {"activation": "maxmin", "skip": True, "depths": 3}),
    (("net",), {"biases": "zero", "activation": "abs", "interval": (-math.inf, 1)}),
    (("net",), {"shape": (9, 9), "skip": True}),
    (("net", "f", "a"), {"shape": (3, 2), "activation": "leaky_relu:-1/2"}),
]


@pytest.mark.parametrize(("names", "options"), FAMILIES, ids=str)
def test_floats_agree_with_exact_values_and_those_with_the_algebra(names, options):
    random, called, total = Random(str(names) + str(options)), 0, 0
    for _ in range(12):
        text, build = random_function(random, names, random.randrange(4))
        measures = ("I", "V", "pieces", "lip", "left", "right")
        expressions = [parse_expression(f"{name}({text})") for name in measures]
        everything = parse_expression(f"I({text}) + I({' + '.join(names)})")
        family = family_for(everything, **options)
        rewritten = parse_expression(written(expressions[0].term)).term.function
        batch, cases = walked(family, random, 5)
        estimates = [expression.floats(batch) for expression in expressions]
        for index, case in enumerate(cases):
            member, given = family.member(case), {**case, "t": IDENTITY}
            if "net" in case:
                given["net"] = iv.restrict(case["net"], [0], [1])[0]
            f = build(given)
            assert member.function(rewritten) == f
            for name, expression, floats in zip(measures, expressions, estimates, strict=True):
                exact = member.value(expression.term)
                assert exact.low == exact.high == measured(name, f, options.get("interval"))
                total += 1
                # Floats take a bend that is only rounding for none, and so may count fewer pieces.
                is_rounding = name == "pieces" and any(
                    abs(a - b) < 1e-12 * max(1, abs(a)) for a, b in pairwise(f.slopes)
                )
                if not np.isnan(floats[index]) and not is_rounding:
                    called += 1
                    assert floats[index] == pytest.approx(float(exact.low), 1e-7, 1e-11), expression
    assert called > 0.9 * total


def random_hypothesis(random, names):
    (x, _), (y, _) = (random_function(random, names, random.randrange(2)) for _ in "xy")
    relation = random.choice(["<=", "<", ">=", ">", "=="])
    shape = random.choice(["convex", "concave", "increasing", "decreasing"])
    return random.choice([f"{shape}({x})", f"{x} {relation} {y}", f"lip({x}) {relation} V({y})"])


@pytest.mark.parametrize("interval", [None, (-1, 1)])
def test_floats_and_exact_arithmetic_agree_on_which_cases_meet_a_hypothesis(interval):
    random, verdicts = Random(0), []
    plain = family_for(parse_expression("I(f + g + a)"), interval=interval)
    for _ in range(60):
        hypotheses = parse_expression(f"1 if {random_hypothesis(random, 'fga')}").hypotheses
        generator, start = (
            np.random.default_rng(len(verdicts)),
            plain.starts()[random.choice([0, 2])],
        )
        population = plain.draw(start, generator, 8)
        with np.errstate(all="ignore"):
            shortfalls = plain.batch(population).shortfall(hypotheses)
        for index, shortfall in enumerate(shortfalls):
            member = plain.member(plain.case([array[index] for array in population]))
            verdicts.append(member.meets(hypotheses))
            assert verdicts[-1] == (shortfall == 0), written(hypotheses[0])
    assert 0.1 < np.mean(verdicts) < 0.9


@pytest.mark.parametrize(
    "activation",
    ["relu", "leaky_relu:-1.5", "clip:-1,1", "maxmin", "max(2*t, 1 - t) + relu(t - 3)"],
)
def test_the_quantities_of_layers_agree(activation):
    names = ["k1", "k2", "kinf", "path", "width", "depth", "units", "n2", "prod(n + 1)"]
    names += ["paired"] * (activation != "maxmin") + ["sum(norm(W, 1)**2)", "norm(W3 @ b2, inf)"]
    names += ["I", "V", "pieces", "lip", "left", "right", "net(1/2)", "norm(W3 @ W2 @ W1, 2)"]
    family = family_for(parse_expression("I"), shape=(4, 2, 4), activation=activation)
    for seed in range(4):
        batch, cases = walked(family, Random(seed), 4)
        members = list(map(family.member, cases))
        found = {name: parse_expression(name).floats(batch) for name in names}
        for name, floats in found.items():
            exact = [float(member.value(parse_expression(name).term).low) for member in members]
            assert floats == pytest.approx(exact, 1e-8, 1e-12), name
        weights, biases = ([x.astype(float) for x in part] for part in cases[0]["net"].to_weights())
        assert [found[name][0] for name in ("n2", "prod(n + 1)")] == [2, 75]
        for name, expected in [
            ("sum(norm(W, 1)**2)", sum(np.linalg.norm(weight, 1) ** 2 for weight in weights)),
            ("norm(W3 @ b2, inf)", np.abs(weights[2] @ biases[1]).max()),
            ("norm(W3 @ W2 @ W1, 2)", np.linalg.norm(reduce(np.dot, weights[2::-1]), 2)),
        ]:
            assert found[name][0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("hypotheses", "options"),
    [
        ("convex(f) and pieces(f) >= 1", {}),
        ("concave(f) and decreasing(f) and f <= 1/3", {}),
        ("increasing(f) and lip(f) <= 1/3 and right(f) == 0", {}),
        ("f >= g and g >= 0 and 1/3 <= a <= 1/2", {}),
        ("concave(f) and f >= 0 and convex(g) and g <= f", {"interval": (0, 1)}),
        ("abs(f) <= 1/2", {}),
        ("f >= t and b == 7", {"interval": (5, 6)}),
        ("k2 == 1 and sum(norm(W, 2)) == 3", {"layers": "orthogonal", "shape": (3, 2)}),
        ("net(0) == 0 and V == abs(right - left)", {"biases": "zero"}),
    ],
)
def test_every_case_meets_what_is_met_by_construction(hypotheses, options):
    expression = parse_expression(f"1 if {hypotheses}")
    family = family_for(expression, **options)
    for seed in range(6):
        batch, cases = walked(family, Random(seed), 6)
        assert all(family.member(case).meets(expression.hypotheses) for case in cases)
        assert np.isfinite(expression.floats(batch)).mean() > 0.8


@pytest.mark.parametrize("quick", [True, False])
def test_knots_that_nearly_cancel_get_no_wrong_value(quick):
    layers = [np.array([[[1.0, 1], [-1, -1 + 1e-11]]]), np.array([[[1.0, -1, 0]]])]
    for text in ("I", "I(1*net)"):
        expression = parse_expression(text)
        (found,) = expression.floats(family_for(expression).batch(layers, quick=quick))
        assert np.isnan(found) or found == pytest.approx(4)
