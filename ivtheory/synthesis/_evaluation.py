"""What an expression means in ball arithmetic."""

from collections.abc import Callable
from functools import reduce

from flint import arb

from ivtheory._support import IVTheoryError
from ivtheory.algebra import to_fmpq
from ivtheory.syntax import Expression

Enclosure = tuple[arb, arb]
"""Balls that hold all of a function's values, and all its slopes, over a ball of t."""

_DERIVATIVES: dict[str, Callable[[arb], arb]] = {
    "sin": arb.cos,
    "cos": lambda u: -u.sin(),
    "tan": lambda u: 1 + _power(u.tan(), 2),
    "atan": lambda u: 1 / (1 + _power(u, 2)),
    "sinh": arb.cosh,
    "cosh": arb.sinh,
    "tanh": lambda u: 1 - _power(u.tanh(), 2),
    "exp": arb.exp,
    "log": lambda u: 1 / u,
}


def has_variable(node: Expression) -> bool:
    return node.operation == "t" or any(map(has_variable, node.arguments))


def enclose(node: Expression, t: arb) -> Enclosure:
    """The chain rule on balls. A ball is not finite where the function or its slope may not be."""
    if node.number is not None:
        return arb(to_fmpq(node.number)), arb(0)
    parts = [enclose(argument, t) for argument in node.arguments]
    if not all(value.is_finite() for value, _ in parts):
        return arb.nan(), arb.nan()
    if node.operation in _DERIVATIVES:
        ((u, du),) = parts
        return getattr(u, node.operation)(), _DERIVATIVES[node.operation](u) * du
    match node.operation, parts:
        case "t", _:
            return t, arb(1)
        case "pi", _:
            return arb.pi(), arb(0)
        case "e", _:
            return arb.const_e(), arb(0)
        case "+", _:
            return reduce(lambda f, g: (f[0] + g[0], f[1] + g[1]), parts)
        case "*", _:
            return reduce(lambda f, g: (f[0] * g[0], f[1] * g[0] + f[0] * g[1]), parts)
        case "1/", [(u, du)]:
            return 1 / u, -du / u / u
        case "abs", [part]:
            return _larger(part, _negative(part))
        case "max", _:
            return reduce(_larger, parts)
        case "min", _:
            return _negative(reduce(_larger, map(_negative, parts)))
        case "^", [base, exponent]:
            power = node.arguments[1].number
            if power is not None and power.denominator == 1:
                return _whole_power(base, int(power))
            return _real_power(base, exponent)
    raise IVTheoryError(f"the operation {node.operation} is unknown")


def _negative(f: Enclosure) -> Enclosure:
    return -f[0], -f[1]


def _larger(f: Enclosure, g: Enclosure) -> Enclosure:
    if f[0] > g[0] or g[0] > f[0]:
        return f if f[0] > g[0] else g
    return f[0].max(g[0]), f[1].union(g[1])


def _whole_power(base: Enclosure, power: int) -> Enclosure:
    u, du = base
    return (_power(u, power), power * _power(u, power - 1) * du) if power else (arb(1), arb(0))


def _power(u: arb, power: int) -> arb:
    """By squaring, as python-flint's `**` has no value on a ball that holds 0."""
    if not power:
        return arb(1)
    half = _power(u, power // 2)
    square = (half * half).nonnegative_part()
    return square * u if power % 2 else square


def _real_power(base: Enclosure, exponent: Enclosure) -> Enclosure:
    """A base that may be 0 is cut off there, since rounding blurs the edge of the domain."""
    (u, du), (v, dv) = base, exponent
    if u > 0:
        return u**v, u**v * (dv * u.log() + v * du / u)
    if u < 0 or not v > 0:
        return arb.nan(), arb.nan()
    return (arb(0) if u.upper() == 0 else (u.upper() ** v).union(arb(0))), arb.nan()
