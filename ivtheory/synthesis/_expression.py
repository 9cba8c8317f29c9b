"""Typed expressions in one variable, parsed into trees. Nothing here runs the user's text."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from operator import add, mul

from ivtheory._support import IVTheoryError, LimitError, did_you_mean, show
from ivtheory.algebra import brief, to_fraction

MAX_LENGTH = 10_000
MAX_NESTING = 50
MAX_POWER = 10_000
MAX_BITS = 40_000

SMOOTH = ("sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "exp", "log")
_ARITIES = {
    **dict.fromkeys(("abs", "relu", "sqrt", "sigmoid", *SMOOTH), 1),
    "clip": 3,
    "max": None,
    "min": None,
}
_SYNONYMS = {"clamp": "clip", "maximum": "max", "minimum": "min", "ln": "log", "arctan": "atan"}
_MERGES: dict[str, Callable[[Fraction, Fraction], Fraction]] = {
    "+": add,
    "*": mul,
    "max": max,
    "min": min,
}
_VARIABLES = ("t", "x")
_CONSTANTS = ("pi", "e")
_PLAIN = str.maketrans({"−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "π": "pi"})
_LEFT_SIDE = re.compile(r"\s*(?:[fgh]\s*\(\s*[tx]\s*\)|y)\s*=")
_TOKEN = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|[a-z_][a-z_0-9]*|\*\*|\S")


@dataclass(frozen=True)
class Expression:
    """An operation on its arguments: a function's name, or number, t, pi, e, +, *, 1/ or ^."""

    operation: str
    arguments: tuple["Expression", ...] = ()
    number: Fraction | None = None


def parse_expression(text: str) -> Expression:
    """The tree of text such as "max(t, 2*t - 1)". Its rational parts are worked out exactly."""
    if len(text) > MAX_LENGTH:
        raise LimitError(
            f"the expression has {len(text):,} letters, over the limit of {MAX_LENGTH:,}"
        )
    parser = _Parser(text)
    expression = parser.sum()
    parser.expect("")
    return expression


def require_few_digits(number: Fraction) -> Fraction:
    if max(number.numerator.bit_length(), number.denominator.bit_length()) > MAX_BITS:
        raise _too_many_digits()
    return number


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        plain = text.translate(_PLAIN).lower()
        start = left.end() if (left := _LEFT_SIDE.match(plain)) else 0
        self._tokens = [(match[0], match.start()) for match in _TOKEN.finditer(plain, start)]
        self._tokens.append(("", len(plain)))
        self._at = self._depth = 0
        self._variable: str | None = None

    @property
    def _next(self) -> str:
        return self._tokens[self._at][0]

    def _accept(self, *tokens: str) -> str | None:
        if self._next not in tokens:
            return None
        self._at += 1
        return self._tokens[self._at - 1][0]

    def expect(self, token: str) -> None:
        if self._next != token:
            raise self._refusal(f"expected {repr(token) if token else 'an operator or the end'}")
        self._at += bool(token)

    def _refusal(self, fault: str) -> IVTheoryError:
        token, place = self._tokens[self._at]
        where = f"at {show(token)} (letter {place + 1})" if token else "at its end"
        return IVTheoryError(f"cannot read the expression {show(self._text)} {where}: {fault}")

    def sum(self) -> Expression:
        terms = [self._product()]
        while sign := self._accept("+", "-"):
            terms.append(self._product() if sign == "+" else _negative(self._product()))
        return _combined("+", terms)

    def _product(self) -> Expression:
        factors = [self._signed()]
        operator: str | None = None
        while True:
            if self._is_at_implied_product():
                if operator == "/":
                    raise self._refusal("write 1/2*t or 1/(2*t), as 1/2t could mean either")
                operator = "*"
            elif not (operator := self._accept("*", "/")):
                return _combined("*", factors)
            factors.append(self._signed() if operator == "*" else _inverse(self._signed()))

    def _is_at_implied_product(self) -> bool:
        follows_number = self._tokens[self._at - 1][0][0] in "0123456789."
        return follows_number and (self._next == "(" or self._next.isidentifier())

    def _signed(self) -> Expression:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise LimitError(f"the expression is nested over {MAX_NESTING} deep, the limit")
        if sign := self._accept("+", "-"):
            result = self._signed() if sign == "+" else _negative(self._signed())
        else:
            result = self._atom()
            if self._accept("^", "**"):
                result = _power(result, self._signed())
                if self._is_at_implied_product():
                    raise self._refusal("write e^(2*t) or e^2*t, as e^2t could mean either")
        self._depth -= 1
        return result

    def _atom(self) -> Expression:
        token = self._next
        if self._accept("(", "|"):
            inner = self.sum()
            self.expect(")" if token == "(" else "|")
            return inner if token == "(" else _call("abs", [inner])
        if re.match(r"\.?[0-9]", token):
            self._at += 1
            return _number(to_fraction(token, "a number in the expression"))
        if token in _VARIABLES:
            if self._variable not in (None, token):
                raise self._refusal(
                    f"the function must have one variable, and has {self._variable}"
                )
            self._variable = self._accept(token)
            return Expression("t")
        if self._accept(*_CONSTANTS):
            return Expression(token)
        if token.isidentifier():
            return self._function(_SYNONYMS.get(token, token))
        raise self._refusal("expected a number, t, a function or a bracket")

    def _function(self, name: str) -> Expression:
        if name not in _ARITIES:
            raise self._refusal(
                did_you_mean(name, _ARITIES, "did you mean {}? ")
                + f"The variable is t or x, and the functions are {', '.join(sorted(_ARITIES))}"
            )
        start = self._at
        self._at += 1
        self.expect("(")
        arguments = [self.sum()]
        while self._accept(","):
            arguments.append(self.sum())
        self.expect(")")
        arity = _ARITIES[name]
        if len(arguments) != (arity or max(len(arguments), 2)):
            self._at = start
            raise self._refusal(f"it takes {arity or '2 or more'} argument{'s' * (arity != 1)}")
        return _call(name, arguments)


