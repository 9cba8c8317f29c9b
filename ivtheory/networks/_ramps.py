"""Any activation as ReLUs: g(x) is its first piece, plus kink * relu(x - knot) for each knot."""

from fractions import Fraction
from itertools import pairwise

import numpy as np

from ivtheory.algebra import PiecewiseLinear
from ivtheory.linalg import Matrix, RationalArray
from ivtheory.networks._nodes import Activation, Affine, Input, Node


def piece_offsets(function: PiecewiseLinear) -> list[Fraction]:
    """Each piece's value at 0."""
    anchors = [*function.knots[:1], *function.knots] or [Fraction()]
    return [function(t) - slope * t for t, slope in zip(anchors, function.slopes, strict=True)]


def as_ramps(node: Activation, size: int) -> tuple[Node, ...]:
    """The nodes of a network of affine maps and one ReLU that computes the activation."""
    first_slopes, first_offsets = np.zeros((2, size), dtype=object)
    units: list[int] = []
    shifts: list[Fraction] = []
    kinks: list[Fraction] = []
    for function, group in node.groups:
        knots, slopes = function.knots, function.slopes
        first_slopes[group], first_offsets[group] = slopes[0], piece_offsets(function)[0]
        members = np.arange(size)[group]
        units += np.repeat(members, len(knots)).tolist()
        shifts += [-knot for knot in knots] * len(members)
        kinks += [after - before for before, after in pairwise(slopes)] * len(members)
    first = Matrix.from_selection(np.arange(size), size, first_slopes)
    offsets = RationalArray.of(first_offsets)
    if not units:
        return Input(size), Affine((0,), (first,), offsets)
    ramps = Matrix.from_triplets((size, len(units)), units, np.arange(len(units)), kinks)
    return (
        Input(size),
        Affine((0,), (Matrix.from_selection(units, size),), RationalArray.of(shifts)),
        Activation(1),
        Affine((0, 2), (first, ramps), offsets),
    )
