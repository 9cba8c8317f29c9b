"""Piecewise-linear functions to and from SymPy expressions."""

import math
import operator
from bisect import bisect_left
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np
import sympy
from numpy.typing import NDArray

from ivtheory._support import IVTheoryError, show
from ivtheory.algebra._function import IDENTITY, PiecewiseLinear, affine, maximum, minimum
from ivtheory.algebra._numbers import brief, to_fraction

_RELATIONS: dict[str, Callable[[Any, int], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def to_sympy(function: PiecewiseLinear, symbol: Any) -> Any:
    t = sympy.Symbol("t", real=True) if symbol is None else symbol
    if not isinstance(t, sympy.Symbol):
        raise IVTheoryError(f"symbol={show(symbol)} must be a SymPy Symbol")
    knots, slopes, offsets = (
        [sympy.Rational(int(x.p), int(x.q)) for x in numbers] for numbers in function._pieces
    )
    lines = [slope * t + offset for slope, offset in zip(slopes, offsets, strict=True)]
    if not knots:
        return lines[0]
    conditions = [*(t <= knot for knot in knots), True]
    return sympy.Piecewise(*zip(lines, conditions, strict=True), evaluate=False)


def from_sympy(expression: Any) -> PiecewiseLinear:
    if not isinstance(expression, sympy.Expr):
        raise IVTheoryError(f"{show(expression)} is not a SymPy expression")
    if len(expression.free_symbols) > 1:
        names = ", ".join(sorted(map(str, expression.free_symbols)))
        raise IVTheoryError(f"the expression must have one symbol, but has {names}")
    return _convert(expression)


def _convert(expression: Any) -> PiecewiseLinear:
    if expression.is_Symbol:
        return IDENTITY
    if not expression.args:
        return affine(0, to_fraction(expression, "a constant in the expression"))
    if isinstance(expression, sympy.Piecewise):
        return _convert_piecewise(expression)
    if isinstance(expression, sympy.Add | sympy.Mul | sympy.Abs | sympy.Max | sympy.Min):
        parts = [_convert(argument) for argument in expression.args]
        if expression.is_Add:
            return sum(parts[1:], parts[0])
        if isinstance(expression, sympy.Abs):
            return abs(parts[0])
        if not expression.is_Mul:
            return (maximum if isinstance(expression, sympy.Max) else minimum)(*parts)
        *factors, last = sorted(parts, key=lambda part: any(part.slopes))
        if not any(factors[-1].slopes):
            return last * math.prod(factor(0) for factor in factors)
    raise IVTheoryError(
        f"{show(expression)} is not piecewise linear with rational coefficients: use sums, "
        "constant multiples, Abs, Max, Min and Piecewise"
    )


def _convert_piecewise(expression: Any) -> PiecewiseLinear:
    branches = [_convert(branch.expr) for branch in expression.args]
    gaps = {
        relation: _convert(relation.lhs) - _convert(relation.rhs)
        for branch in expression.args
        for relation in branch.cond.atoms(sympy.Rel)
    }
    cuts = sorted(
        {Fraction(0)}.union(
            *(branch.knots for branch in branches), *(_roots(gap) for gap in gaps.values())
        )
    )
    # Even probes lie inside the stretches between cuts, and odd ones are the cuts.
    probes = [cuts[0] - 1]
    for cut, following in pairwise([*cuts, cuts[-1] + 2]):
        probes += [cut, (cut + following) / 2]
    chosen = np.full(len(probes), -1)
    for index, branch in enumerate(expression.args):
        chosen[(chosen < 0) & _holds(branch.cond, gaps, probes)] = index
    if (chosen < 0).any():
        raise IVTheoryError(f"the Piecewise has no value at t = {brief(probes[chosen.argmin()])}")
    points = []
    for index, cut in enumerate(cuts):
        values = {branches[branch](cut) for branch in chosen[2 * index : 2 * index + 3]}
        if len(values) > 1:
            raise IVTheoryError(f"the Piecewise jumps at t = {brief(cut)}; it must be continuous")
        points.append((cut, values.pop()))
    left, right = branches[chosen[0]].slopes[0], branches[chosen[-1]].slopes[-1]
    return PiecewiseLinear(points, left_slope=left, right_slope=right)


def _roots(function: PiecewiseLinear) -> list[Fraction]:
    return sorted({end for zero in function.zeros() for end in zero if isinstance(end, Fraction)})


def _holds(
    condition: Any, gaps: dict[Any, PiecewiseLinear], probes: list[Fraction]
) -> NDArray[np.bool_]:
    if condition in (sympy.true, sympy.false):
        return np.full(len(probes), bool(condition))
    if condition in gaps:
        gap = gaps[condition]
        roots = [bisect_left(probes, root) for root in _roots(gap)]
        starts = sorted({0, *roots, *(root + 1 for root in roots)})
        truths = [_RELATIONS[condition.rel_op](gap(probes[start]), 0) for start in starts]
        return np.asarray(np.repeat(truths, np.diff([*starts, len(probes)])))
    if isinstance(condition, sympy.And | sympy.Or | sympy.Not | sympy.ITE):
        parts = np.array([_holds(part, gaps, probes) for part in condition.args])
        if isinstance(condition, sympy.ITE):
            return np.asarray(np.where(parts[0], parts[1], parts[2]))
        if isinstance(condition, sympy.Not):
            return np.asarray(~parts[0])
        return np.asarray(parts.all(0) if isinstance(condition, sympy.And) else parts.any(0))
    raise IVTheoryError(
        f"the condition {show(condition)} must be built of comparisons with And, Or and Not"
    )
