"""Built-in claims that are formulas. Hypothesis draws their cases, and the formulas judge them."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, Literal

from ivtheory.claims._comparison import Comparison
from ivtheory.claims._conjecture import Conjecture, FormulaCheck, Sides, conjecture
from ivtheory.claims.catalogue._built_in import BuiltIn
from ivtheory.claims.catalogue._lines import along, require, require_relu
from ivtheory.claims.strategies import along_lines, functions, networks, rationals
from ivtheory.formulas import FUNCTION_NAMES, member_along
from ivtheory.networks import Network, chain_layers, chain_network, describe, require_network

_NOTATION = {
    r"2\*lip": "twice the steepest slope",
    r"\blip\b": "steepest slope",
    r"abs\(left \+ right\)": "S",
    r"\b([IV])\b": r"\1(h')",
    r"\bk(?=1|2|inf)|\b(?=paired)": "k_",
    r"\*": " ",
}


def about_functions(name: str, *formulas: str, max_knots: int = 6, **fields: Any) -> BuiltIn:
    claims = tuple(map(conjecture, formulas))
    check = FormulaCheck(*claims)
    draws = {
        x: functions(max_knots=max_knots) if x in FUNCTION_NAMES else rationals()
        for x in check.variables
    }
    statement = "; ".join(formulas).replace("==", "=")
    return BuiltIn(name, statement, strategy=draws, check=check, formulas=claims, **fields)


def about_lines(
    name: str,
    statement: str,
    *formulas: str,
    p: float = float("inf"),
    activation: Literal["relu", "maxmin"] = "relu",
    shallow: bool = False,
    **fields: Any,
) -> BuiltIn:
    """Formulas in the net, for a chain with any number of inputs along a line of p-norm 1.

    Each {} in the statement becomes a formula, in the paper's notation.
    """
    options: dict[str, Any] = {"depths": 1} if shallow else {}
    claims = tuple(conjecture(text, activation=activation, **options) for text in formulas)
    sides = [Sides(claim.formula, _labels(claim)) for claim in claims]
    drawn = networks(activation=activation, max_hidden_layers=1 if shallow else 3)

    def check(
        net: Network, point: Sequence[Fraction], direction: Sequence[Fraction]
    ) -> Comparison | list[Comparison]:
        if activation == "maxmin":
            _require_maxmin(net)
        else:
            require_relu(net, shallow=shallow)
        member = member_along(net, along(net, point, direction, p))
        found = [each.on(member) for each in sides]
        return found if len(found) > 1 else found[0]

    return BuiltIn(
        name,
        statement.format(*map(_in_notation, formulas)),
        strategy=along_lines(drawn, p=p),
        check=check,
        formulas=claims,
        **fields,
    )


def _require_maxmin(net: Network) -> None:
    layers = chain_layers(require_network(net)) or ()
    weights, biases = [layer.weights[0] for layer in layers], [layer.bias for layer in layers]
    require(
        len(layers) >= 2
        and not any(len(bias) % 2 for bias in biases[:-1])
        and net == chain_network(weights, biases, "maxmin"),
        f"a MaxMin chain with a hidden layer, but the net is {describe(net)}",
    )


def _labels(claim: Conjecture) -> tuple[str, str]:
    return _in_notation(claim.formula.left.text), _in_notation(claim.formula.right.text)


def _in_notation(text: str) -> str:
    for pattern, replacement in _NOTATION.items():
        text = re.sub(pattern, replacement, text)
    return text
