"""Typed formulas, parsed into trees. Nothing here runs the user's text."""

import re
from fractions import Fraction
from typing import NamedTuple

from ivtheory._support import IVTheoryError, LimitError, did_you_mean, show
from ivtheory.algebra import to_fraction
from ivtheory.formulas._enclosure import Undefined
from ivtheory.formulas._quantities import QUANTITIES
from ivtheory.formulas._terms import Call, Expression, Formula, Term, exact_value, names_in

_MAX_LENGTH = 500
_MAX_NESTING = 30
_MAX_EXPONENT = 1000
_MAX_NUMBER = 10**300

_RELATIONS = ("<=", "<", ">=", ">", "==")
_FUNCTIONS = ("sqrt", "abs", "min", "max")
_SPELLINGS = {
    **{"≤": "<=", "≥": ">=", "−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "^": "**"},
    **{"k_1": "k1", "k_2": "k2", "k_inf": "kinf", "k₁": "k1", "k₂": "k2", "k∞": "kinf"},
}
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_TOKEN = re.compile(rf"{_NUMBER.pattern}|[^\W\d][\w∞]*|\*\*|[<>=!]+|\S")


class _Token(NamedTuple):
    text: str
    start: int
    end: int


def parse_formula(text: object) -> Formula:
    """Two expressions with a relation between them, such as "I <= 3*k2"."""
    parser = _Parser(text, "formula")
    left = parser.expression()
    if not (relation := parser.accept(*_RELATIONS)):
        raise parser.unexpected(f"an operator, or one of {' '.join(_RELATIONS)}")
    right = parser.expression()
    parser.finish("a formula has one relation, so state each as a formula of its own")
    balanced = None
    if right.term == 0:
        balanced = _Parser(left.text, "formula").apart()
    elif left.term == 0 and (parts := _Parser(right.text, "formula").apart()):
        balanced = parts[1], parts[0]
    return Formula(parser.text, left, relation, right, balanced)


def parse_expression(text: object) -> Expression:
    parser = _Parser(text, "expression")
    expression = parser.expression()
    parser.finish("an expression has no relation; it is a number, such as I / (2*k2)")
    return expression


class _Parser:
    def __init__(self, text: object, kind: str) -> None:
        if not isinstance(text, str):
            raise IVTheoryError(f"the {kind} is {show(text)}, but must be text")
        if len(text) > _MAX_LENGTH:
            raise LimitError(
                f"the {kind} has {len(text):,} letters, over the limit of {_MAX_LENGTH}"
            )
        self.text, self._kind = " ".join(text.split()), kind
        self._tokens = [
            _Token(_SPELLINGS.get(match[0], match[0]), *match.span())
            for match in _TOKEN.finditer(self.text)
        ]
        self._tokens.append(_Token("", len(self.text), len(self.text) + 1))
        self._at = self._nesting = 0

    @property
    def _next(self) -> _Token:
        return self._tokens[self._at]

    def accept(self, *texts: str) -> str | None:
        token = self._next
        if token.text not in texts:
            return None
        self._at += 1
        return token.text

    def finish(self, about_relations: str) -> None:
        if self._next.text in _RELATIONS:
            raise IVTheoryError(self._pointing(self._next, about_relations))
        if self._next.text:
            raise self.unexpected("an operator, or the end")

    def unexpected(self, wanted: str) -> IVTheoryError:
        token = self._next
        starts_term = token.text == "(" or token.text[:1].isalnum()
        hint = "; a product needs its *" if starts_term else ""
        return IVTheoryError(self._pointing(token, f"expected {wanted}{hint}"))

    def _pointing(self, token: _Token, fault: str) -> str:
        start = max(token.start - 60, 0)
        shown = "".join(c if c.isprintable() else "?" for c in self.text[start : token.end + 30])
        marks = " " * (token.start - start) + "^" * (token.end - token.start)
        place = f"letter {token.start + 1}" if token.text else "its end"
        return f"cannot read the {self._kind} at {place}: {fault}\n    {shown}\n    {marks}"

    def expression(self) -> Expression:
        start = self._next.start
        term = self._sum()
        return Expression(self.text[start : self._tokens[self._at - 1].end], term)

    def apart(self) -> tuple[Term, Term] | None:
        """The sum of the terms that are added, and that of those subtracted, if it has both."""
        sums: dict[str, Term] = {}
        while self._next.text:
            sign = self.accept("+", "-") or "+"
            sums[sign] = Call("+", (sums.get(sign, Fraction()), self._product()))
        return (sums["+"], sums["-"]) if len(sums) == 2 else None

    def _sum(self) -> Term:
        term = self._product()
        while (token := self._next) and self.accept("+", "-"):
            term = self._call(token, token.text, term, self._product())
        return term

    def _product(self) -> Term:
        term = self._signed()
        while (token := self._next) and self.accept("*", "/"):
            term = self._call(token, token.text, term, self._signed())
        return term

    def _signed(self) -> Term:
        self._nesting += 1
        if self._nesting > _MAX_NESTING:
            raise LimitError(f"the {self._kind} is nested over {_MAX_NESTING} deep, the limit")
        token = self._next
        if self.accept("+"):
            term = self._signed()
        elif self.accept("-"):
            term = self._call(token, "negative", self._signed())
        else:
            term, token = self._atom(), self._next
            if self.accept("**"):
                term = self._call(token, "**", term, self._signed())
        self._nesting -= 1
        return term

    def _atom(self) -> Term:
        token = self._next
        if self.accept(*QUANTITIES):
            return token.text
        if self.accept("("):
            inner = self._sum()
            self._close()
            return inner
        if self.accept(*_FUNCTIONS):
            return self._function(token)
        if _NUMBER.fullmatch(token.text):
            self._at += 1
            return self._number(token, to_fraction(token.text, f"a number in the {self._kind}"))
        if not token.text[:1].isalpha():
            raise IVTheoryError(self._pointing(token, "expected a number, a name or a bracket"))
        names = [*QUANTITIES, *_FUNCTIONS]
        hint = did_you_mean(token.text, names) or "."
        fault = f"{show(token.text)} is unknown{hint} The names are {', '.join(names)}"
        raise IVTheoryError(self._pointing(token, fault))

    def _function(self, name: _Token) -> Term:
        if not self.accept("("):
            raise IVTheoryError(self._pointing(self._next, f"expected ( after {name.text}"))
        arguments = [self._sum()]
        while self.accept(","):
            arguments.append(self._sum())
        self._close()
        takes_several = name.text in ("min", "max")
        if (len(arguments) > 1) != takes_several:
            count = "two or more arguments" if takes_several else "one argument"
            raise IVTheoryError(self._pointing(name, f"{name.text} takes {count}"))
        return self._call(name, name.text, *arguments)

    def _close(self) -> None:
        if not self.accept(")"):
            raise self.unexpected("an operator, or )")

    def _call(self, token: _Token, operation: str, *arguments: Term) -> Term:
        """What is constant is worked out now, so that a fault in it is refused at once."""
        call, last = Call(operation, arguments), arguments[-1]
        if operation == "/" and last == 0:
            raise IVTheoryError(self._pointing(token, "it divides by zero"))
        if operation == "**" and isinstance(last, Fraction) and abs(last) > _MAX_EXPONENT:
            raise LimitError(
                self._pointing(token, f"the limit on an exponent is {_MAX_EXPONENT:,}")
            )
        if names_in(call):
            return call
        try:
            low, high = exact_value(call, {})
        except Undefined as error:
            raise IVTheoryError(self._pointing(token, str(error))) from None
        self._number(token, high)
        return low if low == high else call

    def _number(self, token: _Token, value: Fraction) -> Fraction:
        if value and not 1 <= abs(value) * _MAX_NUMBER <= _MAX_NUMBER**2:
            raise LimitError(self._pointing(token, "a number must be 0, or from 1e-300 to 1e300"))
        return value
