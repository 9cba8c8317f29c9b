import random
from dataclasses import replace

import pytest
import sympy as sp

from proofs.symbolic import prover, steps
from proofs.symbolic.prover import (
    NotProvedError,
    Step,
    absolute,
    certifies,
    equal,
    gate,
    maximum,
    prove,
    relu,
)
from proofs.symbolic.steps import STEPS, A, B, N, P, V, a, b, first, last, r, s, t, v, w, x, y


def claiming(name, *goals):
    return name, replace(STEPS[name], goals=goals)


def without_hypothesis(name, position):
    kept = list(STEPS[name].hypotheses)
    del kept[position]
    return name, replace(STEPS[name], hypotheses=tuple(kept))


FALSE_VARIANTS = [
    claiming("triangle", v * absolute(a) + w * absolute(b) - absolute(v * a + w * b)),
    claiming("triangle", -STEPS["triangle"].goals[0]),
    claiming("chord", steps.relu_chord - steps.chord),
    claiming("chord", steps.chord - steps.relu_chord),
    without_hypothesis("chord", 0),
    *(without_hypothesis("invariant-step", position) for position in range(3)),
    *(without_hypothesis("invariant-end", position) for position in range(2)),
    claiming("invariant-end", (B + absolute(r)) - (A + absolute(s))),
    claiming("clamp", *equal(b - relu(b - a - relu(t - a)), maximum(a, t))),
    claiming("four-forms", *equal(steps.right_slope - steps.left_slope, v * w)),
    claiming("four-forms", *equal(steps.left_slope + steps.right_slope, absolute(v * w))),
    claiming("unit-step", (P + relu(x)) + N - (V + absolute(x))),
    claiming("paired-budget", maximum(P, N) - V),
    claiming("paired-budget", 3 * maximum(P, N) - (V + absolute(first) + absolute(last))),
    claiming("column-norm", steps.COLUMN.norm(sp.oo) ** 2 - steps.COLUMN.norm(2) ** 2),
    *(claiming("spectral-norms", steps.stretch_slack(W, 1)) for W in steps.SPECTRAL_WEIGHTS),
    claiming(
        "spectral-slopes", *equal(steps.spectral_network(), steps.with_slopes((-2, -1, 0, 0, 1)))
    ),
    claiming(
        "spectral-gap",
        4 * steps.spectral_bound_squared - steps.intrinsic(steps.SPECTRAL_SLOPES) ** 2,
    ),
]


def value(expression, point):
    if not expression.args:
        return point.get(expression, expression)
    parts = [value(part, point) for part in expression.args]
    if expression.func == gate:
        return parts[1] if parts[0] > 0 else sp.S.Zero
    return expression.func(*parts)


def admissible_points(step):
    symbols = sorted(sp.Tuple(*step.goals, *step.hypotheses).free_symbols, key=str)
    rng = random.Random(0)
    for _ in range(5000):
        point = {symbol: sp.Integer(rng.randint(-2, 2)) for symbol in symbols}
        if all(value(hypothesis, point) >= 0 for hypothesis in step.hypotheses):
            yield point


@pytest.mark.parametrize("name", STEPS)
def test_step_is_proved_and_its_hypotheses_can_be_met(name):
    cases = prove(STEPS[name])
    assert cases
    assert all(certifies(case.certificate, case.facts, case.target) for case in cases)
    assert next(admissible_points(STEPS[name]), None) is not None


@pytest.mark.parametrize("variant", [pytest.param(step, id=name) for name, step in FALSE_VARIANTS])
def test_false_variant_is_false_and_is_rejected(variant):
    points = admissible_points(variant)
    assert any(value(goal, point) < 0 for point in points for goal in variant.goals)
    with pytest.raises(NotProvedError):
        prove(variant)


def test_every_step_has_a_false_variant():
    assert {name for name, _ in FALSE_VARIANTS} == set(STEPS)


def test_certificates_are_exact_and_nonnegative():
    assert certifies({(0,): sp.Integer(2), (0, 1): sp.S.Half}, (x, y), 2 * x + x * y / 2)
    assert not certifies({(0,): sp.Integer(-1)}, (x,), -x)
    assert not certifies({(0,): sp.Float(1)}, (x,), x)
    assert not certifies({(0,): sp.S.One}, (x,), x - sp.Rational(1, 10**30))


def test_a_failure_below_float_precision_is_rejected():
    with pytest.raises(NotProvedError):
        prove(Step(goals=(absolute(t) - sp.Rational(1, 10**30),)))


def test_the_linear_program_is_not_trusted(monkeypatch):
    monkeypatch.setattr(prover, "_suggest", lambda *_: {(0,): sp.S.One})
    with pytest.raises(NotProvedError):
        prove(Step(hypotheses=(x,), goals=(y,)))
