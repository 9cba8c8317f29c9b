"""Every step that a curve can take among a goal's cells, and what the step costs.

Cut the line wherever the curve bends or changes cell. On each stretch the curve has one cell and
one velocity, and every expression has one slope. The goal's sum is then a cost for each step from
a stretch to the next, with a step from rest before the first stretch and one to rest after the
last. A term -w lip(e) is one more step, which pays -w |slope of e| on the steepest stretch.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations, permutations
from typing import NamedTuple

from ivtheory._support import IVTheoryError
from ivtheory.proving.checking._cones import Cone, Ray, Split, Vector, opposite, parts, primitive
from ivtheory.proving.checking._goal import ONE, Expression, Goal, Term


class BendError(IVTheoryError):
    def __init__(self, plane: Ray) -> None:
        super().__init__("an expression is not affine on one of the cells")
        self.plane = plane


class Cell(NamedTuple):
    points: Cone
    velocities: Cone
    gradients: Mapping[Expression, Vector]


class Charge(NamedTuple):
    """A part of a step's cost, in x = after . v' - before . v.

    It is weight |x| for the kind "size", and weight x for "signed". For "rise" it is 0, and the
    step is possible only if x >= 0. `term` is the place of its term in the sum.
    """

    kind: str
    weight: Fraction
    before: Vector
    after: Vector
    term: int = -1


class Side(NamedTuple):
    """A cell, a bit for each `lip` that has been paid, and the velocities of a passage there."""

    cell: str
    paid: int
    velocities: Cone


class Passage(NamedTuple):
    """The steps from one side to another, at any of `points`. A side of None is rest."""

    source: Side | None
    target: Side | None
    points: Cone
    charges: tuple[Charge, ...]


def affine_form(expression: Expression, coordinates: Sequence[str], points: Cone) -> Vector:
    """The constant and the gradient of an expression, which must be affine on the points."""
    total = [Fraction()] * (1 + len(coordinates))
    for atom, factor in expression.summands:
        if isinstance(atom, str):
            total[(ONE, *coordinates).index(atom)] += factor
            continue
        first, second = (affine_form(part, coordinates, points) for part in atom)
        lead = primitive([a - b for a, b in zip(first, second, strict=True)])
        if not points.is_above(lead) and not points.is_above(opposite(lead)):
            raise BendError(lead)
        larger = first if points.is_above(lead) else second
        total = [old + factor * new for old, new in zip(total, larger, strict=True)]
    return tuple(total)


def all_points(size: int) -> Cone:
    return Cone.whole(1 + size).cut([(1,) + (0,) * size])


def has_point(points: Cone) -> bool:
    return any(ray[0] for ray in points.rays)


def cells_of(goal: Goal, tree: Split | None) -> dict[str, Cell]:
    """The cells, which together hold every point that the hypotheses allow."""
    size, cells = len(goal.coordinates), {}
    for name, leaf in parts(tree, all_points(size)):
        forms = {e: affine_form(e, goal.coordinates, leaf) for e in goal.expressions}
        points = leaf.cut(primitive(forms[e]) for e in goal.nonnegative)
        flat = _holding(points, points)
        rising = [primitive(forms[e][1:]) for e in goal.increasing]
        velocities = Cone.whole(size).cut([*flat, *map(opposite, flat), *rising])
        if has_point(points):
            cells[name] = Cell(points, velocities, {e: form[1:] for e, form in forms.items()})
    return cells


def phases(terms: Sequence[Term]) -> range:
    return range(2 ** sum(term.measure == "lip" for term in terms))


def passages(goal: Goal, terms: Sequence[Term], cells: Mapping[str, Cell]) -> Iterator[Passage]:
    lips = [(place, term) for place, term in enumerate(terms) if term.measure == "lip"]
    if any(term.weight > 0 for _, term in lips):
        raise IVTheoryError("a potential cannot pay for a lip of positive weight")
    for name, cell in cells.items():
        inward = [wall[1:] for wall in cell.points.walls]
        first = cell.velocities.cut(map(opposite, inward) if goal.has_tails[0] else ())
        last = cell.velocities.cut(inward if goal.has_tails[1] else ())
        start, end = Side(name, 0, first), Side(name, phases(terms)[-1], last)
        yield Passage(None, start, cell.points, _charges(goal, terms, None, cell))
        yield Passage(end, None, cell.points, _charges(goal, terms, cell, None))
        turn = _charges(goal, terms, cell, cell)
        for paid in phases(terms):
            side = Side(name, paid, cell.velocities)
            yield Passage(side, side, cell.points, turn)
            for bit, (place, term) in enumerate(lips):
                if not paid >> bit & 1:
                    slope = cell.gradients[term.expression]
                    pay = Charge("size", term.weight, (Fraction(),) * len(slope), slope, place)
                    after = side._replace(paid=paid | 1 << bit)
                    yield Passage(side, after, cell.points, (*turn, pay))
    for pair in combinations(cells, 2):
        common = cells[pair[0]].points.cut(cells[pair[1]].points.walls)
        for old, new in permutations(pair) if has_point(common) else ():
            out = cells[old].velocities.cut(map(opposite, _holding(cells[old].points, common)))
            into = cells[new].velocities.cut(_holding(cells[new].points, common))
            charges = _charges(goal, terms, cells[old], cells[new])
            for paid in phases(terms):
                yield Passage(Side(old, paid, out), Side(new, paid, into), common, charges)


def _holding(cell: Cone, points: Cone) -> list[Ray]:
    """The inward normals of those walls of the cell that hold all of the points."""
    return [wall[1:] for wall in cell.walls if points.is_inside(wall)]


def _charges(
    goal: Goal, terms: Sequence[Term], old: Cell | None, new: Cell | None
) -> tuple[Charge, ...]:
    def slopes(expression: Expression) -> tuple[Vector, Vector]:
        rest = (Fraction(),) * len(goal.coordinates)
        return old.gradients[expression] if old else rest, new.gradients[
            expression
        ] if new else rest

    is_inner = old is not None and new is not None
    charges = [Charge("rise", Fraction(), *slopes(e)) for e in goal.convex if is_inner]
    for place, (weight, measure, expression) in enumerate(terms):
        if measure == "I" or (measure == "V" and is_inner):
            charges.append(Charge("size", weight, *slopes(expression), place))
        elif measure == "left" and old is None:
            charges.append(Charge("signed", weight, *slopes(expression), place))
        elif measure == "right" and new is None:
            charges.append(Charge("signed", -weight, *slopes(expression), place))
    return tuple(charge for charge in charges if any(charge.before) or any(charge.after))
