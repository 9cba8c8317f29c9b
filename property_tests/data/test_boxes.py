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


NETWORK = """(vnnlib-version <2.0>)
(declare-network f
  (declare-input image float32 [2, 1])
  (declare-input speed Real [])
  (declare-hidden H float32 [3] "relu (1); out")
  (declare-output Y float32 [1,2]))
(assert (and (>= image[0,0] -0.1) (<= (* 3 image [0, 0]) 1)))
(assert (== image[1, 0] 2.0))
"""


def test_version_2(read):
    rest = "(assert (<= (* -1.0 speed) 0)) (assert (> 7 (+ speed 2))) (assert (!= Y[0,1] H[2]))"
    assert read(NETWORK + rest) == [[*BOX[0], 0], [*BOX[1], 5]]


def test_a_tensor_is_flattened_row_by_row(read):
    fixed = (f"(assert (== X[{i},{j}] {3 * i + j}))" for j in range(3) for i in range(2))
    assert read("(declare-network f (declare-input X Real [2,3]))" + "".join(fixed))[0] == [
        *range(6)
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<2.0>", "<3.0>", "version '<3.0>'"),
        ("[2, 1]", "[999999999, 1]", r"image\[2, 0\] has no lower limit"),
        ("image[1, 0]", "image[2, 0]", r"line 8 .* has the shape \[2, 1\]"),
        ("image[1, 0]", "image[1]", "has the shape"),
        ("image[1, 0]", "image[-1, 0]", "no name like"),
        ("(* 3 ", "(* image[0,0] ", "one input with a number"),
        ("==", "!=", "one input with a number"),
        ("Real []", 'Real [] "v"', "ONNX names"),
        ("speed", "image", "each tensor once"),
        ("(assert (==", "(declare-network g (equal-to f)) (assert (==", "second network"),
    ],
)
def test_refusals_of_version_2(read, old, new, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        read(NETWORK.replace(old, new))


def test_a_box_outside_a_models_own_limits_is_refused(tmp_path):
    path = tmp_path / "speed.nnet"
    path.write_text("1,1,1,1,\n1,1,\n0,\n100,\n1200,\n650,0,\n1100,1,\n2200,\n0,\n")
    net = iv.load_network(path)
    for box in (0.45, 0.5), (0, 100), (1300, 1400):
        with pytest.raises(iv.IVTheoryError, match="own limits of 100 to 1200"):
            iv.lipschitz_bound(net, "exact", box=box)
    for box in (200, 300), (0, 101):
        assert iv.lipschitz_bound(net, "exact", box=box).value == 2
