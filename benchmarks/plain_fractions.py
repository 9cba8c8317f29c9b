"""A ReLU chain along the whole line in plain `Fraction` code.

It is the exact engine's peer in the benchmarks and its oracle in the tests, so it shares no code
with ivtheory.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

Vector = list[Fraction]
Piece = tuple[Vector, Vector]


def trace_chain(
    weights: Sequence[Sequence[Vector]], biases: Sequence[Vector], point: Vector, direction: Vector
) -> tuple[Vector, list[Piece]]:
    """The knots, and for each piece the slope and the offset of every output."""
    knots: Vector = []
    pieces = [(direction, point)]
    for layer, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
        if layer:
            knots, pieces = _relu(knots, pieces)
        zero = [Fraction(0)] * len(bias)
        pieces = [(_affine(weight, zero, s), _affine(weight, bias, c)) for s, c in pieces]
    return knots, pieces


def variability(slopes: Vector) -> Fraction:
    return sum((abs(b - a) for a, b in pairwise([Fraction(0), *slopes, Fraction(0)])), Fraction(0))


def _affine(weight: Sequence[Vector], bias: Vector, vector: Vector) -> Vector:
    active = [(index, value) for index, value in enumerate(vector) if value]
    return [
        sum((row[index] * value for index, value in active), start)
        for row, start in zip(weight, bias, strict=True)
    ]


def _relu(knots: Vector, pieces: list[Piece]) -> tuple[Vector, list[Piece]]:
    new_knots: Vector = []
    new_pieces = []
    for (low, high), (slopes, offsets) in zip(pairwise([None, *knots, None]), pieces, strict=True):
        roots = {-c / s for s, c in zip(slopes, offsets, strict=True) if s}
        inside = sorted(t for t in roots if (low is None or low < t) and (high is None or t < high))
        for left, right in pairwise([low, *inside, high]):
            t = _between(left, right)
            gates = [s * t + c > 0 for s, c in zip(slopes, offsets, strict=True)]
            new_pieces.append((_gated(slopes, gates), _gated(offsets, gates)))
            new_knots += [] if right is None else [right]
    return new_knots, new_pieces


def _gated(vector: Vector, gates: list[bool]) -> Vector:
    return [value if gate else Fraction(0) for value, gate in zip(vector, gates, strict=True)]


def _between(left: Fraction | None, right: Fraction | None) -> Fraction:
    if left is None:
        return Fraction(0) if right is None else right - 1
    return left + 1 if right is None else (left + right) / 2
