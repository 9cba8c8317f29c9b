import math
import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, strategies as st
from hypothesis.extra import numpy as arrays

import ivtheory as iv
from ivtheory.algebra import slope_variability
from ivtheory.search import _hypothesis, shrink
from ivtheory.search._shape_moves import compose
from ivtheory.search._table_moves import Edit
from ivtheory.strategies import (
    along_lines,
    functions,
    graph_networks,
    intervals,
    matrices,
    networks,
    rationals,
)

WITNESS = iv.Network.from_weights(
    [[[1], [-1]], [[1, 1], [-1, 1]], [[1, 1]]], [[-1, 0], [-1, 1], [0]]
)
ON_A_LINE = {"net": WITNESS, "point": [0], "direction": [-1]}


def claim_on(strategy, check):
    return iv.Claim("mine", "a guess", strategy=strategy, check=check)


def seen_by(strategy, score, **options):
    """Every value that a search checks, as it climbs a score that never breaks the claim."""
    seen = []

    def check(x):
        seen.append(x)
        return iv.Comparison(score(x), "<=", 10**200)

    iv.check(claim_on({"x": strategy}, check), **options)
    return seen


def weights_of(net):
    return [x for layer in net.to_weights()[0] for x in layer.flat]


def spectral(net, point, direction):
    k = iv.lipschitz_bound(net, p=2)
    h = iv.restrict(net, point, direction)[0]
    return iv.Comparison(slope_variability(h), "<=", (2 * k.lower, 2 * k.value))


def non_negative(net):
    weights, biases = net.to_weights()
    return iv.Network.from_weights([abs(layer) for layer in weights], biases)


def test_a_climb_reaches_what_chance_does_not():
    def hardy(xs):
        means = [Fraction(sum(xs[:n]), n) for n in range(1, len(xs) + 1)]
        return iv.Comparison(
            sum(m * m for m in means), "<=", Fraction("1.85") * sum(x * x for x in xs)
        )

    result = iv.check(
        claim_on(st.lists(st.integers(1, 1000), min_size=2, max_size=8), hardy), examples=5000
    )
    assert not result
    assert result.examples == result.spent["random"] + result.spent["climbed"]
    assert result.spent["climbed"] > result.spent["random"] >= 100


@pytest.mark.parametrize(
    ("strategy", "score", "inside"),
    [
        (rationals().filter(lambda x: x < 5), lambda x: x, lambda x: x < 5),
        (rationals().map(lambda x: 1 / (1 + x * x)), lambda x: x, lambda x: 0 < x <= 1),
        (
            st.integers(0, 10**6).map(lambda n: 2 * n),
            lambda n: n,
            lambda n: n % 2 == 0 and n <= 2e6,
        ),
        (st.floats(0, 1, exclude_max=True), Fraction, lambda x: 0 <= x < 1),
        (
            matrices(max_size=3, numbers=st.sampled_from([1, -2])),
            lambda rows: sum(map(sum, rows)),
            lambda rows: max(len(rows), len(rows[0])) <= 3 and set(np.ravel(rows)) <= {1, -2},
        ),
        (
            matrices(numbers=st.shared(st.integers(0, 99))),
            lambda rows: rows[0][0] - rows[-1][-1] + len(rows),
            lambda rows: len(set(np.ravel(rows))) == 1,
        ),
        (
            functions(max_knots=3).filter(lambda f: f(0) > 0),
            lambda f: len(f.knots) - f(0),
            lambda f: len(f.knots) <= 3 and f(0) > 0,
        ),
        (
            networks(max_width=2, min_width=2, max_hidden_layers=2).map(non_negative),
            lambda net: len(weights_of(net)) - min(weights_of(net)),
            lambda net: min(weights_of(net)) >= 0 and net.sizes[1:] in [(2, 2, 1), (2, 2, 2, 2, 1)],
        ),
    ],
)
def test_a_climb_stays_within_the_strategy(strategy, score, inside):
    assert all(map(inside, seen_by(strategy, score, examples=300)))


