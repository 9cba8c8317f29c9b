"""Claims about robust classifiers and their certificates."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from typing import Any

from hypothesis import strategies as st

from ivtheory.algebra import Extended, PiecewiseLinear, minimum
from ivtheory.bounds import certify
from ivtheory.claims._comparison import Comparison
from ivtheory.claims.catalogue._built_in import USUAL_CASES, BuiltIn
from ivtheory.claims.catalogue._lines import require, require_unit
from ivtheory.claims.strategies import graph_networks, in_every_norm, networks, norm, rows
from ivtheory.formulas import Case
from ivtheory.linalg import RationalArray
from ivtheory.networks import Network, relu_layers
from ivtheory.restriction import restrict
from ivtheory.separation import SeparationClassifier

Vector = Sequence[Fraction]

_CLASSIFIERS = (
    networks(outputs=2, max_hidden_layers=2)
    | networks(outputs=3, max_hidden_layers=2)
    | graph_networks(outputs=2, max_nodes=3)
)
# In units of c, so 1/2 is the edge of a sample's ball.
_STRIDES = st.sampled_from([Fraction(x) for x in (0, "1/4", "49/100", "1/2", "51/100", "3/4", 1)])


def _distance(x: Vector, z: Vector, p: float) -> Fraction:
    return norm([a - b for a, b in zip(x, z, strict=True)], p)


@st.composite
def _labelled_samples(draw: st.DrawFn) -> Case:
    """Samples, and probes that start from one of them, often straight toward another."""
    p, size = draw(st.sampled_from([math.inf, 1])), draw(st.integers(1, 3))
    samples = draw(st.lists(rows(size), min_size=2, max_size=5, unique_by=tuple))
    labels = [0, 1, *(draw(st.integers(0, 2)) for _ in samples[2:])]
    pairs = combinations(zip(samples, labels, strict=True), 2)
    gap = min(_distance(x, z, p) for (x, i), (z, j) in pairs if i != j)
    c = gap * draw(st.sampled_from([Fraction(1), Fraction(9, 10), Fraction(1, 2)]))
    probes = []
    for _ in range(3):
        start, goal = draw(st.sampled_from(samples)), draw(st.sampled_from(samples) | rows(size))
        step = c * draw(_STRIDES) / (_distance(start, goal, p) or 1)
        probes.append([a + step * (b - a) for a, b in zip(start, goal, strict=True)])
    return {"samples": samples, "labels": labels, "p": p, "c": c, "probes": probes}


def _robust_classifier(
    samples: Any, labels: Sequence[int], p: float, c: Fraction, probes: Any
) -> Iterator[Comparison]:
    classifier = SeparationClassifier(samples, labels, p=p, c=c)
    samples, probes = (RationalArray.of(x).fractions().tolist() for x in (samples, probes))
    scored = [(x, classifier.evaluate(x)) for x in probes]
    for (x, at_x), (z, at_z) in combinations(scored, 2):
        yield Comparison(
            _distance(at_x, at_z, math.inf),
            "<=",
            2 / classifier.c * _distance(x, z, p),
            labels=("|f(x) - f(z)|", "(2/c) dist(x, z)"),
        )
    for x, scores in scored:
        for sample, label in zip(samples, labels, strict=True):
            if _distance(x, sample, p) < classifier.c / 2:
                pairs = zip(classifier.classes, scores, strict=True)
                worst = min(score if own == label else -score for own, score in pairs)
                yield Comparison(worst, ">", 0, labels=("least y f(x) near a sample", "zero"))


def _reach(margin: PiecewiseLinear) -> Extended:
    """How far from t = 0 the margin stays positive."""
    if margin(0) <= 0:
        return Fraction(0)
    ends: list[Extended] = [max(low, -high) for low, high in margin.zeros()]
    return min(ends, default=math.inf)


def _certificates(net: Network, point: Vector, direction: Vector, p: float) -> Iterator[Comparison]:
    """Certify the point under every label, and find exactly where on the line each label ends."""
    require_unit(net, direction, p)
    require(net.output_size > 1, "a net with a score for each class")
    scores = restrict(net, point, direction)
    labels = sorted(range(len(scores)), key=lambda i: -scores[i](0))
    margins = [minimum(*(scores[i] - scores[j] for j in labels if j != i)) for i in labels]
    inputs: Any = [point] * len(labels)
    has_pairs = p == math.inf and len(relu_layers(net) or ()) > 1
    for method in ["atomic", "path", *["paired"] * has_pairs]:
        radii = certify(net, inputs, labels, method, p=p).radii.tolist()
        for radius, margin in zip(radii, margins, strict=True):
            yield Comparison(
                radius if math.isinf(radius) else Fraction(radius),
                "<=",
                _reach(margin),
                labels=(f"{method} radius", "distance to another class"),
                functions={"margin": margin},
            )


CLAIMS = (
    BuiltIn(
        "proposition-2.2",
        "if classes are c apart, f(x) = y relu(1 - (2/c) dist(x, nearest sample)) is "
        "(2/c)-Lipschitz, and keeps every label strictly within c/2 (one-vs-all; p = 1 and inf)",
        source="Proposition 2.2",
        strategy=_labelled_samples(),
        check=_robust_classifier,
        examples=USUAL_CASES,
        lean=("proposition_2_2",),
    ),
    BuiltIn(
        "certificate-sound",
        "no point strictly within a certified radius changes class",
        source="Section 4",
        strategy=in_every_norm(_CLASSIFIERS, (math.inf, 1, 2)),
        check=_certificates,
        depends_on=("atomic-sound", "paired-sound"),
        examples=USUAL_CASES,
        lean=("certificate_sound",),
    ),
)
