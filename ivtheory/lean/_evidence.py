"""A potential, with the multipliers that Lean's checker asks for at each step.

The prover's own checker works out the generators of each cone. Lean's does less: it is told how
each inequality is a sum of walls. This module walks the certificate in the order that
IVCore/Certificate.lean does, and finds those sums. A mistake here can only make Lean refuse.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import product
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from ivtheory._support import LimitError
from ivtheory.lean._syntax import argument, listed
from ivtheory.lean._terms import Applied, Spelling
from ivtheory.proving import (
    Cone,
    Goal,
    Potential,
    Ray,
    Split,
    State,
    Vector,
    dot,
    opposite,
    primitive,
)

_MOST_CASES = 2_000

_Content = TypeVar("_Content")
_Walls: TypeAlias = tuple[Ray, ...]


class Weighted(NamedTuple):
    """`weight` times the I or V of the function whose value at t is `value`."""

    weight: Fraction
    measure: str
    value: Spelling


class UnpaidError(Exception):
    """The potential does not prove that this sum is at least 0."""


class _Fork(NamedTuple, Generic[_Content]):
    plane: Ray
    below: "_Tree[_Content]"
    above: "_Tree[_Content]"


class _Leaf(NamedTuple, Generic[_Content]):
    content: _Content


_Tree: TypeAlias = _Fork[_Content] | _Leaf[_Content]


class _Cell(NamedTuple):
    orders: tuple[Vector, ...]
    gradients: tuple[Vector, ...]
    potential: _Tree[Vector]


class _BendError(Exception):
    pass


class Evidence:
    """The Lean terms for the `cells` and the `Steps` of `checks`. Negative weights come first."""

    def __init__(
        self, terms: Sequence[Weighted], names: Sequence[str], goal: Goal, potential: Potential
    ) -> None:
        self._terms, self._names, self._potential = terms, names, potential
        self._coordinates, self._size = goal.coordinates, len(names)
        self._cone, self._summed, self._cases = cache(_cone), cache(_summed), 0
        start = ((1,) + (0,) * self._size,)
        self._tree = self._cut(potential.cells, (1,), start, "", self._cell)
        self._cells = list(_leaves(self._tree, start))

    def cells(self) -> str:
        def text(cell: _Cell) -> str:
            parts = _lists(cell.orders), _lists(cell.gradients), _tree_text(cell.potential, listed)
            return f"\n  ⟨{', '.join(parts)}⟩"

        return _tree_text(self._tree, text)

    def steps(self) -> Iterator[str]:
        zero = (Fraction(),) * self._size
        rest = _Cell((), (zero,) * len(self._terms), _Leaf(zero))
        weights = [term.weight for term in self._terms]
        ends = [term.weight * (term.measure == "I") for term in self._terms]
        for walls, cell in self._cells:
            first = self._crossing(ends, rest, cell, (), _outward(walls))
            last = self._crossing(ends, cell, rest, _inward(walls), ())
            onward = (self._meeting(weights, walls, cell, *other) for other in self._cells)
            yield f"⟨{first},\n  {last},\n  [" + ",\n  ".join(onward) + "]⟩"

    def _cut(
        self,
        tree: Split | None,
        constant: Ray,
        walls: _Walls,
        path: str,
        leaf: Callable[[_Walls, str], _Tree[_Content]],
    ) -> _Tree[_Content]:
        """The prover's tree in our coordinates, less the cuts that miss or that change nothing."""
        if tree is None:
            return leaf(walls, path)
        own = len(constant)
        plane = primitive([*tree.plane[:own], *self._placed(tree.plane[own:])])
        cone = self._cone(len(plane), walls)
        if cone.is_above(plane):
            return self._cut(tree.above, constant, walls, path + "+", leaf)
        if cone.is_above(opposite(plane)):
            return self._cut(tree.below, constant, walls, path + "-", leaf)
        below = self._cut(tree.below, constant, (opposite(plane), *walls), path + "-", leaf)
        above = self._cut(tree.above, constant, (plane, *walls), path + "+", leaf)
        return below if not constant and below == above else _Fork(plane, below, above)

    def _placed(self, vector: Sequence[Fraction | int]) -> Vector:
        entries = dict(zip(self._coordinates, vector, strict=True))
        return tuple(Fraction(entries.get(name, 0)) for name in self._names)

    def _cell(self, walls: _Walls, name: str) -> _Tree[_Cell]:
        orders: list[Vector] = []
        try:
            gradients = tuple(self._form(x.value, walls, orders)[1:] for x in self._terms)
        except _BendError as bend:
            # The prover never saw a maximum that cancels, as in I(max(f, g) - max(f, g)).
            (plane,) = bend.args
            return _Fork(plane, *(self._cell((x, *walls), name) for x in (opposite(plane), plane)))

        def slope(_: _Walls, cone: str) -> _Tree[Vector]:
            return _Leaf(self._placed(self._potential.slopes[State(name, cone)]))

        potential = self._cut(self._potential.cones[name], (), (), "", slope)
        return _Leaf(_Cell(tuple(dict.fromkeys(orders)), gradients, potential))

    def _form(self, value: Spelling, walls: _Walls, orders: list[Vector]) -> Vector:
        """The constant and the gradient. It adds to `orders` how the walls decide each maximum."""
        zero = (Fraction(),) * self._size
        if not isinstance(value, Applied):
            return (Fraction(value), *zero)
        if value.operation in self._names:
            return (Fraction(), *(Fraction(name == value.operation) for name in self._names))
        x, *others = (self._form(part, walls, orders) for part in value.arguments)
        y = others[0] if others else _combined(-1 if value.operation == "abs" else 0, x)
        match value.operation:
            case "constant":
                return x
            case "negative":
                return _combined(-1, x)
            case "+" | "-":
                return _combined(1 if value.operation == "+" else -1, y, x)
            case "times":
                return _combined(x[0], y)
            case "/":
                return _combined(1 / y[0], x)
        for larger, smaller in ((x, y), (y, x)):
            if (multipliers := self._summed(walls, _combined(-1, smaller, larger))) is not None:
                orders.append(multipliers)
                return smaller if value.operation == "min" else larger
        raise _BendError(primitive(_combined(-1, y, x)))

    def _meeting(
        self, weights: Sequence[Fraction], walls: _Walls, cell: _Cell, others: _Walls, other: _Cell
    ) -> str:
        both = walls + others
        common = self._cone(1 + self._size, both)
        if common.is_inside(both[-1]):
            return f".apart {listed(self._follows(both, opposite(both[-1])))}"
        tight = [tuple(filter(common.is_inside, own)) for own in (walls, others)]
        reasons = [
            ", ".join(f"({listed(x)}, {listed(self._follows(both, opposite(x)))})" for x in own)
            for own in tight
        ]
        steps = self._crossing(weights, cell, other, _outward(tight[0]), _inward(tight[1]))
        return f".within [{reasons[0]}] [{reasons[1]}] {steps}"

    def _crossing(
        self, weights: Sequence[Fraction], old: _Cell, new: _Cell, leaving: _Walls, entering: _Walls
    ) -> str:
        before, after = (
            list(_leaves(x.potential, y)) for x, y in ((old, leaving), (new, entering))
        )
        signed = [weight for weight in weights if weight < 0]
        self._cases += len(before) * len(after) * 2 ** len(signed)
        if self._cases > _MOST_CASES:
            raise LimitError(f"the proof has more than {_MOST_CASES:,} cases, the limit for Lean")
        rows = (
            ", ".join(self._choice(weights, old, new, source, target) for target in after)
            for source in before
        )
        return "[" + ",\n    ".join(f"[{row}]" for row in rows) + "]"

    def _choice(
        self,
        weights: Sequence[Fraction],
        old: _Cell,
        new: _Cell,
        source: tuple[_Walls, Vector],
        target: tuple[_Walls, Vector],
    ) -> str:
        """With each w |d| replaced by m d, what is left must be at least 0 on both cones."""
        sides = (
            (source[0], source[1], [_combined(-1, gradient) for gradient in old.gradients]),
            (target[0], _combined(-1, target[1]), list(new.gradients)),
        )
        limits = [
            (dot(start, ray), *(dot(gradient, ray) for gradient in gradients))
            for walls, start, gradients in sides
            for ray in self._cone(self._size, walls).generators
        ]

        def text(m: Vector, chosen: Vector | None) -> str:
            if len(m) == len(weights):
                forms = ((walls, _total(start, m, gradients)) for walls, start, gradients in sides)
                return f"(.linear {' '.join(listed(self._follows(*form)) for form in forms)})"
            if (weight := weights[len(m)]) < 0:
                return f"(.either {' '.join(text((*m, x), None) for x in (weight, -weight))})"
            if any(later < 0 for later in weights[len(m) :]):
                return f"(.atLeast 0 {text((*m, Fraction()), None)})"
            chosen = chosen or _chosen(m, weights[len(m) :], limits)
            return f"(.atLeast {argument(chosen[len(m)])} {text(chosen[: len(m) + 1], chosen)})"

        return text((), None)

    def _follows(self, walls: _Walls, goal: Sequence[Fraction | int]) -> Vector:
        if (multipliers := self._summed(walls, tuple(goal))) is None:
            raise UnpaidError
        return multipliers