def test_assume_keeps_a_climb_from_a_false_counterexample():
    def check(x):
        assume(x < 3)
        return iv.Comparison(x, "<=", 3)

    result = iv.check(claim_on(rationals(), check), examples=400)
    assert result
    assert result.spent["rejected"]
    assert 2.9 < result.tightest.case["x"] == result.tightest.comparison.left < 3


@pytest.mark.parametrize(
    ("strategy", "value"),
    [
        (networks(), iv.examples.figure_4()),
        (networks(activation="maxmin"), iv.maxmin_network([[[0.1], [7]], [[1, "1/3"]]])),
        (networks(weights=st.sampled_from([1, -1]), biases=st.integers(-5, 5)), WITNESS),
        (networks().map(non_negative), non_negative(WITNESS)),
        (networks().filter(lambda net: net == WITNESS), WITNESS),
        (graph_networks() | networks(), WITNESS),
        (along_lines(networks(), p=2), ON_A_LINE),
        (functions(), iv.PiecewiseLinear([("1/7", 3), (10**30, 0)], left_slope=5)),
        (intervals(), (-math.inf, Fraction(22, 7))),
        (matrices(numbers=rationals().map(abs)), np.array([[1, 17], [0, 0.25]])),
        (st.lists(st.tuples(st.integers(), st.booleans(), st.floats())), [(12345, True, 0.3)] * 9),
        (st.integers(0, 10**6).map(lambda n: Fraction(n, 10)), Fraction(123457, 10)),
        (
            st.fixed_dictionaries({"a": st.sampled_from("xyz"), "b": rationals()}),
            {"a": "y", "b": 77},
        ),
    ],
)
def test_the_first_case_is_the_one_given(strategy, value):
    (seen,) = seen_by(strategy, lambda _: 1, examples=1, start=[{"x": value}])
    np.testing.assert_equal(seen, value)


def test_a_search_resumes_from_its_tightest_case_through_any_map():
    cubes = matrices().map(lambda rows: [[x**3 + 1 for x in row] for row in rows])
    claim = claim_on({"rows": cubes}, lambda rows: iv.Comparison(len(rows), "<=", 9))
    first = iv.check(claim, examples=30).tightest
    assert iv.check(claim, examples=1, seed=1, start=[first.case]).tightest == first


def test_a_given_case_is_climbed_from():
    far = Fraction(777_777)
    claim = claim_on(
        rationals(),
        lambda x: iv.Comparison(max(0, 1 - abs(x / far - 1) * 10), "<", Fraction(99, 100)),
    )
    assert iv.check(claim, examples=150)
    assert not iv.check(claim, examples=150, start=[far * Fraction(95, 100)])


def test_a_given_case_outside_the_strategy_is_no_counterexample():
    shallow = claim_on(along_lines(networks(max_hidden_layers=1), p=2), spectral)
    with pytest.raises(iv.IVTheoryError, match="may be outside its hypotheses"):
        iv.check(shallow, start=[ON_A_LINE])
    result = iv.check(claim_on(st.integers(0, 9), lambda n: iv.Comparison(n, "<", 99)), start=[50])
    assert result.tightest.case == {"n": 9}
    assert "could not be made to draw start[0]" in str(result)


def test_shrinking_drops_inputs_units_and_layers():
    first = [[1, 0.01, 0], [-1, 0, 0.02], [0, 0, 0], [0.01, 0.01, 0]]
    inner = [[1.03, 1, 0.05, 0], [-1, 0.98, 0, 0.01], [0, 0, 0, 0]]
    net = iv.Network.from_weights(
        [first, inner, [[1.1, 1, 0.01]], [[7.3]]], [[-1, 0, -3, 0], [-1, 1, 2], [0.4], [9.1]]
    )
    case = {"net": net, "point": [0.2, 3, 1], "direction": [1, 0, 0]}
    found = shrink(claim_on(along_lines(networks(), p=2), spectral), case)
    assert found.case["net"].sizes == WITNESS.sizes
    assert set(weights_of(found.case["net"])) <= {-1, 0, 1}


