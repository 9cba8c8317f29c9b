"""Samples of a function, and the taut string through the tube around them, exactly."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from flint import fmpq

from ivtheory._support import IVTheoryError, show
from ivtheory.algebra import Number, to_fmpq, to_fraction, to_pair

Corner = tuple[int, fmpq]
"""The index of a place, and the string's value there."""


def exact_pairs(points: Iterable[Iterable[Number]], second: str) -> list[tuple[Fraction, Fraction]]:
    if isinstance(points, str) or not np.iterable(points):
        raise IVTheoryError(f"points={show(points)} must be a list of pairs (t, {second})")
    pairs = []
    for index, point in enumerate(points):
        t, value = to_pair(point, index, second)
        name = f"of point {index}"
        pairs.append((to_fraction(t, f"t {name}"), to_fraction(value, f"the {second} {name}")))
    if not pairs:
        raise IVTheoryError("points is empty, but there must be at least one")
    return pairs


@dataclass(frozen=True)
class Tube:
    """Increasing `places`, and the least and the greatest value sampled at each.

    A function is within eps of the samples if it lies in [highest - eps, lowest + eps] at each.
    """

    places: Sequence[fmpq]
    lowest: Sequence[fmpq]
    highest: Sequence[fmpq]

    @classmethod
    def of(cls, points: Iterable[Iterable[Number]]) -> "Tube":
        places: list[fmpq] = []
        lowest: list[fmpq] = []
        highest: list[fmpq] = []
        for t, value in sorted((to_fmpq(t), to_fmpq(y)) for t, y in exact_pairs(points, "value")):
            if places and places[-1] == t:
                highest[-1] = value
            else:
                places.append(t)
                lowest.append(value)
                highest.append(value)
        return cls(places, lowest, highest)

    def part(self, indices: Sequence[int]) -> "Tube":
        columns = self.places, self.lowest, self.highest
        return Tube(*([column[index] for index in indices] for column in columns))

    def least_errors(self) -> list[fmpq]:
        return [(high - low) / 2 for low, high in zip(self.lowest, self.highest, strict=True)]

    def nearest_within(self, index: int, eps: fmpq, value: fmpq) -> fmpq:
        return min(max(value, self.highest[index] - eps), self.lowest[index] + eps)

    def taut_string(self, eps: fmpq, first: fmpq, last: fmpq) -> list[Corner]:
        """The corners of the shortest path within eps, between the given end values.

        It is found by the funnel method, in linear time. Each side of the funnel is the shortest
        path from the last certain corner to the newest point on that wall.
        """
        final = len(self.places) - 1
        corners: list[Corner] = [(0, first)]
        sides: dict[int, deque[Corner]] = {1: deque(), -1: deque()}

        def turn(origin: Corner, via: Corner, to: Corner) -> fmpq:
            run, reach = (self.places[end[0]] - self.places[origin[0]] for end in (via, to))
            return (to[1] - origin[1]) * run - (via[1] - origin[1]) * reach

        for index in range(1, final + 1):
            walls = {1: self.lowest[index] + eps, -1: self.highest[index] - eps}
            for sign, wall in walls.items():
                point = index, last if index == final else wall
                own, other = sides[sign], sides[-sign]
                while (
                    own
                    and sign * turn(own[-2] if len(own) > 1 else corners[-1], own[-1], point) <= 0
                ):
                    own.pop()
                while not own and other and sign * turn(corners[-1], other[0], point) < 0:
                    corners.append(other.popleft())
                own.append(point)
        return [*corners, *sides[1]]