def _cone(size: int, walls: _Walls) -> Cone:
    return Cone.whole(size).cut(walls)


def _summed(walls: _Walls, goal: Sequence[Fraction | int]) -> Vector | None:
    """Multipliers of at least 0 that add the walls up to the goal, without the zeros at the end."""
    equations = [primitive([-entry, *column]) for entry, *column in zip(goal, *walls, strict=True)]
    axes = Cone.whole(1 + len(walls)).lines
    found = _vertex(Cone(axes, (), axes).cut([*equations, *map(opposite, equations)]))
    return found and found[: max((i + 1 for i, x in enumerate(found) if x), default=0)]


def _chosen(fixed: Vector, weights: Sequence[Fraction], limits: Sequence[Vector]) -> Vector:
    """`fixed`, and then an m for each weight, with |m| <= w, such that each limit . (1, m) >= 0."""
    size = len(weights)
    first, *axes = Cone.whole(1 + size).lines
    walls = [
        first,
        *(
            primitive([weight, *(sign * entry for entry in axis[1:])])
            for (weight, axis), sign in product(zip(weights, axes, strict=True), (1, -1))
        ),
        *(primitive([dot(limit, (1, *fixed)), *limit[-size:]]) for limit in limits),
    ]
    if (found := _vertex(Cone.whole(1 + size).cut(walls))) is None:
        raise UnpaidError
    return fixed + found