@pytest.mark.parametrize(
    ("strategy", "holds", "least"),
    [
        (st.integers(), lambda n: n < 12345, 12345),
        (st.floats(), lambda x: not x >= 2.5, 3.0),
        (st.lists(st.integers(0, 9)), lambda xs: xs.count(7) < 2, [7, 7]),
        (st.binary(), lambda data: len(data) < 3, bytes(3)),
        (st.fractions(0, 1), lambda x: x.denominator < 3, Fraction(1, 3)),
        (st.sets(st.integers(0, 50)), lambda xs: len(xs) < 3, {0, 1, 2}),
        (arrays.arrays(np.int8, 1), lambda a: a[0] < 9, [9]),
        (st.recursive(st.booleans(), st.lists), lambda x: not isinstance(x, list), []),
        (matrices(), lambda rows: len(rows) < 2 or rows[1][0] <= 0, [[0], [1]]),
    ],
)
def test_any_strategy_is_searched_and_shrunk(strategy, holds, least):
    result = iv.check(claim_on({"x": strategy}, lambda x: iv.Comparison(int(holds(x)), "==", 1)))
    np.testing.assert_equal(result.counterexample.case["x"], least)


def test_a_check_may_draw_change_its_case_and_use_global_generators():
    def check(rows, data):
        rows.clear()
        luck = random.randrange(99) + np.random.randint(99)
        return iv.Comparison(data.draw(st.integers(0, 999)) + luck, "<", 900)

    state = random.getstate()
    result = iv.check(claim_on({"rows": matrices(), "data": st.data()}, check))
    assert result.counterexample.case["rows"] == [[0]]
    assert result.counterexample.comparison.left == 900
    assert random.getstate() == state


def test_a_timed_search_is_repeated_by_its_count():
    claim = claim_on(functions(), lambda f: iv.Comparison(f(1), "<=", abs(f(1)) + abs(f(0)) + 1))
    steps = []
    timed = iv.check(claim, seconds=0.5, seed=3, progress=lambda *step: steps.append(step))
    assert timed.seconds >= 0.5
    assert steps[-1] == (1, 1)
    assert iv.check(claim, examples=timed.examples, seed=3) == timed


@pytest.mark.usefixtures("local_constants")
def test_constants_in_other_modules_do_not_change_the_cases(tmp_path, monkeypatch):
    before = seen_by(st.integers(), abs, examples=150)
    (tmp_path / "constants.py").write_text(f"NUMBERS = {list(range(7001, 7099))}")
    monkeypatch.syspath_prepend(tmp_path)
    __import__("constants")
    assert seen_by(st.integers(), abs, examples=150) == before


@pytest.mark.parametrize("seed", range(3))
def test_hypothesis_finishes_the_shrinking_of_plain_strategies(seed):
    lists = {"xs": st.lists(st.integers(-1000, 1000)), "word": st.text("ab", min_size=1)}
    claim = claim_on(lists, lambda xs, word: iv.Comparison(sum(xs), "<=", 1200))
    assert iv.check(claim, seed=seed).counterexample.case == {"xs": [201, 1000], "word": "a"}


def test_a_change_inside_hypothesis_is_not_blamed_on_the_claim(monkeypatch):
    _hypothesis._require_known_internals.cache_clear()
    monkeypatch.setattr(_hypothesis, "BuildContext", lambda data: None)
    with pytest.raises(iv.IVTheoryError, match="parts of Hypothesis that differ"):
        iv.check(claim_on(st.integers(), lambda n: iv.Comparison(n, "==", n)))


def test_composing_a_zigzag_with_itself_multiplies_its_pieces():
    nets, found = networks(), set()
    zigzag = iv.Network.from_weights([[[1], [1], [-1]], [[1.5, -1, 1]]], [[0, -1, 2], [0]])
    for seed in range(60):
        edit = Edit(nets, list(nets.tables_of(zigzag)), random.Random(seed))
        compose(edit)
        found.add(len(iv.restrict(nets.build(edit.tables), [0], [1])[0].slopes))
    assert {16, 64} <= found
