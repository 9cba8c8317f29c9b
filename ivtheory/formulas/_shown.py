"""The functions that a plot of a statement's case shows."""

from ivtheory.formulas._statements import Statement
from ivtheory.formulas._terms import NET, NUMBER_NAMES, Fold, Function, Measure, Variable, nodes
from ivtheory.formulas._writing import bracketed


def functions_to_show(statement: Statement) -> dict[str, Function]:
    """Its free functions, and those that it measures. The net alone is h, as in the paper."""
    shown: list[Function] = [Variable(x) for x in statement.variables if x not in NUMBER_NAMES]
    folded = {node for x in statement.nodes if isinstance(x, Fold) for node in nodes(x)}
    for node in statement.nodes:
        if isinstance(node, Measure) and node.name != "value" and node not in folded:
            shown.append(node.function)
    return {"h": NET} if set(shown) == {NET} else {bracketed(x): x for x in shown}
