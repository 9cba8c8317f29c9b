"""Hypotheses that are met by construction, so that no case is drawn in vain.

The check reads every hypothesis anyway. These only bring cases inside them.

They are the shape of a free function; a constant limit on a free number, or on `lip`, `left` or
`right` of a free function; and a comparison of a free function with a constant, `t` or another free
function. The search climbs towards all other hypotheses.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from ivtheory.algebra import Extended, Interval
from ivtheory.formulas._curves import Array, Curves
from ivtheory.formulas._terms import (
    Absolute,
    Compared,
    Condition,
    Constant,
    Function,
    Identity,
    Measure,
    Node,
    Parameter,
    Pointwise,
    Shaped,
    Variable,
)

_Range = tuple[Extended, Extended]
_TAILS = {"left": 0, "right": -1}


def conformed(
    curves: Curves,
    hypotheses: Sequence[Condition],
    functions: Sequence[str],
    numbers: Sequence[str],
    interval: Interval | None,
) -> Curves:
    """A copy that meets those hypotheses that it can."""
    if not hypotheses:
        return curves
    found = Curves(*(array.copy() for array in curves))
    for index, name in enumerate(numbers):
        column = found.numbers[:, index]
        column[:] = _inside(column, _range_of(Parameter(name), hypotheses))
    for index, name in enumerate(functions):
        _conform_slopes(found, index, Variable(name), hypotheses)
    # One function may be held above another, which then moves in its turn.
    for index, name in [*enumerate(functions)] * len(functions):
        bends_one_way = {"convex", "concave"} & {*shapes_of(Variable(name), hypotheses)}
        for side, other in _value_limits(Variable(name), hypotheses):
            if (fence := _fence(found, other, functions)) is None:
                continue
            if interval and bends_one_way:
                _shift_values(found, index, side, fence, interval)
            else:
                _clip_values(found, index, side, fence)
    return found


def shapes_of(function: Variable, hypotheses: Sequence[Condition]) -> list[str]:
    return [x.shape for x in hypotheses if isinstance(x, Shaped) and x.function == function]


def _limits(subject: Node, hypotheses: Sequence[Condition]) -> Iterator[tuple[int, Any]]:
    """What the subject is at least (side 1), or at most (side -1)."""
    for condition in hypotheses:
        if isinstance(condition, Compared | Pointwise):
            relation = condition.relation
            sides = (1, -1) if relation == "==" else (1,) if ">" in relation else (-1,)
            if condition.left == subject:
                yield from ((side, condition.right) for side in sides)
            elif condition.right == subject:
                yield from ((-side, condition.left) for side in sides)


def _value_limits(function: Variable, hypotheses: Sequence[Condition]) -> Iterator[tuple[int, Any]]:
    yield from _limits(function, hypotheses)
    for side, size in _limits(Absolute(function), hypotheses):
        if side < 0 and isinstance(size, Constant) and isinstance(size.value, Fraction):
            yield from ((-1, size), (1, Constant(-size.value)))


def _range_of(subject: Node, hypotheses: Sequence[Condition]) -> _Range:
    limits = [(side, x) for side, x in _limits(subject, hypotheses) if isinstance(x, Fraction)]
    return (
        max((x for side, x in limits if side > 0), default=-math.inf),
        min((x for side, x in limits if side < 0), default=math.inf),
    )


def _like(array: Array) -> Callable[[Any], Any]:
    return (lambda number: number) if array.dtype == object else float


def _inside(numbers: Array, ends: _Range) -> Array:
    """Numbers are reflected at an end, as clipping alone would pile half of them up there."""
    low, high = map(_like(numbers), ends)
    if low > -math.inf:
        numbers = np.where(numbers < low, 2 * low - numbers, numbers)
    if high < math.inf:
        numbers = np.maximum(np.where(numbers > high, 2 * high - numbers, numbers), low)
    return numbers


def _conform_slopes(
    curves: Curves, index: int, function: Variable, hypotheses: Sequence[Condition]
) -> None:
    shapes, steepest = (
        shapes_of(function, hypotheses),
        _range_of(Measure("lip", function), hypotheses)[1],
    )
    before = curves.slopes[..., index]
    low = Fraction() if "increasing" in shapes else -steepest
    slopes = _inside(before, (low, Fraction() if "decreasing" in shapes else steepest)).copy()
    if "convex" in shapes and "concave" in shapes:
        slopes[:] = slopes[:, :1]
    elif "convex" in shapes or "concave" in shapes:
        slopes = np.sort(slopes, axis=1)[:, :: 1 if "convex" in shapes else -1]
    for name, end in _TAILS.items():
        slopes[:, end] = _inside(slopes[:, end], _range_of(Measure(name, function), hypotheses))
    curves.tails[..., index] = slopes[:, [0, -1]]
    changes = (slopes - before)[:, 1:-1] * curves.gaps[:, 1:]
    curves.values[:, 1:, index] += np.cumsum(changes, axis=1)


def _fence(curves: Curves, function: Function, names: Sequence[str]) -> tuple[Any, Any] | None:
    """The values and the tails of a function that is affine between the knots."""
    match function:
        case Constant(Fraction() as level):
            return _like(curves.values)(level), 0
        case Identity():
            return curves.knots, 1
        case Variable(name) if name in names:
            return curves.values[..., names.index(name)], curves.tails[..., names.index(name)]
    return None


def _clip_values(curves: Curves, index: int, side: int, fence: tuple[Any, Any]) -> None:
    values, tails = fence
    own, outward = curves.values[..., index], side * np.array([-1, 1])
    own[:] = side * np.maximum(side * own, side * values)
    curves.tails[..., index] = outward * np.maximum(
        outward * curves.tails[..., index], outward * tails
    )


def _shift_values(
    curves: Curves, index: int, side: int, fence: tuple[Any, Any], interval: Interval
) -> None:
    """Clipping could bend a function the wrong way, so it is raised or lowered as a whole."""
    (values, tails), knots = fence, curves.knots
    low, high = map(_like(knots), interval)
    needs = side * (values - curves.values[..., index])
    rates = side * (tails - curves.tails[..., index])
    rises = np.diff(needs) / curves.gaps[:, 1:]
    most = np.where((low <= knots) & (knots <= high), needs, 0).max(axis=1, initial=0)
    for end in (low, high):
        if abs(end) < math.inf:
            runs = np.minimum(np.maximum(end - knots[:, :-1], 0), curves.gaps[:, 1:])
            before, after = np.minimum(end - knots[:, 0], 0), np.maximum(end - knots[:, -1], 0)
            outside = rates[:, 0] * before + rates[:, 1] * after
            most = np.maximum(most, needs[:, 0] + (rises * runs).sum(axis=1) + outside)
    curves.values[..., index] += side * most[:, None]
