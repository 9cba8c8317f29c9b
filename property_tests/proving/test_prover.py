"""What the prover proves, what it refutes, and what it must leave alone."""

import math
import time
from fractions import Fraction
from random import Random

import pytest
from hypothesis import given, settings, strategies as st

import ivtheory as iv
from ivtheory.claims import CLAIMS, LITERATURE
from ivtheory.claims.catalogue._facts import fact_comparisons
from ivtheory.proving import Effort, Proof, Unproved, approach, facts_for, prove, proved_bound
from property_tests.formulas.sharp import SHARP, at_share
from property_tests.proving.random_inequalities import sides

SOFT = "relu(t - 1) - relu(-t - 1)"


@pytest.mark.parametrize("row", SHARP, ids=lambda row: f"{row[0]} to {row[1]}")
def test_a_sharp_inequality_is_proved_at_its_constant_and_refuted_below(settle, row):
    assert isinstance(settle(at_share(row, Fraction(97, 100))), dict)
    assert isinstance(settle(at_share(row, 1)), dict if row[2] is None else Proof)


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("I(a*f + b*g) <= abs(a)*I(f) + abs(b)*I(g)", "I(a*f + b*g) <= a*I(f) + b*I(g)"),
        ("I(a*f) == a*I(f) if a >= 0", "I(a*f) == a*I(f) if a <= 0"),
        ("I(clip(f, a, b)) <= I(f)", "I(abs(f - a)) <= I(f)"),
        ("I(max(f, a*f)) <= I(f) if 0 <= a <= 1", "I(max(f, a*f)) <= I(f) if -0.1 <= a <= 1"),
        ("I(max(f, a*f)) <= a*I(f) if a >= 1", "I(max(f, a*f)) <= a*I(f) if a >= 0.9"),
        ("I(max(f, a*f)) <= (1 - a)*I(f) if a <= 0", "I(max(f, a*f)) <= (1 - a)*I(f) if a <= 0.1"),
        (
            "V(a*f + (1 - a)*g) <= a*V(f) + (1 - a)*V(g) if 0 <= a <= 1",
            "V(a*f + (1 - a)*g) <= a*V(f) + (1 - a)*V(g) if 0 <= a <= 2",
        ),
        ("2*lip(f) <= I(f)", "2.01*lip(f) <= I(f)"),
        ("lip(max(f, g)) <= max(lip(f), lip(g))", "lip(max(f, g)) <= min(lip(f), lip(g))"),
        ("lip(relu(f)) <= 1 if lip(f) <= 1", "lip(relu(f)) <= 1 if lip(f) >= 1"),
        ("V(f) == right(f) - left(f) if convex(f)", "V(f) == right(f) - left(f) if increasing(f)"),
        ("I(f) == 2*lip(f) if increasing(f) and convex(f)", "I(f) == 2*lip(f) if increasing(f)"),
        ("I(relu(f)) == I(f) if f >= 0", "I(relu(f)) == I(f) if f <= 0"),
        ("I(max(f, g)) == I(f) if f >= g", "I(max(f, g)) == I(f) if f >= g - 1"),
        ("I(relu(f))/I(f) < 1.01", "I(relu(f))/I(f) < 1"),
        ("I(relu(f)) < I(f) + 1", "I(relu(f)) < 2*I(f)"),
        ("I(relu(f - t)) <= I(f) + 2", "I(relu(f - t)) <= I(f) + 1.9"),
        ("I(abs(f)) <= sqrt(5)*I(f)", "I(abs(f)) <= sqrt(3.999)*I(f)"),
        ("I(relu(f)) <= 1.0000000001*I(f)", "I(relu(f)) <= 0.9999999999*I(f)"),
        ("I(abs(f)) <= 1e30*I(f)", "I(abs(f)) <= 1e30*V(f)"),
        ("I(g(h(f))) <= I(g)*I(h)*I(f)/4", "I(g(f)) <= I(g)*I(f)/3"),
        ("pieces(g(f)) <= pieces(g)*pieces(f)", "pieces(g(f)) <= pieces(g) + pieces(f)"),
        ("V <= 2*kinf", "V <= 1.9*kinf"),
        ("I/kinf <= 2", "I/k2 <= 2"),
        ("I <= 2*sqrt(k1*kinf)", "I <= 1.9*sqrt(k1*kinf)"),
        ("I(relu(net)) <= 2*prod(norm(W, inf))", "I <= 2*prod(norm(W, 2))"),
        ("I <= 2 if kinf <= 1", "I <= 2 if k2 <= 1"),
        ("pieces <= 125", "pieces <= 124"),
    ],
)
def test_it_proves_a_true_formula_and_not_its_false_neighbour(settle, true, false):
    assert isinstance(settle(true), Proof)
    assert not isinstance(settle(false), Proof)


