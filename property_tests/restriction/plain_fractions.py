"""A network along the whole line in plain `Fraction` code.

It is the exact engine's peer in the benchmarks and its oracle in the tests, so it shares no code
with ivtheory.
"""

from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations, cycle, pairwise
from typing import Any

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


def trace_graph(
    nodes: Sequence[Any], point: Vector, direction: Vector
) -> tuple[Vector, list[list[Vector]]]:
    """Any network: some places, and each node's units at each of them.

    Every unit is straight between the places, and from the second and the last but one outwards.
    """
    places = [Fraction(-1), Fraction(0), Fraction(1)]
    rows = [[[p + t * d for p, d in zip(point, direction, strict=True)]] for t in places]
    for node in nodes[1:]:
        gaps, roots = [_gaps(node, row) for row in rows], set()
        for index, ((s, t), pair) in enumerate(zip(pairwise(places), pairwise(gaps), strict=True)):
            found = (s + (t - s) * a / (a - b) for a, b in zip(*pair, strict=True) if a != b)
            is_first, is_last = index == 0, t == places[-1]
            roots |= {root for root in found if (is_first or s < root) and (is_last or root < t)}
        inner = sorted(roots.union(places[1:-1]))
        finer = [inner[0] - 1, *inner, inner[-1] + 1]
        rows, places = [_at(t, places, rows) for t in finer], finer
        rows = [[*row, _apply(node, row)] for row in rows]
    return places, [list(node) for node in zip(*rows, strict=True)]


def _at(t: Fraction, places: Vector, rows: list[list[Vector]]) -> list[Vector]:
    index = min(max(bisect_right(places, t) - 1, 0), len(places) - 2)
    if not (share := (t - places[index]) / (places[index + 1] - places[index])):
        return rows[index]
    ends = zip(rows[index], rows[index + 1], strict=True)
    return [[a + share * (b - a) for a, b in zip(*pair, strict=True)] for pair in ends]


def _groups(node: Any, row: list[Vector]) -> list[Vector]:
    if node.kind == "maximum":
        return [list(each) for each in zip(*(row[parent] for parent in node.parents), strict=True)]
    if node.kind == "pool":
        members = [node.members[start:stop] for start, stop in pairwise(node.starts)]
    else:
        members = node.groups
    return [[row[node.parent][unit] for unit in group] for group in members]


def _gaps(node: Any, row: list[Vector]) -> Vector:
    """The node can bend only where one of these is zero."""
    if node.kind == "affine":
        return []
    if node.kind == "activation":
        return [
            x - knot for x, g in zip(row[node.parent], cycle(node.functions)) for knot in g.knots
        ]
    return [a - b for group in _groups(node, row) for a, b in combinations(group, 2)]


def _apply(node: Any, row: list[Vector]) -> Vector:
    if node.kind == "affine":
        units = list(node.bias.fractions())
        for weight, parent in zip(node.weights, node.parents, strict=True):
            units = _affine(weight.fractions(), units, row[parent])
        return units
    if node.kind == "activation":
        return [g(x) for x, g in zip(row[node.parent], cycle(node.functions))]
    if node.kind != "sort":
        return [max(group) for group in _groups(node, row)]
    units = list(row[node.parent])
    for group, values in zip(node.groups, _groups(node, row), strict=True):
        for unit, value in zip(group, sorted(values, reverse=True), strict=True):
            units[unit] = value
    return units
