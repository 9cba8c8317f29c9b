"""Piecewise-linear functions to and from SymPy expressions."""

import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import sympy

from ivtheory._support import IVTheoryError, show
from ivtheory.algebra._numbers import Interval, to_fraction
from ivtheory.algebra._partial import Line, NotLinear, Partial
from ivtheory.algebra._pieces import Pieces
from ivtheory.algebra._tournament import tournament

_Branch = tuple[Partial, Partial]

_VARIABLE = Partial.of(Line(Fraction(1), Fraction(0)))
_RELATIONS: dict[str, Callable[[int, int], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def to_sympy(pieces: Pieces, symbol: Any) -> Any:
    t = sympy.Symbol("t", real=True) if symbol is None else symbol
    if not isinstance(t, sympy.Symbol):
        raise IVTheoryError(f"symbol={show(symbol)} must be a SymPy Symbol")
    knots, slopes, offsets = (
        [sympy.Rational(int(x.p), int(x.q)) for x in numbers] for numbers in pieces
    )
    lines = [slope * t + offset for slope, offset in zip(slopes, offsets, strict=True)]
    if not knots:
        return lines[0]
    conditions = [*(t <= knot for knot in knots), True]
    return sympy.Piecewise(*zip(lines, conditions, strict=True), evaluate=False)


def from_sympy(expression: Any, interval: Interval) -> Pieces:
    if not isinstance(expression, sympy.Expr):
        raise IVTheoryError(f"{show(expression)} is not a SymPy expression")
    if len(expression.free_symbols) > 1:
        names = ", ".join(sorted(map(str, expression.free_symbols)))
        raise IVTheoryError(f"the expression must have one symbol, but has {names}")
    return _convert(expression).within(interval).continuous(has_floats=expression.has(sympy.Float))


def _convert(expression: Any) -> Partial:
    if expression.is_Symbol:
        return _VARIABLE
    if expression is sympy.nan:
        return Partial.of(None)
    if not expression.args:
        return Partial.constant(to_fraction(expression, "a constant in the expression"))
    if isinstance(expression, sympy.Piecewise):
        branches = [(_truth(branch.cond), _convert(branch.expr)) for branch in expression.args]
        return _first_that_holds(branches)
    if isinstance(expression, sympy.Abs):
        inner = _convert(expression.args[0])
        return inner.max(inner.negated())
    if isinstance(expression, sympy.sign):
        return _convert(expression.args[0]).by_sign(-1, 0, 1)
    if isinstance(expression, sympy.Heaviside):
        inner, middle = expression.args
        at_zero = None if middle is sympy.nan else to_fraction(middle, "Heaviside's value at 0")
        return _convert(inner).by_sign(0, at_zero, 1)
    if isinstance(expression, sympy.Add | sympy.Mul | sympy.Max | sympy.Min):
        parts = [_convert(argument) for argument in expression.args]
        if expression.is_Add:
            return tournament(parts, Partial.plus)
        if expression.is_Mul:
            with suppress(NotLinear):
                return tournament(parts, Partial.times)
        else:
            return tournament(
                parts, Partial.max if isinstance(expression, sympy.Max) else Partial.min
            )
    raise IVTheoryError(
        f"{show(expression)} is not piecewise linear with rational coefficients: use sums, "
        "constant multiples, Abs, Max, Min, sign, Heaviside and Piecewise"
    )


def _truth(condition: Any) -> Partial:
    """1 where the condition holds, and 0 where it does not."""
    if condition in (sympy.true, sympy.false):
        return Partial.constant(int(bool(condition)))
    if isinstance(condition, sympy.Rel):
        gap = _convert(condition.lhs).plus(_convert(condition.rhs).negated())
        return gap.by_sign(*(int(_RELATIONS[condition.rel_op](sign, 0)) for sign in (-1, 0, 1)))
    if not isinstance(condition, sympy.And | sympy.Or | sympy.Not | sympy.ITE):
        raise IVTheoryError(
            f"the condition {show(condition)} must be built of comparisons with And, Or and Not"
        )
    parts = [_truth(part) for part in condition.args]
    if isinstance(condition, sympy.ITE):
        return parts[0].choosing(parts[1], parts[2])
    if isinstance(condition, sympy.Not):
        return parts[0].by_sign(None, 1, 0)
    return tournament(parts, Partial.min if isinstance(condition, sympy.And) else Partial.max)


def _first_that_holds(branches: Sequence[_Branch]) -> Partial:
    def either(first: _Branch, second: _Branch) -> _Branch:
        is_taken = first[0]
        return is_taken.choosing(is_taken, second[0]), is_taken.choosing(first[1], second[1])

    is_covered, value = tournament(branches, either)
    return is_covered.choosing(value, Partial.of(None))
