import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.spatial.distance import cdist

import ivtheory as iv
from ivtheory.linalg import RationalArray
from ivtheory.separation import SeparationClassifier

COUNT = 80


def normal(generator, width=4):
    return generator.normal(size=(COUNT, width))


def steps(generator):
    return generator.integers(0, 6, (COUNT, 4))


DATA = {
    "bytes": lambda g: g.choice([0, 0, 0, 3, 252, 253, 255], (COUNT, 12)).astype(np.uint8),
    "pixels": lambda g: g.choice([0, 0, 1, 2, 253, 254, 255], (COUNT, 5)) / 255,
    "integers": lambda g: steps(g) * 1000 - 7,
    "past 2^53": lambda g: steps(g) + 2**60,
    "all one float": lambda g: steps(g).astype(object) + 10**50,
    "normal": normal,
    "float32": lambda g: normal(g).astype(np.float32),
    "rounded tenths": lambda g: steps(g) * 0.1,
    "exact tenths": lambda g: steps(g).astype(object) * Fraction(1, 10) + Fraction(1, 3),
    "far from 0": lambda g: normal(g) + 1e13,
    "huge": lambda g: normal(g) * 1e306,
    "subnormal": lambda g: normal(g) * 1e-321,
    "mixed scales": lambda g: normal(g) * 10.0 ** g.choice([-300, -30, 0, 290], (COUNT, 1)),
    "one flat column": lambda g: np.column_stack([np.ones(COUNT), normal(g, 1) * 1e-200]),
    "all equal": lambda g: np.full((COUNT, 2), 0.3),
}


@pytest.mark.parametrize("p", [1, 2, 3, math.inf])
@pytest.mark.parametrize("kind", DATA)
def test_it_finds_the_true_nearest_and_rounds_its_distance_correctly(kind, p):
    generator = np.random.default_rng(0)
    inputs, labels = DATA[kind](generator), generator.integers(0, 3, COUNT)
    result = iv.class_separation(inputs, labels, p=p)
    integers, denominator = RationalArray.of(inputs).integers
    power = 1 if p == math.inf else p
    for row, (distance, nearest) in enumerate(zip(result.distances, result.nearest, strict=True)):
        sizes = abs(integers - integers[row])
        powers = sizes.max(axis=1) if p == math.inf else (sizes**p).sum(axis=1)
        assert labels[nearest] != labels[row]
        assert powers[nearest] == powers[labels != labels[row]].min()
        below, above = (
            (Fraction(distance) + Fraction(math.nextafter(distance, end))) / 2 * denominator
            for end in (0, math.inf)
        )
        assert below**power <= powers[nearest] <= above**power
        assert (result.least * denominator) ** power <= powers[nearest]


@pytest.mark.parametrize("p", [1, 1.5, 2, 7.25, math.inf])
def test_many_blocks_agree_with_scipy(p):
    generator = np.random.default_rng(1)
    inputs = generator.normal(size=(600, 6)) if p % 1 else generator.random((600, 200)) ** 4
    inputs *= np.geomspace(1, 0.01, inputs.shape[1])
    labels = generator.choice(["cat", "dog", "eel"], 600)
    calls = []
    result = iv.class_separation(inputs, labels, p=p, progress=lambda *call: calls.append(call))
    table = cdist(inputs, inputs, "minkowski", p=p)
    table[labels[:, None] == labels] = np.inf
    assert (result.nearest == table.argmin(axis=1)).all()
    assert result.distances == pytest.approx(table.min(axis=1), rel=1e-13)
    assert result.percentile(5) == pytest.approx(np.percentile(result.distances, 5))
    assert len(calls) > 1
    assert calls[-1] == (600, 600)


@pytest.mark.parametrize("p", [1, 2, 2.5, math.inf])
def test_a_difference_too_small_for_floats_decides(p):
    result = iv.class_separation([[1e-30], [-1.0], [1.0]], [0, 1, 1], p=p)
    assert result.nearest[0] == 2


def test_equal_points_with_different_labels_are_reported_by_row():
    inputs, labels = [[0, 1], [5, 5], [2, 2], [0, 1]], [0, 0, 1, 1]
    assert iv.class_separation(inputs, labels).conflicts.tolist() == [[0, 3], [3, 0]]
    with pytest.raises(iv.IVTheoryError, match="rows 0 and 3 are equal"):
        SeparationClassifier(inputs, labels)


@pytest.mark.parametrize("tail", ["", "0000000000000000001"])
def test_a_table_stands_for_its_decimals(tmp_path, tail):
    (tmp_path / "data.csv").write_text(f"t,label\n0.1,0\n0.3{tail},1\n0.9,1\n")
    result = iv.class_separation(iv.load_dataset(tmp_path / "data.csv"), p=2)
    assert result.least == Fraction(f"0.2{tail}")
    assert result.distances.tolist() == [0.2, 0.2, 0.8]


@pytest.mark.parametrize(
    ("inputs", "labels", "p", "message"),
    [
        ([[0], [1]], [1, 1], 1, "no other class"),
        ([[0], [1]], [0, 1, 1], 1, "one entry for each of 2 rows"),
        ([[0], [1]], None, 1, "labels is missing"),
        ([[0], [1]], [0, math.nan], 1, r"labels\[1\] is nan"),
        ([[0], [math.nan]], [0, 1], 1, r"inputs\[1, 0\] is nan"),
        ([[0], [1]], [0, 1], 0.5, "p=0.5 must be"),
        ([], [], 1, "needs a row"),
    ],
)
def test_refusals(inputs, labels, p, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        iv.class_separation(inputs, labels, p=p)


places = st.tuples(*[st.builds(Fraction, st.integers(-9, 9), st.just(3))] * 2)


@pytest.mark.parametrize("p", [1, math.inf])
@settings(max_examples=50)
@given(st.lists(places, min_size=3, max_size=6, unique=True), places, places)
def test_the_classifier_is_lipschitz_and_keeps_labels(p, samples, nudge, other):
    labels = [index % 3 for index in range(len(samples))]
    classifier = SeparationClassifier(samples, labels, p=p)
    norm = sum if p == 1 else max
    point = np.array(samples[0]) + np.array(nudge) / 5
    scores = np.array(classifier.evaluate(point))
    assert classifier.evaluate(samples[1]) == (-1, 1, -1)
    if norm(abs(point - samples[0])) < classifier.radius:
        assert scores[0] > 0 > max(scores[1:])
    change = max(abs(scores - classifier.evaluate(other)))
    assert change <= classifier.lipschitz_constant * norm(abs(point - other))
    assert classifier([point])[0] == pytest.approx(scores.astype(float), abs=1e-12)


def test_the_binary_classifier_in_the_euclidean_norm():
    classifier = SeparationClassifier([[0, 0], [3, 4]], [-1, 1], p=2)
    assert (classifier.c, classifier.classes) == (5, (-1, 1))
    assert classifier([[0, 0], [3, 3], [9, 9]])[:, -1].tolist() == [-1, 0.6, 0]
    with pytest.raises(iv.IVTheoryError, match="exact scores need p = 1 or inf"):
        classifier.evaluate([0, 0])
    with pytest.raises(iv.IVTheoryError, match="c=6 must be at most"):
        SeparationClassifier([[0, 0], [3, 4]], [-1, 1], p=2, c=6)
