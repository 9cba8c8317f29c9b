"""Typed expressions in one variable, such as "max(t, 2t - 1)" or "sin(pi*x)"."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from operator import add, mul

from ivtheory._support import IVTheoryError, LimitError, did_you_mean
from ivtheory.algebra import brief, to_fraction
from ivtheory.syntax._source import Dialect, Node, Source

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


def _fault_in(name: str) -> str | None:
    if name in (*_VARIABLES, *_CONSTANTS, *_ARITIES):
        return None
    return (
        did_you_mean(name, _ARITIES, "did you mean {}? ")
        + f"The variable is t or x, and the functions are {', '.join(sorted(_ARITIES))}"
    )


_DIALECT = Dialect(
    kind="expression",
    max_length=10_000,
    max_nesting=50,
    fault_in=_fault_in,
    functions=_ARITIES,
    spellings=_SYNONYMS,
    ignores_case=True,
    implies_products=True,
    preamble=r"(?:[fgh] ?\( ?[tx] ?\)|y) ?=",
)


@dataclass(frozen=True)
class Expression:
    """An operation on its arguments: a function's name, or number, t, pi, e, +, *, 1/ or ^."""

    operation: str
    arguments: tuple["Expression", ...] = ()
    number: Fraction | None = None


def parse_expression(text: str) -> Expression:
    """The tree of text such as "max(t, 2*t - 1)". Its rational parts are worked out exactly."""
    source = Source(text, _DIALECT)
    return _Reader(source).read(source.clauses[0].node)


def require_few_digits(number: Fraction) -> Fraction:
    if max(number.numerator.bit_length(), number.denominator.bit_length()) > MAX_BITS:
        raise _too_many_digits()
    return number


class _Reader:
    def __init__(self, source: Source) -> None:
        self._refusal = source.refusal
        self._variable: str | None = None

    def read(self, node: Node) -> Expression:
        parts, name = [self.read(operand) for operand in node.operands], node.token.text
        signs = ["", *(operator.text for operator in node.operators)]
        match node.kind:
            case "number":
                return _number(to_fraction(name, "a number in the expression"))
            case "negative":
                return _negative(*parts)
            case "power":
                return _power(*parts)
            case "sum":
                terms = zip(signs, parts, strict=True)
                return _combined("+", [_negative(x) if sign == "-" else x for sign, x in terms])
            case "product":
                self._require_one_meaning(node)
                terms = zip(signs, parts, strict=True)
                return _combined("*", [_inverse(x) if sign == "/" else x for sign, x in terms])
            case "call" if name not in _ARITIES:
                raise self._refusal(node.token, f"{name} is no function; a product needs its *")
            case "call":
                arity = _ARITIES[name]
                if len(parts) != (arity or max(len(parts), 2)):
                    count = f"{arity or '2 or more'} argument{'s' * (arity != 1)}"
                    raise self._refusal(node.token, f"it takes {count}")
                return _call(name, parts)
        if name in _CONSTANTS:
            return Expression(name)
        if self._variable not in (None, name):
            raise self._refusal(
                node.token, f"the function must have one variable, and has {self._variable}"
            )
        self._variable = name
        return Expression("t")

    def _require_one_meaning(self, product: Node) -> None:
        for index, operator in enumerate(product.operators):
            if operator.start < operator.end:
                continue
            before = product.operands[index]
            while before.kind == "negative":
                before = before.operands[0]
            if before.kind == "power":
                raise self._refusal(operator, "write e^(2*t) or e^2*t, as e^2t could mean either")
            if index and product.operators[index - 1].text == "/":
                raise self._refusal(operator, "write 1/2*t or 1/(2*t), as 1/2t could mean either")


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
