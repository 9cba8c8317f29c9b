"""Compares Lean with ivtheory exactly, so that the theorems are about what we compute."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np

from ivtheory import Network, PiecewiseLinear, SeparationClassifier, total_variation
from ivtheory.algebra import slope_variability
from ivtheory.bounds import lipschitz_bound, variability_ceilings
from ivtheory.claims.catalogue._universal import extension_network, grouping_networks
from ivtheory.lean._syntax import line_and_kinks
from ivtheory.networks import chain_network, parse_activation
from ivtheory.restriction import restrict
from proofs.lake import PROJECT, CheckError, lake

Vector = list[Fraction]
Named = tuple[str, Fraction | float]

_ACTIVATIONS = ("maxmin", "maxmin", "abs", "leaky_relu:0.1", "leaky_relu:-3/2", "clip:-1,1")


class Question(NamedTuple):
    """A line for ``Evaluate.lean``, with the named numbers that ivtheory expects back."""

    line: str
    expected: list[Named]


class Draws(random.Random):
    """Small integers, which make knots coincide and cancel, or fractions, or float64 values."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.number: Callable[[], Fraction] = self.choice(
            [
                lambda: Fraction(self.randint(-2, 2)),
                lambda: Fraction(self.randint(-9, 9), self.randint(1, 7)),
                lambda: Fraction(self.uniform(-2, 2)),
            ]
        )

    def vector(self, size: int) -> Vector:
        return [self.number() for _ in range(size)]

    def layers(self, inputs: int, widths: Sequence[int]) -> list[tuple[list[Vector], Vector]]:
        hidden = self.choices(widths, k=self.choice([0, 1, 2, 2, 3, 3]))
        sizes = pairwise([inputs, *hidden, 1])
        return [([self.vector(n) for _ in range(m)], self.vector(m)) for n, m in sizes]

    def places(self) -> Vector:
        return [Fraction(n, 3) for n in sorted(self.sample(range(-12, 13), self.randint(2, 8)))]


def _line(draws: Draws) -> Question:
    size = draws.randint(1, 3)
    point, direction = draws.vector(size), draws.vector(size)
    direction = direction if any(direction) else [Fraction(1)] * size
    layers, sample = draws.layers(size, (1, 2, 3, 4)), draws.places()
    net = Network.from_weights(*zip(*layers, strict=True))
    (h,) = restrict(net, point, direction)
    expected = [
        *((f"k_{p}", lipschitz_bound(net, "atomic", p=p).value) for p in (math.inf, 1)),
        ("k_paired", lipschitz_bound(net, "paired" if len(layers) > 1 else "atomic").value),
        ("the path weight", variability_ceilings(net, direction)[-1][0] / 2),
        ("J", slope_variability(PiecewiseLinear([(t, h(t)) for t in sample]))),
        *_measures(h, sample),
    ]
    return Question(_encode(("line", size, point, direction, layers, sample)), expected)


def _activated(draws: Draws) -> Question:
    activation = parse_activation(draws.choice(_ACTIVATIONS))
    layers, sample = draws.layers(1, (2, 4)), draws.places()
    weights, biases = zip(*layers, strict=True)
    net = chain_network(weights, biases, activation)
    given = activation if isinstance(activation, str) else ("each", line_and_kinks(activation))
    expected = [*_measures(restrict(net, [0], [1])[0], sample)]
    return Question(_encode(("activated", given, layers, sample)), expected)


def _grouped(draws: Draws) -> Question:
    count, length = draws.randint(1, 3), draws.randint(2, 4)
    units = draws.sample(range(count * length), count * length)
    sorted_groups = [units[start::count] for start in range(count)]
    pooled_groups = [draws.sample(units, draws.randint(1, length)) for _ in range(3)]
    x = draws.vector(len(units))
    sort, pool = grouping_networks(len(units), sorted_groups, pooled_groups)
    expected: list[Named] = [
        *((f"sorted unit {i}", sort.evaluate(x)[i]) for group in sorted_groups for i in group),
        *(("a pooled unit", value) for value in pool.evaluate(x)),
    ]
    return Question(_encode(("grouped", len(units), x, sorted_groups, pooled_groups)), expected)


def _sampled(draws: Draws) -> Question:
    """The classes are the signs of the values."""
    size, k = draws.randint(1, 3), abs(draws.number())
    samples = [[Fraction(i), *draws.vector(size - 1)] for i in range(draws.randint(2, 5))]
    values = [Fraction(-1), Fraction(1), *draws.vector(len(samples) - 2)]
    points = np.array(samples)
    pairs = combinations(zip(points, values, strict=True), 2)
    c = min(max(abs(x - z)) for (x, y), (z, w) in pairs if (y > 0) != (w > 0))
    x = [entry + draws.number() / 4 for entry in draws.choice(samples)]
    classifier = SeparationClassifier(points, [int(y > 0) for y in values], p=math.inf, c=c)
    expected: list[Named] = [
        ("McShane's extension", extension_network(k, points, values).evaluate(x)[0]),
        ("Proposition 2.2's score", classifier.evaluate(x)[1]),
    ]
    return Question(_encode(("sampled", size, x, samples, values, k, c)), expected)


def _measures(h: PiecewiseLinear, sample: Vector) -> Iterator[Named]:
    yield from ((f"h({t})", h(t)) for t in sample)
    yield "I", slope_variability(h)
    yield "V", total_variation(h.derivative())
    yield "S", abs(h.slopes[0] + h.slopes[-1])
    yield "the steepest slope", h.lipschitz_constant()
    yield "half of ReLU's loss", (slope_variability(h) - slope_variability(h.relu())) / 2
    yield "the intercept", line_and_kinks(h)[0]
    yield from (("a knot", knot) for knot in h.knots)
    yield from (("a slope", slope) for slope in h.slopes)


def _encode(value: Any) -> str:
    if isinstance(value, list):
        return _encode((len(value), *value))
    return " ".join(map(_encode, value)) if isinstance(value, tuple) else str(value)


def questions(seeds: int) -> list[Question]:
    kinds = _line, _activated, _grouped, _sampled
    return [kind(Draws(seed)) for seed in range(seeds) for kind in kinds]


def compare(asked: Sequence[Question], answers: Sequence[str]) -> int:
    """How many numbers were compared. Any difference raises ``CheckError``."""
    for (line, expected), answer in zip(asked, answers, strict=True):
        for (name, ours), theirs in zip(expected, map(Fraction, answer.split()), strict=False):
            if ours != theirs:
                raise CheckError(f"{name} is {ours} in ivtheory but {theirs} in Lean, for: {line}")
        if len(answer.split()) != len(expected):
            raise CheckError(f"ivtheory and Lean count different numbers of pieces, for: {line}")
    return sum(len(expected) for _, expected in asked)


def cross_check(seeds: int) -> int:
    asked = questions(seeds)
    lines = "".join(f"{line}\n" for line, _ in asked)
    answers = lake(PROJECT, "env", "lean", "--run", "Evaluate.lean", stdin=lines)
    return compare(asked, answers.splitlines())
