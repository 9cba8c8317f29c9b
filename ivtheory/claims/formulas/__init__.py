"""Claims about chains in one line of text, each with an exact check and a batch form."""

from ivtheory.claims.formulas._conjecture import Conjecture, conjecture
from ivtheory.claims.formulas._enclosure import Enclosure, Undefined
from ivtheory.claims.formulas._family import DEPTHS, WIDTHS, Chains
from ivtheory.claims.formulas._parser import parse_expression, parse_formula
from ivtheory.claims.formulas._quantities import FloatNets
from ivtheory.claims.formulas._terms import Call, Expression, Formula, Term, exact_value

__all__ = [
    "DEPTHS",
    "WIDTHS",
    "Call",
    "Chains",
    "Conjecture",
    "Enclosure",
    "Expression",
    "FloatNets",
    "Formula",
    "Term",
    "Undefined",
    "conjecture",
    "exact_value",
    "parse_expression",
    "parse_formula",
]
