"""What the words of a formula mean. Every part is a number or a function, and is checked so."""

import math
import re
from fractions import Fraction
from itertools import pairwise

from ivtheory._support import IVTheoryError, LimitError, did_you_mean, show
from ivtheory.algebra import to_fraction
from ivtheory.formulas._arithmetic import exact_value
from ivtheory.formulas._quantities import COUNTS, QUANTITIES
from ivtheory.formulas._statements import Expression, Formula
from ivtheory.formulas._terms import (
    FUNCTION_NAMES,
    MEASURES,
    NET,
    NUMBER_NAMES,
    SHAPES,
    Absolute,
    Call,
    Compared,
    Composition,
    Condition,
    Constant,
    Fold,
    Function,
    Identity,
    Leaf,
    Maximum,
    Measure,
    Minimum,
    Norm,
    Parameter,
    Pointwise,
    Quantity,
    Scaled,
    Shaped,
    Sum,
    Term,
    Variable,
    nodes,
)
from ivtheory.linalg import Undefined
from ivtheory.syntax import Clause, Dialect, Node, Source, Token

_MAX_EXPONENT = 1000
_MAX_NUMBER = 10**300

_RELATIONS = ("<=", "<", ">=", ">", "==")
_VARIABLES = (*FUNCTION_NAMES, NET.name)
_ARITIES = {
    **dict.fromkeys(("sqrt", "abs", "relu", "prod", "sum", *SHAPES), 1),
    **{"min": None, "max": None, "clip": 3, "norm": 2},
}
_NAMES = (*MEASURES, *QUANTITIES, *_VARIABLES, "t", *NUMBER_NAMES, *_ARITIES)
_LAYER = re.compile(r"[Wn]|[Wbn][1-9][0-9]?")
_ORDERS = {"1": 1, "2": 2, "inf": math.inf}
_SPELLINGS = {
    **{"k_1": "k1", "k_2": "k2", "k_inf": "kinf", "k₁": "k1", "k₂": "k2", "k∞": "kinf"},
    "∞": "inf",
}
_COUNTED = {1: "one argument", 2: "two arguments", 3: "three arguments"}


def parse_formula(text: object) -> Formula:
    """Two expressions with a relation between them, such as "I <= 3*k2", and any hypotheses."""
    reader = _Reader(text, "formula", f"an operator, or one of {' '.join(_RELATIONS)}")
    left, *others = reader.source.clauses
    if left.ending.text not in _RELATIONS:
        raise reader.refusal(left.ending, f"expected {reader.dialect.expected}")
    right, *conditions = others
    if right.ending.text not in ("", "if"):
        raise reader.refusal(
            right.ending, "a formula has one relation, so state each as a formula of its own"
        )
    first, second = (Expression(side.text, reader.number(side.node)) for side in (left, right))
    return Formula(
        reader.source.text, first, left.ending.text, second, reader.hypotheses(conditions)
    )


def parse_expression(text: object) -> Expression:
    reader = _Reader(text, "expression", "an operator, or the end")
    value, *conditions = reader.source.clauses
    if value.ending.text not in ("", "if"):
        raise reader.refusal(
            value.ending, "an expression has no relation; it is a number, such as I / (2*k2)"
        )
    text = reader.source.text if conditions else value.text
    return Expression(text, reader.number(value.node), reader.hypotheses(conditions))


def refusal_at(statement: Formula | Expression, name: str, fault: str) -> IVTheoryError:
    """An error that points at the first use of a name."""
    source = _Reader(statement.text, type(statement).__name__.lower(), "").source
    found = re.search(rf"\b{name}\b", source.text)
    return source.refusal(Token(name, *found.span()), fault) if found else IVTheoryError(fault)


def _fault_in(name: str) -> str | None:
    if name in _NAMES or name == "inf" or _LAYER.fullmatch(name):
        return None
    if name.startswith("_"):
        return "expected a number, a name or a bracket"
    hint = did_you_mean(name, _NAMES) or "."
    return f"{show(name)} is unknown{hint} The names are {', '.join(_NAMES)}, W1, b1, n1 and so on"


