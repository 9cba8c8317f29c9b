"""Polyhedral cones in integers, each known both by its walls and by the vectors that span it.

A polyhedron is the cone over it: the point x is the vector (1, x), and the direction d is (0, d).
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from operator import mul
from typing import Any, NamedTuple, TypeAlias

Vector: TypeAlias = tuple[Fraction, ...]
Ray: TypeAlias = tuple[int, ...]


def dot(one: Iterable[Any], other: Iterable[Any]) -> Any:
    return sum(map(mul, one, other))


def primitive(vector: Sequence[Fraction | int]) -> Ray:
    """The shortest vector of integers that points the same way."""
    scale = math.lcm(*(entry.denominator for entry in vector))
    whole = [int(entry * scale) for entry in vector]
    divisor = math.gcd(*whole) or 1
    return tuple(entry // divisor for entry in whole)


def opposite(ray: Ray) -> Ray:
    return tuple(-entry for entry in ray)


@dataclass(frozen=True)
class Cone:
    """The x with wall . x >= 0 for every wall: the span of `lines` plus the hull of `rays`."""

    walls: tuple[Ray, ...]
    lines: tuple[Ray, ...]
    rays: tuple[Ray, ...]

    @classmethod
    def whole(cls, size: int) -> "Cone":
        return cls((), tuple(tuple(int(i == j) for j in range(size)) for i in range(size)), ())

    @cached_property
    def generators(self) -> tuple[Ray, ...]:
        return (*self.rays, *self.lines, *map(opposite, self.lines))

    def is_above(self, plane: Sequence[Fraction | int]) -> bool:
        return all(dot(plane, ray) >= 0 for ray in self.generators)

    def is_inside(self, plane: Ray) -> bool:
        return not any(dot(plane, ray) for ray in self.generators)

    def cut(self, walls: Iterable[Ray]) -> "Cone":
        return reduce(Cone._cut, walls, self)

    def _cut(self, wall: Ray) -> "Cone":
        """One step of Motzkin's double description method."""
        if self.is_above(wall):
            return self
        walls = (*self.walls, wall)
        for line in self.lines:
            if height := dot(wall, line):
                up = line if height > 0 else opposite(line)
                lines = tuple(_onto(wall, up, other) for other in self.lines if other != line)
                return Cone(walls, lines, (up, *(_onto(wall, up, ray) for ray in self.rays)))
        heights = {ray: dot(wall, ray) for ray in self.rays}
        touches = {ray: {old for old in self.walls if not dot(old, ray)} for ray in self.rays}
        crossings = [
            _onto(wall, up, down)
            for up in self.rays
            for down in self.rays
            if heights[up] > 0 > heights[down]
            # Two rays span an edge when no third touches every wall that both do.
            and sum(touches[up] & touches[down] <= other for other in touches.values()) == 2
        ]
        return Cone(walls, self.lines, (*(r for r in self.rays if heights[r] >= 0), *crossings))


def _onto(wall: Ray, up: Ray, ray: Ray) -> Ray:
    """`ray`, moved along `up` until it lies in the wall."""
    rise, height = dot(wall, up), dot(wall, ray)
    return primitive([rise * r - height * u for r, u in zip(ray, up, strict=True)])


def vertices(
    limits: Iterable[tuple[Sequence[Fraction | int], Fraction]], size: int
) -> list[Vector]:
    """The vertices of the polyhedron of the x with a . x >= b for each (a, b)."""
    walls = [(1,) + (0,) * size, *(primitive([-least, *row]) for row, least in limits)]
    rays = Cone.whole(1 + size).cut(walls).rays
    return [tuple(Fraction(entry, scale) for entry in ray) for scale, *ray in rays if scale]


class Split(NamedTuple):
    """A tree of cuts, whose leaves are None. A leaf's name is its path, such as "+-"."""

    plane: Ray
    above: "Split | None"
    below: "Split | None"


def parts(tree: Split | None, cone: Cone, path: str = "") -> Iterator[tuple[str, Cone]]:
    """The cone's parts in the tree's leaves. They cover it, and none is thinner than it is."""
    if tree is None:
        yield path, cone
        return
    is_above = cone.is_above(tree.plane)
    if is_above or not cone.is_above(opposite(tree.plane)):
        yield from parts(tree.above, cone.cut([tree.plane]), path + "+")
    if not is_above:
        yield from parts(tree.below, cone.cut([opposite(tree.plane)]), path + "-")
