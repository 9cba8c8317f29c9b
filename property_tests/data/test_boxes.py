import gzip
from fractions import Fraction

import pytest

import ivtheory as iv
from ivtheory.data import load_box

DECLARED = "(declare-const X_0 Real) (declare-const X_1 Real)\n(declare-const Y_0 Real)\n"
SECOND = "(assert (>= X_1 2)) (assert (<= X_1 2.0))\n"
BOX = [[Fraction(-1, 10), 2], [Fraction(1, 3), 2]]


@pytest.fixture
def read(tmp_path):
    def load(content):
        path = tmp_path / "property.vnnlib"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [side.tolist() for side in load_box(path)]

    return load


@pytest.mark.parametrize(
    "conditions",
    [
        "(assert (>= X_0 -0.1)) ; a comment (\n(assert (<= X_0 (/ 1 3)))" + SECOND,
        "(assert (< (- 1e-1) X_0 1/3)) (assert (= X_1 2)) (assert (<= X_0 7)) (check-sat)",
        "(assert (and (<= -0.1 X_0) (>= 1/3 X_0) (>= Y_0 (* 2 Y_0))))" + SECOND,
        "(assert (or (and (<= -0.1 X_0 1/3) (<= Y_0 0)) (and (<= -0.1 X_0 1/3))))" + SECOND,
    ],
)
def test_spellings_of_one_box(read, conditions):
    text = DECLARED + conditions
    for content in (text, text.replace("\n", "\r\n").encode("utf-16")):
        assert read(content) == BOX
    assert read(gzip.compress(text.encode())) == BOX


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ("(assert (<= X_0 1))", "X_0 has no lower limit"),
        ("(assert (<= 1 X_0 0))", "X_0 must be at least 1 and at most 0"),
        ("(assert (or (<= 0 X_0 1) (<= 2 X_0 3)))", "line 4 allows a choice of boxes"),
        ("(assert (or (<= 0 X_0 1) (<= Y_0 3)))", "choice of boxes"),
        ("(assert (<= X_0 X_1))", "one input with a number"),
        ("(assert (<= Y_0 X_0))", "one input with a number"),
        ("(assert (<= (+ X_0 X_1) 1))", "one input with a number"),
        ("(assert (not (<= X_0 1)))", "one input with a number"),
        ("(assert (<= X_0 (/ 1 0)))", "one input with a number"),
        ("(assert (<= X_0 0,5))", "limit on line 4"),
        ("(assert (<= X_2 1))", "'X_2', which is not declared"),
        ("(assert (<= 0 X_0 1)) (declare-const X_3 Real)", "does not declare X_2"),
        ("(assert (<= X_0 1)", "never closes"),
        ("(assert (<= X_0 1)))", "outside all brackets"),
        ("(declare-network f)", "line 4 must be"),
        ("(" * 10_000, "deep"),
    ],
)
def test_anything_but_one_box_is_refused(read, conditions, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        read(DECLARED + SECOND + conditions)


def test_acas_xu(reference):
    low, high = load_box(reference / "more" / "acasxu_prop_1.vnnlib")
    assert (low[0], high[0], high[4]) == tuple(map(Fraction, ("0.6", "0.679857769", "-0.45")))
