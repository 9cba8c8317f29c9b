"""Laying a walk out in space: a curve that takes given velocities through given sets of points."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from ivtheory.proving.checking import Cone, Vector, dot, has_point, primitive


class Curve(NamedTuple):
    """It is at `points` at `times`, and has one velocity before them all and one after."""

    times: list[Fraction]
    points: list[Vector]
    first: Vector
    last: Vector


def curve_through(places: Sequence[Cone], velocities: Sequence[Vector]) -> Curve | int:
    """A curve that changes from velocity i to i + 1 in place i, or an i that it cannot leave."""
    reachable = [places[-1]]
    for index in reversed(range(len(places) - 1)):
        backwards = primitive([0, *(-entry for entry in velocities[index + 1])])
        # The walls of a cone are the generators of its dual.
        dual = Cone.whole(len(backwards)).cut([*reachable[-1].generators, backwards])
        reachable.append(places[index].cut(dual.generators))
        if not has_point(reachable[-1]):
            return index
    reachable.reverse()
    scale, *start = map(sum, zip(*reachable[0].rays, strict=True))
    times, points = [Fraction()], [tuple(Fraction(entry, scale) for entry in start)]
    for index, (_, target) in enumerate(pairwise(reachable)):
        velocity = velocities[index + 1]
        duration = _duration(points[-1], velocity, target)
        if not duration:
            return index
        times.append(times[-1] + duration)
        points.append(tuple(x + duration * v for x, v in zip(points[-1], velocity, strict=True)))
    return Curve(times, points, velocities[0], velocities[-1])


def _duration(point: Vector, velocity: Vector, target: Cone) -> Fraction:
    """A simple time that takes the point well inside the target, so as to leave room later."""
    rates = [(dot(wall, (1, *point)), dot(wall[1:], velocity)) for wall in target.walls]
    soonest = Fraction(max([0, *(-height / rate for height, rate in rates if rate > 0)]))
    latest = min((-height / rate for height, rate in rates if rate < 0), default=soonest + 2)
    if latest == soonest:
        return soonest
    grid = 1 << math.ceil(1 / (latest - soonest)).bit_length()
    return Fraction(round((soonest + latest) / 2 * grid), grid)
