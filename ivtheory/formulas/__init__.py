"""Claims about chains in one line of text, each with an exact check and a batch form."""

from ivtheory.formulas._enclosure import Enclosure, Undefined
from ivtheory.formulas._family import DEPTHS, WIDTHS, Chains
from ivtheory.formulas._parser import parse_expression, parse_formula
from ivtheory.formulas._quantities import FloatNets
from ivtheory.formulas._terms import Call, Expression, Formula, Term, exact_value

__all__ = [
    "DEPTHS",
    "WIDTHS",
    "Call",
    "Chains",
    "Enclosure",
    "Expression",
    "FloatNets",
    "Formula",
    "Term",
    "Undefined",
    "exact_value",
    "parse_expression",
    "parse_formula",
]
