import dataclasses
import pickle
import sys
from fractions import Fraction

import networkx
import pytest

import ivtheory as iv
from ivtheory.algebra import ABS
from ivtheory.claims import CLAIMS
from ivtheory.networks import Activation

TRUE = [name for name, claim in CLAIMS.items() if claim.expected == "true"]
FALSE = [name for name in CLAIMS if name not in TRUE]


@pytest.mark.parametrize("name", TRUE)
def test_a_true_claim_survives(name):
    result = iv.check(name, examples=40, seed=1)
    assert (result.verdict, result.examples) == ("no-counterexample", 40)
    assert result.tightest_ratio is None or 0 < result.tightest_ratio <= 1


@pytest.mark.parametrize("name", FALSE)
def test_a_false_claim_falls_to_a_small_case_that_replays(name, tmp_path):
    found = iv.check(name, seed=1).counterexample
    assert not found.comparison.holds
    if "net" in found.case:
        assert max(found.case["net"].sizes) == 2
    found.save(tmp_path / "case.json")
    assert iv.replay(tmp_path / "case.json").counterexample == found


def test_dependencies_are_acyclic_and_true():
    graph = networkx.DiGraph([(c.id, other) for c in CLAIMS.values() for other in c.depends_on])
    assert networkx.is_directed_acyclic_graph(graph)
    assert set(graph) <= set(TRUE)


@pytest.mark.parametrize("name", CLAIMS)
def test_a_built_in_claim_can_be_pickled(name):
    assert pickle.loads(pickle.dumps(CLAIMS[name])) is CLAIMS[name]


def test_an_altered_claim_is_not_pickled_as_the_original():
    altered = dataclasses.replace(CLAIMS["maximum"], strategy={}, check=dict)
    assert pickle.loads(pickle.dumps(altered)) == altered


@pytest.fixture
def sabotage(monkeypatch):
    """Give the built-in claims a faulty version of one of the library's functions."""

    def swap(true, faulty):
        for name, module in list(sys.modules.items()):
            if name.startswith(
                ("ivtheory.claims.", "ivtheory.formulas.")
            ) and true.__name__ in vars(module):
                monkeypatch.setattr(module, true.__name__, faulty)

    return swap


def falls(name):
    return iv.check(name).verdict == "counterexample"


def test_a_broken_relu_fails_lemma_4_7(monkeypatch):
    monkeypatch.setattr(iv.PiecewiseLinear, "relu", iv.PiecewiseLinear.__abs__)
    assert falls("lemma-4.7")


def test_a_broken_relu_fails_theorem_4_9(sabotage):
    def with_abs(net, *line):
        swap = {Activation: lambda node: Activation(node.parent, (ABS,))}
        nodes = [swap.get(type(node), lambda same: same)(node) for node in net.nodes]
        return iv.restrict(iv.Network(nodes), *line)

    sabotage(iv.restrict, with_abs)
    assert falls("theorem-4.9")


@pytest.mark.parametrize("kept", [0, -1])
def test_a_dropped_tail_term_fails_lemma_4_7(sabotage, kept):
    def with_one_tail(slope, interval):
        return iv.total_variation(slope) + abs(slope.values[kept])

    sabotage(iv.intrinsic_variability, with_one_tail)
    assert falls("lemma-4.7")


def test_1_99_k_fails_theorem_4_9():
    def check(**case):
        sides = CLAIMS["theorem-4.9"].check(**case)
        return iv.Comparison(sides.left, "<=", Fraction("1.99") * sides.right / 2)

    result = iv.check(dataclasses.replace(CLAIMS["theorem-4.9"], check=check))
    assert result.tightest_ratio == 2 / Fraction("1.99")
    assert result.counterexample.case["net"].sizes == (1, 1, 1, 1)


@pytest.mark.parametrize(
    "name",
    [
        "oscillation-limit",
        "alternating-radius",
        "paired-limit",
        "spectral-ceiling",
        "spectral-depth",
        "sorting",
        "min-max-universal",
        "sdp-sound",
    ],
)
def test_a_bound_that_is_slightly_low_is_caught(sabotage, name):
    def low(*arguments, **options):
        true, share = iv.lipschitz_bound(*arguments, **options), Fraction(99, 100)
        return dataclasses.replace(true, value=true.value * share, lower=true.lower * share)

    sabotage(iv.lipschitz_bound, low)
    assert falls(name)


def test_a_formula_for_the_whole_line_fails_on_an_interval(sabotage):
    sabotage(iv.least_bound, lambda f, family, interval: iv.least_bound(f, family))
    assert falls("least-bound")


def test_a_radius_that_is_slightly_large_is_caught(sabotage):
    def generous(*arguments, **options):
        true = iv.certify(*arguments, **options)
        return dataclasses.replace(true, radii=true.radii * 1.001)

    sabotage(iv.certify, generous)
    assert falls("certificate-sound")


@pytest.mark.parametrize("factor", [Fraction(101, 100), -1])
def test_a_steeper_or_flipped_classifier_fails_proposition_2_2(sabotage, factor):
    class Scaled(iv.SeparationClassifier):
        def evaluate(self, point):
            return tuple(factor * score for score in super().evaluate(point))

    sabotage(iv.SeparationClassifier, Scaled)
    assert falls("proposition-2.2")
