import itertools
import json
import math
import pickle
import subprocess
import sys
from fractions import Fraction

import hypothesis
import pytest
from hypothesis import strategies as st

import ivtheory as iv
from ivtheory import strategies
from ivtheory.algebra import slope_variability
from ivtheory.claims import Claim, Comparison
from ivtheory.search import check, replay


def conjecture(check, strategy=None, **options):
    strategy = {"n": st.integers(0, 99)} if strategy is None else strategy
    return Claim("mine", "a guess", strategy=strategy, check=check, **options)


def test_a_conjecture_is_refuted_shrunk_and_replayed(tmp_path):
    claim = conjecture(
        lambda f: Comparison(slope_variability(abs(f)), "<=", slope_variability(f)),
        strategies.functions(),
    )
    result = check(claim)
    assert (result.verdict, result.as_expected) == ("counterexample", False)
    assert len(result.counterexample.functions["f"].knots) <= 1
    result.counterexample.save(tmp_path / "mine.json")
    assert replay(tmp_path / "mine.json", claim=claim).counterexample == result.counterexample
    with pytest.raises(iv.IVTheoryError, match="no built-in claim"):
        replay(tmp_path / "mine.json")


def test_cases_are_counted_and_the_tightest_is_kept():
    result = check(conjecture(lambda n: Comparison(n, "<=", 200)))
    assert (result.examples, result.tightest_ratio) == (100, Fraction(99, 200))


def test_shrinking_is_not_counted_and_a_later_comparison_can_fail():
    result = check(conjecture(lambda n: [Comparison(0, "<=", 1), Comparison(n, "<", 7)]))
    assert result.counterexample.case == {"n": 7}
    assert result.examples < 10


def test_cases_differ_and_progress_hears_of_each():
    seen, steps = set(), []
    claim = conjecture(lambda n: seen.add(n) or Comparison(0, "<=", 1))
    assert check(claim, examples=70, progress=lambda *step: steps.append(step)).examples == 70
    assert len(seen) > 30
    assert steps[-1] == (70, 70)


def test_the_seed_alone_decides_the_cases():
    def cases(seed):
        seen = []
        claim = conjecture(
            lambda f: seen.append(f) or Comparison(0, "<", 1), strategies.functions()
        )
        check(claim, examples=20, seed=seed)
        return seen

    assert cases(1) == cases(1) != cases(2)


