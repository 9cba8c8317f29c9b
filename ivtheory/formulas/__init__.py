"""The language of one-line claims, and the families of cases that they range over."""

from ivtheory.formulas._arithmetic import exact_value
from ivtheory.formulas._batch import Batch
from ivtheory.formulas._chain_options import DEPTHS, WIDTHS, ChainOptions
from ivtheory.formulas._chains import Chains
from ivtheory.formulas._family import Family, Population, Start
from ivtheory.formulas._functions import Functions
from ivtheory.formulas._member import Member, member_along
from ivtheory.formulas._parser import parse_expression, parse_formula
from ivtheory.formulas._product import Product, family_for
from ivtheory.formulas._statements import Expression, Formula, Statement
from ivtheory.formulas._terms import (
    FUNCTION_NAMES,
    NET,
    NUMBER_NAMES,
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
    Node,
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
    unfolded,
)
from ivtheory.formulas._writing import written

__all__ = [
    "DEPTHS",
    "FUNCTION_NAMES",
    "NET",
    "NUMBER_NAMES",
    "WIDTHS",
    "Absolute",
    "Batch",
    "Call",
    "ChainOptions",
    "Chains",
    "Compared",
    "Composition",
    "Condition",
    "Constant",
    "Expression",
    "Family",
    "Fold",
    "Formula",
    "Function",
    "Functions",
    "Identity",
    "Leaf",
    "Maximum",
    "Measure",
    "Member",
    "Minimum",
    "Node",
    "Norm",
    "Parameter",
    "Pointwise",
    "Population",
    "Product",
    "Quantity",
    "Scaled",
    "Shaped",
    "Start",
    "Statement",
    "Sum",
    "Term",
    "Variable",
    "exact_value",
    "family_for",
    "member_along",
    "nodes",
    "parse_expression",
    "parse_formula",
    "unfolded",
    "written",
]