class _Reader:
    def __init__(self, text: object, kind: str, expected: str) -> None:
        self.dialect = Dialect(
            kind=kind,
            max_length=500,
            max_nesting=30,
            fault_in=_fault_in,
            functions=_ARITIES,
            operators=("+", "-", "*", "/", "**", "@", "'"),
            separators=(*_RELATIONS, "if", "and"),
            spellings=_SPELLINGS,
            expected=expected,
        )
        self.source = Source(text, self.dialect)
        self.refusal = self.source.refusal
        self._folds = 0

    def hypotheses(self, clauses: list[Clause]) -> tuple[Condition, ...]:
        """Relations may be chained here, as in 0 <= a <= 1."""
        found: list[Condition] = []
        is_compared = False
        for index, (node, _, ending) in enumerate(clauses):
            if ending.text == "if":
                raise self.refusal(ending, "there is one if; join the hypotheses with and")
            if ending.text in _RELATIONS:
                left, right = self._read(node), self._read(clauses[index + 1].node)
                if isinstance(left, Function) or isinstance(right, Function):
                    left, right = (self._function(x, ending) for x in (left, right))
                    found.append(Pointwise(left, ending.text, right))
                else:
                    found.append(Compared(left, ending.text, right))
            elif not is_compared:
                if node.kind != "call" or node.token.text not in SHAPES:
                    fault = f"a hypothesis is a comparison, or {', '.join(SHAPES)} of a function"
                    raise self.refusal(node.token, fault)
                (inner,) = self._arguments(node)
                found.append(Shaped(node.token.text, self._function(self._read(inner), node.token)))
            is_compared = ending.text in _RELATIONS
        return tuple(found)

    def number(self, node: Node) -> Term:
        value = self._read(node)
        if not isinstance(value, Function):
            return value
        while node.operands and node.token.text not in _VARIABLES:
            node = next(x for x in node.operands if isinstance(self._read(x), Function))
        raise self.refusal(
            node.token,
            f"{node.token.text} is a function, and a number is needed here. Measure it, as in I(f)",
        )

    def _read(self, node: Node) -> Term | Function:
        token = node.token
        match node.kind:
            case "number":
                number = to_fraction(token.text, f"a number in the {self.dialect.kind}")
                return self._in_range(token, number)
            case "name":
                return self._named(token)
            case "call":
                return self._applied(node)
            case "negative":
                return self._negative(token, self._read(node.operands[0]))
            case "power":
                return self._call(token, "**", *map(self.number, node.operands))
            case "prime":
                raise self.refusal(token, "only I and V take a derivative, as in I(f')")
        for operator in node.operators:
            if operator.text == "@":
                raise self.refusal(
                    operator, "@ multiplies layers in a norm, as in norm(W2 @ W1, 2)"
                )
        value = self._read(node.operands[0])
        for operator, operand in zip(node.operators, node.operands[1:], strict=True):
            other = self.number(operand) if operator.text == "/" else self._read(operand)
            value = self._combined(value, operator, other)
        return value

    def _named(self, token: Token) -> Term | Function:
        name = token.text
        if name in _VARIABLES or name == "t":
            return Identity() if name == "t" else Variable(name)
        if name in MEASURES or name in NUMBER_NAMES:
            return Measure(name, NET) if name in MEASURES else Parameter(name)
        if name == "inf":
            raise self.refusal(token, "inf only names a norm, as in norm(W1, inf)")
        if name[0] in "Wb":
            raise self.refusal(token, f"{name} is no number. Take its norm, as in norm({name}, 2)")
        return Quantity(self._layer_name(token))

    def _layer_name(self, token: Token) -> str:
        name = token.text
        if name in ("W", "n") and not self._folds:
            fault = (
                f"{name} runs over the layers inside prod or sum. Elsewhere name one, as {name}1"
            )
            raise self.refusal(token, fault)
        return name

    def _negative(self, token: Token, value: Term | Function) -> Term | Function:
        if isinstance(value, Function):
            return Scaled(Fraction(-1), value)
        return self._call(token, "negative", value)

    def _combined(
        self, left: Term | Function, sign: Token, right: Term | Function
    ) -> Term | Function:
        if not isinstance(left, Function) and not isinstance(right, Function):
            return self._call(sign, sign.text, left, right)
        if sign.text in ("+", "-"):
            first = self._function(left, sign)
            second = self._function(
                self._negative(sign, right) if sign.text == "-" else right, sign
            )
            return Sum((*(first.functions if isinstance(first, Sum) else [first]), second))
        function, factor = (left, right) if isinstance(left, Function) else (right, left)
        if isinstance(factor, Function):
            raise self.refusal(sign, "a product of two functions is not piecewise linear")
        if sign.text == "/":
            factor = self._call(sign, "/", Fraction(1), factor)
        return Scaled(self._rational(factor, sign), self._function(function, sign))

    def _function(self, value: Term | Function, token: Token) -> Function:
        return value if isinstance(value, Function) else Constant(self._rational(value, token))

    def _rational(self, term: Term, token: Token) -> Term:
        for node in nodes(term):
            match node:
                case Call("**", (_, Fraction(denominator=1))):
                    pass
                case Call("**", (_, Quantity(name))) if name in COUNTS or name[0] == "n":
                    pass
                case Call("sqrt" | "**") | Quantity("k2") | Norm(_, 2):
                    raise self.refusal(
                        token, "a function's numbers must be rational, so no roots or 2-norms"
                    )
        return term

    def _arguments(self, node: Node) -> tuple[Node, ...]:
        name = node.token.text
        if name not in (*_ARITIES, *MEASURES, *_VARIABLES):
            raise self.refusal(node.token, f"{name} takes no argument; a product needs its *")
        arity = _ARITIES.get(name, 1)
        if len(node.operands) != (arity or max(len(node.operands), 2)):
            count = _COUNTED[arity] if arity else "two or more arguments"
            raise self.refusal(node.token, f"{name} takes {count}")
        return node.operands

    def _applied(self, node: Node) -> Term | Function:
        token, name, (first, *others) = node.token, node.token.text, self._arguments(node)
        if name in SHAPES:
            raise self.refusal(token, f"{name} is a hypothesis, so it comes after if or and")
        if name in MEASURES:
            inner = first.operands[0] if first.kind == "prime" and name in ("I", "V") else first
            return Measure(name, self._function(self._read(inner), token))
        if name == "norm":
            return self._norm(first, *others)
        if name in ("prod", "sum"):
            return self._fold(token, first)
        if name == "sqrt":
            return self._call(token, name, self.number(first))
        values = [self._read(operand) for operand in node.operands]
        if name in _VARIABLES:
            composed = Composition(Variable(name), self._function(values[0], token))
            return composed if isinstance(values[0], Function) else Measure("value", composed)
        if name == "clip":
            value, low, high = values
            if isinstance(low, Fraction) and isinstance(high, Fraction) and low > high:
                raise self.refusal(token, "its ends are reversed; it is clip(f, low, high)")
            return self._pointwise(token, "min", self._pointwise(token, "max", value, low), high)
        if name == "relu":
            return self._pointwise(token, "max", *values, Fraction())
        return self._pointwise(token, name, *values)

    def _pointwise(self, token: Token, name: str, *values: Term | Function) -> Term | Function:
        numbers = [value for value in values if not isinstance(value, Function)]
        if len(numbers) == len(values):
            return self._call(token, name, *numbers)
        functions = tuple(self._function(value, token) for value in values)
        return (
            Absolute(*functions)
            if name == "abs"
            else (Maximum if name == "max" else Minimum)(functions)
        )

    def _norm(self, product: Node, order: Node) -> Norm:
        is_product = {operator.text for operator in product.operators} == {"@"}
        factors = product.operands if is_product else (product,)
        for kind, token, *_ in factors:
            if kind != "name" or not _LAYER.fullmatch(token.text) or token.text[0] == "n":
                raise self.refusal(token, "norm takes layers, such as W1, b1 or W2 @ W1")
        names = tuple(self._layer_name(factor.token) for factor in factors)
        for (outer, inner), operator in zip(pairwise(names), product.operators, strict=True):
            if inner == "W" or outer != f"W{int(inner[1:]) + 1}":
                fault = "each layer multiplies the one before it, as in W3 @ W2 or W2 @ b1"
                raise self.refusal(operator, fault)
        if order.token.text not in _ORDERS:
            raise self.refusal(order.token, "a norm's p is 1, 2 or inf")
        return Norm(names, _ORDERS[order.token.text])

    def _fold(self, token: Token, inner: Node) -> Fold:
        self._folds += 1
        body = self.number(inner)
        self._folds -= 1
        parts = list(nodes(body, into_folds=False))
        has_layer = any(isinstance(x, Norm) and x.factors == ("W",) for x in parts)
        if has_layer == (Quantity("n") in parts):
            fault = f"{token.text} runs over either W or n, as in {token.text}(norm(W, 2))"
            raise self.refusal(token, fault)
        return Fold(token.text, "W" if has_layer else "n", body)

    def _call(self, token: Token, operation: str, *arguments: Term) -> Term:
        """What is constant is worked out now, so that a fault in it is refused at once."""
        call, last = Call(operation, arguments), arguments[-1]
        if operation == "/" and last == 0:
            raise self.refusal(token, "it divides by zero")
        if operation == "**" and isinstance(last, Fraction) and abs(last) > _MAX_EXPONENT:
            raise self.refusal(token, f"the limit on an exponent is {_MAX_EXPONENT:,}", LimitError)
        if any(isinstance(node, Leaf) for node in nodes(call)):
            return call
        try:
            value = exact_value(call, {})
        except Undefined as error:
            raise self.refusal(token, str(error)) from None
        self._in_range(token, value.high)
        return value.low if value.is_exact else call

    def _in_range(self, token: Token, value: Fraction) -> Fraction:
        if value and not 1 <= abs(value) * _MAX_NUMBER <= _MAX_NUMBER**2:
            raise self.refusal(token, "a number must be 0, or from 1e-300 to 1e300", LimitError)
        return value
