"""The one parser: text to a tree, with errors that point. Nothing here runs the user's text."""

from ivtheory.syntax._expression import Expression, parse_expression
from ivtheory.syntax._function import exact_function, parse_function
from ivtheory.syntax._source import Clause, Dialect, Node, Source, Token

__all__ = [
    "Clause",
    "Dialect",
    "Expression",
    "Node",
    "Source",
    "Token",
    "exact_function",
    "parse_expression",
    "parse_function",
]
