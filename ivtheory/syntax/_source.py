"""Typed mathematics as a tree of tokens. A dialect's own module says what the tree means.

Python's `ast` builds the tree, but never sees the user's text. It gets a skeleton with a line for
each token, so that a node's line is its token's index. Every number and name is `_` there. Sums are
spelled with `or` and products with `and`, which bind in the same order and give flat nodes, so a
long sum is not a deep tree. The skeleton of `2t - |t|` is `_ and _ or _( _ )`.
"""

import ast
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ivtheory._support import IVTheoryError, LimitError, show

_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_TOKEN = re.compile(rf"{_NUMBER.pattern}|π|[^\W\d][\w∞]*|\*\*|[<>=!]+|\S")
_SPELLINGS = {
    **{"≤": "<=", "≥": ">=", "−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "^": "**"},
    **{"′": "'", "’": "'", "π": "pi"},
}
_SKELETON = {"+": "or", "-": "or", "*": "and", "/": "and", "@": "and", "**": "**", "'": "._"}
_CLOSING = {"(": ")", "call": ")", "|": "|"}


class Token(NamedTuple):
    """The end of the text has no text, and the * that `2t` leaves out has no width."""

    text: str
    start: int
    end: int


class Node(NamedTuple):
    """A sum or a product has an operator between each two operands. `token` is what to point at."""

    kind: Literal["number", "name", "call", "negative", "sum", "product", "power", "prime"]
    token: Token
    operands: tuple["Node", ...] = ()
    operators: tuple[Token, ...] = ()


class Clause(NamedTuple):
    """An expression, and the separator or the end that follows it."""

    node: Node
    text: str
    ending: Token


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """`fault_in` says what is wrong with a name, or nothing. `functions` need their brackets."""

    kind: str
    max_length: int
    max_nesting: int
    fault_in: Callable[[str], str | None]
    functions: Collection[str]
    operators: Collection[str] = ("+", "-", "*", "/", "**")
    separators: Collection[str] = ()
    spellings: Mapping[str, str] = field(default_factory=dict)
    expected: str = "an operator, or the end"
    ignores_case: bool = False
    implies_products: bool = False
    preamble: str = ""


class Source:
    """A text in a dialect, as the `clauses` that its separators divide it into."""

    def __init__(self, text: object, dialect: Dialect) -> None:
        if not isinstance(text, str):
            raise IVTheoryError(f"the {dialect.kind} is {show(text)}, but must be text")
        if len(text) > dialect.max_length:
            raise LimitError(
                f"the {dialect.kind} has {len(text):,} letters, over the limit of "
                f"{dialect.max_length:,}"
            )
        self.text, self._dialect = " ".join(text.split()), dialect
        self._tokens: list[Token] = []
        self._skeleton: list[str] = []
        self._open: list[str] = []
        self._endings: list[int] = []
        wants_value = True
        for token in self._scanned():
            wants_value = self._value(token) if wants_value else self._operator(token)
        try:
            tree = ast.parse("(" + "\n".join(self._skeleton) + ")", mode="eval").body
        except (RecursionError, MemoryError):
            raise self._too_deep() from None
        assert isinstance(tree, ast.Tuple)
        starts = [0, *(ending + 1 for ending in self._endings)]
        self.clauses = [
            Clause(
                self._node(part, 0),
                self.text[self._tokens[start].start : self._tokens[ending - 1].end],
                self._tokens[ending],
            )
            for part, start, ending in zip(tree.elts, starts, self._endings, strict=False)
        ]

    def refusal(
        self, token: Token, fault: str, kind: type[IVTheoryError] = IVTheoryError
    ) -> IVTheoryError:
        """An error that shows the text, with marks under the token."""
        start = max(token.start - 60, 0)
        shown = "".join(c if c.isprintable() else "?" for c in self.text[start : token.end + 30])
        marks = " " * (token.start - start) + "^" * max(token.end - token.start, 1)
        typed = show(self.text[token.start : token.end] or token.text)
        place = f"{typed} (letter {token.start + 1})" if token.text else "its end"
        heading = f"cannot read the {self._dialect.kind} at {place}: {fault}"
        return kind(f"{heading}\n    {shown}\n    {marks}")

    def _scanned(self) -> list[Token]:
        dialect = self._dialect
        spellings = {**_SPELLINGS, **dialect.spellings}
        preamble = re.match(dialect.preamble, self.text, re.IGNORECASE)
        tokens = []
        for match in _TOKEN.finditer(self.text, preamble.end() if preamble else 0):
            word = match[0].lower() if dialect.ignores_case else match[0]
            tokens.append(Token(spellings.get(word, word), *match.span()))
        return [*tokens, Token("", len(self.text), len(self.text) + 1)]

    def _value(self, token: Token) -> bool:
        """Take a token where a value must start, and say whether one is still wanted."""
        text = token.text
        if text in ("+", "-"):
            self._add(token, text)
        elif text in ("(", "|"):
            self._enter(token, text, "(" if text == "(" else "_(")
        elif _NUMBER.fullmatch(text):
            self._add(token, "_")
        elif _is_name(text) and text not in self._dialect.separators:
            if fault := self._dialect.fault_in(text):
                raise self.refusal(token, fault)
            self._add(token, "_")
        else:
            raise self.refusal(token, "expected a number, a name or a bracket")
        return self._skeleton[-1] != "_"

    def _operator(self, token: Token) -> bool:
        """Take a token that follows a value, and say whether another value is wanted."""
        text, last, dialect = token.text, self._tokens[-1].text, self._dialect
        bracket = self._open[-1] if self._open else None
        starts_value = text == "(" or _is_name(text)
        if text == "(" and _is_name(last):
            self._enter(token, "call", "(")
        elif last in dialect.functions:
            raise self.refusal(token, f"expected '(' after {last}")
        elif text in dialect.operators:
            self._add(token, _SKELETON[text])
        elif bracket and text == _CLOSING[bracket]:
            self._open.pop()
            self._add(token, ")")
        elif (
            (text == ",")
            if bracket == "call"
            else not bracket and text in ("", *dialect.separators)
        ):
            self._endings += [] if bracket else [len(self._tokens)]
            self._add(token, ",")
        elif dialect.implies_products and starts_value and _NUMBER.fullmatch(last):
            self._add(Token("*", token.start, token.start), "and")
            return self._value(token)
        else:
            wanted = dialect.expected
            if bracket:
                closing = _CLOSING[bracket]
                wanted = f"'{closing}'. After a value in brackets comes an operator, or {closing}"
            is_product = (starts_value or text[:1].isdigit()) and text not in dialect.separators
            raise self.refusal(token, f"expected {wanted}" + "; a product needs its *" * is_product)
        return self._skeleton[-1] not in (")", "._")

    def _add(self, token: Token, skeleton: str) -> None:
        self._tokens.append(token)
        self._skeleton.append(skeleton)

    def _enter(self, token: Token, bracket: str, skeleton: str) -> None:
        self._open.append(bracket)
        if len(self._open) >= self._dialect.max_nesting:
            raise self._too_deep()
        self._add(token, skeleton)

    def _too_deep(self) -> LimitError:
        dialect = self._dialect
        return LimitError(
            f"the {dialect.kind} is nested over {dialect.max_nesting} deep, the limit"
        )

    def _node(self, tree: ast.expr, depth: int) -> Node:
        if depth >= self._dialect.max_nesting:
            raise self._too_deep()
        token = self._tokens[tree.lineno - 1]
        match tree:
            case ast.BoolOp(operator, values):
                operands = tuple(self._node(value, depth) for value in values)
                operators = tuple(map(self._token_after, values[:-1]))
                is_sum = isinstance(operator, ast.Or)
                return Node("sum" if is_sum else "product", operators[0], operands, operators)
            case ast.BinOp(base, _, exponent):
                operands = self._node(base, depth), self._node(exponent, depth + 1)
                return Node("power", self._token_after(base), operands)
            case ast.UnaryOp(_, operand):
                inner = self._node(operand, depth + 1)
                return Node("negative", token, (inner,)) if token.text == "-" else inner
            case ast.Attribute(value):
                return Node("prime", self._token_after(value), (self._node(value, depth + 1),))
            case ast.Call(_, arguments):
                name = token._replace(text="abs") if token.text == "|" else token
                return Node("call", name, tuple(self._node(x, depth + 1) for x in arguments))
        return Node("name" if _is_name(token.text) else "number", token)

    def _token_after(self, tree: ast.expr) -> Token:
        index = tree.end_lineno or 0
        while self._skeleton[index] == ")":
            index += 1
        return self._tokens[index]


def _is_name(text: str) -> bool:
    return text[:1].isalpha() or text[:1] == "_"
