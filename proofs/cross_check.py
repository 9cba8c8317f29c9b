"""Compares Lean with ivtheory exactly, so that the theorems are about what we compute."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from ivtheory import Network, PiecewiseLinear, intrinsic_variability
from ivtheory.bounds import lipschitz_bound, variability_ceilings
from ivtheory.restriction import restrict
from proofs.lake import PROJECT, CheckError, lake

Vector = list[Fraction]


@dataclass(frozen=True)
class Case:
    """A network with one output, a line, and a random increasing sample."""

    weights: list[list[Vector]]
    biases: list[Vector]
    point: Vector
    direction: Vector
    sample: Vector


def generate(seed: int) -> Case:
    """Small integers, which make knots coincide and cancel, or fractions, or float64 values."""
    rng = random.Random(seed)
    draw: Callable[[], Fraction] = rng.choice(
        [
            lambda: Fraction(rng.randint(-2, 2)),
            lambda: Fraction(rng.randint(-9, 9), rng.randint(1, 7)),
            lambda: Fraction(rng.uniform(-2, 2)),
        ]
    )

    def vector(size: int) -> Vector:
        return [draw() for _ in range(size)]

    hidden = [rng.randint(1, 4) for _ in range(rng.choice([0, 1, 2, 2, 3, 3]))]
    widths = [rng.randint(1, 3), *hidden, 1]
    direction = vector(widths[0])
    return Case(
        weights=[[vector(n) for _ in range(m)] for n, m in pairwise(widths)],
        biases=[vector(m) for m in widths[1:]],
        point=vector(widths[0]),
        direction=direction if any(direction) else [Fraction(1)] * widths[0],
        sample=[Fraction(n, 3) for n in sorted(rng.sample(range(-12, 13), rng.randint(2, 8)))],
    )


def questions(case: Case) -> Iterator[tuple[str, list[tuple[str, Fraction | float]]]]:
    """Lines for ``Evaluate.lean``, each with the named numbers that ivtheory expects back."""
    net = Network.from_weights(case.weights, case.biases)
    (h,) = restrict(net, case.point, case.direction)
    bounds = [
        ("k_inf", lipschitz_bound(net, "atomic", p=math.inf).value),
        ("k_1", lipschitz_bound(net, "atomic", p=1).value),
        ("the path weight", variability_ceilings(net, case.direction)[-1][0] / 2),
    ]
    full = sorted({*case.sample, *h.knots})
    full = [full[0] - 1, *full, full[-1] + 1]
    chords = PiecewiseLinear([(t, h(t)) for t in case.sample])
    for sample, function in ((full, h), (case.sample, chords)):
        variability = ("the variability", intrinsic_variability(function.derivative()))
        yield _encode(case, sample), [*bounds, variability, *((f"h({t})", h(t)) for t in sample)]


def cross_check(cases: int) -> int:
    """How many numbers were compared. Any difference raises ``CheckError``."""
    asked = [question for seed in range(cases) for question in questions(generate(seed))]
    lines = "".join(f"{line}\n" for line, _ in asked)
    answers = lake(PROJECT, "env", "lean", "--run", "Evaluate.lean", stdin=lines).splitlines()
    for (line, expected), answer in zip(asked, answers, strict=True):
        for (name, ours), theirs in zip(expected, map(Fraction, answer.split()), strict=True):
            if ours != theirs:
                raise CheckError(f"{name} is {ours} in ivtheory but {theirs} in Lean, for: {line}")
    return sum(len(expected) for _, expected in asked)


def _encode(case: Case, sample: Vector) -> str:
    numbers: list[Fraction | int] = [len(case.point), *case.point, *case.direction]
    numbers += [len(sample), *sample, len(case.weights)]
    for rows, bias in zip(case.weights, case.biases, strict=True):
        numbers += [len(rows), *(entry for row in rows for entry in row), *bias]
    return " ".join(map(str, numbers))