def _vertex(cone: Cone) -> Vector | None:
    vertices = (tuple(Fraction(x, scale) for x in ray) for scale, *ray in cone.rays if scale)
    return next(vertices, None)


def _combined(factor: Fraction | int, vector: Vector, plus: Vector | None = None) -> Vector:
    return tuple(factor * x + (plus[i] if plus else 0) for i, x in enumerate(vector))


def _total(start: Vector, factors: Vector, vectors: Sequence[Vector]) -> Vector:
    return tuple(x + dot(factors, (vector[i] for vector in vectors)) for i, x in enumerate(start))


def _inward(walls: _Walls) -> _Walls:
    return tuple(wall[1:] for wall in walls)


def _outward(walls: _Walls) -> _Walls:
    return tuple(map(opposite, _inward(walls)))


def _leaves(tree: _Tree[_Content], walls: _Walls) -> Iterator[tuple[_Walls, _Content]]:
    if isinstance(tree, _Leaf):
        yield walls, tree.content
    else:
        yield from _leaves(tree.below, (opposite(tree.plane), *walls))
        yield from _leaves(tree.above, (tree.plane, *walls))


def _tree_text(tree: _Tree[_Content], leaf: Callable[[_Content], str]) -> str:
    if isinstance(tree, _Leaf):
        return f"(.leaf {leaf(tree.content)})"
    below, above = _tree_text(tree.below, leaf), _tree_text(tree.above, leaf)
    return f"(.node {listed(tree.plane)} {below} {above})"


def _lists(vectors: Iterable[Vector]) -> str:
    return f"[{', '.join(map(listed, vectors))}]"