@pytest.mark.parametrize(
    ("text", "options", "covers"),
    [
        ("I <= 3*kinf", {}, "any width and depth"),
        ("I <= 2*2**depth*kinf", {"activation": SOFT}, "any width and depth"),
        ("I <= 8*kinf", {"activation": SOFT, "depths": 2}, "depth 2 and any width"),
        ("I <= 2*2**depth*kinf", {"activation": "maxmin"}, "any width and depth"),
        ("I <= 2*sqrt(2)*k2", {"shape": (2, 2)}, "shape 1-2-2-1"),
        ("I <= 8*k2", {}, "depth 1, 2 or 3 and width 2, 3 or 4"),
        ("lip <= 1", {"layers": "orthogonal"}, "orthogonal layers"),
        ("I <= 6*kinf", {"activation": SOFT, "depths": 2}, None),
        ("I <= 2*kinf", {"skip": True}, None),
        ("I <= 2", {"layers": "orthogonal"}, None),
        ("abs(left + right) <= path", {"depths": 1, "interval": (0, 1)}, None),
        ("I(g(f)) <= I(g)*I(f)/2", {"interval": (0, 1)}, None),
    ],
)
def test_a_proof_says_for_which_nets_it_holds(settle, text, options, covers):
    found = settle(text, **options)
    assert isinstance(found, Unproved) if covers is None else covers in found.covers


def test_every_true_statement_from_the_literature_is_proved():
    for claim in LITERATURE.values():
        found = prove(claim.formula, claim.family, Effort(math.inf))
        assert isinstance(found, Proof) == (claim.expected == "true"), claim.id


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"depths": 1},
        {"depths": 1, "interval": (0, 1)},
        {"activation": "maxmin"},
        {"activation": "leaky_relu:-1/3"},
        {"activation": "2*clip(t, 0, 1) - t/2"},
        {"activation": "abs", "skip": True},
        {"layers": "orthogonal"},
    ],
    ids=str,
)
def test_every_fact_belongs_to_a_true_claim_and_holds_on_random_cases(options):
    text = "left + right(g(f)) <= I(max(a*f + t, net, 1)) + I(abs(min(f, g))) + norm(W2 @ W1, 1)"
    claim = iv.conjecture(text, **options)
    for fact in facts_for(claim.formula, claim.family, 1):
        assert CLAIMS[fact.claim].expected == "true"

    @settings(max_examples=8)
    @given(st.fixed_dictionaries(claim.strategy))
    def holds(case):
        assert [x for x in fact_comparisons(None, claim.formula, claim.family, case) if not x] == []

    holds()


@pytest.mark.parametrize("seed", range(10))
def test_random_cases_never_pass_a_proved_bound(seed):
    smaller, larger = sides(seed, ("I", "V", "lip"))
    random = Random(seed)
    claim = iv.conjecture(f"({smaller}) / ({larger} + I(f) + I(g)) <= 0")
    steps = approach(claim.formula.left, claim.family, time.monotonic() + 600)
    upper = next(proved_bound(step) for step in steps if isinstance(step, Proof))
    for _ in range(40):
        case = {
            name: iv.PiecewiseLinear(
                [(t, random.randint(-2, 2)) for t in range(4)], right_slope=random.randint(-1, 1)
            )
            for name in "fg"
        }
        found = claim.check(**case)
        assert found == [] or found.left <= upper


def test_lemma_4_7s_proof_is_one_line(settle):
    proof = settle("I(relu(f)) <= I(f)")
    assert str(proof).startswith("Let the potential be f' where f <= 0, and 0 elsewhere.")
    assert "\n" not in str(proof)
    assert r"$f'$ where $f\le 0$" in proof.latex()


def test_a_program_that_is_too_large_is_refused_before_it_is_built():
    terms = " + ".join(f"I(max(f + {k}*g, h + {k}))" for k in range(1, 7))
    claim = iv.conjecture(f"{terms} <= 30*(I(f) + I(g) + I(h))")
    found = prove(claim.formula, claim.family, Effort(math.inf, most_conditions=1000))
    assert found.reason == "limit"
    assert "limit is 1,000" in found.detail
    assert prove(claim.formula, claim.family, Effort(0)).reason == "limit"


def test_the_cases_of_a_written_proof_do_not_overlap(settle):
    lines = str(settle("I(relu(a*b*f)) <= abs(a*b)*I(f)")).splitlines()
    assert lines[::2] == [
        "Where a >= 0 and b >= 0; or where a <= 0 and b <= 0:",
        "Where a >= 0 and b <= 0; or where a <= 0 and b >= 0:",
    ]
    assert "|c| <= 0" not in str(settle("I(clip(f, b, b + abs(c))) <= I(f)"))