def raises_late(n):
    return Comparison(Fraction(1, n - 50), "<=", 1)


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        (conjecture(raises_late), r"ZeroDivisionError[^$]*n = 50"),
        (conjecture(lambda n: None), "must return Comparison"),
        (conjecture(lambda n: True), "must return Comparison"),
        (conjecture(lambda n: (1, 2)), "must return Comparison"),
        (conjecture(lambda m: []), "unexpected keyword"),
        (conjecture(lambda n: Comparison(n, "<=", 1.99 * 100)), "is the float"),
        (conjecture(lambda n: Comparison(math.nan, "<=", 1)), "is the float"),
        (conjecture(lambda n: []), "no valid case"),
        (conjecture(lambda n: hypothesis.assume(False)), "no valid case"),
        (conjecture(raises_late, st.nothing()), "no valid case"),
        (conjecture(raises_late, st.booleans().filter(lambda n: n is None)), "no valid case"),
        (conjecture(raises_late, st.just(0).map(lambda n: 1 / n)), "search raised ZeroDivision"),
    ],
)
def test_a_search_that_goes_wrong_has_no_verdict(claim, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        check(claim)


def test_a_check_that_changes_its_mind_has_no_verdict():
    calls = itertools.count()
    with pytest.raises(iv.IVTheoryError, match="two results"):
        check(conjecture(lambda n: Comparison(int(next(calls) == 3), "<=", 0)))


def test_a_search_leaves_no_files_and_changes_no_settings(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import os, hypothesis, ivtheory as iv\n"
        "hypothesis.settings.register_profile('mine', phases=[], max_examples=1)\n"
        "hypothesis.settings.load_profile('mine')\n"
        "def home(): return hypothesis.configuration.storage_directory(intent_to_write=False)\n"
        "def state(): return repr(hypothesis.settings()), getattr(home(), 'path', home())\n"
        "before = state()\n"
        "short = lambda word: iv.Comparison(len(word), '<', 2)\n"
        "claim = iv.Claim('short', '', strategy=hypothesis.strategies.text(), check=short)\n"
        "assert iv.check(claim).counterexample.case == {'word': '00'}\n"
        "assert state() == before\n"
    )
    subprocess.run([sys.executable, "mine.py"], cwd=tmp_path, check=True)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.py"]


@pytest.mark.parametrize(
    ("left", "relation", "right", "holds"),
    [
        (1, "<=", 1, True),
        (1, "<", 1, False),
        (1 + Fraction(1, 10**400), "<=", 1, False),
        (2, "<=", (1, 2), True),
        ((3, 4), "<=", (1, 2), False),
        ((1, 3), ">=", (2, 4), True),
        ((1, 2), ">", (2, 4), False),
        ((1, 3), "==", (2, 4), True),
        ((1, 2), "==", (3, 4), False),
        ((3, 4), "==", (1, 2), False),
        (10**400, "<", math.inf, True),
    ],
)
def test_a_comparison_fails_only_when_its_sides_are_apart(left, relation, right, holds):
    assert Comparison(left, relation, right).holds is holds
    assert bool(Comparison(left, relation, right)) is holds


def test_a_result_is_true_only_if_the_claim_survives(tmp_path):
    assert check("lemma-4.7", examples=5)
    refuted = check("relu-preserves")
    assert not refuted
    assert refuted.counterexample
    refuted.counterexample.save(tmp_path / "case.json")
    assert not replay(tmp_path / "case.json")
    assert pickle.loads(pickle.dumps(refuted)) == refuted


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Comparison(1, "=", 1), "relation"),
        (lambda: Comparison((2, 1), "<=", 1), "enclosure"),
        (lambda: Comparison(1, "<=", 1, labels="ab"), "pair of strings"),
        (lambda: Comparison(1, "<=", 1, functions={"f": 1}), "PiecewiseLinear"),
        (lambda: Claim("a/b", "", strategy={}, check=abs), "id="),
        (lambda: conjecture(abs, {"f": strategies.functions}), "call it"),
        (lambda: conjecture(abs, expected=True), "expected="),
        (lambda: conjecture(None), "check="),
        (lambda: check("lemma-4.7", examples=0), "examples=0"),
        (lambda: check("lemma-4.7", seed=-1), "seed=-1"),
        (lambda: check("lemma-4.7", seconds=0), "seconds=0"),
        (lambda: check("lemma-4.7", seconds=math.nan), "seconds=nan"),
        (lambda: check("lemma-4.7", start={"f": 1}), "must be a list of cases"),
        (lambda: check("lemma-4.7", start=[{"g": 1}]), r"start\[0\] does not fit"),
        (lambda: check("spectral-lim"), "Did you mean spectral-limit"),
        (lambda: check(3), "must be a Claim"),
    ],
)
def test_bad_arguments_are_named(make, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        make()


def test_every_kind_of_value_survives_a_file(tmp_path):
    value = [
        (None, True, "1/3", 7, 10**5000, Fraction(1, 3), 0.1, -math.inf),
        {"rational": iv.PiecewiseLinear([(0, 3)], left_slope=2, right_slope=2)},
        iv.examples.figure_4(),
    ]
    claim = conjecture(lambda x: Comparison(1, "<=", 0), {"x": st.builds(lambda: value)})
    check(claim).counterexample.save(tmp_path / "case.json")
    restored = replay(tmp_path / "case.json", claim=claim).counterexample.case["x"]
    assert restored == value
    assert list(map(type, restored[0])) == list(map(type, value[0]))


def test_a_value_that_cannot_be_saved_is_refused(tmp_path):
    found = check(conjecture(lambda x: Comparison(1, "<=", 0), st.just({1}))).counterexample
    with pytest.raises(iv.IVTheoryError, match="cannot save"):
        found.save(tmp_path / "case.json")
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def maxmin_document(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "case.json"
    net = iv.maxmin_network([[[1], [-1]], [[1, 0]]])
    start = [{"net": net, "point": [0], "direction": [1]}]
    check("maxmin-limit", start=start).counterexample.save(path)
    return json.loads(path.read_text())


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d: d.update(claim="theorem-4.9"), "needs a ReLU chain"),
        (lambda d: d["case"].update(direction=[5]), "norm is 1"),
        (lambda d: d["case"].update(point=[{"real": "1"}]), "no value that a case can hold"),
        (lambda d: d["case"].update(net=3), "must be a Network"),
        (lambda d: d["case"].pop("point"), "does not fit"),
        (lambda d: d.pop("case"), 'needs "claim"'),
        (lambda d: d.update(version=2), "version 2"),
    ],
)
def test_an_edited_case_is_no_counterexample(maxmin_document, tmp_path, edit, message):
    document = json.loads(json.dumps(maxmin_document))
    edit(document)
    (tmp_path / "case.json").write_text(json.dumps(document))
    with pytest.raises(iv.IVTheoryError, match=message):
        replay(tmp_path / "case.json")


def test_a_replay_reports_the_case_as_it_was_before_the_check_changed_it(tmp_path):
    lists = {"x": st.lists(st.integers(0, 9), min_size=2)}
    claim = conjecture(lambda x: Comparison(x.pop(), "<=", 8), lists)
    found = check(claim).counterexample
    found.save(tmp_path / "case.json")
    assert replay(tmp_path / "case.json", claim=claim).counterexample.case == found.case