def _number(value: Fraction | int) -> Expression:
    return Expression("number", number=require_few_digits(Fraction(value)))


def _negative(inner: Expression) -> Expression:
    return _combined("*", [_number(-1), inner])


def _inverse(inner: Expression) -> Expression:
    if inner.number == 0:
        raise IVTheoryError("the expression divides by zero")
    return Expression("1/", (inner,)) if inner.number is None else _number(1 / inner.number)


def _combined(operation: str, arguments: list[Expression]) -> Expression:
    """A sum, product, maximum or minimum, with its numbers merged into one."""
    others = [argument for argument in arguments if argument.number is None]
    numbers = [argument.number for argument in arguments if argument.number is not None]
    while len(numbers) > 1:
        numbers.append(require_few_digits(_MERGES[operation](numbers.pop(), numbers.pop())))
    merged = [*map(_number, numbers), *others]
    return merged[0] if len(merged) == 1 else Expression(operation, tuple(merged))


def _power(base: Expression, exponent: Expression) -> Expression:
    power = exponent.number
    if power is not None and abs(power) > MAX_POWER:
        raise LimitError(f"the exponent {brief(power)} is past the limit of {MAX_POWER:,}")
    if power is not None and power < 0:
        return _inverse(_power(base, _number(-power)))
    if power is None or power.denominator > 1 or base.number is None:
        return base if power == 1 else Expression("^", (base, exponent))
    if (max(map(int.bit_length, base.number.as_integer_ratio())) - 1) * power > MAX_BITS:
        raise _too_many_digits()
    return _number(base.number ** int(power))


def _call(name: str, arguments: list[Expression]) -> Expression:
    first, *rest = arguments
    if name in ("max", "min"):
        return _combined(name, arguments)
    if name == "relu":
        return _combined("max", [_number(0), first])
    if name == "clip":
        low, high = (end.number for end in rest)
        if low is not None and high is not None and low > high:
            raise IVTheoryError(f"clip(value, {brief(low)}, {brief(high)}) has its ends reversed")
        return _combined("min", [_combined("max", [first, rest[0]]), rest[1]])
    if name == "sqrt":
        return _power(first, _number(Fraction(1, 2)))
    if name == "sigmoid":
        return _inverse(_combined("+", [_number(1), Expression("exp", (_negative(first),))]))
    if name == "abs" and first.number is not None:
        return _number(abs(first.number))
    return Expression(name, (first,))


def _too_many_digits() -> LimitError:
    return LimitError(f"the expression makes a number of over {MAX_BITS:,} bits, the limit")
