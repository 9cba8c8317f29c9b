"""The piecewise-linear function that an expression stands for."""

from ivtheory._support import IVTheoryError, LimitError, show
from ivtheory.algebra import IDENTITY, PiecewiseLinear, affine, maximum, minimum
from ivtheory.syntax._expression import Expression, parse_expression, require_few_digits

MAX_WORK = 1_000_000
"""Pieces in all the parts of an expression together. Long numbers count as several pieces."""
_BITS_IN_A_PIECE = 256
_LINEAR = ("number", "t", "+", "*", "abs", "max", "min")


def parse_function(text: str) -> PiecewiseLinear:
    """The function of text such as "relu(t - 1) - relu(-t - 1)"."""
    function = exact_function(parse_expression(text))
    if function is None:
        raise IVTheoryError(f"{show(text)} is not piecewise linear with rational numbers")
    return function


def exact_function(expression: Expression) -> PiecewiseLinear | None:
    """The function, if the expression is piecewise linear with rational numbers as written."""
    if not _is_linear(expression):
        return None
    work = 0

    def charged(f: PiecewiseLinear) -> PiecewiseLinear:
        nonlocal work
        for number in (*f.knots, *f.slopes):
            top, bottom = require_few_digits(number).as_integer_ratio()
            work += 1 + (top.bit_length() + bottom.bit_length()) // _BITS_IN_A_PIECE
        if work > MAX_WORK:
            raise LimitError(
                f"the parts of the expression have over {MAX_WORK:,} knots and slopes between "
                "them, the limit"
            )
        return f

    def build(node: Expression) -> PiecewiseLinear:
        if node.number is not None:
            return affine(0, node.number)
        parts = [charged(build(argument)) for argument in node.arguments]
        match node.operation:
            case "t":
                return IDENTITY
            case "+":
                return sum(parts[1:], parts[0])
            case "*":
                return parts[1] * parts[0](0)
            case "abs":
                return abs(parts[0])
        return (maximum if node.operation == "max" else minimum)(*parts)

    return charged(build(expression))


def _is_linear(node: Expression) -> bool:
    if node.operation == "*" and sum(factor.number is None for factor in node.arguments) > 1:
        return False
    return node.operation in _LINEAR and all(map(_is_linear, node.arguments))
